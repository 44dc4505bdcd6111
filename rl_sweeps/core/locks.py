"""Locks between processes, on disks with file locks and on those without."""

import errno
import tempfile
import time
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from rl_sweeps.core.errors import InputError

# Lustre mounted with noflock, NFS without its lock daemon, and others. 524 is Linux's ENOTSUPP.
_NO_LOCKS = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524}
LEASE_SECONDS = 60


def _has_locks(folder: Path) -> bool:
    try:
        import fcntl
    except ImportError:
        raise InputError("a sweep needs Linux or macOS. On Windows, use WSL") from None
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in _NO_LOCKS
    return True


def file_lock(path: Path, wait: bool = True) -> BaseFileLock:
    """Without `wait`, taking a lock that is held raises `filelock.Timeout`.

    On a disk without locks it is a lease: a file that its holder keeps touching. One whose holder
    was killed is taken over at once on the same machine, and after `LEASE_SECONDS` on another.
    """
    timeout = -1 if wait else 0
    if _has_locks(path.parent):
        return FileLock(path, timeout=timeout)
    return SoftFileLease(f"{path}.lease", timeout=timeout, lease_duration=LEASE_SECONDS)


def is_held(path: Path) -> bool:
    try:
        lock = file_lock(path, wait=False)
        is_lease = isinstance(lock, SoftFileLease)
        if is_lease and time.time() - Path(lock.lock_file).stat().st_mtime > LEASE_SECONDS:
            return False
        with lock:
            return False
    except OSError as error:  # A folder that is only readable has no command at work on it.
        return isinstance(error, Timeout)
