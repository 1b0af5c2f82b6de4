import dataclasses

import numpy as np
import pytest
from scipy import sparse

from hdabench import InputError, Problem
from hdabench.controls import with_source
from hdabench.synthetic import easy_problem

GOOD = {
    "X_source": np.eye(4),
    "y_source": ["b", "a", "b", "a"],
    "X_target": np.ones((2, 3)),
    "y_target": ["a", "b"],
    "X_unlabeled": np.zeros((5, 3)),
}


def test_is_frozen_and_read_only_without_touching_the_callers_arrays():
    problem = Problem(**GOOD)
    with pytest.raises(dataclasses.FrozenInstanceError):
        problem.X_source = None
    arrays = [value for value in vars(problem).values() if isinstance(value, np.ndarray)]
    assert not any(array.flags.writeable for array in [*arrays, problem.features.target])
    assert GOOD["X_source"].flags.writeable
    assert not np.shares_memory(problem.X_source, GOOD["X_source"])


def test_encodes_labels_and_densifies():
    problem = Problem(**GOOD | {"X_source": sparse.csr_matrix(np.eye(4, dtype=np.uint8))})
    assert problem.classes.tolist() == ["a", "b"]
    assert problem.source_codes.tolist() == [1, 0, 1, 0]
    assert problem.X_source.dtype == np.float64
    np.testing.assert_array_equal(problem.X_source, np.eye(4))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X_unlabeled": np.zeros((5, 2))}, "3 columns, but X_unlabeled has 2"),
        ({"X_target": [[1, 2, 3], [1, np.nan, 3]]}, r"X_target\[1, 1\] is nan"),
        ({"X_source": [["x"]] * 4}, "matrix of numbers"),
        ({"y_source": ["a", "b"]}, "one label per row"),
        ({"y_target": ["a", "c"]}, "Class 'b' is in y_source but not in y_target"),
        ({"y_target": ["a", None]}, "missing label"),
        ({"pairs_source": np.eye(4)}, "both pairs_source and pairs_target"),
        ({"X_unlabeled": sparse.csr_array((10**6, 10**6))}, "GB of memory"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Problem(**GOOD | change)


def test_folds_hide_labels_and_share_label_free_work():
    problem, _ = easy_problem()
    calls = []

    def total(features, power):
        calls.append(power)
        return (features.target**power).sum(axis=1)

    for fold, hidden in zip(
        problem.folds([np.array([0, 4]), np.array([2])]), [[0, 4], [2]], strict=True
    ):
        np.testing.assert_array_equal(fold.X_unlabeled[: len(hidden)], problem.X_target[hidden])
        np.testing.assert_array_equal(fold.y_target, np.delete(problem.y_target, hidden))
        sums = fold.reuse(total, 3)
        np.testing.assert_allclose(sums[fold.labeled_rows], (fold.X_target**3).sum(axis=1))
        np.testing.assert_allclose(sums[fold.unlabeled_rows], (fold.X_unlabeled**3).sum(axis=1))
    assert calls == [3]
    problem.reuse(total, 3)
    assert calls == [3, 3]


def test_controls_break_what_they_claim_and_nothing_else():
    problem, _ = easy_problem(classes=5, pairs=4)
    noise, permuted, shuffled = (
        with_source(problem, c, 0) for c in ("noise", "permuted", "shuffled")
    )
    for control in (noise, permuted, shuffled):
        np.testing.assert_array_equal(control.features.target, problem.features.target)
        np.testing.assert_array_equal(control.y_target, problem.y_target)
    np.testing.assert_allclose(np.linalg.norm(noise.X_source, axis=1), 1)
    similarity = noise.X_source @ noise.X_source.T
    same_class = noise.y_source[:, None] == noise.y_source
    assert similarity[same_class].mean() > similarity[~same_class].mean() + 0.3
    assert not np.isin(noise.pairs_source, problem.pairs_source).any()
    assert (permuted.y_source != problem.y_source).all()
    assert len(set(zip(problem.y_source, permuted.y_source, strict=True))) == 5
    assert sorted(shuffled.y_source) == sorted(problem.y_source)
    assert len(set(zip(problem.y_source, shuffled.y_source, strict=True))) > 10
