import numpy as np
import pytest

from plain import tabular
from rl_sweeps.agents.online.interface import Learner
from rl_sweeps.agents.online.uniform import Uniform
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.envs.continuous.besov import Besov
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.gymnasium_table import Gymnasium
from rl_sweeps.trials.curves import marks_for, results_at
from rl_sweeps.trials.online import OnlineTrial
from rl_sweeps.trials.regret import measure_regret


class Fixed(Learner):
    def __init__(self, policy, epsilon, fixed_for=10**9, q_values=None):
        self.greedy_policy, self.epsilon, self.fixed_for = policy, epsilon, fixed_for
        if q_values:
            self.q_values = q_values

    def update(self, checkpoint):
        return self.fixed_for

    def greedy_policy(self, h, states):
        raise NotImplementedError

    def observe(self, episodes):
        pass


def play(learner, env, T, seeds):
    task = OnlineTrial(Uniform(), env, T).task
    marks, problems = marks_for([T]), [env.episodic()] * len(seeds)
    regrets, found = measure_regret(learner, problems, task.facts, seeds, marks, Checkpoint())
    results = results_at(T, marks, regrets, None)
    results[0].measures.update({name: values[0] for name, values in found.items()})
    return results


@pytest.mark.parametrize("env", [Garnet(), Gymnasium(H=10), Gymnasium(id="Taxi-v4", H=10)])
def test_regret_agrees_with_dynamic_programming(env):
    mdp, epsilon, T = env.mdp(), 0.3, 3000
    P, rng = tabular.dense(mdp), np.random.default_rng(0)
    greedy = np.eye(mdp.actions)[rng.integers(mdp.actions, size=(env.H, mdp.states))]
    best = value = np.zeros(mdp.states)
    for policy in ((1 - epsilon) * greedy + epsilon / mdp.actions)[::-1]:
        value = (policy * (mdp.rewards + P @ value)).sum(axis=1)
        best = (mdp.rewards + P @ best).max(axis=1)
    results = play(Fixed(lambda h, states: greedy[h, states], epsilon), env, T, range(8))
    regrets = [result.measures["regret"] for result in results]
    assert np.mean(regrets) == pytest.approx(T * mdp.start @ (best - value), rel=0.01)


def test_regret_agrees_with_sampled_returns_on_a_continuous_env():
    env, rng, n = Besov(), np.random.default_rng(0), 100_000
    problem = env.episodic()
    states = problem.start(rng.random((n, 2)))
    shortfall = problem.q_star(0, states).max(axis=1)
    for _ in range(env.H):
        rewards, states = problem.step(states, rng.integers(3, size=n), rng.random((n, 2)))
        shortfall -= rewards
    (result,) = OnlineTrial(Uniform(), env, 20_000).run([0])
    assert result.measures["regret"] / 20_000 == pytest.approx(shortfall.mean(), abs=0.005)


@pytest.mark.parametrize("env", [Besov(), Garnet()])
def test_optimal_play_has_only_exploration_regret_and_a_shift_is_the_td_error(env):
    problem = env.episodic()

    def q_values(h, states):
        return np.stack([problem.q_star(h, own) for own in states]) + 0.1 * (env.H - h)

    def policy(h, states):
        q = q_values(h, states)
        return np.eye(q.shape[2])[q.argmax(axis=2)]

    (result,) = play(Fixed(policy, 0.2, q_values=q_values), env, 300, [0])
    assert result.measures["regret_greedy"] == 0
    assert result.measures["regret"] == result.measures["regret_explore"] > 0
    assert result.measures["td_error"] == pytest.approx(0.1)
    assert (result.curve["episode"][-1], result.curve["regret"][-1]) == (
        300,
        result.measures["regret"],
    )


def test_draws_depend_on_neither_batching_nor_company():
    def first_action(h, states):
        return np.broadcast_to([1.0, 0, 0], (*states.shape[:2], 3))

    (alone,) = play(Fixed(first_action, 0.5, fixed_for=7), Besov(), 100, [5])
    assert play(Fixed(first_action, 0.5), Besov(), 100, [4, 5])[1] == alone


def test_a_policy_that_is_no_distribution_is_an_error():
    with pytest.raises(ValueError, match="sum to 1"):
        play(Fixed(lambda h, states: np.zeros((*states.shape[:2], 3)), 0), Besov(), 5, [0])
