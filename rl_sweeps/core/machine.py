"""What this process may use, and the processes that it starts."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import loky

_OWN_GROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_SAFE_PATH = "PYTHONSAFEPATH"


def _limits(*files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each cgroup around this process that sets them."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        for group in (_CGROUPS / controllers / one for one in (own, *own.parents)):
            with suppress(OSError, ValueError):  # It has no such file, or that says "max".
                numbers = [int(n) for file in files for n in (group / file).read_text().split()]
                if min(numbers) > 0:
                    yield numbers


def memory_bytes() -> int:
    limits = (limit for f in ("memory.max", "memory.limit_in_bytes") for (limit,) in _limits(f))
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def cores() -> int:
    """loky heeds the affinity that SLURM sets, but only the outermost cgroup."""
    quotas = *_limits("cpu.max"), *_limits("cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([int(loky.cpu_count()), *(-(-quota // period) for quota, period in quotas)])


def _start(then: Callable[[], None] | None) -> None:
    os.environ.pop(_SAFE_PATH, None)  # The user's code may start scripts of its own.
    if then:
        then()


def process_pool(
    count: int = 1, env: Mapping[str, str] = {}, start: Callable[[], None] | None = None
) -> Any:
    """Python would let a queue.py in the working folder stand in for its own, as they start."""
    before = os.environ.get(_SAFE_PATH, "")
    os.environ[_SAFE_PATH] = "1"
    try:
        pool = loky.ProcessPoolExecutor(count, initializer=_start, initargs=(start,), env={**env})
        pool.submit(int)
    finally:
        os.environ[_SAFE_PATH] = before
    return pool
