"""One scale factor per domain, for methods whose step sizes and penalties assume unit rows."""

import numpy as np


def typical_row_length(X: np.ndarray) -> float:
    """The root mean square length of the non-zero rows: 1 for unit rows, and if there are none."""
    lengths = np.linalg.norm(X, axis=1)
    return float(np.sqrt(np.mean(lengths[lengths > 0] ** 2))) if lengths.any() else 1.0
