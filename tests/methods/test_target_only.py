import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hdabench import Problem, load_method
from hdabench.synthetic import easy_problem


def on_a_line(labeled, labels, unlabeled):
    X_target = np.array(labeled, dtype=float)[:, None]
    return Problem(X_target, labels, X_target, labels, np.array(unlabeled, dtype=float)[:, None])


@pytest.mark.parametrize("name", ["svm_t", "logreg_t", "labelprop_t", "selftrain_t"])
def test_the_source_changes_nothing(name):
    problem, truth = easy_problem()
    target = problem.X_target, problem.y_target, problem.X_unlabeled
    blank = Problem(np.zeros((3, 1)), problem.classes, *target)
    labels = load_method(name).fit_predict(problem)
    assert np.array_equal(labels, load_method(name).fit_predict(blank))
    assert np.mean(labels == truth) > 0.9


def test_label_spreading_matches_its_closed_form():
    problem, _ = easy_problem(noise=1.0, unlabeled=40)
    X = problem.features.target
    graph = np.zeros((len(X), len(X)))
    np.put_along_axis(graph, np.argsort(cdist(X, X))[:, 1:6], 1, axis=1)
    graph = np.maximum(graph, graph.T)
    graph /= np.sqrt(np.outer(graph.sum(0), graph.sum(0)))
    spread = np.linalg.inv(np.eye(len(X)) - 0.9 * graph)
    scores = spread[:, problem.labeled_rows] @ np.eye(3)[problem.target_codes]
    expected = scores[problem.unlabeled_rows].argmax(axis=1)
    assert np.array_equal(load_method("labelprop_t").fit_predict(problem), expected)


def test_rows_that_no_label_reaches_take_the_nearest_label():
    problem = on_a_line([0, 10], ["a", "b"], [0.1, 10.1, 50, 50.1])
    labels = load_method("labelprop_t", neighbours=1).fit_predict(problem)
    assert labels.tolist() == ["a", "b", "b", "b"]


def test_self_training_moves_the_boundary_into_the_gap():
    unlabeled = np.r_[np.linspace(-3, -1, 20), np.linspace(1, 3, 20)]
    problem = on_a_line([-0.5, 3.5], [0, 1], unlabeled)
    truth = unlabeled > 0
    assert not np.array_equal(load_method("logreg_t").fit_predict(problem), truth)
    assert np.array_equal(load_method("selftrain_t").fit_predict(problem), truth)
