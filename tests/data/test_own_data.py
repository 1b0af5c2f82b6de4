import re

import pytest

from hdabench import InputError
from hdabench.own_data import FileDataset


def files(folder, source, target):
    """Two files with the given labels, which are separated by commas."""
    for name, labels in {"s.csv": source, "t.csv": target}.items():
        rows = "".join(f"{2 * i},{label}\n" for i, label in enumerate(labels.split(",")))
        (folder / name).write_text(f"x,label\n{rows}", encoding="utf-8")
    return FileDataset(folder / "s.csv", folder / "t.csv")


@pytest.mark.parametrize(
    ("source", "target", "y_source", "y_target"),
    [
        ("0,1,", "1,,0", [0, 1], [1, 0]),
        ("1,2", "2.0,1.0,", ["1.0", "2.0"], ["2.0", "1.0"]),
        ("1,2,1.0", "2,1", [1, 2, 1], [2, 1]),
        ("7,8", "008,007", ["007", "008"], ["008", "007"]),
        ("7,007", "007,7", ["7", "007"], ["007", "7"]),
        ("1.1,1.10", "1.10,1.1", ["1.1", "1.10"], ["1.10", "1.1"]),
        ("1,-1", "+1,-1", ["+1", "-1"], ["+1", "-1"]),
        ("NA,EU,None", "None,NA,,EU", ["NA", "EU", "None"], ["None", "NA", "EU"]),
        ("cat,dog", "dog,NA,cat,?", ["cat", "dog"], ["dog", "cat"]),
        ("True,False", "FALSE,TRUE", ["TRUE", "FALSE"], ["FALSE", "TRUE"]),
        (" big  cat ,dog", "Big cat,dog", ["Big cat", "dog"], ["Big cat", "dog"]),
        ("1,NA,2", "1,2,nan,", [1, 2], [1, 2]),
        ("e\u0301,é,a", "é,a", ["é", "é", "a"], ["é", "a"]),
    ],
)
def test_labels_are_matched(tmp_path, source, target, y_source, y_target):
    dataset = files(tmp_path, source, target)
    assert dataset.load("source").y.tolist() == y_source
    assert dataset.load("target").y.tolist() == y_target


@pytest.mark.parametrize(
    ("labels", "notice"),
    [("a,A", "'a' and 'A' count as two classes"), ("a,NA", "'NA' counts as a class")],
)
def test_a_doubtful_class_in_both_files_stands_with_a_notice(tmp_path, caplog, labels, notice):
    assert files(tmp_path, labels, labels).load("target").y.tolist() == labels.split(",")
    assert notice in caplog.text


def test_unlabelled_rows_are_dropped(tmp_path):
    assert files(tmp_path, "a,b", "a,,b").load("target").X.tolist() == [[0], [4]]


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("a,b", "a,b,c", "t.csv, row 3 (line 4), column 'label': class 'c' is not in"),
        ("a,c,b", "a,b", "s.csv, row 2 (line 3), column 'label': class 'c' is not in"),
        ("horse,dog", "Hose,dog", "Did you mean 'horse'?"),
        ("cat,Cat,dog", "cat,dog", "'Cat' and 'cat' could be one class or two"),
        ("0,1,2", "1,2,3", "count its classes from 1 and the other from 0"),
        ("0,1", "0,1,-1", "leave the label empty"),
        ("a,b", "a,b,None", "class 'None' is not in"),
        ("a,b", "a,b,,NA", "class 'NA' is not in"),
        ("7,007,8", "7,8", "'007' and '7' could be one class or two"),
        ("a,a", "a,a", "has 1 class(es)"),
        ("a,b", ",", "t.csv has no labelled rows"),
        ("a,b", "a,b,a", "row 2 (line 3), column 'label': this is the only row of class 'b'"),
    ],
)
def test_messages_name_the_cause(tmp_path, source, target, message):
    with pytest.raises(InputError, match=re.escape(message)):
        files(tmp_path, source, target).label_counts("source", "target")


@pytest.mark.parametrize(("rows", "counts"), [(2, (2, 1)), (4, (4, 3)), (30, (20, 3))])
def test_label_counts_fit_the_smallest_class(tmp_path, rows, counts):
    labels = ",".join(["a"] * rows + ["b"] * 40)
    assert files(tmp_path, labels, labels).label_counts("source", "target") == counts
