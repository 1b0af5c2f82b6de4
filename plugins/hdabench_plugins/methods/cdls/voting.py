"""CDLS's classifier: a weighted linear ν-SVM for each pair of classes."""

import numpy as np
from sklearn.svm import NuSVC

from hdabench import NotApplicable
from hdabench_plugins.numerics.linear import one_hot


class VotingSVM:
    """Fitted by LIBSVM. It votes by one matrix product, where LIBSVM visits each support vector."""

    def __init__(self, X: np.ndarray, codes: np.ndarray, weights: np.ndarray, nu: float) -> None:
        totals = np.bincount(codes, weights)
        feasible = 2 * totals.min() / (totals.min() + totals.max())
        if nu >= feasible:
            raise NotApplicable(
                f"CDLS's ν-SVM has no solution at ν = {nu:g}, since one class weighs "
                f"{totals.max() / totals.min():.3g} times another. Balance the labelled rows, or "
                f"set cdls.nu well below {feasible:.2g}."
            )
        X, codes, weights = X[weights > 0], codes[weights > 0], weights[weights > 0]
        try:
            svm = NuSVC(nu=nu, kernel="linear").fit(X, codes, sample_weight=weights)
        except ValueError as error:
            raise NotApplicable(
                f"CDLS's ν-SVM finds no margin between two classes at ν = {nu:g}. Check that the "
                "rows of both domains differ by class, centre them, or raise cdls.nu."
            ) from error
        # Row j of the duals of class i is against class j if j < i, and else against j + 1.
        ends = np.cumsum(svm.n_support_)[:-1]
        duals, vectors = (
            np.split(svm.dual_coef_, ends, axis=1),
            np.split(svm.support_vectors_, ends),
        )
        halves = np.array(list(map(np.matmul, duals, vectors)))
        first, second = np.triu_indices(len(totals), 1)
        sign = -1 if len(totals) == 2 else 1  # scikit-learn flips a lone pair.
        self.normals = sign * (halves[first, second - 1] + halves[second, first])
        self.offsets = sign * svm.intercept_
        self.first, self.second = one_hot(first, len(totals)), one_hot(second, len(totals))

    def votes(self, X: np.ndarray) -> np.ndarray:
        """How many pairs each class wins, for each row."""
        first_wins = -self.offsets < X @ self.normals.T
        return first_wins @ (self.first - self.second) + self.second.sum(axis=0)
