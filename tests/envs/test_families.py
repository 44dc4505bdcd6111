"""Each family against its closed-form Q*, and random envs seed by seed."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rl_sweeps import api
from rl_sweeps.envs.continuous.bumps import Bumps
from rl_sweeps.envs.finite.deep_sea import DeepSea
from rl_sweeps.envs.finite.lock import EXIT, GO, Lock
from rl_sweeps.envs.finite.needle import Needle
from rl_sweeps.envs.finite.river_swim import RiverSwim
from rl_sweeps.trials.curves import episodes_to_solve


def q_star(env, h=0):
    problem = env.episodic()
    return (
        problem.reward_unit * problem.q_star(h, problem.nodes) + (env.H - h) * problem.reward_offset
    )


@given(st.integers(1, 5), st.floats(-0.5, 0.5))
def test_lock(K, gap):
    exits, env = 0.5 - np.arange(K) * abs(gap) / K, Lock(myopia=K, gap=gap)
    goes = [0.5 + gap] * K if gap > 0 else [*exits[1:], 0.5 + gap]
    found = np.array([q_star(env, i)[i] for i in range(K)])
    np.testing.assert_allclose(found[:, [EXIT, GO]].T, [exits, goes], atol=1e-12)
    assert env.largest_regret == pytest.approx(max(0.5, 0.5 + gap) - min(exits[-1], 0.5 + gap))


@given(st.integers(1, 5), st.integers(2, 5), st.integers(2, 9), st.floats(0.01, 0.5))
def test_needle(S, A, H, gap):
    q = np.sort(q_star(Needle(states=S, actions=A, H=H, gap=gap, instance=S))[:S])
    np.testing.assert_allclose(q, [[(H - 1) / 2] * (A - 1) + [(H - 1) * (0.5 + gap)]] * S)


@given(st.integers(2, 12), st.integers(0, 9))
def test_deep_sea_has_one_good_path(N, instance):
    env = DeepSea(size=N, instance=instance)
    for h in range(N):
        row = q_star(env, h)[h * (h + 1) // 2 :][: h + 1]
        assert sorted(row[-1]) == pytest.approx([0, 1 - 0.01 * (N - h) / N], abs=1e-12)
        assert row[:-1].max(initial=0) == pytest.approx(0, abs=1e-12)


def test_river_swim():
    """From the left of two states, over three steps: 0.6 (1 + 0.6 + 0.4 * 0.005) + 0.4 * 0.602."""
    assert q_star(RiverSwim(states=2, H=3))[0, 1] == pytest.approx(1.202)
    rightwards = RiverSwim().mdp().transitions.toarray()[1::2]
    assert rightwards[2] == pytest.approx([0, 0.05, 0.6, 0.35, 0, 0])


@pytest.mark.parametrize(
    "settings", [{"gap": -0.3}, {"cells": 8}, {"cells": 4, "d": 2, "alpha": 2}]
)
def test_bumps(settings):
    env = Bumps(instance=0, **settings)
    states = np.random.default_rng(0).random((20_000, env.d))
    v = env.functions(states)[:, 2:]
    np.testing.assert_allclose(
        env.episodic().q_star(0, states), 0.65 + 0.7 * states[:, :1] + 0.14 * v, atol=1e-5
    )
    height = 2 * env.cells**-env.alpha if env.cells else 0.3
    assert (abs(v[:, 0]).max(), abs(v[:, 1]).max()) == pytest.approx((0, height), rel=0.01)


def test_bumps_are_equally_smooth_at_every_scale():
    line = np.linspace(0, 1, 200_001)[:, None]
    steepest = [abs(np.diff(Bumps(cells=M).functions(line)[:, 3])).max() for M in (2, 16, 128)]
    assert steepest == pytest.approx([steepest[0]] * 3, rel=0.01)


def test_solving_is_the_last_crossing_of_the_mean_regret():
    episodes = np.array([1, 10, 100, 1000])
    assert episodes_to_solve(episodes, np.array([0.5, 10, 45, 45]), 0.9) == pytest.approx(
        11.96, 0.01
    )
    assert episodes_to_solve(episodes, np.array([0.5, 5, 5, 5]), 0.9) == 1
    assert episodes_to_solve(episodes, 0.99 * episodes, 0.9) is None


@pytest.mark.parametrize(
    ("agent", "env", "budget"),
    [
        ("uniform", "besov", {"T": 50}),
        ("lsvi_ucb", "linear", {"T": 50}),
        ("snn_vi", "barron", {"T": 20}),
        ("uniform", "garnet", {"T": 50}),
        ("dqn", "deep_sea", {"T": 10}),
        ("ucbvi", "garnet", {"T": 50}),
        ("seq_tq", "garnet", {"samples": 1e4}),
    ],
)
def test_seed_i_plays_instance_i(agent, env, budget):
    together = api.run(agent, env, seeds=[2, 3], **budget)
    alone = api.run(agent, api.make("env", env, instance=3), seeds=[2, 3], **budget)
    measures = [y for y in ("regret", "td_error", "error") if y in alone]
    np.testing.assert_allclose(
        together.loc[1, measures].tolist(), alone.loc[1, measures].tolist(), 1e-5
    )
    assert together.loc[0, measures[0]] != alone.loc[0, measures[0]]


class Coin(api.EpisodicFiniteEnv):
    H: int = 200
    instance: int | None = None

    def mdp(self):
        states = 200
        return api.mdp_from_arrays(
            np.full((states, 2, states), 1 / states), np.tile([0, 1 + self.instance], (states, 1))
        )


def test_a_users_instances_are_played_one_by_one_in_their_own_units():
    assert api.run("uniform", Coin, T=1, seeds=3)["regret"].tolist() == pytest.approx(
        [100, 200, 300]
    )
