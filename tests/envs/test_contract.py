"""What every env must satisfy."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rl_sweeps import api
from rl_sweeps.api import EpisodicProblem, InputError
from rl_sweeps.envs.as_gymnasium import GymnasiumView
from rl_sweeps.envs.continuous.barron import Barron
from rl_sweeps.envs.continuous.besov import Besov
from rl_sweeps.envs.continuous.bumps import Bumps
from rl_sweeps.envs.continuous.linear import Linear
from rl_sweeps.envs.finite.chain import Chain
from rl_sweeps.envs.finite.deep_sea import DeepSea
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.gymnasium_table import Gymnasium
from rl_sweeps.envs.finite.leaky import Leaky
from rl_sweeps.envs.finite.lock import Lock
from rl_sweeps.envs.finite.needle import Needle
from rl_sweeps.envs.finite.river_swim import RiverSwim
from rl_sweeps.envs.finite.solvers import finite_horizon_values

ENVS = [
    Besov(),
    Besov(d=3, alpha=0.5),
    Besov(d=2, alpha=1.5, spots=2),
    Barron(),
    Linear(),
    Bumps(cells=4, d=2),
    Chain(myopia=3),
    Lock(myopia=2, gap=-0.1),
    Needle(gap=0.2),
    RiverSwim(),
    DeepSea(size=4),
    Garnet(),
    Gymnasium(H=8),
    Gymnasium(id="Taxi-v4", H=12, kwargs={"is_rainy": True}),
]


@pytest.mark.parametrize("env", ENVS, ids=repr)
def test_q_star_satisfies_the_bellman_equation_against_the_sampler(env):
    problem, rng, n = env.episodic(), np.random.default_rng(0), 5000
    for state in problem.nodes[rng.integers(len(problem.nodes), size=3)]:
        states = np.repeat(state[None], n, axis=0)
        for action in range(env.episodic_facts().actions):
            noise = rng.random((n, problem.noise_size))
            rewards, after = problem.step(states, np.full(n, action), noise)
            assert 0 <= rewards.min() <= rewards.max() <= 1
            assert env.episodic_facts().random_rewards or rewards.min() == rewards.max()
            mean = pytest.approx(rewards.mean(), abs=4.5 * rewards.std() / n**0.5 + 1e-9)
            assert problem.q_star(env.H - 1, states[:1])[0, action] == mean
            returns = rewards + problem.q_star(1, after).max(axis=1)
            error = problem.q_star(0, states[:1])[0, action] - returns.mean()
            assert abs(error) < 4.5 * returns.std() / n**0.5 + 1e-9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env", [*ENVS, Leaky()], ids=repr)
def test_passes_the_checks_of_gymnasium(env):
    check_env(GymnasiumView(env))


def test_gymnasium_view_pays_in_the_envs_own_units():
    env = Gymnasium(id="CliffWalking-v1", H=15)
    view, total, has_ended = GymnasiumView(env), 0.0, False
    _, info = view.reset(seed=0)
    while not has_ended:
        action = view.problem.q_star(info["h"], np.array([info["state"]])).argmax()
        _, reward, has_ended, _, info = view.step(action)
        total += reward
    assert total == pytest.approx(-13)
    assert finite_horizon_values(env.mdp(), 15)[0] @ env.mdp().start == -13


@pytest.mark.parametrize("env", [Chain(), Gymnasium(id="CliffWalking-v1", H=15)], ids=repr)
def test_the_observation_is_enough_to_play_without_regret(env):
    view = GymnasiumView(env)
    states = env.shape()[0]
    best = np.concatenate(
        [view.problem.q_star(h, np.arange(states)).argmax(1) for h in range(env.H)]
    )
    for seed in range(5):
        (seen, _), ends = view.reset(seed=seed), []
        for _ in range(env.H):
            seen, _, *end, _ = view.step(best[seen])
            ends.append(end)
        assert ends == [[False, False]] * (env.H - 1) + [[True, False]]
    assert view.total_regret == 0


@pytest.mark.parametrize("env", [Besov(instance=0), Gymnasium(id="CliffWalking-v1", H=3)], ids=repr)
def test_the_regret_in_info_is_the_best_value_less_the_return(env):
    view, rng, excess = GymnasiumView(env), np.random.default_rng(0), []
    problem = view.problem
    for seed in range(300):
        seen, info = view.reset(seed=seed)
        top = problem.q_star(0, np.array([info["state"]])).max()
        left = problem.reward_unit * top + env.H * problem.reward_offset
        for _ in range(env.H):
            seen, reward, *_, info = view.step(rng.integers(view.action_space.n))
            left -= reward + info["regret"]
        excess.append(left)
    assert abs(np.mean(excess)) <= 4 * np.std(excess) / 300**0.5 + 1e-9 < view.total_regret / 1000
    assert np.ndim(seen) == 0 or seen[-1] == 1


def test_a_problem_without_its_optimal_values_points_to_trials():
    class Unsolved(EpisodicProblem):
        start = step = backup = None

    with pytest.raises(InputError, match=r"must define q_star.*api\.Trial"):
        Unsolved()


@pytest.mark.parametrize(
    ("name", "changes"), [("besov", {"alpha": 2.0, "H": 2}), ("garnet", {"instance": 5})]
)
def test_a_changed_copy_of_a_used_env_is_the_changed_env(name, changes):
    def values(env):
        problem = env.episodic()
        return problem.q_star(0, problem.nodes[:4]).tolist()

    before = values(used := api.make("env", name, instance=0))
    fresh = api.make("env", name, **{"instance": 0} | changes)
    assert values(used.model_copy(update=changes)) == values(fresh) != before
