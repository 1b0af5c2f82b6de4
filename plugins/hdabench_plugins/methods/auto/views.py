"""Label-free representations of the target rows. No single one suits every kind of data."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.preprocessing import scale

from hdabench_plugins.numerics.linear import thin_svd, unit_rows

View = Callable[[np.ndarray], np.ndarray]

FEW_COLUMNS = 20
_COUNTS_PRIOR = 8.0
_KEPT_COMPONENTS = 300
_LARGEST_GRAM = 2000
_CLIP = 5.0


def candidate_views(X: np.ndarray) -> dict[View, float]:
    """The views worth trying on X, with their prior weights."""
    prior = _COUNTS_PRIOR if _has_magnitudes(X) and np.mean(X == 0) > 0.3 else 1.0
    views: dict[View, float] = {
        partial(histogram, root=0.5, lift=0.2, halved=60): prior,
        partial(histogram, root=0.35, lift=0.8, halved=10): prior,
        directions: 1.0,
        standardized: 1.0,
    }
    if not np.allclose(X, unit_rows(X)):
        views[centred] = 1.0
    if X.shape[1] <= FEW_COLUMNS:
        views[magnified] = 1.0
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


def magnified(X: np.ndarray) -> np.ndarray:
    """For few columns, where rows lie densely enough for a narrower kernel."""
    return 2.5 * standardized(X)


def histogram(X: np.ndarray, root: float, lift: float, halved: int) -> np.ndarray:
    """For counts and activations: large values and weak principal components are damped.

    Values are raised to the power `root`, and columns divided by their spread to the power `lift`.
    """
    X = unit_rows(np.sign(X) * np.abs(X) ** root if _has_magnitudes(X) else X)
    spread = X.std(axis=0)
    if spread.any():
        X = unit_rows(X / (spread + 0.1 * spread.mean()) ** lift)
    return directions(_damp_weak_components(X, halved))


def _has_magnitudes(X: np.ndarray) -> bool:
    """Whether zero means "absent" in X, so that a root makes sense."""
    return bool(np.mean(X < 0) < 0.1)


def _damp_weak_components(X: np.ndarray, halved: int) -> np.ndarray:
    """Principal components under a Wiener filter that takes the `halved`th for the noise level."""
    step = len(X) // _LARGEST_GRAM + 1 if min(X.shape) > _LARGEST_GRAM else 1
    _, s, basis = thin_svd(X[::step])
    if len(s) <= FEW_COLUMNS:
        return X
    power = s[:_KEPT_COMPONENTS] ** 2
    noise = power[:halved][-1] + 1e-3 * power[1]
    return X @ (basis[:, : len(power)] * (power / (power + noise)))
