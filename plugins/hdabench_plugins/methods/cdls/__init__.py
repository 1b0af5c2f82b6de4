"""Cross-domain landmark selection (Tsai, Yeh and Wang 2016)."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy.linalg import eigh

from hdabench import Features, InductiveMethod, Problem
from hdabench_plugins.methods.cdls.landmarks import Masses, landmark_weights
from hdabench_plugins.methods.cdls.voting import VotingSVM
from hdabench_plugins.numerics.linear import one_hot
from hdabench_plugins.numerics.row_length import typical_row_length
from hdabench_plugins.numerics.row_space import ridge_bytes, row_space, weighted_ridge

Share = Annotated[float, Field(gt=0, le=1)]


class CDLS(InductiveMethod):
    """A map from the source into the target's principal subspace, fitted on landmark rows.

    Parameters
    ----------
    dimensions : of the subspace, at most the rank of the centred target rows.
    delta : the share δ of each class's source and unlabelled rows that are landmarks.
    ridge : the penalty λ on the map.
    nu : ν of the SVM. Classes of very unequal size need a smaller one.
    rounds : of map, pseudo-labels and landmarks.
    """

    fidelity = "program"
    citation = (
        "Y.-H. H. Tsai, Y.-R. Yeh and Y.-C. F. Wang, Learning Cross-Domain Landmarks for "
        "Heterogeneous Domain Adaptation, CVPR 2016"
    )
    grid = {"dimensions": [50, 100], "delta": [0.25, 0.5, 1]}

    dimensions: PositiveInt = 100
    delta: Share = 0.5
    ridge: PositiveFloat = 0.5
    nu: Annotated[float, Field(gt=0, lt=1)] = 0.5
    rounds: PositiveInt = 5

    def memory_bytes(self, problem: Problem) -> float:
        return ridge_bytes(problem.features)

    def learn(self, problem: Problem) -> None:
        source = problem.reuse(row_space, "source").coordinates
        self.axes_, target = problem.reuse(_principal_subspace, self.dimensions)
        labeled, unlabeled = target[problem.labeled_rows], target[problem.unlabeled_rows]
        n_classes = len(problem.classes)
        source_members = one_hot(problem.source_codes, n_classes)
        labeled_members = one_hot(problem.target_codes, n_classes)
        n_labeled, labeled_sums = labeled_members.sum(axis=0), labeled_members.T @ labeled
        codes = np.concatenate([problem.source_codes, problem.target_codes])

        alpha, beta = np.ones(len(source)), np.ones(len(unlabeled))
        guessed_members = np.zeros((len(unlabeled), n_classes))
        for done in range(1, self.rounds + 1):
            masses = Masses(alpha @ source_members, n_labeled, beta @ guessed_members, beta.sum())
            mapped = self._mapped_source(
                source,
                source_members * alpha[:, None],
                masses,
                class_sums=labeled_sums + (guessed_members.T * beta) @ unlabeled,
                total=labeled_sums.sum(axis=0) + beta @ unlabeled,
            )
            weights = np.concatenate([alpha * len(labeled) / len(source), np.ones(len(labeled))])
            self.svm_ = VotingSVM(np.concatenate([mapped, labeled]), codes, weights, self.nu)
            if done == self.rounds:
                break
            guesses = self.svm_.votes(unlabeled).argmax(axis=1)
            guessed_members = one_hot(guesses, n_classes)
            if self.delta < 1:
                alpha, beta = landmark_weights(
                    np.concatenate([mapped, unlabeled]),
                    np.concatenate([problem.source_codes, n_classes + guesses]),
                    n_labeled,
                    labeled_sums,
                    self.delta,
                )

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.votes(X @ self.axes_)

    def _mapped_source(
        self,
        X: np.ndarray,
        members: np.ndarray,
        masses: Masses,
        class_sums: np.ndarray,
        total: np.ndarray,
    ) -> np.ndarray:
        """XA, where (XᵀMX + λI)A = XᵀR, from the target's weighted sums.

        `members` holds α in each row's class column. M is diagonal but for a term in the class
        sums, and R is a row per class, so Woodbury's identity leaves one solve for each class.
        """
        sums, diagonal = X.T @ members, masses.e_c * masses.b_c
        solved = weighted_ridge(X, (members > 0) / diagonal, members @ diagonal, self.ridge)
        coupling = masses.a**-2 + np.diag(masses.a_c**-2)
        pulls = total / (masses.a * masses.b) + masses.cross[:, None] * class_sums
        return X @ solved @ np.linalg.solve(np.eye(len(pulls)) + coupling @ sums.T @ solved, pulls)


def _principal_subspace(features: Features, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """The centred target's leading axes, and the uncentred rows along them."""
    centred = features.target - features.target.mean(axis=0)
    wide = len(centred) < centred.shape[1]
    gram = centred @ centred.T if wide else centred.T @ centred
    leading = [max(len(gram) - dimensions, 0), len(gram) - 1]
    values, axes = eigh(gram.T, subset_by_index=leading, overwrite_a=True, check_finite=False)
    kept = values > 1e-12 * values[-1]
    axes = centred.T @ (axes[:, kept] / np.sqrt(values[kept])) if wide else axes[:, kept]
    # Scaling changes no solution, and keeps LIBSVM's absolute tolerance within reach.
    axes /= typical_row_length(features.target)
    return axes, features.target @ axes
