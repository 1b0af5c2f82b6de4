"""Checks that a plugin keeps its interface's contract. Every built-in plugin passes them."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import isclass
from typing import Any

from hdabench.conformance import datasets, methods, metrics
from hdabench.conformance.failure import CheckFailed
from hdabench.dataset import Dataset
from hdabench.errors import InputError, describe, unknown
from hdabench.method import Method
from hdabench.metric import Metric
from hdabench.registry import KINDS, discover, load_dataset, load_method, load_metric
from hdabench.unpackaged import names_a_file


def check(plugin: Any) -> Iterator[tuple[str, str | None]]:
    """Each check's name, with what to change if it failed. Takes a name, a class or an instance."""
    for name, run in _checks(plugin).items():
        try:
            run()
        except (CheckFailed, InputError) as error:
            yield name, str(error)
        except Exception as error:
            yield name, describe(error)
        else:
            yield name, None


def assert_conforms(plugin: Any) -> None:
    """For pytest: raise AssertionError, saying what to change, unless the plugin conforms."""
    failures = [f"{name}: {advice}" for name, advice in check(plugin) if advice]
    if failures:
        raise AssertionError("\n".join(failures))


def _checks(plugin: Any) -> dict[str, Callable[[], None]]:
    plugin = _load(plugin) if isinstance(plugin, str) else plugin() if isclass(plugin) else plugin
    checks: dict[str, Callable[[Any], None]]
    match plugin:
        case Method():
            checks = methods.CHECKS
        case Dataset():
            checks = datasets.CHECKS
        case Metric():
            checks = metrics.CHECKS
        case _:
            raise InputError(f"{plugin!r} must be an hdabench.Method, Dataset or Metric.")
    return {name: partial(run, plugin) for name, run in checks.items()}


def _load(name: str) -> Any:
    if names_a_file(name):
        return load_method(name)
    loaders: dict[str, Callable[[str], Any]] = {
        "method": load_method,
        "dataset": load_dataset,
        "metric": load_metric,
    }
    kinds = {known: kind for kind in reversed(KINDS) for known in discover(kind)}
    if name not in kinds:
        raise unknown("plugin", name, kinds)
    return loaders[kinds[name]](name)
