"""Choosing parameters from a grid: every point, or a budget of them by Optuna's TPE."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from math import prod
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from hdabench.entrants import Entrant, plain
from hdabench.errors import InputError

if TYPE_CHECKING:
    from hdabench.protocol import Task

FOLDS = 3
MAX_GRID = 100_000
_RANDOM_TRIALS = 5

Point = tuple[int, ...]
"""A position in the grid: for each parameter, the index of its value."""
Scorer = Callable[[Point, int], float | None]
"""A point's accuracy on one fold, or None if its fit gave no answer."""


class Grid:
    def __init__(self, values: Mapping[str, Sequence[Any]], defaults: Mapping[str, Any]) -> None:
        self.values = values
        self.shape = tuple(map(len, values.values()))
        self.size = prod(self.shape)
        self.default = tuple(_nearest(values[name], defaults.get(name)) for name in values)

    def params(self, point: Point) -> dict[str, Any]:
        return {name: self.values[name][i] for name, i in zip(self.values, point, strict=True)}

    def best(self, scores: Mapping[Point, float]) -> Point:
        """The highest score; among equals the fewest steps from the defaults, then the first."""

        def rank(point: Point) -> tuple[float, int, Point]:
            steps = sum(abs(i - j) for i, j in zip(point, self.default, strict=True))
            return -round(scores[point], 9), steps, point

        return min(scores, key=rank)


def require_tunable(entrant: Entrant, task: "Task", rule: str, trials: int | None) -> None:
    if rule != "oracle" and task.protocol.target_labels < 2:
        raise InputError(
            f"--tune {rule} holds out labelled target rows, so it needs two or more per class, "
            f"not {task.protocol.target_labels}. Raise --target-labels, or leave --tune out."
        )
    size = prod(map(len, entrant.grid.values()))
    if min(size, trials or size) > MAX_GRID:
        raise InputError(
            f"The grid of {entrant.label} has {size:,} points, and a search takes at most "
            f"{MAX_GRID:,}. Set a lower budget with --trials."
        )


def validation_folds(codes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Stratified folds of the labelled target rows, which the protocol has already shuffled."""
    count = min(FOLDS, np.bincount(codes).min())
    by_class = np.argsort(codes, kind="stable")
    return tuple(np.sort(by_class[fold::count]) for fold in range(count))


def search_grid(grid: Grid, score: Scorer, folds: int, threads: int) -> dict[Point, float]:
    """The mean accuracy of every point that gives an answer on all folds."""

    def mean_score(point: Point) -> float | None:
        total = 0.0
        for fold in range(folds):
            if (accuracy := score(point, fold)) is None:
                return None
            total += accuracy
        return total / folds

    points = list(product(*map(range, grid.shape)))
    with ThreadPoolExecutor(threads) as pool:
        means = zip(points, pool.map(mean_score, points), strict=True)
        return {point: mean for point, mean in means if mean is not None}


def search_tpe(grid: Grid, score: Scorer, folds: int, trials: int, seed: int) -> dict[Point, float]:
    """The mean accuracy of those among `trials` distinct points that are not pruned.

    The defaults come first. Trials run in turn, so the same scores give the same search, and an
    interrupted one is resumed by replaying it.
    """
    import optuna
    from optuna.trial import TrialState

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=_RANDOM_TRIALS),
    )
    axes: dict[str, optuna.distributions.BaseDistribution] = {
        name: optuna.distributions.IntDistribution(0, len(values) - 1)
        if all(isinstance(value, Real) for value in values)
        else optuna.distributions.CategoricalDistribution(range(len(values)))
        for name, values in grid.values.items()
    }
    rng = np.random.default_rng(seed)
    tried: set[Point] = set()
    means: dict[Point, float] = {}
    study.enqueue_trial(dict(zip(axes, grid.default, strict=True)))
    while len(tried) < trials:
        trial = study.ask(axes)
        point = tuple(trial.params[name] for name in axes)
        if point in tried:  # a repeat would waste the budget
            study.tell(trial, state=TrialState.FAIL)
            study.enqueue_trial(dict(zip(axes, _untried(grid, point, tried, rng), strict=True)))
            continue
        tried.add(point)
        total = 0.0
        for fold in range(folds):
            if (accuracy := score(point, fold)) is None:
                study.tell(trial, state=TrialState.FAIL)
                break
            total += accuracy
            trial.report(total / (fold + 1), fold)
            if fold < folds - 1 and trial.should_prune():
                study.tell(trial, state=TrialState.PRUNED)
                break
        else:
            means[point] = total / folds
            study.tell(trial, means[point])
    return means


def _untried(grid: Grid, start: Point, tried: set[Point], rng: np.random.Generator) -> Point:
    """The first new point on a random walk from `start`."""
    point = list(start)
    while tuple(point) in tried:
        axis = rng.integers(len(point))
        point[axis] = int(rng.integers(grid.shape[axis]))
    return tuple(point)


def _nearest(values: Sequence[Any], default: Any) -> int:
    def distance(index: int) -> float:
        value = values[index]
        if isinstance(value, Real) and isinstance(default, Real):
            return abs(float(value) - float(default))
        return 0 if plain(value) == plain(default) else np.inf

    return min(range(len(values)), key=distance)
