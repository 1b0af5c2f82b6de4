"""hdabench's own method, for when only the labels matter."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import softmax

from hdabench import Method, Problem
from hdabench_plugins.methods.auto.graph import kernel_pair
from hdabench_plugins.methods.auto.landmarks import extend, sample_rows
from hdabench_plugins.methods.auto.ridge import fit_labeled, leave_one_out_smoother
from hdabench_plugins.methods.auto.self_training import self_train
from hdabench_plugins.methods.auto.views import candidate_views
from hdabench_plugins.numerics.linear import one_hot

_EVIDENCE_POWER = 0.3
_NEGLIGIBLE_WEIGHT = 0.02


class Auto(Method):
    """Self-training over several views of the target; needs no tuning.

    Parameters
    ----------
    landmarks : the most target rows that are solved jointly. Beyond it a sample is solved, and
        its labels are extended to the rest in linear time and memory.
    random_state : the seed of that sample.
    """

    uses_source = False
    preprocess = "none"

    landmarks: Annotated[int, Field(ge=20, le=5000)] = 2000
    random_state: int | None = 0

    def fit_predict(self, problem: Problem) -> np.ndarray:
        self.validate(problem)
        rng = np.random.default_rng(self.random_state)
        X, codes = problem.features.target, problem.target_codes
        labeled, unlabeled = sample_rows(codes, len(problem.X_unlabeled), self.landmarks, rng)
        sample = np.r_[problem.labeled_rows[labeled], problem.unlabeled_rows[unlabeled]]
        priors = candidate_views(X)
        views = [view(X) for view in priors]
        fits = [_solve(view[sample], codes[labeled]) for view in views]
        logits, evidence = map(np.array, zip(*fits, strict=True))
        weights = softmax(_EVIDENCE_POWER * evidence + np.log(list(priors.values())))
        scores = np.tensordot(weights, logits, 1)[len(labeled) :]
        if len(sample) < len(X):
            Z = np.hstack(
                [
                    w**0.5 * v
                    for w, v in zip(weights.tolist(), views, strict=True)
                    if w > _NEGLIGIBLE_WEIGHT
                ]
            )
            known = np.r_[problem.labeled_rows, problem.unlabeled_rows[unlabeled]]
            targets = one_hot(np.r_[codes, scores.argmax(axis=1)], len(problem.classes))
            scores = extend(Z[sample], Z[known], targets, Z[problem.unlabeled_rows])
        return problem.classes[scores.argmax(axis=1)]


def _solve(Z: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
    kernel, smoothed = kernel_pair(Z)
    n = len(codes)
    scores, evidence = fit_labeled(0.25 * kernel[:, :n] + 0.75 * smoothed[:, :n], codes)
    smoother = leave_one_out_smoother(0.8 * kernel + 0.2 * smoothed, 1.0)
    return self_train(scores, smoother, codes), evidence
