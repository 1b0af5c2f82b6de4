"""CDSPP and DAMA against the programs' predictions and their dense eigenproblems."""

import numpy as np
import pytest
from scipy.linalg import block_diag, eigh
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from benchmarks.golden_splits import SMALL_SPLIT, load_split
from hdabench import NotApplicable, load_method
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods import dama
from hdabench_plugins.methods.cdspp import most_confident
from hdabench_plugins.numerics.row_space import RowSpace, weighted_ridge


@pytest.fixture(params=[(6, 5), (20, 30), (90, 120)], ids=["tall", "mixed", "wide"])
def problem(request):
    return easy_problem(classes=4, noise=1.0, widths=request.param)[0]


def plain_scores(problem, A, B):
    """Minus the distances to the class means, along the leading solutions of Bp = ηAp."""
    P = eigh(B, A + 10 * np.eye(len(A)))[1][:, -len(problem.classes) :]
    training = block_diag(problem.X_source, problem.X_target) @ P
    unlabeled = problem.X_unlabeled @ P[problem.X_source.shape[1] :]
    training, unlabeled = (normalize(X - training.mean(axis=0)) for X in (training, unlabeled))
    labels = np.r_[problem.y_source, problem.y_target]
    return -cdist(unlabeled, normalize([training[labels == c].mean(0) for c in problem.classes]))


def plain_heat_graph(X):
    distances = cdist(X, X)
    near = distances.argsort(axis=1).argsort(axis=1) <= 5
    return np.exp(-(distances**2) / (2 * distances.mean() ** 2)) * (near | near.T)


@pytest.mark.parametrize("name", ["cdspp", "dama"])
def test_agrees_with_the_program(golden_folder, name):
    problem, _, programs = load_split(SMALL_SPLIT)
    labels = load_method(name).fit_predict(problem)
    assert np.mean(labels == programs[name]["predicted_labels"]) >= 0.98


def test_cdspp_solves_the_dense_eigenproblem(problem):
    labels = np.r_[problem.y_source, problem.y_target]
    in_source = np.arange(len(labels)) < len(problem.y_source)
    same = 1.0 * (labels[:, None] == labels)
    across = same * (in_source[:, None] != in_source)
    Z = block_diag(problem.X_source, problem.X_target)
    A = Z.T @ (laplacian(same - across) + 0.5 * np.diag(across.sum(axis=1))) @ Z
    scores = load_method("cdspp", rounds=1).fit(problem).scores(problem.X_unlabeled)
    np.testing.assert_allclose(scores, plain_scores(problem, A, Z.T @ across @ Z), atol=1e-7)


def test_dama_solves_the_dense_eigenproblem(problem, monkeypatch):
    monkeypatch.setattr(dama, "_BLOCK_ROWS", 25)
    labels = np.r_[problem.y_source, problem.y_target]
    same = 1.0 * (labels[:, None] == labels)
    domains = problem.features.source, problem.features.target
    A = block_diag(*(X.T @ laplacian(plain_heat_graph(X)) @ X for X in domains))
    Z = block_diag(problem.X_source, problem.X_target)
    plain = plain_scores(problem, A + Z.T @ laplacian(same) @ Z, Z.T @ laplacian(1 - same) @ Z)
    scores = load_method("dama").fit(problem).scores(problem.X_unlabeled)
    np.testing.assert_allclose(scores, plain, atol=1e-7)


def test_each_predicted_class_keeps_its_most_confident_rows():
    scores = np.array([[4.0, 0], [1, 0], [3, 0], [2, 0], [0, 0.1]])
    assert most_confident(scores, 0.5).tolist() == [True, False, True, False, True]


def test_a_row_space_keeps_inner_products_despite_repeated_and_zero_rows():
    X = np.random.default_rng(0).normal(size=(6, 15))
    X[1], X[2] = X[0], 0
    space = RowSpace(X)
    basis = space.lift(np.eye(4))
    np.testing.assert_allclose(basis.T @ basis, np.eye(4), atol=1e-12)
    np.testing.assert_allclose(space.coordinates @ basis.T, X, atol=1e-12)


@pytest.mark.parametrize("width", [3, 12])
def test_weighted_ridge_matches_scikit_learn(width):
    rng = np.random.default_rng(0)
    X, weights, targets = rng.normal(size=(8, width)), np.arange(8.0), rng.normal(size=(8, 2))
    expected = Ridge(0.5, fit_intercept=False).fit(X, targets, weights).coef_.T
    np.testing.assert_allclose(weighted_ridge(X, targets, weights, 0.5), expected)


def test_a_ridge_lost_in_rounding_is_explained():
    with pytest.raises(NotApplicable, match="--preprocess unit"):
        weighted_ridge(np.full((4, 2), 2.0**40), np.ones((4, 1)), np.ones(4), 0.5)
