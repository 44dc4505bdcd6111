"""Folders that releases 0.1.0 to 0.3.0 wrote. Never regenerate them: they stand for users'."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from rl_sweeps import api
from rl_sweeps.planning.identity.origin import cell_id
from rl_sweeps.planning.recipes import Format2Identifier
from rl_sweeps.planning.review import reviewing
from support.plans import plan

HERE = Path(__file__).parent
SECOND = "agent=noisy,seq_tq env=chain env.gamma=0.001 samples=1e2,1e3,1e4 seeds.count=3"


def assert_same(rows, stored_rows):
    for row, stored in zip(rows, stored_rows, strict=True):
        # The claims of these two are stricter now, or have a second term.
        claims = ("allowance", "theory", "source") * (row["agent"] in ("eps_greedy", "ucbvi"))
        for key in stored.keys() - {"note", *claims}:
            assert row[key] == stored[key] or float(row[key]) == pytest.approx(float(stored[key]))


def stored_files(user):
    folders = "runs", "plans", "shards", "aliases"
    return {p: p.read_bytes() for name in folders for p in user.out.glob(f"{name}/**/*.*")}


@pytest.fixture
def released(quick_user):
    user = quick_user
    shutil.copytree(HERE / "release_0_2", user.home, dirs_exist_ok=True)
    shutil.copytree(user.out, user.home / "stored")
    return user


def assert_whole(user, stored="stored", names=("runs", "slopes")):
    """A point by itself once had rows of dashes, and oracle agents have one more measure now."""
    for name in names:
        now = [row for row in user.table(name) if row.get("y") != "policy_loss"]
        assert_same(
            now, [row for row in user.table(name, stored) if row.get("points") not in ("0", "1")]
        )


def test_a_folder_of_0_1_opens_whole_and_is_stale(quick_user):
    shutil.copytree(HERE / "format_1", quick_user.home / "stored")
    shutil.copytree(
        quick_user.home / "stored", quick_user.out, ignore=shutil.ignore_patterns("*.csv")
    )
    assert "planted" in quick_user.run("report", "out", status=1)
    assert_whole(quick_user, names=("runs", "slopes", "samples_needed"))
    assert all(row["stale"] for row in quick_user.table() if row["agent"] == "snn_vi")


def test_a_folder_of_0_2_shows_both_its_commands_with_the_same_numbers(released):
    before = stored_files(released)
    released.run("report", "out")
    first = released.table("runs-of-the-first-command", "stored")
    assert_same(released.table(), first + released.table("runs", "stored"))
    released.run("report", "out", "--last")
    slopes, stored = released.table("slopes"), released.table("slopes", "stored")
    # 0.2.0 drew that slope through an error of 1e-14, which is rounding.
    assert "within rounding" in slopes.pop(2)["note"]
    assert_same(slopes, stored[:2] + stored[3:4])
    assert stored_files(released) == before
    assert not list(released.out.glob("*.*.csv"))


def test_its_runs_count_once_they_are_accepted_and_survive_a_combination(released):
    assert "stale: 12 stored run(s), since rl-sweeps was" in released.sweep(SECOND, "dry_run=true")
    output = released.run("accept", "out", status=1)
    assert "Kept 6 run(s) of noisy" in output
    assert "Not kept: 2 run(s) of ucbvi" in output  # Its listing was mended in 0.3.0.
    assert "12 done, 6 to compute" in released.sweep(SECOND)
    extended = [row for row in released.numbers() if row["samples"]]
    for row, fresh in zip(extended, released.unbroken(SECOND), strict=True):
        assert_same([row], [{k: v for k, v in fresh.items() if k not in ("claims", "policy_loss")}])
    numbers = released.numbers()
    released.run("report", "out", "--out", "both")
    shutil.rmtree(released.out)
    released.run("report", "both")
    assert released.numbers("both") == numbers


def test_a_damaged_run_of_0_2_is_missing_and_takes_no_other_with_it(released):
    file = min(released.out.glob("runs/545*/*.json"))
    file.write_text(file.read_text().replace("0.", "1.", 1))
    output = released.run("status", "out")
    assert f"{file.name} is damaged" in output
    assert "17 done, 0 running, 0 queued, 0 failed, 1 pending" in output


@pytest.fixture
def format_2(quick_user):
    """It has an accepted edit, failures, a worst case, a quantile, a tie and ladders."""
    shutil.copytree(HERE / "release_0_3", quick_user.home, dirs_exist_ok=True)
    shutil.copytree(quick_user.out, quick_user.home / "stored")
    return quick_user


@pytest.mark.parametrize("code_is_gone", [False, True])
def test_a_folder_of_0_3_opens_whole(format_2, monkeypatch, code_is_gone):
    if code_is_gone:  # The stored claims then have to do.
        monkeypatch.setattr("rl_sweeps.planning.review.Reviewer.reviewed", lambda _, c, *__: c)
    before = stored_files(format_2)
    assert "planted" in format_2.run("report", "out", status=1)
    assert_whole(format_2, names=("runs", "slopes", "means", "samples_needed", "comparisons"))
    now, then = ([row["note"] for row in format_2.table("slopes", f)] for f in ("out", "stored"))
    assert code_is_gone or now[0].startswith("accepted: ")  # 0.3.0 left no mark.
    now = [re.sub("^accepted: [^;]*(; )?", "", note) for note in now]
    assert [note.split(";")[0] for note in now] == [note.split(";")[0] for note in then]
    assert stored_files(format_2) == before


def test_its_runs_still_count_and_need_not_have_the_new_measure(format_2):
    line = "agent=noisy,seq_tq env=chain env.gamma=0.001 samples=1e2,1e3,1e4"
    assert "30 done, 18 to compute" in format_2.sweep(line)
    own = {row["y"]: row for row in format_2.table("slopes") if row["agent"] == "noisy"}
    assert (own["error"]["seeds"], own["policy_loss"]["seeds"]) == ("8", "3")
    assert "15 run(s) of an earlier release" in own["policy_loss"]["note"]
    line = "agent=eps_greedy env=lock env.gap=0.4,0.1 worst=env.gap T=20,40,80 seeds.count=5"
    assert "30 done, 0 to compute" in format_2.sweep(line)


def test_its_series_are_rebuilt_from_its_shards(format_2):
    shutil.rmtree(format_2.out / "plans")
    format_2.run("report", "out")
    done = [row for row in format_2.table("runs", "stored") if row["status"] == "done"]
    for name in ("regret", "error"):
        assert sorted(r[name] for r in format_2.table()) == sorted(r[name] for r in done)


def test_its_runs_csv_is_still_fitted(format_2):
    (found,) = api.fit(pd.read_csv("stored/runs.csv").query("agent == 'ucbvi'"), "T", "regret")
    (stored,) = (row for row in format_2.table("slopes", "stored") if row["agent"] == "ucbvi")
    assert found.slope.low == pytest.approx(float(stored["low"]))


def test_its_runs_are_checked_by_a_rerun_since_they_have_no_probe(format_2, monkeypatch):
    line = "agent=noisy env=chain env.gamma=0.001 samples=1e2,1e3,1e4 seeds.count=3 dry_run=true"
    assert "9 done, 0 to compute" in format_2.sweep(line)
    with monkeypatch.context() as patch:
        patch.setattr("rl_sweeps.trials.oracle.Solved.error", lambda *_: 7.0)
        assert "9 stored run(s), since a small run gives error 7" in format_2.sweep(line)
    file = format_2.home / "noisy.py"
    file.write_text(file.read_text().replace("+ 1)", "+ 1 + (task.samples > 1e9))"))
    assert "9 stored run(s), since noisy.py changed" in format_2.sweep(line)


@pytest.mark.parametrize(
    ("line", "stored"),
    [
        ("agent=model_based env=river samples=1e6", "34fe78af3558cb54feb7"),
        ("agent=optimistic_q env=river T=50", "b3cc5da39c3929a31682"),
        ("agent=uniform env=target T=50", "ba4fc87cfbcf25fd7c06"),
    ],
)
def test_the_ids_that_format_2_gave_the_examples_are_found(monkeypatch, line, stored):
    monkeypatch.chdir(HERE.parents[1] / "examples")
    planned = plan(line, Path("conf"))
    with reviewing(planned.import_paths) as reviewer:
        trial = reviewer.builder.trial(planned.cells[0].recipe.spec)
        assert cell_id(trial, Format2Identifier(reviewer.code).origin(trial)) == stored
