"""What a method is given: the rows of two domains, and never the test labels."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse

from hdabench.errors import InputError
from hdabench.memory import require_memory

T = TypeVar("T")
_REUSED_RESULTS = 32


@dataclass(frozen=True, eq=False)
class Features:
    """The label-free part of a problem, which is the same in every validation fold."""

    source: np.ndarray
    target: np.ndarray
    """All target rows, labelled or not. `Problem.labeled_rows` and `unlabeled_rows` index it."""
    pairs_source: np.ndarray | None
    pairs_target: np.ndarray | None


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """One adaptation problem. Its arrays are read-only copies; matrices are dense float64.

    Parameters
    ----------
    X_source, y_source : (n_source, d_source), (n_source,)
        The labelled source rows. Labels are numbers or strings.
    X_target, y_target : (n_labeled, d_target), (n_labeled,)
        The few labelled target rows: some of every source class, or none at all.
    X_unlabeled : (n_unlabeled, d_target)
        The target rows to label.
    pairs_source, pairs_target : (n_pairs, d_source), (n_pairs, d_target), optional
        Unlabelled objects seen in both domains, row by row.

    Attributes
    ----------
    classes : the sorted distinct labels.
    source_codes, target_codes : `y_source` and `y_target` as indices into `classes`.
    features : the label-free part.
    labeled_rows, unlabeled_rows : where `X_target` and `X_unlabeled` lie in `features.target`.
    """

    X_source: np.ndarray
    y_source: np.ndarray
    X_target: np.ndarray
    y_target: np.ndarray
    X_unlabeled: np.ndarray
    pairs_source: np.ndarray | None = None
    pairs_target: np.ndarray | None = None
    classes: np.ndarray = field(init=False)
    source_codes: np.ndarray = field(init=False)
    target_codes: np.ndarray = field(init=False)
    features: Features = field(init=False)
    labeled_rows: np.ndarray = field(init=False)
    unlabeled_rows: np.ndarray = field(init=False)
    _reused: OrderedDict[Hashable, Any] | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        source = as_matrix(self.X_source, "X_source").copy()
        unlabeled = as_matrix(self.X_unlabeled, "X_unlabeled")
        labeled = as_matrix(self.X_target, "X_target", unlabeled.shape[1], "X_unlabeled")
        if not len(unlabeled):
            raise InputError("X_unlabeled has no rows. Give the target rows to label.")
        target = np.concatenate([labeled, unlabeled])
        rows = np.arange(len(target))
        self._set(
            X_source=source,
            X_target=target[: len(labeled)],
            X_unlabeled=target[len(labeled) :],
            labeled_rows=rows[: len(labeled)],
            unlabeled_rows=rows[len(labeled) :],
        )
        self._set_labels()
        self._set_pairs()
        target.flags.writeable = False
        self._set(features=Features(source, target, self.pairs_source, self.pairs_target))

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, name, value)

    def _set_labels(self) -> None:
        y_source = _as_labels(self.y_source, "y_source", len(self.X_source))
        y_target = _as_labels(self.y_target, "y_target", len(self.X_target))
        if not len(y_target):
            y_target = y_source[:0]
        classes, source_codes = np.unique(y_source, return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"y_source has {len(classes)} class(es). Give at least two.")
        if len(y_target):
            require_same_classes(y_source, y_target, "y_source", "y_target")
        self._set(
            y_source=y_source,
            y_target=y_target,
            classes=classes,
            source_codes=source_codes,
            target_codes=np.searchsorted(classes, y_target),
        )

    def _set_pairs(self) -> None:
        if self.pairs_source is None and self.pairs_target is None:
            return
        if self.pairs_source is None or self.pairs_target is None:
            raise InputError("Give both pairs_source and pairs_target, or neither.")
        source = as_matrix(self.pairs_source, "pairs_source", self.X_source.shape[1], "X_source")
        target = as_matrix(self.pairs_target, "pairs_target", self.X_target.shape[1], "X_target")
        if len(source) != len(target):
            raise InputError(
                f"pairs_source has {len(source)} rows and pairs_target {len(target)}. "
                "Row i of each must describe the same object."
            )
        self._set(
            pairs_source=source.copy() if len(source) else None,
            pairs_target=target.copy() if len(target) else None,
        )

    def __repr__(self) -> str:
        return (
            f"Problem(source={self.X_source.shape}, target={self.X_target.shape}, "
            f"unlabeled={self.X_unlabeled.shape}, classes={len(self.classes)})"
        )

    def reuse(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(self.features, *arguments)`, computed once for all folds and grid points.

        `function` must be defined at module level and its result must not be modified. It sees
        no labels, so a held-out fold cannot leak through it. Outside tuning nothing is kept, so
        every fit is timed in full.
        """
        if self._reused is None:
            return function(self.features, *arguments)
        key = (function, *arguments)
        if key not in self._reused:
            self._reused[key] = function(self.features, *arguments)
            if len(self._reused) > _REUSED_RESULTS:
                self._reused.popitem(last=False)
        self._reused.move_to_end(key)
        return self._reused[key]

    def folds(self, held_out: list[np.ndarray]) -> list[Self]:
        """One problem for each set of rows of `X_target`; all share the results of `reuse`.

        The held-out rows lose their labels and come first in the fold's `X_unlabeled`.
        """
        reused: OrderedDict[Hashable, Any] = OrderedDict()
        folds = []
        for hidden in held_out:
            kept = np.setdiff1d(np.arange(len(self.y_target)), hidden)
            unlabeled_rows = np.concatenate([self.labeled_rows[hidden], self.unlabeled_rows])
            fold = copy(self)
            fold._set(
                X_target=self.X_target[kept],
                y_target=self.y_target[kept],
                target_codes=self.target_codes[kept],
                labeled_rows=self.labeled_rows[kept],
                X_unlabeled=self.features.target[unlabeled_rows],
                unlabeled_rows=unlabeled_rows,
                _reused=reused,
            )
            folds.append(fold)
        return folds


def as_matrix(values: Any, name: str, width: int | None = None, like: str = "") -> np.ndarray:
    """`values` as a finite, dense float64 matrix; of `width` columns, as `like` has, if given."""
    if sparse.issparse(values):
        rows, columns = values.shape
        remedy = "Reduce it first, with --preprocess pca or hdabench.principal_components."
        require_memory(3 * 8 * rows * columns, f"{name} ({rows} × {columns})", remedy)
        values = values.toarray()
    try:
        matrix = np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a matrix of numbers: {error}") from None
    if width is not None and matrix.shape == (0,):
        matrix = matrix.reshape(0, width)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"{name} has shape {matrix.shape}. Give a matrix, one row per sample.")
    if width is not None and matrix.shape[1] != width:
        raise InputError(f"{name} has {matrix.shape[1]} columns, but {like} has {width}.")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"{name}[{row}, {column}] is {matrix[row, column]}. Fill in or drop it.")
    return matrix


def require_same_classes(first: np.ndarray, second: np.ndarray, *names: str) -> None:
    """Raise InputError unless two label vectors, called `names`, hold the same classes."""
    sets = set(first.tolist()), set(second.tolist())
    for side in (0, 1):
        if extra := sets[side] - sets[1 - side]:
            raise InputError(
                f"Class {min(extra, key=str)!r} is in {names[side]} but not in {names[1 - side]}. "
                "Both domains need the same classes: label some rows of it, or remove it."
            )


def _as_labels(values: Any, name: str, n_rows: int) -> np.ndarray:
    labels = np.array(values)
    if labels.shape == (n_rows, 1):
        labels = labels[:, 0]
    if labels.shape != (n_rows,):
        raise InputError(f"{name} has shape {labels.shape}. Give one label per row: ({n_rows},).")
    if any(label is None or label != label for label in labels.tolist()):
        raise InputError(f"{name} has a missing label. Unlabelled rows belong in X_unlabeled.")
    return np.array(labels.tolist()) if labels.dtype == object else labels
