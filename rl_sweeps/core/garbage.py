"""Keeps Python's garbage collector from slowing the command."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_seldom() -> None:
    """Libraries and a large plan are millions of objects that all stay alive.

    Python would scan them again and again, and once more as it exits. This is not for workers,
    where a user's garbage may hold large arrays.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
