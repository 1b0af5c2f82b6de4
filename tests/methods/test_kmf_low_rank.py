"""The low-rank form of KMF and MF against the exact form."""

import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph

from hdabench import Problem
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods.kmf import KMF, MF, domains
from hdabench_plugins.numerics.approximate_graph import approximate_neighbour_graph


@pytest.fixture
def few_landmarks(monkeypatch):
    """Far fewer landmarks and directions than rows, on problems that are quick to solve."""
    monkeypatch.setattr(domains, "_LANDMARKS", 120)
    monkeypatch.setattr(domains, "_SPARE_DIRECTIONS", 30)


@pytest.mark.usefixtures("few_landmarks")
@pytest.mark.parametrize(
    "method",
    [KMF(k=20), KMF(k=20, n=500), KMF(k=20, center=False, learn_weights=False), MF(k=20)],
    ids=repr,
)
def test_agrees_with_the_exact_form(method):
    problem, _ = easy_problem(unlabeled=100, noise=0.7)
    exact, objective = method.fit_predict(problem), method.objective_[-1]
    labels = method.set_params(exact_rows=100).fit_predict(problem)
    assert np.mean(labels == exact) > 0.96
    assert method.objective_[-1] == pytest.approx(objective, rel=0.03)


@pytest.mark.usefixtures("few_landmarks")
def test_does_not_depend_on_the_order_of_the_rows():
    p, _ = easy_problem(unlabeled=100, noise=1)
    backwards = Problem(p.X_source, p.y_source, p.X_target, p.y_target, p.X_unlabeled[::-1])
    method = KMF(k=20, exact_rows=100)
    np.testing.assert_array_equal(method.fit_predict(backwards)[::-1], method.fit_predict(p))


def test_the_approximate_graph_has_most_of_the_true_edges():
    rng = np.random.default_rng(0)
    X = load_digits().data
    X = X - X.mean(axis=0) + 0.01 * rng.normal(size=X.shape)
    graph = approximate_neighbour_graph(X, 5, np.arange(len(X)), rng)
    assert graph.multiply(kneighbors_graph(X, 5)).sum() > 0.97 * 5 * len(X)
    assert graph.sum(axis=1).min() >= 5
    assert not graph.diagonal().any()


@pytest.mark.slow
def test_memory_is_linear_in_the_rows_and_near_its_estimate():
    peaks = []
    for rows_per_class in (400, 1000, 4000):
        problem, _ = easy_problem(unlabeled=rows_per_class)
        tracemalloc.start()
        KMF().fit_predict(problem)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert 0.5 < KMF().memory_bytes(problem) / peaks[-1] < 2
    assert peaks[2] < 4.2 * peaks[1]
