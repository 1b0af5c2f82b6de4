"""With many labels, held-out rows can tell how far to trust each of several classifiers."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import gen_batches

from hdabench_plugins.methods.auto.landmarks import turns
from hdabench_plugins.methods.auto.views import standardized
from hdabench_plugins.numerics.linear import class_scores, one_hot, unit_rows

_FOLDS = 4
_ENOUGH_HELD_OUT = 1000
_BLOCK = 5000
_SHARE_ROUNDS = 30


def can_stack(codes: np.ndarray) -> bool:
    return len(codes) >= max(100, 10 * (codes.max() + 1))


def balanced_svm() -> LinearSVC:
    """`svm_t`, except that classes with more labels weigh no more."""
    return LinearSVC(class_weight="balanced", max_iter=10_000, random_state=0)


def stack(
    logits: np.ndarray, X: np.ndarray, Z: np.ndarray, codes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Pool `logits` with those of supervised models on the rows X and their view Z (Wolpert 1992).

    The first rows have the labels `codes`, and their `logits` are left-one-out.
    """
    counts = np.bincount(codes)
    folds = _folds(codes, rng)
    held_out = np.concatenate(folds)
    neutral = logits - np.log(softmax(logits, axis=1).mean(axis=0))
    members = [(neutral[held_out], neutral[len(codes) :])]
    for model, rows in _models(X, Z, len(codes) // 2, int(rng.integers(2**31))):
        trials = []
        for fold in folds:
            kept = np.setdiff1d(np.arange(len(codes)), fold)
            trials.append(_scores(model.fit(rows[kept], codes[kept]), rows[fold]))
        model.fit(rows[: len(codes)], codes)
        members.append((np.vstack(trials), _scores(model, rows[len(codes) :])))
    trial, final = (np.stack(scores, axis=-1) for scores in zip(*members, strict=True))
    weights, biases = pooling_weights(trial, codes[held_out], np.log(counts))
    pooled = final @ weights + biases
    return np.vstack([logits[: len(codes)], pooled + np.log(class_shares(pooled, counts))])


def _folds(codes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Stratified folds, no more than needed. The only label of a class is never held out."""
    fold = np.where(np.bincount(codes)[codes] > 1, turns(codes, rng) % _FOLDS, -1)
    needed = min(_FOLDS, int(np.ceil(_FOLDS * _ENOUGH_HELD_OUT / len(codes))))
    return [np.flatnonzero(fold == number) for number in range(needed)]


def _models(
    X: np.ndarray, Z: np.ndarray, components: int, seed: int
) -> list[tuple[BaseEstimator, np.ndarray]]:
    gaussian_features = Nystroem(gamma=1.0, n_components=min(components, 1000), random_state=seed)
    return [
        (balanced_svm(), unit_rows(X)),
        (LogisticRegression(C=30, class_weight="balanced", max_iter=1000), standardized(X)),
        (make_pipeline(gaussian_features, RidgeClassifier(0.1, class_weight="balanced")), Z),
        (ExtraTreesClassifier(class_weight="balanced", min_samples_leaf=2, random_state=seed), X),
    ]


def _scores(model: BaseEstimator, rows: np.ndarray) -> np.ndarray:
    if not hasattr(model, "decision_function"):
        return np.log(model.predict_proba(rows) + 0.01)
    blocks = gen_batches(len(rows), _BLOCK)
    return np.vstack([class_scores(model.decision_function(rows[block])) for block in blocks])


def pooling_weights(
    scores: np.ndarray, codes: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The w ≥ 0 and b under which softmax(scores·w + b + offsets) best predicts `codes`.

    `scores` is (rows, classes, members). A unit Gaussian prior favours the first member alone.
    """
    _, n_classes, n_members = scores.shape
    truth = one_hot(codes, n_classes)
    start = np.eye(n_members + n_classes)[0]

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(scores @ theta[:n_members] + theta[n_members:] + offsets, axis=1)
        errors, away = np.exp(logs) - truth, theta - start
        gradient = np.r_[np.tensordot(errors, scores, 2), errors.sum(axis=0)]
        return away @ away / 2 - np.sum(truth * logs), gradient + away

    bounds = [(0, None)] * n_members + [(None, None)] * n_classes
    theta = minimize(loss, start, jac=True, bounds=bounds).x
    return theta[:n_members], theta[n_members:]


def class_shares(logits: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The shares among rows with calibrated, class-neutral `logits`, by expectation maximisation.

    The labelled rows' `counts` stand in for ten rows per class, and decide if the rows are few.
    """
    imagined = 10 * len(counts) * counts / counts.sum()
    mass = imagined
    for _ in range(_SHARE_ROUNDS):
        mass = imagined + softmax(logits + np.log(mass), axis=1).sum(axis=0)
    return mass / mass.sum()
