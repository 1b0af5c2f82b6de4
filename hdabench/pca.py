"""Principal components of large sparse matrices, which are centred implicitly."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse

from hdabench.errors import InputError
from hdabench.memory import require_memory

_EXACT_SIDE = 1500
_BLOCK = 64
_MOST_COMPONENTS = 5000
_REMEDY = "Its variance is spread over too many axes: select rows or columns first."


def principal_components(X: Any, energy: float = 0.6) -> np.ndarray:
    """The centred rows of `X` on the fewest principal axes that keep `energy` of the variance.

    `X` is dense or sparse, and is never densified. The result is float64, ordered by variance and
    the same on every call; each column's largest entry is positive. It is exact if `X` has at most
    1,500 rows or columns. Beyond that the last axes are approximate, but `energy` is always kept.
    A matrix that would need more than 5,000 components is refused.
    """
    if not 0 < energy <= 1:
        raise InputError(f"energy cannot be {energy!r}. Give a fraction above 0 and at most 1.")
    centred = _Centred(X)
    if not centred.energy:
        return np.zeros((centred.shape[0], 1))
    wanted = energy * centred.energy * (1 - 1e-12)
    side = min(centred.shape)
    if side <= _EXACT_SIDE:
        vectors = _leading_eigenvectors(centred.gram(), wanted)
    else:
        vectors = _lanczos_eigenvectors(centred.gram_times, side, wanted, energy)
    if centred.is_wide:
        vectors = centred.transpose_times(vectors)
        vectors /= np.sqrt(np.einsum("ij,ij->j", vectors, vectors))
    scores = centred.times(vectors)
    scores *= np.where(scores.max(axis=0) >= -scores.min(axis=0), 1, -1)
    return scores


class _Centred:
    """`X - mean` as an operator. Its Gram matrix is that of the shorter side."""

    def __init__(self, X: Any) -> None:
        if sparse.issparse(X):
            X = sparse.csr_array(X, dtype=np.float64, copy=True)
            X.sum_duplicates()
            used, columns = np.unique(X.indices, return_inverse=True)
            self.X = sparse.csr_array((X.data, columns, X.indptr), shape=(X.shape[0], len(used)))
            self.mean = self.X.sum(axis=0) / X.shape[0]
            zeros = X.shape[0] - np.bincount(columns)
            self.energy = np.sum((X.data - self.mean[columns]) ** 2) + zeros @ self.mean**2
        else:
            X = np.asarray(X, dtype=np.float64)
            self.X, self.mean = X - X.mean(axis=0), np.zeros(X.shape[1])
            self.energy = np.vdot(self.X, self.X)
        if not np.isfinite(self.energy):
            raise InputError("X has a missing, infinite or huge value. Fill it in or drop it.")
        self.shape = self.X.shape
        self.is_wide = self.shape[0] < self.shape[1]

    def times(self, V: np.ndarray) -> np.ndarray:
        product = self.X @ V
        product -= self.mean @ V
        return product

    def transpose_times(self, U: np.ndarray) -> np.ndarray:
        return self.X.T @ (U - U.mean(axis=0))

    def gram_times(self, block: np.ndarray) -> np.ndarray:
        if self.is_wide:
            return self.times(self.transpose_times(block))
        return self.transpose_times(self.times(block))

    def gram(self) -> np.ndarray:
        if not sparse.issparse(self.X):
            return self.X @ self.X.T if self.is_wide else self.X.T @ self.X
        identity = np.eye(min(self.shape))
        blocks = np.hsplit(identity, range(_BLOCK, len(identity), _BLOCK))
        return np.hstack([self.gram_times(block) for block in blocks])


def _count_to_keep(ascending: np.ndarray, wanted: float) -> int:
    """How many of the largest eigenvalues sum to `wanted`; all nonzero ones if none do."""
    nonzero = ascending[ascending > 10 * np.finfo(ascending.dtype).eps * ascending[-1]]
    totals = np.cumsum(nonzero[::-1], dtype=np.float64)
    return max(1, min(int(np.searchsorted(totals, wanted)) + 1, len(totals)))


def _leading_eigenvectors(lower_triangle: np.ndarray, wanted: float) -> np.ndarray:
    values, vectors = linalg.eigh(lower_triangle, driver="evd")
    return np.ascontiguousarray(vectors[:, ::-1][:, : _count_to_keep(values, wanted)])


def _lanczos_eigenvectors(
    gram_times: Callable[[np.ndarray], np.ndarray], side: int, wanted: float, energy: float
) -> np.ndarray:
    """Block Lanczos with full reorthogonalisation, growing until the wanted vectors settle.

    It needs about 2.5 products per eigenvector, where subspace iteration needs 10 or more on the
    flat spectra of text. The basis is float32, which halves its memory and time.
    """
    rng = np.random.default_rng(0)
    basis = np.empty((0, side), dtype=np.float32)
    projected = np.empty((0, 0), dtype=np.float32)
    block = rng.standard_normal((side, _BLOCK), dtype=np.float32)
    unit = wanted / side  # Keeps data of any scale within float32's range.
    size = 12 * _BLOCK
    while len(basis) < (size := min(side, size + -size % _BLOCK)):
        require_memory(4 * size * (2 * side + 4 * size), "PCA of this matrix", _REMEDY)
        done = len(basis)
        basis = np.pad(basis, ((0, size - done), (0, 0)))
        projected = np.pad(projected, (0, size - done))
        for start in range(done, size, _BLOCK):
            stop = min(start + _BLOCK, size)
            basis[start:stop] = _orthonormal(block[:, : stop - start], basis[:start]).T
            block = (gram_times(basis[start:stop].T.astype(float, "C")) / unit).astype(np.float32)
            overlap = basis[:stop] @ block
            projected[start:stop, :stop] = overlap.T
            # A trace of noise opens new directions once the Krylov space is exhausted.
            noise = 1e-6 * max(1, abs(overlap).max()) / np.sqrt(side)
            block += rng.standard_normal(block.shape, dtype=np.float32) * np.float32(noise)
            block -= basis[:stop].T @ overlap
        if not done and (expected := _expected_count(projected, side, energy)) > _MOST_COMPONENTS:
            raise InputError(
                f"PCA of this matrix needs about {expected:.0f} components, and the limit is "
                f"{_MOST_COMPONENTS}. {_REMEDY}"
            )
        count = _count_to_keep(linalg.eigvalsh(projected), side)
        if size < (enough := int(2.5 * count) + 8 * _BLOCK):
            size = min(enough, int(1.4 * size))
    return (basis.T @ _leading_eigenvectors(projected, side)).astype(np.float64)


def _expected_count(projected: np.ndarray, side: int, energy: float) -> float:
    """How many eigenvalues will make up `energy`, long before they converge.

    The first block is random, so its share of a Ritz vector tells how many eigenvalues lie near
    that Ritz value (stochastic Lanczos quadrature).
    """
    values, vectors = linalg.eigh(projected, driver="evd")
    counts = side * np.mean(vectors[:_BLOCK, ::-1] ** 2, axis=0)
    energies = counts * np.maximum(values[::-1], 0)
    return float(np.interp(energy * energies.sum(), np.cumsum(energies), np.cumsum(counts)))


def _orthonormal(block: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span `block` less its rounding errors along the rows of `basis`."""
    block = linalg.qr(block, mode="economic", check_finite=False)[0]
    block -= basis.T @ (basis @ block)
    return linalg.qr(block, mode="economic", check_finite=False)[0]
