import os
import subprocess
import sys

import pytest

from hdabench import InputError
from hdabench.cli.options import parse_assignments
from tests.support import invoke, shell


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--methods kfm", "Did you mean 'kmf'?"),
        ("--dataset digit", "Did you mean 'digits'?"),
        (
            "--dataset office-caltech --tasks webcam-decaf:dslr-surf",
            "Did you mean 'webcam-decaf6'?",
        ),
        ("--tasks pixels", "SOURCE:TARGET"),
        ("--set kmf.gama=1", "Did you mean 'gamma'?"),
        ("--set kfm.k=1", "Did you mean 'kmf'?"),
        ("--set kmf.k=many", "kmf.k cannot be 'many'"),
        ("--set k=1", "METHOD.PARAM=VALUE"),
        ("--target-labels 500", "has 174 rows"),
        ("--source-labels 500", "Lower --source-labels"),
        ("--pairs 5000", "Lower --pairs"),
        ("--preprocess sqroot", "Did you mean 'sqrt'?"),
        ("--control nois", "Did you mean 'noise'?"),
        ("--tune split --target-labels 1", "two or more per class"),
        ("--trials 5", "Add --tune"),
        ("--splits 999999999", "splits cannot be"),
        ("--source a.csv", "both --source and --target"),
        ("--methods absent.py:Mine", "no file absent.py"),
        ("--output absent/out.csv", "cannot be written"),
        ("--output study.toml", "must be a CSV file"),
        ("--device cuda:99", "cuda:99"),
        ("absent.toml", "absent.toml cannot be read"),
    ],
)
def test_bad_input_is_one_line_before_any_fit(flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    error = invoke("run", *flags.split()).exception
    assert isinstance(error, InputError) and message in str(error) and "\n" not in str(error)
    assert not list(tmp_path.iterdir())


def test_values_of_set():
    texts = ["1", "1e-3", ".5", "None", "False", "ecoc", "1,2", "[0.1]"]
    values = [parse_assignments([f"m.p={text}"])["m"]["p"] for text in texts]
    assert values == [1, 0.001, 0.5, None, False, "ecoc", [1, 2], [0.1]]


def test_exit_status_and_table(tmp_path):
    (tmp_path / "bad.py").write_text("import hdabench\nclass Bad(hdabench.Method): pass")
    done = shell("run", "--methods", "bad.py:Bad,svm_t", "--splits", 2, cwd=tmp_path)
    assert done.returncode == 1 and "±" in done.stdout and "must define fit_predict" in done.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"bad.py", "hdabench-runs"}
    refused = shell("run", "--methods", "kfm", cwd=tmp_path)
    assert refused.returncode == 2 and len(refused.stderr.splitlines()) == 1


@pytest.mark.parametrize("argument", ["--help", "--version", "list"])
def test_light_commands_import_nothing_heavy(argument):
    arguments = [sys.executable, "-X", "importtime", "-m", "hdabench", argument]
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "sklearn", "mlflow", "pandas", "torch"}


def test_every_listed_plugin_is_described():
    rows = [line.split() for line in invoke("list").stdout.splitlines() if line.startswith(" ")]
    assert rows and all(len(words) > 3 for words in rows)


def test_broken_and_clashing_plugins_are_reported_and_harm_nothing(tmp_path):
    (tmp_path / "exploding.py").write_text("raise RuntimeError('no licence')")
    entries = {"one": "boom = exploding:X\nsvm_t = exploding:X\ntwin = a:B", "two": "twin = c:D"}
    for package, lines in entries.items():
        (folder := tmp_path / f"{package}-1.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1")
        (folder / "entry_points.txt").write_text(
            f"[hdabench.methods]\n{lines}\n{package}_gpu = a:B [absent_extra]"
        )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    listed = shell("list", "methods", env=environment)
    assert listed.returncode == 0
    for words in [
        "no licence",
        "svm_t of one is ignored",
        "both unusable",
        "pip install absent_extra",
    ]:
        assert words in listed.stdout
    assert shell("check", "svm_t", env=environment).returncode == 0
