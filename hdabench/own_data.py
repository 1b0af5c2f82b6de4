"""A user's two files as a dataset, with their labels matched."""

import logging
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np

from hdabench.dataset import Dataset, Domain
from hdabench.errors import InputError
from hdabench.readers import Table, read_table

_MISSING = re.compile(r"(?i)na|<na>|#?n/a|nan|null|\?")
_NUMERIC = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d{1,3})?|[+-]?\d+\.")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_log = logging.getLogger(__name__)


class FileDataset(Dataset):
    """Two files of the user's. Unlabelled rows are left out, as they cannot be scored."""

    domains = ("source", "target")
    tasks = ("source:target",)

    def __init__(
        self,
        source: Path,
        target: Path,
        source_label: str | None = None,
        target_label: str | None = None,
    ) -> None:
        self.source, self.target = Path(source), Path(target)
        self.source_label, self.target_label = source_label, target_label

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Both files with all their rows. A class is spelt the same in both."""
        source = read_table(self.source, self.source_label)
        target = read_table(self.target, self.target_label)
        return dict(zip(self.domains, match_labels(source, target), strict=True))

    def load(self, domain: str) -> Domain:
        table = self.tables[domain]
        labeled = table.labels != ""
        if not labeled.any():
            raise InputError(
                f"{table.places.path} has no labelled rows to learn from and to score on. "
                f"Fill in column {table.label_name!r} for some rows of each class."
            )
        return Domain(table.X[labeled], label_array(table.labels[labeled]))

    def label_counts(self, source: str, target: str) -> tuple[int, int]:
        """20 and 3, or as many as the smallest classes allow with a row left to test on."""
        (_, in_source), (rarest, in_target) = (
            Counter(self.load(domain).y.tolist()).most_common()[-1] for domain in (source, target)
        )
        if in_target < 2:
            raise InputError(
                f"{self.tables[target].label_place(str(rarest))}: this is the only row of class "
                f"{rarest!r}. Label another to test on, or use hdabench predict."
            )
        return min(self.source_labels, in_source), min(self.target_labels, in_target - 1)


def label_array(labels: np.ndarray) -> np.ndarray:
    """Labels as integers if that loses nothing of their spelling, or else as strings."""
    integers = all(map(_PLAIN_INTEGER.fullmatch, set(labels)))
    return labels.astype(np.int64 if integers else str)


def match_labels(source: Table, target: Table) -> tuple[Table, Table]:
    """The tables with each class spelt as the target spells it, and missing labels empty."""
    source, target = _without_missing(source, target)
    classes = _classes(source)
    if len(classes) < 2:
        raise InputError(
            f"{source.places.path} has {len(classes)} class(es) in column {source.label_name!r}. "
            "Label rows of at least two."
        )
    if not _classes(target) or set(classes) == set(_classes(target)):
        _point_out_doubtful_classes(source)
        return source, target
    in_source, in_target = _by_meaning(source), _by_meaning(target)
    if in_source.keys() != in_target.keys():
        raise _mismatch(source, target)
    return _respelt(source, {in_source[key]: in_target[key] for key in in_source}), target


def _point_out_doubtful_classes(table: Table) -> None:
    """Both files agree on these classes, so they stand; but both may have the same slip."""
    first: dict[Decimal | str, str] = {}
    for label in _classes(table):
        if (other := first.setdefault(_meaning(label), label)) != label:
            _log.warning(f"{table.places.path}: {other!r} and {label!r} count as two classes.")
        elif _MISSING.fullmatch(label):
            _log.warning(
                f"{table.places.path}: {label!r} counts as a class. Leave unknown labels empty."
            )


def _classes(table: Table) -> list[str]:
    return [label for label in dict.fromkeys(table.labels) if label]


def _respelt(table: Table, spellings: dict[str, str]) -> Table:
    labels = [spellings.get(label, label) for label in table.labels]
    return replace(table, labels=np.array(labels, dtype=object))


def _without_missing(source: Table, target: Table) -> tuple[Table, Table]:
    """Empty the labels such as NA that cannot be classes.

    Among numbers they never are. Among words they are if the source has them too, or if the
    target already marks its unlabelled rows by leaving them empty.
    """
    words = [label for label in _classes(source) if not _NUMERIC.fullmatch(label)]
    marks = {label: "" for label in words + _classes(target) if _MISSING.fullmatch(label)}
    if all(word in marks for word in words) and len(_classes(source)) - len(words) > 1:
        return _respelt(source, marks), _respelt(target, marks)
    if "" in target.labels:
        return source, target
    return source, _respelt(target, {mark: "" for mark in marks if mark not in words})


def _meaning(label: str) -> Decimal | str:
    """The same for 7, 7.0 and 007, and for words that differ only in case or spacing."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return Decimal(folded.replace(",", ".")) if _NUMERIC.fullmatch(folded) else folded


def _by_meaning(table: Table) -> dict[Decimal | str, str]:
    spellings: dict[Decimal | str, str] = {}
    for label in _classes(table):
        if (first := spellings.setdefault(_meaning(label), label)) != label:
            raise InputError(
                f"{table.label_place(label)}: {label!r} and {first!r} could be one class "
                "or two. Spell each class in one way, in both files."
            )
    return spellings


def _mismatch(source: Table, target: Table) -> InputError:
    """Names a class that only one table has, and the likely cause."""
    table, other = target, source
    if _by_meaning(target).keys() <= _by_meaning(source).keys():
        table, other = source, target
    here, there = _by_meaning(table), _by_meaning(other)
    label = next(here[key] for key in here if key not in there)
    folded = {spelling.casefold(): spelling for spelling in there.values()}
    numbers = {key for key in here if isinstance(key, Decimal)}
    if any({number + shift for number in numbers} == there.keys() for shift in (-1, 1)):
        remedy = (
            f"One file seems to count its classes from {min(numbers):f} and the other from "
            f"{min(there):f}: number them alike."
        )
    elif table is source:
        remedy = "Label some target rows of it, or remove it."
    elif nearest := get_close_matches(label.casefold(), folded, n=1, cutoff=0.75):
        remedy = f"Did you mean {folded[nearest[0]]!r}?"
    else:
        remedy = "Add source rows of it, remove it, or leave the label empty if it is unknown."
    return InputError(
        f"{table.label_place(label)}: class {label[:40]!r} is not in {other.places.path}. {remedy}"
    )
