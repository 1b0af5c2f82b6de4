"""The built-in metrics. They equal scikit-learn's, whose input checks outlast a small fit."""

import numpy as np

from hdabench import Metric


class Accuracy(Metric):
    """The share of test rows labelled correctly."""

    def score(self, y_true: np.ndarray, y_pred: np.ndarray) -> float:
        return float(np.mean(y_true == y_pred))


class BalancedAccuracy(Metric):
    """The mean over classes of recall."""

    def score(self, y_true: np.ndarray, y_pred: np.ndarray) -> float:
        hits, actual, _ = _class_counts(y_true, y_pred)
        return float(np.mean(hits[actual > 0] / actual[actual > 0]))


class MacroF1(Metric):
    """The mean over classes of the F1 score."""

    def score(self, y_true: np.ndarray, y_pred: np.ndarray) -> float:
        hits, actual, predicted = _class_counts(y_true, y_pred)
        return float(np.mean(2 * hits / (actual + predicted)))


def _class_counts(y_true: np.ndarray, y_pred: np.ndarray) -> list[np.ndarray]:
    """For each class: its correct predictions, its rows, and its predictions."""
    classes, codes = np.unique(np.concatenate([y_true, y_pred]), return_inverse=True)
    actual, predicted = codes.reshape(2, -1)
    groups = actual[actual == predicted], actual, predicted
    return [np.bincount(group, minlength=len(classes)) for group in groups]
