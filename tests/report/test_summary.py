import io
import re
import statistics
import subprocess
import sys

import pytest
from rich.console import Console

import hdabench
from hdabench.report.grouping import comparisons
from hdabench.report.summary import print_summary
from hdabench.result import Protocol
from tests.report.fakes import HOSTILE, fake_results, lost


def summary(results, width=80):
    console = Console(file=io.StringIO(), width=width)
    print_summary(results, console)
    return console.file.getvalue()


def shown(results):
    scores = [100 * result.metrics["accuracy"] for result in results]
    return f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}"


def test_every_mean_is_shown_within_80_columns():
    cells = [
        fake_results(f"method_{m}", 0.3 + m / 40, task=f"webcam{t}-decaf6:dslr-surf", splits=2)
        for m in range(21)
        for t in range(9)
    ]
    text = summary([result for cell in cells for result in cell])
    assert max(map(len, text.splitlines())) <= 80
    assert len(re.findall(r"\d ± \d", text)) == len(cells)
    for cell in cells:
        assert re.search(rf"^{cell[0].method} .*{shown(cell)}", text, re.MULTILINE)


def test_protocol_and_marks_are_named():
    protocol = Protocol(20, 3, preprocess="sqrt")
    text = summary(
        fake_results("scp", 0.5, protocol=protocol, tune="oracle", fidelity="reconstructed"), 200
    )
    for part in ["10 splits", "20 source and 3 target", "sqrt", "ORACLE", "scp†‡", "† Reconstr"]:
        assert part in text


def test_lost_splits_are_counted_and_explained():
    flaky = fake_results("flaky", 0.9)
    results = [*flaky[:6], lost(flaky[6], reason="Out of [bold]memory")]
    results += [lost(result, "skipped", "Needs pairs.") for result in fake_results("sft", 0.5)]
    text = summary(results)
    assert f"{shown(flaky[:6])} (6/10)" in text
    assert "flaky: 1 split failed. Out of [bold]memory" in text
    assert "flaky: 3 splits missing." in text
    assert "sft: 10 splits skipped. Needs pairs." in text


def test_controls_have_their_own_rows():
    real, noise = fake_results("kmf", 0.8), fake_results("kmf", 0.4, source="noise")
    assert re.search(
        rf"kmf +{shown(real)} *\n  noise source +{shown(noise)}", summary(real + noise)
    )


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(name):
    assert summary(fake_results(name, 0.5, task=name, splits=1)).count(name) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"tune": "split"},
        {"trials": 5},
        {"protocol": Protocol(20, 5)},
        {"protocol": Protocol(10, 3)},
        {"protocol": Protocol(20, 3, test_rows=9)},
        {"protocol": Protocol(20, 3, pairs=9)},
        {"protocol": Protocol(20, 3, seed=1)},
        {"protocol": Protocol(20, 3, preprocess="sqrt")},
    ],
)
@pytest.mark.parametrize("task", ["a:b", "c:d"])
def test_unlike_runs_are_never_pooled(change, task):
    results = fake_results("m", 0.5, splits=1) + fake_results(
        "m", 0.5, splits=1, task=task, **change
    )
    assert len(comparisons(results)) == 2


class Uneven(hdabench.Dataset):
    def label_counts(self, source, target):
        return (5 if source == "small" else 20), 3

    @hdabench.hookimpl
    def hdabench_add_plugins(self, kind):
        return {"toy": Uneven} if kind == "dataset" else None


def test_default_counts_share_a_table_that_shows_them():
    results = fake_results("m", 0.5) + fake_results("m", 0.5, task="c:b")
    results += fake_results("m", 0.5, task="small:b", protocol=Protocol(5, 3))
    hdabench.register(plugin := Uneven())
    try:
        assert len(comparisons(results)) == 1
        assert "small:b: 10 splits with 5 source" in summary(results, 200)
    finally:
        hdabench.unregister(plugin)


def test_summary_imports_nothing_heavy():
    heavy = "{'matplotlib', 'mlflow', 'scipy', 'pandas'}"
    code = f"import sys, hdabench.report.summary; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
