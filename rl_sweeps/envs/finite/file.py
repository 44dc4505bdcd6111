"""A finite MDP from an .npz file with the arrays P, R and, if wanted, start. The myopia is H."""

import math
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.lib import format as npy

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.facts import EpisodicFacts
from rl_sweeps.envs.finite.arrays import Layout, mdp_from_arrays
from rl_sweeps.envs.finite.base import EpisodicFiniteEnv
from rl_sweeps.envs.finite.mdp import FiniteMDP

MAX_ENTRIES = 50_000_000
_NAMES = {"p": "P", "r": "R", "start": "start", "mu": "start", "initial": "start"}
_HOW = "save it with numpy.savez(path, P=P, R=R), and start=... if wanted"


def _check_header(archive: zipfile.ZipFile, member: str, name: str) -> None:
    with archive.open(member) as stream:
        first = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            stream
        )
    if dtype.kind not in "biuf":
        raise InputError(
            f"{name} holds {dtype.name}: it must be a dense array of real numbers, and no pickle "
            "is loaded"
        )
    if math.prod(shape) > MAX_ENTRIES:
        raise InputError(
            f"{name} has shape {shape}, over the limit of {MAX_ENTRIES:,} entries. A larger MDP "
            "can be an env class of your own, with sparse transitions"
        )


def _read(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        members = {}
        for member in archive.namelist():
            key = member.removesuffix(".npy")
            name = _NAMES.get(key.lower())
            if name is None or name in members:
                raise InputError(f"its array '{key}' would be ignored: {_HOW}")
            _check_header(archive, member, name)
            members[name] = member
        if missing := {"P", "R"} - members.keys():
            raise InputError(f"it has no array {min(missing)}: {_HOW}")
        return {
            name: npy.read_array(archive.open(member), allow_pickle=False)
            for name, member in members.items()
        }


class File(EpisodicFiniteEnv):
    numbers_version = 1

    path: str
    layout: Layout | None = None

    def mdp(self) -> FiniteMDP:
        return self._file[0]

    def episodic_facts(self) -> EpisodicFacts:
        if (steps := self._file[1]) not in (None, self.H):
            raise InputError(f"P of env.path={self.path} has {steps} step(s): set env.H={steps}")
        return super().episodic_facts()

    @cached_property
    def _file(self) -> tuple[FiniteMDP, int | None]:
        """With its number of steps, if it changes with them."""
        try:
            arrays = _read(Path(self.path).expanduser())
            steps = len(arrays["P"]) if arrays["P"].ndim == 4 else None
            return mdp_from_arrays(**arrays, layout=self.layout), steps
        except InputError as error:
            cause = str(error)
        except OSError as error:
            cause = error.strerror or str(error)
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
            cause = f"it is no sound .npz file ({error}): {_HOW}"
        raise InputError(f"env.path={self.path}: {cause}")
