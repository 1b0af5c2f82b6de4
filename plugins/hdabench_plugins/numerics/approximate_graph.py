"""A neighbour graph in time and memory nearly linear in the rows, from random projection trees."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hdabench_plugins.numerics.kernels import squared_distances, symmetric_graph

_TREES = 4
_LEAF_ROWS = 1000


def approximate_neighbour_graph(
    X: np.ndarray, neighbours: int, order: np.ndarray, rng: np.random.Generator
) -> sparse.csr_array:
    """As `neighbour_graph`, among the rows that share a leaf of some tree with each row.

    X is centred. Random rows are drawn by their place in `order`, a permutation of the rows.
    """
    X = (X / (np.abs(X).max() or 1)).astype(np.float32)
    neighbours = min(neighbours, len(X) - 1)
    candidates = np.empty((len(X), _TREES, neighbours), dtype=int)
    distances = np.empty(candidates.shape)
    for tree in range(_TREES):
        for rows in _leaves(X, order, max(_LEAF_ROWS, 2 * neighbours + 2), rng):
            within = squared_distances(X[rows])
            np.fill_diagonal(within, np.inf)
            nearest = np.argpartition(within, neighbours - 1, axis=1)[:, :neighbours]
            candidates[rows, tree] = rows[nearest]
            distances[rows, tree] = np.take_along_axis(within, nearest, axis=1)
    return symmetric_graph(
        _nearest_distinct(candidates.reshape(len(X), -1), distances.reshape(len(X), -1), neighbours)
    )


def _leaves(
    X: np.ndarray, rows: np.ndarray, most: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Halve `rows` across a random direction of high variance until at most `most` remain."""
    if len(rows) <= most:
        yield rows
        return
    block = X[rows]
    first, second = block[rng.choice(len(rows), 2, replace=False)]
    along = block @ (first - second)
    along = block @ ((along - along.mean()) @ block)
    for half in np.array_split(rows[np.argsort(along, kind="stable")], 2):
        yield from _leaves(X, half, most, rng)


def _nearest_distinct(candidates: np.ndarray, distances: np.ndarray, count: int) -> np.ndarray:
    by_row = np.argsort(candidates, axis=1)
    candidates = np.take_along_axis(candidates, by_row, axis=1)
    distances = np.take_along_axis(distances, by_row, axis=1)
    distances[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = np.inf
    return np.take_along_axis(candidates, np.argsort(distances, axis=1)[:, :count], axis=1)
