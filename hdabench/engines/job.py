"""What is sent to a worker, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from hdabench.result import Status

if TYPE_CHECKING:
    from hdabench.protocol import Sample


@dataclass(frozen=True, eq=False)
class Job:
    """One fit. It holds no test labels."""

    method: bytes
    """The pickled method: a reference to its module or, if it has none, its code."""
    modules: Mapping[str, str | None]
    """The hashes that the method's modules must have on the worker."""
    params: Mapping[str, Any]
    domains: tuple[str, str]
    """Keys of the preprocessed source and target, which an engine sends to a worker once."""
    sample: "Sample"
    source: str
    source_seed: int
    seed: int
    search: str | None = None
    """The key of a parameter search, whose fits share their problems and label-free work."""
    held_out: tuple[np.ndarray, ...] = ()
    fold: int = 0


@dataclass(frozen=True, eq=False)
class Outcome:
    status: Status
    codes: np.ndarray | None = None
    """The predictions, as indices into the sorted classes."""
    seconds: float | None = None
    objective: tuple[float, ...] = ()
    reason: str = ""
    traceback: str = ""


class Stopped(Exception):
    """The engine was closed while a fit waited or ran."""


class Engine(Protocol):
    """`run` is called from up to `capacity` threads at once."""

    capacity: int

    def warm_up(self) -> None:
        """Fits will follow soon: start what they need, without waiting for it."""

    def run(self, job: Job, source: Any, target: Any) -> Outcome:
        """Fit, waiting for a free worker if need be. A failed fit is an outcome, not an error."""

    def close(self) -> None:
        """End all fits at once."""
