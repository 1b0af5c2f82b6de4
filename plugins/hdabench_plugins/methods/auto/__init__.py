"""hdabench's own method, for when only the labels matter."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import expit, logsumexp, softmax

from hdabench import Method, Problem
from hdabench_plugins.methods.auto.graph import kernel_pair
from hdabench_plugins.methods.auto.landmarks import extend, sample_rows
from hdabench_plugins.methods.auto.ridge import fit_labeled, leave_one_out_smoother
from hdabench_plugins.methods.auto.self_training import as_logits, self_train
from hdabench_plugins.methods.auto.stacking import balanced_svm, can_stack, stack
from hdabench_plugins.methods.auto.views import candidate_views, directions
from hdabench_plugins.numerics.linear import class_scores, unit_rows

# The evidence treats class indicators as independent Gaussians, which overstates it.
_EVIDENCE_POWER = 0.5
_SVM_PRIOR = 2.5
_NEGLIGIBLE_WEIGHT = 0.02


class Auto(Method):
    """Self-training over several views of the target; needs no tuning.

    Parameters
    ----------
    landmarks : the most target rows that are solved jointly. Beyond it a sample is solved, and
        its scores are extended to the rest in linear time and memory.
    random_state : the seed of that sample, and of the models that many labels bring in.
    """

    uses_source = False
    preprocess = "none"

    landmarks: Annotated[int, Field(ge=20, le=5000)] = 2000
    random_state: int | None = 0

    def fit_predict(self, problem: Problem) -> np.ndarray:
        self.validate(problem)
        rng = np.random.default_rng(self.random_state)
        codes = problem.target_codes
        X = np.vstack([problem.X_target, problem.X_unlabeled])
        if X.any():
            X = X.compress(X.any(axis=0), axis=1) / np.abs(X).max()
        sample = sample_rows(codes, len(X), self.landmarks, rng)
        labeled = sample[sample < len(codes)]
        logits, Z, support = _weigh_views(X, sample, codes[labeled])
        if len(sample) < len(X):
            logits = extend(Z, sample, logits)
        if can_stack(codes):
            logits = stack(logits, X, Z, codes, rng)
        else:
            logits = _hedge_with_svm(logits, support, X, labeled, codes[labeled])
        return problem.classes[logits[len(codes) :].argmax(axis=1)]


def _weigh_views(
    X: np.ndarray, sample: np.ndarray, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The sample's logits, all rows in the weighted views, and the log of the total weight."""
    views, scores, kernels, support = [], [], [], []
    for view, prior in candidate_views(X).items():
        views.append(view(X))
        kernel, smoothed = kernel_pair(views[-1][sample], codes.max() + 1)
        first, evidence = fit_labeled((0.3 * kernel + 0.7 * smoothed)[:, : len(codes)], codes)
        scores.append(as_logits(first))
        kernels.append(0.8 * kernel + 0.2 * smoothed)
        support.append(_EVIDENCE_POWER * evidence + np.log(prior))
    weights = softmax(support).astype(np.float32)
    kept = np.flatnonzero(weights > _NEGLIGIBLE_WEIGHT)
    smoothers = [leave_one_out_smoother(kernels[i], penalty=0.65) for i in kept]
    smoother = np.tensordot(weights[kept], smoothers, 1)
    logits = self_train(np.tensordot(weights, scores, 1), smoother, codes)
    return logits, np.hstack([views[i] * weights[i] ** 0.5 for i in kept]), logsumexp(support)


def _hedge_with_svm(
    logits: np.ndarray, support: float, X: np.ndarray, labeled: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """Lean on a linear SVM as far as a linear kernel explains the labels as well as the views.

    That is the case when the clusters among the unlabelled rows are not the classes.
    """
    Z = directions(X)[labeled]
    _, evidence = fit_labeled(Z @ Z.T, codes)
    weight = expit(_EVIDENCE_POWER * evidence + np.log(_SVM_PRIOR) - support)
    rows = unit_rows(X)
    scores = class_scores(balanced_svm().fit(rows[labeled], codes).decision_function(rows))
    return (1 - weight) * logits + weight * as_logits(scores)
