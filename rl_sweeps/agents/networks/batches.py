"""The least-squares problem of Eq. 5, and the order in which a fit goes through it."""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rl_sweeps.core.arrays import Floats, Ints

_BATCHES_PER_SHUFFLE = 32


class Data(NamedTuple):
    """A batch's loss is half the sum of weights * (output - targets)^2 over its rows."""

    inputs: Tensor | None
    """[seeds, rows, d]. None stands for every one-hot vector, in order, as a single batch."""
    targets: Tensor  # [seeds, rows, actions]
    weights: Tensor  # [seeds, rows, actions]


def as_tensor(array: Floats, device: torch.device) -> Tensor:
    return torch.tensor(np.ascontiguousarray(array, dtype=np.float32), device=device)


def table_data(
    states: Ints, actions: Ints, targets: Floats, shape: tuple[int, int], device: torch.device
) -> Data:
    """On a finite env of `shape` (states, actions): each pair's mean target, weighted by its count.

    That has the same argmin, at a cost that does not grow with the data. Eq. 5 leaves unvisited
    pairs free, and a network's chance optimism about them would explore whatever epsilon is. So
    of all argmins we ask for one that gives the untried actions of a visited state the lowest
    value in the data.
    """
    full = (len(states), *shape)
    cells = np.ravel_multi_index((np.arange(len(states))[:, None], states, actions), full).ravel()
    counts = np.bincount(cells, minlength=np.prod(full)).reshape(full)
    means = np.bincount(cells, targets.ravel(), counts.size).reshape(full) / counts.clip(min=1)
    lowest = means.min(axis=(1, 2), keepdims=True, where=counts > 0, initial=np.inf)
    means = np.where(counts > 0, means, lowest)
    counts = np.maximum(counts, counts.any(axis=2, keepdims=True))
    weights = counts / counts.sum(axis=(1, 2), keepdims=True)
    return Data(None, as_tensor(means, device), as_tensor(weights, device))


def sample_data(
    inputs: Floats, actions: Ints, targets: Floats, outputs: int, batch: int, device: torch.device
) -> Data:
    """A row a transition, weighted so that `batch` of them give a mean."""
    taken = (actions[..., None] == np.arange(outputs)) / np.float32(batch)
    parts = inputs, np.broadcast_to(targets[..., None], taken.shape), taken
    return Data(*(as_tensor(part, device) for part in parts))


def batches(n: int, size: int, shuffle_seeds: Ints, device: torch.device) -> Iterator[Tensor]:
    """Row numbers [seeds, size], without end: shuffled passes, each seed in its own order."""
    seeds = len(shuffle_seeds)
    if size == n:
        yield from repeat(torch.arange(n, device=device).repeat(seeds, 1))
    rngs = [np.random.default_rng(seed) for seed in shuffle_seeds]
    passes = np.tile(np.arange(n), (-(-_BATCHES_PER_SHUFFLE * size // n), 1))
    count = passes.size // size
    while True:
        orders = [rng.permuted(passes, axis=1).ravel()[: count * size] for rng in rngs]
        yield from torch.tensor(
            np.stack([o.reshape(count, size) for o in orders], 1), device=device
        )
