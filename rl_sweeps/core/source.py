"""A digest of the source code behind some modules, found without importing them."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path


@cache
def _source_file(module: str) -> Path | None:
    package, *parts = module.split(".")
    spec: ModuleSpec | None = find_spec(package)
    if spec is None:
        return None
    if not parts:
        return Path(spec.origin) if spec.origin else None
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


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """A module's text, and the modules of its own package that it imports anywhere."""
    path = _source_file(module)
    if path is None:
        return "", frozenset()
    source = path.read_text(encoding="utf-8-sig")
    package = module.partition(".")[0]
    return source, frozenset(
        name
        for name in _imported_names(module, path, source)
        if name.partition(".")[0] == package and _source_file(name)
    )


@cache
def source_digest(*modules: str) -> str:
    """SHA-256 of `modules` and all that they import, directly or not, from their own packages."""
    found: set[str] = set()
    waiting = set(modules)
    while waiting:
        found |= waiting
        waiting = {name for module in waiting for name in _read(module)[1]} - found
    text = "\0".join(f"{module}\0{_read(module)[0]}" for module in sorted(found))
    return hashlib.sha256(text.encode()).hexdigest()
