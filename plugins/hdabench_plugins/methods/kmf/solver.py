"""Minimising eq. 15: each domain from its spectrum and without labels, then the two together."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import svd_flip

from hdabench import Features
from hdabench_plugins.methods.kmf.domains import Domain
from hdabench_plugins.methods.kmf.objective import Coupling, Reconstruction
from hdabench_plugins.numerics.lbfgs import minimize

_OFF_ZERO = 1e-5
"""A zero column is stationary, so an unused one starts with this share of a squared norm."""
_WEIGHT_ROUNDS = 30
_LEAST_CURVATURE = 0.05


@dataclass(frozen=True)
class Stopping:
    tol: float
    max_iter: int


@dataclass(frozen=True, eq=False)
class Modes:
    """Orthonormal directions that nearly diagonalise a domain's K and A = λI + γL, best first.

    Were both diagonal, a column √t·v of U would cost λκ/(t + λ) + at, where κ = vᵀKv and
    a = vᵀAv. The start and the preconditioner both follow from that.
    """

    vectors: np.ndarray
    kernel: np.ndarray
    penalty: np.ndarray
    lam: float

    def squared_norms(self, width: int) -> np.ndarray:
        """The best t for each of the first `width` directions, and zero for the rest."""
        shifted = np.sqrt(self.lam * np.maximum(self.kernel, 0) / self.penalty)
        norms = np.maximum(shifted - self.lam, _OFF_ZERO * shifted)
        norms[width:] = 0
        return norms

    def start(self, width: int) -> np.ndarray:
        U = (self.vectors * np.sqrt(self.squared_norms(width)))[:, :width]
        return np.pad(U, [(0, 0), (0, width - U.shape[1])])

    def curvature(self, width: int) -> np.ndarray:
        """The second derivative at the start along each direction, for each column of U."""
        norms = self.squared_norms(width)
        pull = self.lam * self.kernel / (norms + self.lam) ** 2
        t, p = (np.pad(values, (0, width))[:width] for values in (norms, pull))
        mixing = p / (norms[:, None] + self.lam) + pull[:, None] / (t + self.lam)
        half = (norms[:, None] + t) * mixing + (self.penalty - pull)[:, None]
        return 2 * np.maximum(half, _LEAST_CURVATURE * self.penalty[:, None])


@dataclass(frozen=True, eq=False)
class Preconditioner:
    """Divides a gradient by each domain's curvature. `rotation` has turned the source's columns."""

    vectors: list[np.ndarray]
    curvatures: list[np.ndarray]
    rotation: np.ndarray | None = None

    def __call__(self, gradient: np.ndarray) -> np.ndarray:
        source, target = np.split(gradient, [len(self.vectors[0])])
        if self.rotation is None:
            return np.vstack([self._divide(source, 0), self._divide(target, 1)])
        source = self._divide(source @ self.rotation.T, 0) @ self.rotation
        return np.vstack([source, self._divide(target, 1)])

    def _divide(self, gradient: np.ndarray, domain: int) -> np.ndarray:
        vectors = self.vectors[domain]
        return vectors @ (vectors.T @ gradient / self.curvatures[domain])


@dataclass(frozen=True, eq=False)
class Factorization:
    """The minimum of the label-free terms. Each domain's U may still turn freely."""

    U: np.ndarray
    history: list[float]
    preconditioner: Preconditioner


@dataclass(frozen=True, eq=False)
class Solution:
    U: np.ndarray
    W: np.ndarray
    map_weights: np.ndarray
    history: list[float]


def factorize(
    features: Features, reconstruction: Reconstruction, k: int, spare: int, stopping: Stopping
) -> Factorization:
    """Minimise the label-free terms, with `spare` columns beyond those that the spectra fill.

    `features` is only there for `Problem.reuse`: the domains already hold all that is needed.
    """
    modes = _modes(reconstruction, reconstruction.equal_weights)
    if reconstruction.learn_weights:
        modes = _modes(reconstruction, _spectral_weights(reconstruction, modes, k))
    filled = max(int(np.sum(m.kernel > m.lam * m.penalty)) for m in modes)
    width = min(k, filled + spare)
    start = np.vstack([m.start(width) for m in modes])
    precondition = Preconditioner([m.vectors for m in modes], [m.curvature(width) for m in modes])
    # A tighter tolerance here, which is paid once, spares every fold and grid point a step.
    U, _, history = minimize(
        reconstruction, start, precondition, stopping.tol / 2, stopping.max_iter
    )
    return Factorization(U, history, precondition)


def couple(
    apart: Factorization, reconstruction: Reconstruction, coupling: Coupling, stopping: Stopping
) -> Solution:
    """Turn the source's class means onto the target's, then minimise the whole objective."""

    def objective(U: np.ndarray) -> tuple[float, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        value, gradient, map_weights = reconstruction(U)
        coupled_value, coupled_gradient, W = coupling(U)
        return value + coupled_value, gradient + coupled_gradient, (W, map_weights)

    rotation = _procrustes(
        *(rows.T @ Y for rows, Y in zip(coupling.labeled(apart.U), coupling.labels, strict=True))
    )
    source, target = reconstruction.split(apart.U)
    start = np.vstack([source @ rotation, target])
    precondition = replace(apart.preconditioner, rotation=rotation)
    U, (W, map_weights), history = minimize(
        objective, start, precondition, stopping.tol, stopping.max_iter
    )
    return Solution(U, W, map_weights, history)


def _modes(reconstruction: Reconstruction, weights: np.ndarray) -> list[Modes]:
    lam, gamma = reconstruction.lam, reconstruction.gamma

    def of(domain: Domain) -> Modes:
        # A direction is worth a column of U where K − λA is positive.
        laplacian = sparse.csr_array(domain.laplacian)
        values, vectors = np.linalg.eigh(domain.kernel(weights) - lam * gamma * laplacian)
        vectors, _ = svd_flip(np.ascontiguousarray(vectors[:, ::-1]), None)
        roughness = gamma * np.einsum("ij,ij->j", vectors, domain.laplacian @ vectors)
        return Modes(vectors, values[::-1] + lam * roughness, lam + roughness, lam)

    return [of(domain) for domain in reconstruction.domains]


def _spectral_weights(reconstruction: Reconstruction, modes: list[Modes], k: int) -> np.ndarray:
    """The best weights for the maps if U keeps to the first k of these directions."""
    domains, weights = reconstruction.domains, reconstruction.equal_weights
    leading = [
        np.einsum("pij,ij->pj", domain.grams @ m.vectors[:, :k], m.vectors[:, :k])
        for domain, m in zip(domains, modes, strict=True)
    ]
    diagonals = np.hstack(leading)
    penalty = np.concatenate([m.penalty[:k] for m in modes])
    traces, lam = sum(domain.traces for domain in domains), reconstruction.lam
    for _ in range(_WEIGHT_ROUNDS):
        kernel = weights[domains[0].pairs].prod(axis=0) @ diagonals
        explained = 1 - np.sqrt(lam * penalty / np.maximum(kernel, lam * penalty))
        previous, (weights, _) = (
            weights,
            reconstruction.best_weights(traces - diagonals @ explained),
        )
        if np.abs(weights - previous).max() < 1e-4:
            break
    return weights


def _procrustes(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """An orthogonal R that brings Rᵀ·source nearest to target, through an SVD of their width."""
    (source_axes, source), (target_axes, target) = linalg.qr(source), linalg.qr(target)
    width = min(source.shape)
    left, _, right = np.linalg.svd(source[:width] @ target[:width].T)
    source_axes[:, :width] = source_axes[:, :width] @ left @ right
    return source_axes @ target_axes.T
