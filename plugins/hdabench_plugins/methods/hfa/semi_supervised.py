"""Semi-supervised heterogeneous feature augmentation (Li et al. 2014)."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from hdabench import Features, InputError, Problem
from hdabench_plugins.methods.hfa.augmentation import DomainKernel, FeatureAugmentation, Norm, Terms
from hdabench_plugins.methods.hfa.dual import SplitKernel, WeightedDual
from hdabench_plugins.methods.hfa.labels import LabelSearch, augmented_root, balanced_labels

NEGLIGIBLE = 0.01
"""Kernel eigenvalues that add less than this share to the unlabelled rows' ridge are lumped."""


class SHFA(FeatureAugmentation):
    """HFA that also infers balanced labels for the unlabelled rows.

    Parameters
    ----------
    lam : the bound λ on the size of the maps into the common space.
    C_source, C_target, C_unlabeled : the cost of a margin error on each kind of row.
    p : the norm of the weights of the rank-one terms.
    max_terms : the most terms, and so passes, per class.
    prior : each class's share of the unlabelled rows, in the sorted order of the classes. By
        default its share of the labelled target rows. Shares taken from the test labels, as in
        the authors' program, make the result an oracle's.
    """

    grid = {"lam": [1, 10, 100]}

    p: Norm = 1.5
    C_unlabeled: PositiveFloat = 1e-3
    prior: list[Annotated[float, Field(ge=0, le=1)]] | None = None

    def memory_bytes(self, problem: Problem) -> float:
        return 8 * 6 * (len(problem.X_source) + len(problem.features.target)) ** 2

    def learn(self, problem: Problem) -> None:
        prior = self._prior(problem)
        source, target = problem.reuse(_kernels)
        n_source, labeled, unlabeled = (
            len(source.rows),
            problem.labeled_rows,
            problem.unlabeled_rows,
        )
        known = np.concatenate([np.arange(n_source), n_source + labeled])
        order = np.concatenate([known, n_source + unlabeled])
        search = LabelSearch(augmented_root(source, target, self.lam), known, n_source + unlabeled)
        largest_weight_sum = self.max_terms ** (1 - 1 / self.p)
        negligible = NEGLIGIBLE / (self.C_unlabeled * largest_weight_sum)
        kernel = SplitKernel.of(source, target, labeled, unlabeled, negligible)
        costs = np.repeat(
            [self.C_source, self.C_target, self.C_unlabeled],
            [n_source, len(labeled), len(unlabeled)],
        )
        codes = np.concatenate([problem.source_codes, problem.target_codes])
        from_labeled = target.matrix[labeled] + 1

        def dual(code: int) -> _GuessingDual:
            y = np.where(codes == code, 1.0, -1.0)
            beta = _target_only_duals(from_labeled[:, labeled], y[n_source:], self.C_target)
            guess = balanced_labels((beta @ from_labeled)[None, unlabeled], prior[code])[0]
            terms = Terms(source, target, self.lam)
            return _GuessingDual(kernel, costs, terms, order, search, np.r_[y, guess], prior[code])

        self._learn_classes(map(dual, range(len(prior))), target)

    def _prior(self, problem: Problem) -> np.ndarray:
        if self.prior is None:
            return np.bincount(problem.target_codes) / len(problem.target_codes)
        prior = np.array(self.prior, dtype=float)
        if len(prior) != len(problem.classes) or abs(prior.sum() - 1) > 0.01:
            raise InputError(
                f"shfa.prior has {len(prior)} shares that sum to {prior.sum():g}. Give one for "
                f"each of the {len(problem.classes)} classes, in sorted order, summing to 1."
            )
        return prior


def _kernels(features: Features) -> tuple[DomainKernel, DomainKernel]:
    return DomainKernel.of(features.source), DomainKernel.of(features.target)


def _target_only_duals(kernel: np.ndarray, y: np.ndarray, cost: float) -> np.ndarray:
    """The signed duals of the squared-hinge SVM, as a non-negative least-squares problem."""
    root = cholesky(kernel * np.outer(y, y) + np.eye(len(y)) / cost)
    return y * nnls(root, solve_triangular(root, np.ones(len(y)), trans="T"))[0]


class _GuessingDual:
    """One class's dual, in which every term has its own labels for the unlabelled rows.

    `order` lists the rows of `terms` as the dual has them: labelled first, then unlabelled.
    """

    def __init__(
        self,
        kernel: SplitKernel,
        costs: np.ndarray,
        terms: Terms,
        order: np.ndarray,
        search: LabelSearch,
        first_labels: np.ndarray,
        share: float,
    ) -> None:
        self.kernel, self.costs, self.terms, self.order = kernel, costs, terms, order
        self.search, self.share = search, share
        self.labels = first_labels[None]
        self.signed_terms = self.labels * terms.values[0][order]
        self.dual = 1e-6 * costs
        # Every pass resets the weights and retraces nearly the path of the pass before, so the
        # best start for a solve is the solution at the same step of that pass.
        self.starts: dict[int, np.ndarray] = {}

    def solve(self, weights: np.ndarray, step: int) -> tuple[float, np.ndarray]:
        self.weights = weights
        weighted = WeightedDual(self.kernel, self.costs, self.labels, self.signed_terms, weights)
        self.dual, objective, shares = weighted.solve(self.starts.get(step, self.dual))
        self.starts[step] = self.dual
        return objective, shares

    def add_term(self) -> None:
        n = len(self.kernel.labeled)
        y = self.labels[0, :n]
        guess = self.search.most_violated(y * self.dual[:n], self.dual[n:], self.share)
        labels = np.concatenate([y, guess])
        self.terms.add(self._in_given_order(labels * self.dual))
        self.labels = np.vstack([self.labels, labels])
        signed = labels * self.terms.values[-1][self.order]
        self.signed_terms = np.vstack([self.signed_terms, signed])

    def expansion(self) -> tuple[np.ndarray, float]:
        beta = self._in_given_order(self.weights @ self.labels * self.dual)
        loadings = self.weights * (self.signed_terms @ self.dual)
        coupled = loadings @ np.array(self.terms.coefficients)
        return beta[-len(coupled) :] + coupled, beta.sum()

    def _in_given_order(self, values: np.ndarray) -> np.ndarray:
        ordered = np.empty_like(values)
        ordered[self.order] = values
        return ordered
