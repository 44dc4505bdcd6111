"""What the page and the terminal open with."""

import re
import shlex

import numpy as np
import pytest

from rl_sweeps.planning.components import packaged_files
from rl_sweeps.report.answers import answers_of, next_commands, plain_commands
from rl_sweeps.report.figures.summary_charts import MAX_ROWS, contest_charts, exponents_chart
from rl_sweeps.report.glossary import OPTIONS, VERDICTS
from rl_sweeps.report.results import Results
from support import plans

PLANTED = "agent=planted env=garnet env.gamma=1e-9 samples=1e2,1e3,1e4"
JOINT = "agent=product env=needle env.actions=2 env.gap=0.5 env.instance=0 env.states=1,4,16"


def ids(plan):
    return {(cell.id, seed) for cell in plan.cells for seed in cell.seeds}


def test_the_terminal_counts_then_names_what_is_broken_and_explains_each_verdict(here):
    output = here.sweep(f"{PLANTED} agent.power=0.8,0.5,0.2")
    counts, first, *_ = filter(None, output[output.index("Of 3 series") :].splitlines())
    assert counts.startswith("Of 3 series, 1 breaks its claim and 2 keep their claims.")
    assert first.endswith("agent.power=0.2: above")
    explained = dict(re.findall(r"^  (\w+): (.*)$", output, re.MULTILINE))
    assert set(explained) == {"above", "matches", "below"}
    assert all(VERDICTS[verdict].startswith(words) for verdict, words in explained.items())


def test_a_series_whose_only_claim_is_on_its_own_measure_leads_with_that(here):
    output = here.sweep("agent=experiments.Switching env=chain T=10,40,160")
    assert "switches in T" in output
    assert "has no claim" not in output


def test_a_next_command_names_its_folder_plainly(here):
    output = here.sweep(f"{PLANTED} agent.spread=0.7 out=runs/a-1")
    assert re.search(r"rl-sweeps agent=.* out=runs/a-1\n", output)


def test_an_inconclusive_slope_is_marked_wherever_it_shows_and_its_command_helps(here):
    output = here.sweep(f"{PLANTED} agent.spread=0.7 seeds.count=8")
    (row,) = (row for row in here.user.table("slopes") if row["y"] == "error")
    assert row["verdict"] == "inconclusive"
    assert "no result" in output
    assert f"| ({float(row['slope']):.3f}) |" in (here.user.out / "slopes.md").read_text()
    results = Results.load(here.user.out)
    (measured,) = (t for t in exponents_chart(results.series).traces if t.style == "points")
    assert measured.is_doubtful
    ((command, numbers),) = next_commands(results, answers_of(results))
    assert (numbers, command in output) == ([1], True)
    here.run_arguments([*shlex.split(command)[1:], "wandb=disabled"], 0)
    (series,) = Results.load(here.user.out, last=True).series
    assert series.main.slope.high - series.main.slope.low < float(row["high"]) - float(row["low"])


def test_the_opening_chart_keeps_a_broken_claim_beside_a_joint_fit_and_many_others(here):
    here.sweep(f"{JOINT} env.H=3,5,9 T=4,8,16 seeds.count=5")
    here.sweep(f"{PLANTED} agent.power=0.6,0.7,0.8,0.9,0.2 seeds.count=5")
    results = Results.load(here.user.out)
    chart = exponents_chart(results.series)
    assert len(chart.rows) == MAX_ROWS < len(results.series)
    assert "power=0.2" in chart.rows[0]
    assert f"{MAX_ROWS} of {len(results.series)}" in chart.title
    assert "geometric mean" in (here.user.out / "report.html").read_text(encoding="utf-8")


def test_a_comparisons_figure_has_the_seeds_of_its_sentence(here):
    line = "env=garnet env.gamma=0.5 samples=1e4,4e4,16e4"
    here.sweep(f"agent=seq_tq {line} seeds.count=6")
    here.sweep(f"agent=q_learning {line} seeds.count=12")
    (contest,) = Results.load(here.user.out).contests.values()
    (chart,) = contest_charts(contest)
    runs = [row for row in here.user.table() if int(row["seed"]) < 6]
    for trace in (trace for trace in chart.traces if trace.style == "points"):
        own = [row for row in runs if trace.label.startswith(row["agent"])]
        errors = [[float(r["error"]) for r in own if float(r["samples"]) == x] for x in trace.x]
        assert trace.y == pytest.approx(np.mean(errors, axis=1))
        assert trace.label.endswith("6 seeds")


def test_an_experiment_file_is_reproduced_by_commands_that_need_no_file(here):
    here.write(
        "conf/experiment/mine.yaml",
        """# @package _global_
every_grid: {env: garnet, seeds.first: 7, seeds.count: 5}
grids:
  - {agent: [seq_tq, q_learning], samples: [1e4, 4e4, 16e4]}
  - {agent: eps_greedy, env.H: 2, T: [10, 20, 40]}
""",
    )
    here.sweep("experiment=mine")
    results = Results.load(here.user.out)
    ((name, plan),) = results.project.plans.items()
    commands = plain_commands(results, name)
    assert not any("experiment" in command for command in commands)
    again = (ids(plans.plan(" ".join(shlex.split(command)[1:]))) for command in commands)
    assert set().union(*again) == ids(plan)


@pytest.mark.parametrize("group", ["agent", "env"])
def test_the_glossary_has_every_packaged_option(group):
    assert set(OPTIONS[group]) == set(packaged_files(group))


def test_worst_cases_over_different_problems_are_not_set_against_each_other(here):
    line = "env=needle env.H=2 env.actions=2 worst=env.gap T=400,1600,6400 seeds.count=8"
    flaw = "taken over different problems"
    here.sweep(f"{line} agent=uniform,eps_greedy env.gap=0.5,0.25")
    assert not any(flaw in row["note"] for row in here.user.table("comparisons"))
    here.sweep(f"{line} agent=uniform env.gap=0.5,0.25,0.1")
    (row,) = here.user.table("comparisons")
    assert (row["verdict"], flaw in row["note"]) == ("inconclusive", True)


def test_a_broken_claim_comes_with_what_sets_its_agent_apart_from_the_theorems(here):
    output = here.sweep(
        "agent=ucbvi agent.bonus=0 env=lock env.gap=0.25 T=1e4,2e4,4e4 seeds.count=64"
    )
    assert "The one series breaks its claim" in output
    assert "it has no bonus" in output
