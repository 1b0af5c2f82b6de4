"""The record of one fit: what is stored, reported and handed to listeners."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Status = Literal["ok", "failed", "skipped"]
Rule = Literal["none", "paper", "split", "oracle"]


@dataclass(frozen=True)
class Protocol:
    """How the rows of a task were drawn and prepared. Counts are per class, except `pairs`."""

    source_labels: int
    target_labels: int
    test_rows: int | None = None
    pairs: int = 0
    preprocess: str = "unit"
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Predictions:
    """The test rows of a split: their numbers in the target domain, and labels as strings."""

    rows: np.ndarray
    y_true: np.ndarray
    y_pred: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """One method on one split."""

    dataset: str
    task: str
    protocol: Protocol
    split: int
    source: str = "real"
    """"real", or the control that replaced the source: "noise", "permuted" or "shuffled"."""
    method: str
    """The name in tables, such as "kmf", "kmf-small" or, in a sweep, "kmf k=50"."""
    plugin: str
    sweep: tuple[str, str, Any] | None = None
    """In a sweep: the method's name without the suffix, the parameter, and its value."""
    fidelity: str = "original"
    uses_source: bool = True
    tune: Rule = "none"
    trials: int | None = None
    """The budget of a TPE search. None means the full grid, or no tuning."""
    params: dict[str, Any] = field(default_factory=dict)

    status: Status = "ok"
    reason: str = ""
    metrics: dict[str, float] = field(default_factory=dict)
    fit_seconds: float | None = None
    n_labeled: int = 0
    n_test: int = 0
    overlap: int = 0
    """How many test rows describe an object that is also a source row."""
    planned_splits: int = 0
    """How many splits the command asked for, so that missing ones can be told."""
    command: str = ""
    versions: dict[str, str] = field(default_factory=dict)

    data_hash: str = ""
    """Hashes the task's two domains and the code that prepares them."""
    method_hash: str = ""
    """Hashes the method's code, its fixed parameters and what decides its tuning."""
    key: str = ""
    """Hashes all that the predictions depend on. A stored result is reused when its key matches."""

    run_id: str = ""
    used_at: int = 0
    """When a command last produced or chose this result, in milliseconds since 1970."""

    # Present on fresh results. Stored ones are read on demand: see Store.predictions and objective.
    predictions: Predictions | None = None
    objective: tuple[float, ...] = ()
    traceback: str = ""
