"""An experiment: the options of `hdabench run`, from a TOML file, flags or Python."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from hdabench.controls import CONTROLS
from hdabench.errors import InputError, unknown
from hdabench.result import Rule

MAX_SPLITS = 10_000
_BACKSLASHES = "Put a path with backslashes in 'single quotes'."


def _listed(value: Any) -> Any:
    """One value, or text with commas, as a list."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value if isinstance(value, list | tuple | range) else [value]


def _method_entries(value: Any) -> Any:
    if isinstance(value, Mapping) and "name" not in value:
        return [{"name": method, "label": label} for label, method in value.items()]
    return [entry if isinstance(entry, Mapping) else {"name": entry} for entry in _listed(value)]


def _control_names(value: Any) -> Any:
    if isinstance(value, bool):
        return list(CONTROLS) if value else []
    return _listed(value)


class MethodEntry(BaseModel):
    """One method of an experiment."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Any
    """A plugin's name, `FILE.py:Class`, a Method or a scikit-learn classifier."""
    label: Annotated[str, Field(min_length=1)] | None = None
    params: dict[str, Any] = {}
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    """Values to try for each parameter in turn, the others staying fixed."""


class Part(BaseModel):
    """What to fit on one dataset."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    methods: Annotated[list[MethodEntry], BeforeValidator(_method_entries), Field(min_length=1)] = [
        MethodEntry(name="kmf"),
        MethodEntry(name="svm_t"),
    ]
    params: dict[str, dict[str, Any]] = {}
    dataset: Any = None
    tasks: Annotated[list[str], BeforeValidator(_listed)] = []
    source: Path | None = None
    target: Path | None = None
    source_label: str | None = None
    target_label: str | None = None
    splits: Annotated[int, Field(gt=0, le=MAX_SPLITS)] = 10
    seed: int = 0
    source_labels: Annotated[list[PositiveInt], BeforeValidator(_listed)] = []
    target_labels: Annotated[list[NonNegativeInt], BeforeValidator(_listed)] = []
    test_rows: PositiveInt | None = None
    pairs: NonNegativeInt = 0
    preprocess: Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)] = ["unit"]
    tune: Rule = "none"
    trials: PositiveInt | None = None
    controls: Annotated[list[str], BeforeValidator(_control_names)] = []
    device: str | None = None


class Execution(BaseModel):
    """Where and how to run. None of it changes a prediction."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    store: str | Path | None = None
    experiment: str | None = None
    output: Path | None = None
    jobs: PositiveInt | None = None
    scheduler: str | None = None
    timeout: PositiveFloat | None = None
    force: bool = False


def load_experiment(
    file: str | Path | None, options: Mapping[str, Any]
) -> tuple[list[Part], Execution]:
    """The file's experiment, overridden by the `options` that are not None."""
    written = _read(Path(file)) if file is not None else {}
    given = {name: value for name, value in options.items() if value is not None}
    parts = written.pop("parts", [{}])
    if not (isinstance(parts, list) and parts and all(isinstance(part, dict) for part in parts)):
        raise InputError(f"{file}: `parts` must be tables, each headed [[parts]].")
    for part in parts:
        if misplaced := part.keys() & Execution.model_fields:
            raise InputError(f"{file}: move {min(misplaced)!r} above the first [[parts]].")
    for name in given.keys() - Part.model_fields.keys() - Execution.model_fields.keys():
        raise unknown("option", name, [*Part.model_fields, *Execution.model_fields])

    def validated(model: type[BaseModel], values: dict[str, Any], leave: type[BaseModel]) -> Any:
        try:
            return model(**{k: v for k, v in values.items() if k not in leave.model_fields})
        except ValidationError as error:
            raise _explain(error.errors()[0], file, given) from None

    merged = [_override(written | part, given) for part in parts]
    return (
        [validated(Part, values, leave=Execution) for values in merged],
        validated(Execution, written | given, leave=Part),
    )


def _read(file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        hint = f" {_BACKSLASHES}" if re.search(r"\\|hex value", str(error)) else ""
        raise InputError(f"{file} must be TOML, saved as UTF-8: {error}.{hint}") from None
    if not values:
        raise InputError(f'{file} is empty. Give it keys such as methods = ["kmf", "svm_t"].')
    parts = values.get("parts")
    for table in [values, *(parts if isinstance(parts, list) else [])]:
        if isinstance(table, dict):
            _anchor_paths(table, file.parent)
    return values


def _anchor_paths(table: dict[str, Any], folder: Path) -> None:
    """Make the input files of an experiment file relative to its folder."""
    for key in ("source", "target"):
        if isinstance(table.get(key), str):
            if not table[key].isprintable():
                raise InputError(f"{key} cannot be {table[key]!r}. {_BACKSLASHES}")
            table[key] = folder / Path(table[key]).expanduser()
    if "methods" in table:
        table["methods"] = _method_entries(table["methods"])
        for entry in table["methods"]:
            if ".py:" in str(entry.get("name")):
                entry["name"] = str(folder / entry["name"])


def _override(written: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    values = dict(written)
    if given.keys() & {"source", "target"} and "dataset" in values:
        values = {k: v for k, v in values.items() if k not in ("dataset", "tasks")}
    elif given.get("dataset", values.get("dataset")) != values.get("dataset"):
        values = {k: v for k, v in values.items() if k not in ("source", "target", "tasks")}
    values |= given
    if isinstance(written.get("params"), dict) and "params" in given:
        values["params"] = written["params"] | {
            method: written["params"].get(method, {}) | parameters
            for method, parameters in given["params"].items()
        }
    if "methods" in written and "methods" in given:
        # Naming one of the file's methods selects it, with the file's parameters.
        entries = {str(e.get("label") or e.get("name")): e for e in written["methods"]}
        chosen = _method_entries(given["methods"])
        values["methods"] = [entries.get(str(entry["name"]), entry) for entry in chosen]
        dropped = (
            entries.keys() - {str(entry["name"]) for entry in chosen} - {*given.get("params", ())}
        )
        values["params"] = {k: v for k, v in values.get("params", {}).items() if k not in dropped}
    return values


def _explain(
    error: Mapping[str, Any], file: str | Path | None, given: Mapping[str, Any]
) -> InputError:
    key, last = error["loc"][0], str(error["loc"][-1])
    where = f"{file}: " if file is not None and key not in given else ""
    if error["type"] == "extra_forbidden":
        top_level = [*Part.model_fields, *Execution.model_fields, "parts"]
        keys = top_level if len(error["loc"]) == 1 else list(MethodEntry.model_fields)
        return InputError(f"{where}{unknown('key', last, keys)}")
    if key == "tune":
        return InputError(f"{where}{unknown('tuning rule', str(error['input']), get_args(Rule))}")
    if error["type"] == "missing":
        return InputError(f"{where}Every entry of {key} needs the key {last!r}.")
    return InputError(f"{where}{key} cannot be {error['input']!r}: {error['msg']}.")
