"""The files that a user's code really opens, as Python's audit hook reports them."""

import hashlib
import os
import re
import sys
import sysconfig
import tempfile
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from traceback import walk_stack
from typing import Any

from rl_sweeps.planning.identity import syntax

MAIN = "__main__"
_PACKAGED = (str(files(package)) for package in ("rl_sweeps", "rl_sweeps.conf"))
_LIBRARIES = sysconfig.get_path("stdlib"), *_PACKAGED
_SYSTEM = "/proc", "/sys", "/dev", "/etc", "/run", "/usr/lib", "/usr/share", sys.prefix
# What these open is no input, even where the user's code calls them.
_OURS = tuple(f"rl_sweeps.{name}." for name in ("core", "planning", "store", "launch"))
_NOT_FOR_THE_USER = *_OURS, "numba.", "linecache"
_CACHED = re.compile(r"__pycache__/(\w+)\.[^/]*\.pyc$")
_EVENTS = {"open", "ctypes.dlopen", "os.remove", "os.rename", "shutil.rmtree"}
_scratch = cache(tempfile.gettempdir)


class WouldWrite(BaseException):
    """It stops code that was not asked to run, before that changes a file."""


@cache
def _installed_in(folder: Path) -> set[str]:
    texts = (record.read_text() for record in folder.glob("*.dist-info/RECORD"))
    return {line.replace(",", "/").split("/")[0] for text in texts for line in text.splitlines()}


def is_library(path: Path) -> bool:
    return (
        not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or any(map(path.is_relative_to, _LIBRARIES))
        or any(one.name in _installed_in(one.parent) for one in (path, *path.parents))
    )


@cache
def _digest(path: Path, *state: int) -> str:
    if path.suffix == ".py":
        return syntax.digest(syntax.plain(syntax.parsed(path.read_bytes())))
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


class Opened:
    watching: "list[Opened]" = []  # noqa: RUF012
    """The last is told of each file."""

    def __init__(self, import_paths: Sequence[str], modules: Collection[str]) -> None:
        self._folders, self._modules = [Path(p).resolve() for p in import_paths], modules
        self.by_module: dict[str, dict[str, str]] = {}
        """The digest of each file that it read, by a name that holds wherever the project lies."""
        self.written: set[str] = set()
        self.may_write = True

    def path(self, name: str) -> Path:
        return Path(os.path.abspath(self._folders[0] / name))

    def digest(self, name: str) -> str:
        if not os.path.isfile(path := self.path(name)) or not os.access(path, os.R_OK):
            return "absent"
        found = path.stat()
        return _digest(path, found.st_ino, found.st_size, found.st_ctime_ns)

    def note(self, given: str, writes: bool = False) -> None:
        names = (str(frame.f_globals.get("__name__")) for frame, _ in walk_stack(sys._getframe(2)))
        own = {MAIN, *self._modules}
        module = next((n for n in names if n in own or n.startswith(_NOT_FOR_THE_USER)), "")
        if module not in own:
            return
        given = _CACHED.sub(r"\1.py", given)
        path = Path(os.path.abspath(given))
        at_home = any(map(path.is_relative_to, self._folders))
        is_machines = any(map(path.is_relative_to, _SYSTEM)) or "/." in str(path.parent)
        if is_library(path) or "__pycache__" in path.parts or (is_machines and not at_home):
            return
        is_scratch = path.is_relative_to(_scratch()) and not at_home
        if writes and not (self.may_write or is_scratch):
            raise WouldWrite
        moves_along = path.is_relative_to(self._folders[0]) or not os.path.isabs(given)
        name = os.path.relpath(path, self._folders[0]) if moves_along else str(path)
        if writes:
            self.written.add(name)
        elif name not in self.written:
            read, now = self.by_module.setdefault(module, {}), self.digest(name)
            read[name] = now if read.get(name, now) == now else "changed while in use"


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EVENTS and Opened.watching:
        writes = event != "ctypes.dlopen"
        writes &= event != "open" or bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
        for path in arguments[: 1 + (event == "os.rename")]:
            if isinstance(path, str | bytes | os.PathLike):
                Opened.watching[-1].note(os.fsdecode(path), writes)


@cache
def listen() -> None:
    """A hook cannot be taken away, so it waits until some code of the user's is loaded."""
    _scratch()  # Finding it opens a file under a lock, for which the hook would then wait for ever.
    sys.addaudithook(_hear)
