import re
from pathlib import Path

import pytest

from hdabench import InputError
from hdabench.config import load_experiment
from hdabench.plan import plan

FILE = """
dataset = "digits"
tasks = ["gradients:pixels"]
splits = 1
target_labels = [2, 4]
methods = [
    "svm_t",
    { name = "svm_t", label = "loose", params = { C = 0.1 } },
    { name = "svm_t", label = "swept", sweep = { C = [5, 50] } },
]
"""


@pytest.fixture
def cells(tmp_path):
    def cells(text, **flags):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8")
        return plan(load_experiment(tmp_path / "study.toml", flags)[0])

    return cells


def summary(cells):
    return [(c.blank.method, c.entrant.params["C"], c.blank.protocol.target_labels) for c in cells]


def test_labels_and_sweeps(cells):
    methods = [("svm_t", 1), ("loose", 0.1), ("swept C=5", 5), ("swept C=50", 50)]
    assert summary(cells(FILE)) == [(*method, count) for count in (2, 4) for method in methods]
    assert summary(cells("\ufeff" + FILE.replace("\n", "\r\n"))) == summary(cells(FILE))


def test_flags_override_the_file(cells):
    assert summary(cells(FILE, methods="loose", target_labels="3")) == [("loose", 0.1, 3)]
    changed = cells(FILE, methods="loose", target_labels=3, params={"loose": {"C": "9"}})
    assert summary(changed) == [("loose", 9, 3)]
    elsewhere = FILE.replace('"digits"', '"reuters"').replace("gradients:pixels", "en:fr")
    assert {cell.blank.task for cell in cells(elsewhere, dataset="digits")} == {"pixels:gradients"}


def test_parts_inherit_and_override(cells):
    text = 'methods = "svm_t"\nsplits = 1\n[[parts]]\ntarget_labels = 2\n[[parts]]\nsplits = 2'
    assert summary(cells(text)) == [("svm_t", 1, 2), ("svm_t", 1, 3), ("svm_t", 1, 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("splts = 3", r"study.toml: Unknown key 'splts'. Did you mean 'splits'\?"),
        ("[[parts]]\ndatset = 'x'", "Did you mean 'dataset'"),
        ("[[methods]]\nname = 'svm_t'\nparms = {}", "Did you mean 'params'"),
        ("[[methods]]\nlabel = 'x'", "needs the key 'name'"),
        ("methods = ['svm_t', 'svm_t']", "listed twice"),
        ("methods = 3", "not a method's name"),
        ("splits = 0", "splits cannot be 0"),
        ("tune = 'papr'", "Did you mean 'paper'"),
        ("splits = ", "must be TOML.*line 1|must be TOML.*end of document"),
        ("[[parts]]\njobs = 1", "above the first"),
        ("# nothing yet", "is empty"),
        (r'source = "data\new.csv"', "single quotes"),
        (r'source = "C:\Users\me.csv"', "single quotes"),
        (r'source = "data\my.csv"', "single quotes"),
    ],
)
def test_mistakes_are_named(cells, text, message):
    with pytest.raises(InputError, match=message):
        cells(text)


@pytest.mark.parametrize(
    "file", sorted((Path(__file__).parents[2] / "configs").glob("*.toml")), ids=lambda f: f.name
)
def test_every_shipped_file_plans_on_another_dataset(file):
    if re.search('"(tnt|stn)"', file.read_text(encoding="utf-8")):
        pytest.importorskip("torch")
    parts, _ = load_experiment(file, {"dataset": "digits", "splits": 1})
    assert {cell.blank.task for cell in plan(parts)} == {"pixels:gradients"}
