"""All that the objective needs of a domain's rows: products of its maps, and its graph."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from hdabench import Features
from hdabench_plugins.methods.kmf.maps import Factor, Maps, Products, centered, trace
from hdabench_plugins.numerics.approximate_graph import approximate_neighbour_graph
from hdabench_plugins.numerics.kernels import graph_laplacian, neighbour_graph, squared_distances

_LANDMARKS = 1000
_SPARE_DIRECTIONS = 100
_POWER_ITERATIONS = 4


@dataclass(frozen=True, eq=False)
class Domain:
    """A domain whose factors are `basis @ U`. The exact form has the identity for a basis."""

    basis: np.ndarray | sparse.csr_array
    mean_row: np.ndarray
    """The mean row of the basis."""
    laplacian: np.ndarray | sparse.csr_array
    pairs: np.ndarray
    grams: np.ndarray
    """Φ_a Φ_bᵀ + Φ_b Φ_aᵀ in the basis for each of `pairs`, or Φ_a Φ_aᵀ where a = b."""
    traces: np.ndarray
    """The traces of those products before they were projected."""

    def kernel(self, weights: np.ndarray) -> np.ndarray:
        """ΦΦᵀ for the mixture Φ = Σ_a w_a Φ_a."""
        return np.tensordot(weights[self.pairs].prod(axis=0), self.grams, axes=1)


def build_domains(
    features: Features, maps: Maps, neighbours: int, exact_rows: int, k: int, seed: int | None
) -> tuple[Domain, ...]:
    """The source and the target."""
    generators = np.random.default_rng(seed).spawn(2)
    return tuple(
        _exact(X, maps, neighbours, rng)
        if len(X) <= exact_rows
        else _low_rank(X, maps, neighbours, k + _SPARE_DIRECTIONS, rng)
        for X, rng in zip((features.source, features.target), generators, strict=True)
    )


def peak_bytes(X: np.ndarray, maps: Maps, exact_rows: int, k: int) -> float:
    """Roughly the memory that a domain takes to build and to factorise."""
    rows, columns = X.shape
    products, count = maps.pairs.shape[1], maps.pairs.max() + 1
    if rows <= exact_rows:
        return 8 * rows * (columns + (2 * products + 4) * rows + 30 * min(k, rows))
    size = min(rows, k + _SPARE_DIRECTIONS)
    per_row = 2 * columns + (count / 2 + 3) * _LANDMARKS + 3 * size
    return 8 * (rows * per_row + (2 * products + 34) * size**2)


def _exact(X: np.ndarray, maps: Maps, neighbours: int, rng: np.random.Generator) -> Domain:
    distances = squared_distances(centered(X))
    laplacian = graph_laplacian(neighbour_graph(distances, neighbours))
    identity = sparse.eye_array(len(X), format="csr")
    return _domain(identity, laplacian, maps, maps.products(X, distances, rng))


def _low_rank(
    X: np.ndarray, maps: Maps, neighbours: int, size: int, rng: np.random.Generator
) -> Domain:
    """The domain within the span of its `size` leading kernel eigenvectors."""
    # Sorting before shuffling makes the random choices the same for any order of the rows.
    order = rng.permutation(np.argsort(X @ rng.standard_normal(X.shape[1]), kind="stable"))
    laplacian = graph_laplacian(approximate_neighbour_graph(centered(X), neighbours, order, rng))
    landmarks = order[:_LANDMARKS]
    factors = maps.factors(X, landmarks)
    basis = _leading_subspace(factors, min(size, len(X)), maps, rng)
    products = maps.projected_products(X, landmarks, factors, basis, rng)
    basis = basis.astype(float)
    return _domain(basis, basis.T @ (laplacian @ basis), maps, products)


def _leading_subspace(
    factors: list[Factor], size: int, maps: Maps, rng: np.random.Generator
) -> np.ndarray:
    """An orthonormal basis for the equal mixture of the kernels, by subspace iteration."""

    def orthonormal(block: np.ndarray) -> np.ndarray:
        return linalg.qr(centered(block) if maps.center else block, mode="economic")[0]

    shares = [1 / (trace(factor) or 1) if maps.normalize else 1 for factor in factors]
    block = np.zeros((len(factors[0][0]), size), dtype=factors[0][0].dtype)
    for (F, _), share in zip(factors, shares, strict=True):
        block += F @ rng.standard_normal((F.shape[1], size), dtype=F.dtype) * share**0.5
    for _ in range(_POWER_ITERATIONS):
        basis, block = orthonormal(block), np.zeros_like(block)
        for (F, diagonal), share in zip(factors, shares, strict=True):
            block += (F @ (F.T @ basis) + diagonal[:, None] * basis) * share
    return orthonormal(block)


def _domain(
    basis: np.ndarray | sparse.csr_array,
    laplacian: np.ndarray | sparse.csr_array,
    maps: Maps,
    products: Products,
) -> Domain:
    """With `normalize`, each of h maps gets mean squared row norm h, and their mean gets 1."""
    grams, traces = products
    first, second = maps.pairs
    multipliers = np.where(first == second, 1.0, 2.0)
    if maps.normalize:
        norms = np.sqrt(traces[first == second])
        norms[norms == 0] = 1
        multipliers *= len(norms) * basis.shape[0] / norms[first] / norms[second]
    grams *= multipliers[:, None, None]
    return Domain(basis, basis.mean(axis=0), laplacian, maps.pairs, grams, traces * multipliers)
