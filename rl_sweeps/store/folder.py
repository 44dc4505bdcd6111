"""A sweep's folder: the only truth, from which tables and figures can be rebuilt.

plans/0001.json  one for each distinct command
shards/          finished runs, a file a job; never overwritten
aliases/         ids that give the same numbers
failures/        why runs failed, until they are tried again
checkpoints/     runs in progress
damaged/         files that failed their checksum, kept for inspection

A file whose name or content is not ours is passed over, and never changed.
"""

import hashlib
import json
import logging
import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import Timeout

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.files import write_text
from rl_sweeps.core.keys import SAVED_CODE
from rl_sweeps.core.locks import file_lock, is_held
from rl_sweeps.store.aliases import Aliases
from rl_sweeps.store.inventory import Inventory, all_shards
from rl_sweeps.store.plan import FORMAT_VERSION, Plan

log = logging.getLogger(__name__)

_PLAN_NAME = re.compile(r"[0-9]{4,}")
_OPENING = re.compile(rb'\{\s*"format_version":\s*(\d+)')


class Store:
    def __init__(self, folder: Path) -> None:
        self.given = folder
        self.folder = folder.absolute()
        """It stays right while a user's code runs in its own working folder."""
        self.quoted = shlex.quote(str(folder))
        """For the commands that messages suggest."""

    @cached_property
    def aliases(self) -> Aliases:
        return Aliases(self.folder)

    def inventory(self) -> Inventory:
        return Inventory(self.folder, self.aliases)

    def _plan_path(self, name: str) -> Path:
        return self.folder / "plans" / f"{name}.json"

    def _numbered_files(self) -> list[str]:
        names = (file.stem for file in self.folder.glob("plans/*.json") if file.is_file())
        return sorted(filter(_PLAN_NAME.fullmatch, names), key=int)

    def _format_of(self, name: str) -> int | None:
        """None if the file is no plan."""
        with open(self._plan_path(name), "rb") as file:
            found = _OPENING.match(file.read(64))
        return int(found[1]) if found else None

    def is_sweep(self) -> bool:
        return any(map(self._format_of, self._numbered_files())) or any(all_shards(self.folder))

    def check(self) -> None:
        """Refuse, untouched, what we cannot read."""
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"out={self.given} is a file: it must be a folder")
        for name in self._numbered_files():
            if (found := self._format_of(name) or 1) > FORMAT_VERSION:
                raise InputError(
                    f"{self._plan_path(name)} has format_version {found}, and this rl-sweeps reads "
                    f"up to {FORMAT_VERSION}: upgrade rl-sweeps, or choose another folder"
                )

    def require_sweep(self) -> None:
        self.check()
        if not self.is_sweep():
            raise InputError(f"{self.given} is not a sweep's folder: it holds no plan and no runs")

    @contextmanager
    def locked(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """One command at a time. One that is killed does not keep the next out."""
        self.check()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = file_lock(self.folder / ".rl-sweeps.lock")
            try:
                lock.acquire(timeout=0)
            except Timeout:
                on_wait()
                lock.acquire()
        except OSError as error:
            raise InputError(f"cannot write to out={self.given}: {error.strerror}") from None
        self.aliases.read()  # The command before may have added some.
        try:
            yield
        finally:
            lock.release()

    def in_use(self) -> bool:
        return is_held(self.folder / ".rl-sweeps.lock")

    def freeze(self, plan: Plan) -> str:
        """Make `plan` the last one, under the lock, and return its name."""
        text, names = plan.model_dump_json(), self._numbered_files()
        if names and self._plan_path(names[-1]).read_bytes() == text.encode():
            return names[-1]
        name = f"{int(names[-1]) + 1 if names else 1:04}"
        write_text(self._plan_path(name), text)
        return name

    def stage(self, plan: Plan) -> str:
        """Write a plan for jobs to read, which is no command of the folder's. Returns its name."""
        text = plan.model_dump_json()
        name = f"resumed-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
        write_text(self._plan_path(name), text)
        return name

    def plan(self, name: str) -> Plan:
        file = self._plan_path(name)
        with suppress(ValueError, LookupError, TypeError, FileNotFoundError):
            return self.settled(Plan.of_any_format(json.loads(file.read_bytes())))
        raise InputError(
            f"{file} is damaged or gone. Run its command again: its finished runs are kept"
        )

    def plans(self) -> dict[str, Plan]:
        """By name, the earliest first."""
        found = {}
        for name in filter(self._format_of, self._numbered_files()):
            try:
                found[name] = self.plan(name)
            except InputError as error:
                log.warning("%s", error)
        return found

    def settled(self, plan: Plan) -> Plan:
        """With its code where that lies today. A notebook's classes go with the folder."""
        plan = self._in_its_project(plan)
        if not (saved := self.folder.resolve() / SAVED_CODE).is_dir():
            return plan
        home, *others = plan.import_paths
        others = [path for path in others if Path(path).name != SAVED_CODE]
        return plan.but(import_paths=[home, *others, str(saved)])

    def _in_its_project(self, plan: Plan) -> Plan:
        """If a project was moved or copied, its code is at the new place.

        That is around the sweep's folder if the two went together, and else the working folder.
        """
        here, then = self.folder.resolve(), Path(plan.import_paths[0])
        moved = plan.in_project and not here.is_relative_to(then)
        places = [here, *here.parents] if moved else []
        places += [] if os.path.isdir(then) else [Path.cwd()]
        if not places:
            return plan
        recipes = [cell.recipe for cell in plan.cells]
        files = {name for recipe in recipes for name in recipe.origin if name.endswith(".py")}
        files |= {str(path) for one in recipes if (path := one.spec.get("env", {}).get("path"))}
        inner = [
            p.relative_to(then) for p in map(Path, plan.import_paths) if p.is_relative_to(then)
        ]
        for now in places:
            if any((now / path / name).is_file() for path in inner for name in files):
                outer = [p for p in plan.import_paths if not Path(p).is_relative_to(then)]
                return plan.but(import_paths=[*(str(now / p) for p in inner), *outer])
        return plan
