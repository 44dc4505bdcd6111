"""Tests what a joint fit assumes: that y is a product of powers of the grid's axes."""

import numpy as np

from rl_sweeps.stats.lines import Line
from rl_sweeps.stats.readings import Reader, as_points
from rl_sweeps.stats.slopes import MIN_POINTS, jackknife, shared_confidence
from rl_sweeps.stats.table import Block


def product_law_flaws(line: Line[Block], reader: Reader) -> list[str]:
    """For each other axis, how much the slope in x changes from its one end to the other.

    That is the coefficient of the product of the two centred logarithms, times the range.
    """
    if len(line.points) < MIN_POINTS or len(reader.seeds) < 2:
        return []
    slices, slopes = line.slices(), []
    for one in slices:
        points = as_points(list(map(reader.read, one.points)), line.x, len(reader.seeds))
        with np.errstate(divide="ignore", invalid="ignore"):
            slopes.append(np.log([points.y, *points.leave_one_out]) @ points.slope_weights())
    flaws = []
    for key in line.across:
        logs = np.log([one.first.at(one.first.axes[key]) for one in slices])
        centred = logs - logs.mean()
        with np.errstate(invalid="ignore"):
            value, *others = np.ptp(logs) * centred @ np.array(slopes) / (centred @ centred)
        change = jackknife(value, np.array(others), shared_confidence(len(line.across)))
        if change.low * change.high > 0 and abs(value) > 2 * reader.measure.tolerance:
            flaws.append(
                f"no product law: the slope in {line.x} changes by {value:+.2f} over {key}"
            )
    return flaws
