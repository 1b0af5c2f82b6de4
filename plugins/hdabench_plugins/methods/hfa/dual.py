"""SHFA's dual, whose matrix is never formed.

With K̃ = K + 11ᵀ and a label vector y_r per term, the dual minimises ½αᵀ(H + C⁻¹)α on the
simplex, where H = Σ d_r (K̃ + g_r g_rᵀ)∘y_r y_rᵀ. That is an SVM with squared hinge loss, whose
duals are a = α/ρ. Here rows are ordered source, labelled target, unlabelled target.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.linalg.blas import dsyrk, dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf, dpotrs

from hdabench_plugins.methods.hfa.augmentation import DomainKernel
from hdabench_plugins.methods.hfa.squared_hinge_svm import Operator, solve_squared_hinge_dual

TOLERANCE = 3e-3
_LEADING_COLUMNS = 4


@dataclass(frozen=True)
class SplitKernel:
    """K̃ as ΦᵀΦ + R, where Φ holds the constant and the target kernel's leading eigenvectors.

    The remainder R is exact wherever a labelled row is involved. Between unlabelled rows only
    its diagonal is kept: their ridge 1/C_u swamps the rest.
    """

    basis: np.ndarray
    """Φ, of shape (rank, rows)."""
    labeled: np.ndarray
    """R among the labelled rows of both domains."""
    cross: np.ndarray
    """R from the labelled target rows to the unlabelled ones."""
    diagonal: np.ndarray
    """R's diagonal on the unlabelled rows."""

    @classmethod
    def of(
        cls,
        source: DomainKernel,
        target: DomainKernel,
        labeled: np.ndarray,
        unlabeled: np.ndarray,
        negligible: float,
    ) -> "SplitKernel":
        """Split off the target's eigenvalues that are larger than `negligible`."""
        rank = np.count_nonzero(target.values > negligible)
        leading = target.vectors[:, :rank] * np.sqrt(target.values[:rank])
        known, unknown = leading[labeled], leading[unlabeled]
        basis = block_diag(np.zeros((1, len(source.rows))), np.concatenate([known, unknown]).T)
        basis[0] = 1
        rows = target.matrix[labeled]
        return cls(
            basis,
            block_diag(source.matrix, rows[:, labeled] - known @ known.T),
            rows[:, unlabeled] - known @ unknown.T,
            1 - np.einsum("ij,ij->i", unknown, unknown),
        )

    @cached_property
    def labeled_beyond_leading(self) -> np.ndarray:
        """K̃ among the labelled rows, less the part of Φ that the preconditioner treats apart."""
        rest = self.basis[_LEADING_COLUMNS:, : len(self.labeled)]
        return self.labeled + rest.T @ rest


class WeightedDual:
    """The dual at fixed weights d. `labels` and `terms` hold y_r and g_r∘y_r as rows."""

    def __init__(
        self,
        kernel: SplitKernel,
        costs: np.ndarray,
        labels: np.ndarray,
        terms: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        self.kernel, self.costs, self.labels, self.terms = kernel, costs, labels, terms
        self.weights, self.total = weights, weights.sum()
        self.n_labeled = n = len(kernel.labeled)
        self.target = slice(n - len(kernel.cross), n)
        self.summed_labels = weights @ labels
        self.y = labels[0, :n]

    def solve(self, start: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        """The duals a, the objective J = −½αᵀ(H + C⁻¹)α, and q_r up to a common factor."""
        dual, margins = solve_squared_hinge_dual(
            self.times, self.preconditioner, self.costs, start, TOLERANCE
        )
        objective = -0.5 * dual @ (margins + dual / self.costs) / dual.sum() ** 2
        return np.maximum(dual, 0), objective, self.shares(dual, dual @ margins)

    def times(self, a: np.ndarray) -> np.ndarray:
        """Ha."""
        kernel, n = self.kernel, self.n_labeled
        projections = (kernel.basis * a) @ self.labels.T * self.weights
        product = np.einsum("ki,ki->i", projections @ self.labels, kernel.basis)
        product += (self.terms @ a * self.weights) @ self.terms
        beta, guesses = self.y * a[:n], self.summed_labels[n:]
        labeled = self.total * (kernel.labeled @ beta)
        labeled[self.target] += kernel.cross @ (guesses * a[n:])
        product[:n] += self.y * labeled
        product[n:] += guesses * (beta[self.target] @ kernel.cross)
        product[n:] += self.total * kernel.diagonal * a[n:]
        return product

    def shares(self, a: np.ndarray, weighted_sum: float) -> np.ndarray:
        """Each term's aᵀH_r a. The part common to all terms follows from their `weighted_sum`."""
        kernel, n = self.kernel, self.n_labeled
        projections = (kernel.basis * a) @ self.labels.T
        coupling = a[n:] * ((self.y[self.target] * a[self.target]) @ kernel.cross)
        own = (projections**2).sum(axis=0) + (self.terms @ a) ** 2
        own += 2 * (self.labels[:, n:] @ coupling)
        return own + (weighted_sum - self.weights @ own) / self.total

    def preconditioner(self, support: np.ndarray) -> Operator:
        """The inverse, by Woodbury's identity, of B + WWᵀ on the support vectors.

        B is exact among labelled rows and diagonal elsewhere. W holds the rank-one terms, and
        the leading rows of Φ under the mean label vector.
        """
        rows = support.nonzero()[0]
        n = np.count_nonzero(support[: self.n_labeled])
        labeled, y = rows[:n], self.y[rows[:n]]
        leading = self.kernel.basis[:_LEADING_COLUMNS] * self.summed_labels
        W = np.concatenate([self.terms, leading]).take(rows, axis=1).T
        scales = np.sqrt(self.costs[rows])
        scales[:n] = y
        W *= scales[:, None]
        block = self.kernel.labeled_beyond_leading.take(labeled, axis=0).take(labeled, axis=1)
        block *= self.total
        block.flat[:: n + 1] += 1 / self.costs[labeled]
        if n:
            factor, _ = dpotrf(block.T, lower=True, overwrite_a=True, clean=False)
            W[:n] = dtrsm(1.0, factor, W[:n], lower=True)
        # Dividing by the weights here spares scaling the columns of W by their roots.
        core = dsyrk(1.0, W, trans=True, lower=True) if len(W) else W.T @ W
        inverse_weights = np.full(len(core), self.total)
        inverse_weights[: len(self.weights)] = 1 / np.maximum(self.weights, 1e-100)
        core.flat[:: len(core) + 1] += inverse_weights
        core, _ = dpotrf(core, lower=True, overwrite_a=True, clean=False)

        def apply(residual: np.ndarray) -> np.ndarray:
            part = residual[rows] * scales
            if n:
                part[:n] = dtrsv(factor, part[:n], lower=True)
            part -= W @ dpotrs(core, part @ W, lower=True)[0]
            if n:
                part[:n] = dtrsv(factor, part[:n], lower=True, trans=True)
            solution = np.zeros(len(residual))
            solution[rows] = part * scales
            return solution

        return apply
