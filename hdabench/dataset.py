"""The interface of a dataset plugin."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Domain:
    """Every row of one domain."""

    X: Any
    """(rows, features): a numpy array or a scipy sparse matrix, of any real type."""
    y: np.ndarray
    """(rows,): numbers or strings. Domains of a task have the same classes."""
    objects: str | None = None
    """Domains that give the same name here describe the same objects, row by row."""


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers: `source` in the source domain, the next two in the target, `pairs` in both."""

    source: np.ndarray
    labeled: np.ndarray
    test: np.ndarray
    pairs: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))


class Dataset:
    """Named domains, with default tasks and label counts. Subclasses define `load`."""

    domains: Sequence[str] = ()
    tasks: Sequence[str] = ()
    """The default tasks, each `SOURCE:TARGET`. Any two domains may be asked for."""
    source_labels: int = 20
    target_labels: int = 3
    test_rows: int | None = None
    """The most test rows per class; None takes all that are left."""
    disjoint: bool = True
    """Whether an object that is a source row is kept out of the target rows."""
    citation: str = ""

    def load(self, domain: str) -> Domain:
        """Read one of `domains`, touching only the files that it needs."""
        raise NotImplementedError(f"{type(self).__name__} must define load(self, domain)")

    def label_counts(self, source: str, target: str) -> tuple[int, int]:
        """A task's default numbers of source and target labels per class."""
        return self.source_labels, self.target_labels

    def published_splits(self, source: str, target: str) -> Sequence[Split] | None:
        """Fixed splits to use in place of random ones, if the dataset has them."""
        return None
