"""The least-squares problem of Eq. 5, as rows that a fit goes through."""

from typing import NamedTuple

import torch
from torch import Tensor

from rl_sweeps.core.places import Array, place_of
from rl_sweeps.networks.function_class import Pace
from rl_sweeps.networks.loss import SquaredError

# Sums of multiples of this are exact, so the order in which a GPU adds them cannot matter.
_GRAIN = 2.0**-24


class Data(NamedTuple):
    """A batch's loss is half the sum of weights * (output - targets)^2 over its rows."""

    inputs: Tensor | None
    """[seeds, rows, d]. None stands for every one-hot vector, in order, as a single batch."""
    targets: Tensor  # [seeds, rows, actions]
    weights: Tensor  # [seeds, rows, actions]


def as_tensor(array: Array) -> Tensor:
    """In single precision, and where `array` is."""
    place = place_of(array)
    return torch.as_tensor(place.xp.asarray(array, dtype=place.xp.float32, copy=True)).contiguous()


def filled_in(means: Array, counts: Array) -> tuple[Array, Array]:
    """The targets and counts [seeds, states, actions] that a network on a finite env is fitted to.

    Eq. 5 leaves unvisited pairs free, and a network's chance optimism about them would explore
    whatever epsilon is. So of all argmins we ask for one that gives the untried actions of a
    visited state the lowest value in the data.
    """
    xp, seen = place_of(counts).xp, counts > 0
    lowest = xp.amin(xp.where(seen, means, xp.inf), axis=(1, 2), keepdims=True)
    return xp.where(seen, means, lowest), counts + (seen.any(axis=2, keepdims=True) & ~seen)


def table_data(loss: SquaredError, shape: tuple[int, int]) -> Data:
    """On a finite env of `shape` (states, actions): each pair's mean target, weighted by its count.

    That has the same argmin, at a cost that does not grow with the data.
    """
    states, actions, targets = loss
    cells = torch.as_tensor(states).long() * shape[1] + torch.as_tensor(actions)
    rounded = (torch.as_tensor(targets).double() / _GRAIN).round() * _GRAIN
    empty = rounded.new_zeros(len(cells), shape[0] * shape[1])
    counts, sums = (
        empty.scatter_add(1, cells, terms).view(-1, *shape)
        for terms in (torch.ones_like(rounded), rounded)
    )
    means, counts = filled_in(sums / counts.clip(min=1), counts)
    return Data(None, means.float(), (counts / counts.sum(dim=(1, 2), keepdim=True)).float())


def sample_data(loss: SquaredError, outputs: int, batch: int) -> Data:
    """A row a transition, weighted so that `batch` of them give a mean."""
    (inputs, actions, targets), place = loss, place_of(loss.actions)
    taken = place.put(actions[..., None] == place.arange(outputs), "float32") / batch
    parts = inputs, place.xp.broadcast_to(targets[..., None], taken.shape), taken
    return Data(*map(as_tensor, parts))


def fit_data(
    loss: SquaredError, finite: bool, ends: tuple[int, int], pace: Pace
) -> tuple[Data, Pace]:
    """For a network with `ends` inputs and outputs. A table is a single batch."""
    if finite:
        return table_data(loss, ends), pace._replace(batch_size=ends[0])
    return sample_data(loss, ends[1], pace.batch_size), pace
