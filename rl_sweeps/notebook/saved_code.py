"""Writes a class that a notebook or script defined as a module, which any worker can import.

The module holds the class, and whatever it names as that stands now. So its runs have an identity
like those of any other file, and go stale when a cell or a constant changes.
"""

import ast
import inspect
import linecache
import symtable
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import SAVED_PREFIX
from rl_sweeps.core.naming import path_of

MAIN, _API = "__main__", "rl_sweeps.api"
_WRAPPERS = staticmethod, classmethod
_ADVICE = "Move it into a file of its own, and import it"


def _methods(kind: type) -> dict[str, Any]:
    members = {
        name: v.__func__ if isinstance(v, _WRAPPERS) else v.fget if isinstance(v, property) else v
        for name, v in vars(kind).items()
    }
    own = {k: v for k, v in members.items() if inspect.isfunction(v) and v.__module__ == MAIN}
    # A dataclass writes some of its own.
    return {k: v for k, v in own.items() if inspect.unwrap(v).__code__.co_filename != "<string>"}


def _texts(named: Any) -> Iterator[tuple[str, int | None]]:
    """Where its definition may be, the likeliest first, and a line within it if one is known."""
    main = vars(sys.modules[MAIN])
    functions = _methods(named).values() if isinstance(named, type) else [named]
    for code in (inspect.unwrap(function).__code__ for function in functions):
        yield "".join(linecache.getlines(code.co_filename)), code.co_firstlineno
    if not functions and main.get(named.__name__) is named:
        yield from ((cell, None) for cell in reversed(main.get("In", [])))
        yield "".join(linecache.getlines(main.get("__file__", ""))), None


def _definition(named: Any) -> ast.ClassDef | ast.FunctionDef:
    for text, line in _texts(named) if named.__qualname__.isidentifier() else ():
        with suppress(SyntaxError):
            for node in reversed(list(ast.walk(ast.parse(text)))):
                if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == named.__name__:
                    first = min(one.lineno for one in [node, *node.decorator_list])
                    if line is None or first <= line <= (node.end_lineno or first):
                        return node
    raise InputError(f"a sweep needs the source of {named.__qualname__}, and finds none. {_ADVICE}")


def _source(named: Any) -> str:
    node = _definition(named)
    if isinstance(named, type):
        written = {getattr(statement, "name", None) for statement in node.body}
        for name, method in _methods(named).items():
            if name not in written or not method.__qualname__.startswith(f"{named.__name__}."):
                raise InputError(
                    f"{named.__name__}.{name} is not defined within its class. {_ADVICE}"
                )
    return ast.unparse(node)


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced())
    for inner in scope.get_children():
        yield from _globals(inner)


def _literal(value: Any) -> str | None:
    if isinstance(value, np.ndarray | np.generic):
        entries = _literal(value.tolist())
        return entries and f"numpy.array({entries}, {value.dtype.str!r})[()]"
    if isinstance(value, Path):
        return f"pathlib.Path({str(value)!r})"
    with suppress(ValueError, SyntaxError):
        if type(copy := ast.literal_eval(repr(value))) is type(value) and copy == value:
            return repr(value)
    return f"float('{value}')" if type(value) is float else None


def _constants(named: Any) -> dict[str, str | None]:
    """What its definition worked out when it ran: default arguments, and a class's attributes."""
    if not isinstance(named, type):
        function = inspect.unwrap(named)
        return {"its defaults": _literal((function.__defaults__, function.__kwdefaults__))}
    found = {k: _literal(v) for k, v in vars(named).items() if not k.startswith(("__", "_abc"))}
    return found | {k: repr(_constants(method)) for k, method in _methods(named).items()}


def _exporter(name: str, value: Any) -> str | None:
    """The public module that has `value` under `name`."""
    modules = (k for k, m in list(sys.modules.items()) if type(m) is ModuleType and k != MAIN)
    found = [key for key in modules if vars(sys.modules[key]).get(name, ...) is value]
    home = getattr(value, "__module__", None) or type(value).__module__
    own = [key for key in found if key.partition(".")[0] in (home.partition(".")[0], "scipy")]
    if _API in found:
        return _API
    return min(own, key=lambda key: ("._" in key, key != home, len(key), key), default=None)


class _Module:
    def __init__(self) -> None:
        self.defined: list[Any] = []
        self.imports: dict[str, None] = {}
        self.statements: list[str] = []
        self._bound: set[str] = set()

    def define(self, named: Any) -> None:
        self._bound.add(named.__name__)
        source, main = _source(named), vars(sys.modules[MAIN])
        # A base may have been defined anew since, and the class still has the old one.
        main = main | {
            b.__name__: b for b in getattr(named, "__bases__", ()) if b.__module__ == MAIN
        }
        for name in sorted({*_globals(symtable.symtable(source, MAIN, "exec"))} & main.keys()):
            if name not in self._bound and not name.startswith("__"):
                self._bind(name, main[name], named.__name__)
            if isinstance(module := main[name], ModuleType):
                inner = (m for m in sys.modules if m.rpartition(".")[0] == module.__name__)
                used = (m for m in inner if f"{name}.{m.rpartition('.')[2]}." in source)
                self.imports |= {f"import {m}": None for m in used}
        self.statements.append(source)
        self.defined.append(named)

    def checked_text(self) -> str:
        """A value may have been set since, or have come from a variable that has changed."""
        text = "\n\n\n".join(filter(None, ["\n".join(self.imports), *self.statements])) + "\n"
        exec(compile(text, "<saved>", "exec"), saved := {"__name__": MAIN})
        for named in self.defined:
            live, rebuilt = _constants(named), _constants(saved[named.__name__])
            for key in sorted(k for k in live if live[k] != rebuilt.get(k)):
                raise InputError(
                    f"{named.__name__} ({key}) is not what its definition would give now. Write "
                    "the value into the definition, or make it a setting"
                )
        return text

    def _bind(self, name: str, value: Any, user: str) -> None:
        own_name, home = getattr(value, "__name__", name), getattr(value, "__module__", "")
        holder = None if home == MAIN or _literal(value) else _exporter(own_name, value)
        if isinstance(value, ModuleType):
            self.imports[f"import {own_name} as {name}"] = None
        elif holder:
            alias = "" if name == own_name else f" as {name}"
            self.imports[f"from {holder} import {own_name}{alias}"] = None
        elif home == MAIN and hasattr(value, "__name__"):
            if own_name not in self._bound:
                self.define(value)
            if name != own_name:
                self.statements.append(f"{name} = {own_name}")
        elif literal := _literal(value):
            self.imports |= {
                f"import {m}": None for m in ("numpy", "pathlib") if literal.startswith(m)
            }
            self.statements.append(f"{name} = {literal}")
        else:
            raise InputError(
                f"{user} uses {name}, a {type(value).__name__} that a worker cannot rebuild. "
                f"Make it within {user}, or move both into a file and import them"
            )
        self._bound.add(name)


class SavedCode:
    def __init__(self) -> None:
        self.modules: dict[str, str] = {}
        """The text of each, by its name."""

    def path(self, named: Any) -> str:
        """The dotted path by which a worker finds a class or function."""
        if named.__module__ != MAIN:
            if not named.__qualname__.isidentifier():
                raise InputError(f"a worker cannot import {named.__qualname__}. {_ADVICE}")
            return path_of(named)
        (module := _Module()).define(named)
        name = SAVED_PREFIX + named.__name__
        text = module.checked_text()
        if self.modules.setdefault(name, text) != text:
            raise InputError(f"two different classes are called {named.__name__}: rename one")
        return f"{name}.{named.__name__}"
