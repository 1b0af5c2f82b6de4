from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import make_circles
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import recall_score
from sklearn.metrics.pairwise import rbf_kernel

from hdabench import Problem, load_method
from hdabench.protocol import benchmark_problems
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods.auto import ridge
from hdabench_plugins.methods.auto.landmarks import sample_rows, turns
from hdabench_plugins.methods.auto.stacking import class_shares, pooling_weights

pytestmark = pytest.mark.filterwarnings("error")


def posed(X, y, labels=3):
    """A problem with `labels` labelled rows per class and a blank source, and its test labels."""
    known = turns(y, np.random.default_rng(0)) < np.broadcast_to(labels, y.max() + 1)[y]
    return Problem(np.zeros((known.sum(), 1)), y[known], X[known], y[known], X[~known]), y[~known]


def blobs(counts, seed=0, distance=3.5):
    y = np.repeat(np.arange(len(counts)), counts)
    return distance * np.eye(12)[y] + np.random.default_rng(seed).normal(size=(len(y), 12)), y


def accuracy(problem, truth, name="auto", **parameters):
    return np.mean(load_method(name, **parameters).fit_predict(problem) == truth)


def gain(problems):
    return np.mean([accuracy(*each) - accuracy(*each, "svm_t") for each in problems])


def test_the_smoother_equals_refitting_without_each_row():
    X, Y = np.random.default_rng(0).normal(size=(2, 12, 3))
    refits = [
        KernelRidge(0.5, kernel="rbf").fit(np.delete(X, i, 0), np.delete(Y, i, 0)).predict(X[[i]])
        for i in range(12)
    ]
    assert np.allclose(ridge.leave_one_out_smoother(rbf_kernel(X), 0.5) @ Y, np.vstack(refits))


def test_first_scores_equal_weighted_ridge_and_leave_labelled_rows_out(monkeypatch):
    monkeypatch.setattr(ridge, "_PENALTIES", np.array([0.3]))
    codes = np.array([0, 0, 0, 0, 1, 1, 2, 2, 2])
    kernel = rbf_kernel(np.random.default_rng(0).normal(size=(14, 3)))
    scores, _ = ridge.fit_labeled(kernel[:, :9], codes)
    for row in range(14):
        kept = np.setdiff1d(np.arange(9), row)
        model = KernelRidge(0.3, kernel="precomputed").fit(
            kernel[np.ix_(kept, kept)] + 1,
            np.eye(3)[codes[kept]] - 1 / 3,
            sample_weight=3 / np.bincount(codes)[codes[kept]],
        )
        assert np.allclose(scores[row], model.predict(kernel[np.ix_([row], kept)] + 1))


def test_evidence_differs_between_kernels_as_the_gaussian_likelihood_does():
    X, codes = blobs([6, 6])

    def likelihood(kernel):
        return max(
            multivariate_normal.logpdf(codes - 0.5, cov=scale * (kernel + 1 + noise * np.eye(12)))
            for noise in ridge._PENALTIES
            for scale in np.geomspace(0.01, 2, 150)
        )

    wide, narrow = rbf_kernel(X, gamma=0.03), rbf_kernel(X, gamma=1)
    difference = ridge.fit_labeled(wide, codes)[1] - ridge.fit_labeled(narrow, codes)[1]
    assert difference == pytest.approx(likelihood(wide) - likelihood(narrow), abs=0.01)


def test_pooling_recovers_the_weights_that_drew_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 3, 3))
    codes = np.argmax(scores @ [0, 2, 0.5] + [1, 0, -1] + rng.gumbel(size=(5000, 3)), axis=1)
    weights, biases = pooling_weights(scores, codes, np.zeros(3))
    assert np.allclose(np.r_[weights, biases], [0, 2, 0.5, 1, 0, -1], atol=0.12)


def test_class_shares_are_those_of_the_pool_and_not_of_the_labels():
    X, _ = blobs([4000, 800, 200], distance=2)
    assert np.allclose(class_shares(2 * X[:, :3], np.ones(3)), [0.8, 0.16, 0.04], atol=0.02)


def test_the_sample_keeps_the_labels_of_a_rare_class():
    codes = np.r_[np.zeros(500, int), 1, 1]
    sample = sample_rows(codes, 2000, 40, np.random.default_rng(0))
    assert len(set(sample)) == 40 and {500, 501} <= set(sample) and np.sum(sample >= 502) == 20


def test_the_source_and_the_units_change_nothing():
    problem, _ = easy_problem(noise=0.8, unlabeled=40)
    changed = replace(
        problem,
        X_source=np.zeros((len(problem.X_source), 1)),
        X_target=np.pad(problem.X_target, [(0, 0), (0, 30)]) * 2.0**200,
        X_unlabeled=np.pad(problem.X_unlabeled, [(0, 0), (0, 30)]) * 2.0**200,
    )
    auto = load_method("auto")
    assert not auto.uses_source
    assert np.array_equal(auto.fit_predict(problem), auto.fit_predict(changed))


@pytest.mark.parametrize("counts", [(100, 100, 100), (300, 30), (300, 60, 30, 15), (200, 200, 20)])
def test_the_pool_may_have_any_class_shares_while_the_labels_are_balanced(counts):
    problems = [posed(*blobs(counts, seed)) for seed in range(4)]
    for problem, truth in problems:
        labels = load_method("auto").fit_predict(problem)
        assert np.abs(np.bincount(labels) - np.bincount(truth)).max() < 0.08 * len(truth)
        assert recall_score(truth, labels, average="macro") > 0.85
    assert gain(problems) > 0.01


def test_the_labels_may_be_unbalanced_while_the_pool_is_not():
    assert accuracy(*posed(*blobs([100, 100, 100]), labels=[30, 3, 2])) > 0.93


def test_labels_follow_curved_clusters_in_two_columns():
    rings = [make_circles(300, noise=0.04, factor=0.4, random_state=seed) for seed in range(4)]
    assert gain(posed(X, y) for X, y in rings) > 0.2


def test_a_column_in_huge_units_does_not_drown_the_rest():
    X, y = blobs([80, 80, 80], distance=6)
    X[:, -1] *= 1e4
    assert accuracy(*posed(X, y)) > 0.9


def test_sparse_counts_gain_from_the_unlabelled_rows():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 4
    X = rng.poisson(0.02 + 0.02 * rng.gamma(0.3, 3, size=(4, 800))[y])
    assert gain([posed(X, y)]) > 0.15


@pytest.mark.parametrize("labels", [3, 60])
def test_a_sample_of_landmarks_labels_the_rest(labels):
    assert accuracy(*posed(*blobs([900, 400, 200]), labels), landmarks=200) > 0.95


def test_many_labels_overrule_clusters_that_are_not_classes():
    X, _ = blobs([200] * 4)
    assert gain([posed(X, (X[:, -1] + X[:, -2] > 0).astype(int), labels=100)]) > -0.02


@pytest.mark.parametrize("value", [0, 1])
@pytest.mark.parametrize("labels", [1, 60])
def test_identical_rows_get_one_label(value, labels):
    problem, _ = posed(np.full((150, 30), value), np.arange(150) % 2, labels)
    assert len(set(load_method("auto").fit_predict(problem))) == 1


@pytest.mark.usefixtures("data_folder")
@pytest.mark.parametrize(
    ("dataset", "task"), [("office-caltech", "webcam-decaf6:webcam-surf"), ("mfeat", "pix:kar")]
)
def test_it_beats_the_svm_on_real_data(dataset, task):
    assert gain(benchmark_problems(dataset, task, splits=3, test_rows=50)) > 0.07
