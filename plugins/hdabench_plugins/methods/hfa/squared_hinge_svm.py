"""A warm-started SVM with squared hinge loss and no bias, for a kernel given as an operator."""

from collections.abc import Callable

import numpy as np

Operator = Callable[[np.ndarray], np.ndarray]

_MAX_NEWTON_STEPS = 50
_MAX_GRADIENT_STEPS = 200
_STEP_LENGTHS = 0.5 ** np.arange(20)


def solve_squared_hinge_dual(
    times: Operator,
    preconditioner: Callable[[np.ndarray], Operator],
    costs: np.ndarray,
    start: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise ½aᵀ(H + C⁻¹)a − Σa over a ≥ 0, for a semidefinite H and C = diag(costs).

    Returns a and the margins Ha. `times(a)` is Ha. `preconditioner(support)` approximates the
    inverse of H + C⁻¹ on a mask of rows, and gives zero elsewhere.

    This is Newton's method on the primal, ½aᵀHa + ½ΣC(1 − Ha)₊²: each step solves a linear
    system on the rows inside the margin. It stops when a = C(1 − Ha)₊ holds to the relative
    `tolerance`, so entries of a may be negative by that much.
    """
    support = start > 0
    point, margins = start, times(start)
    for _ in range(_MAX_NEWTON_STEPS):
        dual = point * support
        dual_margins = margins if np.array_equal(dual, point) else times(dual)
        dual, dual_margins = _conjugate_gradients(
            times, preconditioner(support), costs, support, dual, dual_margins, tolerance / 2
        )
        error = dual - costs * np.maximum(1 - dual_margins, 0)
        if error @ (error / costs) <= tolerance**2 * dual.sum():
            break
        point, margins = _line_search(point, margins, dual - point, dual_margins - margins, costs)
        support = margins < 1
    return dual, dual_margins


def _conjugate_gradients(
    times: Operator,
    precondition: Operator,
    costs: np.ndarray,
    support: np.ndarray,
    dual: np.ndarray,
    margins: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Solve (H + C⁻¹)a = 1 on the support, starting from `dual` and its margins."""
    direction, previous = np.zeros(len(dual)), np.inf
    for _ in range(_MAX_GRADIENT_STEPS):
        residual = (1 - margins - dual / costs) * support
        if residual @ (residual * costs) <= tolerance**2 * abs(dual.sum()):
            break
        steepest = precondition(residual)
        energy = residual @ steepest
        direction = steepest + energy / previous * direction
        change = times(direction)
        length = energy / (direction @ (change + direction / costs))
        dual, margins, previous = dual + length * direction, margins + length * change, energy
    return dual, margins


def _line_search(
    point: np.ndarray, margins: np.ndarray, step: np.ndarray, change: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The longest of the halved steps that lowers the primal, with its margins."""

    def primal(a: np.ndarray, Ha: np.ndarray) -> float:
        return a @ Ha + costs @ np.maximum(1 - Ha, 0) ** 2

    current = primal(point, margins)
    for length in _STEP_LENGTHS:
        moved = point + length * step, margins + length * change
        if primal(*moved) < current:
            break
    return moved
