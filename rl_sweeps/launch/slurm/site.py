"""Finds out a site's rules.

Each site words its refusals in its own way, and keeps its rules where users cannot read them. So
`sbatch --test-only` is asked what it would take.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from rl_sweeps.launch.slurm import commands
from rl_sweeps.launch.slurm.request import MemoryOption, Request
from rl_sweeps.planning.slurm_settings import Kind

# sbatch hangs when a cluster's job table is full, so a sweep takes a share of it at most.
_SHARE_OF_JOB_TABLE, _MOST_JOBS = 0.25, 2000
_TRIFLING_MEGABYTES = 200
_MEMORY_OPTIONS: tuple[MemoryOption, ...] = ("mem", "mem-per-cpu")


def choose_cluster(request: Request, in_use: Collection[str]) -> str:
    """A job cannot wait for one on another cluster, so of several the sweep takes one."""
    names = request.cluster.split(",")
    if request.cluster == "all":
        lines = commands.run("sinfo", "--noheader", "--format=%V|", cluster="all").splitlines()
        names = sorted({line.partition("|")[0] for line in lines if "|" in line})

    def start(name: str) -> tuple[bool, bool, str]:
        allowed = _with_allowed_memory(request.on(name))
        found = re.search(r"to start at (\S+)", (allowed and allowed.trial()) or "")
        return name not in in_use, not found, found[1] if found else ""

    return min(names, key=start) if len(names) > 1 else names[0]


def _with_allowed_memory(request: Request) -> Request | None:
    """It goes without only if the site refuses to be asked at all, never if it asks too much."""
    forms = [replace(request, memory_option=option) for option in _MEMORY_OPTIONS]
    if allowed := next(filter(Request.is_allowed, forms), None):
        return allowed
    if any(replace(form, megabytes=_TRIFLING_MEGABYTES).is_allowed() for form in forms):
        return None
    return silent if (silent := replace(request, memory_option="")).is_allowed() else None


def within_partition(request: Request) -> Request:
    """Even in a trial, sbatch takes a job that is too long for its partition ever to start."""
    limits = commands.partition_minutes(request.cluster)
    named = str(request.place.get("partition") or "*").split(",")
    return replace(request, minutes=min(request.minutes, max(limits.get(n, 10**9) for n in named)))


def _spared(room: int) -> int:
    """A tenth stays free for the user's other work."""
    return room - room // 10


@dataclass(frozen=True)
class Site:
    requests: Mapping[Kind, Request]
    array_size: int
    """1 if it takes no arrays."""
    most_jobs: int
    """For this sweep, its collector included."""
    room: Mapping[Kind, int] = field(default_factory=dict)
    """The same for each kind of job alone, since a partition can have a limit of its own."""

    @classmethod
    def by_config(cls, requests: Mapping[Kind, Request]) -> Self:
        collector = requests["collector"]
        limits = commands.limits(collector.cluster)
        most = max(len(requests), min(_MOST_JOBS, int(_SHARE_OF_JOB_TABLE * limits.job_count)))
        return cls(requests, limits.array_size, min(most, collector.launcher.max_queued or most))

    def with_room_for(self, jobs: int) -> Self:
        return replace(self, most_jobs=min(self.most_jobs, _spared(jobs)))

    def shortened(self, by_half: bool) -> Self:
        """Users cannot always read the limit of a QOS or an account, so it is found by halving."""
        requests = {
            kind: replace(one, minutes=max(1, one.minutes // 2))
            if by_half
            else within_partition(one)
            for kind, one in self.requests.items()
        }
        return replace(self, requests=requests)

    def surveyed(self, jobs: int) -> Self | None:
        """After it refused a sweep of that many `jobs`. None if it would not take even one."""
        requests = {}
        for kind, request in self.requests.items():
            if not (allowed := _with_allowed_memory(request)):
                return None
            requests[kind] = allowed
        site = replace(self, requests=requests)
        if self.array_size == 1 or not all(request.is_allowed(1) for request in requests.values()):
            return replace(site, array_size=1)
        sizes = range(1, min(jobs, self.array_size) + 1)
        largest = {
            kind: bisect_left(sizes, True, key=lambda size: not request.is_allowed(size))
            for kind, request in requests.items()
        }
        room = {kind: _spared(size) for kind, size in largest.items() if size < len(sizes)}
        site = replace(site, room=room)
        return site.with_room_for(max(largest.values())) if len(room) == len(requests) else site
