"""Paired tests for splits that overlap, Holm's correction, and ranks across tasks.

Splits of one task are correlated, so the variance of their mean difference is not s²/J but
s²/J + covariance (Nadeau and Bengio, "Inference for the generalization error", 2003). Here the
covariance is measured, from the test rows that the splits share. See docs/reports.md.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy import special, stats

ALPHA = 0.05
BLOCKS = 20
"""Test rows are dealt into this many blocks, the same way in every split."""

Key = TypeVar("Key")


@dataclass(frozen=True, eq=False)
class Differences:
    """One method minus another, on the splits of one task that both completed."""

    splits: np.ndarray
    values: np.ndarray
    """(splits,): the difference in score."""
    effects: np.ndarray
    """(splits, BLOCKS): the difference in `block_effects`."""
    labeled_share: float
    """Labelled target rows per test row."""
    target: Hashable = None
    """Names the target domain, whose rows other tasks may use too."""


@dataclass(frozen=True)
class Gain:
    """A mean difference. Too little evidence leaves the interval and the p-value None."""

    mean: float
    margin: float | None = None
    """Half the width of the 95% interval."""
    p: float | None = None

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p < ALPHA


NO_GAIN = Gain(0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Ranking:
    mean_ranks: dict[str, float]
    """Best first."""
    friedman_p: float | None
    critical_difference: float


def blocks_of(rows: np.ndarray) -> np.ndarray:
    """Each row's block, by a hash of its number, since files often list classes in a pattern."""
    mixed = (rows.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return ((mixed >> np.uint64(32)) % np.uint64(BLOCKS)).astype(np.intp)


def block_effects(rows: np.ndarray, score: Callable[[np.ndarray], float]) -> np.ndarray:
    """How much each block of test rows moves a score: a jackknife. `score` takes a row mask."""
    blocks = blocks_of(rows)
    overall = score(np.ones(len(rows), dtype=bool))
    masks = (blocks != block for block in range(BLOCKS))
    return np.array([(overall - score(kept)) * kept.mean() if kept.any() else 0 for kept in masks])


def accuracy_effects(rows: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """`block_effects` of accuracy, in closed form."""
    return np.bincount(blocks_of(rows), correct - correct.mean(), BLOCKS) / len(rows)


def paired_gain(tasks: Sequence[Differences]) -> Gain:
    """The mean over `tasks` of the mean difference, with a corrected resampled t-test.

    Tasks are added split by split and block by block before anything is squared. Tasks that share
    a target domain are thus not counted as independent evidence.
    """
    mean = round(float(np.mean([task.values.mean() for task in tasks])), 12)
    fewest = min(len(task.splits) for task in tasks)
    if fewest < 2:
        return Gain(mean)
    splits, test_rows, labeled_rows = _variances(tasks)
    # The same rows serve as labelled and as test rows, so those two errors may add up in full.
    variance = splits + (np.sqrt(test_rows) + np.sqrt(labeled_rows)) ** 2
    if variance <= (1e-12 * max(np.abs(task.values).max() for task in tasks)) ** 2:
        # Without any spread there is no t statistic. A sign test still applies.
        return Gain(mean, None, 2.0 ** (1 - fewest)) if mean else NO_GAIN
    # Welch-Satterthwaite
    freedom = variance**2 / (
        (variance - test_rows) ** 2 / (fewest - 1) + test_rows**2 / (BLOCKS - 1)
    )
    error = np.sqrt(variance)
    margin = special.stdtrit(freedom, 1 - ALPHA / 2) * error
    return Gain(mean, float(margin), float(2 * special.stdtr(freedom, -abs(mean) / error)))


def _variances(tasks: Sequence[Differences]) -> tuple[float, float, float]:
    """The mean's variance due to the draw of splits, to shared test rows and to shared labels."""
    size = 1 + max(task.splits.max() for task in tasks)
    residuals, effects = np.zeros(size), np.zeros((size, BLOCKS))
    pools: defaultdict[Hashable, float] = defaultdict(float)
    for task in tasks:
        count = len(task.splits)
        weight = 1 / (len(tasks) * np.sqrt(count * (count - 1)))
        residuals[task.splits] += weight * (task.values - task.values.mean())
        effects[task.splits] += weight * task.effects
        # Labelled rows drawn from one finite pool covary by s² · n_labeled / n_test.
        pools[task.target] += task.values.std(ddof=1) * np.sqrt(task.labeled_share) / len(tasks)
    across_splits = np.sum(effects.sum(axis=0) ** 2) - np.sum(effects**2)
    return (
        float(residuals @ residuals),
        max(0.0, across_splits * BLOCKS / (BLOCKS - 1)),
        sum(error**2 for error in pools.values()),
    )


def holm(gains: Mapping[Key, Gain]) -> dict[Key, Gain]:
    """`gains` with their p-values adjusted as one family, by Holm's step-down method."""
    tested = {key: gain.p for key, gain in gains.items() if gain.p is not None}
    adjusted, highest = dict(gains), 0.0
    for position, key in enumerate(sorted(tested, key=tested.__getitem__)):
        highest = max(highest, min(1.0, (len(tested) - position) * tested[key]))
        adjusted[key] = replace(gains[key], p=highest)
    return adjusted


def rank_methods(scores: Mapping[str, Sequence[float]]) -> Ranking:
    """Mean ranks over tasks, the Friedman test and Nemenyi's critical difference (Demšar, 2006).

    `scores` has one number per task for each method, and higher is better.
    """
    table = np.round(np.array(list(scores.values())), 12)
    methods, tasks = table.shape
    mean_ranks = stats.rankdata(-table, axis=0).mean(axis=1)
    testable = methods >= 3 and tasks >= 2 and np.ptp(table, axis=0).any()
    studentized = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf)
    return Ranking(
        dict(sorted(zip(scores, mean_ranks.tolist(), strict=True), key=lambda pair: pair[1])),
        float(stats.friedmanchisquare(*table).pvalue) if testable else None,
        float(studentized * np.sqrt(methods * (methods + 1) / (12 * tasks))),
    )
