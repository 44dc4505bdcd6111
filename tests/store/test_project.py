"""A folder shows every series made in it, and nothing in it that is the user's is lost."""

import shutil

import pytest

from rl_sweeps import api
from support.user import TOY


def series(user, *keys, folder="out"):
    rows = (row for row in user.table("slopes", folder) if not row["y"].startswith("policy"))
    return [tuple(row[key] for key in keys) for row in rows]


def unordered(rows):
    return sorted(sorted(row.items()) for row in rows)


def test_a_later_command_replaces_only_the_same_series(here):
    here.sweep(f"{TOY} env.states=3,4")
    here.sweep("agent=uniform env=chain T=1,2,4")
    assert "also shows 2 series" in here.sweep(f"{TOY} env.states=4,20 samples=1e3,1e4,1e5,1e6")
    here.sweep(f"{TOY} seeds.count=5 env.actions=2")
    assert series(here.user, "agent", "env.states", "env.actions", "points", "seeds") == [
        ("toy", "3", "4", "3", "8"),
        ("uniform", "", "", "3", "8"),
        ("toy", "4", "4", "4", "8"),
        ("toy", "20", "4", "4", "8"),
        ("toy", "20", "2", "3", "5"),
    ]
    assert len(here.user.table()) == len(api.load("out")) == 24 + 24 + 64 + 15
    assert "127 runs: 127 done" in here.run("status out")
    assert "agent=uniform" in (here.user.out / "report.html").read_text()
    here.run("report out --last")
    assert series(here.user, "seeds") == [("5",)]


def test_a_single_point_replaces_no_series(here):
    here.sweep(TOY)
    here.sweep(f"{TOY} samples=1e3 seeds.count=2")
    assert series(here.user, "points", "seeds") == [("3", "8")]
    means = [row for row in here.user.table("means") if row["y"] == "error"]
    assert [row["seeds"] for row in means] == ["8", "8", "8", "2"]


def test_a_search_along_the_horizon_replaces_its_earlier_range(here):
    here.line = "agent=seq_tq env=leaky accuracy=0.3 ladder.ratio=10 seeds.count=2"
    here.sweep("env.gamma=0.6")
    here.sweep("env.gamma=0.5,0.6,0.7")
    here.sweep("env.gamma=0.55,0.65,0.7,0.8")
    assert series(here.user, "x", "points") == [("horizon", "4")]
    assert len(here.user.table("samples_needed")) == 4


def test_resume_finishes_every_command_of_the_folder(here):
    here.sweep(TOY)
    here.sweep("agent=uniform env=chain T=1,2,4")
    numbers = here.user.numbers()
    shutil.rmtree("out/shards")
    here.run("resume out")
    assert here.user.numbers() == numbers


def test_folders_combine_and_pool_only_the_same_code(here):
    here.sweep(f"{TOY} seeds.count=3 out=a")
    here.sweep(f"{TOY} seeds.count=3 seeds.first=5 agent=toy,seq_tq out=b")
    before = {path: path.read_bytes() for path in here.user.home.glob("[ab]/**/*.*")}
    here.run("report a b --out c")
    assert series(here.user, "agent", "seeds", folder="c") == [("toy", "6"), ("seq_tq", "3")]
    assert {path: path.read_bytes() for path in here.user.home.glob("[ab]/**/*.*")} == before
    here.edit("(1 + rng", "(3 + rng", "faulty.py")
    here.sweep(f"{TOY} out=d")
    here.run("report a d --out e")
    assert series(here.user, "from", "seeds", folder="e") == [("a", "3"), ("d", "8")]
    here.edit("(3 + rng", "(0 + 1 + rng", "faulty.py")
    here.run("accept e", status=1)
    assert [bool(row["stale"]) for row in here.user.table(folder="e")] == [False] * 9 + [True] * 24
    shutil.rmtree("a")
    assert "27 runs: 27 done" in here.run("status c")


def test_stray_copies_and_lost_plans_strand_no_run(here):
    here.sweep(TOY)
    here.sweep(f"{TOY} samples=1e2,1e3,1e4,1e5 seeds.count=9")
    here.sweep("agent=uniform env=chain T=1,2,4")
    numbers, out = here.user.numbers(), here.user.out
    for file in [*out.glob("plans/*"), *here.user.files()]:
        shutil.copy(file, file.with_stem(f"{file.stem} (1)"))
    (out / "plans/0003.json").write_text("")
    here.run("report out")
    assert unordered(here.user.numbers()) == unordered(numbers)
    assert "0 to compute" in here.sweep("agent=uniform env=chain T=1,2,4")
    shutil.rmtree(out / "plans")
    here.run("report out")
    assert unordered(here.user.numbers()) == unordered(numbers)
    assert "0 to compute" in here.sweep("agent=uniform env=chain T=1,2,4")
    assert len(here.user.table()) == len(numbers)


@pytest.mark.parametrize("name", ["runs.csv", "optima.csv", "report.html"])
def test_a_folder_that_holds_one_of_our_names_is_refused_untouched(here, name):
    here.write("out/plans/0001.json", '{"trip": "Rome"}')
    here.write(f"out/{name}", "mine")
    assert name in here.sweep(TOY, status=2)
    assert sorted(path.name for path in here.user.out.rglob("*")) == sorted(
        ["plans", "0001.json", name]
    )


def test_only_files_that_we_made_are_touched(here, quick_user):
    here.user.draws = True
    own = ["plans/0001.json", "figures/exponents.png", "runs/7/1.json", "failures/a.json", ".lock"]
    own += ["checkpoints/model.npz", "shards/00/data.npz", "slurm/rl-sweeps-notes.json"]
    for name in own:
        here.write(f"out/{name}", "mine")
    here.user.sweep(TOY)
    assert (here.user.out / "figures/exponents.rl-sweeps.png").exists()
    for name in (later := ["optima.csv", "samples_needed.csv"]):
        here.write(f"out/{name}", "mine")
    here.write("out/slopes.csv", "edited")
    here.write("out/figures/exponents.rl-sweeps.png", "edited")
    here.user.sweep("agent=seq_tq env=leaky accuracy=1,0.5,0.2 ladder.ratio=10 seeds.count=2")
    assert {(here.user.out / name).read_text() for name in own + later} == {"mine"}
    assert (here.user.out / "slopes.edited-1.csv").read_text() == "edited"
    assert (here.user.out / "figures/exponents.rl-sweeps.edited-1.png").read_text() == "edited"
    assert len(here.user.table("samples_needed.rl-sweeps")) == 3
    assert len(here.user.table("slopes")) == 4


def test_the_api_makes_the_same_folder_as_the_command(quick_user, monkeypatch):
    quick_user.sweep(TOY)
    monkeypatch.chdir(quick_user.home)
    folder = api.sweep(*TOY.split(), "out=api", "wandb=disabled", config_dir="conf")
    assert quick_user.numbers(folder.folder) == quick_user.numbers()
