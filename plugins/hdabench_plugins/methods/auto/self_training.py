"""Self-training that estimates the class shares instead of assuming them equal."""

import numpy as np
from scipy.special import softmax

from hdabench_plugins.numerics.linear import one_hot

_ROUNDS = 12
_SHARPNESS = 2.5
_ANCHOR = 0.3


def self_train(first_scores: np.ndarray, smoother: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Class logits for every row; the first rows have the labels `codes`.

    Each round predicts every row from the soft labels of all the others, so that a row cannot
    confirm its own mistake. The scores favour no class; the shares enter as a prior, estimated
    by expectation maximisation (Saerens, Latinne and Decaestecker 2002).
    """
    anchor = _unit_spread(first_scores)
    known = one_hot(codes, anchor.shape[1])
    logits = _SHARPNESS * anchor
    for _ in range(_ROUNDS):
        soft = softmax(logits, axis=1).astype(smoother.dtype)
        soft[: len(codes)] = known
        shares = soft.mean(axis=0)
        scores = smoother @ (soft / shares - 1)
        # Centre on the mean of the class means: the plain mean lies inside the largest class.
        scores -= (soft / soft.sum(axis=0)).mean(axis=1) @ scores
        mixed = _ANCHOR * anchor + (1 - _ANCHOR) * _unit_spread(scores)
        logits = _SHARPNESS * mixed + np.log(shares)
    return logits


def _unit_spread(scores: np.ndarray) -> np.ndarray:
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / max(scores.std(), 1e-6)
