"""A user's own experiment, an exponent along any key, and an agent's own measures."""

import json
import re
from importlib import import_module

import numpy as np
import pytest

from rl_sweeps import api
from rl_sweeps.agents.online.snn_vi import SnnVI
from rl_sweeps.core.errors import InputError
from rl_sweeps.launch.jobs import missing_jobs
from stats.test_one_judge import assert_one_judge
from support import plans
from support.manual import Page

POWER = "trial=experiments.Power trial.n=10,100,1000"


@pytest.fixture
def lab(here, monkeypatch):
    monkeypatch.syspath_prepend(here.user.home)
    return import_module("experiments")


def rows(here, table="slopes", y="loss"):
    return [row for row in here.user.table(table) if row["y"] == y]


def brief(row):
    return row["x"], pytest.approx(float(row["slope"]), abs=1e-9), row["verdict"]


def test_a_trial_gets_seeds_a_store_verdicts_and_a_report(here):
    assert "of unknown length" in here.sweep(f"{POWER} trial.power=0.5,0.25,1")
    assert [brief(row) for row in rows(here)] == [
        ("trial.n", -0.5, "matches"),
        ("trial.n", -0.25, "above"),
        ("trial.n", -1, "below"),
    ]
    assert {brief(row)[2] for row in rows(here, y="error")} == {"no_theory"}
    assert [row["verdict"] for row in rows(here, "comparisons")] == ["lower", "higher", "higher"]
    assert [*here.user.table()[0]][:5] == ["trial", "seed", "status", "trial.n", "trial.power"]
    page = (here.user.out / "report.html").read_text()
    assert "For Power, trial.power=0.25, loss scales in trial.n" in page
    assert "sup-norm" not in page  # Its `error` is not the packaged one.
    here.edit('"loss", -0.5', '"loss", -0.25', "experiments.py")
    assert "72 done, 0 to compute" in here.sweep(f"{POWER} trial.power=0.5,0.25,1")
    assert [row["verdict"] for row in rows(here)] == ["below", "matches", "below"]
    here.edit("self.level *", "2 * self.level *", "experiments.py")
    assert "stale: 72" in here.run("status out")


def test_a_trial_gets_worst_and_best_and_more_seeds(here):
    chosen = "trial.power=0.5,0.7,0.9 worst=trial.power trial.level=2,3,4 best=trial.level"
    here.sweep(f"{POWER} {chosen} trial.spread=0.3 seeds.half_width=0.02")
    (row,) = rows(here)
    assert rows(here, "means")[0]["chosen"] == "trial.power=0.5, trial.level=2"
    assert float(row["low"]) < -0.5 < float(row["high"]) <= float(row["low"]) + 0.04
    assert int(row["seeds"]) > 32
    assert "widen with trial.level=1.333,2,3,4 best=trial.level" in row["note"]


@pytest.mark.parametrize("is_claimed", [True, False])
def test_best_goes_by_the_measure_that_is_judged_and_says_so(here, is_claimed):
    if not is_claimed:
        here.edit('[*super().claims(), api.Bound("level", "norm", -1)]', "[]", "experiments.py")
    tuned = "trial.power=0.2,0.5,0.3 best=trial.power"
    here.sweep(f"trial=experiments.Declared trial.n=10,100,1000 {tuned}")
    assert brief(rows(here)[0])[1] == -0.5
    assert here.user.table("slopes")[0]["y"] == "loss"


def test_a_key_that_another_measure_claims_leaves_this_ones_bound_alone(here):
    here.sweep("trial=experiments.Declared trial.n=10,100,1000 trial.level=${trial.n}")
    assert brief(rows(here)[0]) == ("trial.n", -0.5, "matches")


@pytest.mark.parametrize(
    "keys",
    [
        "trial.model.width=${trial.n} trial.model.power=0.5,1",
        "trial.model.width=[${trial.n},${trial.n}] trial.model.power=0.5,1",
        "trial.model={width:${trial.n},power:0.5},{width:${trial.n},power:1}",
        "trial.model.width=${trial.n} trial.model.power=${trial.power} trial.power=0.5,1",
    ],
)
def test_a_tie_within_a_mapping_stays_in_its_series_and_its_command(here, keys):
    line = f"trial=experiments.Nested trial.n=10,100,1000 {keys}"
    here.sweep(line)
    assert [brief(row)[1:] for row in rows(here)] == [(-0.5, "matches"), (-1, "below")]
    assert_one_judge(here)
    cells = plans.plan(line).cells
    spelt = (" ".join(map("=".join, cell.keys.items())) for cell in cells)
    assert [plans.plan(one).cells[0].id for one in spelt] == [cell.id for cell in cells]


def test_settings_that_differ_in_letter_case_stay_apart(here):
    here.sweep("trial=experiments.Declared trial.n=10,100,1000 trial.kind=a,A")
    found = api.fit(api.load("out"), "trial.n", "loss")
    assert [one.slope.value for one in found] == pytest.approx([-0.5, -1])


def test_runs_that_lack_a_new_measure_are_not_accepted(here):
    here.sweep(POWER)
    here.edit('"error": self.n}', '"error": self.n, "extra": 1}', "experiments.py")
    assert "they lack the measure extra" in here.run("accept out", status=1)


@pytest.mark.parametrize("measures", ["", "['steps']"])
def test_an_agents_outline_adds_to_the_usual_measures(here, measures):
    outline = f"    def outline(self, task):\n        return api.Outline({measures})\n\n"
    here.edit("    def observe(", f"{outline}    def observe(", "experiments.py")
    here.sweep("agent=experiments.Counted env=chain T=2,4,8")
    assert [row["y"] for row in here.user.table("slopes")] == ["regret", "steps"]


def test_a_claim_cannot_displace_a_keys_usual_scale(here):
    here.write("claiming.py", CLAIMING)
    output = here.sweep("agent=claiming.Q env=garnet env.states=4,8,16 accuracy=0.1", status=2)
    assert "along env.states a slope is taken in 'size'" in output


CLAIMING = """
from rl_sweeps import api

class Q(api.OracleAgent):
    def claims(self, facts):
        return [api.Bound("env.states", "error", 0.5)]

    def learn(self, task, oracle, q, rng):
        pass
"""


def test_without_claims_it_is_fitted_along_each_swept_number_or_along_x(here):
    here.sweep(line := "trial=experiments.Unclaimed trial.n=10,100,1000 trial.level=1,2,4")
    assert {row["x"] for row in rows(here)} == {"trial.n", "trial.level"}
    assert [brief(row)[1] for row in rows(here, "joint")] == [-0.5, 1]
    here.sweep(f"{line} x=trial.level out=one")
    assert {row["x"] for row in here.user.table("slopes", "one")} == {"trial.level"}


def test_it_runs_from_python_with_the_commands_numbers(here, lab):
    swept = api.sweep({"trial.n": [10, 100], "trial.spread": 1}, trial=lab.Power, wandb="disabled")
    alone = api.run(lab.Power(n=100, spread=1))
    assert alone["loss"].tolist() == swept.runs["loss"].tolist()[8:]
    assert alone["loss"].nunique() == 8
    assert api.check(lab.Power) is None
    assert "trial=Power: ok" in here.run("check trial=experiments.Power")
    assert "power: 0.5" in here.run("trial=experiments.Power --cfg job")


def test_a_trial_has_a_short_name_and_shares_a_folder_with_agents(here):
    here.write("conf/trial/steep.yaml", "_target_: experiments.Power\npower: 1")
    here.sweep("agent=uniform env=chain T=1,2,4")
    here.sweep("trial=steep trial.n=10,100,1000")
    assert [(row["agent"], row["trial"]) for row in rows(here)] == [("", "steep")]
    assert brief(rows(here)[0])[1] == -1
    assert len(rows(here, y="regret")) == 1


@pytest.mark.parametrize(
    ("line", "device"),
    [
        ("trial=experiments.Placed", "cpu"),
        ("trial=experiments.Placed launcher.gpus=1", "cuda"),
        ("trial=experiments.Hungry", "cuda"),
        ("trial=experiments.Hungry device=cpu", "cpu"),
    ],
)
def test_a_trial_gets_a_gpu_if_it_or_the_command_asks(here, line, device):
    plan = plans.plan(f"{line} launcher=slurm")
    assert (plan.device, missing_jobs(plan.cells)[0].can_use_gpu) == (device, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{POWER} env=lock", "a trial has no env"),
        (f"{POWER} T=100", "T is used by none"),
        (f"{POWER} trial.m=3", "unknown key 'trial.m'"),
        ("trial.n=3", "add trial="),
        ("trial=experiments.Counted", "must be a subclass of Trial"),
        ("agent=experiments.Power", "run it with trial="),
        ("agent=uniform env=gymnasium env.id=CartPole-v1", "api.Trial"),
        (f"{POWER} x=n", "it takes a swept key, such as trial.n"),
        (f"{POWER} x=T", "it takes a swept key"),
        (f"{POWER} x=trial.level", "needs 3 values"),
        (f"{POWER} x=trial.n worst=trial.n", "worst or best chooses"),
        (f"{POWER} trial.level=-1,1,2 x=trial.level", "-1 is no positive number"),
        (f"{POWER} trial.level=${{trial.n}} x=trial.level", "it follows trial.n"),
        ("agent=ucbvi env=lock x=env.gap", "worst or best chooses"),
    ],
)
def test_bad_commands_say_why(here, line, message):
    assert message in here.sweep(line, status=2)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (0.5, "not a mapping"),
        ({}, "no measure"),
        ({"loss": "low"}, "must be a number"),
        ({"loss": None}, "must be a number"),
        ({"loss": [1, 2]}, "2 numbers"),
        ({"seed": 1}, "names another column"),
        ({3: 1}, "plain text"),
        ({"los": 1}, "names a measure 'loss', and a run has only los"),
        ({"loss": float("nan")}, "NaN"),
    ],
)
def test_the_check_says_what_is_wrong_with_a_trial(returned, message):
    class Wrong(api.Trial):
        n: int = 1

        def claims(self):
            return [api.Bound("n", "loss", -1)]

        def run(self, rng):
            return returned

    with pytest.raises(InputError, match=message):
        api.check(Wrong)


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ('"n", "loss"', '"n", "los"', "no run has a measure los: they have loss, error"),
        ('return {"loss"', 'return {"error": 1} if rng.random() < 0.3 else {"loss"', "lucky"),
        ("self.level *", "-self.level *", "the mean is negative"),
    ],
)
def test_a_measure_that_cannot_be_fitted_gets_no_verdict(here, old, new, note):
    here.edit(old, new, "experiments.py")
    here.sweep(f"{POWER} seeds.count=32")
    first = here.user.table("slopes")[0]
    assert first["verdict"] == "inconclusive"
    assert note in first["note"]


def test_a_misspelt_setting_in_a_claim_is_refused(here):
    here.edit('Bound("n"', 'Bound("m"', "experiments.py")
    assert "unknown setting 'm'" in here.sweep(POWER, status=2)


def test_a_measure_declares_its_words_tolerance_and_ceiling(here):
    declared = """
    def outline(self):
        error = api.Measure("error", "total cost", linear_in="n", meaning="What was paid.")
        return api.Outline([api.Measure("loss", tolerance=0.3), error], seconds_per_seed=1e-3)

class Declared"""
    here.sweep(line := f"{POWER} trial.power=0.25")
    here.edit("\nclass Declared", declared, "experiments.py")
    here.sweep(line)
    assert [row["verdict"] for row in here.user.table("slopes")] == ["matches", "linear"]
    assert "<dt>total cost</dt><dd>What was paid." in (here.user.out / "report.html").read_text()
    assert api.fit(api.load("out"), "trial.n", "error")[0].verdict == "linear"


def test_a_measures_name_stays_text(quick_user):
    user = quick_user
    user.draws, name = True, "../<b>=$x^$ T"
    source = (user.home / "experiments.py").read_text()
    changed = source.replace('"error": self.n', f'"{name}": self.n, "samples": 1 + rng.random()')
    (user.home / "experiments.py").write_text(changed)
    user.sweep(POWER)
    assert [row["y"] for row in user.table("slopes")] == ["loss", name, "samples"]
    assert name not in (user.out / "report.html").read_text()
    assert all(re.fullmatch(r"[\w.=-]+", file.name) for file in (user.out / "figures").iterdir())
    assert len(list(user.out.glob("figures/Power*.png"))) == 4
    (fitted,) = json.loads(
        user.run("fit", "out/runs.csv", "--x=trial.n", "--y=samples", "--json").partition(
            "Figures"
        )[0]
    )
    assert fitted["slope"] == float(user.table("slopes")[2]["slope"])


def test_x_gives_an_exponent_along_a_key_of_the_env(here):
    """Uniform play on `lock` loses half of the gap in each episode."""
    here.sweep("agent=uniform env=lock env.gap=0.2,0.1,0.05 x=env.gap T=10")
    assert [brief(row) for row in rows(here, y="regret")] == [("env.gap", 1, "no_theory")]


@pytest.mark.parametrize(
    ("levels", "more", "verdicts"),
    [
        ("0.01,0.1,1", "", ["below", "matches", "above"]),
        ("1,10,100", "", ["above", "matches", "below"]),
        ("0.1,1,10", "", ["inconclusive", "matches", "inconclusive"]),
        ("0.1,1,10", ", small_x=True", ["below", "matches", "above"]),
        ("0.01,0.1,1", ", small_x=False", ["above", "matches", "below"]),
    ],
)
def test_a_claim_in_a_small_key_is_about_its_fall_to_zero(here, levels, more, verdicts):
    """A loss of gap^-2 breaks a bound of 1 / gap, though its slope is the smaller one."""
    here.edit('"n", "loss", -0.5', f'"level", "loss", -1{more}', "experiments.py")
    here.edit("self.level * self.noise * self.n**", "self.level**", "experiments.py")
    here.sweep(f"trial=experiments.Power trial.level={levels} trial.power=0.5,1,2")
    assert [row["verdict"] for row in rows(here)] == verdicts


def test_a_claim_that_names_a_key_needs_no_x_and_may_come_later(here):
    here.edit(', api.Bound("env.gap", "regret", -1)', "", "experiments.py")
    here.sweep("agent=experiments.Switching env=lock env.gap=0.4,0.2,0.1 T=100")
    assert not (here.user.out / "slopes.csv").exists()
    here.edit("log_power=1)", 'log_power=1), api.Bound("env.gap", "regret", -1)', "experiments.py")
    here.run("report out")
    assert [(row["x"], row["theory"]) for row in rows(here, y="regret")] == [("env.gap", "-1.0")]
    assert "the claim in env.gap" in here.sweep("agent=experiments.Switching env=chain T=10")


def test_a_sweep_with_no_axis_prints_its_means(here):
    output = here.sweep("agent=uniform env=lock env.gap=0.4,0.2,0.1 T=100")
    assert re.search(r"env.gap=0.2, T=100 \(8 seeds\)\n +regret +10 +\[10, 10\]", output)
    assert "x=KEY" in output
    assert "inconclusive" not in output
    assert not (here.user.out / "slopes.csv").exists()
    assert [float(row["mean"]) for row in here.user.table("means")] == pytest.approx([20, 10, 5])
    assert "Means without a slope" in (here.user.out / "report.html").read_text()


def test_a_setting_with_two_values_makes_no_series_of_its_own(here):
    here.sweep("agent=uniform env=chain env.H=4,8 T=10,20,40")
    assert [(row["x"], row["env.H"]) for row in here.user.table("slopes")] == [
        ("T", "4"),
        ("T", "8"),
    ]


@pytest.mark.parametrize("by_seed", [True, False])
def test_a_table_agents_measures_do_not_depend_on_its_company(lab, by_seed):
    agent, env = lab.Switching(by_seed=by_seed), api.make("env", "garnet", states=3, H=2)
    together = api.run(agent, env, T=200, seeds=6)
    for seed, row in together.iterrows():
        assert api.run(agent, env, T=200, seeds=[seed]).iloc[0].equals(row)
    assert together["switches"].nunique() > 1
    assert set(together["played"]) == {200}
    assert by_seed or (together["switches"] <= together["plans"]).all()


def test_own_measures_get_slopes_and_claims_at_every_budget(here):
    here.sweep("agent=experiments.Counted,experiments.Switching env=chain T=10,40,160")
    assert [brief(row) for row in rows(here, y="steps")] == [("T", 1, "no_theory")]
    assert [(row["agent"], row["theory"]) for row in rows(here, y="switches")] == [
        ("Switching", "0.0")
    ]


def test_networks_and_oracle_agents_have_their_own_measures_too():
    class Valued(SnnVI):
        def measures(self, learner):
            return {"top": learner.q_values(0, np.zeros((2, 1), int)).max(axis=(1, 2))}

    class Normed(type(api.make("agent", "seq_tq"))):
        def measures(self, q):
            return {"norm": np.abs(q).max()}

    assert api.run(Valued, "chain", T=8, seeds=2)["top"].nunique() == 2
    learnt = api.learn(Normed, "garnet", samples=1e4, seed=1).learned
    assert api.run(Normed, "garnet", samples=1e4, seeds=[1])["norm"][0] == np.abs(learnt).max()


def test_an_own_measure_cannot_take_a_packaged_name(lab):
    class Shadow(lab.Counted):
        def measures(self):
            return {"regret": 0}

    with pytest.raises(InputError, match="names another column"):
        api.run(Shadow, "chain", T=2)


def test_a_new_kind_of_trial_and_its_measure_take_one_file(user):
    (user.home / "walks.py").write_text(WALKS)
    user.sweep("agent=walks.Walker T=100,400,1600 seeds.count=400")
    (row,) = user.table("slopes")
    assert (row["y"], row["x"], row["verdict"]) == ("distance", "T", "matches")
    assert "distance from the start" in (user.out / "report.html").read_text()


WALKS = """
from dataclasses import dataclass
import numpy as np
from rl_sweeps.api import Bound, Measure, Outline
from rl_sweeps.core.settings import Component
from rl_sweeps.trials.base import BaseTrial
from rl_sweeps.trials.result import Result

class Walker(Component):
    step: float = 1.0

@dataclass(frozen=True)
class Walk(BaseTrial):
    numbers_version, subject, budget_key = 1, Walker, "T"
    walker: Walker
    T: int

    @classmethod
    def planned(cls, parts, brief):
        return [cls(parts["agent"], brief.T)]

    @classmethod
    def stored(cls, parts, spec):
        return cls(parts["agent"], spec["T"])

    def parts(self):
        return {"agent": self.walker}

    def budget(self):
        return {"T": self.T}

    def outline(self):
        distance = Measure("distance", "distance from the start", tolerance=0.15)
        return Outline([distance], bounds=(Bound("T", "distance", 0.5),), seconds_per_seed=1e-4)

    def run(self, seeds, device="cpu", checkpoint=None):
        ends = (np.random.default_rng(seed).normal(size=self.T).sum() for seed in seeds)
        return [Result({"distance": abs(self.walker.step * end)}) for end in ends]
"""


def test_the_manuals_policy_gradient_has_the_rate_of_its_theorem(here):
    page = Page("trials.md")
    page.write_files(here.user.home)
    here.sweep(" ".join(page.command("PolicyGradient")))
    (row,) = here.user.table("slopes")
    assert (brief(row)[2], float(row["slope"])) == ("matches", pytest.approx(-1, abs=0.05))


def test_the_manuals_outside_agent_learns_on_besov(here):
    page = Page("trials.md")
    page.write_files(here.user.home)
    here.sweep(" ".join([*page.command("Outside"), "trial.T=100,400,1600", "seeds.count=5"]))
    (row,) = here.user.table("slopes")
    blind = api.run("uniform", "besov", T=1600, seeds=5)["regret"].mean()
    assert 0.3 < float(row["slope"]) < 0.95
    assert float(here.user.table("means")[-1]["mean"]) < blind / 2


def test_the_manuals_agent_counts_its_switches(here):
    page = Page("extending.md")
    page.write_files(here.user.home)
    here.sweep(" ".join([*page.command("Switching"), "T=100,400,1600", "seeds.count=5"]))
    counts = [float(row["mean"]) for row in rows(here, "means", "switches")]
    assert 1 < counts[0] < counts[1] < counts[2] < 1600
    assert rows(here, y="switches")[0]["theory"] == "0.0"
