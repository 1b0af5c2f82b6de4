"""Cross-domain structure preserving projection (Wang and Breckon 2022)."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import softmax

from hdabench import InductiveMethod, Problem
from hdabench_plugins.numerics.linear import one_hot, positive_eigenpairs
from hdabench_plugins.numerics.nearest_mean import NearestMean
from hdabench_plugins.numerics.row_space import ridge_bytes, row_space, weighted_ridge


class CDSPP(InductiveMethod):
    """Two linear maps that pull each class together, refitted on ever more pseudo-labels.

    Parameters
    ----------
    dimensions : of the common space. The default, and the most, is the number of classes.
    ridge : the penalty α on the maps.
    cross_weight : the weight λ of a row's degree in the cross-domain graph.
    rounds : fits in all. One is the supervised method.
    """

    fidelity = "program"
    citation = (
        "Q. Wang and T. P. Breckon, Cross-Domain Structure Preserving Projection for "
        "Heterogeneous Domain Adaptation, Pattern Recognition 123, 2022"
    )
    grid = {"ridge": [1, 10, 100]}

    dimensions: PositiveInt | None = None
    ridge: PositiveFloat = 10.0
    cross_weight: NonNegativeFloat = 0.5
    rounds: PositiveInt = 5

    def memory_bytes(self, problem: Problem) -> float:
        return ridge_bytes(problem.features)

    def learn(self, problem: Problem) -> None:
        source = problem.reuse(row_space, "source").coordinates
        target_space = problem.reuse(row_space, "target")
        target = target_space.coordinates
        rows, codes = problem.labeled_rows, problem.target_codes
        for done in range(1, self.rounds + 1):
            source_map, target_map = self._maps(source, problem.source_codes, target[rows], codes)
            points = target @ target_map
            self.classifier_ = NearestMean(
                np.concatenate([source @ source_map, points[rows]]),
                np.concatenate([problem.source_codes, codes]),
            )
            scores = self.classifier_.scores(points[problem.unlabeled_rows])
            chosen = most_confident(scores, 1 - done / self.rounds)
            rows = np.concatenate([problem.labeled_rows, problem.unlabeled_rows[chosen]])
            codes = np.concatenate([problem.target_codes, scores[chosen].argmax(axis=1)])
        self.map_ = target_space.lift(target_map)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.classifier_.scores(X @ self.map_)

    def _maps(
        self,
        source: np.ndarray,
        source_codes: np.ndarray,
        target: np.ndarray,
        target_codes: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The leading solutions of Bp = ηAp, from an SVD with a row and a column per class."""
        source_basis, source_sums = self._whitened(source, source_codes, np.bincount(target_codes))
        target_basis, target_sums = self._whitened(target, target_codes, np.bincount(source_codes))
        left, values, right = np.linalg.svd(source_sums.T @ target_sums, full_matrices=False)
        kept = np.flatnonzero(values > 1e-12 * values.max(initial=0))[: self.dimensions]
        return source_basis @ left[:, kept], target_basis @ right[kept].T

    def _whitened(
        self, X: np.ndarray, codes: np.ndarray, other_counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """An A-orthonormal basis of A⁻¹M, and the class sums M in it, one class a row.

        A = XᵀDX + αI − MMᵀ, with the degrees in D. Woodbury's identity handles the last term.
        """
        members = one_hot(codes, len(other_counts))
        sums = X.T @ members
        degrees = np.bincount(codes) + self.cross_weight * other_counts
        solved = weighted_ridge(X, members / degrees, degrees[codes], self.ridge)
        solved = solved @ np.linalg.inv(np.eye(len(degrees)) - sums.T @ solved)
        values, vectors = positive_eigenpairs(sums.T @ solved)
        return solved @ (vectors / np.sqrt(values)), vectors * np.sqrt(values)


def most_confident(scores: np.ndarray, share_left_out: float) -> np.ndarray:
    """A mask of the rows that remain when each predicted class loses its least confident."""
    predicted, confidence = scores.argmax(axis=1), softmax(scores, axis=1).max(axis=1)
    thresholds = np.zeros(scores.shape[1])
    for code in np.unique(predicted):
        ascending = np.sort(confidence[predicted == code])
        thresholds[code] = ascending[int(len(ascending) * share_left_out)]
    return confidence >= thresholds[predicted]
