"""Stands in for a worker process, which takes a second or two to start."""

import sys
from concurrent.futures import Future

from rl_sweeps.launch.worker import Worker
from rl_sweeps.planning.identity.opened import Opened
from rl_sweeps.planning.identity.user_code import UserCode
from rl_sweeps.store.folder import Store


class InlineSlot:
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
