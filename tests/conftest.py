import os
import signal
import sys
from types import ModuleType

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

# Before NumPy and torch load. The tests run side by side, so each takes one thread.
for library in ("OMP", "MKL", "OPENBLAS"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
# And a sweep takes one worker unless it asks for more, since each takes a second to start.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"

from rl_sweeps.core.garbage import collect_seldom  # noqa: E402
from rl_sweeps.planning.identity.opened import Opened  # noqa: E402
from rl_sweeps.planning.identity.user_code import UserCode  # noqa: E402
from rl_sweeps.report.figures.files import write_figures  # noqa: E402
from support.inline import InlinePool, InlineSlot, remember_compositions  # noqa: E402
from support.user import InProcess, User  # noqa: E402

# A shell's background job ignores Ctrl-C, and the commands that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

collect_seldom()
remember_compositions()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_imports(tmp_path_factory, monkeypatch):
    """A worker keeps its user's modules for good, so one made in a test would serve the next."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, UserCode)]
    Opened.watching.clear()
    homes = str(tmp_path_factory.getbasetemp())
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and str(vars(module).get("__file__")).startswith(homes):
            del sys.modules[name]


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    for process in user.started:
        process.kill()


@pytest.fixture
def here(user, capsys, monkeypatch):
    def draw_if_asked(*arguments):
        return write_figures(*arguments) if user.draws else True

    monkeypatch.setattr("rl_sweeps.report.outputs.write_figures", draw_if_asked)
    monkeypatch.setattr("rl_sweeps.launch.local._Slot", InlineSlot)
    monkeypatch.setattr("rl_sweeps.workflow.accept.process_pool", InlinePool)
    monkeypatch.chdir(user.home)
    return InProcess(user, capsys)


@pytest.fixture
def quick_user(here):
    """A `user` whose commands and workers run in this process."""
    here.user.run = lambda *arguments, status=0: here.run_arguments(arguments, status)
    return here.user
