"""Kernel ridge regression on class indicators."""

import numpy as np
from scipy import linalg

from hdabench_plugins.numerics.linear import one_hot

_PENALTIES = np.array([0.01, 0.03, 0.1, 0.3, 1, 3])


def fit_labeled(columns: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, float]:
    """Class scores for every row, left-one-out if labelled; and the log evidence of the labels.

    `columns` is the kernel between all rows and the labelled ones, which come first. Classes
    weigh the same whatever their number of labels. The penalty is that of the highest marginal
    likelihood, the signal's scale profiled out (Rasmussen and Williams 2006, eq. 5.8).
    """
    n, counts = len(codes), np.bincount(codes)
    roots = np.sqrt(counts.mean() / counts)[codes, None]
    targets = roots * (one_hot(codes, len(counts)) - 1 / len(counts))
    with_intercept = columns + 1
    values, vectors = np.linalg.eigh(roots * with_intercept[:n] * roots.T)
    projections = vectors.T @ targets
    variances = np.maximum(values, 0) + _PENALTIES[:, None]
    misfit = (np.sum(projections**2, axis=1) / variances).sum(axis=1)
    evidence = -(len(counts) - 1) / 2 * (n * np.log(misfit) + np.log(variances).sum(axis=1))
    precisions = 1 / variances[evidence.argmax(), :, None]
    coefficients = vectors @ (precisions * projections)
    scores = with_intercept @ (roots * coefficients)
    scores[:n] = (targets - coefficients / (vectors**2 @ precisions)) / roots
    return scores, evidence.max()


def leave_one_out_smoother(kernel: np.ndarray, penalty: float) -> np.ndarray:
    """H such that row i of HY is the prediction of a fit to Y without row i (ibid., eq. 5.12)."""
    inverse = linalg.inv(kernel + penalty * np.eye(len(kernel), dtype=kernel.dtype), assume_a="pos")
    smoother = -inverse / inverse.diagonal()[:, None]
    np.fill_diagonal(smoother, 0)
    return smoother
