"""DMMC by plain consensus ADMM, with one copy of Z for each term: the baseline for its speed."""

import numpy as np
from scipy.linalg import block_diag


def augmented(problem, gamma):
    """The augmented matrix X, its mask P, the mean contrast e, and the bound on ‖eᵀZ‖."""
    source, target = problem.features.source, problem.features.target
    X, P = block_diag(source, target), block_diag(np.ones_like(source), np.ones_like(target))
    e = np.r_[np.full(len(source), 1 / len(source)), np.full(len(target), -1 / len(target))]
    if problem.pairs_source is not None:
        pairs = np.hstack([problem.pairs_source, problem.pairs_target])
        X, P = np.vstack([X, pairs]), np.vstack([P, np.ones_like(pairs)])
        e = np.r_[e, np.zeros(len(pairs))]
    return X, P, e, np.sqrt(gamma) * np.linalg.norm(e @ X)


def threshold_by_svd(V, amount):
    left, values, right = np.linalg.svd(V, full_matrices=False)
    return (left * np.maximum(values - amount, 0)) @ right


def project(V, e, radius):
    gap = e @ V
    return V - max(0, 1 - radius / np.linalg.norm(gap)) * np.outer(e, gap) / (e @ e)


def objective(Z, X, P, lam_nuclear, lam_sparse):
    fit = np.sum((P * (X - Z)) ** 2)
    return fit + lam_nuclear * np.linalg.norm(Z, "nuc") + lam_sparse * np.abs(Z).sum()


def plain_admm(X, P, e, radius, lam_nuclear, lam_sparse, threshold=threshold_by_svd):
    """A feasible Z and the number of rounds, at ρ = 1."""
    Z, multipliers, rounds = X, [0, 0, 0], 0
    tolerance, residual = 1e-4 * np.linalg.norm(X), np.inf
    while rounds < 300 and residual >= tolerance:
        V = [Z - U for U in multipliers]
        copies = [
            threshold(V[0], lam_nuclear),
            V[1] - V[1].clip(-lam_sparse, lam_sparse),
            project(V[2], e, radius),
        ]
        previous, Z = Z, (2 * X + sum(copies) + sum(multipliers)) / (2 * P + 3)
        gaps = [copy - Z for copy in copies]
        multipliers = [U + gap for U, gap in zip(multipliers, gaps, strict=True)]
        residual = max(map(np.linalg.norm, [*gaps, Z - previous]))
        rounds += 1
    return project(Z, e, radius), rounds
