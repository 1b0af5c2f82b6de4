"""What HFA and SHFA share: the kernels, the multiple kernel learning loop and the scores.

Both learn, for each class against the rest, a sum of rank-one terms Σ d_r g_r g_rᵀ that couples
the two domains' kernels. Training rows are ordered source first, then target.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Protocol

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from hdabench import Features, InductiveMethod
from hdabench_plugins.numerics.kernels import squared_distances
from hdabench_plugins.numerics.linear import positive_eigenpairs

MAX_SOLVES = 100
TOLERANCE = 1e-3
Norm = Annotated[float, Field(ge=1)]


@dataclass(frozen=True)
class DomainKernel:
    """One domain's Gaussian kernel, as wide as the mean squared distance of its rows."""

    rows: np.ndarray
    width: float
    matrix: np.ndarray
    values: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> "DomainKernel":
        matrix = squared_distances(X - X[0])  # Exactly zero if all rows are equal.
        width = float(matrix.mean()) or 1.0
        matrix /= -width
        np.exp(matrix, out=matrix)
        return cls(X, width, matrix, *positive_eigenpairs(matrix))

    def power_of_ones(self, exponent: float) -> np.ndarray:
        """K^exponent 1."""
        return self.vectors @ (self.values**exponent * self.vectors.sum(axis=0))


def domain_kernel(features: Features, domain: str) -> DomainKernel:
    """That of the "source" or of all "target" rows, for `Problem.reuse`."""
    return DomainKernel.of(getattr(features, domain))


class Terms:
    """The vectors g_r = Kc_r of one class, and the target part of each c_r, which extends g_r."""

    def __init__(self, source: DomainKernel, target: DomainKernel, lam: float) -> None:
        self.source, self.target, self.lam = source, target, lam
        root = np.concatenate([source.power_of_ones(0.5), target.power_of_ones(0.5)])
        scale = np.sqrt(lam / len(root))
        self.values = [scale * root]
        self.coefficients = [scale * target.power_of_ones(-0.5)]

    def add(self, beta: np.ndarray) -> None:
        """Append g = √λ Kβ / √(βᵀKβ), the term that the signed duals β violate most."""
        source, target = beta[: len(self.source.rows)], beta[len(self.source.rows) :]
        product = np.concatenate([self.source.matrix @ source, self.target.matrix @ target])
        energy = beta @ product
        scale = np.sqrt(self.lam / energy) if energy > 1e-12 * (beta @ beta) else 0.0
        self.values.append(scale * product)
        self.coefficients.append(scale * target)


class Dual(Protocol):
    """The SVM dual of one class against the rest."""

    def solve(self, weights: np.ndarray, step: int) -> tuple[float, np.ndarray]:
        """The objective J and each term's share q_r, at the `step`-th weights of this pass."""

    def add_term(self) -> None:
        """Add the term that the last solution generates."""

    def expansion(self) -> tuple[np.ndarray, float]:
        """The last solution's score function: a coefficient per target row, and a bias."""


def learn_weights(dual: Dual, n_terms: int, p: float) -> float:
    """Alternate between the dual and the closed-form weights of ℓp norm one; return J."""
    weights = np.full(n_terms, n_terms ** (-1 / p))
    previous = np.inf
    for step in range(MAX_SOLVES):
        objective, shares = dual.solve(weights, step)
        weights = (weights**2 * np.maximum(shares, 0)) ** (1 / (p + 1))
        if _settled(objective, previous) or not weights.any():
            break
        weights /= np.sum(weights**p) ** (1 / p)
        previous = objective
    return objective


def learn_terms(dual: Dual, max_terms: int, p: float) -> list[float]:
    """The cutting-plane loop, which adds one term a pass; return J after each pass."""
    objectives = [learn_weights(dual, 1, p)]
    for n_terms in range(2, max_terms + 1):
        dual.add_term()
        objectives.append(learn_weights(dual, n_terms, p))
        if _settled(objectives[-1], objectives[-2]):
            break
    return objectives


def _settled(objective: float, previous: float) -> bool:
    return abs(objective - previous) <= TOLERANCE * abs(objective)


class FeatureAugmentation(InductiveMethod):
    """The parameters and the one-versus-rest kernel expansion of HFA and SHFA."""

    fidelity = "program"
    citation = (
        "W. Li, L. Duan, D. Xu and I. W. Tsang, Learning with Augmented Features for Supervised "
        "and Semi-supervised Heterogeneous Domain Adaptation, IEEE TPAMI 36(6), 2014"
    )

    lam: PositiveFloat = 100.0
    C_source: PositiveFloat = 1.0
    C_target: PositiveFloat = 1.0
    p: Norm = 1.0
    max_terms: PositiveInt = 50

    def _learn_classes(self, duals: Iterable[Dual], target: DomainKernel) -> None:
        histories, expansions = [], []
        for dual in duals:
            histories.append(learn_terms(dual, self.max_terms, self.p))
            expansions.append(dual.expansion())
        coefficients, biases = zip(*expansions, strict=True)
        self.coefficients_, self.biases_ = np.column_stack(coefficients), np.array(biases)
        self.rows_, self.width_ = target.rows, target.width
        self.objective_ = [
            sum(history[min(index, len(history) - 1)] for history in histories)
            for index in range(max(map(len, histories)))
        ]

    def scores(self, X: np.ndarray) -> np.ndarray:
        kernel = squared_distances(X - self.rows_[0], self.rows_ - self.rows_[0])
        kernel /= -self.width_
        return np.exp(kernel, out=kernel) @ self.coefficients_ + self.biases_
