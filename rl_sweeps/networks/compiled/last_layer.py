"""The last layer's weighted least squares on a table, within the function class."""

from typing import NamedTuple

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.jit import compiled, helper

# Of all changes that fit equally well, it picks the smallest. A row weighs 1 or more.
_DAMPING = 1e-6


class Features(NamedTuple):
    """What the hidden layers give the last one. Each array starts with the axis [seeds].

    Of the changes to an action's weights, only those along `directions` move any value.
    """

    values: Floats  # [states, units + 1]; the last is the constant 1
    directions: Floats  # [actions, rank, units + 1]
    effects: Floats  # [actions, states, rank]: of each direction on each value, at most 1
    path_costs: Floats  # [units + 1]: what a unit's output weights count for in the path norm


@helper
def _least_squares(rows: Floats, wanted: Floats, weights: Floats) -> Floats:
    """By Givens rotations, since the weights can differ by more than normal equations resolve."""
    rank = rows.shape[1]
    upper, row, found = _DAMPING * np.eye(rank, rank + 1), np.empty(rank + 1), np.empty(rank)
    for i in np.flatnonzero(weights):
        root = np.sqrt(weights[i])
        for j in range(rank):
            row[j] = root * rows[i, j]
        row[rank] = root * wanted[i]
        for j in range(rank):
            length = np.sqrt(upper[j, j] ** 2 + row[j] ** 2)
            cos, sin = upper[j, j] / length, row[j] / length
            for k in range(j, rank + 1):
                upper[j, k], row[k] = (
                    cos * upper[j, k] + sin * row[k],
                    cos * row[k] - sin * upper[j, k],
                )
    for j in range(rank - 1, -1, -1):
        total = upper[j, rank]
        for k in range(j + 1, rank):
            total -= upper[j, k] * found[k]
        found[j] = total / upper[j, j]
    return found


@helper
def _outputs(out: Floats, values: Floats, layer: Floats) -> None:
    for s in range(len(values)):
        for a in range(len(layer)):
            total = 0.0
            for k in range(layer.shape[1]):
                total += values[s, k] * layer[a, k]
            out[s, a] = total


@helper
def _share_allowed(
    layer: Floats, change: Floats, costs: Floats, radius: float, bound: float
) -> float:
    """Of `change`. Both constraints are convex, so the path norm stays under its chord."""
    share, before, after = 1.0, 0.0, 0.0
    for k in range(layer.shape[1]):
        old, new = 0.0, 0.0
        for a in range(len(layer)):
            moved = layer[a, k] + change[a, k]
            old, new = old + layer[a, k] ** 2, new + moved**2
            if abs(moved) > bound:
                share = min(share, (np.sign(moved) * bound - layer[a, k]) / change[a, k])
        before, after = before + costs[k] * np.sqrt(old), after + costs[k] * np.sqrt(new)
    if after > max(radius, before):
        share = min(share, (radius - before) / (after - before))
    return max(share, 0.0)


@compiled
def solve_last_layer(
    q: Floats,
    networks: Floats,
    features: Features,
    table: tuple[Floats, Floats],
    limits: tuple[Floats, float],
    seeds: Ints,
) -> None:
    """For `seeds`, it moves that layer in `networks`, and puts the outputs in `q`.

    `table` is the targets and their counts, and `limits` the path norms and the weight bound.
    """
    (targets, counts), (radii, bound) = table, limits
    actions, units = q.shape[2], features.values.shape[2] - 1
    layer, change = np.empty((actions, units + 1)), np.empty((actions, units + 1))
    biases = networks.shape[1] - actions
    for seed in seeds:
        network, values = networks[seed], features.values[seed]
        for a in range(actions):
            for k in range(units):
                layer[a, k] = network[biases + (a - actions) * units + k]
            layer[a, units] = network[biases + a]
        _outputs(q[seed], values, layer)
        change[:] = 0
        for a in range(actions):
            lacking = targets[seed, :, a] - q[seed, :, a]
            steps = _least_squares(features.effects[seed, a], lacking, counts[seed, :, a])
            for j, step in enumerate(steps):
                for k in range(units + 1):
                    change[a, k] += step * features.directions[seed, a, j, k]
        share = _share_allowed(layer, change, features.path_costs[seed], radii[seed], bound)
        for a in range(actions):
            for k in range(units + 1):
                layer[a, k] += share * change[a, k]
                network[biases + ((a - actions) * units + k if k < units else a)] = layer[a, k]
        _outputs(q[seed], values, layer)
