from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plain import tabular
from rl_sweeps.core.errors import InputError
from rl_sweeps.envs.finite.chain import Chain
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.gymnasium_table import Gymnasium
from rl_sweeps.envs.finite.leaky import Leaky, Sieve
from rl_sweeps.envs.finite.solvers import finite_horizon_values, optimal_q


@pytest.mark.parametrize(
    ("name", "gamma", "value"),
    [  # From QuantEcon's policy iteration.
        ("FrozenLake-v1", 0.9, 0.06889090),
        ("FrozenLake-v1", 0.99, 0.54202593),
        ("Taxi-v4", 0.9, -1.26332310),
        ("Taxi-v4", 0.99, 6.32746431),
        ("CliffWalking-v1", 0.9, -7.45813417),
        ("CliffWalking-v1", 0.99, -12.24789770),
    ],
)
def test_start_values(name, gamma, value):
    mdp = Gymnasium(id=name).mdp()
    assert mdp.start @ optimal_q(mdp, gamma).max(axis=1) == pytest.approx(value, abs=1e-8)


@given(st.integers(1, 12), st.integers(1, 4), st.floats(0.05, 0.9), st.integers(0, 99))
def test_agrees_with_value_iteration(states, actions, gamma, instance):
    mdp = Garnet(states=states, actions=actions, instance=instance).mdp()
    expected = tabular.value_iteration(tabular.dense(mdp), mdp.rewards, gamma, 300)
    np.testing.assert_allclose(optimal_q(mdp, gamma), expected, atol=1e-10)


def exact_values(mdp, policy, gamma):
    """Gauss-Jordan elimination in rationals."""
    rows = []
    for s, chances in enumerate(tabular.dense(mdp)[np.arange(mdp.states), policy]):
        p = [Fraction(chance) for chance in chances]
        row = [(s == t) - Fraction(gamma) * chance / sum(p) for t, chance in enumerate(p)]
        rows.append([*row, Fraction(mdp.rewards[s, policy[s]])])
    rows = np.array(rows)
    for s in range(mdp.states):
        pivot = rows[s] / rows[s, s]
        rows -= np.outer(rows[:, s], pivot)
        rows[s] = pivot
    return rows[:, -1].astype(float)


def test_good_to_1e_9_at_gamma_0_9999():
    mdp = Garnet(states=10, actions=3).mdp()
    q = optimal_q(mdp, 0.9999)
    values = exact_values(mdp, q.argmax(axis=1), 0.9999)
    assert abs(q.max(axis=1) - values).max() < 1e-9
    assert abs(mdp.rewards + 0.9999 * mdp.expected(values) - q).max() < 1e-9


@pytest.mark.parametrize("gamma", [0.3, 0.9, 0.9999])
@pytest.mark.parametrize("copies", [1, 2000])
def test_leaky_is_worth_three_quarters_of_the_horizon(gamma, copies):
    q = optimal_q(Leaky(gamma=gamma, ties=2, copies=copies).mdp(), gamma)
    np.testing.assert_allclose(q[0::2], 0.75 / (1 - gamma), atol=1e-9, rtol=0)
    np.testing.assert_allclose(q[1::2], 0, atol=1e-12)


def test_a_large_sparse_mdp_is_solved_without_a_dense_table():
    mdp = Garnet(states=20_000, actions=2).mdp()
    q = optimal_q(mdp, 0.99)
    assert mdp.transitions.nnz == 200_000
    assert abs(mdp.rewards + 0.99 * mdp.expected(q.max(axis=1)) - q).max() < 1e-11


@pytest.mark.parametrize("K", [1, 3, 5])
def test_chain_pays_from_the_Kth_right_move(K):
    assert finite_horizon_values(Chain(myopia=K).mdp(), 5)[0, 0] == 5 - K + 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"id": "Taxi-v4", "kwargs": {"fickle_passenger": True}}, "fickle_passenger"),
        ({"id": "CartPole-v1"}, "no transition table"),
        ({"id": "Taxi-v3"}, "Taxi-v4"),
        ({"kwargs": {"map_name": None}}, "another table each time"),
    ],
)
def test_tables_that_cannot_be_trusted_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Gymnasium(**settings).mdp()


def test_a_sieve_is_worth_the_horizon_over_one_plus_its_discounted_holes():
    q = optimal_q(Sieve(gamma=0.99, holes=8, ties=2).mdp(), 0.99)
    assert q.ravel() == pytest.approx([100 / (1 + 0.99 * 8)] * 2 + [0, 0])
