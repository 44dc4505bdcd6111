"""Which bound a line is judged against."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_sweeps.core.keys import is_setting
from rl_sweeps.core.records import grouped
from rl_sweeps.stats.lines import Line
from rl_sweeps.stats.table import Block
from rl_sweeps.theory.bound import Bound

# Tied to x, they give epsilon another decay than the one that its bound was worked out for.
_ANCHORS = ("agent.epsilon0", "agent.T0", "agent.epsilon_decay")
# A typed exponent this near to the claim's is taken for the claim, rounded.
_SAME_EXPONENT = 0.005


def bound_of(blocks: Sequence[Block], x: str, y: str, term: str = "") -> Bound | None:
    """The weakest of the blocks' bounds, if each has one. Under `best`, the strongest setting's."""

    def weakness(bound: Bound) -> float:
        return bound.exponent * bound.direction

    tuned, weakest = blocks[0].position.chosen("best"), []
    xs = [block.position.coordinates.get(x, 1) for block in blocks]
    for group in grouped(blocks, lambda block: [block.position.labels[key] for key in tuned]):
        found = [block.claims.bound(x, y, term) for block in group]
        if all(found):
            weakest.append(max((_directed(b, xs) for b in found if b), key=weakness))
    return min(weakest, key=weakness, default=None)


def _directed(bound: Bound, xs: Sequence[float]) -> Bound:
    is_small = bound.small_x is None and min(xs) < 1 and max(xs) <= 1
    return replace(bound, small_x=True) if is_small else bound


def growth(xs: Sequence[float], values: Sequence[float]) -> float:
    """The exponent in x of something that is known before any run."""
    return float(np.polyfit(np.log(xs), np.log(values), 1)[0]) if np.ptp(values) > 0 else 0.0


def _claimed(line: Line[Block], y: str) -> Bound | None:
    """Where other scales move with x, as under env.states=${T}, their exponents add up."""
    first, x = line.first, line.x
    if any(line.key in first.ties[key].on for key in _ANCHORS if key in first.ties):
        return None
    plain = line.slices()[0] if line.across else line
    paths = {
        name: [point[0].position.coordinates.get(name, value) for point in plain.points]
        for name, value in first.coordinates.items()
        if not (first.is_rung and name == first.budget_key)
        # A setting that only another measure's claim names is no scale for this one.
        and (name == x or not is_setting(name) or bound_of(line.items, name, y))
    }
    moving = [name for name, path in paths.items() if name != x and len(set(path)) > 1]
    own = bound_of(line.items, x, y)
    # A setting such as the size of `deep_sea` has no bound itself, and only moves the others.
    is_indirect = x == "size" and not first.is_rung
    # A claim in a setting covers the scales that follow from it, but not what is tied to it.
    is_whole = is_setting(x) and not any(line.key in tie.on for tie in first.ties.values())
    if not moving or is_whole or (own and is_indirect):
        return own
    names = moving if is_indirect else [x, *moving]
    sizes = [name for name in names if name != first.budget_key]
    claimed = (block.claims.bound(name, y) for block in line.items for name in sizes)
    terms = {bound.source for bound in claimed if bound}
    term = terms.pop() if len(terms) == 1 else ""
    bounds = [bound for name in names if (bound := bound_of(line.items, name, y, term))]
    if len(bounds) < len(names):
        return None
    exponent = sum(bound.exponent * growth(paths[x], paths[bound.x]) for bound in bounds)
    source = f"{bounds[0].source or 'the theory'} in {' and '.join(names)}"
    logs = max(bound.log_power for bound in bounds)
    return Bound(x, y, round(exponent, 9), logs, source, own.small_x if own else None)


def line_bound(line: Line[Block], y: str, typed: Bound | None = None) -> Bound | None:
    """A `typed` bound replaces the claim, unless it is the claim, which brings its logarithms."""
    claimed = _claimed(line, y)
    if typed is None:
        return claimed
    if claimed and not typed.log_power and abs(typed.exponent - claimed.exponent) <= _SAME_EXPONENT:
        return claimed
    xs = [block.position.at(line.x) for block in line.items]
    typed = replace(typed, x=line.x, y=y, small_x=claimed.small_x if claimed else typed.small_x)
    typed = _directed(typed, xs)
    # It has no way to name its direction, so a range on both sides of 1 is taken as growing.
    return replace(typed, small_x=False) if min(xs) < 1 and not typed.small_x else typed
