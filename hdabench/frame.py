"""Results as a table, with one row per split and method."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hdabench.output import csv_text, write_text
from hdabench.result import Result

if TYPE_CHECKING:
    import pandas as pd

_BEFORE_METRICS = ["dataset", "task", "method", "split", "source", "status"]
_AFTER_PROTOCOL = ["tune", "trials", "fidelity", "n_test", "overlap", "reason", "run_id"]


def to_frame(results: Sequence[Result]) -> "pd.DataFrame":
    import pandas as pd

    numbers = dict.fromkeys([*_metric_names(results), "fit_seconds"], float)
    return pd.DataFrame(_rows(results)).astype(numbers)


def write_csv(results: Sequence[Result], output: Path) -> None:
    rows = _rows(results)
    write_text(output, csv_text([rows[0].keys(), *(row.values() for row in rows)]))


def _metric_names(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(["accuracy", *(name for r in results for name in r.metrics)]))


def _rows(results: Sequence[Result]) -> list[dict[str, Any]]:
    metrics = _metric_names(results)
    return [
        {name: getattr(result, name) for name in _BEFORE_METRICS}
        | {name: result.metrics.get(name) for name in metrics}
        | {"fit_seconds": result.fit_seconds, "params": json.dumps(result.params)}
        | vars(result.protocol)
        | {name: getattr(result, name) for name in _AFTER_PROTOCOL}
        for result in results
    ]
