"""A plugin-based benchmark for heterogeneous domain adaptation.

The names in `__all__` are the public interface. Each is imported on first use, so that the
command line starts without numpy or scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hdabench.conformance import assert_conforms as assert_conforms
    from hdabench.dataset import Dataset as Dataset
    from hdabench.dataset import Domain as Domain
    from hdabench.dataset import Split as Split
    from hdabench.download import RemoteFile as RemoteFile
    from hdabench.download import cache_folder as cache_folder
    from hdabench.errors import InputError as InputError
    from hdabench.errors import NotApplicable as NotApplicable
    from hdabench.hooks import hookimpl as hookimpl
    from hdabench.hooks import register as register
    from hdabench.hooks import unregister as unregister
    from hdabench.method import InductiveMethod as InductiveMethod
    from hdabench.method import Method as Method
    from hdabench.metric import Metric as Metric
    from hdabench.pca import principal_components as principal_components
    from hdabench.problem import Features as Features
    from hdabench.problem import Problem as Problem
    from hdabench.registry import load_dataset as load_dataset
    from hdabench.registry import load_method as load_method
    from hdabench.result import Result as Result
    from hdabench.runner import run as run

_MODULES = {
    "conformance": ["assert_conforms"],
    "dataset": ["Dataset", "Domain", "Split"],
    "download": ["RemoteFile", "cache_folder"],
    "errors": ["InputError", "NotApplicable"],
    "hooks": ["hookimpl", "register", "unregister"],
    "method": ["InductiveMethod", "Method"],
    "metric": ["Metric"],
    "pca": ["principal_components"],
    "problem": ["Features", "Problem"],
    "registry": ["load_dataset", "load_method"],
    "result": ["Result"],
    "runner": ["run"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("hdabench")
    if name not in _HOMES:
        raise AttributeError(f"module 'hdabench' has no attribute {name!r}")
    return getattr(import_module(f"hdabench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
