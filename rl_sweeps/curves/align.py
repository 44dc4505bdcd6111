"""Puts seeds' curves on one grid. Whatever is left out or filled in goes into `notes`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import Labels
from rl_sweeps.curves.words import plain

MAX_POINTS = 64


class Track(NamedTuple):
    """One seed's values, with no blanks, by increasing x."""

    x: Floats
    y: Floats


@dataclass(frozen=True)
class Aligned:
    """One group's seeds, ready to be fitted."""

    labels: Labels
    x: Floats
    by_seed: Floats  # [seeds, points]
    notes: list[str]
    one_run: str
    """What a figure calls a single curve."""


def _log_spaced(x: Floats) -> Floats:
    """Evenly spaced rows would give the end of a curve nearly all the weight."""
    marks = np.searchsorted(x, np.geomspace(x[0], x[-1], MAX_POINTS) * (1 - 1e-12))
    return np.asarray(x[np.unique(marks)])


def _at(grid: Floats, x: Floats, y: Floats) -> tuple[Floats, int]:
    """Along straight lines on log-log axes, which keep a power law; and how many were missing."""
    after = x.searchsorted(grid)
    if (is_logged := x[after] == grid).all():
        return y[after], 0
    near = np.unique([np.maximum(after - 1, 0), after])
    x, y = x[near].astype(float), y[near].astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        in_logs = np.exp(np.interp(np.log(grid), np.log(x), np.log(y)))
    values = np.where((in_logs > 0) & ~is_logged, in_logs, np.interp(grid, x, y))
    return values, int((~is_logged).sum())


def counts_from_zero(groups: Sequence[Sequence[Track]], is_usual: bool, y: str) -> bool:
    """Whether x = 0 is the first episode, and not the time before it, when totals are still 0."""
    starting = [t for group in groups for t in group if len(t.x) > 1 and t.x[0] == 0]
    if not any(track.y[0] for track in starting):
        return False
    if is_usual and any(track.x[1] == 1 for track in starting):
        return True
    rising = (
        t.y[-1] > t.y[0] and ("regret" in plain(y) or np.diff(t.y).min() >= 0) for t in starting
    )
    are_totals = all(rising) and all(track.x[1] % 1 == 0 for track in starting)
    if are_totals and any(all(t.x[:1].tolist() == [1] for t in group) for group in groups):
        raise InputError(
            "x starts at 0 for some and at 1 for others: fit them apart, or give --shift"
        )
    return are_totals


def shifted(tracks: Sequence[Track], shift: float, is_asked: bool, notes: list[str]) -> list[Track]:
    """A count that starts at 0 would bend the slope, most of all at small x."""
    guessed = "x counts from 0, so 1 is added to it (--shift 0 keeps it)"
    notes.append(f"{shift:g} is added to every x" if is_asked else guessed)
    # Where 0 is followed by 1000, it is not known how much came before that first row.
    is_sparse = not (is_asked or any((track.x[:2] == 1).any() for track in tracks))
    return [Track(np.where(is_sparse & (t.x == 0), 0, t.x + shift), t.y) for t in tracks]


def at_positive_x(tracks: Sequence[Track], notes: list[str]) -> list[Track]:
    starts = [int(track.x.searchsorted(0, "right")) for track in tracks]
    if any(starts):
        notes.append(f"{sum(starts)} value(s) at x <= 0 have no logarithm")
    kept = [Track(t.x[n:], t.y[n:]) for t, n in zip(tracks, starts, strict=True) if n < len(t.x)]
    if not kept:
        raise InputError("no row has both a positive x and a y")
    if len(kept) < len(tracks):
        notes.append(f"{len(tracks) - len(kept)} seed(s) have nothing else")
    return kept


def on_common_grid(
    tracks: Sequence[Track], first: float, last: float, notes: list[str]
) -> tuple[Floats, Floats]:
    """x, and y [seeds, points]. No curve is extended past its ends."""
    xs = [tracks[0].x, *(t.x for t in tracks if not np.array_equal(t.x, tracks[0].x))]
    logged = np.unique(np.concatenate(xs)).astype(float)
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
    values, filled = zip(*(_at(grid, *track) for track in tracks), strict=True)
    if any(filled):
        notes.append(
            f"{sum(filled)} value(s) are interpolated, where a seed logged nothing at that x"
        )
    return grid, np.array(values, float)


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
