"""DMMC's convex problem (Li et al. 2020, eq. 5), by Douglas-Rachford splitting.

    min ‖P∘(X − Z)‖² + lam_nuclear·‖Z‖_* + lam_sparse·‖Z‖₁   subject to   ‖eᵀZ‖ ≤ radius

The fit, the ℓ1 norm and the constraint share one proximal step, so only the nuclear norm needs
a copy of Z. That takes a fraction of the rounds of an ADMM with one copy for each term.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

_THRESHOLD = 0.5  # The step makes the penalties remove this share of a typical row's length.
_RELAXATION = 1.6
_MULTIPLIER_STEPS = 50
_SINGLE_PRECISION_TOL = 2e-5


@dataclass(frozen=True)
class Completion:
    """One instance of the problem. X is zero where it is not observed, and e has length one."""

    X: np.ndarray
    observed: np.ndarray
    e: np.ndarray
    radius: float
    lam_nuclear: float
    lam_sparse: float

    def objective(self, Z: np.ndarray, nuclear_norm: float) -> float:
        residual = Z * self.observed
        residual -= self.X
        fit = float(np.square(residual, out=residual).sum())
        sparsity = float(np.abs(Z, out=residual).sum())
        return fit + self.lam_nuclear * nuclear_norm + self.lam_sparse * sparsity

    def nearest_feasible(self, Z: np.ndarray) -> np.ndarray:
        return Z - np.outer(self.e, shrink_length(self.e @ Z, self.radius))


def shrink_length(vector: np.ndarray, amount: float) -> np.ndarray:
    """`vector` made shorter by `amount`, or zero."""
    length = float(np.linalg.norm(vector))
    return vector * (1 - amount / length if length > amount else 0)


def shrink_singular_values(V: np.ndarray, amount: float) -> tuple[np.ndarray, float]:
    """The proximal point of `amount`·‖·‖_* at V, and its nuclear norm."""
    wide = len(V) < V.shape[1]
    squares, vectors = eigh(V @ V.T if wide else V.T @ V, driver="evd", check_finite=False)
    kept = squares > amount**2
    values, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    factors = [vectors * (1 - amount / values), vectors.T]
    shrunk = np.linalg.multi_dot([*factors, V] if wide else [V, *factors])
    return shrunk, float((values - amount).sum())


class EntrywiseStep:
    """The proximal map of `step`·(fit + ℓ1 norm) under the constraint.

    Given the constraint's multiplier, each entry is a soft threshold. The multiplier comes from
    proximal gradient ascent, and is carried from call to call, so one update is usually enough.
    """

    def __init__(self, task: Completion, step: float) -> None:
        self.task, self.threshold = task, step * task.lam_sparse
        self.pull = 2 * step * task.X
        self.weights = np.where(task.observed, 1 / (1 + 2 * step), 1).astype(task.X.dtype)
        self.rate = 1 / float((task.e**2 @ self.weights).max())
        self.multiplier = np.zeros_like(task.X[0])

    def __call__(self, V: np.ndarray, accuracy: float) -> np.ndarray:
        V, Z = V + self.pull, np.empty_like(V)
        self._threshold(V, out=Z)
        for _ in range(_MULTIPLIER_STEPS):
            previous = self.multiplier
            ascended = previous + self.rate * (self.task.e @ Z)
            self.multiplier = shrink_length(ascended, self.rate * self.task.radius)
            self._threshold(V, out=Z)
            if np.linalg.norm(self.multiplier - previous) <= self.rate * accuracy:
                break
        return Z

    def _threshold(self, V: np.ndarray, out: np.ndarray) -> None:
        np.multiply(self.task.e[:, None], self.multiplier, out=out)
        np.subtract(V, out, out=out)
        out -= out.clip(-self.threshold, self.threshold)
        out *= self.weights


def solve(task: Completion, tol: float, max_iter: int) -> tuple[np.ndarray, list[float]]:
    """A feasible Z, and the objective at each round's low-rank copy of Z.

    Stops when the two differ by less than `tol`·‖X‖. The copy meets the constraint only in the
    limit, so its objective need not fall in every round.
    """
    # Rows of length one keep single precision in range, whatever the scale of the data.
    scale = float(np.linalg.norm(task.X) / np.sqrt(len(task.X))) or 1.0
    dtype = np.float32 if tol >= _SINGLE_PRECISION_TOL else np.float64
    scaled = Completion(
        (task.X / scale).astype(dtype),
        task.observed,
        task.e.astype(dtype),
        *(value / scale for value in (task.radius, task.lam_nuclear, task.lam_sparse)),
    )
    step = _THRESHOLD / (scaled.lam_nuclear + scaled.lam_sparse)
    entrywise_step = EntrywiseStep(scaled, step)
    state, objectives = scaled.X.copy(), []
    distance = size = len(state) ** 0.5
    for _ in range(max_iter):
        copy, nuclear_norm = shrink_singular_values(state, step * scaled.lam_nuclear)
        objectives.append(scale**2 * scaled.objective(copy, nuclear_norm))
        Z = entrywise_step(2 * copy - state, accuracy=distance)
        difference = np.subtract(Z, copy, out=copy)
        distance = float(np.linalg.norm(difference))
        if distance <= tol * size:
            break
        difference *= _RELAXATION
        state += difference
    return task.nearest_feasible(scale * Z.astype(np.float64)), objectives
