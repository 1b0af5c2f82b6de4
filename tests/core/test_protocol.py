import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from hdabench.preprocessing import preprocess
from hdabench.protocol import LoadedDataset, Task
from hdabench.registry import load_metric
from tests.support import Blobs

BLOBS = LoadedDataset(Blobs(), "blobs")
quick = settings(max_examples=30, deadline=None, derandomize=True)


@quick
@given(st.integers(1, 15), st.integers(0, 10), st.integers(0, 20), st.integers(0, 99))
def test_aligned_domains_give_disjoint_rows_in_the_asked_numbers(source, target, pairs, seed):
    options = {"source_labels": source, "target_labels": target, "pairs": pairs, "seed": seed}
    task = Task(BLOBS, "wide:narrow", **options)
    split = task.split(0)
    assert sorted([*split.source, *split.labeled, *split.test, *split.pairs]) == list(range(120))
    assert np.bincount(task.source.codes[split.source]).tolist() == [source] * 3
    assert np.bincount(task.target.codes[split.labeled], minlength=3).tolist() == [target] * 3
    assert len(split.pairs) == pairs


def test_splits_are_shuffled_repeatable_and_distinct():
    task = Task(BLOBS, "wide:narrow")
    split = task.split(0)
    for rows in (split.source, split.test):
        assert abs(np.corrcoef(np.arange(len(rows)), task.target.codes[rows])[0, 1]) < 0.6
    np.testing.assert_array_equal(split.test, Task(BLOBS, "wide:narrow").split(0).test)
    assert set(split.labeled) != set(task.split(1).labeled)
    assert set(split.labeled) != set(Task(BLOBS, "wide:narrow", seed=1).split(0).labeled)
    assert set(split.labeled) < set(Task(BLOBS, "wide:narrow", target_labels=5).split(0).labeled)


def test_unrelated_domains_have_no_pairs_and_test_rows_are_capped():
    task = Task(BLOBS, "other:narrow", pairs=10, test_rows=7)
    assert task.protocol.pairs == len(task.split(0).pairs) == 0
    assert np.bincount(task.target.codes[task.split(0).test]).tolist() == [7, 7, 7]


def test_overlap_is_recorded_where_a_dataset_allows_it():
    class Overlapping(Blobs):
        disjoint = False

    task = Task(LoadedDataset(Overlapping(), "overlapping"), "wide:narrow")
    split = task.split(0)
    assert task.overlap(split) == len(set(split.source) & set(split.test)) > 0


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("none", [[9, -16], [0, 0]]),
        ("unit", [[9 / 337**0.5, -16 / 337**0.5], [0, 0]]),
        ("sqrt", [[0.6, -0.8], [0, 0]]),
        ("standardize", [[1, -1], [-1, 1]]),
    ],
)
def test_preprocessing(name, expected, container):
    result = preprocess(container(np.array([[9, -16], [0, 0]], dtype=np.int8)), name)
    np.testing.assert_allclose(result.toarray() if sparse.issparse(result) else result, expected)


@quick
@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_metrics_equal_scikit_learns(rows):
    y_true, y_pred = np.array(rows).T
    expected = {
        "accuracy": metrics.accuracy_score(y_true, y_pred),
        "balanced_accuracy": metrics.balanced_accuracy_score(y_true, y_pred),
        "macro_f1": metrics.f1_score(y_true, y_pred, average="macro"),
    }
    scores = {name: load_metric(name).score(y_true, y_pred) for name in expected}
    assert scores == pytest.approx(expected)
