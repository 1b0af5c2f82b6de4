"""The interface of a metric plugin."""

from typing import ClassVar

import numpy as np


class Metric:
    """A score for one split's predictions. Subclasses define `score`."""

    higher_is_better: ClassVar[bool] = True

    def score(self, y_true: np.ndarray, y_pred: np.ndarray) -> float:
        """Compare the test rows' labels with a method's. Both are given as strings."""
        raise NotImplementedError(f"{type(self).__name__} must define score(self, y_true, y_pred)")
