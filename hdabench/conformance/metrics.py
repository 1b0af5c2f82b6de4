"""The conformance checks of a metric."""

from collections.abc import Callable
from math import isclose, isfinite

import numpy as np

from hdabench.conformance.failure import require
from hdabench.metric import Metric

_TRUE = np.array(["ant", "ant", "ant", "bee", "bee", "cat"])
_POOR = np.array(["ant", "ant", "bee", "ant", "bee", "ant"])  # "cat" is never predicted


def finite_score(metric: Metric) -> None:
    require(
        isfinite(metric.score(_TRUE, _POOR)),
        "Return one finite number, also when a class is never predicted.",
    )


def direction(metric: Metric) -> None:
    gain = metric.score(_TRUE, _TRUE) - metric.score(_TRUE, _POOR)
    require(
        gain > 0 if metric.higher_is_better else gain < 0,
        "Perfect predictions do not score best. Check `higher_is_better`.",
    )


def row_order(metric: Metric) -> None:
    same = isclose(metric.score(_TRUE, _POOR), metric.score(_TRUE[::-1], _POOR[::-1]))
    require(same, "Reordering the rows changed the score. Treat all rows alike.")


CHECKS: dict[str, Callable[[Metric], None]] = {
    "finite score": finite_score,
    "direction": direction,
    "row order": row_order,
}
