"""What is needed to reproduce a sweep. No host name, remote or environment variable is read."""

import platform
import shlex
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version

from rl_sweeps import __version__
from rl_sweeps.store.plan import Provenance

_LIBRARIES = ("numpy", "scipy", "numba", "torch", "gymnasium", "hydra-core")


def _commit() -> str | None:
    describe = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
    try:
        return subprocess.check_output(describe, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


@cache
def library_versions() -> dict[str, str]:
    versions = {"rl-sweeps": __version__, "python": platform.python_version()}
    return versions | {library: version(library) for library in _LIBRARIES}


def provenance(arguments: Sequence[str]) -> Provenance:
    return Provenance(
        command=shlex.join(["rl-sweeps", *arguments]),
        versions=library_versions(),
        commit=_commit(),
    )
