"""KMF and MF against the paper's objective on explicit maps."""

from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.preprocessing import KernelCenterer

import hdabench
from benchmarks.kmf_baseline import ExplicitKMF, Variables, algorithm_2
from hdabench.protocol import benchmark_problems
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods.kmf import KMF, MF
from hdabench_plugins.methods.kmf.domains import build_domains
from hdabench_plugins.methods.kmf.objective import Coupling, Reconstruction
from hdabench_plugins.numerics.simplex import minimize_on_simplex

PROBLEM, Y_TEST = easy_problem(noise=0.6, widths=(50, 12))
STRONG = {"lam": 0.2, "gamma": 0.1, "eta": 0.5, "beta": 0.1, "label_weights": "unit"}
PRINTED = {"relative_scales": False, "center": False, "normalize": False}


def domains_of(method):
    return build_domains(PROBLEM.features, method._maps(), 5, method.exact_rows, method.k, 0)


def explicit_form(method):
    """The baseline's objective on the very maps that `method` draws."""
    maps = []
    rows = PROBLEM.features.source, PROBLEM.features.target
    for X, rng in zip(rows, np.random.default_rng(0).spawn(2), strict=True):
        if isinstance(method, KMF):
            blocks = method._maps().random_features(X, euclidean_distances(X, squared=True), rng)
            features = np.concatenate(list(blocks), axis=2, dtype=float)
        else:
            features = (X - X.mean(axis=0))[None]
        if method.normalize:
            norms = np.linalg.norm(features, axis=(1, 2), keepdims=True)
            features *= np.sqrt(len(features) * len(X)) / norms
        maps.append(features)
    return ExplicitKMF(PROBLEM, maps, method)


def with_best_dictionaries(explicit, U, W, weights):
    U = np.split(U, [len(PROBLEM.X_source)])
    ridge = explicit.method.lam * np.eye(len(W))
    V = [
        np.linalg.solve(U_d.T @ U_d + ridge, U_d.T @ features).T
        for U_d, features in zip(U, explicit.mixtures(weights), strict=True)
    ]
    return Variables(U, V, W, weights)


@pytest.mark.parametrize(
    "method",
    [
        KMF(n=300, k=20),
        KMF(n=40, k=4),
        KMF(n=40, k=20, **STRONG),
        KMF(n=40, k=20, center=False, **STRONG),
        KMF(n=40, k=20, **PRINTED),
        MF(k=20),
        MF(k=20, **STRONG),
    ],
    ids=repr,
)
def test_has_the_explicit_objective_and_ends_no_higher_than_algorithm_2(method):
    method.fit_predict(PROBLEM)
    explicit = explicit_form(method)
    fitted = with_best_dictionaries(explicit, method.U_, method.W_, method.map_weights_)
    assert method.objective_[-1] == pytest.approx(explicit.objective(fitted), rel=1e-5)
    assert np.all(np.diff(method.objective_) <= 1e-9)
    plain = explicit.objective(explicit.descend(200, np.random.default_rng(0)))
    assert 0.9 * plain < method.objective_[-1] <= plain * (1 + 1e-6)


def test_the_baseline_learns():
    problem, y_test = easy_problem()
    assert np.mean(algorithm_2(problem, KMF(n=100, k=10)) == y_test) > 0.9


@pytest.mark.parametrize(
    "method", [KMF(), KMF(n=20, center=False), KMF(exact_rows=0), MF()], ids=repr
)
def test_gradients_match_finite_differences(method):
    domains = domains_of(method)
    rng = np.random.default_rng(0)
    U, direction = 0.3 * rng.normal(size=(2, sum(len(d.mean_row) for d in domains), 5))
    for term in (
        Reconstruction(domains, 0.5, 0.1, method._learns_weights()),
        Coupling.of(PROBLEM, domains, 10, 0.5, 0.1, "unit"),
    ):
        slope = (term(U + 1e-5 * direction)[0] - term(U - 1e-5 * direction)[0]) / 2e-5
        assert np.vdot(term(U)[1], direction) == pytest.approx(slope, rel=1e-5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 8), st.sampled_from([0, 1, 10]))
def test_the_simplex_step_matches_cvxpy(seed, size, rank, pull):
    rng = np.random.default_rng(seed)
    root, b = rng.normal(size=(rank, size)), pull * rng.normal(size=size)
    w = cp.Variable(size, nonneg=True)
    cost = cp.sum_squares(root @ w) - 2 * b @ w
    optimum = cp.Problem(cp.Minimize(cost), [cp.sum(w) == 1]).solve(cp.CLARABEL)
    w.value = minimize_on_simplex(root.T @ root, b)
    assert w.value.sum() == pytest.approx(1)
    assert cost.value == pytest.approx(optimum, abs=1e-4)


def test_learned_weights_solve_equation_19():
    method = KMF(n=40, k=20)
    method.fit_predict(PROBLEM)
    explicit = explicit_form(method)
    x = with_best_dictionaries(explicit, method.U_, method.W_, method.map_weights_)
    w = cp.Variable(5, nonneg=True)
    error = sum(
        cp.sum_squares(maps.reshape(5, -1).T @ w - (U @ V.T).ravel())
        for maps, U, V in zip(explicit.maps, x.U, x.V, strict=True)
    )
    cp.Problem(cp.Minimize(error), [cp.sum(w) == 1]).solve(cp.CLARABEL)
    np.testing.assert_allclose(method.map_weights_, w.value, atol=1e-4)
    equal = KMF(n=40, k=20, learn_weights=False)
    equal.fit_predict(PROBLEM)
    np.testing.assert_allclose(equal.map_weights_, 0.2)
    assert equal.objective_[-1] > method.objective_[-1]


def test_the_exact_kernels_are_centred_gaussians_and_the_limit_of_random_features():
    X, weights = PROBLEM.features.target, np.array([0.1, 0.2, 0.3, 0.25, 0.15])
    median = np.median(euclidean_distances(X, squared=True)[np.triu_indices(len(X), 1)])
    expected = 0
    for weight, scale in zip(weights, KMF.scales, strict=True):
        kernel = KernelCenterer().fit_transform(rbf_kernel(X, gamma=scale**2 / median / 2))
        expected += weight**2 * 5 * len(X) * kernel / np.trace(kernel)
    np.testing.assert_allclose(domains_of(KMF())[1].kernel(weights), expected, atol=1e-8)
    np.testing.assert_allclose(domains_of(KMF(n=10_000))[1].kernel(weights), expected, atol=0.05)


def test_the_printed_form_gives_the_weight_to_the_nearly_constant_maps():
    method = KMF(**PRINTED)
    method.fit_predict(PROBLEM)
    assert method.map_weights_[:2].sum() > 0.6


def test_a_grid_point_is_the_same_in_any_order_and_without_reuse():
    points = [
        {"lam": lam, "gamma": gamma, "beta": beta}
        for lam, gamma, beta in product([0.1, 1], [1e-3, 0.1], [0.001, 1])
    ]
    held_out = np.unique(PROBLEM.target_codes, return_index=True)[1]

    def fitted(point, fold):
        method = KMF(**point)
        method.fit_predict(fold)
        return method.U_ @ method.W_

    alone = [fitted(point, *PROBLEM.folds([held_out])) for point in points]
    (shared,) = PROBLEM.folds([held_out])
    for point, scores in [*zip(points, alone, strict=True)][::-1]:
        np.testing.assert_array_equal(fitted(point, shared), scores)


def test_the_grid_has_the_papers_2000_points():
    assert len(set(product(*KMF.grid.values()))) == 2000


@pytest.mark.parametrize("scale", [1e-30, 1e30])
@pytest.mark.parametrize("method", [KMF(), KMF(n=50), KMF(exact_rows=0), MF()], ids=repr)
def test_the_scale_of_the_rows_does_not_matter(method, scale):
    p = PROBLEM
    scaled = hdabench.Problem(
        p.X_source / scale, p.y_source, p.X_target * scale, p.y_target, p.X_unlabeled * scale
    )
    np.testing.assert_array_equal(method.fit_predict(scaled), method.fit_predict(p))


@pytest.mark.parametrize("method", [KMF(), KMF(n=50), KMF(exact_rows=0), MF()], ids=repr)
def test_declines_a_target_whose_rows_are_all_equal(method):
    p = PROBLEM
    constant = hdabench.Problem(
        p.X_source, p.y_source, np.full_like(p.X_target, 0.1), p.y_target, np.full((5, 12), 0.1)
    )
    with pytest.raises(hdabench.NotApplicable, match="no target factor left"):
        method.fit_predict(constant)


@pytest.mark.slow
@pytest.mark.usefixtures("data_folder")
def test_stays_within_two_points_of_the_target_svm_on_office_caltech():
    tasks = "webcam-decaf6:dslr-surf", "webcam-decaf6:webcam-surf", "dslr-decaf6:amazon-surf"
    methods = [hdabench.load_method(name) for name in ("svm_t", "kmf", "mf")]
    accuracies = [
        [np.mean(method.fit_predict(problem) == y_test) for method in methods]
        for task in tasks
        for problem, y_test in benchmark_problems("office-caltech", task)
    ]
    svm, *ours = np.mean(accuracies, axis=0)
    assert min(ours) >= svm - 0.02
