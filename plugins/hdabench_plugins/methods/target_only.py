"""Baselines that never look at the source."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors
from sklearn.semi_supervised import LabelSpreading

from hdabench import Features, InductiveMethod, Method, Problem
from hdabench_plugins.numerics.kernels import symmetric_graph
from hdabench_plugins.numerics.linear import class_scores, linear_svm

_MAX_ITERATIONS = 10_000


class TargetSVM(InductiveMethod):
    """Linear SVM on the labelled target rows alone."""

    uses_source = False
    grid = {"C": [0.01, 0.1, 1, 10, 100]}

    C: PositiveFloat = 1.0

    def learn(self, problem: Problem) -> None:
        self.svm_ = linear_svm(problem.X_target, problem.target_codes, self.C)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return class_scores(self.svm_.decision_function(X))


class TargetLogisticRegression(InductiveMethod):
    """Logistic regression on the labelled target rows alone.

    Parameters
    ----------
    C : the inverse strength of the ℓ2 penalty. The default suits unit rows.
    """

    uses_source = False
    grid = {"C": [1, 10, 100, 1000]}

    C: PositiveFloat = 100.0

    def learn(self, problem: Problem) -> None:
        self.model_ = LogisticRegression(C=self.C, max_iter=_MAX_ITERATIONS)
        self.model_.fit(problem.X_target, problem.target_codes)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return class_scores(self.model_.decision_function(X))


class TargetLabelPropagation(Method):
    """Label spreading on a neighbour graph of the target rows.

    A row that no label reaches takes the label of the nearest labelled row.

    Parameters
    ----------
    neighbours : two rows are joined if either is among this many nearest of the other.
    alpha : the share of a row's score that comes from its neighbours.
    """

    uses_source = False
    grid = {"neighbours": [5, 10, 20], "alpha": [0.5, 0.9, 0.99]}
    citation = (
        "Zhou, Bousquet, Lal, Weston and Schölkopf. "
        "Learning with local and global consistency. NIPS 2003."
    )
    fidelity = "paper"

    neighbours: PositiveInt = 5
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.9

    def fit_predict(self, problem: Problem) -> np.ndarray:
        self.validate(problem)
        graph = problem.reuse(_target_graph, self.neighbours)
        known = np.full(len(problem.features.target), -1)
        known[problem.labeled_rows] = problem.target_codes
        # scikit-learn's own "knn" graph is not symmetric, as the method requires.
        model = LabelSpreading(kernel=lambda *_: graph, alpha=self.alpha, max_iter=_MAX_ITERATIONS)
        model.fit(problem.features.target, known)
        scores = model.label_distributions_[problem.unlabeled_rows]
        nearest = pairwise_distances_argmin(problem.X_unlabeled, problem.X_target)
        codes = np.where(scores.any(axis=1), scores.argmax(axis=1), problem.target_codes[nearest])
        return problem.classes[codes]


class TargetSelfTraining(TargetLogisticRegression):
    """Logistic regression retrained on its surest target predictions.

    Each round takes the surest rows of every class, up to an equal quota. scikit-learn's
    SelfTrainingClassifier ranks all classes together, and the easy ones crowd out the rest.

    Parameters
    ----------
    C : the inverse strength of the ℓ2 penalty.
    rounds : the number of refits. The quota grows by the same step in each.
    share : the sum of the last round's quotas, as a share of the unlabelled rows.
    """

    grid = {"C": [10, 100, 1000], "share": [0.4, 0.8]}

    rounds: PositiveInt = 5
    share: Annotated[float, Field(gt=0, le=1)] = 0.8

    def learn(self, problem: Problem) -> None:
        self.model_ = LogisticRegression(
            C=self.C, class_weight="balanced", max_iter=_MAX_ITERATIONS
        ).fit(problem.X_target, problem.target_codes)
        step = self.share * len(problem.X_unlabeled) / len(problem.classes) / self.rounds
        for quota in np.ceil(step * np.arange(1, self.rounds + 1)).astype(int):
            probabilities = self.model_.predict_proba(problem.X_unlabeled)
            rows = _surest_of_each_class(probabilities, quota)
            self.model_.fit(
                np.vstack([problem.X_target, problem.X_unlabeled[rows]]),
                np.concatenate([problem.target_codes, probabilities[rows].argmax(axis=1)]),
            )


def _target_graph(features: Features, neighbours: int) -> sparse.csr_array:
    search = NearestNeighbors(n_neighbors=min(neighbours, len(features.target) - 1))
    return symmetric_graph(search.fit(features.target).kneighbors(return_distance=False))


def _surest_of_each_class(probabilities: np.ndarray, quota: int) -> np.ndarray:
    order = np.argsort(-probabilities.max(axis=1), kind="stable")
    guesses = probabilities.argmax(axis=1)[order]
    return np.concatenate([order[guesses == code][:quota] for code in np.unique(guesses)])
