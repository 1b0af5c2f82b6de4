"""Domain adaptation by manifold alignment (Wang and Mahadevan 2011)."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy import sparse
from scipy.linalg import block_diag, eigh, solve_triangular

from hdabench import Features, InductiveMethod, Problem
from hdabench_plugins.numerics.kernels import graph_laplacian, squared_distances
from hdabench_plugins.numerics.linear import one_hot, positive_eigenpairs
from hdabench_plugins.numerics.nearest_mean import NearestMean
from hdabench_plugins.numerics.row_space import RowSpace, ridge_bytes, ridge_root, row_space

_BLOCK_ROWS = 500


class DAMA(InductiveMethod):
    """Two linear maps that join each class, part different ones and keep neighbours close.

    Parameters
    ----------
    dimensions : of the common space; by default the number of classes.
    ridge : the penalty α on the maps.
    mu : the weight μ of the neighbour graphs against the label graphs.
    neighbours : of each row in its domain's graph.
    """

    fidelity = "program"
    citation = (
        "C. Wang and S. Mahadevan, Heterogeneous Domain Adaptation Using Manifold Alignment, "
        "IJCAI 2011; as programmed by Q. Wang and T. P. Breckon"
    )
    grid = {"mu": [0.1, 1, 10], "ridge": [1, 10, 100]}

    dimensions: PositiveInt | None = None
    ridge: PositiveFloat = 10.0
    mu: NonNegativeFloat = 1.0
    neighbours: PositiveInt = 5

    def memory_bytes(self, problem: Problem) -> float:
        rows = max(len(problem.X_source), len(problem.features.target))
        return 2 * ridge_bytes(problem.features) + 8 * 3 * _BLOCK_ROWS * rows

    def learn(self, problem: Problem) -> None:
        codes = np.concatenate([problem.source_codes, problem.target_codes])
        counts = np.bincount(codes)

        def whitened(domain: str, rows: np.ndarray, codes: np.ndarray) -> _Whitened:
            space, roughness = problem.reuse(_geometry, domain, self.neighbours)
            labeled = space.coordinates[rows]
            weighted = labeled * np.sqrt(counts[codes])[:, None]
            root = ridge_root(self.mu * roughness + weighted.T @ weighted, self.ridge)
            return _Whitened(space, labeled, root)

        source = whitened("source", np.arange(len(problem.X_source)), problem.source_codes)
        target = whitened("target", problem.labeled_rows, problem.target_codes)
        blocks = source.span.coordinates, target.span.coordinates
        directions = _most_separating(blocks, codes, self.dimensions or len(counts))
        source_map, target_map = np.split(directions, [blocks[0].shape[1]])
        points = np.concatenate([blocks[0] @ source_map, blocks[1] @ target_map])
        self.classifier_, self.map_ = NearestMean(points, codes), target.lift(target_map)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.classifier_.scores(X @ self.map_)


class _Whitened:
    """A domain's labelled rows in a basis of their span that turns `root` rootᵀ into I.

    The label graphs touch no other rows, so every useful direction lies in that span.
    """

    def __init__(self, space: RowSpace, labeled: np.ndarray, root: np.ndarray) -> None:
        self.space, self.root = space, root
        self.span = RowSpace(solve_triangular(root, labeled.T, lower=True, check_finite=False).T)

    def lift(self, directions: np.ndarray) -> np.ndarray:
        directions = self.span.lift(directions)
        return self.space.lift(solve_triangular(self.root, directions, trans="T", lower=True))


def _most_separating(blocks: tuple[np.ndarray, ...], codes: np.ndarray, count: int) -> np.ndarray:
    """The leading solutions of Bp = ηAp with pᵀAp = 1, for whitened labelled rows.

    With the class sums in M, A = I − MMᵀ and B = Zᵀ diag(degrees) Z + M(I − 11ᵀ)Mᵀ.
    """
    counts, cut = np.bincount(codes), [len(blocks[0])]
    members = np.split(one_hot(codes, len(counts)), cut)
    sums = np.concatenate([Z.T @ Y for Z, Y in zip(blocks, members, strict=True)])
    scales = np.split(np.sqrt(len(codes) - counts[codes])[:, None], cut)
    B = block_diag(*(Z.T @ Z for Z in map(np.multiply, blocks, scales)))
    B += sums @ (sums - sums.sum(axis=1, keepdims=True)).T
    # A^(-1/2) = I + U diag(stretch) Uᵀ, which turns the pencil into a plain eigenproblem.
    values, vectors = positive_eigenpairs(sums.T @ sums)
    U, stretch = sums @ (vectors / np.sqrt(values)), (1 - values) ** -0.5 - 1
    B += (B @ U * stretch) @ U.T
    B += (U * stretch) @ (U.T @ B)
    leading = [max(len(B) - count, 0), len(B) - 1]
    values, vectors = eigh(B.T, subset_by_index=leading, overwrite_a=True, check_finite=False)
    vectors = vectors[:, values > 1e-12 * values[-1]]
    return vectors + (U * stretch) @ (U.T @ vectors)


def _geometry(features: Features, domain: str, neighbours: int) -> tuple[RowSpace, np.ndarray]:
    """A domain's row space and, in it, XᵀLX for the Laplacian L of its neighbour graph."""
    space = row_space(features, domain)
    X = space.coordinates
    return space, X.T @ (graph_laplacian(heat_graph(X, neighbours)) @ X)


def heat_graph(X: np.ndarray, neighbours: int) -> sparse.csr_array:
    """Edges to each row's nearest, under a Gaussian as wide as the mean distance of all pairs."""
    n, neighbours = len(X), min(neighbours, len(X) - 1)
    nearest, squares, total = np.empty((n, neighbours), dtype=int), np.empty((n, neighbours)), 0.0
    for start in range(0, n, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        distances = squared_distances(X[rows], X)
        total += np.sqrt(distances).sum()
        np.fill_diagonal(distances[:, rows], np.inf)
        nearest[rows] = np.argpartition(distances, neighbours - 1, axis=1)[:, :neighbours]
        squares[rows] = np.take_along_axis(distances, nearest[rows], axis=1)
    weights = np.exp(-squares.ravel() / (2 * (total / n**2 or 1) ** 2))
    graph = sparse.csr_array((weights, nearest.ravel(), neighbours * np.arange(n + 1)), (n, n))
    return graph.maximum(graph.T)
