"""Checks the arrays of an MDP, in the layouts of other libraries.

    ASS  P [actions, states, states]   pymdptoolbox
    SAS  P [states, actions, states]   QuantEcon, rlberry, MushroomRL

R is [states, actions], [states], or shaped like P. With one more axis in front, they change with
the step h. State s at step h is then state h * states + s of an MDP that does not change.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.errors import InputError
from rl_sweeps.envs.finite.mdp import FiniteMDP, starting_in

Layout = Literal["SAS", "ASS"]
# Enough for single precision, and for thirds written to four places.
SUM_TOLERANCE = 2e-4
_ZERO_ROW = (
    "it must be 1. If the state lacks this action, give it a reward of -inf. If the action ends "
    "the episode, let it lead to a state whose rows and rewards are all zero"
)


def _numbers(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {array.dtype.name}: it must hold real numbers")
    return array.astype(np.float64, copy=False)


def _layout(shape: tuple[int, ...], wanted: Layout | None) -> Layout:
    options: dict[Layout, int] = {"SAS": 0, "ASS": 1}
    solid = len(shape) in (3, 4) and min(shape) > 0
    fitting = [name for name, axis in options.items() if solid and shape[axis - 3] == shape[-1]]
    if not fitting or (wanted and wanted not in fitting):
        expected = f"env.layout={wanted}" if wanted else "[S, A, S], [A, S, S] or [H, S, A, S]"
        raise InputError(f"P has shape {shape}, which does not fit {expected}")
    if not wanted and len(fitting) == 2 and shape[-1] > 1:
        raise InputError(
            f"P has shape {shape}, which can be read two ways. Set env.layout=SAS for "
            "P[state, action, next] or env.layout=ASS for P[action, state, next]"
        )
    return wanted or fitting[0]


def _refuse(wrong: np.ndarray, values: Floats, name: str, rule: str) -> None:
    """The first axis is the step, which is named only if there are several."""
    if wrong.any():
        where = np.unravel_index(wrong.argmax(), wrong.shape)
        names = list(zip(("step", "state", "action", "next state"), where, strict=False))
        place = ", ".join(f"{axis} {index}" for axis, index in names[len(wrong) == 1 :])
        raise InputError(f"{name} is {values[where]:.7g} at {place}: {rule}")


def _start(values: ArrayLike | None, states: int) -> Floats:
    if values is None:
        return starting_in(0, states)
    start = _numbers("start", values)
    if start.shape != (states,):
        raise InputError(f"start has shape {start.shape}: it must hold {states} probabilities")
    _refuse(~(start[None] >= 0), start[None], "start", "it must be a probability")
    if abs(start.sum() - 1) > SUM_TOLERANCE:
        raise InputError(f"start sums to {start.sum():.7g}: it must sum to 1")
    return np.asarray(start / start.sum())


def _rewards(r: Floats, given: tuple[int, ...], layout: Layout) -> Floats:
    """[steps or 1, states, actions or 1, states or 1], for a P of the `given` shape."""
    states, actions = given[-1], given[-2 if layout == "SAS" else -3]
    if r.shape == given:
        r = r.reshape(-1, *given[-3:])
        return r if layout == "SAS" else r.swapaxes(1, 2)
    by_step = [(given[0], states, actions)] if len(given) == 4 else []
    if r.shape in by_step and r.shape == given[1:] and states > 1:
        raise InputError(
            f"R has shape {r.shape}, which can be read by step or by next state: give it the "
            f"shape of P, {given}"
        )
    if r.shape in by_step:
        return r[..., None]
    if r.shape not in ((states,), (states, actions)):
        shapes = ", ".join(map(str, [(states, actions), (states,), *by_step]))
        raise InputError(
            f"R has shape {r.shape}: with {states} states and {actions} actions it must be "
            f"{shapes} or {given}"
        )
    return r.reshape(1, states, -1, 1)


def _stand_ins(p: Floats, r: Floats) -> Ints:
    """[steps, states, actions]: each action, or its state's first real one if it is missing."""
    is_barred = np.broadcast_to(r == -np.inf, p.shape)
    is_missing = np.asarray(is_barred.all(axis=3))
    rule = "it must be a finite number, or -inf for the whole of an action that is missing"
    is_wrong = ~np.isfinite(r) & ~is_missing[..., None] & ((p > 0) | ~is_barred)
    if r.shape[3] > 1:
        _refuse(is_wrong, np.broadcast_to(r, p.shape), "R", rule)
    _refuse(is_wrong.any(axis=3), np.broadcast_to(r[..., 0], p.shape[:3]), "R", rule)
    none = np.asarray(is_missing.all(axis=2))
    _refuse(none, np.full(none.shape, -np.inf), "every R", "a state needs an action")
    return np.where(is_missing, is_missing.argmin(axis=2, keepdims=True), np.arange(p.shape[2]))


def mdp_from_arrays(
    P: ArrayLike, R: ArrayLike, start: ArrayLike | None = None, layout: Layout | None = None
) -> FiniteMDP:
    """Episodes begin in state 0 unless `start` is given."""
    p = _numbers("P", P)
    by_step, layout = p.ndim == 4, _layout(p.shape, layout)
    r, p = _rewards(_numbers("R", R), p.shape, layout), p.reshape(-1, *p.shape[-3:])
    p = p if layout == "SAS" else p.swapaxes(1, 2)
    (steps, states, actions, _), played = p.shape, _stand_ins(p, r)
    is_real = played == np.arange(actions)
    _refuse(~(p >= 0) & is_real[..., None], p, "P", "it must be a probability")
    sums = np.where(is_real, p.sum(axis=3), 0)
    # A state with no way out and no reward ends the episode, as in MushroomRL.
    is_paid = (np.broadcast_to(r[..., 0], sums.shape) != 0) & is_real & (r.shape[3] == 1)
    ends = ~(sums.any(axis=2) | is_paid.any(axis=2))
    is_due = is_real & ~ends[..., None]
    _refuse((sums == 0) & is_due, sums, "the sum of P", _ZERO_ROW)
    _refuse((abs(sums - 1) > SUM_TOLERANCE) & is_due, sums, "the sum of P", "it must be 1")
    first, is_sure, r = _start(start, states), r.shape[3] == 1, np.broadcast_to(r, p.shape)
    if not is_real.all():
        p, r = (np.take_along_axis(one, played[..., None], axis=2) for one in (p, r))
    h, state, action, reached = where = np.nonzero(p)
    pairs, sink = (h * states + state) * actions + action, steps * states
    reached = np.minimum(reached + by_step * (h + 1) * states, sink)
    has_sink = by_step or bool(ends.any())
    ending = np.flatnonzero(np.repeat(np.append(ends, has_sink), actions))
    to_sink = ending, np.full(len(ending), sink), np.ones(len(ending)), np.zeros(len(ending))
    entries = map(np.concatenate, zip((pairs, reached, p[where], r[where]), to_sink, strict=True))
    added = sink + has_sink - states
    first, (froms, tos, chances, rewards) = np.pad(first, (0, added)), entries
    if not is_sure:
        return FiniteMDP.from_outcomes(froms, tos, chances, rewards, first, added)
    means = np.pad(r[..., 0].reshape(sink, actions), ((0, int(has_sink)), (0, 0)))
    return FiniteMDP.from_entries(froms, tos, chances, means, first, added)
