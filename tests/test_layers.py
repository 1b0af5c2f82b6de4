"""The import rule: the core knows no plugin, and plugins use only the core's public names."""

import ast
from pathlib import Path

import hdabench

ROOT = Path(__file__).parent.parent


def used_names(source):
    """Every dotted name that the source imports, or reads from the name `hdabench`."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            case ast.Attribute(value=ast.Name(id="hdabench")):
                yield f"hdabench.{node.attr}"


def private_names(source):
    public = {f"hdabench.{name}" for name in hdabench.__all__}
    return {name for name in used_names(source) if name.startswith("hdabench.")} - public


def test_the_core_names_no_plugin_module():
    files = list((ROOT / "hdabench").rglob("*.py"))
    assert files and not [file for file in files if b"hdabench_plugins" in file.read_bytes()]


def test_plugins_use_only_public_names():
    patterns = ["plugins/**/*.py", "examples/**/*.py", "hdabench/scaffolds/[dm]*.txt"]
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    found = {file: private_names(file.read_bytes().replace(b"$", b"")) for file in files}
    assert found and not {file: names for file, names in found.items() if names}


def test_the_rule_catches_private_imports():
    source = "from hdabench import Method, runner\nimport hdabench.store\nhdabench.plan.plan()"
    assert private_names(source) == {"hdabench.runner", "hdabench.store", "hdabench.plan"}


def test_every_public_name_exists():
    assert all(getattr(hdabench, name) for name in hdabench.__all__)
