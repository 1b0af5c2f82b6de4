"""Sources without content, to show whether a method gains from the real one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hdabench.problem import Problem


def _noise(problem: Problem, rng: np.random.Generator) -> Problem:
    """Gaussian class clusters, with means and spread from N(0, I), as in Yao et al. (2025).

    Rows keep their labels and their lengths. Pairs lose their source side to noise as well.
    """

    def like(real: np.ndarray, means: np.ndarray | float) -> np.ndarray:
        rows = means + rng.normal(size=real.shape)
        return rows * (np.linalg.norm(real, axis=1) / np.linalg.norm(rows, axis=1))[:, None]

    means = rng.normal(size=(len(problem.classes), problem.X_source.shape[1]))
    return replace(
        problem,
        X_source=like(problem.X_source, means[problem.source_codes]),
        pairs_source=None if problem.pairs_source is None else like(problem.pairs_source, 0),
    )


def _permuted(problem: Problem, rng: np.random.Generator) -> Problem:
    """Every class takes another's name: the clusters stay, and their meaning goes."""
    cycle = rng.permutation(len(problem.classes))
    renamed = np.roll(cycle, 1)[np.argsort(cycle)]
    return replace(problem, y_source=problem.classes[renamed[problem.source_codes]])


def _shuffled(problem: Problem, rng: np.random.Generator) -> Problem:
    """Labels are dealt to the rows at random: the clusters go too."""
    return replace(problem, y_source=rng.permutation(problem.y_source))


CONTROLS: dict[str, Callable[[Problem, np.random.Generator], Problem]] = {
    "noise": _noise,
    "permuted": _permuted,
    "shuffled": _shuffled,
}


def with_source(problem: Problem, source: str, seed: int) -> Problem:
    """The problem with its "real" source, or with the control called `source` in its place."""
    return problem if source == "real" else CONTROLS[source](problem, np.random.default_rng(seed))
