"""Distances and neighbour graphs."""

import numpy as np
from scipy import sparse


def squared_distances(X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
    """Squared Euclidean distances from the rows of X to those of Y, or of X itself."""
    others = X if Y is None else Y
    distances = X @ others.T
    distances *= -2
    distances += np.einsum("ij,ij->i", X, X)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    if Y is None:
        np.fill_diagonal(distances, 0)
    return np.maximum(distances, 0, out=distances)


def neighbour_graph(distances: np.ndarray, neighbours: int) -> sparse.csr_array:
    """The 0/1 graph that joins two rows if either is among the other's nearest."""
    n = len(distances)
    neighbours = min(neighbours, n - 1)
    to_others = distances.copy()
    np.fill_diagonal(to_others, np.inf)
    nearest = np.argpartition(to_others, neighbours - 1, axis=1)[:, :neighbours]
    return symmetric_graph(nearest)


def symmetric_graph(nearest: np.ndarray) -> sparse.csr_array:
    """The symmetric 0/1 graph with an edge from each row i to the rows `nearest[i]`."""
    n, neighbours = nearest.shape
    edges = np.repeat(np.arange(n), neighbours), nearest.ravel()
    graph = sparse.csr_array((np.ones(nearest.size), edges), shape=(n, n))
    return graph.maximum(graph.T).tocsr()


def graph_laplacian(graph: sparse.csr_array) -> sparse.csr_array:
    """D − W, for the symmetric weights W and their row sums D."""
    return (sparse.diags_array(graph.sum(axis=1)) - graph).tocsr()
