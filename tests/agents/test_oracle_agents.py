import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from plain import tabular
from rl_sweeps.agents.oracle.interface import BudgetTooSmall, OracleTask
from rl_sweeps.agents.oracle.oracle import Oracle, Sampler
from rl_sweeps.agents.oracle.phased_q import PhasedQ
from rl_sweeps.agents.oracle.q_learning import QLearning
from rl_sweeps.agents.oracle.seq_tq import SeqTQ
from rl_sweeps.agents.oracle.sto_tq import StoTQ
from rl_sweeps.agents.oracle.vr_q import VrQ
from rl_sweeps.agents.oracle.vr_tq import VrTQ
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.gymnasium_table import Gymnasium
from rl_sweeps.envs.finite.leaky import Leaky
from rl_sweeps.rng.sampling import alias_tables, draw, generator_state
from rl_sweeps.stats.slopes import Points
from rl_sweeps.trials.oracle import OracleTrial, Solved

AGENTS = [StoTQ(), SeqTQ(), PhasedQ(), QLearning(), VrQ(), VrTQ()]
SMALL = Garnet(states=4, actions=2, branching=3, gamma=0.8)
D = 8


def oracle(env=SMALL, seed=0, **options):
    mdp = env.mdp()
    return Oracle(Sampler(mdp.transitions), mdp.rewards, np.random.default_rng(seed), **options)


def learn(agent, samples, env=SMALL, seed=0, **options):
    source = oracle(env, seed, **options)
    q = np.zeros(source.rewards.shape)
    agent.learn(OracleTask(env.oracle_facts(), samples), source, q, np.random.default_rng(1))
    return q


def assert_same_on_the_same_draws(agent, samples, expected):
    for span in (10**9, 3 * D):  # A kernel must also pick up in the middle of an inner loop.
        np.testing.assert_allclose(learn(agent, samples, watch_every=span), expected, atol=1e-12)


def test_seq_tq_is_algorithm_2():
    expected = tabular.seq_tq(oracle(), 0.8, [8, 8, 7, 7], lambda t: 1 / (t + 2))
    assert_same_on_the_same_draws(SeqTQ(outer_iterations=4, closed_form=False), 30 * D, expected)


def test_a_step_with_no_closed_form_runs_sample_by_sample():
    expected = tabular.seq_tq(oracle(), 0.8, [200] * 2, lambda t: (t + 2) ** -0.7)
    assert_same_on_the_same_draws(SeqTQ(inner_iterations=200, step_power=0.7), 400 * D, expected)


def test_phased_q_is_a_mean_of_fresh_backups():
    expected = tabular.phased_q(oracle(), 0.8, [6] * 5)
    assert_same_on_the_same_draws(PhasedQ(inner_iterations=6, closed_form=False), 30 * D, expected)


def test_q_learning_is_synchronous():
    assert_same_on_the_same_draws(QLearning(), 40 * D, tabular.q_learning(oracle(), 0.8, 40))


@pytest.mark.parametrize(("weights", "power"), [(None, 1), ([1, 2, 3, 4, 4, 3, 2, 1], 0.9)])
def test_sto_tq_is_algorithm_1(weights, power):
    d = np.array(weights or [1] * D) / sum(weights or [1] * D)
    tables = alias_tables(np.array([0, D]), np.arange(D), d)
    pairs = draw(*tables, np.zeros(901, np.int64), generator_state(np.random.default_rng(1)))

    def step(t):  # With uniform d and power 1, it is 2D / (lambda + t) for lambda = 6.5 gamma^2 D.
        return 2 / (6.5 * 0.8**2 + t * d.min()) ** power

    expected = tabular.sto_tq(oracle(), 0.8, [301, 300, 300], step, iter(pairs))
    agent = StoTQ(outer_iterations=3, distribution=weights, step_power=power)
    assert_same_on_the_same_draws(agent, 901, expected)


def test_recentred_agents_follow_their_listing():
    task = OracleTask(SMALL.oracle_facts(), 2500 * D)
    vr_q = VrQ(inner_iterations=12)
    sizes = vr_q.recentring(task)
    assert len(sizes) == 3
    expected = tabular.recentred(oracle(), 0.8, sizes, 1, 12, lambda t: 1 / (1.2 + 0.2 * t), False)
    assert_same_on_the_same_draws(vr_q, task.samples, expected)
    vr_tq = VrTQ(outer_iterations=3, inner_iterations=4, closed_form=False)
    assert vr_q.jumps(task.facts)[:2] == [12 + 25 * 4, 2 * 12 + 25 * (4 + 16)]
    sizes = vr_tq.recentring(task)
    expected = tabular.recentred(oracle(), 0.8, sizes, 3, 4, lambda t: 1 / (t + 2), True)
    assert_same_on_the_same_draws(vr_tq, task.samples, expected)


def test_counts_have_the_law_of_single_samples_and_a_wrong_step_does_not():
    env = Leaky(ties=2)

    def values(first_seed, **settings):
        agent = SeqTQ(outer_iterations=10, inner_iterations=40, **settings)
        seeds = range(first_seed, first_seed + 600)
        return [learn(agent, 1600, env, seed)[0].max() for seed in seeds]

    by_counts = values(0)
    assert by_counts[:50] != values(0, closed_form=False)[:50]
    assert stats.ks_2samp(by_counts, values(1000, closed_form=False)).pvalue > 0.01
    assert stats.ks_2samp(by_counts, values(1000, closed_form=False, step_offset=3)).pvalue < 1e-4


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: type(agent).__name__)
class TestEveryAgent:
    @given(samples=st.integers(D, 10**5))
    def test_uses_its_budget_to_within_a_sweep(self, agent, samples):
        try:
            (result,) = OracleTrial(agent, SMALL, samples).run([0])
        except BudgetTooSmall:
            assert isinstance(agent, VrQ | VrTQ)
            assert samples < 180 * D
        else:
            assert samples - D < result.measures["samples_used"] <= samples

    @pytest.mark.parametrize(
        ("name", "samples", "error"), [("FrozenLake-v1", 3 * 10**7, 0.01), ("Taxi-v4", 10**8, 0.05)]
    )
    def test_converges_to_q_star(self, agent, name, samples, error):
        (result,) = OracleTrial(agent, Gymnasium(id=name), samples).run([0])
        assert result.measures["error"] < error
        assert result.measures["policy_gap"] < error

    def test_error_falls_as_the_root_of_the_samples(self, agent):
        budgets, env = [4 * 10**5, 2 * 10**6, 10**7], Garnet(states=10, actions=2, gamma=0.7)
        errors = [
            [r.measures["error"] for r in OracleTrial(agent, env, n).run(range(16))]
            for n in budgets
        ]
        slope = Points.from_seeds(np.array(budgets), np.array(errors).T).slope()
        assert slope.value == pytest.approx(-0.5, abs=0.1)

    def test_a_seed_does_not_depend_on_its_company(self, agent):
        trial = OracleTrial(agent, SMALL, 10**4)
        together = trial.run([3, 4, 5])
        assert together[1] == trial.run([4])[0] != together[0]


@pytest.mark.parametrize("agent", [SeqTQ(), PhasedQ(), VrQ(), VrTQ()])
def test_1e15_samples_are_an_ordinary_run(agent):
    (result,) = OracleTrial(agent, Garnet(), 10**15).run([0])
    assert result.measures["samples_used"] == 10**15
    assert 0 < result.measures["error"] < 2e-5


def test_policy_gap_is_the_loss_of_the_greedy_policy():
    solved, q = Solved(SMALL), np.random.default_rng(0).random((4, 2))
    taken = np.arange(4), q.argmax(axis=1)
    system = np.eye(4) - 0.8 * tabular.dense(solved.mdp)[taken]
    loss = solved.q_star.max(axis=1) - np.linalg.solve(system, solved.mdp.rewards[taken])
    assert solved.policy_losses(q) == pytest.approx((loss.max(), solved.mdp.start @ loss))
    assert solved.policy_losses(solved.q_star) == (0, 0)
    assert loss.max() > 0
