"""Algorithm 2 of the KMF paper, written plainly in float32: the yardstick for KMF's speed.

It has explicit maps, takes one gradient step on U, V and W in turn, and then solves for the maps'
weights. Only the observed blocks are stored, and the maps are scaled as `KMF` scales them, so both
minimise the same objective. Every list holds the source's block and then the target's.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import kneighbors_graph

from hdabench import Problem
from hdabench_plugins.methods.kmf import KMF
from hdabench_plugins.numerics.simplex import minimize_on_simplex

PAPER = KMF(n=5000)


@dataclass
class Variables:
    U: list[np.ndarray]
    V: list[np.ndarray]
    W: np.ndarray
    weights: np.ndarray


class ExplicitKMF:
    """Eq. 15 on explicit `maps`, each (maps, rows, columns), with the parameters of `method`."""

    def __init__(self, problem: Problem, maps: list[np.ndarray], method: KMF) -> None:
        self.maps, self.method, self.dtype = maps, method, maps[0].dtype
        self.laplacians, self.e, self.Q, self.Y = [], [], [], []
        for X, sign, rows, codes in (
            (problem.features.source, 1, np.arange(len(problem.X_source)), problem.source_codes),
            (problem.features.target, -1, problem.labeled_rows, problem.target_codes),
        ):
            graph = kneighbors_graph(X, method.neighbours)
            self.laplacians.append(csgraph.laplacian(graph.maximum(graph.T)).astype(self.dtype))
            self.e.append(np.full(len(X), sign / len(X), self.dtype))
            self.Q.append(np.zeros((len(X), 1), self.dtype))
            self.Q[-1][rows] = 1 / len(rows) if method.label_weights == "mean" else 1
            self.Y.append(np.zeros((len(X), len(problem.classes)), self.dtype))
            self.Y[-1][rows, codes] = 1

    def mixtures(self, weights: np.ndarray) -> list[np.ndarray]:
        return [np.tensordot(weights.astype(self.dtype), maps, axes=1) for maps in self.maps]

    def objective(self, x: Variables) -> float:
        p = self.method
        total = p.mu * np.sum(self._gap(x) ** 2) + p.beta * np.sum(x.W**2)
        for d, features in enumerate(self.mixtures(x.weights)):
            U, V = x.U[d], x.V[d]
            total += np.sum((features - U @ V.T) ** 2) + p.lam * (np.sum(U**2) + np.sum(V**2))
            total += p.gamma * np.sum(U * (self.laplacians[d] @ U))
            total += p.eta * np.sum((self.Q[d] * (U @ x.W - self.Y[d])) ** 2)
        return float(total)

    def descend(self, iterations: int, rng: np.random.Generator) -> Variables:
        """Eqs. 16 to 19 from a random start."""

        def small(*shape: int) -> np.ndarray:
            return (0.1 * rng.standard_normal(shape) / np.sqrt(shape[0])).astype(self.dtype)

        k, count = self.method.k, len(self.maps[0])
        x = Variables(
            U=[small(maps.shape[1], k) for maps in self.maps],
            V=[small(maps.shape[2], k) for maps in self.maps],
            W=small(k, self.Y[0].shape[1]),
            weights=np.full(count, 1 / count),
        )
        flat = [maps.reshape(count, -1) for maps in self.maps]
        G = sum(maps @ maps.T for maps in flat).astype(float)
        for _ in range(iterations):
            for d, features in enumerate(self.mixtures(x.weights)):
                self._step_U(x, d, features)
                self._step_V(x, d, features)
            self._step_W(x)
            b = sum(maps @ (U @ V.T).ravel() for maps, U, V in zip(flat, x.U, x.V, strict=True))
            x.weights = minimize_on_simplex(G, b.astype(float))
        return x

    def _gap(self, x: Variables) -> np.ndarray:
        return self.e[0] @ x.U[0] + self.e[1] @ x.U[1]

    def _errors(self, x: Variables, d: int) -> np.ndarray:
        return self.method.eta * self.Q[d] ** 2 * (x.U[d] @ x.W - self.Y[d])

    # Each step is half a gradient over a bound on half its curvature, so none can go uphill.

    def _step_U(self, x: Variables, d: int, features: np.ndarray) -> None:
        p, U, V, laplacian = self.method, x.U[d], x.V[d], self.laplacians[d]
        gradient = (U @ V.T - features) @ V + p.lam * U + p.gamma * (laplacian @ U)
        gradient += p.mu * np.outer(self.e[d], self._gap(x)) + self._errors(x, d) @ x.W.T
        bound = _squared_norm(V) + p.lam + p.mu / len(U) + 2 * p.gamma * laplacian.max()
        U -= gradient / (bound + p.eta * self.Q[d].max() ** 2 * _squared_norm(x.W))

    def _step_V(self, x: Variables, d: int, features: np.ndarray) -> None:
        lam, U, V = self.method.lam, x.U[d], x.V[d]
        V -= ((U @ V.T - features).T @ U + lam * V) / (_squared_norm(U) + lam)

    def _step_W(self, x: Variables) -> None:
        p = self.method
        gradient = sum(U.T @ self._errors(x, d) for d, U in enumerate(x.U)) + p.beta * x.W
        weighted = np.vstack([Q * U for Q, U in zip(self.Q, x.U, strict=True)])
        x.W -= gradient / (p.eta * _squared_norm(weighted) + p.beta)


def random_maps(X: np.ndarray, method: KMF, rng: np.random.Generator) -> np.ndarray:
    """Eq. 13 for each scale, relative to the median distance, centred and normalised."""
    distances = euclidean_distances(X)
    unit = float(np.median(distances[distances > 0]))
    maps = []
    for scale in method.scales:
        Z = rng.standard_normal((X.shape[1], method.n), dtype=np.float32)
        angles = X.astype(np.float32) @ Z * (scale / unit)
        angles += 2 * np.pi * rng.random(method.n, dtype=np.float32)
        features = np.hstack([np.cos(angles), np.sin(angles)])
        features -= features.mean(axis=0)
        maps.append(features * (len(method.scales) * len(X) / np.sum(features**2)) ** 0.5)
    return np.stack(maps)


def algorithm_2(problem: Problem, method: KMF = PAPER, iterations: int = 100) -> np.ndarray:
    """A label for each unlabelled row."""
    rng = np.random.default_rng(method.random_state)
    maps = [random_maps(X, method, rng) for X in (problem.features.source, problem.features.target)]
    x = ExplicitKMF(problem, maps, method).descend(iterations, rng)
    return problem.classes[np.argmax(x.U[1][problem.unlabeled_rows] @ x.W, axis=1)]


def _squared_norm(X: np.ndarray) -> float:
    """The square of the largest singular value."""
    return float(np.linalg.eigvalsh(X.T @ X)[-1])
