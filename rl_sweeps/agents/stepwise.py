"""Compiles the methods of an agent that learns at every step.

In them `self` is a named tuple of the attributes that they use. So its arrays can be changed in
place, and its numbers are fixed for the run.
"""

import dis
import re
from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from inspect import isfunction, ismodule
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np

from rl_sweeps.core.errors import InputError

_HINT = (
    "A compiled method can use numbers, NumPy arrays, `math`, `self.rng` and plain functions, but "
    "no other method. Keep whatever it changes in an array, as in self.count[0] += 1"
)
_KEPT = (bool, int, float, str, tuple, np.generic, np.ndarray, np.random.Generator)
_NUMBAS_PLACE = re.compile(r'File "([^"]+)", line (\d+)')


def _called(function: FunctionType) -> dict[str, FunctionType]:
    """The plain functions that it names. Numba has its own of NumPy's."""
    named = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    plain = {name: own for name, own in named.items() if isfunction(own) and own is not function}
    return {name: own for name, own in plain.items() if not own.__module__.startswith("numpy")}


def _names(function: FunctionType) -> Iterator[str]:
    yield from function.__code__.co_names
    for own in _called(function).values():
        yield from _names(own)


def _constants(function: FunctionType) -> Iterator[object]:
    """What Numba freezes into the code. A notebook may change it between two runs."""
    names = function.__code__.co_names
    named = [function.__globals__.get(name) for name in names]
    named += [vars(one).get(name) for one in named if ismodule(one) for name in names]
    for value in (*named, *(cell.cell_contents for cell in function.__closure__ or ())):
        if isinstance(value, np.ndarray):
            yield value.shape, value.tobytes()
        elif isinstance(value, _KEPT):
            yield repr(value)
    for own in _called(function).values():
        yield own, *_constants(own)


def _jitted(function: FunctionType, makes_arrays: bool) -> Any:
    """With the functions that it calls. An index out of range is an error, as in Python."""
    helpers = {name: _jitted(own, makes_arrays) for name, own in _called(function).items()}
    known, code = function.__globals__ | helpers, function.__code__
    copy = FunctionType(code, known, None, function.__defaults__, function.__closure__)
    options: dict[str, Any] = {"boundscheck": True, "forceinline": True, "_nrt": makes_arrays}
    return numba.njit(error_model="numpy", **options)(copy)


@cache
def _tuple_of(names: tuple[str, ...]) -> Any:
    return namedtuple("self", names)


def _refusal(function: FunctionType, file: str, line: Any, cause: str) -> InputError:
    where = f"{Path(file).name}, line {line}"
    return InputError(f"{function.__qualname__} cannot be compiled, at {where} ({cause}). {_HINT}")


@cache
def _compiled(function: FunctionType, signature: tuple[Any, ...], *constants: object) -> Any:
    """Counting references takes most of a step, so it is left out unless the code makes arrays."""
    code = function.__code__
    for step in dis.get_instructions(code):
        if step.opname == "STORE_ATTR" and step.positions:
            cause = f"it assigns to .{step.argval}"
            raise _refusal(function, code.co_filename, step.positions.lineno, cause)
    for makes_arrays in (False, True):
        try:
            (method := _jitted(function, makes_arrays)).compile(signature)
            return method
        except Exception as error:
            text = str(error)
    places = (m.groups() for m in _NUMBAS_PLACE.finditer(text) if "numba" not in Path(m[1]).parts)
    file, line = next(places, (code.co_filename, code.co_firstlineno))
    lines = (one.strip(".: ") for one in text.splitlines())
    cause = next((one for one in lines if one and not one.startswith("Failed in nopython")), "")
    raise _refusal(function, file, line, cause[:200])


class Stepper:
    """A player's two methods, compiled: one that chooses, and one that learns from a sample."""

    def __init__(self, player: Any, examples: dict[str, Sequence[Any]]) -> None:
        """`examples` has some arguments for each method, by its name."""
        self._player = player
        functions = [getattr(type(player), name) for name in examples]
        used = {name: getattr(player, name, None) for one in functions for name in _names(one)}
        kept = {k: v for k, v in used.items() if isinstance(v, _KEPT) and k[0] != "_"}
        self.own = _tuple_of(tuple(kept))(**kept)
        self.state = [v for v in kept.values() if isinstance(v, np.ndarray | np.random.Generator)]
        self.choose, self.update = (
            _compiled(function, tuple(map(numba.typeof, (self.own, *given))), *_constants(function))
            for function, given in zip(functions, examples.values(), strict=True)
        )

    @contextmanager
    def traced(self, again: Callable[[Any], object]) -> Iterator[None]:
        """A compiled error has no line. So `again` takes the failed step in Python, to raise it."""
        try:
            yield
        except IndexError:
            again(self._player)
            raise
