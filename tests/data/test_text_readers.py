import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import dump_svmlight_file

from hdabench import InputError
from hdabench.readers import delimited, read_table

CLEAN = "a,b,label\n0.5,1234,cat\n-2.25,7,NA\n3,0,\n"
X, LABELS = [[0.5, 1234], [-2.25, 7], [3, 0]], ["cat", "NA", ""]


def read(folder, content, label=None, name="file.CSV"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(folder / name, label)


VARIATIONS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "tabs and CRLF": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "notes that name a label": "Target,EGFR\n" + "# a note\n" * 10 + CLEAN,
    "invisible characters": CLEAN.replace("cat", "\u200bcat\0"),
    "two index columns": ",,a,b,label\n1,7,0.5,1234,cat\n1,8,-2.25,7,NA\n2,9,3,0,\n",
    "empty column through pandas": CLEAN.replace("\n", ",\n").replace("l,", "l,Unnamed: 3"),
    "a time in the title": "Exported 12:30 today\n" + CLEAN,
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "semicolons and points": CLEAN.replace(",", ";"),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("-2.25", '"-2,25"'),
    "thousands commas": CLEAN.replace("1234", '"1,234"'),
    "thousands points": "a;b;label\n0,5;1.234;cat\n−2,25;7;NA\n3;0;\n",
    "thousands spaces": CLEAN.replace("1234", "1\u00a0234"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "rows of spaces": CLEAN.replace("\n", "\n  \n"),
    "title": 'Samples by class\n"Exported, 2020",,\n\n' + CLEAN,
    "title that is a label's name": "Target,,\n" + CLEAN,
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in the body": CLEAN.replace("cat", "cat,,"),
    "trailing delimiter in the header": CLEAN.replace("label", "label,"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": 'a, b, "LABEL"\n0.5, 1234, "cat"\n-2.25, 7, "NA"\n3, 0, ""\n',
    "spaces": '# a b y\n0.5  1234 cat\n-2.25 7 NA\n3 +0 ""\n',
    "pandas index": ",a,b,label\n7,0.5,1234,cat\n8,-2.25,7,NA\n9,3,0,\n",
    "index twice": ",Unnamed: 0,0,1,Class\n0,7,0.5,1234,cat\n1,8,-2.25,7,NA\n2,9,3,0,\n",
    "identifiers": "Sample ID,a,label,b,id\nx,0.5,cat,1234,4\ny,-2.25,NA,7,9\nz,3,,0,2\n",
    "header on two lines": CLEAN.replace("a,b", '"a\n(cm)",b'),
}


@pytest.mark.parametrize("name", VARIATIONS)
def test_variations_read_as_the_clean_file(tmp_path, name):
    table = read(tmp_path, VARIATIONS[name])
    assert (table.X.tolist(), table.labels.tolist()) == (X, LABELS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CLEAN.replace("7", ""), "row 2 (line 5), column 'b': the value is missing"),
        (CLEAN.replace("7", "NA"), "row 2 (line 3), column 'b': the value is missing"),
        (CLEAN.replace("7", "-inf"), "row 2 (line 3), column 'b': the value is infinite"),
        (CLEAN.replace("7", "1e999"), "column 'b': the value is infinite"),
        (CLEAN.replace("7", "7%").replace("\n3", "\nx"), "row 2 (line 3), column 'b': '7%' is not"),
        (CLEAN.replace("7", '"7,5"'), "'7,5' is not a plain number"),
        ("a;b;y\n0,5;1.25;u\n", "'1.25' has a decimal point"),
        ("a;b;y\n1.234;7;u\n", "'1.234' could be a fraction or thousands"),
        ('a,b,y\n"1,234",7,u\n', "'1,234' could be a fraction or thousands"),
        (CLEAN.replace(".", ","), "row 1 (line 2) has 4 cells, but the header on line 1 has 3"),
        (CLEAN.replace("3,0,", "3,0"), "row 3 (line 4) has 2 cells"),
        (CLEAN + CLEAN, "row 4 (line 5), column 'a': 'a' is not"),
        (CLEAN.replace("cat", '"cat'), "the label runs over several lines"),
        ("1,2,cat\n3,4,dog\n", "seems to have no header"),
        ("1,2,n\n3,4,y\n5,6,y\n", "may be no header"),
        ("a,b,lable\n1,2,3\n", "Did you mean 'lable'?"),
        ("x,y,label\n1,2,3\n", "2 columns that could be the label: 'y', 'label'"),
        ("a,,label\n1,2,3\n", "column 2 has values but no name"),
        ("subject_id,a,y\n1,2,u\n1,3,v\n", "'subject_id' is named like an identifier"),
        ("n,a,y\n" + "".join(f"{i},5,u\n" for i in range(9)), "column 'n' counts the rows"),
        ("a,b,label\n", "no rows of data"),
        (",label\n0,u\n", "no feature columns"),
        ("", "holds no table"),
        (CLEAN.replace("cat", "café").encode("cp1252"), "line 2: this is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
        (CLEAN + "Source: a lab\n", "row 4 (line 5) has 1 cells"),
        ("label,1,2,1\na,1,2,3\nb,4,5,6\n", "each sample is a column"),
        (",0,1,2\na,1,2,3\nlabel,u,v,u\n", "each sample is a column"),
        pytest.param(
            'a,b,y\n1,2,u\n1,"2,u\n' + "1,2,u\n" * 30_000,
            "after line 2: a cell has over",
            id="open",
        ),
    ],
)
def test_messages_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"file.CSV.*{re.escape(message)}") as raised:
        read(tmp_path, content)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("My data\n1 1:2\n", "row 1 (line 1): 'data' is not INDEX:VALUE"),
        ("# nothing\n", "no rows of data"),
        ("1\n2\n", "no feature columns"),
        ("1 1:2\n\n2 3:x\n", "row 2 (line 3): '3:x' is not INDEX:VALUE"),
        ("1 1:2 4:nan\n", "row 1 (line 1), column 4: the value is missing"),
        ("1 0:2 4:inf\n", "row 1 (line 1), column 4: the value is infinite"),
        ("1 4:1 1:2 4:3\n", "index 4 occurs twice"),
        (f"1 {10**20}:1\n", "at most 18 digits"),
    ],
)
def test_svmlight_messages(tmp_path, content, message):
    with pytest.raises(InputError, match=f"file.svm.*{re.escape(message)}"):
        read(tmp_path, content, name="file.svm")


def test_ignored_identifiers_are_named(tmp_path, caplog):
    read(tmp_path, VARIATIONS["pandas index"])
    assert not caplog.text
    read(tmp_path, VARIATIONS["identifiers"])
    assert "ignoring 'Sample ID', 'id' as identifiers" in caplog.text


def test_irregular_rows_keep_their_order_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_CELLS_PER_BATCH", 1)
    table = read(tmp_path, "a y\n" + "".join(f"{2 * i} u\n" for i in range(250)))
    assert table.X.ravel().tolist() == list(range(0, 500, 2))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b;y\n1,234;7,000;u\n", [1.234, 7]),
        ("a\tb\ty\n1.234\t7.000\tu\n", [1.234, 7]),
        ("a,b,y\n1.234,7,u\n", [1.234, 7]),
        ("a;b;y\n1.234.567,5;0;u\n", [1234567.5, 0]),
        ("a,b,y\nTrue,FALSE,u\n", [1, 0]),
        ("index,b,y\n1.33,2,u\n", [1.33, 2]),
        ("valid,grid,y\n1,2,u\n", [1, 2]),
    ],
)
def test_numbers(tmp_path, content, expected):
    assert read(tmp_path, content).X.tolist() == [expected]


def test_a_named_label_frees_the_usual_names(tmp_path):
    table = read(tmp_path, "x,y,Kind\n1,2,007\n", label="kind")
    assert (table.X.tolist(), table.labels.tolist()) == ([[1, 2]], ["007"])


def test_a_line_longer_than_the_csv_modules_cell_limit(tmp_path):
    values = np.random.default_rng(0).random((2, 8000))
    text = pd.DataFrame(values).assign(label=["u", "v"]).to_csv()
    assert np.array_equal(read(tmp_path, text).X, values)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    values=arrays(float, (3, 2), elements=st.floats(allow_nan=False, allow_infinity=False)),
    labels=st.lists(st.text('ab,;|"é0 ', max_size=5).map(str.strip), min_size=3, max_size=3),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
    index=st.booleans(),
)
def test_what_pandas_writes_is_read_exactly(tmp_path_factory, values, labels, marks, index):
    frame = pd.DataFrame(values).assign(label=labels)
    text = frame.to_csv(sep=marks[0], decimal=marks[1], index=index)
    table = read(tmp_path_factory.getbasetemp(), text)
    assert (table.X.tolist(), table.labels.tolist()) == (values.tolist(), labels)


@pytest.mark.parametrize("zero_based", [False, True])
def test_what_scikit_learn_writes_as_svmlight(tmp_path, zero_based):
    values, file = np.array([[0, 0, 0], [1.5, 0, -2e-9], [0, 3, 0]]), io.BytesIO()
    dump_svmlight_file(values, [1, -1, 1], file, zero_based=zero_based, comment="a: b, c")
    table = read(tmp_path, file.getvalue(), name="train.txt")
    assert np.array_equal(table.X.toarray(), values)
    assert table.labels.tolist() == ["1", "-1", "1"]


def test_svmlight_with_words_no_label_and_hashed_indices(tmp_path):
    text = f"C# qid:1 {2**40}:1 3:2 # a note\r\n\r\n 3:5\r\ncafé\r\n"
    table = read(tmp_path, text.encode("utf-8-sig"), name="train")
    assert table.X.toarray().tolist() == [[2, 1], [5, 0], [0, 0]]
    assert table.labels.tolist() == ["C#", "", "café"]
