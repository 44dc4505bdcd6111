"""Puts seeds' curves on one grid. Whatever is left out or filled in goes into `notes`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.errors import InputError

MAX_POINTS = 64


def regret_from_returns(rows: pd.DataFrame, optimal: float, numbered: bool) -> pd.DataFrame:
    """One seed's running sum of V* minus the return, which needs every episode."""
    if numbered:
        rows = rows.sort_values("x")
    episodes = np.arange(1, len(rows) + 1)
    wrong = rows["y"].isna()
    if numbered:
        wrong |= rows["x"] != episodes - (rows["x"].iloc[0] == 0)
    if wrong.any():
        row = rows[wrong].iloc[0]
        raise InputError(
            f"{row['file']}: episodes are missing or repeated at line {row['line']}. --optimal "
            "sums all returns, so it refuses subsampled rows: use a column of total regret"
        )
    return rows.assign(x=episodes, y=(optimal - rows["y"]).cumsum())


def _log_spaced(x: Floats) -> Floats:
    """Evenly spaced rows would give the end of a curve nearly all the weight."""
    marks = np.searchsorted(x, np.geomspace(x[0], x[-1], MAX_POINTS) * (1 - 1e-12))
    return np.asarray(x[np.unique(marks)])


def _interpolate(grid: Floats, x: Floats, y: Floats) -> Floats:
    """Along straight lines on log-log axes, so that a power law is kept."""
    with np.errstate(divide="ignore", invalid="ignore"):
        in_logs = np.exp(np.interp(np.log(grid), np.log(x), np.log(y)))
    usable = (in_logs > 0) & ~np.isin(grid, x)
    return np.where(usable, in_logs, np.interp(grid, x, y))


def on_common_grid(
    curves: Sequence[pd.DataFrame], first: float, last: float, notes: list[str]
) -> tuple[Floats, Floats]:
    """x, and y [seeds, points]. No curve is extended past its ends."""
    xs = [curve["x"].to_numpy(float) for curve in curves]
    logged = np.unique(np.concatenate(xs))
    logged = logged[(logged >= first) & (logged <= last)]
    grid = logged[(logged >= max(x[0] for x in xs)) & (logged <= min(x[-1] for x in xs))]
    if not len(grid):
        raise InputError("there is no x in the range that every seed's curve covers")
    if len(grid) < len(logged):
        notes.append(
            f"only x from {grid[0]:g} to {grid[-1]:g} is covered by every seed, of "
            f"{logged[0]:g} to {logged[-1]:g}"
        )
    if len(grid) > MAX_POINTS:
        count, grid = len(grid), _log_spaced(grid)
        notes.append(f"{len(grid)} of {count} values of x are used, spaced evenly in log x")
    if filled := sum(int((~np.isin(grid, x)).sum()) for x in xs):
        notes.append(f"{filled} value(s) are interpolated, where a seed logged nothing at that x")
    ys = (curve["y"].to_numpy(float) for curve in curves)
    return grid, np.array([_interpolate(grid, x, y) for x, y in zip(xs, ys, strict=True)])


def without_leading_zeros(x: Floats, by_seed: Floats, notes: list[str]) -> tuple[Floats, Floats]:
    means = by_seed.mean(axis=0)
    if leading := int((means > 0).argmax()):
        notes.append(f"{leading} leading point(s) with a mean of zero or less are left out")
    if (negative := x[leading:][means[leading:] < 0]).size:
        raise InputError(
            f"the mean is negative at x={negative[-1]:g}, so it has no logarithm. Start after that "
            "with --from; if these are returns, turn them into regret with --optimal"
        )
    return x[leading:], by_seed[:, leading:]


def complete_seeds(rows: pd.DataFrame, notes: list[str]) -> tuple[Floats, Floats]:
    """For a sweep's own runs, the sweep's own rule: a seed counts if it finished everywhere."""
    table = rows.pivot(index="seed", columns="x", values="y").dropna(axis=1, how="all")
    if missing := int(rows["y"].isna().sum()):
        notes.append(
            f"{missing} run(s) have no value: only seeds that have one at every point count"
        )
    return table.columns.to_numpy(float), table.dropna().to_numpy(float)
