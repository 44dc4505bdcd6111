"""Numba compilation with a cache that is safe on a disk shared by unlike machines."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core import caching, config, dispatcher
from numba.extending import register_jitable
from platformdirs import user_cache_path

from rl_sweeps.core.source import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])
# Without the last, a helper would inherit it from an inlined caller.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": False}


@cache
def processor() -> str:
    """A digest of its kind."""
    features = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    return hashlib.sha256(features.encode()).hexdigest()[:12]


def _roots() -> Iterator[Path]:
    yield Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("rl-sweeps"))
    with suppress(OSError):
        (spare := Path(tempfile.gettempdir(), f"rl-sweeps-{os.getuid()}")).mkdir(
            0o700, exist_ok=True
        )
        # Whoever could write there would choose the code that runs.
        if (found := spare.lstat()).st_uid == os.getuid() and not found.st_mode & 0o022:
            yield spare


def _folders(digest: str) -> Iterator[Path]:
    """One per processor, Numba version and state of the code, in each place that may serve.

    Numba's own index is not locked, so two processor types that fill one folder can swap
    their machine code. Nor does Numba notice an edit to a function inlined from another file.
    """
    key = hashlib.sha256(f"{processor()} {numba.__version__} {digest}".encode()).hexdigest()[:16]
    return (root / key for root in _roots())


def is_cached(module: str) -> bool:
    files = f"{module.rpartition('.')[2]}.*.nbi"
    return any(any(folder.rglob(files)) for folder in _folders(source_digest(module)))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """What cannot be read is compiled again, and what cannot be written is not kept."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _cache(digest: str, function: Any) -> Any:
    """Numba would fall back on `__pycache__`, which outlives an edit to another file."""
    settings: Any = config
    before = settings.CACHE_DIR
    for folder in _folders(digest):
        settings.CACHE_DIR = str(folder)
        try:
            if caching.UserProvidedCacheLocator.from_function(
                function, function.__code__.co_filename
            ):
                return _Cache(function)
        finally:
            settings.CACHE_DIR = before
    return caching.NullCache()


@contextmanager
def caching_under(digest: Callable[[], str]) -> Iterator[None]:
    """For the functions that are decorated meanwhile. The digest stands for all their code."""
    module: Any = dispatcher
    before, module.FunctionCache = module.FunctionCache, lambda function: _cache(digest(), function)
    try:
        yield
    finally:
        module.FunctionCache = before


def compiled(function: Function) -> Function:
    """A kernel called from Python. Call it with one signature only: see `_folders`."""
    with caching_under(lambda: source_digest(function.__module__)):
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def driving(function: Function) -> Function:
    """A kernel that is handed a user's compiled methods, so it cannot be cached."""
    return cast(Function, numba.njit(_nrt=False, **_OPTIONS)(function))


def helper(function: Function, **options: Any) -> Function:
    """A function that kernels call. From Python it runs as plain Python.

    That compiles far faster than `njit`, which adds an entry from Python and a copy for each
    constant argument.
    """
    return cast(Function, register_jitable(**(_OPTIONS | options))(function))


def inlined(function: Function) -> Function:
    """A short helper. LLVM inlines it, in a fraction of the time that Numba would take."""
    return helper(function, forceinline=True)


def borrowing(function: Function) -> Function:
    """A helper that makes no array, so it is spared the counting of references to its many."""
    return helper(function, _nrt=False)


def summing(function: Function) -> Function:
    """A helper whose sums may run in any order, so its rounding depends on the processor."""
    return helper(function, fastmath={"reassoc"})
