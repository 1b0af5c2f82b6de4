"""Heterogeneous feature augmentation (Li et al. 2014), solved by multiple kernel learning."""

import numpy as np
from scipy.linalg import block_diag

from hdabench import Problem
from hdabench_plugins.methods.hfa.augmentation import (
    DomainKernel,
    FeatureAugmentation,
    Terms,
    domain_kernel,
)
from hdabench_plugins.methods.hfa.hinge_svm import solve_hinge_dual


class HFA(FeatureAugmentation):
    """Kernel SVMs on features augmented with a learnt common space.

    Parameters
    ----------
    lam : the bound λ on the size of the maps into the common space.
    C_source, C_target : the cost of a margin error on a source row and on a labelled target row.
    p : the norm of the weights of the rank-one terms.
    max_terms : the most terms, and so passes, per class.
    """

    grid = {"lam": [1, 10, 100], "C_source": [0.1, 1]}

    def memory_bytes(self, problem: Problem) -> float:
        n = len(problem.X_source) + len(problem.X_target)
        return 8 * (6 * n**2 + len(problem.X_target) * len(problem.X_unlabeled))

    def learn(self, problem: Problem) -> None:
        source, target = problem.reuse(domain_kernel, "source"), DomainKernel.of(problem.X_target)
        kernel = block_diag(source.matrix, target.matrix)
        codes = np.concatenate([problem.source_codes, problem.target_codes])
        costs = np.repeat([self.C_source, self.C_target], [len(source.rows), len(target.rows)])
        duals = (
            _HingeDual(kernel, Terms(source, target, self.lam), np.where(codes == c, 1, -1), costs)
            for c in range(len(problem.classes))
        )
        self._learn_classes(duals, target)


class _HingeDual:
    """The C-SVM with kernel K + Σ d_r g_r g_rᵀ, in the signed duals β = α∘y."""

    def __init__(self, kernel: np.ndarray, terms: Terms, y: np.ndarray, costs: np.ndarray) -> None:
        self.kernel, self.terms, self.y, self.costs = kernel, terms, y, costs
        self.G = np.array(terms.values)
        self.beta = self.at_equal_weights = np.zeros(len(y))

    def solve(self, weights: np.ndarray, step: int) -> tuple[float, np.ndarray]:
        self.weights = weights
        factors = self.G * np.sqrt(weights)[:, None]
        self.beta, self.bias, objective = solve_hinge_dual(
            self.kernel, factors, self.y, self.costs, self.beta if step else self.at_equal_weights
        )
        if not step:
            self.at_equal_weights = self.beta
        return objective, (self.G @ self.beta) ** 2

    def add_term(self) -> None:
        self.terms.add(self.beta)
        self.G = np.array(self.terms.values)

    def expansion(self) -> tuple[np.ndarray, float]:
        coupled = (self.weights * (self.G @ self.beta)) @ np.array(self.terms.coefficients)
        return self.beta[-len(coupled) :] + coupled, self.bias
