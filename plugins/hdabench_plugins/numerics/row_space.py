"""Ridge problems on wide matrices, solved in the span of their rows."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dpstrf

from hdabench import Features, NotApplicable


class RowSpace:
    """X as `coordinates` @ Qᵀ, where Q has orthonormal columns, at most one for each row of X.

    A pivoted Cholesky factor of XXᵀ gives the coordinates, at a tenth of the cost of an SVD.
    """

    def __init__(self, X: np.ndarray) -> None:
        self.coordinates, self._X = X, X
        self._spanning: np.ndarray | None = None
        if len(X) < X.shape[1] and X.any():
            factor, pivots, rank, _ = dpstrf((X @ X.T).T, lower=True, overwrite_a=True)
            self.coordinates = np.tril(factor[:, :rank])[np.argsort(pivots)]
            self._spanning = pivots[:rank] - 1

    def lift(self, directions: np.ndarray) -> np.ndarray:
        """Q @ `directions`: the same linear maps, for rows with the columns of X."""
        if self._spanning is None:
            return directions
        mixtures = np.zeros((len(self._X), directions.shape[1]))
        triangle = self.coordinates[self._spanning]
        mixtures[self._spanning] = solve_triangular(triangle, directions, trans="T", lower=True)
        return self._X.T @ mixtures


def row_space(features: Features, domain: str) -> RowSpace:
    """That of the "source" or the "target" rows, for `Problem.reuse`."""
    return RowSpace(getattr(features, domain))


def ridge_bytes(features: Features) -> float:
    """The memory of ridge problems in both domains: two copies of the rows, and three squares."""
    return 8 * sum(2 * X.size + 3 * min(X.shape) ** 2 for X in (features.source, features.target))


def ridge_root(scatter: np.ndarray, ridge: float) -> np.ndarray:
    """The lower Cholesky factor of `scatter` + ridge I. `scatter` is overwritten."""
    scatter.flat[:: len(scatter) + 1] += ridge
    try:
        return cholesky(scatter.T, lower=True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        raise NotApplicable(
            f"A ridge of {ridge:g} is lost in rounding beside features this large. "
            "Raise it, or use --preprocess unit."
        ) from None


def weighted_ridge(
    X: np.ndarray, targets: np.ndarray, weights: np.ndarray, ridge: float
) -> np.ndarray:
    """(XᵀWX + ridge I)⁻¹XᵀW targets, where the diagonal W holds `weights` of at least zero."""
    roots = np.sqrt(weights[weights > 0])[:, None]
    X, targets = X[weights > 0], targets[weights > 0] * roots
    X *= roots
    if len(X) >= X.shape[1]:
        return cho_solve((ridge_root(X.T @ X, ridge), True), X.T @ targets, check_finite=False)
    return X.T @ cho_solve((ridge_root(X @ X.T, ridge), True), targets, check_finite=False)
