"""Making one fit, and checking what the method did."""

import random
import sys
import time
import traceback
from typing import Any

import numpy as np
from sklearn.base import clone

from hdabench.engines.job import Outcome
from hdabench.errors import InputError, NotApplicable, describe
from hdabench.method import Method
from hdabench.problem import Problem


class BrokenContract(InputError):
    """A method changed its input, or returned something other than one label per row."""


def fit(template: Method, params: Any, problem: Problem, seed: int) -> Outcome:
    """Fit a fresh copy of `template`. Whatever it raises becomes the outcome."""
    try:
        method = clone(template).set_params(**params)
        method.validate(problem)
        _seed_global_generators(seed)
        before = _contents(problem)
        start = time.perf_counter()
        labels = method.fit_predict(problem)
        seconds = time.perf_counter() - start
        if _contents(problem) != before:
            raise BrokenContract("The method changed its input. Work on a copy of the arrays.")
        objective = tuple(map(float, getattr(method, "objective_", ())))
        return Outcome("ok", label_codes(labels, problem), seconds, objective)
    except NotApplicable as error:
        return Outcome("skipped", reason=describe(error))
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        return failure(error)


def failure(error: BaseException) -> Outcome:
    trace = "".join(traceback.format_exception(error))
    reason = describe(error)[:1000]
    if "read-only" in reason:
        reason += ". A method must not change its input: work on a copy of the arrays."
    return Outcome("failed", reason=reason, traceback=trace)


def label_codes(labels: Any, problem: Problem) -> np.ndarray:
    """A method's answer as indices into `problem.classes`."""
    labels, expected = np.asarray(labels), (len(problem.X_unlabeled),)
    if labels.shape != expected:
        raise BrokenContract(
            f"The method returned shape {labels.shape}. Return one label for each row of "
            f"X_unlabeled: shape {expected}."
        )
    codes = {label: code for code, label in enumerate(problem.classes.tolist())}
    try:
        return np.array([codes[label] for label in labels.tolist()], dtype=np.int32)
    except KeyError as error:
        raise BrokenContract(
            f"The method returned the unknown label {error}. Return members of problem.classes, "
            "such as problem.classes[scores.argmax(axis=1)]."
        ) from None


def _contents(problem: Problem) -> list[bytes]:
    """A fingerprint that changes if an entry or the order of rows does, and is cheap to take."""
    return [
        (value @ np.linspace(1, 2, value.shape[1]) if value.ndim == 2 else value).tobytes()
        for value in [*vars(problem).values(), problem.features.target]
        if isinstance(value, np.ndarray)
    ]


def _seed_global_generators(seed: int) -> None:
    """Even a method that ignores `random_state` must not depend on the fits before it."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
