"""Agents whose update is compiled: against their listings, and with code that cannot be."""

import math

import numpy as np
import pytest
from scipy import stats

from rl_sweeps import api
from rl_sweeps.agents.online.q_ucb import QUcb
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.envs.finite.bandit import Bandit
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.trials.online import OnlineTrial
from support.manual import Page

ENV = Garnet(states=3, actions=2, H=3, instance=0, gamma=0.5)


class Recording(QUcb):
    def reset(self, task, rng):
        super().reset(task, rng)
        self.log, self.count = np.zeros((task.T * task.facts.H, 5)), np.zeros(1, int)

    def update(self, h, s, a, r, reached):
        self.log[self.count[0]] = 1.0 * h, 1.0 * s, 1.0 * a, r, 1.0 * reached
        self.count[0] += 1
        packaged_update(self, h, s, a, r, reached)

    def measures(self):
        LOGS.append((self.log, self.q))
        return {}


packaged_update, LOGS = QUcb.update, []


def test_q_ucb_follows_its_listing_and_its_regret_is_the_sum_of_the_gaps():
    T, H, c, problem = 400, 3, 0.05, ENV.episodic()
    (result,) = OnlineTrial(Recording(bonus=c), ENV, T).run([0])
    (log, found), iota, regret = LOGS.pop(), math.log(3 * 2 * T * H / 0.05), 0.0
    Q, N, V = np.full((H, 3, 2), 3.0), np.zeros((H, 3, 2)), np.array([[3.0] * 3] * H + [[0] * 3])
    for *numbers, r, reached in log:
        h, x, a = map(int, numbers)
        assert Q[h, x, a] == pytest.approx(Q[h, x].max(), abs=1e-12)
        t = N[h, x, a] = N[h, x, a] + 1
        alpha, b = (H + 1) / (H + t), c * math.sqrt(H**3 * iota / t)
        Q[h, x, a] = (1 - alpha) * Q[h, x, a] + alpha * (r + V[h + 1, int(reached)] + b)
        V[h, x] = min(H, Q[h, x].max())
        q_star = problem.q_star(h, np.array([x]))[0]
        regret += q_star.max() - q_star[a]
    np.testing.assert_allclose(found, Q)
    assert result.measures["regret"] == pytest.approx(regret)
    s, a, reached = log[:, [1, 2, 4]].astype(int).T
    counts = np.bincount((s * 2 + a) * 3 + reached, minlength=18).reshape(6, 3)
    expected = counts.sum(axis=1, keepdims=True) * problem.mdp.transitions.toarray()
    assert stats.chisquare(counts.ravel(), expected.ravel(), ddof=5).pvalue > 0.001


def test_ties_are_broken_evenly_and_a_run_covers_shorter_ones():
    class Idle(api.StepAgent):
        def reset(self, task, rng):
            self.q = np.zeros((1, 1, task.facts.actions))

        def update(self, h, s, a, r, reached):
            spare = np.zeros(2)  # It may make arrays.
            self.q[h, s, a] = spare.sum()

    trial, (long, short) = OnlineTrial(Idle(), Bandit(arms=4, gap=0.5), 40_000), (0, 1)
    found = trial.run_with_shorter([3], [100], "cpu", Checkpoint())
    assert found[long][0].measures["regret"] == pytest.approx(40_000 * 0.5 * 3 / 4, rel=0.01)
    assert found[short] == OnlineTrial(Idle(), trial.env, 100).run([3])


ACTION = 0


def test_a_constant_that_changes_between_two_runs_is_compiled_anew(monkeypatch):
    class Set(QUcb):
        def act(self, h, state):
            return ACTION

    bandit = Bandit(gap=0.5, instance=0)
    first = api.run(Set, bandit, T=10, seeds=1)["regret"][0]
    monkeypatch.setitem(globals(), "ACTION", 1)
    assert {first, api.run(Set, bandit, T=10, seeds=1)["regret"][0]} == {0, 5}


class Counting(QUcb):
    def update(self, h, s, a, r, reached):
        self.q[h, s, a] = r
        self.H += 1


class Calling(QUcb):
    def update(self, h, s, a, r, reached):
        self.q[h, s, a] = r
        self.q[h, s, a] += self.claims(None)


class Reaching(QUcb):
    def update(self, h, s, a, r, reached):
        self.q[h, s, a] = r
        self.q[h, s, a] += self.q[h + 1, reached, 0]


@pytest.mark.parametrize("agent", [Counting, Calling])
def test_code_that_cannot_be_compiled_is_named_by_its_line(agent):
    line = agent.update.__code__.co_firstlineno + 2
    with pytest.raises(api.InputError, match=f"test_step_agents.py, line {line} "):
        api.run(agent, ENV, T=10)


def test_an_index_out_of_range_is_an_error_at_its_line():
    with pytest.raises(IndexError) as caught:
        api.run(Reaching, ENV, T=10)
    assert caught.traceback[-1].lineno + 1 == Reaching.update.__code__.co_firstlineno + 2


class Trajectory(api.OracleStepAgent):
    def reset(self, task, rng):
        self.visits = np.zeros(self.q.shape)

    def update(self, s, a, reward, reached):
        self.visits[s, a] += 1
        target = reward + self.gamma * self.q[reached].max()
        self.q[s, a] += (target - self.q[s, a]) * 2 / (1 + self.visits[s, a])


def test_q_learning_along_one_trajectory_has_the_rate_of_a_mean():
    runs = api.run(Trajectory, ENV, samples=[1e4, 1e5, 1e6], seeds=32)
    assert api.fit(runs, "samples", "error")[0].slope.value == pytest.approx(-0.5, abs=0.07)
    assert (runs["samples_used"] == runs["samples"]).all()
    api.check(Trajectory)


def test_the_manuals_step_agent_runs_from_the_command(here):
    page = Page("extending.md")
    page.write_files(here.user.home)
    here.sweep(" ".join([*page.command("Hopeful"), "env.states=3", "env.H=6"]))
    assert float(here.user.table("slopes")[0]["high"]) < 0.9
