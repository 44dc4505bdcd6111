import os
import signal
import sys
from contextlib import ExitStack
from types import ModuleType

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

# Before NumPy and torch load. The tests run side by side, so each takes one thread.
for library in ("OMP", "MKL", "OPENBLAS"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
# And a sweep takes one worker unless it asks for more, since each takes a second to start.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"

from rl_sweeps.cli import fit  # noqa: E402
from rl_sweeps.core.garbage import collect_seldom  # noqa: E402
from rl_sweeps.planning.identity.opened import Opened  # noqa: E402
from rl_sweeps.planning.identity.user_code import UserCode  # noqa: E402
from rl_sweeps.report.figures.files import write_figures  # noqa: E402
from support.inline import InlinePool, InlineSlot, remember_compositions  # noqa: E402
from support.user import InProcess, User  # noqa: E402
from support.warm import warm_python  # noqa: E402

# A shell's background job ignores Ctrl-C, and the commands that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

PYTHON = os.environ.setdefault("RL_SWEEPS_TEST_PYTHON", sys.executable)

collect_seldom()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--warm", action="store_true", help="fork new Pythons from a loaded one")


def pytest_configure(config):
    if config.getoption("warm") and sys.executable == PYTHON:  # pytest's workers are forks too.
        config.add_cleanup((stack := ExitStack()).close)
        sys.executable = stack.enter_context(warm_python())


@pytest.fixture(autouse=True, scope="session")
def _shared_compositions(tmp_path_factory, worker_id):
    own = tmp_path_factory.getbasetemp()
    remember_compositions((own if worker_id == "master" else own.parent) / "compositions")


@pytest.fixture
def cold(monkeypatch):
    """For a test of what happens as Python starts, or as a library loads."""
    monkeypatch.setattr(sys, "executable", PYTHON)


@pytest.fixture(autouse=True)
def own_imports(tmp_path_factory, monkeypatch):
    """A worker keeps its user's modules for good, so one made in a test would serve the next."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = set(sys.modules)
    yield
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, UserCode)]
    Opened.watching.clear()
    homes = str(tmp_path_factory.getbasetemp())
    for name in sys.modules.keys() - before:
        module = sys.modules[name]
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
    def if_asked(draw):
        return lambda *arguments: draw(*arguments) if user.draws else True

    monkeypatch.setattr("rl_sweeps.report.outputs.write_figures", if_asked(write_figures))
    monkeypatch.setattr(fit, "_draw", if_asked(fit._draw))
    monkeypatch.setattr("rl_sweeps.launch.local._Slot", InlineSlot)
    monkeypatch.setattr("rl_sweeps.workflow.accept.process_pool", InlinePool)
    monkeypatch.chdir(user.home)
    return InProcess(user, capsys)


@pytest.fixture
def quick_user(here):
    """A `user` whose commands and workers run in this process."""
    here.user.run = lambda *arguments, status=0: here.run_arguments(arguments, status)
    return here.user
