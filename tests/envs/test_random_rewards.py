"""An online agent gets the reward that was drawn, on every engine."""

import numpy as np
import pytest
from scipy import stats

from rl_sweeps import api
from rl_sweeps.envs.finite.file import File
from support import plans
from support.lab import slips

P = np.tile([[1.0, 0], [0.25, 0.75]], (2, 1, 1))
R = np.tile([[0.5, 0.5], [0, 1]], (2, 1, 1))


@pytest.fixture
def arms(tmp_path):
    """One pays 1/2, and the other 1 in three pulls of four."""
    np.savez(tmp_path / "m.npz", P=P, R=R)
    return File(path=str(tmp_path / "m.npz"), layout="SAS", H=1)


class Plain(api.SimpleAgent):
    def reset(self, task, rng):
        self.paid, self.pulls = np.ones(2), np.zeros(2)

    def act(self, h, state):
        return int(self.paid[1] > self.paid[0] or not self.pulls[1])

    def observe(self, states, actions, rewards):
        self.pulls[actions] += 1
        self.paid[actions] += (rewards - self.paid[actions]) / self.pulls[actions]


class Stepping(api.StepAgent):
    def reset(self, task, rng):
        self.q, self.pulls = np.full((1, 2, 2), 2.0), np.zeros(2)

    def update(self, h, s, a, r, reached):
        self.pulls[a] += 1
        self.q[h, s, a] += (r - self.q[h, s, a]) / self.pulls[a]


@pytest.mark.parametrize(
    ("agent", "T"), [(slips.NoBonus, 1000), (slips.NoBonus, 1e9), (Plain, 100), (Stepping, 1000)]
)
def test_greedy_play_gets_stuck_as_often_as_a_random_walk_says(arms, agent, T):
    """Wins less losses falls under 0 with chance 1/3. A tie at 0 may end it a step sooner."""
    stuck = api.run(agent, arms, T=T, seeds=600)["regret"] > T / 8
    at_zero = 1 / 4 + 3 / 4 * 1 / 3
    low, high = stats.binomtest(stuck.sum(), 600).proportion_ci(0.999)
    assert low < (at_zero if agent is Plain else 1 / 3) < high


@pytest.mark.parametrize("agent", ["ucbvi", "psrl", "snn_vi"])
def test_the_packaged_agents_allow_for_the_noise(arms, agent):
    assert api.run(agent, arms, T=20_000, seeds=16)["regret_greedy"].max() < 0.02 * 20_000


def test_a_table_agent_sees_the_mean_and_variance_of_what_it_was_paid(arms):
    class Looking(slips.Patient):
        def measures(self, seen):
            return {"paid": seen.rewards[:, 0, 1], "spread": seen.reward_variances[:, 0, 1]}

    runs = api.run(Looking, arms, T=400, seeds=200)
    np.testing.assert_allclose(runs["spread"], runs["paid"] * (1 - runs["paid"]))
    assert runs["paid"].std() == pytest.approx((3 / 16 / 345) ** 0.5, rel=0.2)


def test_frozen_lake_pays_0_or_1_and_its_oracle_the_mean():
    problem = api.make("env", "gymnasium").episodic()
    noise = np.random.default_rng(0).random((3000, 1))
    rewards, reached = problem.step(np.full(3000, 14), np.full(3000, 2), noise)
    assert ((rewards == 1) == (reached == 16)).all()
    assert rewards.mean() == pytest.approx(problem.mdp.rewards[14, 2], abs=0.03)


def test_another_law_of_the_same_mean_is_another_run_for_online_agents_alone(arms):
    def ids():
        env = f"env=file env.path={arms.path} env.layout=SAS"
        return [
            plans.plan(f"{env} {own}").cells[0].id
            for own in ("agent=ucbvi", "agent=seq_tq samples=1e4")
        ]

    before = ids()
    np.savez(arms.path, P=P, R=np.tile([[0.5, 0.5], [0.375, 0.875]], (2, 1, 1)))
    assert [then == now for then, now in zip(before, ids(), strict=True)] == [False, True]


def test_ucb_loses_the_logarithm_over_the_gap(here):
    """It pulls the worse arm until its bonus is the gap: ln T / (2 gap^2) times."""
    here.sweep("agent=ucbvi env=bandit env.gap=0.2,0.1,0.05 T=1e9 seeds.count=256")
    (row,) = here.user.table("slopes")
    assert (row["x"], row["theory"], row["verdict"]) == ("env.gap", "-1.0", "matches")
    for mean in here.user.table("means"):
        assert float(mean["mean"]) == pytest.approx(np.log(1e9) / 2 / float(mean["at"]), rel=0.1)
