"""A hunt finds a slip, shrinks and replays it, and accuses no agent beyond what it claims."""

import shlex

import numpy as np
import pytest

from rl_sweeps import api
from rl_sweeps.agents.online.architecture import Theory
from rl_sweeps.hunt import hunting
from rl_sweeps.hunt.candidates import Candidate, at_random, changed, smaller
from rl_sweeps.hunt.quarry import Quarry
from rl_sweeps.hunt.search import Lead, Search
from support.lab import slips


def quarry(agent, quantile=None):
    return Quarry(agent, Theory(), 0.1, quantile, 0)


def risky(wins, sure):
    P = np.tile([[1.0, 0], [1 - wins, wins]], (2, 1, 1))
    return Candidate(P, np.tile([[sure, sure], [0, 1.0]], (2, 1, 1)), np.eye(2)[0], 1, "")


def test_the_command_writes_a_find_that_its_replay_confirms(here):
    output = here.user.run("hunt", "agent=slips.NoBonus", "out='a (1)'", status=3)
    assert "broken by an MDP of 2 states, 2 actions and 1 step" in output
    folder = here.user.home / "a (1)"
    command = (folder / "replay.txt").read_text().strip()
    assert command in output
    here.run_arguments([*shlex.split(command)[1:], "out=out", "wandb=disabled"], 0)
    (row,) = here.user.table("slopes")
    assert row["verdict"] == "linear"
    assert f"T^{float(row['slope']):.2f} [{float(row['low']):.2f}," in output
    page = (folder / "hunt.html").read_text()
    assert page.count("data:image/svg+xml") == 2
    assert "<td>a0</td><td>0.5</td><td>0.5</td>" in page  # It keeps to the sure arm.
    assert "already" in here.run_arguments(["hunt", "agent=slips.NoBonus", "out='a (1)'"], 2)


def test_with_no_find_it_says_what_it_searched_and_writes_nothing(here):
    output = here.run("hunt agent=ucbvi agent.bonus=100 minutes=0.05 out=none")
    assert all(words in output for words in ("No counterexample", "T=1e14", "no proof"))
    assert not (here.user.home / "none").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("agent=psrl", "mean over its prior"),
        ("agent=uniform", "claims no exponent"),
        ("agent=lsvi_ucb", "covers no MDP"),
        ("agent=seq_tq", "for online agents"),
        ("agent=ucbvi,psrl", "one agent"),
        ("agent=ucbvi env=lock", "unknown key of hunt 'env'"),
        ("agent=ucbvi minutes=0", "minutes=0 is not valid"),
        ("minutes=1", "name the agent"),
    ],
)
def test_what_cannot_be_hunted_is_refused(here, line, message):
    assert message in here.run(f"hunt {line}", 2)


def test_it_keeps_to_what_the_claim_assumes(tmp_path):
    class ForSureRewards(slips.OffByOne):
        def claims(self, facts):
            return [] if facts.random_rewards else super().claims(facts)

    assert api.hunt(slips.OffByOne, out=tmp_path / "any")
    assert not api.hunt(ForSureRewards, minutes=0.03, out=tmp_path / "sure")
    myopic = quarry(api.make("agent", "eps_greedy", myopia=1))
    long, short = (at_random((3, 2, H), False, np.random.default_rng(0)) for H in (4, 1))
    assert ("myopia" in myopic.why_not(long), myopic.why_not(short)) == (True, None)


def test_a_claim_for_most_runs_is_not_broken_by_a_rare_one():
    """One run in eight loses its first pull, and gives the better arm up."""
    mdp = risky(7 / 8, 1 / 2)
    for quantile, is_broken in ((None, True), (0.7, False)):
        hunted = quarry(slips.NoBonus(), quantile)
        assert (hunted.level(hunted.excess([mdp], 200))[0] > 1) == is_broken


def test_a_large_constant_raises_the_bar_so_that_slow_learning_is_no_find():
    slow, mdp = quarry(api.make("agent", "ucbvi", bonus=300)), risky(1 / 2 + 2**-14, 1 / 2)
    assert hunting._confirmed(slow, Lead(mdp, 2.0, 1.0), 0, "ucbvi") is None
    assert 100 < slow.bar(mdp, 1e14) / quarry(api.make("agent", "ucbvi")).bar(mdp, 1e14) < 500


def test_a_find_shrinks_to_the_least_that_still_breaks_the_claim():
    """Clipping at 1 does harm from two steps on, and needs no more than one state."""
    P, R = np.full((3, 3, 3), 1 / 3), np.zeros((3, 3, 3)) + np.array([1, 1, 0.5])[:, None]
    lead = Lead(Candidate(P, R, np.eye(3)[0], 6, ""), 10.0, 1.0)
    *_, least = Search(quarry(slips.ClippedAtOne(refit_growth=2)), 0).shrunk(lead)
    assert least.candidate.size == (1, 2, 2)


def test_every_candidate_is_an_mdp_with_rewards_in_range():
    rng = np.random.default_rng(0)
    for index in range(30):
        one = changed(at_random((4, 3, 5), bool(index % 2), rng), rng)
        for own in [one, *(other for group in smaller(one) for other in group)]:
            assert np.allclose(own.P.sum(axis=2), 1)
            assert min(own.P.min(), own.R.min()) >= 0
            assert own.R.max() <= 1
        assert index % 2 or not one.env.random_rewards()


def test_an_agent_in_plain_python_is_hunted_as_far_as_its_speed_allows(tmp_path):
    class Stubborn(api.SimpleAgent):
        def claims(self, facts):
            return [api.Bound("T", "regret", 0, log_power=1)]

        def reset(self, task, rng):
            self.best = 0

        def act(self, h, state):
            return self.best

        def observe(self, states, actions, rewards):
            self.best = self.best if rewards[0] else 1

    found = api.hunt(Stubborn, minutes=0.2, out=tmp_path)
    assert found.finding.points.x.tolist() == [10, 100, 1000]
    assert found.finding.slope.value == pytest.approx(1)
    assert "gives no table of values" in (tmp_path / "hunt.html").read_text()
