"""The conformance checks of a method."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from hdabench.conformance.failure import CheckFailed, require
from hdabench.engines.fit import fit
from hdabench.engines.job import Outcome
from hdabench.entrants import plain
from hdabench.errors import describe
from hdabench.method import Method, checked_grid
from hdabench.problem import Problem
from hdabench.synthetic import easy_problem


def _problem(method: Method, **shape: Any) -> tuple[Problem, np.ndarray]:
    return easy_problem(pairs=40 if method.needs_pairs else 0, **shape)


def _fit(method: Method, problem: Problem, global_seed: int = 0, **params: Any) -> Outcome:
    if "random_state" in method.get_params():
        params = {"random_state": 0} | params
    return fit(method, params, problem, global_seed)


def _answer(method: Method, problem: Problem, advice: str = "", **options: Any) -> np.ndarray:
    outcome = _fit(method, problem, **options)
    if outcome.codes is None:
        raise CheckFailed(f"The fit gave no answer: {outcome.reason.rstrip('.')}. {advice}".strip())
    return outcome.codes


def cloning(method: Method) -> None:
    advice = "Let __init__ store each parameter unchanged, under its own name, and do nothing else."
    try:
        same = plain(clone(method).get_params()) == plain(method.get_params())
    except Exception as error:
        raise CheckFailed(f"It cannot be cloned ({describe(error)}). {advice}") from error
    require(same, f"A clone has other parameters. {advice}")


def determinism(method: Method) -> None:
    problem, _ = _problem(method, noise=1.2, unlabeled=30)  # hard, so that chance shows
    first, second = (_answer(method, problem, global_seed=seed) for seed in (1, 2))
    require(
        np.array_equal(first, second),
        "Two fits gave different labels. Add the parameter `random_state: int = 0`, and draw "
        "every random number from np.random.default_rng(self.random_state).",
    )


def input_unchanged(method: Method) -> None:
    outcome = _fit(method, _problem(method)[0])
    require("its input" not in outcome.reason, outcome.reason)


def string_labels(method: Method) -> None:
    problem, _ = _problem(method)
    names = np.array(["ant", "bee", "cat"])
    named = replace(problem, y_source=names[problem.y_source], y_target=names[problem.y_target])
    advice = (
        "Labels can be strings: compute with problem.source_codes and problem.target_codes, "
        "and return problem.classes[codes]."
    )
    same = np.array_equal(_answer(method, named, advice), _answer(method, problem))
    require(same, f"Naming the classes changed the answer. {advice}")


def unequal_widths(method: Method) -> None:
    advice = "Either domain can be the wider one: never mix the columns of the two."
    for widths in [(20, 8), (8, 20)]:
        _answer(method, _problem(method, widths=widths)[0], advice)


def row_order(method: Method) -> None:
    problem, _ = _problem(method, noise=0.6, unlabeled=30)
    rng = np.random.default_rng(0)
    source, target, unlabeled = (
        rng.permutation(len(X)) for X in (problem.X_source, problem.X_target, problem.X_unlabeled)
    )
    reordered = replace(
        problem,
        X_source=problem.X_source[source],
        y_source=problem.y_source[source],
        X_target=problem.X_target[target],
        y_target=problem.y_target[target],
        X_unlabeled=problem.X_unlabeled[unlabeled],
    )
    answer = _answer(method, problem)
    changed = np.mean(_answer(method, reordered) != answer[unlabeled])
    allowed = 0.05
    if changed > allowed and "random_state" in method.get_params():
        # Order may matter as much as the seed does, since it deals out the random numbers.
        allowed += 2 * np.mean(_answer(method, problem, random_state=1) != answer)
    require(
        changed <= allowed,
        f"Reordering the rows changed {changed:.0%} of the labels. Use a row's features, never "
        "its position, and return the labels in the order of X_unlabeled.",
    )


def valid_grid(method: Method) -> None:
    grid = checked_grid(method, type(method).__name__)
    if not grid:
        return
    problem, _ = _problem(method)
    folds = problem.folds([np.array([0])])
    for end in (0, -1):
        point = {name: values[end] for name, values in grid.items()}
        outcome = _fit(method, folds[0], **point)
        require(
            outcome.status != "failed",
            f"The grid point {point} failed: {outcome.reason}. Remove it from `grid`, or raise "
            "hdabench.NotApplicable for it.",
        )


def beats_chance(method: Method) -> None:
    problem, y_test = _problem(method)
    accuracy = np.mean(_answer(method, problem) == y_test)
    require(
        accuracy >= 0.6,
        f"It scored {accuracy:.0%} on three well-separated classes, where chance is 33%. Check "
        "the sign of its scores, and that column j of them stands for problem.classes[j].",
    )


CHECKS: dict[str, Callable[[Method], None]] = {
    "cloning": cloning,
    "determinism": determinism,
    "input unchanged": input_unchanged,
    "string labels": string_labels,
    "unequal widths": unequal_widths,
    "row order": row_order,
    "valid grid": valid_grid,
    "beats chance": beats_chance,
}
