from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from benchmarks.dmmc_baseline import augmented
from benchmarks.mkmf_convergence import closed_form
from hdabench import NotApplicable, load_method
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods import mkmf
from hdabench_plugins.numerics.simplex import minimize_on_simplex


@pytest.mark.parametrize("widths", [(20, 12), (70, 90)])
@pytest.mark.parametrize("k, lam", [(60, 0.1), (3, 0.1), (20, 1)])
def test_converges_to_the_closed_form(widths, k, lam):
    features = easy_problem(widths=widths)[0].features
    factors = mkmf.factorize(features, k, lam, tol=1e-12, max_iter=300, seed=0)
    rows, columns = np.split(factors.rows, [36]), np.split(factors.columns, [widths[0]])
    optimum = 0
    for X, U, V in zip((features.source, features.target), rows, columns, strict=True):
        reconstruction, value = closed_form(X, k, lam)
        np.testing.assert_allclose(U @ V.T, reconstruction, atol=1e-4)
        np.testing.assert_allclose(U.T @ U, V.T @ V, atol=1e-4)
        optimum += value
    assert factors.objectives[-1] == pytest.approx(optimum, rel=1e-7)


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_defaults_reach_the_closed_form(scale):
    problem, _ = easy_problem()
    problem = replace(problem, X_source=scale * problem.X_source)
    method = load_method("mkmf")
    method.fit_predict(problem)
    optimum = sum(closed_form(X, 200, 0.1)[1] for X in (problem.X_source, problem.features.target))
    assert method.objective_[-1] == pytest.approx(optimum, rel=1e-4)
    assert method.kernel_weights_.min() >= 0 and method.kernel_weights_.sum() == pytest.approx(1)


def test_with_pairs_it_reaches_the_nuclear_norm_optimum_of_cvxpy():
    shape = {"classes": 2, "source_labels": 2, "target_labels": 1, "unlabeled": 2}
    problem, _ = easy_problem(pairs=3, widths=(9, 3), **shape)
    X, P, *_ = augmented(problem, 0)
    Z = cp.Variable(X.shape)
    cost = cp.sum_squares(cp.multiply(P, X - Z)) + 2 * 0.1 * cp.normNuc(Z)
    factors = mkmf.factorize(problem.features, 15, 0.1, tol=1e-10, max_iter=1000, seed=0)
    optimum = cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)
    assert factors.objectives[-1] == pytest.approx(optimum, rel=1e-5)


@pytest.mark.parametrize("pairs", [0, 10])
@pytest.mark.parametrize("k", [4, 40])
def test_the_objective_is_that_of_the_masked_matrix_and_never_rises(pairs, k):
    problem, _ = easy_problem(pairs=pairs, widths=(60, 12))
    X, P, *_ = augmented(problem, 0)
    factors = mkmf.factorize(problem.features, k, 0.1, tol=0, max_iter=15, seed=1)
    U, V = factors.rows, factors.columns
    explicit = np.sum((P * (X - U @ V.T)) ** 2) + 0.1 * (np.sum(U**2) + np.sum(V**2))
    assert factors.objectives[-1] == pytest.approx(explicit)
    assert np.diff(factors.objectives).max() < 1e-9


@pytest.mark.parametrize("columns", [3, 8])
def test_ridge_step_matches_cvxpy(columns):
    rng = np.random.default_rng(0)
    X, V, U = rng.normal(size=(4, columns)), rng.normal(size=(columns, 5)), cp.Variable((4, 5))
    cp.Problem(cp.Minimize(cp.sum_squares(X - U @ V.T) + 0.3 * cp.sum_squares(U))).solve()
    np.testing.assert_allclose(mkmf.ridge_factor(X, V, 0.3), U.value, atol=1e-5)


@pytest.mark.parametrize("k", [4, 30])
def test_kernel_weights_match_cvxpy(k):
    rng = np.random.default_rng(0)
    blocks, *_ = mkmf.compressed(easy_problem(pairs=5)[0].features)
    A, B = rng.normal(size=(37, k)) / k, rng.normal(size=(32, k)) / k
    kernels, mu = mkmf.dictionary_kernels(k, rng), cp.Variable(5, nonneg=True)
    K = sum(mu[j] * kernel for j, kernel in enumerate(kernels))
    cost = 0.1 * cp.trace((A.T @ A + B.T @ B) @ K)
    cost += sum(
        cp.sum_squares(block.X - A[block.rows] @ K @ B[block.columns].T) for block in blocks
    )
    optimum = cp.Problem(cp.Minimize(cost), [cp.sum(mu) == 1]).solve(cp.CLARABEL)
    mu.value = minimize_on_simplex(*mkmf.weight_programme(blocks, A, B, kernels, 0.1))
    assert cost.value == pytest.approx(optimum, rel=1e-7)


def test_pairs_stand_in_for_target_labels():
    problem, y_test = easy_problem(pairs=30, target_labels=0)
    assert np.mean(load_method("mkmf", k=40).fit_predict(problem) == y_test) > 0.9


def test_the_target_classifier_ignores_the_source_labels():
    problem, y_test = easy_problem()
    method = load_method("mkmf", k=5, train_on="target")
    labels = method.fit_predict(replace(problem, y_source=problem.y_source[::-1]))
    np.testing.assert_array_equal(labels, method.fit_predict(problem))
    assert np.mean(labels == y_test) > 0.9


def test_declines_a_penalty_that_erases_the_rows():
    problem, _ = easy_problem()
    with pytest.raises(NotApplicable, match="lam=50.*erases"):
        load_method("mkmf", lam=50).fit_predict(problem)
    with pytest.raises(NotApplicable, match="erases source rows"):
        load_method("mkmf").fit_predict(replace(problem, X_source=0 * problem.X_source))
