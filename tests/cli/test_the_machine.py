import io
import re
import sys
import time

import pytest
from rich.console import Console

from rl_sweeps.cli.main import main
from rl_sweeps.core import machine
from rl_sweeps.launch.jobs import Job, missing_jobs
from rl_sweeps.launch.order import slopes_first
from rl_sweeps.store import beats
from rl_sweeps.workflow.progress import ProgressBar
from support.plans import plan as planned
from support.user import SLOW, TOY, wait_for

GB = 2**30


@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/job/step",
            {
                "job/memory.max": GB,
                "job/step/memory.max": "max",
                "job/cpu.max": "150000 100000",
                "cpu.max": "max 100000",
            },
        ),
        ("0::/outside", {"memory.max": GB, "cpu.max": "200000 100000"}),
        (
            "5:memory:/job\n4:cpu,cpuacct:/job",
            {"memory/job/memory.limit_in_bytes": GB}
            | {"cpu,cpuacct/job/cpu.cfs_quota_us": 200, "cpu,cpuacct/job/cpu.cfs_period_us": 100}
            | {"cpu,cpuacct/cpu.cfs_quota_us": -1, "cpu,cpuacct/cpu.cfs_period_us": 100},
        ),
    ],
)
def test_the_limits_of_a_cgroup_are_heeded(here, monkeypatch, own, files):
    for name, text in (files | {"own": own}).items():
        here.write(f"cgroup/{name}", str(text))
    monkeypatch.setattr(machine, "_OWN_GROUPS", here.user.home / "cgroup/own")
    monkeypatch.setattr(machine, "_CGROUPS", here.user.home / "cgroup")
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    assert (machine.memory_bytes(), machine.cores()) == (GB, 2)


def test_a_notebooks_backend_and_files_named_as_pythons_own_do_no_harm(user, cold):
    for name in ("queue", "signal", "random"):
        (user.home / f"{name}.py").write_text("raise SystemExit('the wrong one')")
    user.env["MPLBACKEND"], user.draws = "inline-but-not-installed", True
    assert "the wrong one" not in user.sweep("agent=uniform env=chain T=1,2,4")
    assert (user.out / "figures/exponents.png").exists()


def test_windows_gets_one_line(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    assert main(["status", "out"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "WSL" in line


def test_a_trial_with_no_claim_whose_runs_all_fail_is_reported(here):
    here.write(
        "mine.py",
        "from rl_sweeps import api\nclass Mine(api.Trial):\n n: int\n def run(self, rng): 1 / 0",
    )
    assert "ZeroDivisionError" in here.sweep("trial=mine.Mine trial.n=1,2,4", status=1)


def test_workers_start_on_different_kernels_if_none_is_compiled(monkeypatch):
    monkeypatch.setattr("rl_sweeps.launch.order.is_cached", lambda _: False)
    cells = planned("agent=eps_greedy,dnn_vi env=lock env.gap=0.25 T=100,400,1600").cells
    names = {cell.id: (cell.position.labels["agent"], cell.position.budget) for cell in cells}
    first = slopes_first(missing_jobs(cells), cells)[:2]
    assert [names[job.cell_id] for job in first] == [("dnn_vi", 100), ("eps_greedy", 100)]


def test_compiling_is_told_once_and_left_out_of_the_time_left(monkeypatch):
    clock, console = [0.0], Console(file=io.StringIO())
    monkeypatch.setattr("rl_sweeps.workflow.progress.time.monotonic", lambda: clock[0])
    jobs = [Job(name, (0,), 30.0, 0, False) for name in "ab"]
    bar = ProgressBar(console, jobs)
    bar.running(jobs[:1])
    for clock[0] in (100, 200):
        bar.compiling()
    clock[0] = 230
    bar.finished(jobs[0], {})
    bar.running(jobs[1:])
    notice, left = console.file.getvalue().splitlines()
    assert notice.startswith("Compiling kernels") and left == "1/2 runs, about 30 s left"


def test_a_reader_that_leaves_early_does_not_cost_the_report(user):
    process = user.start_sweep(TOY)
    process.stdout.close()
    assert process.wait(timeout=180) == 0
    assert len(user.table("slopes")) and (user.out / "report.html").exists()


def test_every_series_gets_a_slope_before_the_long_runs_start(monkeypatch):
    monkeypatch.setattr("rl_sweeps.launch.order.is_cached", lambda _: True)
    cells = planned("agent=dnn_vi,snn_vi env=linear T=100,400,1600,100000 seeds.count=16").cells
    jobs, T = missing_jobs(cells), {cell.id: cell.position.budget for cell in cells}
    ordered = slopes_first(jobs, cells)
    assert sorted(ordered) == sorted(jobs)
    assert sorted((T[job.cell_id], job.seeds[0]) for job in ordered[:6]) == sorted(
        2 * [(100, 0), (400, 0), (1600, 0)]
    )
    assert ordered[6:] == sorted(ordered[6:], key=lambda job: -job.seconds)


def test_status_tells_slow_from_hung(here, monkeypatch):
    here.user.hold()
    command = here.user.start_sweep(SLOW["table"], "seeds.count=1")
    wait_for(lambda: any(beat.share for beat in beats.read_beats(here.user.out)))
    output = here.run("status out")
    assert "1 running" in output
    assert re.search(r"slow_table on garnet.*: \d+% after .*, about .* left", output)
    with monkeypatch.context() as patch:
        later = time.time() + 3600
        patch.setattr("rl_sweeps.cli.progress.time.time", lambda: later)
        assert "it may hang" in here.run("status out")
    here.user.release()
    here.user.end(command)
    assert not beats.read_beats(here.user.out)


def test_time_left_counts_only_what_was_gained_since_a_checkpoint():
    beat = beats.Beat(
        cell_id="", seeds=(), log="", started=0, heard=60, share=0.6, share_at_start=0.5
    )
    assert beat.seconds_left == pytest.approx(240)
