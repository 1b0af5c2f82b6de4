import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import hdabench
from hdabench.store import Store
from tests.support import Blobs, Ridge


def test_every_split_is_a_row_and_an_mlflow_run(run, store, tmp_path):
    frame = run(["svm_t", Ridge(alpha=0.5)], output=tmp_path / "out.csv")
    assert list(frame.method) == ["svm_t", "Ridge"] * 2
    assert list(frame.split) == [0, 0, 1, 1]
    assert set(frame.status) == {"ok"} and set(frame.source) == {"real"}
    assert json.loads(frame.params[1])["alpha"] == 0.5
    with (tmp_path / "out.csv").open() as file:
        assert [float(row["accuracy"]) for row in csv.DictReader(file)] == list(frame.accuracy)

    opened, labels = Store(store), Blobs().load("narrow").y
    stored = {result.run_id: result for result in opened.current_results()}
    for row in frame.itertuples():
        data = opened.client.get_run(row.run_id).data
        assert data.metrics["accuracy"] == row.accuracy
        assert (data.params["method"], data.params["preprocess"]) == (row.method, "unit")
        predictions = opened.predictions(stored[row.run_id])
        assert np.mean(labels[predictions.rows] == predictions.y_pred) == row.accuracy
        assert stored[row.run_id].versions["numpy"] == np.__version__


def test_results_depend_on_neither_company_nor_workers(run):
    methods = [Ridge(), RandomForestClassifier(n_estimators=3)]
    alone = run(methods[:1], splits=4, experiment="alone")
    one = run(methods, splits=4, experiment="one")
    two = run(methods[::-1], splits=4, experiment="two", jobs=2, own_workers=True)
    assert list(one[one.method == "Ridge"].macro_f1) == list(alone.macro_f1)
    one, two = (frame.sort_values(["method", "split"]) for frame in (one, two))
    assert list(one.macro_f1) == list(two.macro_f1)
    assert alone.params.nunique() == 4  # a seed for each split


def test_controls_share_the_splits_and_spare_target_only_methods(run):
    frame = run(["svm_t", Ridge()], controls=True, splits=1)
    assert list(frame.source) == ["real", "real", "noise", "permuted", "shuffled"]
    assert frame[frame.method == "Ridge"].macro_f1.nunique() == 1  # it ignores the source


def test_a_method_that_needs_its_source_loses_under_the_controls(run):
    class CopiesTheSource(hdabench.Method):
        def fit_predict(self, problem):
            return problem.y_source[(problem.X_unlabeled @ problem.X_source.T).argmax(axis=1)]

    frame = run([CopiesTheSource], tasks="wide:wide", controls=True, splits=4)
    means = frame.groupby("source").accuracy.mean()
    assert means["real"] > means.drop("real").max() + 0.2


def test_missing_pairs_skip_and_present_ones_arrive(run):
    class Paired(Ridge):
        needs_pairs = True

        def fit_predict(self, problem):
            assert problem.pairs_source.shape == (5, 10) and problem.pairs_target.shape == (5, 6)
            return super().fit_predict(problem)

    frame = run([Paired], tasks=["wide:narrow", "other:narrow"], pairs=5, splits=1)
    assert list(frame.status) == ["ok", "skipped"]
    assert "pairs" in frame.reason[1]


def test_awkward_names_stay_text(run, store, tmp_path):
    names = ["a_b & <i>", "=1+1", "it's"]
    options = {"experiment": 'it\'s "x"', "splits": 1, "output": tmp_path / "out.csv"}
    first, again = (run(dict.fromkeys(names, "svm_t"), **options) for _ in range(2))
    assert list(first.method) == names and list(first.run_id) == list(again.run_id)
    assert {r.method for r in Store(store, options["experiment"]).current_results()} == set(names)
    with options["output"].open() as file:
        assert [row["method"] for row in csv.DictReader(file)] == ["a_b & <i>", "'=1+1", "it's"]


def test_plugins_can_be_registered_in_process(run):
    class Errors(hdabench.Metric):
        def score(self, y_true, y_pred):
            return np.mean(y_true != y_pred)

    class Plugins:
        @hdabench.hookimpl
        def hdabench_add_plugins(self, kind):
            offered = {"method": {"r": Ridge}, "dataset": {"b": Blobs}, "metric": {"e@1": Errors}}
            return offered[kind]

    hdabench.register(plugins := Plugins())
    try:
        frame = run("r", dataset="b")
    finally:
        hdabench.unregister(plugins)
    assert list(frame["e@1"] + frame.accuracy) == pytest.approx([1, 1])


def test_plugins_load_after_dask_is_imported():
    pytest.importorskip("distributed")
    code = "import distributed, hdabench; hdabench.load_method('svm_t')"
    subprocess.run([sys.executable, "-c", code], check=True)
