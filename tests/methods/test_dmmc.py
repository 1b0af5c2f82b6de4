from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from benchmarks.dmmc_baseline import augmented, objective, plain_admm
from hdabench import NotApplicable, load_method
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods import dmmc
from hdabench_plugins.methods.dmmc_solver import EntrywiseStep, shrink_singular_values, solve


def tiny(pairs=0, widths=(5, 4)):
    shape = {"classes": 2, "source_labels": 2, "target_labels": 1, "unlabeled": 2}
    return easy_problem(pairs=pairs, widths=widths, **shape)[0]


@pytest.mark.parametrize("pairs", [0, 2])
@pytest.mark.parametrize(
    "lam_nuclear, lam_sparse, gamma",
    [(0.1, 0.001, 0.01), (1, 0.01, 0), (0.01, 0, 0.1), (0.01, None, 0.01), (0.1, 0.001, 2)],
)
def test_reaches_the_optimum_of_cvxpy(pairs, lam_nuclear, lam_sparse, gamma):
    problem = tiny(pairs, widths=(8, 3))
    X, P, e, radius = augmented(problem, gamma)
    Z = cp.Variable(X.shape)
    cost = cp.sum_squares(cp.multiply(P, X - Z)) + lam_nuclear * cp.normNuc(Z)
    cost += (lam_nuclear if lam_sparse is None else lam_sparse) * cp.sum(cp.abs(Z))
    optimum = cp.Problem(cp.Minimize(cost), [cp.norm(e @ Z) <= radius]).solve(cp.CLARABEL)
    method = load_method("dmmc", lam_nuclear=lam_nuclear, lam_sparse=lam_sparse, gamma=gamma)
    method.fit_predict(problem)
    assert method.objective_[-1] == pytest.approx(optimum, rel=2e-3)
    method.set_params(tol=1e-7, max_iter=5000).fit_predict(problem)
    assert method.objective_[-1] == pytest.approx(optimum, rel=1e-5)


@pytest.mark.parametrize("shape", [(4, 6), (6, 4)])
def test_singular_value_step_matches_cvxpy(shape):
    V, Z = np.random.default_rng(0).normal(size=shape), cp.Variable(shape)
    cp.Problem(cp.Minimize(cp.sum_squares(Z - V) / 2 + 1.5 * cp.normNuc(Z))).solve(cp.CLARABEL)
    shrunk, nuclear_norm = shrink_singular_values(V, 1.5)
    np.testing.assert_allclose(shrunk, Z.value, atol=1e-3)
    assert nuclear_norm == pytest.approx(np.linalg.norm(shrunk, "nuc"))


def test_entrywise_step_matches_cvxpy():
    task = dmmc.completion_task(tiny(pairs=2).features, 0.1, 0.05, 0.01)
    V, Z = np.random.default_rng(0).normal(size=task.X.shape), cp.Variable(task.X.shape)
    cost = cp.sum_squares(cp.multiply(task.observed, task.X - Z)) + 0.05 * cp.sum(cp.abs(Z))
    constraints = [cp.norm(task.e @ Z) <= task.radius]
    cp.Problem(cp.Minimize(cp.sum_squares(Z - V) / 2 + 2 * cost), constraints).solve(cp.CLARABEL)
    np.testing.assert_allclose(EntrywiseStep(task, 2)(V, accuracy=1e-10), Z.value, atol=1e-3)


@pytest.mark.parametrize("pairs", [0, 20])
def test_is_feasible_and_as_low_as_plain_admm_in_a_third_of_the_rounds(pairs):
    problem, _ = easy_problem(pairs=pairs)
    X, P, e, radius = augmented(problem, 0.01)
    plain, rounds = plain_admm(X, P, e, radius, 0.1, 0.001)
    Z, objectives = solve(dmmc.completion_task(problem.features, 0.1, 0.001, 0.01), 3e-4, 300)
    assert np.linalg.norm(e @ Z) <= radius * (1 + 1e-9)
    assert objective(Z, X, P, 0.1, 0.001) <= objective(plain, X, P, 0.1, 0.001) * (1 + 1e-4)
    assert len(objectives) < rounds / 3


def test_missing_blocks_stay_zero_without_pairs_or_a_binding_constraint():
    task = dmmc.completion_task(easy_problem()[0].features, 0.1, 0.001, 2)
    Z, _ = solve(task, 3e-4, 300)
    assert np.abs(Z[~task.observed]).max() < 1e-5


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_scaling_rows_and_penalties_together_scales_the_answer(scale):
    task = dmmc.completion_task(tiny(pairs=2).features, 0.1, 0.001, 0.01)
    names = "X", "radius", "lam_nuclear", "lam_sparse"
    scaled = replace(task, **{name: scale * getattr(task, name) for name in names})
    expected = solve(task, 3e-4, 300)[0]
    np.testing.assert_allclose(solve(scaled, 3e-4, 300)[0] / scale, expected, atol=1e-4)


def test_pairs_stand_in_for_target_labels():
    problem, y_test = easy_problem(pairs=30, target_labels=0)
    assert np.mean(load_method("dmmc").fit_predict(problem) == y_test) > 0.9
    with pytest.raises(NotApplicable, match="train_on='target' needs labelled"):
        load_method("dmmc", train_on="target").fit_predict(problem)
    with pytest.raises(NotApplicable, match="--pairs"):
        load_method("dmmc").fit_predict(easy_problem(target_labels=0)[0])


def test_declines_penalties_that_erase_the_rows():
    with pytest.raises(NotApplicable, match="lam_nuclear=50.*erase"):
        load_method("dmmc", lam_nuclear=50).fit_predict(easy_problem()[0])


def test_folds_and_classifiers_share_one_completion(monkeypatch):
    calls = []
    monkeypatch.setattr(dmmc, "solve", lambda *args: calls.append(args) or solve(*args))
    problem, y_test = easy_problem()
    for k, fold in zip((10, 20), problem.folds([np.array([0]), np.array([4])]), strict=True):
        assert np.mean(load_method("dmmc", k=k).fit_predict(fold)[1:] == y_test) > 0.9
    assert len(calls) == 1
