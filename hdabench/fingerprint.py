"""Hashes of data, parameters and code, so that a stale result is never reused."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256
from importlib.util import resolve_name
from site import getsitepackages, getusersitepackages
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from scipy import sparse

from hdabench.registry import module_file

_INSTALLED = [sysconfig.get_path("stdlib"), getusersitepackages(), *getsitepackages()]
_LIBRARIES = {"hdabench", "numpy", "scipy", "sklearn", "torch", *sys.stdlib_module_names}


def digest(*values: Any) -> str:
    """A hash of arrays, sparse matrices and values whose `repr` is stable."""
    state = sha256()
    for value in values:
        if sparse.issparse(value):
            matrix = value.tocsr()
            value = digest(matrix.shape, matrix.data, matrix.indices, matrix.indptr)
        if isinstance(value, np.ndarray):
            state.update(repr((value.dtype.str, value.shape)).encode())
            state.update(np.ascontiguousarray(value).data)
        else:
            state.update(repr(value).encode())
        state.update(b"\0")
    return state.hexdigest()[:32]


def seed_from(*names: Any) -> int:
    return int(digest(*names), 16) % 2**31


def module_hash(name: str) -> str | None:
    path = module_file(name)
    return sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() if path else None


class CodeHash:
    """The hash of an object's parameters and of the code behind it.

    Code in a module is that file and, recursively, what it imports from its own package or from
    outside the installed libraries. Code that has no importable file, as in a notebook, is its
    compiled functions and the globals that they use.
    """

    def __init__(self, value: Any) -> None:
        self.modules: dict[str, str | None] = {}
        self._seen: set[int] = set()
        self.value = digest(self._describe(value), sorted(self.modules.items()))

    def _describe(self, value: Any) -> Any:
        match value:
            case None | bool() | int() | float() | str() | bytes():
                return value
            case list() | tuple():
                return [self._describe(item) for item in value]
            case set() | frozenset():
                return sorted(repr(self._describe(item)) for item in value)
            case dict():
                return [self._describe(item) for item in value.items()]
            case np.ndarray() | np.generic():
                return digest(np.asarray(value).tolist())
            case ModuleType():
                self._add_module(value.__name__, follow_installed=False)
                return value.__name__
            case CodeType():
                return value.co_code, value.co_names, self._describe(value.co_consts)
            case type() | FunctionType():
                return value.__qualname__, self._describe_definition(value)
            case staticmethod() | classmethod():
                return self._describe(value.__func__)
            case property():
                return self._describe(value.fget)
        if hasattr(value, "get_params"):
            return self._describe([type(value), value.get_params(deep=False)])
        return self._describe(type(value)), _pickled_hash(value)

    def _describe_definition(self, value: type | FunctionType) -> Any:
        if id(value) in self._seen:
            return None
        self._seen.add(id(value))
        bases = self._describe(value.__bases__) if isinstance(value, type) else None
        if _importable(value):
            self._add_module(value.__module__, follow_installed=True)
            return value.__module__, bases
        if isinstance(value, type):
            members = {
                name: member
                for name, member in vars(value).items()
                if isinstance(member, FunctionType) or not name.startswith(("__", "_abc", "_skl"))
            }
            return bases, self._describe(members)
        if value.__code__.co_filename.startswith("<string>") and value.__name__.startswith("__"):
            return None  # generated for a dataclass, whose fields are hashed as parameters
        names = sorted(set(_global_names(value.__code__)) & value.__globals__.keys())
        used = [value.__globals__[name] for name in names]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return self._describe(
            [value.__code__, value.__defaults__, value.__kwdefaults__, used, cells]
        )

    def _add_module(self, name: str, follow_installed: bool) -> None:
        package = name.partition(".")[0]
        if name in self.modules or package in _LIBRARIES or not (path := module_file(name)):
            return
        if not follow_installed and any(path.is_relative_to(folder) for folder in _INSTALLED):
            return
        self.modules[name] = module_hash(name)
        if path.suffix == ".py":
            parent = name if path.stem == "__init__" else name.rpartition(".")[0]
            for imported in _imports(path.read_bytes(), parent):
                self._add_module(imported, imported.partition(".")[0] == package)


def _importable(value: type | FunctionType) -> bool:
    name = value.__module__ or ""
    if name.partition(".")[0] in _LIBRARIES:
        return True
    return name != "__main__" and "<" not in value.__qualname__ and bool(module_file(name))


@lru_cache(maxsize=256)
def _imports(source: bytes, parent: str) -> list[str]:
    """Every name in the source's import statements that could be a module."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), parent)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _pickled_hash(value: Any) -> str:
    import cloudpickle

    return sha256(cloudpickle.dumps(value)).hexdigest()
