"""Writing a small installable package with a working plugin and its test."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from hdabench.errors import InputError
from hdabench.registry import Kind, discover


def write_package(kind: Kind, name: str, parent: Path) -> Path:
    """Write the package into a new folder called `name`. Returns the plugin's file."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*", name) or name == "all":
        raise InputError(f"{name!r} cannot name a plugin. Use lowercase words, such as my_{kind}.")
    if name in discover(kind):
        raise InputError(f"A {kind} called {name!r} is already installed. Choose another name.")
    words = re.split("[_-]", name)
    module = "_".join(["hdabench", *words, *([kind] if name == "plugins" else [])])
    fields = {
        "kind": kind,
        "name": name,
        "module": module,
        "package": module.replace("_", "-"),
        "Class": "".join(word.capitalize() for word in [*words, kind]),
    }
    folder = parent / name
    templates = {"pyproject.toml": "pyproject", f"{module}.py": kind, f"test_{module}.py": "test"}
    try:
        folder.mkdir()
        for file, template in templates.items():
            text = files(__name__).joinpath(f"{template}.txt").read_text(encoding="utf-8")
            (folder / file).write_text(Template(text).substitute(fields), encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"{folder} cannot be created: {error.strerror}. Choose another name or folder."
        ) from None
    return folder / f"{module}.py"
