"""Eq. 15 as a function of U alone: V, W and the maps' weights take their best values.

U holds the source's rows above the target's, each in its domain's basis. At those best values the
gradient in U is the partial one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from hdabench import Problem
from hdabench_plugins.methods.kmf.domains import Domain
from hdabench_plugins.numerics.linear import one_hot
from hdabench_plugins.numerics.simplex import minimize_on_simplex

Evaluation = tuple[float, np.ndarray, np.ndarray]
"""A value, its gradient in U, and the best value of the variable that was eliminated."""


@dataclass(frozen=True)
class Reconstruction:
    """Σ_d ‖Φ_d − U_d V_dᵀ‖² + λ(‖U‖² + ‖V‖²) + γ tr(UᵀL_g U), the terms that need no labels."""

    domains: tuple[Domain, ...]
    lam: float
    gamma: float
    learn_weights: bool

    @property
    def equal_weights(self) -> np.ndarray:
        count = self.domains[0].pairs.max() + 1
        return np.full(count, 1 / count)

    def split(self, U: np.ndarray) -> list[np.ndarray]:
        return np.split(U, [len(self.domains[0].mean_row)])

    def best_weights(self, residuals: np.ndarray) -> tuple[np.ndarray, float]:
        """The step of eq. 19 with V solved along with w, and the value that it reaches.

        `residuals` holds, for each pair of maps, the part of their product that U leaves
        unexplained. The cost of reconstruction is a quadratic form in w with these coefficients.
        """
        weights = self.equal_weights
        form = np.zeros((len(weights), len(weights)))
        form[tuple(self.domains[0].pairs)] = residuals
        if self.learn_weights:
            weights = minimize_on_simplex((form + form.T) / 2, np.zeros(len(weights)))
        return weights, weights @ form @ weights

    def __call__(self, U: np.ndarray) -> Evaluation:
        """With B = U(UᵀU + λI)⁻¹ the best V is ΦᵀB, which costs tr K − ⟨K, BUᵀ⟩ for K = ΦΦᵀ."""
        blocks = [
            (domain, U_d, U_d @ _ridge_inverse(U_d, self.lam))
            for domain, U_d in zip(self.domains, self.split(U), strict=True)
        ]
        residuals = [
            domain.traces - np.tensordot(domain.grams, B @ U_d.T) for domain, U_d, B in blocks
        ]
        weights, value = self.best_weights(np.sum(residuals, axis=0))
        halves = []
        for domain, U_d, B in blocks:
            penalty = self.lam * U_d + self.gamma * (domain.laplacian @ U_d)
            value += np.vdot(U_d, penalty)
            KB = domain.kernel(weights) @ B
            halves.append(penalty - KB + U_d @ (B.T @ KB))
        return float(value), 2 * np.vstack(halves), weights


@dataclass(frozen=True, eq=False)
class Coupling:
    """μ‖eᵀU‖² + η‖Q(UW − Y)‖² + β‖W‖², the terms that join the domains."""

    mu: float
    beta: float
    e: np.ndarray
    selectors: tuple[np.ndarray, ...]
    """For each domain, the matrix that takes U_d to its labelled rows, weighted by √η Q."""
    labels: tuple[np.ndarray, ...]
    """For each domain, √η QY."""

    @classmethod
    def of(
        cls,
        problem: Problem,
        domains: tuple[Domain, ...],
        mu: float,
        eta: float,
        beta: float,
        label_weights: str,
    ) -> Self:
        source, target = domains
        selectors, labels = [], []
        for rows, codes in (
            (source.basis, problem.source_codes),
            (target.basis[problem.labeled_rows], problem.target_codes),
        ):
            weight = np.sqrt(eta) / (len(codes) if label_weights == "mean" else 1)
            selectors.append(weight * rows)
            labels.append(weight * one_hot(codes, len(problem.classes)))
        e = np.concatenate([source.mean_row, -target.mean_row])
        return cls(mu, beta, e, tuple(selectors), tuple(labels))

    @property
    def without_classifier(self) -> float:
        """The classifier's terms at W = 0."""
        return float(sum(np.vdot(Y, Y) for Y in self.labels))

    def labeled(self, U: np.ndarray) -> list[np.ndarray]:
        """Each domain's weighted labelled rows of U."""
        source, target = self.selectors
        return [source @ U[: source.shape[1]], target @ U[source.shape[1] :]]

    def __call__(self, U: np.ndarray) -> Evaluation:
        rows, Y = np.vstack(self.labeled(U)), np.vstack(self.labels)
        W = _ridge_inverse(rows, self.beta) @ (rows.T @ Y)
        errors, gap = rows @ W - Y, self.e @ U
        value = self.mu * gap @ gap + np.vdot(errors, errors) + self.beta * np.vdot(W, W)
        by_domain = zip(self.selectors, np.split(errors, [len(self.labels[0])]), strict=True)
        spread = np.vstack([selector.T @ block for selector, block in by_domain])
        return float(value), 2 * (spread @ W.T + np.outer(self.e, self.mu * gap)), W


def _ridge_inverse(X: np.ndarray, penalty: float) -> np.ndarray:
    """(XᵀX + penalty·I)⁻¹."""
    gram = X.T @ X
    gram.flat[:: len(gram) + 1] += penalty
    root, _ = linalg.lapack.dtrtri(linalg.cholesky(gram, check_finite=False))
    return root @ root.T
