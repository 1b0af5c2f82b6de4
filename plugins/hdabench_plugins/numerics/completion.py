"""What the methods that complete the augmented matrix share.

Its rows are the source rows, the target rows and the pairs, in that order. Source rows are
observed in the source's columns, target rows in the target's, and pairs in all.
"""

from typing import Literal

import numpy as np

from hdabench import Features, NotApplicable, Problem
from hdabench_plugins.numerics.linear import linear_svm

TrainOn = Literal["both", "target"]


def observed_columns(features: Features) -> list[np.ndarray]:
    """For each domain, all rows that are observed in its columns: its own, then the pairs."""
    if features.pairs_source is None or features.pairs_target is None:
        return [features.source, features.target]
    return [
        np.vstack([features.source, features.pairs_source]),
        np.vstack([features.target, features.pairs_target]),
    ]


def require_bridge(problem: Problem, name: str, train_on: TrainOn) -> None:
    """Decline a problem in which no label can reach the target rows."""
    if len(problem.y_target):
        return
    if train_on == "target":
        raise NotApplicable(f"{name} with train_on='target' needs labelled target rows.")
    if problem.pairs_source is None:
        raise NotApplicable(f"{name} needs labelled target rows, or pairs: add --pairs N.")


def classify_rows(rows: np.ndarray, problem: Problem, C: float, train_on: TrainOn) -> np.ndarray:
    """Label `X_unlabeled` by a linear SVM on new features for the augmented matrix's rows."""
    source, target = np.split(rows, [len(problem.X_source)])
    X, codes = target[problem.labeled_rows], problem.target_codes
    if train_on == "both":
        X, codes = np.vstack([source, X]), np.r_[problem.source_codes, codes]
    return problem.classes[linear_svm(X, codes, C).predict(target[problem.unlabeled_rows])]
