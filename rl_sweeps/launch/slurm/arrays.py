"""Packs jobs into SLURM's tasks, and those into arrays, within a site's limits."""

import heapq
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rl_sweeps.launch.jobs import Job
from rl_sweeps.launch.slurm.site import Site
from rl_sweeps.planning.slurm_settings import Kind, SlurmLauncher


class Array(NamedTuple):
    kind: Kind
    tasks: list[list[Job]]


def pack(jobs: Sequence[Job], seconds: float) -> list[list[Job]]:
    """Tasks that take at least `seconds` each."""
    tasks: list[list[Job]] = []
    filled = seconds
    for job in jobs:
        if filled >= seconds:
            tasks.append([])
            filled = 0.0
        tasks[-1].append(job)
        filled += job.seconds
    return tasks


def spread(jobs: Sequence[Job], count: int) -> list[list[Job]]:
    """`count` tasks of nearly one length: each job, longest first, goes to the shortest."""
    tasks: list[list[Job]] = [[] for _ in range(count)]
    lengths = [(0.0, index) for index in range(count)]
    for job in sorted(jobs, key=lambda job: -job.seconds):
        seconds, index = lengths[0]
        tasks[index].append(job)
        heapq.heapreplace(lengths, (seconds + job.seconds, index))
    order = {job: place for place, job in enumerate(jobs)}
    return [sorted(task, key=order.__getitem__) for task in tasks if task]


def _shares(wanted: Mapping[Kind, int], most: int) -> dict[Kind, int]:
    """In proportion, and one at least."""
    shares, left = {}, sum(wanted.values())
    for kind in sorted(wanted, key=wanted.__getitem__):
        shares[kind] = max(1, min(wanted[kind], most * wanted[kind] // left))
        most, left = most - shares[kind], left - wanted[kind]
    return shares


def lay_out(jobs: Mapping[Kind, Sequence[Job]], launcher: SlurmLauncher, site: Site) -> list[Array]:
    seconds = 60 * min([launcher.pack_min, *(one.minutes / 2 for one in site.requests.values())])
    packed = {kind: pack(own, seconds) for kind, own in jobs.items()}
    most = site.most_jobs - 1
    if site.array_size == 1:  # Only an array can be throttled.
        most = min(most, launcher.parallelism)
    room = {kind: max(1, size - (kind == "cpu")) for kind, size in site.room.items()}
    wanted = {kind: min(len(tasks), room.get(kind, len(tasks))) for kind, tasks in packed.items()}
    arrays = []
    for kind, share in _shares(wanted, most).items():
        tasks = packed[kind] if share == len(packed[kind]) else spread(jobs[kind], share)
        firsts = range(0, len(tasks), site.array_size)
        arrays += [Array(kind, tasks[first : first + site.array_size]) for first in firsts]
    return sorted(arrays, key=lambda array: array.kind == "gpu")  # Those wait longer to start.
