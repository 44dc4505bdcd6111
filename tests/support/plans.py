"""A command's plan, and the judge's series for runs that a test invents."""

import numpy as np

from rl_sweeps.core.runs import Runs, RunSet
from rl_sweeps.planning.planner import Order, make_plan
from rl_sweeps.project.table import Table
from rl_sweeps.stats.lines import lines_of
from rl_sweeps.stats.series import series_of


def plan(line, config_dir=None):
    return make_plan(Order.compose(line.split(), config_dir))


def judged(cells, runs, failed=()):
    """`runs` has each cell's seeds, and its measures for those."""
    stored = {key: Runs(seeds, np.zeros(len(seeds)), own) for key, (seeds, own) in runs.items()}
    table = Table(stored, failed=RunSet(failed))
    return [series_of(line.mapped(table.block)) for line in lines_of(cells)]
