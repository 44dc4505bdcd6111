import ast
import shutil
from pathlib import Path

import numpy as np
import pytest

from rl_sweeps.planning.identity.syntax import plain
from rl_sweeps.report.outputs import all_charts
from rl_sweeps.report.results import Results
from support.user import wait_for

SOURCE = '''
import numpy as np
from rl_sweeps.api import Bound, OracleAgent

SCALE = 1


class Mine(OracleAgent):
    """Noise alone."""

    def claims(self, facts):
        return [Bound("samples", "error", -0.5)]

    def learn(self, task, oracle, q, rng):
        return oracle.rewards + SCALE * (1 + rng.random()) / np.sqrt(task.samples)
'''
LINE = "agent=mine env=chain env.gamma=1e-9 samples=1e2,1e3,1e4"


def digest(source):
    return plain(ast.parse(source))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SCALE = 1", "SCALE = (  # why not\n    1\n)"),
        ('    """Noise alone."""', ""),
        ("-0.5", "-1 / 3"),
        ('"error", -0.5', '"policy_gap", SCALE, 2, "Theorem 9"'),
    ],
)
def test_what_cannot_change_a_number_is_no_edit(old, new):
    assert old in SOURCE
    assert digest(SOURCE.replace(old, new)) == digest(SOURCE)


def test_a_first_claim_is_no_edit():
    bare = "from rl_sweeps.api import OracleAgent\nclass A(OracleAgent):\n    x = 1\n"
    claiming = bare.replace("import ", "import Bound, ") + "    def claims(s, f): return [Bound]"
    assert digest(claiming) == digest(bare)


@pytest.mark.parametrize("new", ["2", "1.0", "True", "'1'", "-1", "1 + 0"])
def test_any_other_edit_counts(new):
    assert digest(SOURCE.replace("SCALE = 1", f"SCALE = {new}")) != digest(SOURCE)


@pytest.fixture
def lab(here):
    here.write("conf/agent/mine.yaml", "_target_: mine.Mine")
    here.write("mine.py", SOURCE)
    here.line = LINE
    return here


def test_a_corrected_claim_reaches_the_report_and_recomputes_nothing(lab):
    lab.sweep()
    lab.edit("-0.5", "-0.25")
    assert "stale" not in lab.run("report out")
    assert [lab.user.table("slopes")[0][key] for key in ("theory", "verdict")] == ["-0.25", "below"]
    assert "24 done, 0 to compute" in lab.sweep("dry_run=true")


def test_stale_runs_are_named_everywhere_and_only_a_harmless_edit_is_accepted(lab):
    lab.sweep()
    numbers = lab.user.numbers()
    lab.edit("SCALE = 1", "SCALE = 2")
    assert "stale: 24 of the finished runs, since mine.py changed" in lab.run("status out")
    assert "Computing them again takes about" in lab.sweep("dry_run=true")
    assert "are stale: mine.py changed" in lab.run("resume out")
    assert {row["stale"] for row in lab.user.table()} == {"mine.py changed"}
    assert "stale" in lab.user.table("slopes")[0]["note"]
    assert "24 runs are stale" in (lab.user.out / "report.html").read_text()
    assert "Not kept" in lab.run("accept out", status=1)
    lab.edit("SCALE = 2", "SCALE = 2 / 2")
    assert "Kept 24 run(s)" in lab.run("accept out")
    assert lab.user.numbers() == [row | {"accepted": "8 run(s) of earlier code"} for row in numbers]
    assert "24 done, 3 to compute" in lab.sweep("seeds.count=9")
    lab.edit("SCALE * ", "(2 if task.samples > 5000 else 1) * ")
    assert "samples=10000" in lab.run("accept out", status=1)
    (lab.user.home / "mine.py").unlink()
    assert "not checked against today's code" in lab.run("report out")
    assert len(lab.user.table()) == 27


def test_accept_works_after_the_new_command_was_given_and_a_setting_was_added(lab):
    lab.sweep()
    lab.edit("    def claims", "    scale: float = 1\n\n    def claims")
    lab.edit("SCALE * ", "self.scale * ")
    lab.write("raise", "")
    lab.edit(
        "        return oracle", "        assert not os.path.exists('raise')\n        return oracle"
    )
    lab.edit("import numpy", "import os\nimport numpy")
    lab.sweep("agent.scale=1,2", status=1)
    (lab.user.home / "raise").unlink()
    assert lab.run("accept out", status=1).count("Kept 24 run(s)") == 1
    states = {(row["agent.scale"], row["status"]) for row in lab.user.table()}
    assert states == {("1", "done"), ("2", "failed")}


def test_accept_reruns_a_network_in_its_own_batch(lab):
    line = "agent=slow_network env=linear T=30 seeds.count=5 seeds.per_job=3"
    lab.line = line
    lab.sweep()
    lab.edit("def pause", "HARMLESS = 1\ndef pause", "faulty.py")
    assert "with 3 rerun(s)" in lab.user.run("accept", "out")
    assert "stale" not in lab.run("status out")


@pytest.mark.parametrize(
    ("statement", "helper"),
    [
        ("from helper import SCALE", "helper.py"),
        ("from tools.helper import SCALE", "tools/helper.py"),
        ("import tools.empty as _; from tools import SCALE", "tools/__init__.py"),
        ("SCALE = __import__('hel' + 'per').SCALE", "helper.py"),
        ("import sys; sys.path.append('far'); from helper import SCALE", "far/helper.py"),
    ],
)
def test_a_helper_counts_wherever_it_lies(lab, statement, helper):
    """The agent lies under --config-dir, and the helper in the working folder."""
    lab.write("tools/empty.py", "")
    lab.write(helper, "SCALE = 1")
    lab.edit("SCALE = 1", statement)
    shutil.move("mine.py", "conf")
    lab.sweep("samples=100")
    assert "8 done" in lab.sweep("samples=100 dry_run=true")
    lab.write(helper, "SCALE = 2")
    assert f"{Path(helper).name} changed" in lab.sweep("samples=100 dry_run=true")


def test_a_module_that_is_imported_after_an_edit_runs_as_it_was_planned(lab):
    user = lab.user
    lab.write("helper.py", "SCALE = 1")
    late = "        pause()\n        while os.path.exists('hold'): pass\n"
    late += "        from helper import SCALE\n"
    lab.edit("        return oracle", f"{late}        return oracle")
    lab.edit("import numpy", "import os\nfrom faulty import pause\nimport numpy")
    expected = user.unbroken(f"{LINE} samples=100")
    user.hold()
    command = user.start_sweep(f"{LINE} samples=100")
    wait_for(user.progress)
    lab.write("helper.py", "SCALE = 2")
    user.release()
    assert "stale" in user.end(command)
    lab.write("helper.py", "SCALE = 1")
    lab.run("report out")
    assert user.numbers() == expected


def test_an_input_file_counts(lab):
    np.savez("m.npz", P=np.ones((1, 1, 1)), R=[[1.0]])
    lab.sweep(line := "env=file env.path=m.npz")
    np.savez("m.npz", P=np.ones((1, 1, 1)), R=[[2.0]])
    assert "since the env's input changed" in lab.sweep(f"{line} dry_run=true")


def test_a_project_that_is_moved_is_checked_against_its_own_code(lab, tmp_path_factory):
    lab.sweep()
    copy = shutil.copytree(lab.user.home, tmp_path_factory.mktemp("else") / "copy")
    lab.edit("SCALE = 1", "SCALE = 2")
    assert "stale" not in lab.run(f"status {(copy / 'out').rename(copy / 'paper')}")
    assert "stale" in lab.run("status out")


def test_numbas_cache_does_not_outlive_an_edit_in_another_file(lab):
    lab.write("inner.py", "import numba\n@numba.njit\ndef scale(): return 1.0")
    outer = "import numba, inner\n@numba.njit(cache=True)\ndef scale(): return inner.scale()"
    lab.write("outer.py", outer)
    lab.edit("SCALE = 1", "import outer")
    lab.edit("SCALE * ", "outer.scale() * ")
    lab.sweep("samples=100")
    lab.edit("1.0", "2.0", "inner.py")
    assert "Not kept" in lab.run("accept out", status=1)


def test_undoing_an_edit_brings_the_runs_back_and_a_renamed_setting_leaves_them_stale(lab):
    lab.edit("    def claims", "    power: int = 1\n\n    def claims")
    lab.sweep()
    numbers = lab.user.numbers()
    lab.edit("SCALE = 1", "SCALE = 2")
    lab.sweep()
    lab.edit("SCALE = 2", "SCALE = 1")
    lab.run("report out")
    assert lab.user.numbers() == numbers
    lab.edit("power:", "exponent:")
    assert "stale: 24 of the finished runs" in lab.run("status out")


def test_stale_runs_are_marked_in_every_table_and_figure(lab):
    lab.edit("    def claims", "    knob: float = 1\n\n    def claims")
    lab.edit("SCALE * ", "SCALE * self.knob * ")
    lab.sweep("agent.knob=1,2,4 seeds.count=3")
    lab.sweep("samples=null accuracy=0.1,0.05 seeds.count=3 ladder.first=10 ladder.cap=1e5")
    lab.edit("SCALE = 1", "SCALE = 2")
    lab.run("report out")
    tables = {file.name: file.read_text() for file in lab.user.out.glob("*.csv")}
    assert {"means.csv", "comparisons.csv", "optima.csv", "samples_needed.csv"} <= tables.keys()
    for name, text in tables.items():
        assert all("mine.py changed" in row for row in text.splitlines()[1:]), name
    for chart in (c for charts in all_charts(Results.load(Path("out"))).values() for c in charts):
        words = [chart.title, *chart.rows, *(trace.label for trace in chart.traces)]
        assert "stale" in " ".join(words).lower(), chart.title
