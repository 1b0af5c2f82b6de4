"""How often the report's test calls a difference significant, in a seeded simulation.

    python -m benchmarks.report_calibration [TRIALS]

Each trial draws a new data set of Gaussian classes and overlapping splits of it. Two
nearest-centroid classifiers see different but equally informative columns, so they are equally
good; or one's columns are noisier, so it is truly worse. Three simpler tests are shown beside ours.
"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from hdabench.report.inference import ALPHA, Differences, accuracy_effects, paired_gain

TESTS = ["plain t", "labelled/test", "textbook", "hdabench"]
COLUMNS = 20


@dataclass(frozen=True)
class Scenario:
    rows: int
    classes: int = 10
    labels: int = 3
    splits: int = 10
    shared: float = 0.8
    """The correlation between the noise that the two methods see."""
    tasks: int = 1
    """How many tasks, each with its own splits, have these rows as their target domain."""


SCENARIOS = [
    Scenario(160),
    Scenario(960),
    Scenario(960, shared=0.0),
    Scenario(960, splits=3),
    Scenario(960, splits=30),
    Scenario(960, tasks=3),
    Scenario(3060, classes=6, labels=10),
]


def simulate(scenario: Scenario, handicap: float, rng: np.random.Generator) -> list[Differences]:
    """The differences between two methods, of which the second has `handicap` times the noise."""
    classes, labels, splits = scenario.classes, scenario.labels, scenario.splits * scenario.tasks
    y = np.arange(scenario.rows) % classes
    common, *own = rng.standard_normal((3, scenario.rows, COLUMNS))
    views = [
        2.6 * np.eye(COLUMNS)[y]
        + scale * (np.sqrt(scenario.shared) * common + np.sqrt(1 - scenario.shared) * noise)
        for scale, noise in zip((1, handicap), own, strict=True)
    ]
    by_class = np.arange(scenario.rows).reshape(-1, classes)
    drawn = rng.permuted(np.broadcast_to(by_class, (splits, *by_class.shape)), axis=1)
    labeled, tests = drawn[:, :labels], drawn[:, labels:].reshape(splits, -1)
    first, second = (_nearest_centroid(X, labeled) == y for X in views)
    wins = np.take_along_axis(first.astype(float) - second, tests, axis=1)
    effects = np.array(list(map(accuracy_effects, tests, wins)))
    share = classes * labels / tests.shape[1]
    return [
        Differences(np.arange(scenario.splits), wins[task].mean(axis=1), effects[task], share)
        for task in np.arange(splits).reshape(scenario.tasks, -1)
    ]


def _nearest_centroid(X: np.ndarray, labeled: np.ndarray) -> np.ndarray:
    """(splits, rows): every row's class, given row numbers shaped (splits, labels, classes)."""
    centroids = X[labeled].mean(axis=1).transpose(0, 2, 1)
    return np.argmax(X @ centroids - (centroids**2).sum(axis=1, keepdims=True) / 2, axis=2)


def rejection_rates(scenario: Scenario, handicap: float, trials: int) -> dict[str, float]:
    """The share of trials that each test calls significant, and the mean difference as "gap"."""
    rng = np.random.default_rng(0)
    outcomes = []
    for _ in range(trials):
        tasks = simulate(scenario, handicap, rng)
        values, share = np.concatenate([task.values for task in tasks]), tasks[0].labeled_share
        factors = 1 / len(values) + np.array([0, share, 1 / share])
        t = values.mean() / np.sqrt(factors * values.var(ddof=1) + 1e-300)
        simpler = 2 * special.stdtr(len(values) - 1, -np.abs(t)) < ALPHA
        outcomes.append([*simpler, paired_gain(tasks).significant, values.mean()])
    return dict(zip([*TESTS, "gap"], np.mean(outcomes, axis=0), strict=True))


def main(trials: int = 1000) -> None:
    for title, handicap, count in [("Equally good", 1, trials), ("Unequal", 1.04, trials // 5)]:
        print(f"\n{title}: % of {count} trials called significant")
        print("rows labels splits tasks shared   gap" + "".join(f"{test:>15}" for test in TESTS))
        for s in SCENARIOS:
            rates = rejection_rates(s, handicap, count)
            print(
                f"{s.rows:4} {s.classes * s.labels:6} {s.splits:6} {s.tasks:5} {s.shared:6}"
                f"{100 * rates['gap']:6.1f}" + "".join(f"{100 * rates[t]:15.1f}" for t in TESTS)
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
