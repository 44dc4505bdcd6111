"""Jobs that could never start, and what a wait costs the controller."""

import shutil
import sys

import pytest

from support.cluster import logs
from support.user import SLOW, TOY, wait_for

pytestmark = pytest.mark.cluster


def test_time_limits_are_fitted_and_other_obstacles_are_named(user, at_site):
    cluster = at_site(accounting=True)
    user.env |= cluster.env
    cluster.run("scontrol", "update", "partition=main", "maxtime=60")
    urgent = cluster.block()
    line = f"{TOY} hydra/launcher=submitit_slurm"
    assert "each has 60 min" in user.sweep(line)
    assert set(cluster.jobs("l", states="PD")) == {("1:00:00",)}
    user.run("cancel", "out")

    cluster.run(
        "sacctmgr", "-i", "modify", "qos", "normal", "set", "MaxWall=25", "MaxTRESPerJob=cpu=2"
    )
    wait_for(lambda: "MaxWallPJ=25" in cluster.run("scontrol", "show", "assoc"))
    assert "each has 15 min" in user.sweep(line)
    user.run("cancel", "out")
    output = user.sweep(line, "hydra.launcher.cpus_per_task=4", status=2)
    assert "can never start (QOSMaxCpuPerJobLimit)" in output
    assert cluster.jobs("i", states="PD,R") == [(urgent,)]

    command = user.start_sweep(line, "launcher.wait=true")
    assert any("Queued" in line for line in command.stdout)
    cluster.run("scontrol", "update", "partition=main", "maxtime=5")
    cluster.run("scancel", urgent)
    assert "can never start (PartitionTimeLimit)" in user.end(command, status=1)
    assert "lower launcher.timeout_min" in user.run("status", "out")


def test_jobs_in_a_container_tell_their_progress_and_squeue_is_spared(user, cluster):
    (user.home / "bin").mkdir()
    scripts = {
        "squeue": f'echo "$@" >> {user.home}/asked; exec {shutil.which("squeue")} "$@"',
        "container": 'echo "in $1"; shift; PATH=/nowhere exec "$@"',
    }
    for name, text in scripts.items():
        (user.home / "bin" / name).write_text(f"#!/bin/sh\n{text}")
        (user.home / "bin" / name).chmod(0o755)
    user.env["PATH"] = f"{user.home}/bin:{user.env['PATH']}"
    user.hold()
    python = f"launcher.python='container lab.sif {sys.executable}'"
    command = user.start_sweep(f"{SLOW['table']} launcher=slurm launcher.wait=true", python)
    wait_for(lambda: len(user.progress()) > 8)
    assert "left (logs/" in user.run("status", "out")
    user.release()
    assert "2 runs done" in user.end(command)
    assert logs(user).count("in lab.sif") == 2
    asked = (user.home / "asked").read_text().splitlines()
    assert all("--user=0" in line for line in asked)
    assert len(asked) < 25
