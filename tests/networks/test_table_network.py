"""Networks on counts: the last layer's least squares, and whole runs against the exact table."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from plain.networks import as_module
from rl_sweeps.agents.online.architecture import Fixed
from rl_sweeps.agents.online.dnn_vi import DnnVI
from rl_sweeps.agents.online.snn_vi import SnnVI
from rl_sweeps.agents.online.tables.eps_greedy import EpsGreedy
from rl_sweeps.core.errors import InputError
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.lock import Lock
from rl_sweeps.networks.function_class import Effort, FunctionClass
from rl_sweeps.networks.table_network import TableNetwork
from rl_sweeps.rng.draws import Draws
from rl_sweeps.trials.online import OnlineTrial
from support import plans

EFFORT = Effort(0.01, 128, 1, 40)


def outputs(network, states):
    return as_module(network._q.network)(torch.eye(states)).detach().numpy()


@given(st.integers(2, 30), st.integers(0, 100))
def test_the_last_layer_is_numpys_weighted_least_squares(states, seed):
    rng = np.random.default_rng(seed)
    network = TableNetwork(FunctionClass((states, 8, 2)), EFFORT, Draws(np.array([seed])))
    means, counts = rng.random((1, states, 2)), np.ceil(10 ** (12 * rng.random((1, states, 2))))
    network._solve(q := np.zeros_like(means), (means, counts), np.array([0]))
    for action in range(2):
        roots = np.sqrt(counts[0, :, action])
        rows, wanted = roots[:, None] * network._features.values[0], roots * means[0, :, action]
        least = np.linalg.norm(rows @ np.linalg.lstsq(rows, wanted)[0] - wanted)
        assert np.linalg.norm(roots * q[0, :, action] - wanted) < 1.001 * least + 1e-3
    np.testing.assert_allclose(outputs(network, states), q[0], atol=1e-3 * abs(q).max())


@pytest.mark.parametrize(
    "limits",
    [
        FunctionClass((5, 40, 2), path_norm=40.0),
        FunctionClass((5, *[40] * 8, 2), nonzeros=1300, weight_bound=16),
    ],
)
def test_the_network_itself_gives_the_table_however_rare_a_pair_is(limits):
    rng, network = np.random.default_rng(0), TableNetwork(limits, EFFORT, Draws(np.array([1])))
    means, counts = rng.random((1, 5, 2)), 10.0 ** rng.integers(1, 13, (1, 5, 2))
    network.fit(q := np.zeros_like(means), means, counts, np.array([1e12]))
    assert (q == means).all()
    np.testing.assert_allclose(outputs(network, 5), means[0], atol=1e-5)


def greedy(agent, env, T, seeds, *shape):
    results = OnlineTrial(agent, env, T, *shape).run(seeds)
    return np.array([one.measures["regret_greedy"] for one in results])


@pytest.mark.parametrize("kind", [DnnVI, SnnVI])
def test_on_lock_a_network_loses_what_the_table_does(kind):
    shared = {"epsilon_decay": 1 / 3, "rho": 0.9, "refit_growth": 1.3}
    found = greedy(
        kind(refit_decay=1, **shared), Lock(gap=2**-8), 10**6, range(256), Fixed(width=16)
    )
    table = greedy(EpsGreedy(**shared), Lock(gap=2**-8), 10**6, range(1000, 1512))
    assert stats.ks_2samp(found, table).pvalue > 0.001
    assert found.mean() == pytest.approx(table.mean(), abs=3.5 * stats.sem(found))


def test_a_seed_ends_the_same_alone_and_in_company():
    trial = OnlineTrial(SnnVI(), Lock(gap=0.01, myopia=2), 10**7)
    assert trial.run([5])[0].measures == pytest.approx(trial.run([3, 5, 9])[1].measures)


def test_a_longer_fit_changes_only_a_network_that_missed_the_table():
    def errors(width):
        trial = OnlineTrial(
            DnnVI(steps_per_root=0.2), Garnet(states=12, H=2), 10**6, Fixed(width=width)
        )
        return [trial.run([0])[0].measures[name] for name in ("td_error", "td_error_longer")]

    (wide, wide_longer), (narrow, narrow_longer) = errors(64), errors(4)
    assert wide == wide_longer < narrow_longer < narrow


def test_only_the_packaged_networks_go_past_plain_play():
    (cell,) = plans.plan("agent=dnn_vi env=lock env.gap=0.1 T=1e12").cells
    assert (cell.claims.goes_far, cell.packing.can_use_gpu) == (True, False)
    for line in ("env=besov", "env=lock agent.regressor=sklearn.linear_model.Ridge"):
        with pytest.raises(InputError, match="a packaged network on a finite env"):
            plans.plan(f"agent=dnn_vi {line} T=1e12")
