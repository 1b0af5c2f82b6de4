"""Results with invented predictions, so that reports can be tested without fitting anything."""

import zlib

import numpy as np

from hdabench import load_dataset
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


METHODS = [
    "svm_t",
    "labelprop_t",
    "cdls",
    "cdspp",
    "dama",
    "ddacl",
    "hfa",
    "jmea",
    "kmf",
    "mf",
    "mkmf",
    "scp",
    "shfa",
    "ssan",
    "stn",
    "auto",
    "dmmc",
    "logreg_t",
    "selftrain_t",
    "sft",
    "tnt",
]
_PLACES = ["amazon", "caltech", "dslr", "webcam"]
TASKS = [
    *(("office-caltech", f"{a}-decaf6:{b}-surf") for a in _PLACES for b in _PLACES),
    *(("mfeat", f"kar:{view}") for view in ("pix", "fou", "fac", "zer")),
]


def large_study(methods=METHODS[:15], tasks=TASKS, splits=10):
    """Several datasets and a noise control, with slow, broken and reconstructed methods."""
    results = []
    for number, (dataset, task) in enumerate(tasks):
        plugin = load_dataset(dataset)
        protocol = Protocol(*plugin.label_counts(*task.split(":")), plugin.test_rows)
        for method in methods:
            if method == "ssan" and number > 2:
                continue
            level = _rng(task).uniform(0.3, 0.8) + (method != "svm_t") * _rng(method).random() / 12
            fields = {
                "dataset": dataset,
                "task": task,
                "protocol": protocol,
                "splits": 2 if method == "stn" else splits,
                "fidelity": "reconstructed" if method == "scp" else "paper",
                "objective": tuple(50 + number * 9 + 99 / np.arange(1, 40)) * (method == "cdls"),
            }
            real = fake_results(method, level, **fields)
            results += [*real[:-1], lost(real[-1])] if (method, number) == ("dama", 1) else real
            if not method.endswith("_t"):
                level -= 0.04 * ("f" in method)
                results += fake_results(method, level, source="noise", **fields)
    return results


def paper_study():
    """A sweep, and runs that differ only in their number of target labels."""
    results = []
    for task, level in [("amazon-decaf6:amazon-surf", 0.5), ("kar:pix", 0.6)]:
        for step, value in enumerate([0, 0.001, 0.01, 0.1, 1, 10]):
            sweep = ("kmf", "mu", value)
            results += fake_results(f"kmf mu={value}", level + step / 90, task=task, sweep=sweep)
    for labels in (5, 10, 15, 20):
        for method, level in [("svm_t", 0.5), ("kmf", 0.56), ("cdls", 0.51)]:
            results += fake_results(method, level + labels / 99, protocol=Protocol(20, labels))
    return results
