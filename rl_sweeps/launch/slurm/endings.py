"""Why a job ended early. SLURM forgets a job within minutes, but leaves a line in its log."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rl_sweeps.core.runs import Failure
from rl_sweeps.launch.jobs import Job

FIRST_LINE = "rl-sweeps: the job starts"
"""A job that is queued again appends to its log, and this line parts the attempts."""
NEAR_TIME_LIMIT = "near the time limit: asking to be queued again"

_STARTS_JOB = re.compile(r"^computing part (\d+) of \d+: seeds", re.MULTILINE)
_LAST_LINES, _MOST_CHARACTERS = 3, 1000
# The first is from cgroups, and the second from sites that poll a job's memory.
_OUT_OF_MEMORY = re.compile(r"oom[-_]kill event|Exceeded job memory limit")
_INTERRUPTIONS = {
    "PREEMPTED": ("DUE TO PREEMPTION", "was preempted"),
    "NODE_FAIL": ("DUE TO NODE FAILURE", "lost its node"),
    "TIMEOUT": (f"DUE TO TIME LIMIT|{NEAR_TIME_LIMIT}", "reached launcher.timeout_min"),
}


def starts_job(number: int, jobs: Sequence[Job]) -> str:
    job = jobs[number - 1]
    return f"computing part {number} of {len(jobs)}: seeds {list(job.seeds)} of cell {job.cell_id}"


class Ending(NamedTuple):
    state: str
    """Empty if SLURM no longer knows the job."""
    log: str
    more_memory: str


class Death(NamedTuple):
    failure: Failure
    is_interruption: bool = False
    """Whether the same job may well get further if it is sent again."""
    jobs_begun: int | None = None
    """Of those packed into the task. The later ones had no part in its end, and have not failed."""


def explain(folder: Path, ending: Ending) -> Death:
    ended = f"ended as {ending.state}" if ending.state else "ended"
    cause = f"its job {ended} before it was done"
    try:
        text = (folder / ending.log).read_text(encoding="utf-8", errors="replace")
        text, log = text.rpartition(FIRST_LINE)[2].strip(), ending.log
    except FileNotFoundError:
        hint = "it never started, or the compute nodes cannot write to the sweep's folder"
        text, log, cause = "", "", f"{cause}, and left no log: {hint}"
    begun = max(map(int, _STARTS_JOB.findall(text)), default=None)
    if ending.state == "OUT_OF_MEMORY" or _OUT_OF_MEMORY.search(text):
        cause = f"its job ran out of memory and was killed: raise {ending.more_memory}"
        return Death(Failure(cause=cause, log=log), jobs_begun=begun)
    for state, (line, what) in _INTERRUPTIONS.items():
        if ending.state == state or (ending.state != "CANCELLED" and re.search(line, text)):
            return Death(Failure(cause=f"its job {what} and was not queued again", log=log), True)
    tail = "\n".join(text[-_MOST_CHARACTERS:].splitlines()[-_LAST_LINES:])
    return Death(Failure(cause=cause, traceback=tail, log=log), jobs_begun=begun)
