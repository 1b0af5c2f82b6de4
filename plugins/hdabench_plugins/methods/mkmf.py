"""Multiple kernel matrix factorisation."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.linalg import solve_triangular

from hdabench import Features, Method, NotApplicable, Problem
from hdabench_plugins.numerics.completion import (
    TrainOn,
    classify_rows,
    observed_columns,
    require_bridge,
)
from hdabench_plugins.numerics.kernels import squared_distances
from hdabench_plugins.numerics.linear import thin_svd
from hdabench_plugins.numerics.simplex import minimize_on_simplex

VARIANCES = (0.01, 0.1, 1, 10, 100)
_DICTIONARY_WIDTH = 10
_JITTER = 1e-8  # Keeps every mixture of the kernels positive definite.


class MKMF(Method):
    """Matrix factorisation with a learned mixture of dictionary kernels.

    Factorises the matrix that holds both domains side by side as A K Bᵀ, where K mixes five
    Gaussian kernels on a random dictionary, and trains a linear SVM on the rows of A K^½. Only
    pairs link the domains: without them the source rows are noise to the SVM. The equations,
    the classifier and the defaults are reconstructed.

    Parameters
    ----------
    k : the number of dictionary vectors, which bounds the rank.
    lam : weight of the factors' squared norms.
    C : the SVM's cost.
    train_on : the SVM sees the labelled rows of `both` domains, or of the `target` alone.
    tol, max_iter : the relative decrease of the objective at which to stop, and the most rounds.
    random_state : seed of the dictionary and of the start.

    Attributes
    ----------
    kernel_weights_ : the learned weight of each of `VARIANCES`.
    """

    citation = (
        "Liu, Aggarwal, Li, Kong, Sun and Sathe, Kernelized Matrix Factorization for "
        "Collaborative Filtering, SDM 2016"
    )
    fidelity = "reconstructed"
    needs_target_labels = False
    grid = {"k": [20, 50, 200], "lam": [0.01, 0.1, 1], "C": [0.1, 1, 10]}

    k: PositiveInt = 200
    lam: PositiveFloat = 0.1
    C: PositiveFloat = 1.0
    train_on: TrainOn = "both"
    tol: NonNegativeFloat = 1e-5
    max_iter: PositiveInt = 50
    random_state: int | None = 0

    def fit_predict(self, problem: Problem) -> np.ndarray:
        self.validate(problem)
        require_bridge(problem, "MKMF", self.train_on)
        factors = problem.reuse(
            factorize, self.k, self.lam, self.tol, self.max_iter, self.random_state
        )
        self.objective_ = list(factors.objectives)
        self.kernel_weights_ = factors.kernel_weights.copy()
        return classify_rows(factors.rows, problem, self.C, self.train_on)

    def memory_bytes(self, problem: Problem) -> float:
        shapes = problem.features.source.shape, problem.features.target.shape
        bases = sum(min(shape) * (2 * sum(shape) + min(shape)) for shape in shapes)
        return 8 * (bases + self.k * (16 * self.k + 2 * sum(map(sum, shapes))))


@dataclass(frozen=True)
class Factors:
    """The augmented matrix as `rows @ columns.T`, that is U Vᵀ with U = A K^½ and V = B K^½."""

    rows: np.ndarray
    columns: np.ndarray
    kernel_weights: np.ndarray
    objectives: list[float]


@dataclass(frozen=True)
class Block:
    """The entries observed in one domain's columns, and where they lie in U and V."""

    X: np.ndarray
    rows: np.ndarray
    columns: np.ndarray


def dictionary_kernels(k: int, rng: np.random.Generator) -> np.ndarray:
    """The (kernels, k, k) Gaussian kernels on k random dictionary vectors."""
    dictionary = rng.normal(size=(k, _DICTIONARY_WIDTH)) / np.sqrt(_DICTIONARY_WIDTH)
    distances = squared_distances(dictionary)
    return np.array([np.exp(-distances / (2 * v)) + _JITTER * np.eye(k) for v in VARIANCES])


def ridge_factor(X: np.ndarray, V: np.ndarray, lam: float) -> np.ndarray:
    """The U that minimises ‖X − UVᵀ‖² + lam‖U‖², through the smaller Gram matrix of V."""
    if len(V) < V.shape[1]:
        return np.linalg.solve(V @ V.T + lam * np.eye(len(V)), X.T).T @ V
    return np.linalg.solve(V.T @ V + lam * np.eye(V.shape[1]), (X @ V).T).T


def balanced(U: np.ndarray, V: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The factors of UVᵀ with the least ‖U‖² + ‖V‖², which least squares alone nears slowly."""
    left, lengths, axes = thin_svd(U)
    if not len(lengths):
        return U, np.zeros_like(V)
    inner, values, right = thin_svd((V @ (axes * lengths)).T)
    root = np.sqrt(values)[:, None] * (axes @ inner).T
    return left @ inner @ root, right @ root


def shortened(F: np.ndarray) -> np.ndarray:
    """A matrix with the same FᵀF, and no more rows than columns."""
    return np.asarray(np.linalg.qr(F, mode="r")) if len(F) > F.shape[1] else F


def weight_programme(
    blocks: list[Block], A: np.ndarray, B: np.ndarray, kernels: np.ndarray, lam: float
) -> tuple[np.ndarray, np.ndarray]:
    """G and b such that the objective is μᵀGμ − 2bᵀμ + ‖X‖² in the kernel weights μ."""
    count = len(kernels)
    G = np.zeros((count, count))
    linear = -lam / 2 * (A.T @ A + B.T @ B)
    for block in blocks:
        rows, columns = A[block.rows], B[block.columns]
        linear += rows.T @ block.X @ columns
        products = (shortened(rows) @ kernels @ shortened(columns).T).reshape(count, -1)
        G += products @ products.T
    return G, np.tensordot(kernels, linear)


def objective(blocks: list[Block], U: np.ndarray, V: np.ndarray, lam: float) -> float:
    fit = sum(np.sum((block.X - U[block.rows] @ V[block.columns].T) ** 2) for block in blocks)
    return float(fit + lam * (np.sum(U**2) + np.sum(V**2)))


def least_squares_round(
    blocks: list[Block], U: np.ndarray, V: np.ndarray, lam: float, n_pairs: int
) -> None:
    """Minimise in place over U, then V, then the balance between them."""
    for block in blocks:
        own = np.s_[: len(block.X) - n_pairs]
        U[block.rows[own]] = ridge_factor(block.X[own], V[block.columns], lam)
    if n_pairs:
        U[-n_pairs:] = ridge_factor(np.hstack([block.X[-n_pairs:] for block in blocks]), V, lam)
    for block in blocks:
        V[block.columns] = ridge_factor(block.X.T, U[block.rows], lam)
    if n_pairs:
        U[:], V[:] = balanced(U, V)
    else:
        for block in blocks:
            U[block.rows], V[block.columns] = balanced(U[block.rows], V[block.columns])


def compressed(features: Features) -> tuple[list[Block], list[np.ndarray], list[np.ndarray]]:
    """The same problem with each side of a block cut to its rank; the row and column bases."""
    cores, row_bases, column_bases = [], [], []
    sizes = len(features.source), len(features.target)
    for size, X in zip(sizes, observed_columns(features), strict=True):
        left, values, right = thin_svd(X[:size])
        columns = right if size == len(X) else thin_svd(X)[2]
        cores.append(np.vstack([(right * values).T @ columns, X[size:] @ columns]))
        row_bases.append(left)
        column_bases.append(columns)
    ranks = [basis.shape[1] for basis in row_bases]
    *own, pairs = np.split(np.arange(ranks[0] + len(cores[1])), np.cumsum(ranks))
    spans = np.split(np.arange(cores[0].shape[1] + cores[1].shape[1]), [cores[0].shape[1]])
    blocks = [Block(cores[side], np.r_[own[side], pairs], spans[side]) for side in (0, 1)]
    return blocks, row_bases, column_bases


def expanded(factor: np.ndarray, bases: list[np.ndarray]) -> np.ndarray:
    """A compressed factor in the original rows or columns. The pairs, last, have no basis."""
    *parts, pairs = np.split(factor, np.cumsum([basis.shape[1] for basis in bases]))
    return np.vstack([*map(np.matmul, bases, parts), pairs])


def factorize(
    features: Features, k: int, lam: float, tol: float, max_iter: int, seed: int | None
) -> Factors:
    """Alternate between the factors and the kernel weights. No step raises the objective."""
    blocks, row_bases, column_bases = compressed(features)
    for name, block, basis in zip(("source", "target"), blocks, row_bases, strict=True):
        if not basis.size or np.linalg.norm(block.X, 2) <= lam:
            raise NotApplicable(
                f"MKMF's penalty (lam={lam:g}) erases {name} rows of this scale. Lower it, or "
                "use --preprocess unit."
            )
    n_pairs = len(blocks[0].X) - row_bases[0].shape[1]
    rng = np.random.default_rng(seed)
    kernels = dictionary_kernels(k, rng)
    weights = np.full(len(kernels), 1 / len(kernels))
    root = np.linalg.cholesky(np.tensordot(weights, kernels, axes=1))
    # Drawn before the change of basis, so that the order of the rows does not matter.
    B = np.vstack([basis.T @ rng.normal(size=(len(basis), k)) for basis in column_bases])
    U, V = np.empty((blocks[1].rows[-1] + 1, k)), B @ root / np.sqrt(k)
    objectives: list[float] = []
    for _ in range(max_iter):
        least_squares_round(blocks, U, V, lam, n_pairs)
        A, B = (solve_triangular(root, F.T, trans="T", lower=True).T for F in (U, V))
        weights = minimize_on_simplex(*weight_programme(blocks, A, B, kernels, lam))
        root = np.linalg.cholesky(np.tensordot(weights, kernels, axes=1))
        U, V = A @ root, B @ root
        objectives.append(objective(blocks, U, V, lam))
        if len(objectives) > 1 and objectives[-2] - objectives[-1] <= tol * objectives[-2]:
            break
    return Factors(expanded(U, row_bases), expanded(V, column_bases), weights, objectives)
