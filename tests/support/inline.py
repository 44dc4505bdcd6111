"""What lets commands run quickly in the tests' own process."""

import hashlib
import os
import pickle
import sys
from concurrent.futures import Executor, Future
from pathlib import Path

from rl_sweeps.launch.worker import Worker
from rl_sweeps.planning.config_files import ConfigFiles
from rl_sweeps.planning.identity.opened import Opened
from rl_sweeps.planning.identity.user_code import UserCode
from rl_sweeps.store.folder import Store


def remember_compositions(folder):
    """Hydra would compose the same few files thousands of times. It still sees every edit."""
    load = ConfigFiles._load
    folder.mkdir(exist_ok=True)

    def remembering(files, name, lines):
        sources = files.hydra.config_loader.get_sources()
        folders = [Path(source.path) for source in sources if source.provider == "user"]
        texts = {(p.relative_to(f), p.read_bytes()) for f in folders for p in f.rglob("*.y*ml")}
        known = folder / hashlib.sha256(repr((name, *lines, sorted(texts))).encode()).hexdigest()
        if not known.exists():  # Every worker of pytest's reads and writes here.
            (own := folder / str(os.getpid())).write_bytes(pickle.dumps(load(files, name, lines)))
            own.replace(known)
        return pickle.loads(known.read_bytes())

    ConfigFiles._load = remembering


class InlinePool(Executor):
    def __init__(self, *_):
        pass

    def submit(self, function, *arguments):
        (future := Future()).set_result(function(*arguments))
        return future


class InlineSlot:
    """Stands in for a worker process, which takes a second or two to start."""

    def __init__(self, folder, threads):
        self._folder, self._worker = folder, None

    def submit(self, plan_name, job):
        if self._worker is None:
            self._code = UserCode(Store(self._folder).plan(plan_name).import_paths)
            self._reading = self._code.installed()
            self._reading.__enter__()
            self._worker = Worker(self._folder, plan_name)
        self._worker.serve(plan_name)
        future = Future()
        future.set_result(self._worker.execute(job))
        return future

    def close(self):
        if worker := self._worker:
            sys.meta_path.remove(worker._code)
            Opened.watching.remove(worker._code.opened)
            self._code.imported |= worker._code.imported
            self._reading.__exit__(None, None, None)
        self._worker = None
