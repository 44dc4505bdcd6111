"""A slope that more effort would move gets no verdict."""

from functools import cache

import numpy as np
import pytest

from rl_sweeps import api
from rl_sweeps.agents.online.snn_vi import SnnVI
from rl_sweeps.envs.continuous.linear import Linear
from rl_sweeps.theory.schedules import Refits, refit_points
from rl_sweeps.trials.online import OnlineTrial
from stats.test_one_judge import assert_one_judge
from support import plans

LINE = "agent=snn_vi env=barron T=1000,8000,64000 seeds.count=16"


@cache
def cells_of(line):
    return plans.plan(line).cells


def findings(shift, rng, line=LINE):
    """A longer fit multiplies the TD error by 1.5 T^shift. A fifth of regret is greedy."""
    cells, runs = cells_of(line), {}
    for cell in cells:
        T, noise = cell.position.budget, rng.lognormal(0, 0.05, (3, 16))
        error, greedy = noise[:2] * np.array([[T**-0.25], [T**0.5]])
        longer = 1.5 * (T / 8000) ** shift * noise[2]
        values = {"td_error": error, "td_error_longer": error * longer, "regret_greedy": greedy}
        values |= {"regret": 5 * greedy, "regret_explore": 4 * greedy}
        runs[cell.id] = np.arange(16), values
    return {one.y: one for one in plans.judged(cells, runs)[0].findings}


@pytest.mark.parametrize(("shift", "verdict"), [(0, "matches"), (-0.08, "inconclusive")])
def test_only_a_factor_that_changes_with_T_voids_a_verdict(shift, verdict):
    rng = np.random.default_rng(0)
    found = [findings(shift, rng)["td_error"] for _ in range(40)]
    assert np.mean([one.effort_shift.low < shift < one.effort_shift.high for one in found]) > 0.85
    assert {one.verdict for one in found} == {verdict}


def test_the_note_gives_the_shift_and_next_the_effort():
    found = findings(-0.08, np.random.default_rng(0), f"{LINE} agent.effort=2")
    assert "a longer last fit moves it by -0.1" in found["regret_greedy"].notes[0]
    assert found["regret_greedy"].next == "agent.effort=8"
    assert found["regret_greedy"].effort_shift.value == pytest.approx(-0.16, abs=0.02)
    # Of the total, the greedy part is then 0.45 in 1.25.
    assert found["regret"].effort_shift.value == pytest.approx(-0.16 * 0.36, abs=0.01)


def test_a_starved_optimiser_is_caught_by_a_sweep_and_by_fit(here):
    line = "agent=snn_vi env=linear env.H=2 architecture=fixed T=30,500,8000 agent.passes=0"
    here.sweep(
        f"{line} agent.steps_per_root=0 agent.batch_size=8 agent.min_steps=20 seeds.count=32"
    )
    (row,) = (one for one in here.user.table("slopes") if one["y"] == "td_error")
    assert (row["verdict"], row["next"]) == ("inconclusive", "agent.effort=4")
    assert float(row["effort_high"]) < 0
    assert_one_judge(here)


def test_the_check_leaves_the_run_and_its_q_as_they_were():
    checked, plain = (SnnVI(effort_check=factor) for factor in (4, None))
    found, wanted = (OnlineTrial(one, Linear(H=2), 200).run([0])[0] for one in (checked, plain))
    assert {name: found.measures[name] for name in wanted.measures} == wanted.measures
    assert found.measures["td_error_longer"] != found.measures["td_error"]
    assert "td_error_longer" not in wanted.measures
    q, as_played = (api.learn(one, Linear(H=2), T=200).learned for one in (checked, plain))
    assert (q == as_played).all()


@pytest.mark.parametrize("growth", [1, 1.05, 1.3, 3])
def test_a_full_fit_comes_first_last_and_at_each_doubling(growth):
    points, refits = refit_points(5000, growth), Refits(5000, growth)
    full = np.array([n for n in points if refits.share(n) == 1])
    assert (full[0], full[-1]) == (1, points[-1])
    assert (full[1:] / full[:-1])[3:] == pytest.approx(max(2, growth), rel=min(0.4, growth - 0.9))
