"""Every pluggy hook: registering plugins in-process, and the events of a run."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from hdabench.result import Result

hookimpl = pluggy.HookimplMarker("hdabench")
_hookspec = pluggy.HookspecMarker("hdabench")


class Hooks:
    """Implement any of these under `@hdabench.hookimpl`, and `hdabench.register` the object."""

    @_hookspec
    def hdabench_add_plugins(self, kind: str) -> Mapping[str, type] | None:
        """Classes by name for `kind`, which is "method", "dataset" or "metric"."""

    @_hookspec
    def hdabench_run_start(self, total: int, resumed: int) -> None:
        """A run of `total` results begins, of which the store already holds `resumed`."""

    @_hookspec
    def hdabench_trials(self, study: str, done: int, total: int) -> None:
        """A parameter search has scored `done` of its `total` candidates."""

    @_hookspec
    def hdabench_result(self, result: "Result") -> None:
        """A fit has ended, well or not."""

    @_hookspec
    def hdabench_run_end(self, results: Sequence["Result"]) -> None:
        """The run is complete. `results` includes the resumed ones."""


def new_manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("hdabench")
    manager.add_hookspecs(Hooks)
    return manager


registered = new_manager()


def register(plugin: object) -> None:
    """Add an object or module that implements hooks, for the rest of this process."""
    registered.register(plugin)


def unregister(plugin: object) -> None:
    """Undo `register`."""
    registered.unregister(plugin)
