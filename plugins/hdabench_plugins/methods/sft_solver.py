"""SFT's problem (Shen and Guo 2018, eq. 5), by ADMM with a FISTA inner loop (eqs. 8-17).

    min ½‖AᵀC_sA − C_t‖² + (alpha/2)‖X_s⁰A − X_t⁰‖² + gamma·Ω(A)

The smooth terms see A only through its part in the span of the source rows and the source
pairs, so their matrices are held in an orthonormal basis of that span.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Literal

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from hdabench_plugins.numerics.linear import thin_svd

Penalty = Literal["l1", "l12"]
Map = Callable[[np.ndarray], np.ndarray]

_INNER_STEPS = 100
_INNER_ACCURACY = 0.2  # The error allowed in a B step, as a share of the last one's length.


def prox_l1(Q: np.ndarray, tau: float | np.ndarray) -> np.ndarray:
    """The B that minimises ½‖B − Q‖² + tau·Σ|B_ij|."""
    return Q - Q.clip(-tau, tau)


def prox_l12(Q: np.ndarray, tau: float) -> np.ndarray:
    """The B that minimises ½‖B − Q‖² + (tau/2)·Σ_j (Σ_i |B_ij|)².

    Eq. 12 also divides each column's threshold by the column's length, which is not optimal.
    """
    magnitudes = np.abs(Q.T, order="C")
    magnitudes.sort()
    sums = magnitudes[:, ::-1].cumsum(axis=1)
    sums *= tau / (1 + tau * np.arange(1, len(Q) + 1, dtype=Q.dtype))
    return prox_l1(Q, sums.max(axis=1))


def penalty_value(B: np.ndarray, penalty: Penalty) -> float:
    column_sums = np.abs(B).sum(axis=0)
    return float(column_sums.sum() if penalty == "l1" else column_sums @ column_sums / 2)


def cheapest_factors(left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    """The square matrix left·right, as one factor or two: whichever is cheaper to apply."""
    return [left, right] if 2 * len(right) < len(left) else [left @ right]


def times(X: np.ndarray, factors: list[np.ndarray]) -> np.ndarray:
    return reduce(np.matmul, factors, X)


def shifted_solve(gram: np.ndarray, shift: float, right: np.ndarray) -> np.ndarray:
    """(gram + shift·I)⁻¹·right."""
    shifted = gram + shift * np.eye(len(gram), dtype=gram.dtype)
    return lu_solve(lu_factor(shifted, check_finite=False), right, check_finite=False)


class Alignment:
    """The smooth terms. The source's matrices are in `basis`, and the pairs carry √alpha."""

    def __init__(
        self,
        source: np.ndarray,
        target: np.ndarray,
        source_pairs: np.ndarray,
        target_pairs: np.ndarray,
        alpha: float,
        dtype: type = np.float32,
    ) -> None:
        source, target = ((X - X.mean(axis=0)) / np.sqrt(len(X) - 1) for X in (source, target))
        basis = thin_svd(np.vstack([source, source_pairs]))[2]
        source = source @ basis
        self.basis: np.ndarray = basis.astype(dtype)
        self.source_covariance = (source.T @ source).astype(dtype)
        self.target_covariance: list[np.ndarray] = [
            factor.astype(dtype) for factor in cheapest_factors(target.T, target)
        ]
        gram = target @ target.T if len(target) < target.shape[1] else target.T @ target
        self.target_norm = float(np.square(gram).sum())
        self.source_pairs = (np.sqrt(alpha) * source_pairs @ basis).astype(dtype)
        self.target_pairs = (np.sqrt(alpha) * target_pairs).astype(dtype)
        self.pair_gram = self.source_pairs.T @ self.source_pairs
        self.pair_product = self.source_pairs.T @ self.target_pairs

    def value(self, B: np.ndarray) -> float:
        b = self.basis.T @ B
        M = self.source_covariance @ b
        square = M @ b.T if len(b) < b.shape[1] else b.T @ M
        mismatch = np.sum(square * square.T) - 2 * np.sum(times(M, self.target_covariance) * b)
        residual = self.source_pairs @ b - self.target_pairs
        return (float(mismatch) + self.target_norm + float(np.square(residual).sum())) / 2


def fista(descend: Map, prox: Map, B: np.ndarray, shortest_step: float) -> np.ndarray:
    """Accelerated proximal gradient from B."""
    Q, theta = B, 1.0
    for _ in range(_INNER_STEPS):
        previous, B = B, prox(descend(Q))
        if np.linalg.norm(B - Q) <= shortest_step:
            break
        last_theta, theta = theta, (1 + (1 + 4 * theta**2) ** 0.5) / 2
        Q = B + (last_theta - 1) / theta * (B - previous)
    return B


def b_step(
    terms: Alignment,
    A: np.ndarray,
    start: np.ndarray,
    multiplier: np.ndarray,
    rho: float,
    gamma: float,
    penalty: Penalty,
    accuracy: float,
) -> np.ndarray:
    """Minimise the Lagrangian over B, to about `accuracy`. The smooth gradient is HB − R."""
    basis = terms.basis
    F = terms.source_covariance @ (basis.T @ A)
    h = F @ F.T + terms.pair_gram  # H = rho·I + basis·h·basisᵀ
    R = basis @ (times(F, terms.target_covariance) + terms.pair_product) + multiplier + rho * A
    # The Schatten 4-norm is a close upper bound on h's largest eigenvalue, for one product.
    eta = rho + float(np.linalg.norm(h @ h)) ** 0.5
    R /= eta
    factors = cheapest_factors(basis @ (h / eta), basis.T)

    def descend(Q: np.ndarray) -> np.ndarray:
        return (1 - rho / eta) * Q - np.linalg.multi_dot([*factors, Q]) + R

    prox = prox_l1 if penalty == "l1" else prox_l12
    return fista(descend, partial(prox, tau=gamma / eta), start, accuracy * rho / eta)


def a_step(terms: Alignment, B: np.ndarray, multiplier: np.ndarray, rho: float) -> np.ndarray:
    """Minimise the Lagrangian over A: a ridge regression that moves only its part in the basis."""
    A = B - multiplier / rho
    M = terms.source_covariance @ (terms.basis.T @ B)
    gram = M @ M.T
    descent = times(M, terms.target_covariance) - gram @ (terms.basis.T @ A)
    return A + terms.basis @ shifted_solve(gram, rho, descent)


def solve(
    terms: Alignment, rho: float, gamma: float, penalty: Penalty, tol: float, max_iter: int
) -> tuple[np.ndarray, list[float], bool]:
    """The sparse transformation, the objective per round, and whether it converged."""
    A = B = terms.basis @ shifted_solve(terms.pair_gram, rho, terms.pair_product)
    multiplier, objectives = np.zeros_like(A), []
    previous, change = B, 0.1 * float(np.linalg.norm(B))
    for _ in range(max_iter):
        # B moves smoothly, so repeating its last move leaves FISTA only a few steps.
        start, previous = 2 * B - previous, B
        B = b_step(terms, A, start, multiplier, rho, gamma, penalty, _INNER_ACCURACY * change)
        change = float(np.linalg.norm(B - previous))
        A = a_step(terms, B, multiplier, rho)
        multiplier += rho * (A - B)
        objectives.append(terms.value(B) + gamma * penalty_value(B, penalty))
        if max(float(np.linalg.norm(A - B)), change) <= tol * np.linalg.norm(B):
            return B, objectives, True
    return B, objectives, False
