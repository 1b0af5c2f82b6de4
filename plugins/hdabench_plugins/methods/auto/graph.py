"""A Gaussian kernel, and the same kernel smoothed along a neighbour graph."""

import numpy as np
from scipy import linalg

from hdabench_plugins.methods.auto.views import FEW_COLUMNS
from hdabench_plugins.numerics.kernels import squared_distances
from hdabench_plugins.numerics.linear import unit_rows

_GAMMA = 0.45
_MOST_NEIGHBOURS = 25
_ANGLE_SHARE = 0.7
_ONE_WAY_WEIGHT = 0.02
_WALK = 0.85
_ROUNDING = 1e-5


def gaussian(distances: np.ndarray) -> np.ndarray:
    return np.exp(-_GAMMA * distances)


def kernel_pair(Z: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian kernel K of centred rows Z, and AKAᵀ, where A averages over random walks."""
    distances = squared_distances(Z)
    kernel = _normalized(gaussian(distances))
    # In many dimensions, angles about the mean keep central rows from neighbouring everybody.
    angle_share = _ANGLE_SHARE * min(Z.shape[1] / FEW_COLUMNS, 1)
    mixed = (1 - angle_share) * distances + angle_share * squared_distances(unit_rows(Z))
    per_class = len(Z) / n_classes
    neighbours = np.clip(min(2.3 * np.sqrt(per_class), per_class / 2), 1, _MOST_NEIGHBOURS)
    walks = _walk_averages(mutual_graph(mixed, round(neighbours)))
    return kernel, _normalized(walks @ kernel @ walks.T)


def mutual_graph(distances: np.ndarray, neighbours: int) -> np.ndarray:
    """Edge weights between near rows, all but zero unless each is near the other.

    Ties with the last neighbour count as neighbours, so the order of the rows is irrelevant.
    """
    to_others = distances.copy()
    np.fill_diagonal(to_others, np.inf)
    nearest = to_others.min(axis=1, keepdims=True)
    furthest = np.partition(to_others, neighbours - 1, axis=1)[:, [neighbours - 1]] + _ROUNDING
    reach = np.maximum(furthest - nearest, _ROUNDING)
    weights = np.exp(-3 * np.minimum((to_others - nearest) / reach, 1)) * (to_others <= furthest)
    return np.sqrt(weights * weights.T) + _ONE_WAY_WEIGHT * (weights + weights.T)


def _walk_averages(graph: np.ndarray) -> np.ndarray:
    """(I − αD^-½WD^-½)⁻¹ of Zhou et al. 2003, with rows that sum to one."""
    roots = np.sqrt(graph.sum(axis=1))
    system = np.eye(len(graph), dtype=graph.dtype) - _WALK * graph / np.outer(roots, roots)
    walks = linalg.inv(system, assume_a="pos")
    return walks / walks.sum(axis=1, keepdims=True)


def _normalized(kernel: np.ndarray) -> np.ndarray:
    """The kernel of the centred features, scaled to a mean diagonal of one."""
    means = kernel.mean(axis=0)
    kernel = kernel - means - means[:, None] + means.mean()
    return kernel / max(kernel.diagonal().mean(), _ROUNDING)
