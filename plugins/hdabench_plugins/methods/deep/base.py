"""What all torch methods share: the device, the seed, and the way in and out of tensors."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from pydantic import NonNegativeInt
from torch import Tensor

from hdabench import InductiveMethod, InputError, NotApplicable, Problem
from hdabench_plugins.numerics.row_length import typical_row_length


class TorchMethod(InductiveMethod):
    """A network on `device`. Subclasses define `train` and `outputs`."""

    random_state: NonNegativeInt | None = 0
    device: str = "cpu"

    def train(self, problem: Problem, source: Tensor, target: Tensor) -> None:
        """Fit to the source rows and the target rows, of which the labelled ones come first."""
        raise NotImplementedError

    def outputs(self, rows: Tensor) -> Tensor:
        """A (rows, classes) matrix of scores for target rows."""
        raise NotImplementedError

    def precision(self) -> torch.dtype:
        return torch.float32

    def tensor(self, values: np.ndarray) -> Tensor:
        """A copy on the device, with real numbers in the method's precision."""
        dtype = self.precision() if values.dtype.kind == "f" else torch.int64
        return torch.tensor(values, dtype=dtype, device=self.device)

    def validate(self, problem: Problem) -> None:
        super().validate(problem)
        try:
            torch.zeros(1, dtype=self.precision(), device=self.device).cpu()
        except (AssertionError, ImportError, RuntimeError, TypeError) as error:
            reason = str(error).splitlines()[0].split(". ")[0].rstrip(".")
            raise InputError(
                f"Device {self.device!r} is not available ({reason}). Use --device cpu."
            ) from None

    def learn(self, problem: Problem) -> None:
        self.row_length_ = typical_row_length(problem.features.target)
        source = self.tensor(problem.X_source / typical_row_length(problem.X_source))
        target = self.tensor(np.vstack([problem.X_target, problem.X_unlabeled]) / self.row_length_)
        with torch.no_grad(), denormals_flushed():
            self.train(problem, source, target)

    def scores(self, X: np.ndarray) -> np.ndarray:
        with torch.no_grad(), denormals_flushed():
            scores = self.outputs(self.tensor(X / self.row_length_)).cpu().numpy()
        if not np.isfinite(scores).all():
            raise NotApplicable(
                f"{type(self).__name__} overflowed. Lower learning_rate, or scale these rows as "
                "the training rows were."
            )
        return scores


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Round denormals to zero on this thread: decayed weights reach them, and they are slow."""
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
