from itertools import pairwise

import numpy as np
import pytest

from rl_sweeps.agents.online.architecture import Budget, Fixed, Power
from rl_sweeps.agents.online.dnn_vi import DnnVI
from rl_sweeps.agents.online.snn_vi import SnnVI
from rl_sweeps.agents.online.uniform import Uniform
from rl_sweeps.envs.continuous.barron import Barron
from rl_sweeps.envs.continuous.besov import Besov
from rl_sweeps.envs.continuous.linear import Linear
from rl_sweeps.envs.finite.chain import Chain
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.gymnasium_table import Gymnasium
from rl_sweeps.networks.q_network import QNetwork
from rl_sweeps.networks.table_network import TableNetwork
from rl_sweeps.stats.slopes import Points
from rl_sweeps.trials.online import OnlineTrial


def mean(agent, env, T, measure, seeds=4):
    return np.mean([r.measures[measure] for r in OnlineTrial(agent, env, T).run(range(seeds))])


@pytest.fixture
def after_each_fit(monkeypatch):
    def watch(check):
        def fit(self, loss, *rest):
            original(self, loss, *rest)
            check(self, loss.inputs)

        def fit_table(self, *arguments):
            on_table(self, *arguments)
            check(self._q, None)

        original, on_table = QNetwork.fit, TableNetwork.fit
        monkeypatch.setattr(QNetwork, "fit", fit)
        monkeypatch.setattr(TableNetwork, "fit", fit_table)

    return watch


@pytest.mark.parametrize("env", [Besov(), Chain()])
def test_sparsity_and_weight_bound_hold_after_each_fit(env, after_each_fit):
    seen = []

    def check(q, _):
        weights = np.hstack([block.flatten(1).numpy() for block in q.network.blocks])
        assert weights.shape[1] > q.limits.nonzeros
        seen.append(((weights != 0).sum(axis=1).max() / q.limits.nonzeros, abs(weights).max()))

    after_each_fit(check)
    OnlineTrial(DnnVI(weight_bound=0.25), env, 200, Fixed(width=40, depth=4)).run([0, 1])
    share_used, largest = np.max(seen, axis=0)
    assert 0.95 < share_used <= 1
    assert largest == 0.25 * env.H


@pytest.mark.parametrize("env", [Barron(), Chain()])
def test_path_norm_holds_after_each_fit(env, after_each_fit):
    shares = []

    def check(q, _):
        w, c, b, constant = (block.abs().numpy() for block in q.network.blocks)
        per_action = b @ (w.sum(axis=2, keepdims=True) + c) + constant
        shares.append((per_action.max(axis=(1, 2)) / q.limits.path_norm).max())

    after_each_fit(check)
    OnlineTrial(SnnVI(path_norm=0.1), env, 200).run([0, 1])
    assert 0.5 < max(shares) <= 1 + 1e-5


def test_growth_1_refits_every_episode_on_the_papers_mini_batch(after_each_fit):
    sizes = []
    after_each_fit(lambda _, states: sizes.append(states.shape[1]))
    OnlineTrial(SnnVI(refit_growth=1, rho=0.5, min_steps=2), Linear(H=2), 8).run([0])
    assert sizes == np.repeat([1, 2, 2, 3, 3, 4, 4, 4], 2).tolist()  # The last is the check.


@pytest.mark.parametrize(
    ("agent", "env"), [(DnnVI(), Besov(instance=0)), (SnnVI(), Barron(instance=0))]
)
def test_the_defaults_learn(agent, env):
    budgets = [500, 2800, 16000]
    runs = [OnlineTrial(agent, env, T).run(range(2)) for T in budgets]
    greedy = np.array([[r.measures["regret_greedy"] for r in results] for results in runs])
    uniform = mean(Uniform(), env, 16000, "regret", seeds=1)
    epsilon = OnlineTrial(agent, env, 16000).outline().schedule["epsilon"]
    assert np.mean([r.measures["regret"] for r in runs[-1]]) < uniform / 2
    assert greedy[-1].mean() / (1 - epsilon) < uniform / 4
    assert Points.from_seeds(np.array(budgets), greedy.T).slope().value < 0.85


@pytest.mark.parametrize("agent", [DnnVI(), SnnVI()])
def test_learns_frozen_lake(agent):
    env = Gymnasium(H=20)
    assert mean(agent, env, 8000, "regret", 2) < 0.8 * mean(Uniform(), env, 8000, "regret", 1)


def schedule(agent, env, T, *architecture):
    return OnlineTrial(agent, env, T, *architecture).outline().schedule


def test_schedules_keep_the_theorems_exponents():
    # At T = T0^2 the logarithm has doubled.
    deep = schedule(DnnVI(T0=27, nonzeros_per_unit=30), Besov(), 27**2)
    assert deep["epsilon"] == pytest.approx(0.2 * 27 ** (-2 / 9))
    assert (deep["width"], deep["depth"], deep["nonzeros"]) == (16 * 3 * 2, 6, 30 * 96)
    shallow = schedule(SnnVI(), Barron(), 500 * 64)
    assert (shallow["epsilon"], shallow["width"]) == pytest.approx((0.1, 128))
    assert schedule(SnnVI(), Chain(myopia=3), 500 * 1024)["epsilon"] == pytest.approx(0.1)


def test_architecture_options():
    def shape(T, architecture):
        found = schedule(DnnVI(), Besov(d=2), T, architecture)
        return found["width"], found["depth"]

    assert shape(2000, Fixed(width=7, depth=5)) == (7, 5)
    assert shape(2000, Power(exponent=1)) == (64, 3)
    assert shape(64, Budget(parameters=4096)) == (32, 4)


@pytest.mark.parametrize("depth", [2, 3, 4, 9])
def test_a_budget_with_a_given_depth_counts_every_weight(depth):
    def count(width):
        sizes = [2, *[width] * (depth - 1), 3]
        return sum((into + 1) * out for into, out in pairwise(sizes))

    budget = Budget(parameters=4096, depth=depth, max_width=1024)
    width = schedule(DnnVI(), Besov(d=2), 500, budget)["width"]
    assert count(width - 1) < 4096 < count(width + 1)


def test_the_width_on_a_finite_env_leaves_room_for_a_table():
    outline = OnlineTrial(SnnVI(), Garnet(states=50, actions=30), 500).outline()
    assert outline.schedule["width"] == 31
    assert "width is held at its floor of 31" in outline.notes


def test_limits_and_uncovered_pairs_are_noted():
    capped = OnlineTrial(SnnVI(), Barron(), 10**6).outline()
    assert capped.notes == ("width is held at its cap of 512",)
    assert OnlineTrial(SnnVI(epsilon0=1), Barron(), 100).outline().flaws
    assert not OnlineTrial(DnnVI(), Barron(), 100).outline().bounds
    assert not OnlineTrial(SnnVI(), Besov(alpha=2.5), 100).outline().bounds
    assert OnlineTrial(SnnVI(), Besov(alpha=2.6), 100).outline().bounds
