"""A folder whose jobs are over or elsewhere. Here squeue's answers and the logs are made up."""

import shutil

import pytest

from rl_sweeps.launch.jobs import missing_jobs
from rl_sweeps.launch.slurm import commands, task
from rl_sweeps.launch.slurm.commands import Entry
from rl_sweeps.launch.slurm.endings import FIRST_LINE, starts_job
from rl_sweeps.launch.slurm.ledger import Ledger, Submission
from rl_sweeps.launch.worker import Worker
from rl_sweeps.store.checkpoints import Stopped
from rl_sweeps.store.folder import Store
from support import plans
from support.user import TOY

WORKER, COLLECTOR = "rl-sweeps-000000000a", "rl-sweeps-000000000b"
CGROUP_KILLS = [
    "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.batch.",
    "slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.",
]
PREEMPTED = "slurmstepd: error: *** JOB 7 ON secret-node CANCELLED AT 12:00 DUE TO PREEMPTION ***"


class Sent:
    """One task of three jobs with 8 runs each, and its collector."""

    def __init__(self, here, more=""):
        line = f"{TOY} launcher=slurm launcher.max_requeues=1 wandb=disabled out=out {more}"
        plan = plans.plan(line, here.user.home / "conf")
        self.folder, self.jobs, self.states = here.user.out, missing_jobs(plan.cells), {}
        common = {"plan": Store(self.folder).freeze(plan), "gpu": False, "folder": str(self.folder)}
        ledger = Ledger(self.folder)
        ledger.write(Submission(name=WORKER, number=1, tasks=[self.jobs], **common))
        ledger.write(Submission(name=COLLECTOR, number=2, tasks=[[]], report_due=True, **common))
        (self.folder / "logs").mkdir()

    def queue(self, *_):
        return [Entry(name, 0, "7", state, "None", "") for name, state in self.states.items()]

    def log(self, *lines, name=WORKER):
        (self.folder / f"logs/{name}-0.log").write_text("\n".join([FIRST_LINE, *lines]))


@pytest.fixture
def sent(here, monkeypatch):
    sent = Sent(here)
    monkeypatch.setattr(commands, "available", lambda: True)
    monkeypatch.setattr(commands, "queue", sent.queue)
    return sent


@pytest.mark.parametrize(
    ("state", "lines", "failed", "cause"),
    [
        ("OUT_OF_MEMORY", [], 8, "raise launcher.mem_gb"),
        ("", CGROUP_KILLS[:1], 8, "raise launcher.mem_gb"),
        ("", CGROUP_KILLS[1:], 8, "raise launcher.mem_gb"),
        ("", [PREEMPTED], 24, "was preempted"),
        ("NODE_FAIL", [], 24, "lost its node"),
        ("FAILED", [PREEMPTED, FIRST_LINE, "no python on secret-node"], 24, "ended as FAILED"),
    ],
)
def test_status_and_the_report_agree_with_no_collector(here, sent, state, lines, failed, cause):
    sent.states = {WORKER: state} if state else {}
    sent.log(starts_job(1, sent.jobs), *lines)
    for command in ("status", "report"):
        output = here.run(f"{command} out", status=1)
        assert f"{failed} failed, {24 - failed} pending" in output
        assert cause in output
    page = (sent.folder / "report.html").read_text()
    assert cause in page
    assert "secret-node" not in page


def test_a_collector_killed_for_memory_is_named(here, sent):
    sent.log(CGROUP_KILLS[0], name=COLLECTOR)
    output = " ".join(here.run("status out", status=1).split())
    assert "The collector wrote no report, since its job ran out of memory" in output


def test_a_copy_does_not_own_the_jobs_of_its_original(here, sent):
    sent.states = {WORKER: "RUNNING", COLLECTOR: "PENDING"}
    shutil.copytree(sent.folder, "copy")
    assert "24 running" in here.run("status out")
    assert "24 pending" in here.run("status copy")
    assert "Cancelled 0" in here.run("cancel copy")


def test_a_gpu_sweep_is_finished_at_home_though_its_code_was_copied_apart(here, monkeypatch):
    home = here.user.home
    Sent(here, "device=cuda wandb=online")
    laptop = home.with_name(f"{home.name}-laptop")
    home.rename(laptop)
    folder = (laptop / "out").rename(home.with_name(f"{home.name}-scratch"))
    monkeypatch.chdir(laptop)
    monkeypatch.setattr(commands, "available", lambda: False)
    assert "launcher=local" in here.run(f"resume {folder}", status=2)
    assert "takes only the keys of" in here.run(f"resume {folder} samples=10", status=2)
    assert "launcher.workers" in here.run(f"resume {folder} launcher.workers=1", status=2)
    replaced = "launcher.extra.qos=a launcher.extra=3"
    assert "launcher.extra=3 is not" in here.run(f"resume {folder} {replaced}", status=2)
    assert "24 runs done" in here.run(f"resume {folder} launcher=local wandb=disabled")
    assert len(Ledger(folder).submissions()) == 2  # For all it can tell, they are still queued.


def test_only_requeues_in_a_row_with_no_run_finished_count(sent, monkeypatch):
    monkeypatch.setattr(task, "note_signals", lambda *_: [])
    monkeypatch.setattr(task, "_requeue", lambda: None)
    execute = Worker.execute

    def attempt(restarts, jobs_finished):
        def until_the_time_limit(worker, job, later_seconds):
            if job not in sent.jobs[:jobs_finished]:
                raise Stopped
            return execute(worker, job, later_seconds)

        monkeypatch.setenv("SLURM_RESTART_COUNT", str(restarts))
        monkeypatch.setattr(Worker, "execute", until_the_time_limit)
        return task.run_task(sent.folder, WORKER, 0)

    for restarts in range(3):
        with pytest.raises(Stopped):
            attempt(restarts, jobs_finished=restarts)
    failures = attempt(3, jobs_finished=2)
    assert len(failures) == 8
    assert all("launcher.max_requeues=1" in failure.cause for failure in failures.values())
