"""The CPU time of `hdabench report` over 1,000 and over 10,000 stored runs.

    python -m benchmarks.report_scaling

One task is fitted. Its runs are then copied in SQL under other tasks' names, since MLflow would
need minutes to write them one by one.
"""

import csv
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.linear_model import RidgeClassifier

import hdabench
from hdabench.cli.report import report

TASK = "pixels:gradients"
RUNS_PER_TASK = 100


def fit_one_task(store: Path) -> None:
    methods = {f"ridge-{power}": RidgeClassifier(alpha=0.3**power) for power in range(9)}
    hdabench.run({"svm_t": "svm_t", **methods}, store=store, jobs=1, progress=False)


def copy_task(store: Path, numbers: range) -> None:
    """Add a copy of the fitted task's runs for each of `numbers`, with their own ids and keys."""
    with closing(sqlite3.connect(store / "mlflow.db")) as database, database:
        query = "SELECT run_uuid FROM params WHERE key = 'task' AND value = ?"
        ids = [run_id for (run_id,) in database.execute(query, [TASK])]
        for table in ("runs", "tags", "params", "metrics", "latest_metrics"):
            query = f"SELECT * FROM {table} WHERE run_uuid = ?"
            rows = [(i, row) for i in ids for row in database.execute(query, [i])]
            database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0][1]))})",
                ([_renamed(value, i, n) for value in row] for n in numbers for i, row in rows),
            )
    for run_id, number in ((run_id, number) for run_id in ids for number in numbers):
        folder = store / "artifacts"
        shutil.copytree(folder / run_id, folder / _renamed(run_id, run_id, number))


def _renamed(value, run_id: str, number: int):
    if not isinstance(value, str):
        return value
    value = value.replace(run_id, f"{number:04}{run_id[4:]}").replace(TASK, f"{TASK}{number}")
    return value.replace('"key": "', f'"key": "{number}')


def timed_report(store: Path, output: Path) -> float:
    start = time.process_time()
    report(output=output, store=str(store))
    return time.process_time() - start


def main() -> None:
    with TemporaryDirectory() as folder:
        store, table, page = (Path(folder, name) for name in ("store", "r.csv", "r.md"))
        fit_one_task(store)
        timed_report(store, page)  # so that no timing includes imports
        seconds, tasks = [], 1
        for runs in (1000, 10_000):
            copy_task(store, range(tasks, runs // RUNS_PER_TASK))
            tasks = runs // RUNS_PER_TASK
            seconds.append([timed_report(store, output) for output in (table, page)])
            rows = csv.DictReader(table.read_text(encoding="utf-8").splitlines())
            found = sum(int(row["splits_ok"]) for row in rows)
            assert found == runs
            print("{} runs: CSV {:.1f} s, Markdown {:.1f} s".format(found, *seconds[-1]))
        ratios = (large / small for small, large in zip(*seconds, strict=True))
        print("Ratio: CSV {:.1f}, Markdown {:.1f}".format(*ratios))


if __name__ == "__main__":
    main()
