"""Changes that the text of a user's code does not show."""

import shutil
import subprocess
import sys
import sysconfig

import pytest

from rl_sweeps.core.jit import processor
from rl_sweeps.planning.identity import probe
from support.user import needs

AGENT = """
import json, os, runpy
import numpy as np
from rl_sweeps.api import Bound, OracleAgent
{head}

class Mine(OracleAgent):
    def claims(self, facts):
        return [Bound("samples", "error", -0.5)]

    def learn(self, task, oracle, q, rng):
        return oracle.rewards + {scale} * (1 + rng.random()) / np.sqrt(task.samples)
"""
LINE = "agent=mine.Mine env=chain env.gamma=1e-9 samples=1e2,1e3,1e9 seeds.count=3"
LATE = "({} if task.samples > 1e8 else 1)"  # No probe gets that far.


def start(here, scale, head=""):
    here.write("mine.py", AGENT.format(head=head, scale=scale))
    here.line = LINE
    here.sweep()
    assert "9 done, 0 to compute" in here.sweep("dry_run=true")
    return errors(here)


def errors(here):
    return [float(row["error"]) for row in here.user.table()]


def assert_tripled(here, before, reason, first=0):
    assert reason in here.run("status out")
    has_plans = (here.user.out / "plans").exists()
    assert reason in here.sweep() or not has_plans
    assert "stale" not in here.run("status out")
    assert errors(here)[first:] == pytest.approx([3 * e for e in before[first:]], rel=1e-3)


@pytest.fixture
def library(here, monkeypatch):
    """An installed one, whose text is no part of any identity."""
    monkeypatch.syspath_prepend(here.user.home / "site-packages")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def install(scale, version="1.0"):
        here.write("site-packages/scales.py", f"SCALE = {scale}\n__version__ = '{version}'")
        sys.modules.pop("scales", None)
        sys.path_importer_cache.clear()

    install(1)
    return install


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize(
    ("name", "text", "use"),
    [
        ("s.json", "{}", "json.load(open('s.json'))"),
        ("s.json", "{}", "json.load(open(os.path.dirname(__file__) + '/s.json'))"),
        ("lib/s.py", "S = {}", "runpy.run_path('lib/s.py')['S']"),
        ("s2.py", "S = {}", "__import__('s' + '2').S"),
        ("s.txt", "{}", "np.loadtxt('s.txt')"),
    ],
)
def test_a_file_counts_whenever_it_is_read(here, name, text, use, is_late):
    here.write(name, text.format(1))
    before = start(here, LATE.format(use)) if is_late else start(here, "SCALE", f"SCALE = {use}")
    here.write(name, text.format(3))
    assert_tripled(here, before, f"{name} changed", 6 * is_late)
    here.write(name, text.format(1))
    assert "9 done, 0 to compute" in here.sweep()
    assert errors(here) == before


def test_a_variable_counts_even_where_no_probe_shows_it(here, monkeypatch):
    monkeypatch.setenv("BONUS", "1")
    before = start(here, LATE.format("float(os.environ['BONUS'])"), "os.getenv('MY_TOKEN')")
    for name in ("OTHER", "MY_TOKEN"):
        monkeypatch.setenv(name, "1")
    assert "stale" not in here.run("status out")
    monkeypatch.setenv("BONUS", "3")
    assert_tripled(here, before, "$BONUS changed", 6)


@pytest.mark.parametrize("lost", ["", "plans"])
def test_an_upgraded_library_counts_if_it_changes_the_numbers(here, library, lost):
    before = start(here, "scales.SCALE", "import scales")
    library(1 + 1e-9, "1.1")
    assert "9 done, 0 to compute" in here.sweep("dry_run=true")
    if lost:
        shutil.rmtree("out/plans")
    library(3, "2.0")
    assert_tripled(here, before, "a small run gives error")
    library(1)
    assert "9 done, 0 to compute" in here.sweep()
    assert errors(here) == before


def test_a_job_whose_probe_differs_stores_nothing(here, library, monkeypatch):
    here.write("mine.py", AGENT.format(head="import scales", scale="scales.SCALE"))
    here.user.env["PYTHONPATH"] = str(here.user.home / "site-packages")
    here.write(
        "site-packages/scales.py",
        "import os\nSCALE = 1 + ('LOKY_MAX_MEMORY_LEAK_SIZE' in os.environ)",
    )
    assert "a small run gives error" in here.user.sweep(LINE, status=1)
    assert not here.user.files()


def test_another_processor_may_turn_a_run_but_not_all(here, library, monkeypatch):
    start(here, "(scales.SCALE if task.samples > 1000 else scales.SCALE ** 0.001)", "import scales")
    library(1.5)
    assert "stale" in here.run("status out")
    monkeypatch.setattr(probe, "processor", lambda: processor()[::-1])
    assert "stale" not in here.run("status out")
    library(1e6)
    assert "stale" in here.run("status out")


def test_a_helper_beside_an_installed_package_counts(here, monkeypatch):
    here.write("lib/other-1.dist-info/RECORD", "other/__init__.py,,")
    here.write("lib/helper.py", "SCALE = 1")
    monkeypatch.syspath_prepend(here.user.home / "lib")
    before = start(here, LATE.format("helper.SCALE"), "import helper")
    here.write("lib/helper.py", "SCALE = 3")
    assert_tripled(here, before, "helper.py changed", 6)


def test_a_rebuilt_extension_counts(here):
    include = sysconfig.get_path("include")
    needs(shutil.which("cc"), "a C compiler")

    def build(scale):
        here.write(
            "fast.c",
            '#include <Python.h>\nstatic PyModuleDef own = {PyModuleDef_HEAD_INIT, "fast"};\n'
            "PyMODINIT_FUNC PyInit_fast(void) { PyObject *m = PyModule_Create(&own);"
            f'PyModule_AddIntConstant(m, "SCALE", {scale}); return m; }}',
        )
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-I", include, "fast.c", "-o", "fast.so"], check=True
        )

    build(1)
    here.write("mine.py", AGENT.format(head="import fast", scale=LATE.format("fast.SCALE")))
    here.user.sweep(LINE)
    assert '"files":{}' in (here.user.out / "plans/0001.json").read_text()  # None of ours counts.
    build(3)
    assert "fast.so changed" in here.user.run("status", "out")


def test_what_claims_shares_with_the_computation_counts(here):
    head = "import sys\ndef root(): return 1\nschedules = sys.modules[__name__]"
    here.write("mine.py", "")
    before = start(here, "getattr(schedules, 'ro' + 'ot')() * -self.claims(0)[0].exponent", head)
    here.edit("return 1", "return 3")
    assert_tripled(here, before, "mine.py changed")
    here.edit("-0.5", "-1.5")
    assert_tripled(here, [3 * error for error in before], "a small run gives")


def test_a_probe_writes_nothing_and_what_is_written_is_no_input(here):
    head = "def log():\n    print(1, file=open('log', 'a'))\n    return bool(open('log').read())"
    start(here, "log()", head)
    here.sweep("seeds.count=4 dry_run=true")
    here.run("report out")
    assert (here.user.home / "log").read_text().split() == ["1"] * 9


TRIAL = """
import time, scales
from rl_sweeps import api

class Mine(api.Trial):
    n: int = 1
    {extra}
    def run(self, rng):
        time.sleep({seconds})
        return dict(loss=scales.SCALE * rng.random() / self.n, took=time.perf_counter())
"""


@pytest.mark.parametrize(("extra", "seconds"), [("may_probe = False", 0), ("", 0.2)])
def test_versions_stand_in_where_there_is_no_probe(here, library, monkeypatch, extra, seconds):
    monkeypatch.setattr(probe, "_MOST_SECONDS", 0.1)
    here.write("mine.py", TRIAL.format(extra=extra, seconds=seconds))
    here.sweep("trial=mine.Mine seeds.count=1")
    assert "stale" not in here.run("status out")
    library(1, "2.0")
    assert "scales went from 1.0 to 2.0" in here.run("status out")


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_measure_that_never_repeats_is_passed_over(here, library, monkeypatch, platform):
    monkeypatch.setattr(probe, "_START_METHOD", "fork" if platform == "linux" else "loky")
    here.write("mine.py", TRIAL.format(extra="", seconds=0))
    here.sweep("trial=mine.Mine trial.n=1,2,4")
    assert "stale" not in here.run("status out")
    library(2)
    assert "a small run gives loss" in here.run("status out")


def test_accept_reruns_every_budget_marks_the_runs_and_can_be_undone(here, library, monkeypatch):
    before = start(here, "scales.SCALE", "import scales")
    monkeypatch.setattr("rl_sweeps.workflow.accept._Check.seconds", 1e6)
    here.edit("scales.SCALE *", LATE.format(2) + " * scales.SCALE *")
    assert "samples=1000000000" in here.run("accept out", status=1)
    here.edit("(2 if", "(1 if")
    assert "Kept 9 run(s)" in here.run("accept out")
    assert "accepted: 9 run(s)" in here.run("status out")
    assert {row["accepted"] for row in here.user.table()} == {"3 run(s) of earlier code"}
    assert "accepted" in here.user.table("slopes")[0]["note"]
    library(3)
    assert "stale: 9" in here.run("status out")
    library(1)
    here.run("accept out --undo")
    assert {row["stale"] for row in here.user.table()} == {"mine.py changed"}
    assert errors(here) == before


def test_code_that_is_the_first_to_use_the_temporary_folder_does_not_hang(user):
    source = "import tempfile\nfrom faulty import Toy\ntempfile.TemporaryFile().close()"
    (user.home / "scratch.py").write_text(f"{source}\nclass Mine(Toy): pass")
    assert "ok" in user.run("check", "agent=scratch.Mine")
