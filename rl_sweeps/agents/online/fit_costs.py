"""The memory and the rough seconds that one seed's networks take."""

import math

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.networks.function_class import Effort, FunctionClass
from rl_sweeps.theory.schedules import refit_count

_PER_PRODUCT, _PER_WEIGHT, _PER_STEP, _PER_ROW = 1.1e-10, 2e-9, 3e-6, 1e-7
_PER_FIT, _PER_SOLVE = 3e-4, 2e-5
# Of a full fit's steps, for how many a sparse network is as good as dense.
_DENSE_SHARE = 0.12
# Where the last layer can hold the table, only a few short fits need Adam.
_STEPS_FOR_FEATURES = 300


def network_bytes(task: OnlineTask, limits: FunctionClass, on_counts: bool) -> float:
    """Each step's network and a copy, the optimiser's buffers for one of them, and activations."""
    facts, units = task.facts, limits.sizes[-2] + 1
    weights = 4 * sum(limits.layer_parameters) * (2 * facts.H + 10)
    if not on_counts:
        return weights + 12 * max(facts.d * facts.finite, 1024) * sum(limits.sizes[1:])
    features = facts.d * units + facts.actions * min(facts.d, units) * (facts.d + units)
    return weights + 8 * features * (facts.H + 4) + 12 * facts.d * sum(limits.sizes[1:])


def _step_seconds(task: OnlineTask, limits: FunctionClass, rows: int, is_full: bool) -> float:
    weights: float = sum(limits.layer_parameters)
    if task.facts.finite:
        products = max(8, task.facts.d) * (weights - task.facts.d * limits.sizes[1])
        return _PER_STEP + _PER_PRODUCT * products + _PER_WEIGHT * weights
    if limits.nonzeros:
        weights = min(weights, 1.5 * limits.nonzeros + is_full * _DENSE_SHARE * weights)
    return _PER_STEP + weights * (_PER_PRODUCT * rows + _PER_WEIGHT)


def fitting_seconds(
    task: OnlineTask, limits: FunctionClass, effort: Effort, growth: float, check: float
) -> float:
    """Of all fits by Adam, doubling by doubling. `check` is the share of the longer last one."""
    seconds = 0.0
    for halvings in range(task.T.bit_length()):
        n, refits = task.T >> halvings, refit_count(task.T >> halvings, growth)
        light = max(0, refits - refit_count(max(1, n // 2), growth) - 1)
        shares = (1, 1), (min(0.5, growth - 1), light), (check, bool(check) and not halvings)
        for share, count in shares:
            steps, rows, _ = effort.pace(n, share)
            fit = steps * _step_seconds(task, limits, rows, share >= 1)
            seconds += count * (_PER_FIT + fit + (0 if task.facts.finite else _PER_ROW * n))
    return task.facts.H * seconds


def solving_seconds(task: OnlineTask, limits: FunctionClass, refits: float) -> float:
    """On counts: of the last layer's least squares, and of the few fits that give it features."""
    (states, *_, units, actions), H = limits.sizes, task.facts.H
    rank = min(states, units)
    solve = _PER_SOLVE + 2e-9 * actions * (states * rank**2 + (3 * states + rank) * units)
    steps = _STEPS_FOR_FEATURES * math.sqrt(states / 3) if limits.nonzeros else 0
    return float(H * (refits * solve + steps * _step_seconds(task, limits, states, True)))
