"""Takes a class that a notebook or script defined to the workers, as the object that it is.

cloudpickle carries it, with all that it refers to. A pickle's bytes differ from one session to the
next, so the module that holds it also has a digest of its meaning, which is its identity.
"""

import base64
import dis
import functools
import hashlib
import inspect
import io
import sys
import textwrap
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from rl_sweeps.core.errors import InputError
from rl_sweeps.planning.identity.opened import MAIN
from rl_sweeps.planning.identity.user_code import PACKAGE, top_package

_Cached = type(functools.cache(len))


def is_importable(named: Any) -> bool:
    home = sys.modules.get(named.__module__) if named.__module__ != MAIN else None
    found = functools.reduce(
        lambda at, n: getattr(at, n, None), named.__qualname__.split("."), home
    )
    return found is named or named.__module__ == "builtins"


def _cached(function: FunctionType, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """The caches of functools would go by name, or hold a lock."""
        if isinstance(value, _Cached) and not is_importable(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):
            return type(value), (value.func,), {"attrname": value.attrname}
        if value is np.random.mtrand._rand:  # SciPy's distributions hold it.
            return getattr, (np.random.mtrand, "_rand")
        if isinstance(value, np.random.Generator | np.random.RandomState):
            raise TypeError("it holds a random generator, which its seeds would share")
        return super().reducer_override(value)


def _globals(code: CodeType) -> set[str]:
    inner = (name for c in code.co_consts if isinstance(c, CodeType) for name in _globals(c))
    return {*inner, *(i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL")}


class _Meaning(_Pickler):
    """It leaves out lines, file names, docstrings and claims. Nothing can load what it writes."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # Or the bytes would tell equal objects from identical ones.
        self.seen: list[Any] = []
        self.modules: set[str] = set()
        self.words: set[str] = set()

    def persistent_id(self, value: Any) -> Any:
        value = value.py_func if type(value).__name__ == "CPUDispatcher" else value
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return value.__name__
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, CodeType):
            steps = [(i.opname, i.argval) for i in dis.get_instructions(value) if i.opname != "NOP"]
            self.words.update(v for _, v in steps if isinstance(v, str) and v.isidentifier())
            return value.co_varnames, value.co_exceptiontable, steps
        if not isinstance(value, type | FunctionType):
            return None
        if is_importable(value):
            self.modules.add(value.__module__)
            return value.__module__ * (top_package(value.__module__) != PACKAGE), value.__qualname__
        if value in self.seen:
            return self.seen.index(value)
        self.seen.append(value)
        if isinstance(value, FunctionType):
            named = [
                (name, value.__globals__.get(name)) for name in sorted(_globals(value.__code__))
            ]
            return (
                value.__code__,
                value.__defaults__,
                value.__kwdefaults__,
                value.__closure__,
                named,
            )
        members = {
            k: v for k, v in vars(value).items() if k not in ("claims", "_abc_impl", "__hash__")
        }
        own = {k: v for k, v in members.items() if k[:2] != "__" or inspect.isfunction(v)}
        return value.__name__, value.__bases__, sorted(own.items())


def _source(named: Any) -> str:
    """For a reader. A class is shown by its plain attributes, and its methods come after it."""
    if isinstance(named, type):
        fields = {k: f.default for k, f in getattr(named, "model_fields", {}).items()}
        head, values = (
            f"class {named.__name__}({named.__bases__[0].__name__})",
            fields | vars(named),
        )
    else:
        head = f"def {named.__qualname__}"
        with suppress(OSError):
            head += f"\n{textwrap.dedent(inspect.getsource(named.__code__))}"
        cells = zip(named.__code__.co_freevars, named.__closure__ or (), strict=True)
        values = {name: named.__globals__.get(name) for name in sorted(_globals(named.__code__))}
        values |= {name: cell.cell_contents for name, cell in cells}
    plain = {
        k: v for k, v in values.items() if isinstance(v, int | float | tuple | list | np.ndarray)
    }
    return head + "".join(f"\n  with {k} = {v!r}" for k, v in plain.items() if k[:2] != "__")


def module_text(named: Any) -> str:
    pickled, meant = io.BytesIO(), io.BytesIO()
    try:
        _Pickler(pickled).dump(named)
        (meaning := _Meaning(meant)).dump(named)
    except Exception as error:
        raise InputError(
            f"a worker cannot get {named.__name__}: {error}. Make that object within it"
        ) from None
    source = "\n\n".join(map(_source, [*meaning.seen, *filter(None, [vars(named).get("claims")])]))
    imports = (m for m in sorted(meaning.modules) if top_package(m) not in (PACKAGE, MAIN))
    return "\n".join(
        [
            *(f"# {line}" for line in source.splitlines()),
            f'"""{base64.b64encode(pickled.getvalue()).decode()}"""',
            *(f"import {module}" for module in imports),
            "from rl_sweeps.notebook.saved_code import restore",
            f"MEANING = {hashlib.sha256(meant.getvalue()).hexdigest()!r}",
            f"NAMES = {sorted(meaning.words)}",
            f"{named.__name__} = restore(__name__, __doc__)\n",
        ]
    )


def restore(module: str, pickled: str) -> Any:
    # Or cloudpickle would write the saved methods into the notebook's own class.
    cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID.clear()
    named = cloudpickle.loads(base64.b64decode(pickled))
    named.__module__, named.__qualname__ = module, named.__name__
    return named
