"""CDLS against the authors' predictions, LIBSVM's own voting and cvxpy."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from sklearn.svm import NuSVC

from benchmarks.golden_splits import SMALL_SPLIT, load_split
from hdabench import NotApplicable, load_method
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods.cdls.landmarks import GroupProjection, landmark_weights
from hdabench_plugins.methods.cdls.voting import VotingSVM


def dense_programme(V, source, Z, guesses, labeled, target, delta):
    """H and f, entry by entry, for mapped source rows V and unlabelled rows Z."""
    n_l = np.bincount(target)
    a_c, u_c = (delta * np.bincount(codes, minlength=len(n_l)) for codes in (source, guesses))
    b_c, e_c = n_l + u_c, 1 / (a_c * u_c + u_c * n_l + n_l * a_c)
    a, b, cross = a_c.sum(), b_c.sum(), 1 / (a_c * b_c) + e_c
    t, t_c = labeled.sum(axis=0), np.eye(len(n_l))[target].T @ labeled
    H_ss = (1 / a**2 + (source[:, None] == source) / a_c[source] ** 2) * (V @ V.T)
    H_uu = (1 / (a * b) + (guesses[:, None] == guesses) / b_c[guesses] ** 2) * (Z @ Z.T)
    H_su = -(1 / (a * b) + (source[:, None] == guesses) * cross[guesses]) * (V @ Z.T)
    f_s = [
        -v @ (t / (a * b) + cross[c] * t_c[c]) + e_c[c] * b * v @ v / 2
        for v, c in zip(V, source, strict=True)
    ]
    f_u = [
        z @ (t / b**2 + (1 / b_c[c] ** 2 - e_c[c]) * t_c[c])
        + e_c[c] * (len(target) + a) * z @ z / 2
        for z, c in zip(Z, guesses, strict=True)
    ]
    return np.block([[H_ss, H_su], [H_su.T, H_uu]]), np.r_[f_s, f_u]


def feasible(w, groups, mean):
    means = [cp.mean(w[groups == group]) == mean for group in np.unique(groups)]
    return [w >= 0, w <= 1, *means]


@pytest.mark.parametrize(("record", "delta"), [("cdls", 0.5), ("cdls_delta1", 1)])
@pytest.mark.parametrize("rounds", [1, 2, 5])
def test_agrees_with_the_authors_program(golden_folder, record, delta, rounds):
    problem, _, programs = load_split(SMALL_SPLIT)
    labels = load_method("cdls", delta=delta, rounds=rounds).fit_predict(problem)
    assert np.mean(labels == programs[record]["predicted_labels_per_round"][rounds - 1]) >= 0.98


@pytest.mark.parametrize("delta", [0.2, 0.5])
def test_no_feasible_move_improves_the_landmarks(delta):
    rng = np.random.default_rng(0)
    V, Z, labeled = (rng.normal(size=(n, 5)) + 1 for n in (18, 25, 6))
    source, guesses, target = np.arange(18) % 3, 2 * (np.arange(25) % 2), np.arange(6) % 3
    groups, sums = np.r_[source, 3 + guesses], np.eye(3)[target].T @ labeled
    found = np.concatenate(landmark_weights(np.r_[V, Z], groups, np.bincount(target), sums, delta))
    H, f = dense_programme(V, source, Z, guesses, labeled, target, delta)
    w, gradient = cp.Variable(len(groups)), H @ found + f
    least = cp.Problem(cp.Minimize(gradient @ w), feasible(w, groups, delta)).solve()
    assert gradient @ found == pytest.approx(least, abs=1e-4)


@pytest.mark.parametrize("spread", [0.1, 1, 30])
def test_the_projection_matches_cvxpy(spread):
    rng = np.random.default_rng(0)
    values, groups = spread * rng.normal(size=30), np.r_[7, rng.integers(4, size=29)]
    w = cp.Variable(30)
    cp.Problem(cp.Minimize(cp.sum_squares(w - values)), feasible(w, groups, 0.3)).solve()
    np.testing.assert_allclose(GroupProjection(groups, 0.3)(values), w.value, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 5])
def test_votes_as_libsvm_does(classes):
    problem, _ = easy_problem(classes=classes, target_labels=10, noise=1.5)
    weights = np.random.default_rng(0).uniform(0.5, 1, len(problem.X_target))
    svm = NuSVC(kernel="linear").fit(problem.X_target, problem.y_target, sample_weight=weights)
    votes = VotingSVM(problem.X_target, problem.y_target, weights, 0.5).votes(problem.X_unlabeled)
    assert np.array_equal(votes.argmax(axis=1), svm.predict(problem.X_unlabeled))


def test_very_unequal_classes_need_a_smaller_nu():
    problem, y_test = easy_problem(target_labels=12)

    def rare_first_class(X, y):
        kept = (y != 0) | (np.cumsum(y == 0) <= 2)
        return X[kept], y[kept]

    source = rare_first_class(problem.X_source, problem.y_source)
    X_target, y_target = rare_first_class(problem.X_target, problem.y_target)
    problem = replace(
        problem, X_source=source[0], y_source=source[1], X_target=X_target, y_target=y_target
    )
    with pytest.raises(NotApplicable, match="weighs 6 times another.*cdls.nu well below 0.29"):
        load_method("cdls").fit(problem)
    assert np.mean(load_method("cdls", nu=0.1).fit_predict(problem) == y_test) > 0.8


def test_the_scale_of_the_target_changes_nothing():
    problem, _ = easy_problem(noise=1.0)
    huge = replace(problem, X_target=1e9 * problem.X_target, X_unlabeled=1e9 * problem.X_unlabeled)
    assert np.array_equal(*map(load_method("cdls").fit_predict, (problem, huge)))


def test_a_source_without_information_is_explained():
    problem, _ = easy_problem()
    with pytest.raises(NotApplicable, match="no margin"):
        load_method("cdls").fit(replace(problem, X_source=0 * problem.X_source))
