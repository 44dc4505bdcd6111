"""Tells when Numba compiles, which the first run on a machine waits for."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[bool], None]) -> None:
        self._tell, self._depth = tell, 0

    def on_start(self, _: object) -> None:
        if not self._depth:
            self._tell(True)
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._tell(False)


def telling_of_compiling(tell: Callable[[bool], None]) -> AbstractContextManager[Any]:
    """Loading a cached kernel does not count."""
    return event.install_listener("numba:compile", _Listener(tell))  # type: ignore[no-any-return]
