"""Numba compilation with a cache that is safe on a disk shared by unlike machines."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core import config
from platformdirs import user_cache_path

from rl_sweeps.core.source import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def cache_folder(root: Path, module: str) -> Path:
    """One folder per processor, Numba version and state of the code.

    Numba's own index is not locked, so two processor types that fill one folder can swap
    their machine code. Nor does Numba notice an edit to a function inlined from another file.
    """
    processor = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    key = f"{processor} {numba.__version__} {source_digest(module)}"
    return root / hashlib.sha256(key.encode()).hexdigest()[:16]


def _cache_root() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("rl-sweeps"))


def is_cached(module: str) -> bool:
    return any(cache_folder(_cache_root(), module).rglob(f"{module.rpartition('.')[2]}.*.nbi"))


def user_cache(digest: str) -> Path:
    return _cache_root() / "users" / digest


@contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """For the functions that are decorated meanwhile."""
    settings: Any = config
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        settings.CACHE_DIR = before


def compiled(function: Function) -> Function:
    """A kernel called from Python. Call it with one signature only: see `cache_folder`."""
    with caching_in(cache_folder(_cache_root(), function.__module__)):
        return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A helper called from kernels."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def helper(function: Function) -> Function:
    """One too long to inline."""
    return cast(Function, numba.njit(error_model="numpy")(function))


def borrowing(function: Function) -> Function:
    """A helper that makes no array, so it is spared the counting of references to its many."""
    return cast(Function, numba.njit(error_model="numpy", _nrt=False)(function))


def summing(function: Function) -> Function:
    """A helper whose sums may run in any order, so its rounding depends on the processor."""
    return cast(Function, numba.njit(error_model="numpy", fastmath={"reassoc"})(function))
