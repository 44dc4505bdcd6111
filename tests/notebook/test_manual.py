"""The docs' examples, taken from their pages and run."""

import re

import pytest

from rl_sweeps.cli.main import main
from support.manual import DOCS, Page, in_a_notebook

SMALL = "T=12,24,48 seeds.count=2 agent.refit_growth=4"
FEW_STEPS = "agent.min_steps=4 agent.steps_per_root=0"


@pytest.mark.parametrize(
    ("mark", "theory"),
    [("InverseGap", 2 / 3), ("Residual", None), ("KNeighbors", None), ("SplineVI", 0.8)],
)
def test_a_changed_part_runs_and_has_only_its_own_claim(here, mark, theory):
    page = Page("parts.md")
    page.write_files(here.user.home)
    small = SMALL if mark in ("KNeighbors", "SplineVI") else f"{SMALL} {FEW_STEPS}"
    assert main([*page.command(mark), *small.split(), "out=out", "wandb=disabled"]) == 0
    row = here.user.table("slopes")[0]
    assert 0.3 < float(row["slope"]) < 1.3
    assert row["theory"] == (str(theory) if theory else "")


def test_the_tutorial_goes_from_a_claim_to_a_figure_and_follows_edits(user):
    cells = Page("tutorial.md").cells
    again = "again = api.sweep(agent=LazyOptimist, env='lock', T=1000 * 4 ** np.arange(3), "
    again += "seeds=32, out=sweep.folder)\n(mine,) = again.findings\n"
    reworded = cells[0].replace("2 / 3, source", "0.9, source")
    edited = "POWER = 0.8\n" + cells[0].replace("** (2 / 3)", "** POWER")
    checks = """
mine, ucbvi = sweep.select()
assert (mine.labels["agent"], mine.verdict) == ("LazyOptimist", "matches")
assert abs(mine.slope.value - 2 / 3) < 0.03 and sweep.comparisons["low"][0] > 0
(in_H,) = lengths.findings
assert (in_H.x, in_H.bound.exponent) == ("H", 1) and abs(in_H.slope.value - 1.035) < 0.03
assert found.find.candidate.size[1:] == (2, 1) and found.finding.verdict == "linear"
shards = set(sweep.folder.glob("shards/*/*"))
"""
    same = 'assert mine.verdict == "below" and set(again.folder.glob("shards/*/*")) == shards'
    steeper = "assert abs(mine.slope.value - 0.8) < 0.03"
    in_a_notebook(user, [*cells, checks, reworded, again + same, edited, again + steeper])
    figure = (user.home / "regret.pdf").read_bytes()
    assert b"/CIDFontType2" in figure
    assert b"/Type3" not in figure


def test_the_apis_page_and_a_notebooks_own_parts(user):
    parts = """
import numpy as np
from dataclasses import dataclass
from scipy.special import expit
from scipy.stats import norm
from sklearn.tree import DecisionTreeRegressor
CHANCES, rng = np.array([0.25, 0.75]), np.random.default_rng()

def tiled(q):
    return np.broadcast_to(CHANCES, q.shape)

class Fixed(api.Exploration):
    sharp: bool = False

    def policy(self, q, at):
        return tiled(q).round() if self.sharp else tiled(q)

class Unsaved(Fixed):
    def policy(self, q, at):
        return rng.dirichlet([1, 1], q.shape[:2])

rules = [Fixed, Fixed(sharp=True)]
agent = api.DnnVI(regressor=DecisionTreeRegressor(max_depth=2))
env = api.make("env", "lock", gap=0.25)
runs = api.sweep({"agent.exploration": rules}, agent=agent, env=env, T=40, seeds=range(3, 5)).runs
columns = ["seed", "agent.exploration.sharp", "agent.regressor.max_depth", "regret"]
print(runs[columns].values.tolist())
try:
    api.sweep({"agent.exploration": Unsaved})
except api.InputError as error:
    print(error)

@dataclass
class Squashed:
    scale: float = 1.0
    LEVEL = 0.5

    def fit(self, x, y):
        self.mean = expit(norm.cdf(self.LEVEL))

    def predict(self, x):
        return np.full(len(x), self.mean)

api.sweep({"agent.regressor": Squashed}, dry_run=True)
"""
    output = in_a_notebook(user, [*Page("python.md").cells, parts])
    assert re.search(r"exponent=-0.5, log_power=0.5.* (within_logs|matches|consistent)", output)
    assert (
        "[[3, False, 2, 2.5], [4, False, 2, 2.5], [3, True, 2, 0.0], [4, True, 2, 0.0]]" in output
    )
    assert "cannot get Unsaved: it holds a random generator" in output
    assert "1 cell; 8 runs to compute" in output
    assert (user.home / "values.pdf").exists()


def test_the_readme_catches_its_wrong_bound_and_prints_what_it_shows(user):
    (shown,) = re.findall(r"```text\n(.*?)```", (DOCS.parent / "README.md").read_text(), re.DOTALL)
    assert shown in in_a_notebook(user, Page("../README.md").cells)


def test_fits_example_prints_what_its_page_shows(here):
    (shown,) = re.findall(r"```text\n(.*?)```", (DOCS / "fit.md").read_text(), re.DOTALL)
    page = Page("fit.md")
    exec(page.cells[0], {})
    assert shown.split() == here.run_arguments(page.command("fit"), 0).split()[: len(shown.split())]
