"""Label-free representations of the target rows. No single one suits every kind of data."""

from collections.abc import Callable

import numpy as np
from sklearn.preprocessing import scale
from sklearn.utils.extmath import randomized_svd

from hdabench_plugins.numerics.linear import unit_rows

View = Callable[[np.ndarray], np.ndarray]

_COUNTS_PRIOR = 8.0
_KEPT_COMPONENTS = 150
_HALVED_COMPONENT = 20
_CLIP = 5.0


def candidate_views(X: np.ndarray) -> dict[View, float]:
    """The views worth trying on X, with their prior weights."""
    are_counts = _has_magnitudes(X) and np.mean(X == 0) > 0.3
    views: dict[View, float] = {
        histogram: _COUNTS_PRIOR if are_counts else 1.0,
        directions: 1.0,
        standardized: 1.0,
    }
    if not np.allclose(X, unit_rows(X)):
        views[centred] = 1.0
    return views


def centred(X: np.ndarray) -> np.ndarray:
    """X around its mean, in single precision, with a typical row of length one."""
    X = X - X.mean(axis=0)
    lengths = np.linalg.norm(X, axis=1)
    typical = np.median(lengths[lengths > 0]) if lengths.any() else 1.0
    return (X / typical).astype(np.float32)


def directions(X: np.ndarray) -> np.ndarray:
    return centred(unit_rows(X))


def standardized(X: np.ndarray) -> np.ndarray:
    """For tables, whose columns have unrelated units."""
    return centred(np.clip(scale(X), -_CLIP, _CLIP))


def histogram(X: np.ndarray) -> np.ndarray:
    """For counts and activations: square roots, rare columns raised, weak components damped."""
    X = unit_rows(np.sign(X) * np.sqrt(np.abs(X)) if _has_magnitudes(X) else X)
    spread = X.std(axis=0)
    if spread.any():
        X = unit_rows(X / np.sqrt(spread + 0.1 * spread.mean()))
    return directions(_damp_weak_components(X))


def _has_magnitudes(X: np.ndarray) -> bool:
    """Whether zero means "absent" in X, so that a square root makes sense."""
    return bool(np.mean(X < 0) < 0.1)


def _damp_weak_components(X: np.ndarray) -> np.ndarray:
    """Principal components under a Wiener filter that takes the 20th for the noise level."""
    if min(X.shape) <= _HALVED_COMPONENT or not X.any():
        return X
    kept = min(_KEPT_COMPONENTS, *X.shape)
    _, s, basis = randomized_svd(X.astype(np.float32), kept, n_iter=4, random_state=0)
    noise = s[_HALVED_COMPONENT - 1] ** 2 + 1e-3 * s[1] ** 2 + 1e-9 * s[0] ** 2
    return X @ (basis.T * (s**2 / (s**2 + noise)))
