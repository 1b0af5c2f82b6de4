"""The methods of an experiment: loaded, configured, labelled and hashed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from inspect import isclass, signature
from typing import Any

import cloudpickle
import numpy as np
from sklearn.base import clone

from hdabench.config import MethodEntry, Part
from hdabench.errors import InputError, describe, unknown
from hdabench.fingerprint import CodeHash
from hdabench.method import Method, checked_grid, configure
from hdabench.registry import discover, load_method, usable
from hdabench.unpackaged import TargetClassifier, names_a_file


@dataclass(frozen=True, eq=False)
class Entrant:
    """A method under one label. The parameters in `fixed` are neither tuned nor derived."""

    label: str
    plugin: str
    method: Method
    fixed: frozenset[str]
    sweep: tuple[str, str, Any] | None = None

    @cached_property
    def code(self) -> CodeHash:
        return CodeHash(self.method)

    @cached_property
    def pickled(self) -> bytes:
        return cloudpickle.dumps(self.method)

    @cached_property
    def params(self) -> dict[str, Any]:
        return self.method.get_params(deep=False)

    @cached_property
    def grid(self) -> dict[str, list[Any]]:
        grid = checked_grid(self.method, self.label)
        return {name: values for name, values in grid.items() if name not in self.fixed}

    def seeded(self, seed: int) -> dict[str, int]:
        """The `random_state` to set, unless the method has none or the user chose it."""
        return {"random_state": seed} if "random_state" in self.params.keys() - self.fixed else {}


def load_entrants(part: Part) -> list[Entrant]:
    entries = [single for entry in part.methods for single in _expand_all(entry)]
    loaded = [(entry, *_load(entry.name)) for entry in entries]
    names = {name for entry, plugin, _ in loaded for name in (plugin, entry.label or plugin)}
    for name in part.params.keys() - names:
        raise unknown("method to set a parameter of:", name, names)
    entrants: list[Entrant] = []
    for entry, plugin, method in loaded:
        label = entry.label or plugin
        params = entry.params | part.params.get(plugin, {}) | part.params.get(label, {})
        if part.device and "device" in method.get_params():
            params = {"device": part.device} | params
        entrants += _swept(label, plugin, method, params, entry)
    for label, count in Counter(entrant.label for entrant in entrants).items():
        if count > 1:
            raise InputError(f"The method {label!r} is listed twice. Drop one, or label each.")
    return entrants


def plain(value: Any) -> Any:
    """A parameter's value as JSON holds it."""
    match value:
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case None | bool() | int() | float() | str():
            return value
        case list() | tuple():
            return [plain(item) for item in value]
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
    return " ".join(repr(value).split())


def _expand_all(entry: MethodEntry) -> list[MethodEntry]:
    if isinstance(entry.name, str) and entry.name == "all":
        return [MethodEntry(name=name) for name in usable("method")]
    return [entry]


def _load(given: Any) -> tuple[str, Method]:
    if isinstance(given, str):
        return given.rpartition(":")[2] if names_a_file(given) else given, load_method(given)
    try:
        instance = clone(given() if isclass(given) else given)
    except Exception as error:
        raise InputError(
            f"{given!r} is not a method's name, an hdabench.Method or a scikit-learn classifier "
            f"({describe(error)})"
        ) from error
    name = _plugin_name(type(instance))
    if isinstance(instance, Method):
        return name, instance
    if not hasattr(instance, "predict"):
        raise InputError(f"{name} has no predict method. Give a classifier.")
    return name, TargetClassifier(classifier=instance)


def _plugin_name(cls: type) -> str:
    """The name under which a class is installed, or else its own."""
    for name, (plugin, *_) in discover("method").items():
        if plugin.names(cls):
            return name
    return cls.__name__


def _swept(
    label: str, plugin: str, method: Method, params: dict[str, Any], entry: MethodEntry
) -> Iterator[Entrant]:
    customised = set() if isinstance(entry.name, str) else _changed_parameters(method)
    sweep = {name: values for name, values in entry.sweep.items() if name not in params}
    points = [{name: value} for name, values in sweep.items() for value in values]
    for point in points or [{}]:
        configured = configure(clone(method), params | point, label)
        fixed = frozenset(customised | params.keys() | point.keys())
        if point:
            [(name, value)] = point.items()
            yield Entrant(
                f"{label} {name}={value}", plugin, configured, fixed, (label, name, plain(value))
            )
        else:
            yield Entrant(label, plugin, configured, fixed)


def _changed_parameters(method: Method) -> set[str]:
    defaults = signature(type(method)).parameters
    return {
        name
        for name, value in method.get_params(deep=False).items()
        if plain(value) != plain(defaults[name].default)
    }
