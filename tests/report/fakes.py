"""Results with invented predictions, so that reports can be tested without fitting anything."""

import zlib

import numpy as np

from hdabench.result import Predictions, Protocol, Result

HOSTILE = ["a_b & <i>", "=1+1", "it's", "[b]$x^{2}%#|\\~`*"]


def _rng(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def fake_results(method, level, *, task="a:b", splits=10, source="real", rows=300, **fields):
    """A method that is right with probability `level`. Methods of one task share their splits."""
    fields = {
        "dataset": "toy",
        "protocol": Protocol(20, 3),
        "plugin": method,
        "uses_source": not method.endswith("_t"),
        "planned_splits": splits,
        "command": "hdabench run --methods all",
        "versions": {"hdabench": "0.1.0"},
        **fields,
    }
    results = []
    for split in range(splits):
        test = _rng(task, split).permutation(rows + 15)[:rows]
        own = _rng(task, split, method, source)
        # Most rows are equally hard for every method.
        luck = np.where(
            own.random(rows) < 0.8, _rng(task).random(rows + 15)[test], own.random(rows)
        )
        y_true = test % 5
        y_pred = np.where(luck < level, y_true, (y_true + own.integers(1, 5, rows)) % 5)
        measured = {
            "metrics": {"accuracy": float(np.mean(y_true == y_pred))},
            "predictions": Predictions(test, y_true.astype("U1"), y_pred.astype("U1")),
            "fit_seconds": 10 ** _rng(method).uniform(-2.5, 1.5),
            "n_labeled": 15,
            "n_test": rows,
        }
        results.append(
            Result(task=task, split=split, source=source, method=method, **measured | fields)
        )
    return results


def lost(result, status="failed", reason="It broke."):
    return Result(
        **vars(result) | {"status": status, "reason": reason, "metrics": {}, "predictions": None}
    )
