"""Runs of several folders meet only if their code and inputs agree."""

import itertools
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rl_sweeps import api
from rl_sweeps.store.shards import list_shards, write_shard
from support.user import TOY


@pytest.fixture
def elsewhere(here, monkeypatch):
    """Sweeps in a working folder with its own m.npz."""

    def sweep(name, seed, line, out="out"):
        rng = np.random.default_rng(seed)
        (here.user.home / name).mkdir()
        with monkeypatch.context() as patch:
            patch.chdir(name)
            np.savez("m.npz", P=rng.dirichlet(np.ones(3), (3, 2)), R=rng.random((3, 2)) * 10**seed)
            here.run(f"wandb=disabled env=file env.path=m.npz out={out} {line}")

    return sweep


def slopes(folder):
    return [finding.slope.value for finding in api.Sweep(folder).select()]


@pytest.mark.parametrize("other", [0, 1])
def test_budgets_are_pooled_only_on_one_mdp(here, elsewhere, other):
    elsewhere("a", 0, "agent=seq_tq samples=1e4,1e5,1e6")
    elsewhere("b", other, "agent=seq_tq samples=1e7,1e8,1e9")
    here.run("report a/out b/out --out c")
    if other:
        assert slopes("c") == slopes("a/out") + slopes("b/out")
        assert [f.labels["env_from"] for f in api.Sweep("c").select()] == ["a/out", "b/out"]
    else:
        assert [len(finding.points.x) for finding in api.Sweep("c").select()] == [6]


@pytest.mark.parametrize("other", [0, 1])
@pytest.mark.parametrize("out", ["out", "../c"])
def test_agents_are_compared_only_on_one_mdp(here, elsewhere, other, out):
    elsewhere("a", 0, "agent=seq_tq samples=1e4,1e5,1e6", out)
    elsewhere("b", other, "agent=phased_q samples=1e4,1e5,1e6", out)
    here.run("report a/out b/out --out c" if out == "out" else "report c")
    assert (here.user.home / "c/comparisons.csv").exists() == (not other)


def test_two_values_for_one_run_are_refused_and_nothing_is_written(here):
    here.sweep(f"{TOY} out=a")
    shutil.copytree("a", "b")
    shard = next(list_shards(here.user.home / "b"))
    runs, about = shard.runs(), shard.about()
    (here.user.home / shard.path).unlink()
    changed = runs.measures | {"error": runs.measures["error"] * 1.01}
    write_shard(here.user.home / "b", shard.cell_id, replace(runs, measures=changed), about)
    assert "a and b conflict at toy on garnet" in here.run("report a b --out c", status=2)
    assert not (here.user.home / "c").exists()
    here.run("report a --out c")
    assert "c and b conflict" in here.run("report b --out c", status=2)


def test_folders_whose_code_read_other_files_are_told_apart(here):
    here.edit("(1 + rng", "(float(open('scale').read()) + rng", "faulty.py")
    for scale, samples in ((1, "1e2,1e3,1e4"), (9, "1e5,1e6,1e7")):
        here.write("scale", str(scale))
        here.sweep(f"{TOY} samples={samples} out=s{scale}")
    (here.user.home / "faulty.py").unlink()
    here.run("report s1 s9 --out c")
    assert slopes("c") == slopes("s1") + slopes("s9")


_GRIDS = [
    "T=4,8,16 env.states=4",
    "T=16,32,64 env.states=4",
    "T=4,8,16 env.states=${T}",
    "T=8 env.states=4,8,16",
    "T=4,8,16 env.states=4,8 quantile=0.5",
    "T=4,8,16 env.states=4,8 worst=env.states",
    "T=8 env.states=4 env.H=2,3,4",
]
_SEEDS = ["seeds.count=3", "seeds.count=5", "seeds.count=3 seeds.first=5"]


@pytest.mark.parametrize("case", range(6))
def test_each_folders_series_come_through(here, case):
    """Unchanged, or else pooled into one that has all its points."""
    rng = random.Random(case)
    grids = [_GRIDS[0], _GRIDS[2]] if case == 0 else rng.sample(_GRIDS, 3)
    for name, grid in zip("abd", grids, strict=False):
        here.sweep(f"agent=uniform env=garnet {grid} {rng.choice(_SEEDS)} out={name}")
    names = "abd"[: len(grids)]
    here.run(f"report {' '.join(names)} --out c")

    def ids(finding):
        return {reading.block.id for reading in finding.readings}

    combined = api.load_slopes("c")
    for own in itertools.chain(*map(api.load_slopes, names)):
        kind = own.x, own.y, own.labels.get("over")
        wider = [f for f in combined if (f.x, f.y, f.labels.get("over")) == kind]
        wider = [f for f in wider if ids(own) <= ids(f)]
        same = [f for f in wider if ids(f) == ids(own) and set(f.seeds) == set(own.seeds)]
        assert any(f.points.seeds >= 3 for f in wider)
        assert all(f.slope.value == pytest.approx(own.slope.value) for f in same)
