"""A digest of the source code behind some modules, found without importing them."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, find_spec
from pathlib import Path

_OURS = "rl_sweeps"
# It imports the plotting code too. What a user's class takes from it is found through its bases.
_FACADE = "rl_sweeps.api"
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


@cache
def _source_file(module: str) -> Path | None:
    package, *parts = module.split(".")
    spec: ModuleSpec | None = None if package in ("", "__main__") else find_spec(package)
    if spec is None:
        return None
    if not parts:
        return Path(spec.origin) if spec.origin and spec.origin.endswith(".py") else None
    for folder in spec.submodule_search_locations or ():
        stem = Path(folder, *parts)
        for candidate in (stem / "__init__.py", stem.with_suffix(".py")):
            if candidate.is_file():
                return candidate
    return None


def _imported_names(module: str, path: Path, source: str) -> Iterator[str]:
    parents = module.split(".") if path.name == "__init__.py" else module.split(".")[:-1]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = parents[: len(parents) - node.level + 1] if node.level else []
            base = ".".join([*anchor, *filter(None, [node.module])])
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _root(module: str) -> Path | None:
    """The folder on the import path that holds `module`."""
    path = _source_file(module)
    return path and path.parents[module.count(".") + (path.name == "__init__.py")]


def _is_part(name: str, importer: str) -> bool:
    """Ours, the importer's own package, or a file beside it; never an installed library."""
    if name.partition(".")[0] in (_OURS, importer.partition(".")[0]):
        return name != _FACADE and _source_file(name) is not None
    root = _root(importer)
    if importer.partition(".")[0] == _OURS or root is None or root.name in _LIBRARY_FOLDERS:
        return False
    return _root(name) == root


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """A module's text, and the parts of the program that it imports anywhere."""
    path = _source_file(module)
    if path is None:
        return "", frozenset()
    source = decode_source(path.read_bytes())
    names = _imported_names(module, path, source)
    return source, frozenset(name for name in names if _is_part(name, module))


@cache
def source_digest(*modules: str) -> str:
    """SHA-256 of `modules` and all that they import, directly or not, libraries aside."""
    found: set[str] = set()
    waiting = set(modules)
    while waiting:
        found |= waiting
        waiting = {name for module in waiting for name in _read(module)[1]} - found
    text = "\0".join(f"{module}\0{_read(module)[0]}" for module in sorted(found))
    return hashlib.sha256(text.encode()).hexdigest()
