"""A disk without file locks, imitated by making flock fail as it does there."""

import errno
import fcntl
import os
import subprocess
import sys

import pytest
from filelock import Timeout

from rl_sweeps.core import locks
from support.cluster import NO_LOCKS

HOLDER = f"""{NO_LOCKS}
import pathlib, socket, sys
socket.gethostname = lambda: "another-node"
from rl_sweeps.core import locks
locks.LEASE_SECONDS = 0.5
with locks.file_lock(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


def refuse_locks(monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", refuse)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524])
def test_a_lock_still_keeps_others_out(tmp_path, monkeypatch, number):
    refuse_locks(monkeypatch, number)
    (path := tmp_path / "lock").touch()  # As in a folder that came from another disk.
    with locks.file_lock(path):
        assert locks.is_held(path)
        with pytest.raises(Timeout):
            locks.file_lock(path, wait=False).acquire()
    assert not locks.is_held(path)


def test_a_holder_killed_on_another_node_keeps_no_one_out(tmp_path, monkeypatch, cold):
    refuse_locks(monkeypatch, errno.ENOLCK)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.5)
    path, pipes = tmp_path / "lock", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, path], **pipes) as holder:
        holder.stdout.readline()
        holder.kill()
    (lease,) = tmp_path.iterdir()
    assert "another-node" in lease.read_text()
    os.utime(lease, (0, 0))
    assert not locks.is_held(path)
    with (lock := locks.file_lock(path)).acquire(timeout=60):
        assert lock.is_locked
