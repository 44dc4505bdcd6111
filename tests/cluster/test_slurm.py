import os
import signal

import pytest

from support.cluster import logs
from support.user import SLOW, TOY, wait_for

pytestmark = pytest.mark.cluster
SLURM = "launcher=slurm"


def test_split_and_throttled_arrays_give_the_local_numbers(user, cluster):
    line = "agent=snn_vi,sto_tq env=garnet T=20,40,80 samples=1e3,1e4 seeds.count=3 seeds.per_job=3"
    expected, folder = user.unbroken(line), 'it\'s "a" $(touch x) #1'
    options = "launcher.pack_min=0 launcher.parallelism=2 launcher.wait=true"
    quoted = folder.replace("'", "\\'")
    command = user.start_sweep(
        f"{line} {SLURM} {options}",
        f"out='{quoted}'",
        f"launcher.extra.comment='{quoted}'",
        "launcher.setup=['echo from setup']",
    )
    at_once = set()
    wait_for(lambda: at_once.add(len(cluster.jobs("i", states="R"))) or command.poll() is not None)
    assert "Queued 5 SLURM job(s)" in user.end(command)
    assert max(at_once) == 2
    assert user.numbers(folder) == expected
    assert set(cluster.jobs("T", "k")) == {("COMPLETED", folder)}
    assert len(set(cluster.jobs("F"))) == 3  # Arrays of 3 and 2, and the collector.
    assert all("from setup" in log.read_text() for log in (user.home / folder).glob("logs/*"))
    assert not (user.home / "x").exists()


def test_a_time_limit_is_survived(user, cluster):
    expected = user.unbroken(SLOW["network"])
    user.hold()
    user.sweep(f"{SLOW['network']} {SLURM} launcher.timeout_min=1")
    wait_for(lambda: "stopped at a safe point" in logs(user))
    user.release()
    cluster.drain()
    assert "near the time limit" in logs(user)
    assert "going on from" in logs(user)
    assert user.numbers() == expected


def test_preemption_is_survived(user, cluster):
    expected = user.unbroken(SLOW["table"])
    user.hold()
    user.sweep(f"{SLOW['table']} {SLURM}")
    user.wait_until_midway()
    assert "2 running" in user.run("status", "out")
    urgent = cluster.block()
    user.release()
    cluster.run("scancel", urgent)
    cluster.drain()
    assert "going on from" in logs(user)
    assert user.numbers() == expected


def test_a_killed_job_is_reported_and_resumed(user, cluster):
    expected = user.unbroken(SLOW["network"])
    user.hold()
    user.sweep(f"{SLOW['network']} {SLURM} checkpoint_minutes=1e-6")
    os.kill(user.wait_until_midway(), signal.SIGKILL)
    cluster.drain()
    user.release()
    assert [run["status"] for run in user.table()] == ["failed", "failed"]
    assert "its job ended as FAILED" in user.run("status", "out", status=1)
    user.run("resume", "out")
    cluster.drain()
    assert "going on from" in logs(user)
    assert user.numbers() == expected


def test_requeues_are_capped(user, cluster):
    user.hold()
    user.sweep(f"{SLOW['table']} {SLURM} launcher.max_requeues=0")
    os.kill(user.wait_until_midway(), signal.SIGUSR2)
    cluster.drain()
    assert "launcher.max_requeues=0" in user.run("status", "out", status=1)


def test_queued_jobs_ignore_edited_yaml_and_are_not_submitted_twice(user, cluster):
    expected, urgent = user.unbroken(TOY), cluster.block()
    user.sweep(f"{TOY} {SLURM}")
    queued = cluster.jobs("i")
    user.env["SQUEUE_PARTITION"] = "urgent"
    assert "24 queued" in user.run("status", "out")
    assert "24 in SLURM's queue, 0 to compute" in user.run("resume", "out")
    assert cluster.jobs("i") == queued
    (user.home / "conf/agent/toy.yaml").write_text("_target_: faulty.Toy\nfault: raise\n")
    cluster.run("scancel", urgent)
    cluster.drain()
    assert user.numbers() == expected


def test_edited_code_is_refused(user, cluster):
    urgent = cluster.block()
    user.sweep(f"{TOY} {SLURM}")
    with open(user.home / "faulty.py", "a") as file:
        file.write("EDITED = True\n")
    cluster.run("scancel", urgent)
    cluster.drain()
    assert "is not as it was when this sweep was planned" in user.run("status", "out", status=1)
    assert "has changed" in user.run("resume", "out", status=2)
    assert not user.files()


def test_cancel_takes_only_this_sweeps_jobs(user, cluster):
    urgent = cluster.block()
    user.sweep(f"{TOY} {SLURM} out=other")
    others = cluster.jobs("i", states="PD,R")
    user.sweep(f"{TOY} {SLURM}")
    assert "Cancelled 2" in user.run("cancel", "out")
    assert cluster.jobs("i", states="PD,R") == others
    assert "0 failed, 24 pending" in user.run("status", "out")
    cluster.run("scancel", urgent)
    user.run("resume", "out")
    cluster.drain()
    assert user.numbers() == user.numbers("other")


def test_a_failing_cell_among_good_ones(user, cluster):
    line = (
        f"{TOY} samples=100 agent.fault=none,raise {SLURM} launcher.pack_min=0 launcher.wait=true"
    )
    user.sweep(line, status=1)
    assert sorted(cluster.jobs("T")) == [("COMPLETED",), ("COMPLETED",), ("FAILED",)]
    assert [run["status"] for run in user.table()] == ["done"] * 8 + ["failed"] * 8
    log = user.run("status", "out", status=1).partition("(log: ")[2].partition(")")[0]
    assert 'raise ZeroDivisionError("planted' in (user.home / log).read_text()


def test_a_refused_submission_leaves_nothing_queued(user, cluster):
    cluster.block()
    line = "agent=snn_vi,uniform T=10 launcher=slurm launcher.gpus=1 launcher.cpu_partition=main"
    assert "invalid partition" in user.sweep(line, "launcher.partition=nowhere", status=2)
    assert not cluster.jobs("i", states="PD")
    assert "16 pending" in user.run("status", "out")
    assert "Memory specification" in user.sweep(line, "launcher.mem_gb=1000", status=2)


def test_a_waiting_command_writes_the_report_if_no_job_gets_past_its_setup(user, cluster):
    options = "launcher.pack_min=0 launcher.max_queued=3 launcher.wait=true"
    output = user.sweep(f"{TOY} {SLURM} {options}", "launcher.setup='echo no; exit 1'", status=1)
    assert cluster.jobs("T") == [("FAILED",)] * 3
    assert "The collector did not finish" in output
    assert [run["status"] for run in user.table()] == ["failed"] * 24


def test_the_collector_adds_seeds_as_a_local_sweep_does(user, cluster):
    line = "agent=planted agent.spread=0.5 env=chain env.gamma=1e-12 samples=256,4096,65536"
    line += " seeds.half_width=0.03"
    expected = user.unbroken(line)
    assert len(expected) > 3 * 32
    assert f"{len(expected)} runs done" in user.sweep(f"{line} {SLURM} launcher.wait=true")
    assert user.numbers() == expected


def test_the_collector_settles_as_a_local_sweep_does(user, cluster):
    line = "agent=ucbvi agent.refit_growth=1.5 env=lock env.gap=-0.01 T=500,2000,8000 settle=10"
    expected = user.unbroken(line)
    output = user.sweep(f"{line} {SLURM} launcher.wait=true")
    assert "T=1e8,1e10,1e12" in output.partition("This repeats the result")[2]
    assert user.numbers() == expected
    assert user.table("slopes")[-1]["verdict"] == "below"


def test_a_trial_that_asks_for_a_gpu_gets_one(user, cluster):
    line = "trial=experiments.Hungry trial.n=10,100,1000 trial.spread=0.1 seeds.count=5"
    expected = user.unbroken(f"{line} device=cpu")
    user.sweep(f"{line} {SLURM} launcher.max_queued=3 launcher.wait=true")
    assert [row["loss"] for row in user.table()] == [row["loss"] for row in expected]
    assert [{row["on_gpu"] for row in table} for table in (expected, user.table())] == [
        {"0"},
        {"1"},
    ]
    assert any("gpu" in resources for (resources,) in cluster.jobs("b"))
