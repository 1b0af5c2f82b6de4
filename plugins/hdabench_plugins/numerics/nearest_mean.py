"""The nearest-class-mean classifier that follows a projection of both domains."""

import numpy as np

from hdabench_plugins.numerics.kernels import squared_distances
from hdabench_plugins.numerics.linear import one_hot, unit_rows


class NearestMean:
    """Centres points, scales them to unit length, and compares them with unit class means."""

    def __init__(self, points: np.ndarray, codes: np.ndarray) -> None:
        self.centre = points.mean(axis=0)
        self.means = unit_rows(one_hot(codes, codes.max() + 1).T @ unit_rows(points - self.centre))

    def scores(self, points: np.ndarray) -> np.ndarray:
        """Minus the distance from each point to each class's mean."""
        return -np.sqrt(squared_distances(unit_rows(points - self.centre), self.means))
