"""L-BFGS with a preconditioner, which SciPy's does not take."""

from collections import deque
from collections.abc import Callable
from typing import TypeVar

import numpy as np

T = TypeVar("T")
Operator = Callable[[np.ndarray], np.ndarray]

_MEMORY = 8
_HALVINGS = 30


def minimize(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray, T]],
    x: np.ndarray,
    precondition: Operator,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, T, list[float]]:
    """The minimiser, the third result of `objective` there, and the value at each iteration.

    `objective` returns a value, its gradient and anything else. `precondition` applies an estimate
    of the inverse Hessian. The search ends when a step promises less than `tol` of the value.
    """
    value, gradient, extra = objective(x)
    history = [value]
    memory: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    for _ in range(max_iter):
        step = _inverse_hessian_times(-gradient, memory, precondition)
        if -np.vdot(gradient, step) / 2 <= tol * abs(value):
            break
        for _ in range(_HALVINGS):
            trial = objective(x + step)
            if trial[0] <= value + 1e-4 * np.vdot(gradient, step):
                break
            step /= 2
        else:
            break
        change = trial[1] - gradient
        if (curvature := float(np.vdot(step, change))) > 0:
            memory.append((step, change, curvature))
        x = x + step
        value, gradient, extra = trial
        history.append(value)
    return x, extra, history


def _inverse_hessian_times(
    vector: np.ndarray, memory: deque[tuple[np.ndarray, np.ndarray, float]], precondition: Operator
) -> np.ndarray:
    """The two-loop recursion. It overwrites `vector`."""
    shares = []
    for step, change, curvature in reversed(memory):
        shares.append(np.vdot(step, vector) / curvature)
        vector -= shares[-1] * change
    vector = precondition(vector)
    for (step, change, curvature), share in zip(memory, reversed(shares), strict=True):
        vector += (share - np.vdot(change, vector) / curvature) * step
    return vector
