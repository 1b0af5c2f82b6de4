"""Methods that come without a package: a class in a file, or a scikit-learn classifier."""

import sys
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import numpy as np
from sklearn.base import clone

from hdabench.errors import InputError, describe, unknown
from hdabench.method import Method
from hdabench.problem import Problem


class TargetClassifier(Method):
    """A scikit-learn classifier, trained on the labelled target rows alone."""

    uses_source = False

    classifier: Any = None
    random_state: int | None = None

    def fit_predict(self, problem: Problem) -> np.ndarray:
        classifier = clone(self.classifier)
        unseeded = [
            name
            for name, value in classifier.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        classifier.set_params(**dict.fromkeys(unseeded, self.random_state))
        classifier.fit(problem.X_target.copy(), problem.target_codes)
        return problem.classes[classifier.predict(problem.X_unlabeled.copy())]


def names_a_file(name: str) -> bool:
    return name.endswith(".py") or ".py:" in name


def class_from_file(name: str) -> type[Method]:
    """The class that `FILE.py:Class` names. It is pickled by value, so workers need no file."""
    file, _, class_name = name.rpartition(":")
    if name.endswith(".py"):
        raise InputError(f"Name the class as well as the file: {name}:MyMethod.")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"There is no file {file}. Check the path in {name!r}.")
    module = ModuleType(f"_hdabench_file_{sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} cannot be imported ({describe(error)}). Fix it.") from error
    cloudpickle.register_pickle_by_value(module)
    methods = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Method) and value is not Method
    }
    if class_name not in methods:
        raise unknown(f"subclass of hdabench.Method in {file}:", class_name, methods)
    return methods[class_name]
