from collections import defaultdict

import numpy as np
import pytest

from plain import episodic, lock
from rl_sweeps import api
from rl_sweeps.agents.online.histogram_vi import HistogramVI
from rl_sweeps.agents.online.tables.eps_greedy import EpsGreedy
from rl_sweeps.agents.online.tables.psrl import Psrl
from rl_sweeps.agents.online.tables.ucbvi import Ucbvi
from rl_sweeps.agents.online.uniform import Uniform
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.envs.continuous.besov import Besov
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.lock import Lock
from rl_sweeps.rng.streams import Purpose, streams
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.regret import Game

ENV, SHAPE, T = Garnet(states=3, actions=2, branching=2, H=3, instance=1), (3, 3, 2), 40
LISTINGS = [
    (EpsGreedy(refit_growth=1, T0=T), episodic.eps_greedy(SHAPE), 0.2),
    (Ucbvi(refit_growth=1, bonus=0.3), episodic.ucbvi(SHAPE, T, 0.3), 0),
    (Psrl(hold=0), episodic.psrl(SHAPE), 0),
]


@pytest.fixture
def no_unlucky_start(monkeypatch):
    monkeypatch.setattr("rl_sweeps.trials.online.unluckiest_start", lambda *_: {})


def regrets(agent, env, T, seeds, y="regret"):
    return np.array([result.measures[y] for result in OnlineTrial(agent, env, T).run(seeds)])


def assert_same_mean(ours, theirs):
    noise = np.sqrt(np.var(ours) / len(ours) + np.var(theirs) / len(theirs))
    assert abs(np.mean(ours) - np.mean(theirs)) < 3.5 * noise < 0.2 * np.mean(ours)


@pytest.mark.parametrize(("agent", "listing", "epsilon"), LISTINGS, ids=["eps", "ucbvi", "psrl"])
def test_regret_is_that_of_the_listing(agent, listing, epsilon):
    rng = np.random.default_rng(0)
    plain = [episodic.regret(listing, ENV.mdp(), 3, T, epsilon, rng) for _ in range(150)]
    assert_same_mean(regrets(agent, ENV, T, range(1000)), plain)


@pytest.mark.parametrize(("agent", "listing", "_"), LISTINGS[:2], ids=["eps", "ucbvi"])
def test_each_plan_is_the_listings_on_the_same_visits(agent, listing, _, no_unlucky_start):
    plans = []

    class Watched(type(agent)):
        def plan(self, task, seen, q, rngs):
            last, visits = q[:, 0].copy(), defaultdict(list)
            super().plan(task, seen, q, rngs)
            for h in range(3 if self.keeps_steps_apart else 1):
                for (s, a, after), count in np.ndenumerate(seen.at(h).counts[0]):
                    if count:
                        visits[s, a] += [(h, ENV.mdp().rewards[s, a], after)] * int(count)
            assert sum(map(len, visits.values())) == 3 * len(plans)
            plans.append((q[:, 0].copy(), listing(visits, last, None)))

    regrets(Watched(**agent.model_dump()), ENV, T, [0])
    assert len(plans) == T
    np.testing.assert_allclose(*zip(*plans, strict=True))


@pytest.mark.parametrize("rho", [1, 0.5])
def test_on_the_lock_it_agrees_with_a_plain_loop(rho):
    """The plain mini-batch takes each visit with the chance rho, which is nearly the same."""
    rng, every = np.random.default_rng(0), np.zeros(0, int)
    plain = [lock.greedy_regret(2, 0.125, 100, 0.2, float(rho), every, rng) for _ in range(4000)]
    agent, env = EpsGreedy(rho=rho, refit_growth=1, T0=100), Lock(myopia=2, gap=0.125)
    assert_same_mean(regrets(agent, env, 100, range(600), "regret_greedy"), plain)


def test_ucbvi_explores_while_it_is_capped():
    """With the wrong term capped it took the highest reward, and then had a slope of 1.76."""
    env = api.make("env", "garnet", states=5, actions=2, H=5, instance=0)
    (found,) = api.fit(api.run("ucbvi", env, T=[500, 2000, 8000]), "T", "regret")
    assert found.slope.high < 1


@pytest.mark.parametrize("agent", [EpsGreedy(rho=0.7), Ucbvi(), Psrl(), HistogramVI()], ids=repr)
def test_a_seeds_result_does_not_depend_on_its_company(agent):
    env = Besov() if isinstance(agent, HistogramVI) else Garnet(states=6, H=3)
    assert OnlineTrial(agent, env, 200).run([3, 4, 5])[1:2] == OnlineTrial(agent, env, 200).run([4])


def test_plans_grow_with_the_logarithm_of_T(no_unlucky_start):
    calls = []

    class Counted(Ucbvi):
        def plan(self, task, seen, q, rngs):
            calls.append(task.T)
            super().plan(task, seen, q, rngs)

    for budget in (10**3, 10**6):
        regrets(Counted(), Lock(gap=0.1), budget, [0])
    assert calls.count(10**6) < 4 * calls.count(10**3) < 1000


def test_histogram_vi_takes_each_bins_mean_target():
    agent, env = HistogramVI(bins0=3, T0=300), Besov(d=2, H=2, instance=0)
    task, rngs = OnlineTrial(agent, env, 300).task, streams([0], Purpose.AGENT)
    learner, game = agent.start(task, rngs, "cpu"), Game([env.episodic()], task.facts, [0])
    episodes, _ = game.play(Uniform().start(task, rngs, "cpu"), 299)
    learner.observe(episodes)
    learner.update(Checkpoint())
    later = np.zeros(299)
    for h in (1, 0):
        states, actions = episodes.states[h, 0], episodes.actions[h, 0]
        targets, cells = episodes.rewards[h, 0] + later, np.floor(3 * states)
        expected = np.zeros((299, 3))
        for i, a in np.ndindex(expected.shape):
            if (alike := (cells == cells[i]).all(axis=1) & (actions == a)).any():
                expected[i, a] = targets[alike].mean()
        np.testing.assert_allclose(learner.q_values(h, states[None])[0], expected, rtol=1e-5)
        later = expected.max(axis=1)


@pytest.mark.parametrize(
    ("K", "decay", "greedy", "total"),
    [
        (1, None, 2 / 3, 2 / 3),
        (2, None, 3 / 4, 3 / 4),
        (1, 0, 1 / 2, 1),
        (1, 0.5, 3 / 4, 3 / 4),
        (2, 1, 1, 1),
    ],
)
def test_a_decay_of_epsilon_is_set_beside_its_own_bound(K, decay, greedy, total):
    bounds = (
        OnlineTrial(EpsGreedy(epsilon_decay=decay), Lock(myopia=K, gap=0.1), 9).outline().bounds
    )
    assert [bound.exponent for bound in bounds] == pytest.approx([total, greedy])


def test_a_fitted_agents_refits_keep_pace_with_exploration():
    agent = api.make("agent", "dnn_vi")
    for K in (1, 2):
        tasks = [OnlineTrial(agent, Lock(myopia=K, gap=0.1), T).task for T in (500, 50_000)]
        first, second = ((agent.growth(task) - 1) / agent.epsilon(task) ** K for task in tasks)
        assert first == pytest.approx(second)


def test_psrl_keeps_the_listings_regret_at_its_default_spacing():
    """Ending a draw when a pair's visits have grown by 5% doubled it here."""
    agents, env = (Psrl(), Psrl(hold=0)), Lock(gap=1 / 16)
    spaced, listing = (regrets(agent, env, 1500, range(256)).mean() for agent in agents)
    assert spaced == pytest.approx(listing, rel=0.3)
