"""The feature maps Φ_a of one domain, known to the solver only through products Φ_a Φ_bᵀ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import svd_flip

from hdabench_plugins.numerics.kernels import squared_distances
from hdabench_plugins.numerics.linear import thin_svd

_FEATURES_AT_ONCE = 250

Products = tuple[np.ndarray, np.ndarray]
"""Φ_a Φ_bᵀ, symmetrised, for each of `Maps.pairs`; and the traces."""
Factor = tuple[np.ndarray, np.ndarray]
"""F and d, for a kernel matrix close to FFᵀ + diag(d)."""


@dataclass(frozen=True)
class Maps:
    """The identity map of MF. Subclasses put other maps in its place."""

    center: bool
    normalize: bool

    @property
    def pairs(self) -> np.ndarray:
        """The maps a ≤ b whose product is not zero, as two rows of indices."""
        return np.zeros((2, 1), dtype=int)

    def products(self, X: np.ndarray, distances: np.ndarray, rng: np.random.Generator) -> Products:
        features = centered(X) if self.center else X
        gram = features @ features.T
        return gram[None], np.trace(gram)[None]

    def factors(self, X: np.ndarray, landmarks: np.ndarray) -> list[Factor]:
        """A thin factor of each map's kernel matrix."""
        return [(centered(X) if self.center else X, np.zeros(len(X)))]

    def projected_products(
        self,
        X: np.ndarray,
        landmarks: np.ndarray,
        factors: list[Factor],
        basis: np.ndarray,
        rng: np.random.Generator,
    ) -> Products:
        """The products in an orthonormal `basis`, with the traces of the whole products."""
        grams = []
        for F, diagonal in factors:
            projected, rest = basis.T @ F, basis * np.sqrt(diagonal)[:, None]
            grams.append(projected @ projected.T + rest.T @ rest)
        return np.array(grams, dtype=float), np.array([trace(factor) for factor in factors])


@dataclass(frozen=True)
class GaussianMaps(Maps):
    """One map of `n` random Fourier features for each scale (eq. 13), or their limit."""

    scales: tuple[float, ...]
    relative_scales: bool
    n: int | None

    @property
    def pairs(self) -> np.ndarray:
        count = len(self.scales)
        return np.array(np.diag_indices(count) if self.n is None else np.triu_indices(count))

    def products(self, X: np.ndarray, distances: np.ndarray, rng: np.random.Generator) -> Products:
        if self.n is not None:
            return self._random_products(self.random_features(X, distances, rng))
        grams = np.empty((len(self.scales), *distances.shape))
        for gram, variance in zip(grams, self._variances(distances), strict=True):
            gram[:], _ = self._kernel(distances, variance, slice(None))
        return grams, np.trace(grams, axis1=1, axis2=2)

    def factors(self, X: np.ndarray, landmarks: np.ndarray) -> list[Factor]:
        """Nyström factors. Their diagonal keeps the narrow kernels, which are nearly identities."""
        X = centered(X)
        distances = squared_distances(X, X[landmarks])
        distances[landmarks, np.arange(len(landmarks))] = 0
        factors = []
        for variance in self._variances(distances[landmarks]):
            columns, diagonal = self._kernel(distances, variance, landmarks)
            size = diagonal[landmarks].mean() or 1.0
            root = linalg.cholesky(columns[landmarks] + 1e-4 * size * np.eye(len(landmarks)))
            F = linalg.blas.strsm(1, root, columns.astype(np.float32).T, trans_a=True).T
            rest = np.maximum(diagonal - np.einsum("ij,ij->i", F, F), 0).astype(np.float32)
            factors.append((centered(F) if self.center else F, rest))
        return factors

    def projected_products(
        self,
        X: np.ndarray,
        landmarks: np.ndarray,
        factors: list[Factor],
        basis: np.ndarray,
        rng: np.random.Generator,
    ) -> Products:
        if self.n is None:
            return super().projected_products(X, landmarks, factors, basis, rng)
        distances = squared_distances(centered(X[landmarks]))
        return self._random_products(self.random_features(X, distances, rng), basis)

    def random_features(
        self, X: np.ndarray, distances: np.ndarray, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """The maps of eq. 13 as (maps, rows, columns), a block of columns at a time.

        Each feature has a random phase, so that products of different maps vanish as n grows.
        """
        assert self.n is not None
        coordinates = _row_space_coordinates(centered(X))
        scaled = [
            (coordinates * np.sqrt(variance)).astype(np.float32)
            for variance in self._variances(distances)
        ]
        for done in range(0, self.n, _FEATURES_AT_ONCE):
            count = min(_FEATURES_AT_ONCE, self.n - done)
            block = np.empty((len(scaled), len(X), 2 * count), dtype=np.float32)
            for features, rows in zip(block, scaled, strict=True):
                angles = rows @ rng.standard_normal((rows.shape[1], count), dtype=np.float32)
                angles += 2 * np.pi * rng.random(count, dtype=np.float32)
                np.cos(angles, out=features[:, :count])
                np.sin(angles, out=features[:, count:])
                if self.center:
                    centered(features, out=features)
                features /= self.n**0.5
            yield block

    def _random_products(
        self, blocks: Iterator[np.ndarray], basis: np.ndarray | None = None
    ) -> Products:
        first, second = self.pairs
        grams, traces = [0.0] * len(first), np.zeros(len(first))
        for block in blocks:
            flat = block.reshape(len(block), -1)
            traces += [flat[a] @ flat[b] for a, b in zip(first, second, strict=True)]
            projected = block if basis is None else basis.T @ block
            for index, (a, b) in enumerate(zip(first, second, strict=True)):
                grams[index] += projected[a] @ projected[b].T
        return np.array([(gram + np.transpose(gram)) / 2 for gram in grams], dtype=float), traces

    def _variances(self, distances: np.ndarray) -> np.ndarray:
        """The variance of each map's frequencies. Duplicate rows do not count for the median."""
        apart = distances[distances > 1e-14 * distances.max()]
        unit = np.median(apart) if self.relative_scales and len(apart) else 1.0
        return np.square(self.scales) / unit

    def _kernel(
        self, distances: np.ndarray, variance: float, landmarks: np.ndarray | slice
    ) -> tuple[np.ndarray, np.ndarray]:
        """The kernel from all rows to the landmarks, centred on these; and from each to itself."""
        # A wide kernel is 1 − O(1e-4), so the 1 is left out until it is known to be needed.
        kernel = np.expm1(distances * (-variance / 2))
        if not self.center:
            return kernel + 1, np.ones(len(kernel))
        means = kernel.mean(axis=1)
        overall = means[landmarks].mean()
        kernel -= means[:, None]
        kernel -= means[landmarks] - overall
        return kernel, overall - 2 * means


def centered(X: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """X less its mean row. Constant columns become exactly zero, not rounding to be scaled up."""
    out = np.subtract(X, X[0].copy(), out=out)
    out -= out.mean(axis=0)
    return out


def trace(factor: Factor) -> float:
    F, diagonal = factor
    return float(np.sum(np.einsum("ij,ij->i", F, F) + diagonal, dtype=float))


def _row_space_coordinates(X: np.ndarray) -> np.ndarray:
    """Rows as far apart as those of X, in no more columns than rows, whatever their order."""
    if len(X) >= X.shape[1]:
        return X
    left, values, _ = thin_svd(X)
    return svd_flip(left, None)[0] * values
