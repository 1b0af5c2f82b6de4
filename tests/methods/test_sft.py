from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks.sft_mfeat import PUBLISHED, measure
from hdabench import NotApplicable, load_method
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods import sft, sft_solver

PENALTIES = {
    "l1": lambda B: cp.sum(cp.abs(B)),
    "l12": lambda B: cp.sum(cp.square(cp.sum(cp.abs(B), axis=0))) / 2,
}
PROXIMAL_STEPS = {"l1": sft_solver.prox_l1, "l12": sft_solver.prox_l12}
ALPHA, RHO, GAMMA = 0.7, 10.0, 0.3
SHAPES = [(12, 5, 4), (3, 16, 9)]  # More rows than columns, and few enough for factored matrices.


def instance(rows, source_width, target_width):
    """The solver's terms, then the covariances and pairs in the original columns."""
    rng = np.random.default_rng(0)
    source, target, *pairs = (
        rng.normal(size=(n, width)) / 2 for n in (rows, 4) for width in (source_width, target_width)
    )
    terms = sft_solver.Alignment(source, target, *pairs, ALPHA, np.float64)
    return terms, np.cov(source.T), np.cov(target.T), *pairs


@pytest.mark.parametrize("penalty", PENALTIES)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    Q=arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(-20, 20)),
    tau=st.sampled_from([0, 0.01, 0.3, 5]),
)
def test_proximal_steps_match_cvxpy(penalty, Q, tau):
    Q, B = Q / 7, cp.Variable(Q.shape)
    cost = cp.sum_squares(B - Q) / 2 + tau * PENALTIES[penalty](B)
    optimum = cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)
    ours = PROXIMAL_STEPS[penalty](Q, tau)
    np.testing.assert_allclose(ours, B.value, atol=1e-3)
    B.value = ours
    assert cost.value <= optimum + 1e-9


def test_the_squared_l1_step_on_a_worked_example():
    column = sft_solver.prox_l12(np.array([[3], [-2], [0.5]]), 0.5)
    np.testing.assert_allclose(column.ravel(), [1.75, -0.75, 0])


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("shape", SHAPES)
def test_admm_steps_match_cvxpy(shape, penalty):
    terms, C_s, C_t, source_pairs, target_pairs = instance(*shape)
    A, B, multiplier = np.random.default_rng(1).normal(size=(3, *shape[1:])) / 3

    def lagrangian(A, B):
        return (
            cp.sum_squares(A.T @ C_s @ B - C_t) / 2
            + ALPHA / 2 * cp.sum_squares(source_pairs @ B - target_pairs)
            + GAMMA * PENALTIES[penalty](B)
            + cp.sum(cp.multiply(multiplier, A - B))
            + RHO / 2 * cp.sum_squares(A - B)
        )

    unknown = cp.Variable(A.shape)
    cp.Problem(cp.Minimize(lagrangian(A, unknown))).solve(cp.CLARABEL)
    ours = sft_solver.b_step(terms, A, B, multiplier, RHO, GAMMA, penalty, accuracy=1e-10)
    np.testing.assert_allclose(ours, unknown.value, atol=1e-4)
    cp.Problem(cp.Minimize(lagrangian(unknown, B))).solve(cp.CLARABEL)
    np.testing.assert_allclose(
        sft_solver.a_step(terms, B, multiplier, RHO), unknown.value, atol=1e-5
    )
    value = terms.value(B) + GAMMA * sft_solver.penalty_value(B, penalty)
    assert value == pytest.approx(lagrangian(B, B).value)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("shape", SHAPES)
def test_ends_at_a_sparse_stationary_point(shape, penalty):
    terms, C_s, C_t, source_pairs, target_pairs = instance(*shape)
    B, _, converged = sft_solver.solve(terms, RHO, GAMMA, penalty, tol=1e-7, max_iter=20_000)
    gradient = 2 * C_s @ B @ (B.T @ C_s @ B - C_t)
    gradient += ALPHA * source_pairs.T @ (source_pairs @ B - target_pairs)
    np.testing.assert_allclose(PROXIMAL_STEPS[penalty](B - gradient, GAMMA), B, atol=1e-4)
    assert converged and 0 < np.count_nonzero(B) < B.size


@pytest.mark.parametrize("penalty", PENALTIES)
def test_needs_pairs_but_no_target_labels(penalty):
    method = load_method("sft", penalty=penalty)
    problem, y_test = easy_problem(pairs=30, target_labels=0)
    assert np.mean(method.fit_predict(problem) == y_test) > 0.9
    with pytest.raises(NotApplicable, match="--pairs"):
        method.fit(easy_problem()[0])


def test_target_labels_change_nothing():
    problem, _ = easy_problem(pairs=30, noise=1)
    wrong = replace(problem, y_target=(problem.y_target + 1) % 3)
    first, second = (load_method("sft").fit(p).scores(p.X_unlabeled) for p in (problem, wrong))
    np.testing.assert_array_equal(first, second)


def test_a_domains_scale_and_origin_change_nothing():
    problem, _ = easy_problem(pairs=30, noise=1)
    moved = replace(
        problem,
        **{name: 1e6 * getattr(problem, name) + 5e6 for name in ("X_source", "pairs_source")},
        **{
            name: 1e-6 * getattr(problem, name)
            for name in ("X_target", "X_unlabeled", "pairs_target")
        },
    )
    method = load_method("sft")
    np.testing.assert_array_equal(method.fit_predict(problem), method.fit_predict(moved))


def test_cross_validation_prefers_the_map_that_separates_the_source():
    problem, _ = easy_problem(pairs=30)
    good = sft.learn_map(problem.features, 0.1, 3, 1, 10, "l1", 2e-3, 200)
    scrambled = replace(good, source=good.source[::-1])
    assert sft.best_by_source_folds([scrambled, good], [1], problem.source_codes)[0] is good
    method = load_method("sft", gamma=None).fit(problem)
    assert method.gamma_ in sft.GAMMAS and method.C_ in sft.COSTS


def test_folds_leave_every_class_in_training():
    codes = np.repeat([0, 1, 2], [1, 2, 11])
    folds = sft.source_folds(np.random.default_rng(0).normal(size=(14, 3)), codes)
    assert all(set(codes[~out]) == {0, 1, 2} for out in folds)
    np.testing.assert_array_equal(np.sum(folds, axis=0), codes > 0)


def test_reports_that_it_did_not_converge():
    problem, _ = easy_problem(pairs=30)
    assert load_method("sft", C=1).fit(problem).converged_
    assert not load_method("sft", C=1, max_iter=2).fit(problem).converged_


@pytest.mark.parametrize(
    "shape, parameters, reason",
    [
        ({"pairs": 1}, {}, "two different pairs"),
        ({"pairs": 30}, {"gamma": 1e4}, "erases the map"),
        ({"pairs": 3}, {"spread": 30, "rho": 1}, "diverges"),
    ],
)
def test_declines_with_the_reason(shape, parameters, reason):
    with pytest.raises(NotApplicable, match=reason):
        load_method("sft", **parameters).fit(easy_problem(**shape)[0])


@pytest.mark.slow
def test_is_within_three_points_of_the_paper_on_mfeat(data_folder):
    method = load_method("sft")
    gaps = [measure(method, task, 2)[0] - scores["l1"] for task, scores in PUBLISHED.items()]
    assert abs(np.mean(gaps)) < 3
