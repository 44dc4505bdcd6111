"""The same runs get the same whole finding from a sweep, from `api.fit` and from `fit`."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rl_sweeps import api


def fitted_by_the_command(here, x, y, more="", file="out/runs.csv"):
    output = here.run(f"fit {file} --x {x} --y {y} --json {more}")
    return json.JSONDecoder().raw_decode(output)[0]


def in_order(records):
    filled = ({key: value for key, value in one.items() if value is not None} for one in records)
    return sorted(filled, key=lambda record: repr(sorted(record.items())))


def assert_one_judge(here):
    """To the last digit, with the bound's logarithms and every note."""
    swept, runs = api.load_slopes("out"), api.load("out")
    assert swept
    for x, y in dict.fromkeys((one.x, one.measure.name) for one in swept):
        own = [one for one in swept if (one.x, one.measure.name) == (x, y)]
        quantile = max(one.quantile or 0 for one in own) or None
        fitted = api.fit(runs, x, y, quantile=quantile)
        printed = fitted_by_the_command(here, x, y, f"--quantile {quantile}" if quantile else "")
        assert in_order(one.record() for one in fitted) == in_order(printed)
        # Asked for, a measure is fitted for agents too that store it and do not list it.
        fitted = [
            f for f in fitted if f.labels.get("agent") in {o.labels.get("agent") for o in own}
        ]
        assert in_order(one.record() for one in fitted) == in_order(one.record() for one in own)
        assert {one.bound for one in fitted} == {one.bound for one in own}
    return swept


def some(*options):
    return st.lists(st.sampled_from(options), max_size=2, unique=True).map(" ".join)


def line(*parts):
    return st.tuples(*(st.just(p) if isinstance(p, str) else p for p in parts)).map(" ".join)


SWEEPS = st.one_of(
    line(
        "agent=planted env=chain env.gamma=1e-12 samples=256,4096,65536",
        st.sampled_from(["", "agent.hardness=0.5,0.25,0.125,0.0625 worst=agent.hardness"]),
        st.sampled_from(["", "agent.knob=1,2,3 best=agent.knob", "agent.knob=1,2,4 x=agent.knob"]),
        some("agent.spread=0.3", "agent.power=0.5,0.2", "agent.fails_from=6e4", "quantile=0.5"),
    ),
    line(
        st.sampled_from(["agent=eps_greedy", "agent=eps_greedy,ucbvi", "agent=psrl,uniform"]),
        st.sampled_from(
            [
                "env=lock T=10,20,40",
                "env=lock env.gap=0.4,0.2,0.1 x=env.gap T=60",
                "env=lock env.gap=0.25 T=50,100",
                "env=needle env.H=2,3,4 env.gap=0.5,0.25 worst=env.gap T=10,20,40",
                "env=garnet env.states=${T} T=3,6,12",
                "env=deep_sea env.size=2,3,4 T=30",
            ]
        ),
        some("quantile=0.5", "seeds.first=3"),
    ),
    line(
        "agent=seq_tq,vr_tq env=leaky ladder.ratio=10",
        st.sampled_from(["env.gamma=0.5,0.6,0.7 accuracy=0.2", "env.gamma=0.5 accuracy=1,0.3,0.1"]),
        some("ladder.cap=2e3"),
    ),
    line(
        "trial=experiments.Power trial.n=10,100,1000",
        st.sampled_from(["", "trial.level=0.5,1,2 best=trial.level", "trial.level=-1,1"]),
        some("trial.spread=0.2", "trial.fails_from=500", "quantile=0.5", "trial.power=0.5,1"),
    ),
)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(SWEEPS, st.integers(4, 7))
def test_three_routes_give_the_same_findings(here, sweep, seeds):
    shutil.rmtree("out", ignore_errors=True)
    here.sweep(f"{sweep} seeds.count={seeds}", status=int("fails_from" in sweep))
    assert_one_judge(here)


def test_the_best_setting_brings_the_strongest_claim_by_every_route(here):
    tuned = "agent.epsilon_decay=0.1,0.33,0.5,0.7,0.9 best=agent.epsilon_decay"
    here.sweep(f"agent=eps_greedy env=lock env.gap=0.05 agent.T0=10 {tuned} T=200,800,3200")
    assert assert_one_judge(here)[0].bound.exponent == pytest.approx(0.67)
    (found,) = api.fit(api.load("out"), "T", "regret", best="agent.epsilon_decay")
    assert found.bound.exponent == pytest.approx(0.67)


def test_a_tied_budget_adds_its_exponent_by_every_route(here):
    here.sweep("agent=psrl env=garnet env.states=4,8,16 T='${power:20,${env.states},1}'")
    assert assert_one_judge(here)[0].bound.exponent == 1.5
    assert api.fit(api.load("out"), "env.states", "regret")[0].bound.exponent == 1.5
    envs = {states: api.make("env", "garnet", states=states) for states in (4, 8, 16)}
    runs = pd.concat(api.run("psrl", env, T=20 * states) for states, env in envs.items())
    (found,), (swept,) = api.fit(runs, "env.states", "regret"), api.load_slopes("out")
    assert (found.slope, found.bound, found.verdict) == (swept.slope, swept.bound, swept.verdict)


def test_a_folder_of_many_commands_with_stale_runs_and_shared_cells(here):
    planted = "agent=planted env=chain env.gamma=1e-12 samples=256,4096,65536 agent.spread=0.1"
    here.sweep(f"{planted} agent.hardness=0.5,0.25,0.125 worst=agent.hardness")
    here.sweep(f"{planted} agent.hardness=0.25")
    here.sweep("agent=eps_greedy env=lock env.gap=0.25 T=50,100,200")
    here.sweep("trial=experiments.Power trial.n=10,100,1000")
    here.edit("level = 1.0", "level = 2.0", "faulty.py")
    here.run("report out")
    assert sum("stale" in one.record()["note"] for one in assert_one_judge(here)) == 6


@pytest.mark.parametrize("second", [320, 80])
def test_each_command_of_a_folder_keeps_its_own_points_and_seeds(here, second):
    here.sweep("agent=eps_greedy env=river_swim env.H=8 T=20,40,80 seeds.count=6")
    here.sweep(f"agent=eps_greedy env=river_swim env.H=4,8,16 T={second} seeds.count=4")
    found = {(one.x, len(one.seeds), len(one.points.x)) for one in assert_one_judge(here)}
    assert found == {("T", 6, 3), ("H", 4, 3)}


def test_runs_that_are_stored_nowhere_get_the_sweeps_findings(here):
    here.sweep("agent=eps_greedy env=lock env.gap=0.25 T=500,2000,8000 seeds.count=128")
    env = api.make("env", "lock", gap=0.25)
    runs = api.run("eps_greedy", env, T=[500, 2000, 8000], seeds=128).assign(env="lock")
    swept = api.load_slopes("out")
    assert [api.fit(runs, "T", one.y)[0].record() for one in swept] == [f.record() for f in swept]
    assert swept[0].verdict == "transient"


@pytest.fixture
def family(here):
    here.sweep("agent=ucbvi env=lock T=20,80,320 seeds.count=6")
    return pd.read_csv("out/runs.csv")


def test_runs_csv_keeps_its_claims_through_a_spreadsheet(here, family):
    before = fitted_by_the_command(here, "T", "regret")
    shuffled = family.sample(frac=1, random_state=0).rename(columns=str.upper)
    shuffled.to_csv("saved.csv", sep=";", decimal=",", index=False)
    assert fitted_by_the_command(here, "T", "regret", file="saved.csv") == before


def test_runs_csv_that_has_lost_some_claims_says_so(here, family):
    family[(family["seed"] > 0) | (family["T"] > 20)].to_csv("cut.csv", index=False)
    assert "--worst env.gap" in here.run("fit cut.csv --x T --y regret", status=2)
    (found,) = fitted_by_the_command(here, "T", "regret", "--worst env.gap", "cut.csv")
    assert (found["theory"], found["seeds"]) == (None, 5)
    assert "claims are left out" in found["note"]


def test_members_can_be_fitted_apart_or_along_their_key(family):
    runs = api.load("out")
    apart = api.fit(runs[runs["env.gap"] >= 0.125], "T", "regret", by="env.gap")
    assert [one.labels["env.gap"] for one in apart] == [0.5, 0.25, 0.125]
    along = api.fit(runs, "env.gap", "regret")
    assert [(one.labels["T"], one.bound) for one in along] == [(20, None), (80, None), (320, None)]


def test_a_column_that_was_edited_has_the_last_word(here):
    grid = "env.states=1 env.H=3,5,9 T=4 seeds.count=5"
    here.sweep(f"agent=product env=needle env.actions=2 env.gap=0.5 env.instance=0 {grid}")
    runs = api.load("out")
    runs["env.H"] -= 1
    assert api.fit(runs, "env.H", "regret")[0].slope.value == pytest.approx(1)


def test_only_regret_is_held_to_linear_growth():
    n = np.tile([10.0, 100, 1000], 5)
    table = pd.DataFrame(
        {"n": n, "seed": np.repeat(range(5), 3), "flops": n**1.5, "regret": n**1.5}
    )
    flops, regret = (api.fit(table, "n", y, theory=0.5)[0] for y in ("flops", "regret"))
    assert (flops.verdict, flops.notes) == ("above", ())
    assert (regret.verdict, "passing phase" in regret.notes[0]) == ("inconclusive", True)
