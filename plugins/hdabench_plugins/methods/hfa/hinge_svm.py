"""A warm-started C-SVM, for solving many duals whose kernels differ by a few rank-one terms."""

import numpy as np
from scipy.linalg.blas import dsyrk
from scipy.linalg.lapack import dposv
from sklearn.svm import SVC

_MAX_STEPS = 20
_RIDGE = 1e-8
"""Added to the kernel's diagonal, so that duplicate rows leave it positive definite."""


def solve_hinge_dual(
    kernel: np.ndarray, factors: np.ndarray, y: np.ndarray, costs: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """Maximise yᵀβ − ½βᵀHβ over 0 ≤ y∘β ≤ costs and Σβ = 0, with H = kernel + factorsᵀfactors.

    Returns β, the bias and the maximum. The primal-dual active-set method takes one or two
    Cholesky factorisations of the free support vectors' block from a nearby `start`. It is not
    certain to settle, and LIBSVM takes over when it does not.
    """
    low, high = np.minimum(y * costs, 0), np.maximum(y * costs, 0)

    def times(beta: np.ndarray) -> np.ndarray:
        support = beta.nonzero()[0]
        return beta[support] @ kernel[support] + (factors @ beta) @ factors

    trial = start if start.any() else y * costs / 2
    for _ in range(_MAX_STEPS):
        free = ((low < trial) & (trial < high)).nonzero()[0]
        if not len(free):
            break
        beta = np.minimum(np.maximum(trial, low), high)
        beta[free] = 0
        sides = np.ones((2, len(free)))
        outputs = times(beta)
        sides[0] = (y - outputs)[free]
        rows, part = kernel.take(free, axis=0), factors.take(free, axis=1)
        block = rows.take(free, axis=1).T
        block = dsyrk(1.0, part.T, beta=1.0, c=block, lower=True, overwrite_c=True)
        block.T.flat[:: len(free) + 1] += _RIDGE
        _, solution, failed = dposv(block, sides.T, lower=True, overwrite_a=True)
        if failed:
            break
        totals = solution.sum(axis=0)
        bias = (totals[0] + beta.sum()) / totals[1]
        beta[free] = solution[:, 0] - bias * solution[:, 1]
        outputs += beta[free] @ rows + (part @ beta[free]) @ factors
        trial = beta + (y - outputs - bias)
        if np.abs(np.minimum(np.maximum(trial, low), high) - beta).max() < 1e-6 * costs.min():
            beta = np.minimum(np.maximum(beta, low), high)
            return beta, bias, beta @ (y - outputs / 2)

    svm = SVC(kernel="precomputed", tol=1e-4)
    svm.fit(kernel + factors.T @ factors, y, sample_weight=costs)
    beta = np.zeros(len(y))
    beta[svm.support_] = svm.dual_coef_[0]
    return beta, svm.intercept_[0], beta @ (y - times(beta) / 2)
