"""Self-training that estimates the class shares instead of assuming them equal."""

import numpy as np
from scipy.special import expit, softmax

from hdabench_plugins.numerics.linear import one_hot

_ROUNDS = 12
_SHARPNESS = 2.5
_EVEN_SPREAD = 0.3


def self_train(first_scores: np.ndarray, smoother: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Class logits for every row; the first rows have the labels `codes`.

    A cautious run estimates the class shares. If their logarithms spread no more than errors
    alone would make them, a bolder run that takes the shares for equal replaces it.
    """
    first = as_logits(first_scores)
    cautious = _rounds(first, smoother, codes, anchor=0.35, share_weight=1.1)
    bold = _rounds(first, smoother, codes, anchor=0.15, share_weight=0)
    spread = np.log(softmax(cautious, axis=1).mean(axis=0)).std(ddof=1)
    even = expit((_EVEN_SPREAD - spread) / 0.04)
    return even * bold + (1 - even) * cautious


def _rounds(
    first: np.ndarray, smoother: np.ndarray, codes: np.ndarray, anchor: float, share_weight: float
) -> np.ndarray:
    """Logits after rounds of self-training, of which the `first` remain the share `anchor`.

    Each round predicts every row from the soft labels of all the others, so that a row cannot
    confirm its own mistake. The scores favour no class; the shares enter as a prior, estimated
    by expectation maximisation (Saerens, Latinne and Decaestecker 2002).
    """
    logits = first
    known = one_hot(codes, first.shape[1])
    for _ in range(_ROUNDS):
        soft = softmax(logits, axis=1).astype(smoother.dtype)
        soft[: len(codes)] = known
        shares = soft.mean(axis=0)
        scores = smoother @ (soft / shares - 1)
        # Centre on the mean of the class means: the plain mean lies inside the largest class.
        scores -= (soft / soft.sum(axis=0)).mean(axis=1) @ scores
        logits = anchor * first + (1 - anchor) * as_logits(scores) + share_weight * np.log(shares)
    return logits


def as_logits(scores: np.ndarray) -> np.ndarray:
    """Scores on a common scale: few labels cannot calibrate them."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    return _SHARPNESS * scores / max(scores.std(), 1e-6)
