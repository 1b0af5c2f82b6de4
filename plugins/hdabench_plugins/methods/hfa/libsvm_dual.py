"""SHFA's dual as the authors solve it: by LIBSVM's one-class solver, from a cold start.

LIBSVM stops short of the minimum, in a repeatable way. That decides close calls between candidate
labels, and with them all later passes, so a converged solution leads to other predictions.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.linalg.blas import dgemm
from sklearn import config_context
from sklearn.svm import OneClassSVM

from hdabench_plugins.methods.hfa.augmentation import DomainKernel


def minimize_by_libsvm(Q: np.ndarray) -> np.ndarray:
    """The α ≥ 0 with Σα = 1 that minimises αᵀQα, to LIBSVM's default tolerance."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svm = OneClassSVM(kernel="precomputed", nu=float(f"{1 / len(Q):.5g}")).fit(Q)
    alpha = np.zeros(len(Q))
    alpha[svm.support_] = svm.dual_coef_[0]
    return alpha


class FormedDual:
    """Forms Q = Σ d_r (K + 11ᵀ + g_r g_rᵀ)∘y_r y_rᵀ + C⁻¹, with the target rows in `order`."""

    def __init__(
        self, source: DomainKernel, target: DomainKernel, order: np.ndarray, costs: np.ndarray
    ) -> None:
        self.kernel = block_diag(source.matrix, target.matrix[np.ix_(order, order)])
        self.kernel += 1
        self.costs, self.Q = costs, np.empty_like(self.kernel)

    def solve(self, labels: np.ndarray, terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """α at the weights d. `labels` and `terms` hold y_r and g_r∘y_r as rows."""
        Q = np.matmul(labels.T * weights, labels, out=self.Q)
        Q *= self.kernel
        dgemm(1.0, terms.T * weights, terms.T, beta=1.0, c=Q.T, trans_b=True, overwrite_c=True)
        Q.flat[:: len(Q) + 1] += 1 / self.costs
        return minimize_by_libsvm(Q)
