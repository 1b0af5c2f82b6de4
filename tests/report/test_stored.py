"""`hdabench report` on stores that real runs wrote."""

import csv
import io

import numpy as np
import pytest

import hdabench
from hdabench import tracking
from hdabench.report.summary_runs import REPORT, refresh_summaries
from hdabench.store import Store
from tests.report.fakes import HOSTILE
from tests.support import Blobs, Ridge, invoke


class TargetOnly(Ridge):
    uses_source = False


class SourceCentroids(hdabench.Method):
    """Needs the source's content: it never reads the target's labels."""

    def fit_predict(self, problem):
        means = [problem.X_source[problem.y_source == c].mean(axis=0) for c in problem.classes]
        return problem.classes[np.argmax(problem.X_unlabeled @ np.transpose(means), axis=1)]


class Twins(Blobs):
    """Two samples of one distribution."""

    tasks = ["wide:other"]

    def load(self, domain):
        codes = np.repeat(np.arange(6), 40)
        noise = np.random.default_rng(self.domains.index(domain)).normal(size=(240, 6))
        return hdabench.Domain(4 * np.eye(6)[codes] + noise, codes)


class Broken(hdabench.Method):
    def fit_predict(self, problem):
        raise RuntimeError("no luck")


class Paired(Ridge):
    needs_pairs = True


class Errors(hdabench.Metric):
    higher_is_better = False

    def score(self, y_true, y_pred):
        return np.sum(y_true != y_pred)

    @hdabench.hookimpl
    def hdabench_add_plugins(self, kind):
        return {"errors": Errors} if kind == "metric" else None


def report(store, *arguments):
    done = invoke("report", "--store", store, *arguments)
    assert done.exit_code == 0, done.exception
    return done.stdout


def rows(store, *arguments):
    found = csv.DictReader(io.StringIO(report(store, "--format", "csv", *arguments)))
    return {row["method"]: row for row in found if row["source"] == "real"}


def test_controls_tell_a_method_that_needs_the_source_from_one_that_ignores_it(run, store):
    methods = {"svm_t": TargetOnly(), "ignores": Ridge(), "needs": SourceCentroids()}
    run(methods, dataset=Twins, splits=5, controls=True)
    found = rows(store)
    for control in ("noise", "permuted", "shuffled"):
        name = f"gain_over_{control}"
        for method in ("svm_t", "ignores"):
            assert {float(found[method][name + end]) for end in ("", "_low", "_high")} == {0}
        assert float(found["needs"][f"{name}_low"]) > 0.3
    text = report(store, "--format", "markdown")
    assert "The source's content helped needs:" in text
    assert "The source's content did not help ignores:" in text


def test_a_later_metric_and_time_are_reported_without_refitting(run, store, events):
    frame = run({"svm_t": TargetOnly(), "blind": Ridge(columns=1)}, splits=3)
    events.take()
    hdabench.register(plugin := Errors())
    try:
        found = rows(store, "--metric", "errors")
    finally:
        hdabench.unregister(plugin)
    errors = ((1 - frame.accuracy) * frame.n_test).groupby(frame.method).mean()
    assert float(found["blind"]["mean"]) == pytest.approx(errors["blind"])
    assert found["svm_t"]["standing"] == "best"
    seconds = frame.groupby("method").fit_seconds.mean()
    found = rows(store, "--metric", "fit_seconds")
    assert found[seconds.idxmin()]["standing"] == "best"
    saved = seconds["svm_t"] - seconds["blind"]
    assert float(found["blind"]["gain_over_baseline"]) == pytest.approx(saved, abs=1e-9)
    assert not events.take()


def test_failures_and_selection_rules_are_shown_apart(run, store):
    run({"ridge": Ridge(), "broken": Broken(), "paired": Paired()})
    for rule in ("oracle", "paper"):
        run({"ridge": Ridge(columns=4)}, tune=rule)
    text = report(store, "--format", "markdown")
    for part in [
        "There are 3 comparisons",
        "broken: 2 splits failed. RuntimeError: no luck",
        "paired: 2 splits skipped.",
        "| ridge‡ |",
        "chosen once, on the first split of the first task",
    ]:
        assert part in text


@pytest.mark.slow
def test_the_page_comes_with_the_figures_of_sweeps_and_label_counts(run, store, tmp_path):
    swept = {"name": Ridge, "label": "swept", "sweep": {"alpha": [0.1, 10]}}
    run([{"name": TargetOnly, "label": "svm_t"}, swept], target_labels=[2, 4])
    report(store, "--output", tmp_path / "page.html")
    files = {file.name for file in (tmp_path / "page-figures").iterdir()}
    assert {"sweep-swept-alpha-blobs.pdf", "labels-wide-narrow.png"} <= files
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count("<img") == len(files) / 2


def test_hostile_names_survive_the_store_its_pages_and_the_filters(run, store, monkeypatch):
    monkeypatch.setattr(tracking, "_PAGE", 3)
    experiment = ["--experiment", HOSTILE[2]]
    run(dict.fromkeys(HOSTILE, Ridge()), experiment=HOSTILE[2])
    assert [row["splits_ok"] for row in rows(store, *experiment).values()] == ["2"] * len(HOSTILE)
    assert set(rows(store, *experiment, "--methods", "it's,=1+1")) == {"it's", "'=1+1"}
    assert set(summaries(Store(store, HOSTILE[2]))) == set(HOSTILE)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "pdf"], "Unknown format"),
        (["--output", "report.xyz"], "Give --format"),
        (["--metric", "acuracy"], "Did you mean 'accuracy'"),
        (["--methods", "rigde"], "Did you mean 'Ridge'"),
        (["--baseline", "svm"], "Unknown stored baseline"),
        (["--experiment", "other"], "Unknown experiment"),
    ],
)
def test_bad_input_is_one_line(run, store, arguments, message):
    run([Ridge()], splits=1)
    error = invoke("report", "--store", store, *arguments).exception
    assert isinstance(error, hdabench.InputError) and message in str(error)


def summaries(opened):
    refresh_summaries(opened, opened.current_results())
    runs = list(opened.search("tags.`hdabench.kind` = 'summary'"))
    by_method = {run.data.params["method"]: run for run in runs}
    assert len(by_method) == len(runs)
    return by_method


def test_summaries_follow_the_fits_and_are_never_counted_among_them(run, store):
    methods = {"svm_t": TargetOnly(), "ridge": Ridge(columns=2), "broken": Broken()}
    run(methods)
    before, opened = report(store), Store(store)
    first = summaries(opened)
    assert report(store) == before
    assert "accuracy" not in first["broken"].data.metrics
    assert summaries(opened)["ridge"].info.run_id == first["ridge"].info.run_id

    means = run(methods, splits=3).groupby("method").accuracy.mean()
    ridge = summaries(opened)["ridge"]
    assert ridge.data.metrics["accuracy"] == pytest.approx(means["ridge"])
    assert ridge.data.metrics["gain_over_baseline"] == pytest.approx(
        means["ridge"] - means["svm_t"]
    )
    assert f"{100 * means['ridge']:.1f}" in opened.read_file(ridge.info.run_id, REPORT)

    opened.client.update_run(ridge.info.run_id, "RUNNING")  # as if killed while writing it
    assert summaries(opened)["ridge"].info.run_id != ridge.info.run_id
