"""Semi-supervised heterogeneous feature augmentation (Li et al. 2014)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from hdabench import InputError, Problem
from hdabench_plugins.methods.hfa.augmentation import (
    DomainKernel,
    FeatureAugmentation,
    Norm,
    Terms,
    domain_kernel,
)
from hdabench_plugins.methods.hfa.dual import SplitKernel, WeightedDual
from hdabench_plugins.methods.hfa.labels import LabelSearch, augmented_root, balanced_labels
from hdabench_plugins.methods.hfa.libsvm_dual import FormedDual, minimize_by_libsvm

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
    libsvm : whether each new term comes from LIBSVM's solution, as in the authors' program.
        Without it a fit is several times faster, and strays further from their predictions.
    """

    grid = {"lam": [1, 10, 100]}

    p: Norm = 1.5
    C_unlabeled: PositiveFloat = 1e-3
    prior: list[Annotated[float, Field(ge=0, le=1)]] | None = None
    libsvm: bool = True

    def memory_bytes(self, problem: Problem) -> float:
        return 8 * 7 * (len(problem.X_source) + len(problem.features.target)) ** 2

    def learn(self, problem: Problem) -> None:
        prior = self._prior(problem)
        source, target = (problem.reuse(domain_kernel, domain) for domain in ("source", "target"))
        shared = self._shared(source, target, problem.labeled_rows, problem.unlabeled_rows)
        from_labeled = target.matrix[problem.labeled_rows] + 1
        among_labeled = from_labeled[:, problem.labeled_rows]
        ridge = np.eye(len(among_labeled)) / self.C_target

        def dual(code: int) -> _GuessingDual:
            y = np.where(problem.target_codes == code, 1.0, -1.0)
            beta = y * minimize_by_libsvm(among_labeled * np.outer(y, y) + ridge)
            guess = balanced_labels(
                (beta @ from_labeled)[None, problem.unlabeled_rows], prior[code]
            )
            labels = np.concatenate([np.where(problem.source_codes == code, 1, -1), y, guess[0]])
            return _GuessingDual(shared, Terms(source, target, self.lam), labels, prior[code])

        self._learn_classes(map(dual, range(len(prior))), target)

    def _shared(
        self, source: DomainKernel, target: DomainKernel, labeled: np.ndarray, unlabeled: np.ndarray
    ) -> "_Shared":
        n_source, target_order = len(source.rows), np.concatenate([labeled, unlabeled])
        order = np.concatenate([np.arange(n_source), n_source + target_order])
        costs = np.repeat(
            [self.C_source, self.C_target, self.C_unlabeled],
            [n_source, len(labeled), len(unlabeled)],
        )
        largest_weight_sum = self.max_terms ** (1 - 1 / self.p)
        negligible = NEGLIGIBLE / (self.C_unlabeled * largest_weight_sum)
        return _Shared(
            order,
            costs,
            SplitKernel.of(source, target, labeled, unlabeled, negligible),
            LabelSearch(
                augmented_root(source, target, self.lam), *np.split(order, [-len(unlabeled)])
            ),
            FormedDual(source, target, target_order, costs) if self.libsvm else None,
        )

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


@dataclass(frozen=True)
class _Shared:
    """What the duals of all classes have in common."""

    order: np.ndarray
    """The rows of `Terms` as a dual has them: source, labelled target, unlabelled target."""
    costs: np.ndarray
    kernel: SplitKernel
    search: LabelSearch
    formed: FormedDual | None


class _GuessingDual:
    """One class's dual, in which every term has its own labels for the unlabelled rows."""

    def __init__(self, shared: _Shared, terms: Terms, labels: np.ndarray, share: float) -> None:
        self.shared, self.terms, self.share = shared, terms, share
        self.labels = labels[None]
        self.signed_terms = self.labels * terms.values[0][shared.order]
        self.dual = 1e-6 * shared.costs
        # Every pass resets the weights and retraces nearly the path of the pass before, so the
        # best start for a solve is the solution at the same step of that pass.
        self.starts: dict[int, np.ndarray] = {}

    def solve(self, weights: np.ndarray, step: int) -> tuple[float, np.ndarray]:
        self.weights = weights
        weighted = WeightedDual(
            self.shared.kernel, self.shared.costs, self.labels, self.signed_terms, weights
        )
        self.dual, objective, shares = weighted.solve(self.starts.get(step, self.dual))
        self.starts[step] = self.dual
        return objective, shares

    def add_term(self) -> None:
        alpha, n = self.dual, len(self.shared.kernel.labeled)
        if self.shared.formed:
            alpha = self.shared.formed.solve(self.labels, self.signed_terms, self.weights)
        y = self.labels[0, :n]
        guess = self.shared.search.most_violated(y * alpha[:n], alpha[n:], self.share)
        labels = np.concatenate([y, guess])
        self.terms.add(self._in_given_order(labels * alpha))
        self.labels = np.vstack([self.labels, labels])
        signed = labels * self.terms.values[-1][self.shared.order]
        self.signed_terms = np.vstack([self.signed_terms, signed])

    def expansion(self) -> tuple[np.ndarray, float]:
        beta = self._in_given_order(self.weights @ self.labels * self.dual)
        loadings = self.weights * (self.signed_terms @ self.dual)
        coupled = loadings @ np.array(self.terms.coefficients)
        return beta[-len(coupled) :] + coupled, beta.sum()

    def _in_given_order(self, values: np.ndarray) -> np.ndarray:
        ordered = np.empty_like(values)
        ordered[self.shared.order] = values
        return ordered
