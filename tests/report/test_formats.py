import csv
import html
import io
import re
import shutil
import statistics
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt

from hdabench.report.analysis import analyse
from hdabench.report.build import render
from hdabench.report.figures import confusion, draw_figures
from hdabench.report.grouping import Cell
from hdabench.report.published import published_tables
from hdabench.report.scoring import Reader
from hdabench.result import Protocol
from tests.report.fakes import HOSTILE, METHODS, TASKS, fake_results, large_study, lost, paper_study

TWO_DATASETS = [*TASKS[:4], *TASKS[-2:]]


def report(results, form="markdown"):
    return render(analyse(results), form)


def tables(markdown):
    """Each table's entries, by the row's name and the header, as a Markdown reader shows them."""
    page = MarkdownIt().enable("table").render(markdown).replace("\N{NO-BREAK SPACE}", " ")
    found = []
    for table in re.findall("<table>(.*?)</table>", page, re.DOTALL):
        head, *rows = (
            [html.unescape(text) for text in re.findall(r"<t[hd]\b.*?>(.*)</t[hd]>", row)]
            for row in table.split("</tr>")[:-1]
        )
        found.append({row[0]: dict(zip(head, row, strict=True)) for row in rows})
    return found


def mean(results, **wanted):
    wanted = {"source": "real"} | wanted
    chosen = (r for r in results if all(getattr(r, k) == value for k, value in wanted.items()))
    return 100 * statistics.mean(result.metrics["accuracy"] for result in chosen)


def hostile_study():
    return [
        result
        for name in HOSTILE
        for task in HOSTILE[:2]
        for result in fake_results(name, 0.5, task=task, dataset=task, splits=2, command=name)
    ]


def test_the_headline_averages_datasets_without_a_test():
    results = large_study(["svm_t", "kmf"], TWO_DATASETS)
    headline, mfeat, office, *_ = tables(report(results))
    gains = [
        mean(results, method="kmf", dataset=name) - mean(results, method="svm_t", dataset=name)
        for name in ("mfeat", "office-caltech")
    ]
    assert headline["kmf"]["mean gain over svm_t"] == f"{statistics.mean(gains):+.1f}"
    assert headline["kmf"]["mfeat"].startswith(f"{gains[0]:+.1f}")
    assert office["kmf"]["gain over svm_t"].startswith(f"{gains[1]:+.1f} [")
    assert mfeat["kmf"]["mean"] == f"{mean(results, method='kmf', dataset='mfeat'):.1f}"
    assert mfeat["svm_t"]["gain over noise"] == "0"


def test_partial_methods_are_marked_and_come_last():
    results = large_study(["dama", "ssan", "stn", "svm_t", "kmf"], TWO_DATASETS, splits=4)
    headline, _, office, *_ = tables(report(results))
    assert list(headline)[:2] == ["kmf", "svm_t"]
    coverage = {name: row["tasks"] for name, row in list(headline.items())[2:]}
    assert coverage == {"dama§": "5/6", "ssan§": "3/6", "stn§": "6/6 (n=2)"}
    for name in coverage:
        assert headline[name]["mean gain over svm_t"].endswith("§")
    assert headline["stn§"]["mean rank"] == "-"
    assert office["dama§"]["mean"] == office["ssan§"]["mean"] == "- (3/4 tasks)"
    assert office["stn§"]["mean"].endswith("(n=2)")


def test_a_control_on_fewer_splits_is_marked():
    results = fake_results("kmf", 0.6) + fake_results("kmf", 0.5, source="noise", splits=3)
    assert tables(report(results))[0]["kmf"]["gain over noise"].endswith("(n=3)")


def test_the_best_and_its_ties_are_marked_but_never_a_method_that_lost_splits():
    levels = {"best": 0.7, "close": 0.69, "svm_t": 0.4}
    results = [r for method, level in levels.items() for r in fake_results(method, level)]
    *lucky, last = fake_results("lucky", 0.99)
    rows = csv.DictReader(io.StringIO(report([*results, *lucky, lost(last)], "csv")))
    rows = {row["method"]: row for row in rows}
    standings = {method: row["standing"] for method, row in rows.items()}
    assert standings == {"best": "best", "close": "tied", "svm_t": "", "lucky": ""}
    assert (rows["lucky"]["splits_failed"], rows["lucky"]["gain_over_baseline_p"]) == ("1", "")
    assert 100 * float(rows["best"]["mean"]) == pytest.approx(mean(results, method="best"))


@pytest.mark.parametrize("form", ["text", "markdown", "latex", "csv", "html"])
@pytest.mark.parametrize("datasets", ["a", "ab"])
def test_a_store_without_one_answer_is_reported(form, datasets):
    results = [lost(r) for name in datasets for r in fake_results("kmf", 0.5, dataset=name)]
    analyses = analyse(results)
    assert "failed" in render(analyses, form, draw_figures(analyses, Reader()))


def test_published_figures_need_the_same_counts():
    def published(task, *counts):
        fields = {"dataset": "office-caltech", "task": task, "protocol": Protocol(*counts)}
        results = fake_results("svm_t", 0.5, splits=2, **fields)
        return [table["SVM_t"][task] for table in tables(report(results))[1:]], mean(results)

    figures, ours = published("dslr-decaf6:webcam-surf", 5, 3)
    assert figures == [f"57.3 (ours {ours:.1f})"]
    assert not published("dslr-decaf6:webcam-surf", 20, 3)[0]
    assert not published("webcam-decaf6:dslr-surf", 20, 5)[0]
    for table in published_tables():
        assert {len(figures) for figures in table.accuracy.values()} == {len(table.methods)}


def test_names_stay_text():
    results = hostile_study()
    assert {name.rstrip("§") for name in tables(report(results))[0]} == set(HOSTILE)
    page = report(results, "html")
    assert "<i>" not in page and all(name in html.unescape(page) for name in HOSTILE)
    methods = {row["method"] for row in csv.DictReader(io.StringIO(report(results, "csv")))}
    assert methods == {name.replace("=", "'=") for name in HOSTILE}
    assert r"a\_b \& \textless{}i\textgreater{} &" in report(results, "latex")


def test_confusion_counts_every_split():
    from sklearn.metrics import confusion_matrix

    results = fake_results("m", 0.6, splits=3)
    shares, classes = confusion(Cell(results, "accuracy"), Reader())
    y_true, y_pred = np.hstack([[r.predictions.y_true, r.predictions.y_pred] for r in results])
    assert classes == list("01234")
    np.testing.assert_allclose(shares, 100 * confusion_matrix(y_true, y_pred, normalize="true"))


@pytest.mark.slow
def test_every_figure_is_written_without_colour(tmp_path):
    from matplotlib.image import imread

    results = large_study(METHODS[:3], TASKS[:2], splits=3) + paper_study()
    results += [replace(result, tune="oracle") for result in hostile_study()]
    draw_figures(analyse(results), Reader(), tmp_path)
    kinds = {file.stem.split("-")[0] for file in tmp_path.glob("*.pdf")}
    assert kinds == {"gain", "ranks", "time", "confusion", "convergence", "sweep", "labels"}
    for file in tmp_path.glob("*.pdf"):
        assert not np.ptp(imread(file.with_suffix(".png"))[..., :3], axis=2).any()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize(
    "study",
    [
        lambda: large_study(METHODS[:3], TASKS[:1]),
        lambda: large_study(splits=3),
        lambda: hostile_study() + fake_results("é 中 “q”", 0.5, tune="oracle"),
    ],
    ids=["3x1", "15x20", "names"],
)
def test_latex_compiles_within_the_margins(study, tmp_path):
    (tmp_path / "report.tex").write_text(report(study(), "latex"), encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


@pytest.mark.slow
def test_the_page_needs_no_other_file_and_fits_a_phone(page, tmp_path):
    analyses = analyse(large_study(METHODS[:3], TWO_DATASETS, splits=3) + hostile_study())
    file = tmp_path / "report.html"
    file.write_text(render(analyses, "html", draw_figures(analyses, Reader())), encoding="utf-8")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(file.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert widths and all(widths)
    assert all(name in page.inner_text("main") for name in HOSTILE)
