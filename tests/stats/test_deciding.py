"""Verdicts that neither alarm too early nor pass what is wrong, and sweeps that settle them."""

import math
import re

import numpy as np
import pytest

from rl_sweeps import api
from rl_sweeps.agents.online.tables.psrl import Psrl
from rl_sweeps.agents.online.tables.ucbvi import Ucbvi
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.envs.finite.garnet import Garnet
from rl_sweeps.envs.finite.lock import Lock
from rl_sweeps.report.sentences import comparison_sentence
from rl_sweeps.stats.comparisons import contests
from rl_sweeps.trials.online import OnlineTrial
from stats.test_one_judge import assert_one_judge
from support import plans

ARMS = "env=needle env.states=1 env.actions=2 env.H=2 env.gap=0.25"
RASH = "agent=ucbvi env=lock env.gap=0.25 T=2000,8000,32000"


def row(here, y="regret", table="slopes"):
    (found,) = (one for one in here.user.table(table) if one["y"] == y)
    return found


def judged(line, law, seeds=16):
    """Regret follows `law`, with 1% of noise."""
    cells, rng = plans.plan(f"{line} seeds.count={seeds}").cells, np.random.default_rng(0)
    noise = lambda: np.exp(0.01 * rng.normal(size=seeds))  # noqa: E731
    runs = {c.id: (np.arange(seeds), {"regret": law(c.position.budget) * noise()}) for c in cells}
    return plans.judged(cells, runs)[0].findings[0]


@pytest.mark.parametrize("env", ["lock env.gap=-0.0625", "lock env.gap=-0.01", "deep_sea"])
def test_no_alarm_while_learning_has_barely_begun(here, env):
    advice = here.sweep(f"agent=ucbvi env={env} T=500,2000,8000").partition("To decide 1:")[2]
    assert f"rl-sweeps agent=ucbvi env={env} T=1e8,1e10,1e12" in advice
    assert (row(here)["verdict"], "barely begun" in row(here)["note"]) == ("inconclusive", True)


def test_a_range_that_ends_in_zeros_is_moved_down():
    finding = judged("agent=ucbvi env=chain T=1e4,1e5,1e6", lambda T: float(T < 1e6))
    assert finding.next == "T=1000,1e4,1e5"


def test_an_agent_that_goes_on_losing_is_linear():
    finding = judged("agent=ucbvi env=lock env.gap=0.01 T=1e8,1e10,1e12", lambda T: T / 200)
    assert (finding.verdict, finding.next) == ("linear", "")


def test_regret_that_epsilon_forces_does_not_match(here):
    here.sweep("agent=eps_greedy env=lock env.gap=-0.5 T=500,2000,8000")
    assert float(row(here)["slope"]) == pytest.approx(2 / 3, abs=0.02)
    assert row(here)["verdict"] == "forced"


@pytest.mark.parametrize(
    ("law", "budgets", "verdict"),
    [
        (lambda T: T**0.5 * math.log(T), "1e8,1e10,1e12", "matches"),
        (lambda T: T**0.6, "1e8,1e10,1e12", "above"),
        (lambda T: 30 * T**0.5 * (math.log(T) - 4), "1e3,1e4,1e5", "inconclusive"),
    ],
)
def test_a_logarithm_is_told_from_a_power(law, budgets, verdict):
    assert judged(f"agent=ucbvi env=chain T={budgets}", law).verdict == verdict


def test_a_table_has_no_logarithms_to_hide_behind():
    finding = judged("agent=eps_greedy env=chain T=8e3,64e3,512e3", lambda T: 50 * T**0.99)
    assert finding.bound.log_power == 0


def test_the_slope_is_of_the_range_where_it_has_settled():
    line = "agent=ucbvi env=chain T=1e2,1e4,1e6,1e8,1e10,1e12"
    finding = judged(line, lambda T: min(T, 1000 * T**0.5))
    assert finding.slope.low < 0.5 < finding.slope.high
    assert (finding.record()["fitted_from"], finding.record()["points"]) == (1e6, 4)
    assert judged(line, lambda T: T**0.3).record()["fitted_from"] == 100


@pytest.mark.parametrize(("bend", "curved"), [(1, False), (1.1, True)])
def test_the_ripple_of_a_coarse_grid_is_no_bend(bend, curved):
    """The peak lies on a member at 4 and 16 states, and between two at 8."""
    cells = plans.plan("agent=ucbvi env=needle env.states=4,8,16 T=1048576").cells
    rng, runs = np.random.default_rng(0), {}
    for cell in cells:
        states, gap = (cell.position.labels[f"env.{key}"] for key in ("states", "gap"))
        level = states**0.5 * math.exp(-0.5 * math.log(128 * gap / states**0.5) ** 2)
        values = 1e4 * level * (bend if states == 16 else 1) ** 2 * rng.lognormal(0, 0.001, 8)
        runs[cell.id] = np.arange(8), {"regret": values}
    finding = plans.judged(cells, runs)[0].findings[0]
    assert finding.halves[1].value - finding.halves[0].value > 0.15
    assert finding.readings[1].to_peak == pytest.approx(math.exp(math.log(2) ** 2 / 8), rel=0.003)
    assert finding.curved == curved


def test_an_unlucky_start_has_its_closed_form():
    """It exits for good after n losses, once 2 bonus sqrt(ln T / 2n) is under 1/2."""
    T, bonus = 10**9, 0.2
    found = OnlineTrial(Ucbvi(bonus=bonus), Lock(gap=0.25), T).run([0])[0].measures
    assert found["stuck_chance"] == 0.25 ** math.ceil(8 * bonus**2 * math.log(T))
    assert found["stuck_loss"] == pytest.approx(T / 4, rel=1e-6)
    assert OnlineTrial(Ucbvi(), Lock(gap=0.25), T).run([0])[0].measures["stuck_loss"] == 0


def test_a_stuck_run_that_no_seed_met_withholds_the_verdict(here):
    here.sweep(f"{RASH} agent.bonus=0.15,0.2 seeds.first=40")
    for one in here.user.table("slopes"):
        assert (one["verdict"], "an unlucky start" in one["note"]) == ("inconclusive", True)
        assert one["next"].startswith("seeds.count=")
    assert row(here, table="comparisons")["verdict"] == "inconclusive"
    assert_one_judge(here)


def test_where_none_was_looked_for_the_verdict_says_what_it_covers():
    finding = judged("agent=ucbvi env=chain T=1e4,1e5,1e6", lambda T: T**0.1, seeds=32)
    assert finding.verdict_in_words == "below in 91% of runs"


def test_best_passes_over_a_rash_setting_and_measures_on_fresh_seeds(here):
    here.sweep(f"{RASH} agent.bonus=0.1,0.2,0.3,0.6 best=agent.bonus seeds.first=24")
    (finding,) = assert_one_judge(here)
    assert finding.seeds.tolist() == list(range(24, 32))
    assert {reading.position.labels["agent.bonus"] for reading in finding.readings} == {0.3}
    assert len(here.user.table()) == 3 * (4 + 1) * 8


@pytest.mark.parametrize(("budgets", "too_few"), [("10,100,1000", False), ("10,100", True)])
def test_a_comparison_blames_its_points_only_if_they_are_too_few(budgets, too_few):
    cells = plans.plan("agent=ucbvi,psrl env=chain T=10,100,1000").cells
    kept = [c for c in cells if str(c.position.budget) in budgets.split(",")]
    runs = {c.id: (np.arange(8), {"regret": np.zeros(8)}) for c in kept}
    ((pair,),) = (contest.comparisons for contest in contests(plans.judged(kept, runs)))
    assert ("too few points" in comparison_sentence(pair)) == too_few


def test_a_tuned_agent_is_compared_with_an_untuned_one_on_the_same_seeds(here):
    agents = "agent=ucbvi,eps_greedy agent.bonus=0.1,0.3,1 best=agent.bonus"
    here.sweep(f"{agents} env=garnet env.states=4 T=100,400,1600")
    found = row(here, table="comparisons")
    assert (found["seeds"], float(found["ratio_low"]) > 0) == ("8", True)


@pytest.mark.parametrize(("T", "exponent"), [("1e6", 2), ("1e12", 0.5)])
def test_ucbvis_second_term_counts_while_it_is_the_larger(T, exponent):
    cells = plans.plan(f"agent=ucbvi env=garnet env.states=32 env.H=4 T={T}").cells
    assert cells[0].claims.bound("states", "regret").exponent == exponent


def test_members_far_from_the_worst_get_few_seeds_and_change_nothing(here):
    line = "agent=ucbvi env=lock T=125,250,500 seeds.count=128"
    here.sweep(f"{line} seeds.screen=128 out=all")
    here.sweep(line)
    assert row(here) == here.user.table("slopes", "all")[0]
    assert len(here.user.table()) < 0.7 * len(here.user.table("runs", "all"))
    assert_one_judge(here)
    assert " 0 to compute" in here.sweep(line)
    apart = api.fit(api.load("out"), "T", "regret", best="env.gap")[0]
    assert apart.points.seeds == 32


def test_settle_tells_a_true_claim_from_a_false_one_and_can_be_repeated(here):
    agents = "agent=claimants.Logarithmic,claimants.Polynomial agent.refit_growth=1.2"
    output = here.sweep(f"{agents} {ARMS} T=1e3,1e4,1e5 settle=10")
    true, false = here.user.table("slopes")
    assert true["verdict"] in ("matches", "within_logs")
    assert (false["verdict"], true["next"], false["next"]) == ("above", "", "")
    command = output.partition("This repeats the result: rl-sweeps ")[2].splitlines()[0]
    assert "settle" not in command
    here.run(f"{command} wandb=disabled out=again")
    assert here.user.table("slopes", "again") == [true, false]


def test_settle_widens_a_grid_at_its_edge(here):
    here.edit("self.level * self.noise", "(self.level + 1 / self.level)", "experiments.py")
    tuned = "trial.level=8,16,32 best=trial.level"
    here.sweep(f"trial=experiments.Power trial.n=10,100,1000 {tuned} settle=10")
    assert here.user.table("means")[0]["chosen"] == "1"
    assert row(here, "loss")["verdict"] == "matches"


def test_settle_gives_up_on_a_grid_with_no_best_value(here):
    tuned = "trial.level=1,2,4 best=trial.level"
    output = here.sweep(f"trial=experiments.Power trial.n=10,100,1000 {tuned} settle=10")
    assert output.count("Settling with trial.level") == 8
    assert f"trial.level={2.0**-9}," in row(here, "loss")["next"]


def test_settle_meets_stuck_runs_before_it_moves_the_range(here):
    output = here.sweep(f"{RASH} agent.bonus=0.15 seeds.first=40 settle=0.1")
    # How many steps follow the first depends on the machine's speed.
    assert output.partition("Settling with ")[2].startswith("seeds.")


def test_the_advice_on_seeds_goes_past_what_the_command_has():
    line = "agent=ucbvi env=chain T=1e8,1e10,1e12 seeds.half_width=0.02 seeds.max=32"
    cells, rng = plans.plan(line).cells, np.random.default_rng(0)
    noisy = lambda cell: cell.position.budget**0.5 * rng.lognormal(0, 2.5, 32)  # noqa: E731
    runs = {cell.id: (np.arange(32), {"regret": noisy(cell)}) for cell in cells}
    key, _, most = plans.judged(cells, runs)[0].findings[0].next.partition("=")
    assert (key, int(most) > 32) == ("seeds.max", True)


def test_a_users_own_epsilon_forces_regret_too(here):
    here.sweep("agent=claimants.Dithering env=lock env.gap=-0.5 T=1e8,1e10,1e12")
    assert row(here)["verdict"] == "forced"
    assert float(row(here, "regret_greedy")["theory"]) == pytest.approx(2 / 3)


def test_counts_do_not_overflow_in_an_agents_formula():
    class Squaring(Ucbvi):
        def plan(self, task, seen, q, rngs):
            assert np.allclose(np.sqrt(seen.visits**2), seen.visits)
            assert np.allclose(np.sqrt(seen.episodes**2), seen.episodes)
            super().plan(task, seen, q, rngs)

    own, usual = (OnlineTrial(kind(), Lock(gap=-0.25), 10**15) for kind in (Squaring, Ucbvi))
    assert own.run([0]) == usual.run([0])


def test_a_tied_line_takes_all_its_exponents_from_one_term():
    tied = "agent=ucbvi env=garnet env.H=4 env.states=4,8,16 T='${power:%d,${env.states},1}'"
    for factor, exponent in (200, 2), (10**10, 1):
        assert judged(tied % factor, lambda T: T).bound.exponent == exponent


def test_combined_folders_keep_short_and_long_runs_and_one_best_choice(here):
    line = "agent=ucbvi env=lock env.gap=0.25 agent.bonus=0.2,0.25,0.3,0.5 best=agent.bonus"
    for name, first in ("a", 0), ("b", 8):
        here.sweep(f"{line} agent.refit_growth=1.5 T=8e3,32e3,128e3 seeds.first={first} out={name}")
    here.run("report a b --out ab")
    here.run("report b a --out ba")
    (found,) = here.user.table("slopes", "ab")
    assert [found] == here.user.table("slopes", "ba")
    assert found["points"] == "3"


def test_settle_without_time_changes_nothing(here):
    assert "Settling" not in here.sweep(f"agent=ucbvi {ARMS} T=10,20,40 settle=1e-9")


def test_a_ladder_stops_once_it_has_crossed_for_good(here, monkeypatch):
    line = "agent=q_learning env=garnet env.instance=0 env.gamma=0.5 accuracy=0.01 ladder.cap=3e7"
    monkeypatch.setattr("rl_sweeps.planning.stages._FIRST_SECONDS", 1e9)
    here.sweep(f"{line} out=all")
    monkeypatch.setattr("rl_sweeps.planning.stages._FIRST_SECONDS", 0)
    here.sweep(line)
    (found,) = here.user.table("samples_needed")
    assert [found] == here.user.table("samples_needed", "all")
    top = max(int(run["samples"]) for run in here.user.table())
    assert 3 <= top / float(found["samples_needed"]) <= 12


def test_the_plans_of_a_large_table_are_counted_within_a_factor_of_three():
    calls = []

    class Counting(Psrl):
        def plan(self, *arguments):
            calls.append(super().plan(*arguments))

    trial = OnlineTrial(Counting(), Garnet(states=50, instance=0), 300)
    trial._play([0], np.array([300]), "cpu", Checkpoint(), np.array(False))
    assert 1 / 3 < trial.agent.plans(trial.task) / len(calls) < 3


def test_a_dry_run_times_an_agent_of_unknown_cost(here):
    here.edit("self.steps += 1", "__import__('time').sleep(0.002)", "experiments.py")
    line = "agent=experiments.Counted env=chain env.H=4 T=900000 seeds.count=1"
    assert re.search(
        r"about [\d.]+ (h|d)", here.sweep(f"{line} dry_run=true")
    )  # It sleeps for 2 h.
    assert "of unknown length" in here.sweep("agent=experiments.Counted env=chain T=1")


@pytest.mark.parametrize(("extra", "verdict"), [(0, "inconclusive"), (0.5, "above")])
def test_an_optimists_slow_start_in_actions_raises_no_alarm(extra, verdict):
    """With a share of T on the best action, all indices are equal at the worst gap."""
    share, rng = np.linspace(0.001, 1, 1000), np.random.default_rng(0)
    line = "agent=q_ucb env=needle env.gap=0.1 env.actions=16,32,64 T=1e6 seeds.count=16"
    cells, runs = plans.plan(line).cells, {}
    for cell in cells:
        A = cell.position.at("actions")
        regret = np.max(np.sqrt((A - 1) * (1 - share)) - (1 - share) / np.sqrt(share))
        noise = np.exp(0.01 * rng.normal(size=16))
        runs[cell.id] = np.arange(16), {"regret": 100 * regret * A**extra * noise}
    (finding,) = plans.judged(cells, runs)[0].findings
    assert finding.slope.value == pytest.approx(0.7 + extra, abs=0.02)
    assert finding.verdict == verdict
