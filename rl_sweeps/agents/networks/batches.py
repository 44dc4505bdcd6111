"""The least-squares problem of Eq. 5 as an endless stream of batches."""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rl_sweeps.core.arrays import Floats, Ints

_BATCHES_PER_SHUFFLE = 32


class Batch(NamedTuple):
    """The loss is half the sum of weights * (output - targets)^2, over [seeds, actions, n]."""

    inputs: Tensor | None
    targets: Tensor
    weights: Tensor


def as_tensor(array: Floats, device: torch.device) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device)


def table_batches(
    states: Ints, actions: Ints, targets: Floats, shape: tuple[int, int], device: torch.device
) -> Iterator[Batch]:
    """On a finite env of `shape` (actions, states): each pair's mean target, weighted by its count.

    That has the same argmin, at a cost that does not grow with the data. Eq. 5 leaves unvisited
    pairs free, and a network's chance optimism about them would explore whatever epsilon is. So
    of all argmins we ask for one that gives the untried actions of a visited state the lowest
    value in the data.
    """
    full = (len(states), *shape)
    cells = np.ravel_multi_index((np.arange(len(states))[:, None], actions, states), full).ravel()
    counts = np.bincount(cells, minlength=np.prod(full)).reshape(full)
    means = np.bincount(cells, targets.ravel(), counts.size).reshape(full) / counts.clip(min=1)
    lowest = means.min(axis=(1, 2), keepdims=True, where=counts > 0, initial=np.inf)
    means = np.where(counts > 0, means, lowest)
    counts = np.maximum(counts, counts.any(axis=1, keepdims=True))
    weights = counts / counts.sum(axis=(1, 2), keepdims=True)
    return repeat(Batch(None, as_tensor(means, device), as_tensor(weights, device)))


def sample_batches(
    states: Floats,
    actions: Ints,
    targets: Floats,
    action_count: int,
    batch_size: int,
    shuffle_seeds: Ints,
    device: torch.device,
) -> Iterator[Batch]:
    """On a continuous env: shuffled passes over the data, each seed in its own order."""
    seeds, n, d = states.shape
    size = min(n, batch_size)
    taken = (actions[..., None] == np.arange(action_count)) / np.float32(size)
    rows = as_tensor(np.concatenate([states, targets[..., None], taken], axis=2), device)

    def unpack(chosen: Tensor) -> Batch:
        return Batch(*chosen.mT.contiguous().split_with_sizes([d, 1, action_count], dim=1))

    if size == n:
        yield from repeat(unpack(rows))
    rows = rows.flatten(0, 1)
    rngs = [np.random.default_rng(seed) for seed in shuffle_seeds]
    passes = np.tile(np.arange(n), (-(-_BATCHES_PER_SHUFFLE * size // n), 1))
    count = passes.size // size
    while True:
        order = np.stack([rng.permuted(passes, axis=1).ravel()[: count * size] for rng in rngs])
        order += n * np.arange(seeds)[:, None]
        by_step = order.reshape(seeds, count, size).swapaxes(0, 1).reshape(count, -1)
        for index in torch.tensor(by_step, device=device):
            yield unpack(rows.index_select(0, index).view(seeds, size, -1))
