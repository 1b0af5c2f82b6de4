"""The interface of a method plugin."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from inspect import get_annotations
from typing import Any, ClassVar, Literal, Self, dataclass_transform, get_type_hints

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from hdabench.errors import InputError, NotApplicable, unknown
from hdabench.memory import require_memory
from hdabench.problem import Problem, as_matrix

Fidelity = Literal["program", "paper", "reconstructed", "original"]


@dataclass_transform(kw_only_default=True, eq_default=False)
class Method(BaseEstimator):
    """A method for heterogeneous domain adaptation. Subclasses define `fit_predict`.

    Declare parameters as annotated class attributes, or in a scikit-learn-style `__init__`.
    Annotations are also the valid ranges: `k: pydantic.PositiveInt = 200`. The runner fills in
    parameters named `random_state` and `device`. A list of objective values left in `objective_`
    is stored, and drawn as a convergence curve.
    """

    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}
    """Candidate values for tuning. The full grid varies the first parameter slowest."""
    citation: ClassVar[str] = ""
    fidelity: ClassVar[Fidelity] = "original"
    """Matches the authors' `program`, follows the `paper`, is `reconstructed`, or is `original`."""
    uses_source: ClassVar[bool] = True
    needs_pairs: ClassVar[bool] = False
    needs_target_labels: ClassVar[bool] = True
    preprocess: ClassVar[str] = "unit"
    """What `hdabench predict` applies by default. In a benchmark the protocol decides."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        parameters = {
            name: annotation
            for name, annotation in get_annotations(cls).items()
            if not name.endswith("_") and not hasattr(Method, name)
        }
        if parameters and "__init__" not in vars(cls):
            cls.__annotations__ = parameters
            dataclass(kw_only=True, eq=False, repr=False)(cls)

    def fit_predict(self, problem: Problem) -> np.ndarray:
        """One label of `problem.classes` for each row of `problem.X_unlabeled`."""
        raise NotImplementedError(f"{type(self).__name__} must define fit_predict(self, problem)")

    def memory_bytes(self, problem: Problem) -> float:
        """An estimate of the fit's peak memory. Define it if that grows faster than the input."""
        return 0

    def validate(self, problem: Problem) -> None:
        """Raise if a parameter is out of range, a need is not met or the fit cannot fit in memory.

        The runner calls this before every fit. Call it yourself for the sake of direct callers.
        """
        cls: type = type(self)
        name = cls.__name__
        for parameter, adapter in _parameter_types(cls).items():
            _checked(adapter, f"{name}.{parameter}", getattr(self, parameter))
        if self.needs_pairs and problem.pairs_source is None:
            raise NotApplicable(f"{name} needs corresponding pairs. Add them with --pairs N.")
        if self.needs_target_labels and not len(problem.y_target):
            raise NotApplicable(f"{name} needs labelled target rows, and there are none.")
        what = f"{name} on {len(problem.X_source) + len(problem.features.target)} rows"
        require_memory(self.memory_bytes(problem), what, "Use fewer rows or another method.")


class InductiveMethod(Method):
    """A method that also labels unseen target rows. Subclasses define `learn` and `scores`."""

    def learn(self, problem: Problem) -> None:
        """Store what `scores` needs, in attributes that end in an underscore."""
        raise NotImplementedError(f"{type(self).__name__} must define learn(self, problem)")

    def scores(self, X: np.ndarray) -> np.ndarray:
        """A (rows, classes) matrix for target rows `X`. The highest score in a row wins."""
        raise NotImplementedError(f"{type(self).__name__} must define scores(self, X)")

    def fit(self, problem: Problem) -> Self:
        self.validate(problem)
        self.learn(problem)
        self.classes_ = problem.classes
        self.n_features_in_ = problem.X_unlabeled.shape[1]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Labels for target rows, preprocessed as the problem's were."""
        if not hasattr(self, "classes_"):
            raise NotFittedError("Call fit(problem) or fit_predict(problem) before predict.")
        rows = as_matrix(X, "X", self.n_features_in_, "the target domain")
        return self.classes_[np.argmax(self.scores(rows), axis=1)]

    def fit_predict(self, problem: Problem) -> np.ndarray:
        return self.fit(problem).predict(problem.X_unlabeled)


def configure(method: Method, parameters: Mapping[str, Any], name: str) -> Method:
    """Set `parameters` on `method`, called `name` in errors, checking their names and values."""
    known = method.get_params()
    cls: type = type(method)
    types = _parameter_types(cls)
    for parameter, value in parameters.items():
        if parameter not in known:
            raise unknown(f"{name} parameter", parameter, known)
        if parameter in types:
            value = _checked(types[parameter], f"{name}.{parameter}", value)
        method.set_params(**{parameter: value})
    return method


def checked_grid(method: Method, name: str) -> dict[str, list[Any]]:
    """The method's grid, once each of its values has been accepted by the method."""
    grid = {}
    for parameter, values in method.grid.items():
        if isinstance(values, str) or not isinstance(values, Sized) or not len(values):
            raise InputError(f"{name}.grid[{parameter!r}] is {values!r}. Give a list of values.")
        grid[parameter] = [
            configure(clone(method), {parameter: value}, name).get_params()[parameter]
            for value in values
        ]
    return grid


def _checked(adapter: TypeAdapter[Any], name: str, value: Any) -> Any:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        reasons = dict.fromkeys(detail["msg"] for detail in error.errors())
        raise InputError(f"{name} cannot be {value!r}: {', or '.join(reasons)}.") from None


@cache
def _parameter_types(cls: type) -> dict[str, TypeAdapter[Any]]:
    """Validators for the parameters that are declared as annotated class attributes."""
    if not is_dataclass(cls):
        return {}
    hints = get_type_hints(cls, include_extras=True)
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return {field.name: TypeAdapter(hints[field.name], config=config) for field in fields(cls)}
