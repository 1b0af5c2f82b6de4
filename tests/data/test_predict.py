import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from hdabench import InputError, NotApplicable
from hdabench.cli.predict import predict
from hdabench.synthetic import easy_problem

PROBE = """
import hdabench

class Probe(hdabench.Method):
    preprocess = "none"
    random_state: int = 0

    def fit_predict(self, problem):
        print("chatter")
        raise RuntimeError(f"seed {self.random_state}, scaled {problem.X_source.max() > 1}")
"""


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_files(names=("a", "b", "c")):
    """Source and target files, the unlabelled rows scattered; and the output to expect."""
    problem, y_test = easy_problem(noise=0.05)
    names = np.array(names, dtype=object)
    pd.DataFrame(9 * problem.X_source).assign(y=names[problem.y_source]).to_csv("s.csv")
    order = np.random.default_rng(0).permutation(len(problem.features.target))
    truth = names[np.concatenate([problem.y_target, y_test])][order]
    hidden = order >= len(problem.y_target)
    target = pd.DataFrame(problem.features.target[order])
    target.assign(y=np.where(hidden, "", truth)).to_csv("t.csv", index=False)
    return "row,label\n" + "".join(f"{row + 1},{truth[row]}\n" for row in np.flatnonzero(hidden))


def run(*options, method="svm_t", target="t.csv"):
    app = typer.Typer()
    app.command()(predict)
    arguments = ["--source", "s.csv", "--target", target, "--method", method, *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("names", [("NA", "None", "émeu"), ("007", "+1", "-1"), ("10", "2", "-3")])
def test_labels_come_back_as_written_in_file_order(tmp_path, names):
    expected = write_files(names)
    assert run("--output", "out.csv", "--set", "svm_t.C=10").exit_code == 0
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == expected
    assert run().stdout == expected


def test_a_formula_stays_text():
    expected = write_files(("=1+1", "b", "c"))
    assert run().stdout == expected.replace("=", "'=")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--output", "./t.csv"], "also an input"),
        (["--output", "absent/out.csv"], "cannot be written"),
        (["--output", "probe.py"], "also an input"),
        (["--output", "s.csv/out.csv"], "cannot be written"),
        (["--output", "."], "is a folder"),
        (["--set", "kmf.k=3"], "Unknown method"),
        (["--preprocess", "unti"], "Did you mean 'unit'"),
        (["--target-label", "kind"], "no column named 'kind'"),
    ],
)
def test_bad_options_stop_before_the_fit(tmp_path, options, message):
    write_files()
    (tmp_path / "probe.py").write_text(PROBE)
    with pytest.raises(InputError, match=message):
        run(*options, method="probe.py:Probe")


@pytest.mark.parametrize(
    ("options", "seen"),
    [
        ([], "seed 0, scaled True"),
        (["--seed", "4", "--preprocess", "unit"], "seed 4, scaled False"),
    ],
)
def test_a_failing_method_reports_its_seed_and_preprocessing(tmp_path, options, seen):
    write_files()
    (tmp_path / "probe.py").write_text(PROBE)
    (tmp_path / "out.csv").write_text("earlier")
    result = run("--output", "out.csv", *options, method="probe.py:Probe")
    assert (result.exit_code, seen in result.stderr, result.stdout) == (1, True, "")
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_targets_with_all_or_no_labels():
    write_files()
    with pytest.raises(InputError, match="Every row of s.csv has a label"):
        run(target="s.csv")
    pd.read_csv("t.csv").assign(y="").to_csv("t.csv")
    with pytest.raises(NotApplicable, match="needs labelled target rows"):
        run()
