from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdabench import NotApplicable, load_method
from hdabench.protocol import benchmark_problems
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods import scp


def exhaustive_code(classes):
    return np.array([(1, *signs) for signs in product([1, -1], repeat=classes - 1)][1:]).T


def domains(problem, code, beta=5):
    """Each domain's labelled rows, their codewords, all its rows, and its weight."""
    weight = 1 / (len(problem.X_source) + beta * len(problem.X_target))
    return [
        (problem.X_source, code[problem.source_codes], problem.X_source, weight),
        (problem.X_target, code[problem.target_codes], problem.features.target, beta * weight),
    ]


def explicit_objective(data, projections, W, penalties):
    means = [rows.mean(axis=0) @ U for (_, _, rows, _), U in zip(data, projections, strict=True)]
    total = penalties.gamma * cp.sum_squares(W) + penalties.eta * cp.sum_squares(
        means[0] - means[1]
    )
    for (X, T, _, weight), U in zip(data, projections, strict=True):
        total += weight * cp.sum_squares(X @ U @ W - T) + penalties.alpha * cp.sum_squares(U)
    return total


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_the_compact_code_has_the_dot_products_of_the_exhaustive_one(classes):
    compact, full = scp.compact_code("ecoc", classes), exhaustive_code(classes)
    np.testing.assert_allclose(compact @ compact.T, full @ full.T, atol=1e-12)


@pytest.mark.parametrize("m", [2, 5])
def test_each_step_matches_cvxpy_in_the_original_columns(m):
    problem, _ = easy_problem(source_labels=4, widths=(6, 15))
    data = domains(problem, 2 * np.eye(3) - 1)
    sides, penalties = [scp.Side.of(*domain) for domain in data], scp.Penalties(0.01, 0.03, 2)
    rng = np.random.default_rng(0)
    reduced = [rng.normal(size=(side.basis.shape[1], m)) for side in sides]
    full = [side.basis @ U for side, U in zip(sides, reduced, strict=True)]

    W, unknown = scp.predictor_step(sides, reduced, penalties.gamma), cp.Variable((m, 3))
    optimum = cp.Problem(cp.Minimize(explicit_objective(data, full, unknown, penalties))).solve()
    np.testing.assert_allclose(W, unknown.value, atol=1e-5)
    assert scp.objective(sides, reduced, W, penalties) == pytest.approx(optimum, rel=1e-6)

    for own in (0, 1):
        projections = list(full)
        projections[own] = unknown = cp.Variable(full[own].shape)
        cp.Problem(cp.Minimize(explicit_objective(data, projections, W, penalties))).solve()
        U = scp.projection_step(sides[own], W, sides[1 - own].mean @ reduced[1 - own], penalties)
        np.testing.assert_allclose(sides[own].basis @ U, unknown.value, atol=1e-5)


def test_ecoc_fits_as_the_explicit_exhaustive_code_does(monkeypatch):
    problem, _ = easy_problem(classes=5)
    compact = load_method("scp", code="ecoc").fit(problem)
    monkeypatch.setattr(scp, "compact_code", lambda code, classes: exhaustive_code(classes))
    explicit = load_method("scp", code="ecoc").fit(problem)
    np.testing.assert_allclose(compact.objective_, explicit.objective_)
    np.testing.assert_allclose(compact.coef_, explicit.coef_, atol=1e-8)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    code=st.sampled_from(["ova", "ecoc"]),
    classes=st.integers(2, 12),
    widths=st.tuples(st.integers(3, 60), st.integers(3, 60)),
    alpha=st.sampled_from([1e-4, 1e-3]),
    eta=st.sampled_from([0, 1, 100]),
    m=st.sampled_from([None, 20]),
)
def test_the_objective_never_rises(classes, widths, **parameters):
    problem, _ = easy_problem(classes=classes, widths=widths)
    objectives = np.array(load_method("scp", tol=0, **parameters).fit(problem).objective_)
    assert np.all(np.diff(objectives) <= 1e-12 * objectives[1:])


def test_declines_penalties_that_collapse_the_scores():
    with pytest.raises(NotApplicable, match="alpha=1.*tie"):
        load_method("scp", alpha=1).fit(easy_problem()[0])


def test_declines_an_exhaustive_code_for_too_many_classes():
    with pytest.raises(NotApplicable, match="at most 40 classes.*code='ova'"):
        load_method("scp", code="ecoc").fit(easy_problem(classes=41)[0])


@pytest.mark.slow
@pytest.mark.parametrize("code", ["ova", "ecoc"])
def test_is_within_three_points_of_the_target_svm_on_office(data_folder, code):
    methods = load_method("scp", code=code), load_method("svm_t")
    accuracies = [
        [np.mean(method.fit_predict(problem) == y_test) for method in methods]
        for problem, y_test in benchmark_problems("office-caltech", "webcam-decaf6:dslr-surf")
    ]
    ours, baseline = np.mean(accuracies, axis=0)
    assert ours >= baseline - 0.03
