from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rl_sweeps import api
from rl_sweeps.planning.components import packaged_files


def test_the_api_gives_the_numbers_of_the_command(here):
    user = here.user
    here.sweep("agent=seq_tq env=garnet env.gamma=0.8 samples=1e4,1e5,1e6")
    table = api.run("seq_tq", api.make("env", "garnet", gamma=0.8), samples=[1e4, 1e5, 1e6])
    assert table["error"].tolist() == api.load(user.out)["error"].tolist()
    (found,) = api.fit(table, "samples", "error", theory=-0.5)
    assert found.slope.value == pytest.approx(api.load_slopes(user.out)[0].slope.value, abs=1e-12)
    (loaded,) = api.fit(api.load(user.out), "samples", "error")
    swept = api.load_slopes(user.out)[0]
    assert (loaded.labels, loaded.bound, loaded.verdict) == (
        swept.labels,
        swept.bound,
        swept.verdict,
    )
    (axes,) = api.draw(found).axes
    assert (axes.get_xscale(), axes.get_yscale(), axes.get_xlabel()) == ("log", "log", "samples")


@pytest.mark.parametrize(
    ("agent", "budget", "y", "verdict"),
    [
        ("seq_tq", {"samples": [1e6, 1e8, 1e10]}, "error", "matches"),
        ("eps_greedy", {"T": [500, 2000, 8000]}, "regret", "transient"),
    ],
)
def test_runs_carry_their_claims_through_joining_and_filtering(agent, budget, y, verdict):
    env = (
        api.make("env", "garnet", states=50) if y == "error" else api.make("env", "lock", gap=0.25)
    )
    other = "q_learning" if y == "error" else "uniform"
    small = {key: [1e3, 2e3, 4e3] for key in budget}
    runs = pd.concat(
        [
            api.run(other, env, **small),
            api.run(agent, env, **budget, seeds=128 if y == "regret" else 8),
        ]
    )
    (x,), own = budget, runs[runs["agent"] == agent]
    assert own["env.gamma" if y == "error" else "agent.epsilon0"].nunique() == 1
    found = api.fit(runs, x, y, by="agent")[1]
    assert (found.verdict, found.bound.source[:7]) == (verdict, "Theorem")
    assert api.fit(own, x, y, theory=found.bound.exponent)[0].verdict == verdict
    assert api.fit(own, x, y, theory=2)[0].verdict == "below"


def test_runs_with_other_settings_are_not_judged_as_one_series():
    agents = {0.02: [10, 20], 0.4: [40, 80]}.items()
    runs = [api.run(api.make("agent", "eps_greedy", epsilon0=e), "chain", T=T) for e, T in agents]
    found = api.fit(pd.concat(runs), "T", "regret")
    assert [(one.labels["agent.epsilon0"], list(one.points.x)) for one in found] == list(agents)
    assert {one.verdict for one in found} == {"inconclusive"}


class Dice(api.SimpleAgent):
    def reset(self, task, rng):
        self.rng, self.actions = rng, task.facts.actions

    def act(self, h, state):
        return np.full(self.actions, 1 / self.actions)

    def observe(self, states, actions, rewards):
        pass


def test_a_simple_agent_is_scored_like_a_packaged_one():
    own, packaged = (api.run(agent, "besov", T=30, seeds=2) for agent in (Dice, "uniform"))
    np.testing.assert_allclose(own["regret"], packaged["regret"])


@pytest.mark.parametrize("name", packaged_files("agent"))
def test_packaged_agents_keep_the_contract(name):
    assert api.check(api.make("agent", name)) is None


class Unseeded(Dice):
    def act(self, h, state):
        return np.random.default_rng().integers(self.actions)


class OutOfRange(Dice):
    def act(self, h, state):
        return -1


class Misclaimed(Dice):
    def claims(self, facts):
        return [api.Bound("t", "regret", 0.5)]


class Unfinished(api.SimpleAgent):
    def act(self, h, state):
        return 0


class Greedy(api.OracleAgent):
    def learn(self, task, oracle, q, rng):
        oracle.average(q.max(axis=1), task.sweeps + 1)


class Forgetful(api.OracleAgent):
    def learn(self, task, oracle, q, rng):
        total = 0
        for _ in oracle.checkpoint.loop(3):
            total += rng.random()
        return q + 100 * total


class Shifting(api.EpisodicFiniteEnv):
    def mdp(self):
        return api.mdp_from_arrays(np.ones((1, 2, 1)), np.random.default_rng().random((1, 2)))


class WrongValues(type(api.make("env", "linear"))):
    def episodic(self):
        problem = super().episodic()
        problem.integrals[1] += 0.2
        return problem


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        (Unseeded, "one seed gives two results"),
        (OutOfRange, r"act\(\) returned -1"),
        (Misclaimed, r"Choose from: Bound\('T', 'regret'"),
        (Unfinished, "must define observe, reset"),
        (Greedy, "on a budget of"),
        (Forgetful, "a resumed run ends differently"),
        (Shifting, "another table each time"),
        (WrongValues, "Bellman equation"),
        (dict, "must be a subclass"),
    ],
)
def test_the_check_says_what_is_wrong(subject, message):
    with pytest.raises(api.InputError, match=message):
        api.check(subject)


def test_bad_arguments():
    with pytest.raises(api.InputError, match="each a whole number"):
        api.run("uniform", "besov", T=10.5)
    with pytest.raises(api.InputError, match="an oracle agent a finite env"):
        api.run("seq_tq", "besov", samples=100)


def test_an_own_continuous_env_is_scored_and_its_rewards_are_checked(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    import target

    api.check(target.Target)
    # A blind guess loses E|2s - 1| / 2 = 1/4 a step.
    regret = api.run("uniform", target.Target, T=4000)["regret"].mean()
    assert regret == pytest.approx(4000 * 3 / 4, rel=0.01)
    monkeypatch.setattr(target, "rewards", lambda states: 10 * np.hstack([states, states]))
    with pytest.raises(ValueError, match="rewards must lie in"):
        api.run("uniform", target.Target, T=10)


def test_an_init_method_is_explained():
    with pytest.raises(api.InputError, match="must not define __init__"):

        class Counting(Dice):
            def __init__(self):
                self.count = 0
