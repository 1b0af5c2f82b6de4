"""Self-training that estimates the class shares instead of assuming them equal."""

import numpy as np
from scipy.special import softmax

from hdabench_plugins.numerics.linear import one_hot

_ROUNDS = 12
_SHARPNESS = 2.5
_ANCHOR = 0.35


def self_train(first_scores: np.ndarray, smoother: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Class logits for every row; the first rows have the labels `codes`.

    Each round predicts every row from the soft labels of all the others, so that a row cannot
    confirm its own mistake. The scores favour no class; the shares enter as a prior, estimated
    by expectation maximisation (Saerens, Latinne and Decaestecker 2002).
    """
    logits = anchor = as_logits(first_scores)
    known = one_hot(codes, anchor.shape[1])
    for _ in range(_ROUNDS):
        soft = softmax(logits, axis=1).astype(smoother.dtype)
        soft[: len(codes)] = known
        shares = soft.mean(axis=0)
        scores = smoother @ (soft / shares - 1)
        # Centre on the mean of the class means: the plain mean lies inside the largest class.
        scores -= (soft / soft.sum(axis=0)).mean(axis=1) @ scores
        logits = _ANCHOR * anchor + (1 - _ANCHOR) * as_logits(scores) + np.log(shares)
    return logits


def as_logits(scores: np.ndarray) -> np.ndarray:
    """Scores on a common scale: few labels cannot calibrate them."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    return _SHARPNESS * scores / max(scores.std(), 1e-6)
