"""Sends jobs out as arrays, with a collector behind them."""

import contextlib
import io
import re
import shlex
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError

from rl_sweeps.core.errors import InputError
from rl_sweeps.launch.jobs import Job
from rl_sweeps.launch.slurm import commands
from rl_sweeps.launch.slurm.arrays import Array, lay_out
from rl_sweeps.launch.slurm.endings import FIRST_LINE
from rl_sweeps.launch.slurm.ledger import Ledger, Queue, Submission
from rl_sweeps.launch.slurm.request import Request
from rl_sweeps.launch.slurm.site import Site, choose_cluster
from rl_sweeps.launch.slurm.variables import hiding_variables, inherited_options
from rl_sweeps.launch.slurm.waiting import Obstacle, obstacles
from rl_sweeps.planning.config import thread_limits
from rl_sweeps.planning.slurm_settings import Kind, Options, SlurmLauncher, check_quotable

# (the sweep's folder, the submission's name, the task's index)
TaskFunction = Callable[[str, str, int], None]

_COLLECTOR_BYTES_PER_RUN = 1000
_MOST_ATTEMPTS, _SECONDS_FOR_A_REASON = 12, (0, 1, 2)
# Such as QOSMaxSubmitJobPerUserLimit and AssocGrpSubmitJobsLimit, or a site's own words.
_QUEUE_IS_FULL = re.compile(r"Submit\w*Limit|too many|simultaneous jobs", re.IGNORECASE)


class Sent(NamedTuple):
    tasks: int
    ids: list[str]
    notes: list[str]
    """How it was fitted to the site."""


def check(folder: Path, launcher: SlurmLauncher, jobs: Sequence[Job]) -> None:
    """All that can be refused before anything is written."""
    path = str(folder.resolve())
    check_quotable("out", path)
    if "%" in path:
        raise InputError(f"out={path} cannot go to sbatch, which reads % in a path as a pattern")
    needed = max((job.bytes for job in jobs), default=0) / 2**30
    if launcher.mem_gb and needed > launcher.mem_gb:
        raise InputError(
            f"a job needs about {needed:.3g} GB, over launcher.mem_gb={launcher.mem_gb:g}: raise "
            "that, or lower seeds.per_job"
        )


def _count(arrays: Sequence[Array] | Sequence[Submission]) -> int:
    return sum(len(array.tasks) for array in arrays)


def _refusal(reason: str) -> InputError:
    hint = ". Give the command again once some of your other jobs have ended"
    said = f"SLURM refused the sweep, and nothing is queued: {reason}"
    return InputError(said + hint if _QUEUE_IS_FULL.search(reason) else said)


def _notes(first: Site, last: Site, wanted: int, sent: int) -> list[str]:
    notes = []
    if last.array_size < first.array_size:
        notes.append("The site takes no arrays, so the jobs went out one by one.")
    if sent < wanted and (last.most_jobs < first.most_jobs or last.room):
        notes.append(f"The site limits queued jobs, so {wanted} were packed into {sent}.")
    for minutes in sorted(
        {r.minutes for r in last.requests.values() if r.minutes < r.launcher.timeout_min}
    ):
        notes.append(
            f"The site limits a job's time, so each has {minutes} min, and is then requeued."
        )
    for option in sorted({request.memory_option for request in last.requests.values()} - {"mem"}):
        instead = f"--{option}" if option else "no memory"
        notes.append(f"The site refuses --mem, so the jobs ask for {instead}.")
    return notes


@dataclass
class Submitter:
    folder: Path
    plan_name: str
    launcher: SlurmLauncher
    with_gpus: bool
    work: TaskFunction
    collect: TaskFunction
    runs_done: int
    inherited: Options = field(default_factory=inherited_options)
    fruitless_rounds: int = 0

    def __post_init__(self) -> None:
        self._ledger = Ledger(self.folder)
        self._number = max((s.number for s in self._ledger.submissions()), default=0)
        self._written: list[Submission] = []

    def _write_down(self, request: Request, tasks: list[list[Job]]) -> Submission:
        self._number += 1
        record = Submission(
            name=f"rl-sweeps-{uuid.uuid4().hex[:10]}",
            plan=self.plan_name,
            number=self._number,
            gpu=request.kind == "gpu",
            tasks=tasks,
            folder=str(self.folder),
            cluster=request.cluster,
            inherited=self.inherited,
            more_memory=request.more_memory,
            runs_done=self.runs_done,
            fruitless_rounds=self.fruitless_rounds,
            accepted=False,
            report_due=request.kind == "collector",
        )
        self._ledger.write(record)
        self._written.append(record)
        return record

    def _send(self, request: Request, tasks: list[list[Job]], after: set[str]) -> str:
        record, launcher = self._write_down(request, tasks), self.launcher
        options = request.options
        options["output"] = str(self.folder / record.log("%a" if len(tasks) > 1 else 0))
        if after:
            options["dependency"] = ":".join(["afterany", *sorted(after)])
        threads = " ".join(f"{k}={v}" for k, v in thread_limits(launcher.cpus).items())
        setup = [launcher.setup] if isinstance(launcher.setup, str) else launcher.setup
        python = f"exec {launcher.python or shlex.quote(sys.executable)}"
        executor = submitit.SlurmExecutor(self._ledger.job_files(record.name), python=python)
        executor.update_parameters(
            job_name=record.name,
            array_parallelism=launcher.parallelism,
            wckey=None,
            use_srun=False,
            stderr_to_stdout=True,
            setup=[f"echo {FIRST_LINE}", *setup, f"export PYTHONSAFEPATH=1 {threads}"],
            additional_parameters=options,
        )
        function = self.collect if request.kind == "collector" else self.work
        arguments = function, str(self.folder), record.name
        # submitit prints what it then raises.
        quiet = contextlib.redirect_stderr(io.StringIO())
        with hiding_variables(request.place), quiet, executor.batch():
            sent = [executor.submit(*arguments, index) for index in range(len(tasks))]
        self._ledger.amend(record.name, accepted=True)
        return sent[0].job_id.partition("_")[0]

    def _send_all(self, arrays: Sequence[Array], site: Site, queue: Queue) -> list[str]:
        """SLURM throttles each array alone, so those that could exceed the limit go in waves."""
        collector, ids = site.requests["collector"], []
        earlier = [entry.array_id for entry in queue.workers if entry.cluster == collector.cluster]
        before, wave, at_once = set[str](), set(earlier), len(earlier)
        for kind, tasks in arrays:
            if at_once + len(tasks) > self.launcher.parallelism:
                before, wave, at_once = wave, set(), 0
            ids.append(self._send(site.requests[kind], tasks, before))
            wave.add(ids[-1])
            at_once += len(tasks)
        self._send(collector, [[]], {*earlier, *ids})
        return ids

    def _withdraw(self) -> None:
        """The last too: sbatch can fail after the job went in, as when its answer comes late."""
        while self._written:
            record = self._written.pop()
            commands.run("scancel", f"--name={record.name}", cluster=record.cluster)
            self._ledger.forget(record.name)

    def _obstacles(self) -> list[Obstacle]:
        """SLURM gives a job its reason when its scheduler first looks at it."""
        names = {record.name for record in self._written}
        for pause in _SECONDS_FOR_A_REASON:
            time.sleep(pause)
            own = [entry for entry in self._ledger.queue().active if entry.name in names]
            if ("PENDING", "None") not in ((entry.state, entry.reason) for entry in own):
                break
        return obstacles(own)

    def _site(self, jobs: dict[Kind, list[Job]], queue: Queue, runs: int) -> Site:
        sizes = {kind: max(job.bytes for job in own) for kind, own in jobs.items()}
        sizes["collector"] = _COLLECTOR_BYTES_PER_RUN * runs
        requests = {k: Request.of(self.launcher, k, self.inherited, n) for k, n in sizes.items()}
        main = requests.get("gpu") or requests["cpu"]
        cluster = choose_cluster(main, {entry.cluster for entry in queue.active})
        site = Site.by_config({kind: request.on(cluster) for kind, request in requests.items()})
        # A QOS that was asked for may lift the limit of its partition.
        return site if main.place.get("qos") else site.shortened(by_half=False)

    def submit(self, jobs: Sequence[Job], queue: Queue, runs: int) -> Sent:
        """If SLURM refuses a part, all is withdrawn, and sent again as the site's rules allow."""
        (self.folder / "logs").mkdir(exist_ok=True)
        by_kind: dict[Kind, list[Job]] = {}
        for job in jobs:
            kind: Kind = "gpu" if job.can_use_gpu and self.with_gpus else "cpu"
            by_kind.setdefault(kind, []).append(job)
        site = first = self._site(by_kind, queue, runs)
        wanted = _count(arrays := lay_out(by_kind, self.launcher, site))
        is_surveyed = False
        for _ in range(_MOST_ATTEMPTS):
            try:
                ids, met = self._send_all(arrays, site, queue), self._obstacles()
                if not (hopeless := next((one for one in met if one.is_hopeless), None)):
                    notes = _notes(first, site, wanted, _count(arrays))
                    return Sent(_count(arrays), ids, notes + [one.text for one in met])
                reason, fitted = hopeless.text, site.shortened("MaxWall" in hopeless.reason)
            except (FailedJobError, FailedSubmissionError) as error:
                reason, (*accepted, refused) = " ".join(str(error).split()), self._written
                self._withdraw()
                fitted = site if is_surveyed else site.surveyed(_count(arrays) + 1) or site
                is_surveyed = True
                if fitted == site and _QUEUE_IS_FULL.search(reason):  # No trial showed the limit.
                    fitted = site.with_room_for(_count(accepted) + len(refused.tasks) // 2)
                elif fitted == site and "MaxWall" in reason:
                    fitted = site.shortened(by_half=True)
            except (KeyboardInterrupt, OSError):  # The jobs so far would have no collector.
                self._withdraw()
                raise
            self._withdraw()
            if fitted == site or fitted.most_jobs <= len(by_kind):
                break
            site, arrays = fitted, lay_out(by_kind, self.launcher, fitted)
        raise _refusal(reason)
