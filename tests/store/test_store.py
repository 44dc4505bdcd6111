import errno
import json
import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from rl_sweeps import api
from rl_sweeps.cli.main import main
from rl_sweeps.launch.jobs import missing_jobs
from rl_sweeps.launch.worker import Worker
from rl_sweeps.store.checkpoints import Stopped
from rl_sweeps.store.folder import Store
from support import plans
from support.user import SLOW, TOY, wait_for


def test_only_what_is_missing_or_damaged_is_computed(quick_user):
    quick_user.sweep(TOY, "seeds.per_job=2")
    first, numbers = quick_user.files(), quick_user.numbers()
    assert len(first) == 3 * 4
    cut, flipped, renamed, *sound = sorted(first, key=lambda path: "_0-1_" not in path.name)
    cut.write_bytes(first[cut][0][:100])
    content = bytearray(first[flipped][0])
    content[-300] ^= 1
    flipped.write_bytes(content)
    renamed.rename(renamed.with_name(renamed.name.replace("_0-1_", "_8-9_")))
    output = quick_user.sweep(TOY, "seeds.count=9")
    assert "5 stored run(s) are damaged" in output
    assert "18 done, 9 to compute" in output
    assert [row for row in quick_user.numbers() if row["seed"] != "8"] == numbers
    assert all(quick_user.files()[path] == first[path] for path in sound)
    assert len(list(quick_user.out.glob("damaged/**/*.npz"))) == 3


def test_a_shard_opens_with_numpy_alone_and_records_the_libraries(quick_user):
    quick_user.sweep(TOY, "samples=100")
    (path,) = quick_user.files()
    with np.load(path, allow_pickle=False) as shard:
        assert shard["runs"]["seed"].tolist() == list(range(8))
        assert shard["runs"]["error"].tolist() == [
            float(row["error"]) for row in quick_user.table()
        ]
        assert shard["curves"]["error"][:, -1].tolist() == shard["runs"]["error"].tolist()
        assert json.loads(shard["about"].tobytes())["setup"]["versions"]["numpy"] == np.__version__


def test_online_runs_take_under_2_kb_each_as_the_dry_run_says(quick_user):
    user = quick_user
    line = "agent=dqn env=chain env.H=2 T=300 seeds.count=64"
    user.draws = True
    said = re.search(r"about (\d+) files, with ([\d.]+) MB", user.sweep(line, "dry_run=true"))
    user.sweep(line)
    files = [path for path in user.out.rglob("*") if path.is_file()]
    assert len(files) == pytest.approx(int(said[1]), rel=0.4)
    assert sum(path.stat().st_size for path in files) == pytest.approx(
        1e6 * float(said[2]), rel=0.5
    )
    assert sum(path.stat().st_size for path in [*user.files(), user.out / "runs.csv"]) < 64 * 1700


def test_two_commands_at_once_compute_each_run_once(user):
    outputs = [user.end(p) for p in [user.start_sweep(TOY), user.start_sweep(TOY)]]
    assert sorted("24 done, 0 to compute" in output for output in outputs) == [False, True]


@pytest.mark.parametrize("kind", SLOW)
def test_goes_on_after_ctrl_c_a_killed_worker_and_a_killed_command(quick_user, kind):
    user = quick_user
    expected = user.unbroken(SLOW[kind] + " seeds.count=1")
    line = f"{SLOW[kind]} seeds.count=1 checkpoint_minutes=1e-9"
    user.hold()
    command = user.start_sweep(line)
    first_worker = user.wait_until_midway()
    assert "at work" in user.run("status", "out")
    os.kill(first_worker, signal.SIGKILL)
    second_worker = wait_for(lambda: set(user.progress()) - {first_worker}).pop()
    command.send_signal(signal.SIGINT)
    assert "Stopped" in user.end(command, 130)
    (checkpoint,) = user.out.glob("checkpoints/*.npz")
    assert np.load(checkpoint, allow_pickle=False)["indices"].sum() > 0
    command = user.start("resume", "out")
    wait_for(lambda: set(user.progress()) - {first_worker, second_worker})
    command.kill()
    user.end(command, -signal.SIGKILL)  # Its output closes when the orphaned worker has left too.
    user.release()
    before = len(user.progress())
    user.run("resume", "out")
    assert user.numbers() == expected
    assert len(user.progress()) - before < {"table": 16, "network": 23}[kind] - 4
    assert not checkpoint.exists()


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))  # A worker leaves its hook there.
    store = Store(tmp_path / "out")
    plan = plans.plan("agent=seq_tq env=garnet samples=1e4 wandb=disabled")
    with store.locked():
        return store, plan, store.freeze(plan)


def test_a_full_disk_fails_the_runs_and_leaves_no_part_of_one(planned, monkeypatch):
    store, plan, name = planned
    (job,) = missing_jobs(plan.cells)

    def fill_up(path, content, **_):
        with open(path, "w") as file:
            file.write("part")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", fill_up)
        patch.setattr(Path, "write_bytes", fill_up)
        failures = Worker(store.folder, name).execute(job)
    assert len(failures) == 8
    assert all("No space left" in failure.cause for failure in failures.values())
    assert not [*store.folder.glob("shards/*/*"), *store.folder.glob("failures/*")]
    assert not Worker(store.folder, name).execute(job)
    expected = api.run("seq_tq", "garnet", samples=1e4)
    assert api.load(store.folder)["error"].tolist() == expected["error"].tolist()


def test_a_damaged_checkpoint_starts_over_and_says_so(planned, caplog):
    store, plan, name = planned
    (job,) = missing_jobs(plan.cells)
    answers = iter([False, False, False, True])
    with pytest.raises(Stopped):
        Worker(store.folder, name, lambda: next(answers)).execute(job)
    (file,) = store.folder.glob("checkpoints/*")
    file.write_bytes(file.read_bytes()[:-50])
    assert not Worker(store.folder, name).execute(job)
    assert "is damaged" in caplog.text


BATCHED = "agent=brittle env=garnet T=60 seeds.count=4 checkpoint_minutes=1e-9"


def test_an_exception_in_a_batch_keeps_its_checkpoint(quick_user):
    user = quick_user
    expected = user.unbroken(BATCHED)
    (user.home / "raise").touch()
    assert "trying again from its checkpoint" in user.sweep(BATCHED, status=1)
    assert list(user.out.glob("checkpoints/*_0-3_*"))
    (user.home / "raise").unlink()
    before = len(user.progress())
    user.run("resume", "out")
    assert len(user.progress()) - before == 60 - 50
    assert user.numbers() == expected
    assert not list(user.out.glob("checkpoints/*"))


def test_a_batch_that_runs_out_of_memory_is_halved(quick_user):
    user = quick_user
    expected = user.unbroken(BATCHED)
    (user.home / "small-memory").touch()
    assert "4 seeds at once ran out of memory" in user.sweep(BATCHED)
    assert len(user.progress()) == 51 + 2 * 60
    assert user.numbers() == expected
    assert not list(user.out.glob("checkpoints/*"))


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "command", ["status", "resume", "accept", "cancel", "report", "publish", "out="]
)
def test_an_unknown_format_is_refused_untouched(planned, command, capsys):
    folder = planned[0].folder
    (folder / "plans/0002.json").write_text(json.dumps({"format_version": 99}))
    before = snapshot(folder)
    assert main([f"out={folder}"] if command == "out=" else [command, str(folder)]) == 2
    assert "format_version 99" in capsys.readouterr().err
    assert snapshot(folder) == before
