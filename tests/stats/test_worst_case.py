"""Worst and best cases, other variables than T, and comparisons, on agents whose laws are known."""

import re

import numpy as np
import pytest

from rl_sweeps import api

PLANTED = "agent=planted env=chain env.gamma=1e-12 samples=256,4096,65536"
GRID = "agent.hardness=0.5,0.25,0.125,0.0625,0.03125"
CONVERGED = "agent=phased_q agent.outer_iterations=400 samples=1e5,1e6,1e7"


def rows(here, table="slopes", y="error"):
    return [row for row in here.user.table(table) if row["y"] == y]


def numbers(found, *keys):
    return [float(row[key]) for row in found for key in keys]


def test_the_worst_member_is_taken_anew_at_each_point(here):
    here.sweep(f"{PLANTED} {GRID} worst=agent.hardness")
    (slope,), means = rows(here), rows(here, "means")
    assert (slope["over"], slope["agent.hardness"]) == ("worst agent.hardness", "")
    assert (float(slope["slope"]), slope["verdict"]) == (pytest.approx(-0.5), "matches")
    assert numbers(means, "chosen") == [0.25, 0.125, 0.0625]
    assert (
        numbers(means, "mean")
        == numbers(means, "cross_fitted")
        == pytest.approx([1 / 16, 1 / 64, 1 / 256])
    )
    assert len(here.user.table()) == 3 * 5 * 8
    assert "each of the 5 members" in (here.user.out / "report.html").read_text()


def test_a_maximum_on_the_edge_is_inconclusive_until_its_override_is_given(here):
    here.sweep(f"{PLANTED} agent.hardness=0.25,0.125,0.0625 worst=agent.hardness")
    (slope,) = rows(here)
    assert slope["verdict"] == "inconclusive"
    assert "edge at samples=256,65536" in slope["note"]
    override = re.search(r"widen with (.*?)\)", slope["note"])[1]
    assert "72 done, 48 to compute" in here.sweep(f"{PLANTED} {override}")
    assert [row["verdict"] for row in rows(here)] == ["matches"]


def test_best_tunes_for_the_worst_case(here):
    here.sweep(f"{PLANTED} {GRID} agent.knob=0.3,1,3 worst=agent.hardness best=agent.knob")
    assert rows(here)[0]["over"] == "best agent.knob, worst agent.hardness"
    assert rows(here, "means")[0]["chosen"] == "agent.hardness=0.25, agent.knob=1"
    assert numbers(rows(here), "slope") == pytest.approx([-0.5])


def test_a_family_sweeps_its_own_grid_and_a_limit_is_no_edge(here):
    here.sweep("agent=uniform env=lock,needle env.instance=0 T=16,64,256")
    slopes, means = rows(here, y="regret"), rows(here, "means", "regret")
    assert [row["verdict"] for row in slopes] == ["linear"] * 2
    assert [abs(gap) for gap in numbers(means, "chosen")] == [0.5] * 6
    assert numbers(means, "mean") == pytest.approx(
        [T * loss for loss in (1 / 4, 9 / 8) for T in (16, 64, 256)]
    )


def test_every_variable_gets_its_exponent_alone_and_jointly(here):
    grid = "env.states=1,4,16 env.H=3,5,9 T=4,8,16 seeds.count=5"
    here.sweep(f"agent=product env=needle env.actions=2 env.gap=0.5 env.instance=0 {grid}")
    in_H = np.polyfit(np.log([3, 5, 9]), np.log([2, 4, 8]), 1)[0]
    expected = {"T": (0.5, 0.5), "H": (in_H, 1), "states": (0.5, 0.5)}
    slopes, joint = rows(here, y="regret"), rows(here, "joint", "regret")
    assert (len(slopes), len(joint)) == (27, 3)
    for row in slopes + joint:
        assert numbers([row], "slope", "theory") == pytest.approx(expected[row["x"]])
        # H - 1 is steeper than H on so short a range, which must raise no alarm.
        assert row["verdict"] == ("inconclusive" if row["x"] == "H" else "matches")
        assert ("too small to tell" in row["note"]) == (row["x"] == "H")


def test_a_setting_tied_to_T_stays_in_one_series_and_adds_its_exponent(here):
    line = "agent=product env=needle env.actions=2 env.gap=0.5 env.instance=0 T=2,4,8 seeds.count=5"
    here.sweep(f"{line} env.states=${{T}}")
    here.sweep(f"{line} T=4,16,64 env.states='${{round:${{power:1,${{T}},0.5}}}}'")
    found = rows(here, y="regret")
    assert found[0]["env.states"] == "${T}"
    assert numbers(found, "slope", "theory") == pytest.approx([1, 1, 0.75, 0.75])


@pytest.mark.parametrize(("peeks", "episodes"), [(False, 16), (True, 4 + 8 + 16)])
def test_an_agent_that_never_reads_T_gets_every_budget_from_one_run(quick_user, peeks, episodes):
    line = f"agent=counting agent.peeks={peeks} env=chain seeds.count=1"
    quick_user.sweep(line, "T=4,8,16")
    assert len(quick_user.progress()) == episodes
    quick_user.sweep(line, "T=8", "out=alone")
    assert quick_user.numbers("alone") == quick_user.numbers()[1:2]


def test_psrl_gives_the_same_numbers_from_one_run_as_from_three(here):
    here.sweep("agent=psrl env=river_swim T=10,30,90 seeds.count=2")
    alone = api.run("psrl", "river_swim", T=[10, 30, 90], seeds=2)
    assert api.load("out")["regret"].tolist() == alone["regret"].tolist()


def test_deep_sea_gives_the_episodes_to_solve_it_or_says_that_it_was_not(here):
    here.sweep("agent=psrl,uniform env=deep_sea env.size=5,6,8 T=600")
    solved, unsolved = rows(here, y="episodes_to_solve")
    assert (solved["x"], solved["points"], unsolved["points"]) == ("size", "3", "0")
    assert 1 < float(solved["slope"]) < 6
    assert "did not solve it (extend with T=" in unsolved["note"]


def test_agents_are_compared_in_pairs_on_their_common_seeds(here):
    """A seed's noise is the same for all three, so pairing takes it out entirely.

    Still, a comparison is never surer than its series.
    """
    here.sweep(f"{PLANTED} agent.spread=1 agent.power=0.5,0.25")
    here.sweep(f"{PLANTED} agent.spread=1 agent.knob=2.718281828459045 seeds.count=6")
    assert {row["verdict"] for row in rows(here)} == {"inconclusive"}
    found = rows(here, "comparisons")
    assert [(row["seeds"], row["pairs"]) for row in found] == [("8", "3"), ("6", "3"), ("6", "3")]
    assert all(row["verdict"] == "inconclusive" and "is itself" in row["note"] for row in found)
    assert numbers(found[:2], "low", "high", "ratio_low", "ratio_high") == pytest.approx(
        [-0.25, -0.25, 1 / 16, 1 / 16, 0, 0, 0.5, 0.5], abs=1e-6
    )


def test_seeds_are_added_until_the_interval_is_narrow_or_the_most_are_met(here):
    line = f"{PLANTED} agent.spread=0,0.5,2 seeds.half_width=0.02 seeds.max=400"
    here.sweep(line)
    calm, noisy, wild = rows(here)
    assert (calm["seeds"], wild["seeds"]) == ("32", "400")
    assert 100 < int(noisy["seeds"]) < 400
    assert float(noisy["high"]) - float(noisy["low"]) <= 0.04
    assert "seeds.max=400 came before" in wild["note"]
    plans = sorted(here.user.out.glob("plans/*"))
    assert "0 to compute" in here.sweep(line)
    assert sorted(here.user.out.glob("plans/*")) == plans


def test_a_quantile_gets_a_slope_once_there_are_seeds_above_it(here):
    here.sweep(line := f"{PLANTED} agent.spread=0.5 quantile=0.9")
    assert "needs 60 seeds" in rows(here, y="error_q90")[0]["note"]
    here.sweep(f"{line} seeds.count=600")
    levels = np.exp(0.5 * 1.2816) / np.array([16, 64, 256])
    assert numbers(rows(here, "means", "error_q90"), "mean") == pytest.approx(levels, rel=0.08)
    (own,), (_, fitted) = (
        rows(here, y="error_q90"),
        api.fit(api.load("out"), "samples", "error", quantile=0.9),
    )
    assert (own["verdict"], float(own["low"])) == ("matches", pytest.approx(fitted.slope.low))


def test_survivors_are_no_sample_even_if_a_whole_budget_failed(here):
    here.sweep(f"{PLANTED} samples=256,4096,65536,1e6 agent.fails_from=1e6", status=1)
    assert rows(here)[0]["verdict"] == "inconclusive"
    assert api.fit(api.load("out"), "samples", "error", theory=-0.5)[0].verdict == "inconclusive"


@pytest.mark.parametrize(
    "line",
    [
        f"{CONVERGED} env=chain",
        f"{CONVERGED} env=gymnasium env.id=CliffWalking-v1",
        "agent=uniform env=file env.path=flat.npz T=10,20,40 seeds.count=5",
    ],
)
def test_rounding_noise_is_exact(quick_user, line):
    quick_user.draws = "flat" in line
    moves = np.random.default_rng(0).dirichlet(np.ones(5), (5, 2))
    np.savez(quick_user.home / "flat.npz", P=moves, R=np.full((5, 2), 0.3))
    quick_user.sweep(line)
    assert {row["verdict"] for row in quick_user.table("slopes")} == {"exact"}


def test_members_that_use_unequal_parts_of_a_budget_are_one_point(here):
    line = "agent=phased_q,q_learning env=garnet samples=1e4,1e5,1e6 agent.inner_iterations=3,30,70"
    here.sweep(f"{line} best=agent.inner_iterations")
    assert [row["points"] for row in rows(here)] == ["3", "3"]
    assert len(rows(here, "comparisons")) == 1


def test_best_is_chosen_on_total_regret_for_every_measure(here):
    tuned = "agent.epsilon0=0.05,0.2,1 agent.epsilon_decay=0 best=agent.epsilon0"
    here.sweep(f"agent=eps_greedy env=lock env.gap=0.25 T=500,1000,2000 {tuned}")
    total, greedy = (numbers(rows(here, "means", y), "chosen") for y in ("regret", "regret_greedy"))
    assert total == greedy
    assert max(greedy) < 1


def test_a_family_that_is_not_learnt_gives_no_exponent_in_its_size(here):
    here.sweep("agent=ucbvi env=needle env.states=16,32,64 env.H=2 T=100,200")
    found = [row for row in rows(here, y="regret") if row["x"] == "states"]
    assert [(row["T"], row["verdict"]) for row in found] == [
        (T, "inconclusive") for T in ("100", "200")
    ]
    assert "T is too small" in found[0]["note"]


def test_instances_have_no_edge(here):
    here.sweep("agent=uniform env=garnet env.instance=0,1 worst=env.instance T=50,100,200")
    assert rows(here, y="regret")[0]["verdict"] == "linear"
