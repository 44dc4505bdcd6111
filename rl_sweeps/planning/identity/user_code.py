"""Finds a user's own modules, and makes sure that the text which is digested is the text that runs.

Each file is read once. Python then imports it from that reading, however late and whatever has
been saved over it since.
"""

import ast
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext, suppress
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType

from rl_sweeps.core.jit import caching_under
from rl_sweeps.planning.identity import syntax
from rl_sweeps.planning.identity.opened import MAIN, Opened, is_library, listen

PACKAGE = "rl_sweeps"


def top_package(module: str) -> str:
    return module.partition(".")[0]


def _file(module: str) -> Path | None:
    """Found without importing it."""
    package, *parts = module.split(".")
    with suppress(ValueError, ImportError):
        spec = find_spec(package)
        for part in parts:
            spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
        return Path(spec.origin) if spec and spec.origin and spec.has_location else None
    return None


def _file_of(module: object) -> str:
    """Asking a lazy module for an attribute would import it."""
    return (vars(module).get("__file__") or "") if type(module) is ModuleType else ""


def _files_within(packages: Iterable[str]) -> dict[str, str]:
    """Of their modules that are loaded."""
    tops = set(packages)
    return {n: _file_of(m) for n, m in sys.modules.items() if n.partition(".")[0] in tops}


class _Loader(SourceFileLoader):
    code: "UserCode"

    def exec_module(self, module: ModuleType) -> None:
        """Numba's cache would not notice an edit to a function that another file defines."""
        listen()
        self.code.opened.note(self.path)  # Its name may have been computed.
        self.code.imported.add(self.name)
        with caching_under(lambda: self.code.state(self.name)):
            super().exec_module(module)

    def get_code(self, fullname: str | None) -> CodeType:
        return self.source_to_code(self.code.read(Path(self.path)), self.path)


class UserCode:
    """A user's module is any that is neither ours nor an installed library."""

    def __init__(self, import_paths: Sequence[str]) -> None:
        self.import_paths = import_paths
        self.read, self.tree = cache(Path.read_bytes), cache(self._tree)
        self.imports = cache(lambda module: tuple(self._imports(module)))
        self.own_packages: set[str] = set()
        """Those that hold the user's classes. They count even if they are installed."""
        self.imported: set[str] = set()
        self.opened = Opened(import_paths, self.imported)
        self._files: dict[str, Path] = {}

    def _is_own(self, module: str, path: Path) -> bool:
        top = top_package(module)
        return top not in (PACKAGE, MAIN) and (top in self.own_packages or not is_library(path))

    def find_spec(self, name: str, path: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        """Python's import system calls this."""
        finders = (finder for finder in sys.meta_path if not isinstance(finder, UserCode))
        spec = next(filter(None, (finder.find_spec(name, path, None) for finder in finders)), None)
        is_source = spec and type(spec.loader) is SourceFileLoader
        if is_source and spec and spec.origin and self._is_own(name, Path(spec.origin)):
            spec.loader = loader = _Loader(name, spec.origin)
            loader.code = self
        return spec

    def file(self, module: str) -> Path | None:
        """None unless it is the user's."""
        if module not in self._files and (path := _file(module)) and self._is_own(module, path):
            self._files[module] = path
        return self._files.get(module)

    def file_name(self, module: str) -> str:
        """From the folder on the import path, so that it is the same on any machine."""
        path = self._files[module]
        return module.replace(".", "/") + ("/__init__" * (path.stem == "__init__")) + path.suffix

    def _tree(self, module: str) -> ast.Module:
        return syntax.parsed(self.read(self._files[module]))

    def _imports(self, module: str) -> Iterator[str]:
        """The names that may be modules which it imports, at its top or anywhere else."""
        parents = self.file_name(module).split("/")[:-1]
        yield ".".join(parents[:-1] if ".".join(parents) == module else parents)
        for node in ast.walk(self.tree(module)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                anchor = parents[: len(parents) - node.level + 1] if node.level else []
                yield (base := ".".join([*anchor, *filter(None, [node.module])]))
                yield from (f"{base}.{alias.name}" for alias in node.names)

    def closure(self, roots: Iterable[str]) -> list[str]:
        """The user's modules among `roots`, and those that they import."""
        found: set[str] = set()
        while waiting := {name for name in roots if name and name not in found and self.file(name)}:
            found |= waiting
            roots = {name for module in waiting for name in self.imports(module)}
        return sorted(found)

    def state(self, module: str) -> str:
        """What its kernels may hold: the text that it imports, and numbers and files so far."""
        modules = self.closure([module])
        loaded = (vars(sys.modules[one]) for one in modules if one in sys.modules)
        values = [i for own in loaded for i in own.items() if isinstance(i[1], int | float)]
        files = list(map(self.opened.by_module.get, modules))
        return repr((values, files, [self.read(self._files[one]) for one in modules]))

    @contextmanager
    def at_home(self) -> Iterator[None]:
        """Relative paths resolve as they did for the command that planned."""
        home = Path(self.import_paths[0])
        with chdir(home) if home.is_dir() else nullcontext():
            yield

    def install(self) -> None:
        """The folders come last, so that none of their files hides a library."""
        sys.path += [folder for folder in self.import_paths if folder not in sys.path]
        sys.meta_path.insert(0, self)
        Opened.watching.append(self.opened)
        invalidate_caches()

    def _take_out(self, names: Iterable[str]) -> dict[str, ModuleType]:
        """Of `sys.modules`. A package with compiled parts cannot be reloaded."""
        if not (wanted := {name for name in names if _file_of(sys.modules.get(name))}):
            return {}
        files = _files_within(map(top_package, wanted))
        compiled = {top_package(n) for n, file in files.items() if file and file[-3:] != ".py"}
        return {
            name: sys.modules.pop(name)
            for name, file in files.items()
            if top_package(name) not in compiled
            and (name in wanted or (not file and type(sys.modules[name]) is ModuleType))
        }

    def _imported_from_home(self) -> Iterator[str]:
        folders = tuple(os.path.join(one, "") for one in self.import_paths)
        # Libraries have thousands of modules, so packages are sifted first.
        tops = {name: _file_of(module) for name, module in sys.modules.items() if "." not in name}
        near = (name for name, file in tops.items() if not file or file.startswith(folders))
        for name, file in _files_within(near).items():
            is_here = file.startswith(tuple(folder + top_package(name) for folder in folders))
            if is_here and not (name.startswith(("__", PACKAGE)) or is_library(Path(file))):
                yield name

    @contextmanager
    def installed(self, afresh: bool = True) -> Iterator[None]:
        """`afresh` reads even a file that a notebook has imported, and may have changed since."""
        before = list(sys.path)
        earlier = self._take_out(self._imported_from_home()) if afresh else {}
        self.install()
        try:
            with self.at_home():
                yield
        finally:
            sys.meta_path.remove(self)
            Opened.watching.remove(self.opened)
            sys.path[:] = before
            self._take_out(self.imported)
            sys.modules.update(earlier)
