"""HFA and SHFA against the authors' predictions, their plain formulas and cvxpy."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from benchmarks.golden_splits import SMALL_SPLIT, load_split
from hdabench import InputError, load_method
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods.hfa.augmentation import DomainKernel
from hdabench_plugins.methods.hfa.dual import SplitKernel, WeightedDual
from hdabench_plugins.methods.hfa.hinge_svm import solve_hinge_dual
from hdabench_plugins.methods.hfa.labels import LabelSearch, augmented_root, balanced_labels
from hdabench_plugins.methods.hfa.libsvm_dual import FormedDual


def root(K):
    values, vectors = np.linalg.eigh(K)
    return vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T


def gaussian(X, training):
    return np.exp(
        -cdist(X, training, "sqeuclidean") / cdist(training, training, "sqeuclidean").mean()
    )


def plain_hfa_scores(problem, code, lam=100, tol=1e-3):
    """One class's scores, with a cold LIBSVM solve of the whole kernel at every step."""
    blocks = [gaussian(X, X) for X in (problem.X_source, problem.X_target)]
    K, k = block_diag(*blocks), gaussian(problem.X_unlabeled, problem.X_target)
    y = np.where(np.r_[problem.source_codes, problem.target_codes] == code, 1, -1)
    G = np.sqrt(lam / len(K)) * root(K).sum(axis=0)[None]
    extended = np.sqrt(lam / len(K)) * (k @ np.linalg.pinv(root(blocks[1])).sum(axis=1))[None]
    last_pass = np.inf
    while True:
        d, last_solve = np.full(len(G), 1 / len(G)), np.inf
        while True:
            H = K + G.T * d @ G
            svm, beta = SVC(kernel="precomputed", tol=tol).fit(H, y), np.zeros(len(y))
            beta[svm.support_] = svm.dual_coef_[0]
            J = beta @ y - beta @ H @ beta / 2
            if abs(J - last_solve) <= 1e-3 * J:
                break
            d, last_solve = d * abs(G @ beta) / (d @ abs(G @ beta)), J
        from_target = k @ beta[len(blocks[0]) :]
        if abs(J - last_pass) <= 1e-3 * J or len(G) == 50:
            return from_target + d * (G @ beta) @ extended + svm.intercept_
        scale, last_pass = np.sqrt(lam / (beta @ K @ beta)), J
        G, extended = np.vstack([G, scale * K @ beta]), np.vstack([extended, scale * from_target])


@pytest.fixture
def problem():
    return easy_problem(noise=1.0)[0]


@pytest.fixture
def kernels(problem):
    return DomainKernel.of(problem.X_source), DomainKernel.of(problem.features.target)


def test_hfa_agrees_with_the_authors_program(golden_folder):
    problem, _, programs = load_split(SMALL_SPLIT)
    labels = load_method("hfa").fit_predict(problem)
    assert np.mean(labels == programs["hfa"]["predicted_labels"]) >= 0.98


@pytest.mark.parametrize("record", ["shfa", "shfa_oracle_prior"])
def test_shfa_agrees_with_the_authors_program(golden_folder, record):
    problem, y_test, programs = load_split(SMALL_SPLIT)
    prior = list(np.bincount(y_test) / len(y_test)) if "oracle" in record else None
    labels = load_method("shfa", prior=prior).fit_predict(problem)
    assert np.mean(labels == programs[record]["predicted_labels"]) >= 0.95


def test_hfa_scores_as_the_plain_algorithm_does(problem):
    scores = load_method("hfa", lam=1).fit(problem).scores(problem.X_unlabeled)
    plain = plain_hfa_scores(problem, code=0, lam=1, tol=1e-8)
    np.testing.assert_allclose(scores[:, 0], plain, atol=1e-3)


@pytest.mark.parametrize("cost", [1e-3, 1, 100])
def test_the_hinge_dual_matches_cvxpy(problem, kernels, cost):
    K, y = kernels[0].matrix, np.where(problem.source_codes == 0, 1, -1)
    factors = np.random.default_rng(0).normal(size=(3, len(y)))
    beta = cp.Variable(len(y))
    objective = y @ beta - cp.quad_form(beta, K + factors.T @ factors) / 2
    bounds = [cp.multiply(y, beta) >= 0, cp.multiply(y, beta) <= cost, cp.sum(beta) == 0]
    best = cp.Problem(cp.Maximize(objective), bounds).solve(solver=cp.CLARABEL)
    _, _, value = solve_hinge_dual(K, factors, y, np.full(len(y), cost), np.zeros(len(y)))
    assert value == pytest.approx(best, rel=1e-3)


def test_both_solvers_of_shfas_dual_match_cvxpy(problem, kernels):
    rng = np.random.default_rng(0)
    K = block_diag(*(kernel.matrix for kernel in kernels))
    n_unlabeled, weights = len(problem.X_unlabeled), np.array([0.2, 0.5, 0.6])
    labels = rng.choice([-1.0, 1.0], size=(3, len(K)))
    labels[:, :-n_unlabeled] = labels[0, :-n_unlabeled]
    terms = rng.normal(size=labels.shape)
    costs = np.r_[np.ones(len(K) - n_unlabeled), np.full(n_unlabeled, 0.1)]
    parts = [(K + 1) * np.outer(y, y) + np.outer(g, g) for y, g in zip(labels, terms, strict=True)]
    Q = np.tensordot(weights, parts, 1) + np.diag(1 / costs)
    alpha = cp.Variable(len(K), nonneg=True)
    least = cp.Problem(cp.Minimize(cp.quad_form(alpha, Q)), [cp.sum(alpha) == 1]).solve()

    kernel = SplitKernel.of(*kernels, problem.labeled_rows, problem.unlabeled_rows, negligible=0)
    dual, objective, shares = WeightedDual(kernel, costs, labels, terms, weights).solve(costs)
    assert objective == pytest.approx(-least / 2, rel=1e-3)
    np.testing.assert_allclose(shares, np.array(parts) @ dual @ dual, rtol=1e-2)
    formed = FormedDual(*kernels, np.arange(len(kernels[1].rows)), costs)
    np.testing.assert_allclose(formed.solve(labels, terms, weights), alpha.value, atol=1e-3)


def test_the_augmented_root_is_the_symmetric_one(kernels):
    K = block_diag(*(kernel.matrix for kernel in kernels))
    np.testing.assert_allclose(augmented_root(*kernels, 100), root(101 * K + 1), atol=1e-6)


@pytest.mark.parametrize(
    ("scores", "share", "expected"),
    [
        ([3, 2, 1, -1], 0.4, [1, -1, -1, -1]),
        ([-3, -2, 1, -4], 0.4, [-1, 1, 1, -1]),
        ([0, 0, 0, 0], 0.5, [1, 1, -1, -1]),
        ([1, 2, 3, 4], 0.0, [-1, -1, -1, -1]),
    ],
)
def test_balancing_rounds_towards_the_positive_scores(scores, share, expected):
    assert balanced_labels(np.array([scores]), share).tolist() == [expected]


@pytest.mark.parametrize("seed", range(5))
def test_the_label_search_finds_the_best_of_all_candidates(kernels, seed):
    rng, F = np.random.default_rng(seed), augmented_root(*kernels, 100)
    beta, alpha = rng.normal(size=45), rng.random(len(F) - 45)
    scores = F[:, 45:] * alpha
    candidates = balanced_labels(np.vstack([scores, -scores]), 0.3)
    values = np.tile(F[:, :45] @ beta, 2) + (candidates * np.vstack([scores, scores])).sum(axis=1)
    search = LabelSearch(F, np.arange(45), np.arange(45, len(F)))
    assert np.array_equal(search.most_violated(beta, alpha, 0.3), candidates[abs(values).argmax()])


def test_shfa_learns_without_libsvm():
    problem, y_test = easy_problem()
    assert np.mean(load_method("shfa", libsvm=False).fit_predict(problem) == y_test) > 0.9


def test_a_prior_needs_a_share_for_each_class(problem):
    with pytest.raises(InputError, match="each of the 3 classes"):
        load_method("shfa", prior=[0.5, 0.5]).fit(problem)
