"""Long runs of table agents have the law of plain play, at a cost that hardly grows with T."""

import numpy as np
import pytest
from scipy import stats

from rl_sweeps.agents.online.tables.eps_greedy import EpsGreedy
from rl_sweeps.agents.online.tables.psrl import Psrl
from rl_sweeps.agents.online.tables.ucbvi import Ucbvi
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.lock import Lock
from rl_sweeps.envs.finite.needle import Needle
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.tables import play

SMALL = Garnet(states=3, actions=2, branching=3, H=4, instance=1)


class Counting(Ucbvi):
    """Its plans tell whether each limit was met at the right episode."""

    def plan(self, task, seen, q, rngs):
        self.made = getattr(self, "made", 0) + (seen.episodes < task.T)
        super().plan(task, seen, q, rngs)

    def measures(self, seen):
        visits = seen.visits.sum(axis=(1, 2))
        return {"made": self.made, "visits": visits, "moves": seen.counts.sum(axis=(1, 2, 3))}


class Soft(Counting):
    def policy(self, task, seen, q):
        weights = np.exp(8 * q)
        return weights / weights.sum(axis=3, keepdims=True)


def measured(agent, env, T, seeds):
    results = OnlineTrial(agent, env, T).run(seeds)
    found = {y: np.array([r.measures[y] for r in results]) for y in results[0].measures}
    return found | {"midway": np.array([r.curve["regret"][-8] for r in results])}


@pytest.mark.parametrize(
    ("agent", "env", "T"),
    [
        (EpsGreedy(refit_growth=1.5), Lock(gap=0.06), 2000),
        (EpsGreedy(refit_growth=2, rho=0.8), Lock(gap=0.1, myopia=2), 1500),
        (EpsGreedy(refit_growth=2), SMALL, 600),
        (Counting(bonus=0.2, refit_growth=2), Lock(gap=-0.05, H=4), 2000),
        (Counting(bonus=0.1, refit_growth=3), Needle(gap=0.1, states=2, H=3), 2000),
        (Soft(bonus=0.1, refit_growth=2), Garnet(states=3, actions=2, H=4), 600),
        (Psrl(hold=20), SMALL, 600),
    ],
    ids=["lock", "replay", "garnet", "shared counters", "needle", "policy", "psrl"],
)
def test_jumps_have_the_law_of_steps(monkeypatch, agent, env, T):
    seeds = (
        300 if isinstance(agent, Psrl) or env.is_random or getattr(agent, "rho", 1) < 1 else 3000
    )
    plain = measured(agent, env, T, range(seeds))
    monkeypatch.setattr(play, "MOST_SHORT_STEPS", 0)
    for episodes_an_edge in (0, 0.2):  # Jumps alone, and mixed with steps.
        monkeypatch.setattr(play, "_EPISODES_AN_EDGE", episodes_an_edge)
        jumped = measured(agent, env, T, range(seeds, 2 * seeds))
        for name, values in plain.items():
            noise = np.sqrt((values.var() + jumped[name].var()) / seeds)
            assert abs(values.mean() - jumped[name].mean()) <= 4 * noise + 1e-9, name
            ours, theirs = jumped[name].round(6), values.round(6)
            assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > 1e-4, name


def test_the_worst_lock_has_the_regret_of_a_walk_under_zero():
    """With q = epsilon / 2 and frequent plans, it is 0.1675 sqrt(T / q) at gap 0.45 / sqrt(T q)."""
    T, q = 10**10, 1e-3
    agent = EpsGreedy(refit_growth=1.02, epsilon0=2 * q, epsilon_decay=0)
    found = measured(agent, Lock(gap=0.45 / np.sqrt(T * q)), T, range(400))["regret_greedy"]
    found /= np.sqrt(T / q)
    assert found.mean() == pytest.approx(0.1675, abs=3 * found.std() / 20)
    assert found.std() / 20 < 0.01


def test_counts_and_regret_keep_their_digits_over_1e15_episodes():
    T = 10**15 - 1
    counted = measured(Counting(refit_growth=2), SMALL, T, range(2))
    assert counted["visits"].tolist() == counted["moves"].tolist() == [4 * T] * 2
    random = measured(EpsGreedy(epsilon0=1, epsilon_decay=0), Lock(gap=2**-25), T, range(2))
    assert random["regret"] == pytest.approx(T * 2**-26, rel=1e-12)


def test_a_tie_costs_nothing_however_often_it_is_played():
    assert not measured(Ucbvi(refit_growth=2), Lock(gap=0, myopia=3), 10**15, [0])["regret"].any()


@pytest.mark.parametrize("env", [Lock(gap=1e-3), Garnet(states=5, H=3)], ids=["tapes", "mixed"])
def test_a_seeds_result_does_not_depend_on_its_company(env):
    trial = OnlineTrial(EpsGreedy(refit_growth=1.5, rho=0.9), env, 10**10)
    assert trial.run([3, 4, 5])[1:2] == trial.run([4])


def test_plans_grow_with_the_logarithm_of_T():
    few, many = (measured(Counting(), Lock(gap=0.1), T, [0])["made"] for T in (10**6, 10**15))
    assert many < 4 * few


def test_the_points_of_a_series_share_their_luck():
    early, late = (
        measured(EpsGreedy(refit_growth=1.3), Lock(gap=T ** (-1 / 3)), T, range(200))
        for T in (10**9, 10**12)
    )
    assert stats.spearmanr(early["regret_greedy"], late["regret_greedy"]).statistic > 0.7


@pytest.mark.parametrize(
    ("agent", "is_warned"), [("psrl", True), ("ucbvi agent.refit_growth=1", True), ("ucbvi", False)]
)
def test_the_plan_says_who_plans_too_often(here, agent, is_warned):
    output = here.sweep(f"agent={agent} env=lock env.gap=0.1 T=1e10 dry_run=true")
    assert ("plans too often" in output) == is_warned


def test_only_a_table_agent_goes_past_a_billion_episodes(here):
    assert "only a table agent" in here.sweep("agent=uniform env=chain T=2e9", status=2)
