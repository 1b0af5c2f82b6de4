"""Baselines that never look at the source."""

import numpy as np
from pydantic import PositiveFloat

from hdabench import InductiveMethod, Problem
from hdabench_plugins.numerics.linear import class_scores, linear_svm


class TargetSVM(InductiveMethod):
    """Linear SVM on the labelled target rows alone."""

    uses_source = False
    grid = {"C": [0.01, 0.1, 1, 10, 100]}

    C: PositiveFloat = 1.0

    def learn(self, problem: Problem) -> None:
        self.svm_ = linear_svm(problem.X_target, problem.target_codes, self.C)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return class_scores(self.svm_.decision_function(X))
