"""Finding plugins by entry point, and importing only those that are asked for."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from warnings import warn

import hdabench
from hdabench.errors import InputError, describe, unknown
from hdabench.hooks import registered

if TYPE_CHECKING:
    from hdabench.dataset import Dataset
    from hdabench.method import Method
    from hdabench.metric import Metric

Kind = Literal["method", "dataset", "metric"]
KINDS: tuple[Kind, ...] = ("method", "dataset", "metric")


@dataclass(frozen=True)
class Plugin:
    """A plugin that is known but perhaps not yet imported."""

    kind: Kind
    name: str
    package: str
    target: EntryPoint | type

    @property
    def built_in(self) -> bool:
        return self.package == "hdabench"

    @property
    def install_command(self) -> str | None:
        """How to get the extras that the entry point names, if their modules are missing."""
        extras = self.target.extras if isinstance(self.target, EntryPoint) else []
        missing = [extra for extra in extras if find_spec(extra) is None]
        return f"pip install {' '.join(missing)}" if missing else None

    def names(self, cls: type) -> bool:
        """Whether `cls` is this plugin, told without importing it."""
        if isinstance(self.target, EntryPoint):
            return (self.target.module, self.target.attr) == (cls.__module__, cls.__qualname__)
        return self.target is cls

    def load(self) -> type:
        title = f"The {self.kind} {self.name!r} of {self.package}"
        if self.install_command:
            raise InputError(f"{title} needs an extra. Run: {self.install_command}")
        try:
            loaded = self.target.load() if isinstance(self.target, EntryPoint) else self.target
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{title} cannot be imported ({describe(error)}). Fix or uninstall it."
            ) from error
        interface = self.kind.capitalize()
        if not (isinstance(loaded, type) and issubclass(loaded, getattr(hdabench, interface))):
            raise InputError(f"{title} must be a subclass of hdabench.{interface}.")
        return loaded


@cache
def installed_entry_points() -> Any:
    return entry_points()


def discover(kind: Kind) -> dict[str, list[Plugin]]:
    """Every plugin of a kind, by name and with built-in ones first. Imports none of them."""
    plugins = [
        Plugin(kind, entry.name, entry.dist.name if entry.dist else entry.module, _standard(entry))
        for entry in installed_entry_points().select(group=f"hdabench.{kind}s")
    ] + [
        Plugin(kind, name, cls.__module__, cls)
        for classes in registered.hook.hdabench_add_plugins(kind=kind)
        for name, cls in classes.items()
    ]
    by_name: dict[str, list[Plugin]] = {}
    for plugin in sorted(plugins, key=lambda plugin: (plugin.name, not plugin.built_in)):
        by_name.setdefault(plugin.name, []).append(plugin)
    return by_name


def find(kind: Kind, name: str) -> Plugin:
    """The plugin called `name`. A built-in name cannot be taken over; other clashes are errors."""
    plugins = discover(kind)
    if name not in plugins:
        raise unknown(kind, name, plugins)
    first, *others = plugins[name]
    if others and not first.built_in:
        packages = " and ".join(plugin.package for plugin in plugins[name])
        raise InputError(f"{packages} both define the {kind} {name!r}. Rename or uninstall one.")
    return first


def load_method(name: str, /, **parameters: Any) -> "Method":
    """A method by plugin name, or as `FILE.py:Class`, with the given parameters checked and set."""
    from hdabench.method import configure
    from hdabench.unpackaged import class_from_file, names_a_file

    cls = class_from_file(name) if names_a_file(name) else find("method", name).load()
    return configure(_instantiate(cls, name), parameters, name)


def load_dataset(name: str) -> "Dataset":
    """A dataset by plugin name. No file is read until `Dataset.load`."""
    return _instantiate(find("dataset", name).load(), name)


def load_metric(name: str) -> "Metric":
    return _instantiate(find("metric", name).load(), name)


def usable(kind: Kind) -> dict[str, Any]:
    """An instance of every plugin of a kind that loads. `hdabench list` reports the others."""
    instances = {}
    for name in discover(kind):
        with suppress(InputError):
            instances[name] = _instantiate(find(kind, name).load(), name)
    return instances


def installed_listeners() -> list[object]:
    """The modules and objects in the entry-point group `hdabench.hooks`."""
    listeners = []
    for entry in installed_entry_points().select(group="hdabench.hooks"):
        try:
            listeners.append(entry.load())
        except Exception as error:
            warn(f"The listener {entry.name} cannot be imported: {describe(error)}", stacklevel=1)
    return listeners


def module_file(name: str) -> Path | None:
    """The file of a module, found without importing it or its packages."""
    package, *parts = name.split(".")
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return None
    for part in parts:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(folders)) if folders else None
    return Path(spec.origin) if spec and spec.origin and Path(spec.origin).is_file() else None


def _instantiate(cls: type, name: str) -> Any:
    try:
        return cls()
    except Exception as error:
        raise InputError(
            f"{name} cannot be created ({describe(error)}). Give every parameter a default."
        ) from error


def _standard(entry: Any) -> EntryPoint:
    """Once `importlib_metadata` is imported, as Dask does, entries are of that package's class."""
    return EntryPoint(entry.name, entry.value, entry.group)
