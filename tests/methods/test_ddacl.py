"""DDACL against its objective with the full MMD matrix, and its shortcuts against the long way."""

import numpy as np
import pytest
from scipy import linalg
from scipy.special import softmax

from hdabench import load_method
from hdabench.synthetic import easy_problem
from hdabench_plugins.methods import ddacl

BETA, TAU, LAM, CLASSES = 0.3, 0.2, 0.1, 3


def plain_objective(parameters, rows, labels, n_labeled):
    W, b, *maps = parameters
    codes = [X @ P for X, P in zip(rows, maps, strict=True)]
    value = LAM / 2 * sum((M**2).sum() for M in [W, *maps])
    for Z, y, n in zip(codes, labels, n_labeled, strict=True):
        value -= np.log(softmax(Z[:n] @ W + b, axis=1)[range(n), y[:n]]).mean()
        centroids = np.array([Z[y == c].mean(axis=0) for c in range(CLASSES)])
        value -= TAU / 2 * CLASSES / (CLASSES - 1) * ((centroids - centroids.mean(0)) ** 2).sum()
    source, target = (np.column_stack([y >= 0, *(y == c for c in range(CLASSES))]) for y in labels)
    E = np.vstack([source / source.sum(axis=0), -1.0 * target / target.sum(axis=0)])
    M, Z = E @ E.T, np.vstack(codes)
    return value + BETA / 2 * np.trace(Z.T @ M @ Z) / np.linalg.norm(M)


def test_the_objective_and_its_gradient_match_the_plain_formula():
    rng = np.random.default_rng(0)
    rows = [rng.normal(size=(8, 5)), rng.normal(size=(10, 4))]
    labels = [np.array([0, 1, 2, 0, 0, 1, 0, 2]), np.array([0, 1, 2, 2, 1, 1, 1, 0, 1, 1])]
    n_labeled = [8, 4]
    parameters = [rng.normal(size=shape) for shape in [(2, 3), (1, 3), (5, 2), (4, 2)]]
    domains = [
        ddacl.Rows(X[:n], np.eye(3)[y[:n]], np.array([X[y == c].mean(0) for c in range(3)]))
        for X, y, n in zip(rows, labels, n_labeled, strict=True)
    ]
    form = BETA * ddacl.alignment_form(*map(np.bincount, labels)) - TAU * ddacl.spread_form(3)
    value, gradients = ddacl.objective(parameters, domains, form, LAM)
    assert value == pytest.approx(plain_objective(parameters, rows, labels, n_labeled))
    for index, gradient in enumerate(gradients):
        direction = rng.normal(size=gradient.shape)
        ahead, behind = list(parameters), list(parameters)
        ahead[index], behind[index] = (parameters[index] + h * direction for h in (1e-6, -1e-6))
        high, low = (plain_objective(point, rows, labels, n_labeled) for point in (ahead, behind))
        assert np.vdot(gradient, direction) == pytest.approx((high - low) / 2e-6, rel=1e-5)


def test_descending_in_the_row_space_follows_the_full_path(monkeypatch):
    problem, _ = easy_problem(widths=(60, 40), source_labels=4)
    method = load_method("ddacl", dimensions=5, rounds=2, steps=8)
    reduced, reduced_objective = method.fit(problem).coef_, method.objective_

    def full(self, start, domains, bases, form):
        return ddacl.lbfgs(lambda x: ddacl.objective(x, domains, form, self.lam), start, self.steps)

    monkeypatch.setattr(ddacl.DDACL, "_descend", full)
    np.testing.assert_allclose(method.fit(problem).coef_, reduced, atol=1e-6)
    np.testing.assert_allclose(method.objective_, reduced_objective, rtol=1e-6)


def test_tau_is_lowered_just_enough_to_keep_a_minimum():
    rng = np.random.default_rng(0)
    centroids = linalg.block_diag(rng.normal(size=(3, 5)), rng.normal(size=(3, 2)))
    align = BETA * ddacl.alignment_form(np.array([4, 2, 2]), np.array([2, 6, 2]))
    spread, gram = ddacl.spread_form(3), centroids @ centroids.T
    assert ddacl.bounded_tau(1e-4, gram, align, spread, LAM) == 1e-4
    tau = ddacl.bounded_tau(10, gram, align, spread, LAM)
    curvature = centroids.T @ (align - tau * spread) @ centroids + LAM * np.eye(7)
    assert np.linalg.eigvalsh(curvature)[0] == pytest.approx(LAM / 10)


def test_well_separated_classes_do_not_make_it_diverge():
    problem, y_test = easy_problem(classes=2)
    method = load_method("ddacl")
    assert np.mean(method.fit_predict(problem) == y_test) > 0.9
    assert 0 < min(method.objective_) <= max(method.objective_) < 1


def test_tau_is_kept_while_the_descent_does_not_diverge(monkeypatch):
    monkeypatch.setattr(ddacl, "bounded_tau", lambda *_: pytest.fail("tau was lowered"))
    problem, y_test = easy_problem()
    assert np.mean(load_method("ddacl", tau=1e-4).fit_predict(problem) == y_test) > 0.9
