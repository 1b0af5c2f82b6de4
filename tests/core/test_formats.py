"""Runs as released versions stored them. Never edit these: add the next format beside them."""

import json

import pytest

from hdabench import InputError
from hdabench.store import FORMAT, Store

RECORD_1 = """{"dataset": "Blobs", "task": "wide:narrow", "protocol": {"source_labels": 8,
"target_labels": 3, "test_rows": 1, "pairs": 0, "preprocess": "unit", "seed": 0}, "split": 0,
"source": "real", "method": "Ridge columns=4", "plugin": "Ridge", "sweep": ["Ridge", "columns", 4],
"fidelity": "original", "uses_source": true, "tune": "none", "trials": null,
"params": {"columns": 4}, "status": "ok", "reason": "", "metrics": {"accuracy": 1.0},
"fit_seconds": 0.25, "n_labeled": 9, "n_test": 2, "overlap": 0, "planned_splits": 1,
"command": "hdabench run", "versions": {"hdabench": "0.1.0"}, "data_hash": "a", "method_hash": "b",
"key": "c"}"""
PREDICTIONS_1 = """{"row": [81, 25], "label": ["cat", "ant"], "prediction": ["cat", "ant"],
"objective": [2.0, 1.0]}"""


def stored(folder, number):
    store = Store(folder)
    tags = {
        "hdabench.kind": "fit",
        "hdabench.format": str(number),
        "hdabench.record.0": RECORD_1[:200],
        "hdabench.record.1": RECORD_1[200:],
    }
    run_id = store.client.create_run(store.experiment_id, tags=tags).info.run_id
    store.client.log_text(run_id, PREDICTIONS_1, "predictions.json")
    store.client.set_terminated(run_id)
    return store


def test_format_1_opens_whole(store):
    opened = stored(store, 1)
    [result] = opened.current_results()
    read = vars(result) | {"protocol": vars(result.protocol), "sweep": list(result.sweep)}
    assert json.loads(RECORD_1).items() <= read.items()
    predictions = opened.predictions(result)
    assert predictions.rows.tolist() == [81, 25]
    assert predictions.y_true.tolist() == predictions.y_pred.tolist() == ["cat", "ant"]
    assert opened.objective(result) == (2.0, 1.0)


def test_a_later_format_asks_for_an_upgrade(store):
    with pytest.raises(InputError, match="newer hdabench"):
        stored(store, FORMAT + 1).current_results()
