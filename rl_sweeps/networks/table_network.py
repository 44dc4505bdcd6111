"""Q_h on a finite env, fitted to counts, for seeds that each refit by their own clock.

No function has a lower loss than the table of mean targets. So a fit first solves for the last
layer by least squares, and if that gives the table, it is the argmin. Otherwise Adam trains all
layers, and the last is solved for again.
"""

import numpy as np
import torch

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.networks.batches import Data, as_tensor, filled_in
from rl_sweeps.networks.compiled.last_layer import Features, solve_last_layer
from rl_sweeps.networks.function_class import MOST_TABLE_EPISODES, Effort, FunctionClass
from rl_sweeps.networks.mlp import Parameters, forward
from rl_sweeps.networks.path_norm import path_factors
from rl_sweeps.networks.q_network import QNetwork
from rl_sweeps.rng.draws import Draws

# A value is as good as its target within this over the root of its count: far under the noise.
_NEAR = 0.03
_ROUNDING = 1e-6
# Features are in single precision, so weaker directions are mostly rounding.
_WEAKEST_DIRECTION = 1e-4
# Without some weight of its own, a rare pair would lose its units to the pruning.
_EVEN_SHARE = 0.01

Table = tuple[Floats, Floats]
"""Targets and their counts, each [seeds, states, actions]."""


class TableNetwork:
    def __init__(self, limits: FunctionClass, effort: Effort, draws: Draws) -> None:
        self._q, self._effort = QNetwork(limits, effort, True, draws), effort
        (states, *_, units, actions), seeds = limits.sizes, draws.seeds
        rank, columns = min(states, units + 1), units + 1
        shapes = (states, columns), (actions, rank, columns), (actions, states, rank), (columns,)
        self._features = Features(*(np.zeros((seeds, *shape)) for shape in shapes))
        radii = np.resize(np.array(limits.path_norm or np.inf, float), seeds)
        self._limits = radii, float(limits.weight_bound or np.inf)
        self._trained_at, self._pruned_at = np.zeros((2, seeds))
        """The episodes of its last fit by Adam, and of its last full one."""
        self._level = np.ones(seeds)
        """Its fits take the steps of this many episodes."""
        if limits.nonzeros is None:  # A sparse one is in its class only once it is pruned.
            self._read_features(self._q.network, np.arange(seeds))

    def state(self) -> State:
        return *self._q.state(), *self._features, self._trained_at, self._pruned_at, self._level

    def _read_features(self, network: Parameters, seeds: Ints) -> None:
        """`network` has those seeds alone."""
        hidden, last = forward(network, None)[-2].mT.double(), network.weights[-1]
        values = torch.nn.functional.pad(hidden.nan_to_num(0, 0, 0), (0, 1), value=1.0)
        is_free = (last != 0) | (self._q.limits.nonzeros is None)
        is_free = torch.nn.functional.pad(is_free, (0, 1), value=True)[:, :, None]
        left, sizes, right = torch.linalg.svd(values[:, None] * is_free, full_matrices=False)
        sizes = sizes * (sizes > _WEAKEST_DIRECTION * sizes[..., :1])
        largest = sizes[..., None, :1]
        self._features.values[seeds] = values
        self._features.directions[seeds] = right * is_free / largest
        self._features.effects[seeds] = left * sizes[..., None, :] / largest
        if self._q.limits.path_norm is not None:
            inner = path_factors(network)[0][..., 0]
            self._features.path_costs[seeds] = torch.nn.functional.pad(inner, (0, 1), value=1.0)

    def _solve(self, q: Floats, table: Table, seeds: Ints) -> Ints:
        """Returns those whose values are not yet the table's."""
        networks, (targets, counts) = self._q.network.flat.numpy(), table
        solve_last_layer(q, networks, self._features, table, self._limits, seeds)
        misses = np.where(counts[seeds] > 0, np.abs(q[seeds] - targets[seeds]), np.nan)
        # So that rounding decides no tie.
        q[seeds] = np.where(misses < _ROUNDING, targets[seeds], q[seeds])
        is_far = (misses - _ROUNDING) * np.sqrt(counts[seeds]) > _NEAR
        return np.asarray(seeds[is_far.any(axis=(1, 2))])

    def _train(self, table: Table, seeds: Ints, n: int, share: float) -> None:
        targets, counts = table
        weights = sum(
            part * of / of.sum(axis=(1, 2), keepdims=True)
            for part, of in ((1 - _EVEN_SHARE, counts[seeds]), (_EVEN_SHARE, counts[seeds] > 0))
        )
        data = Data(None, as_tensor(targets[seeds]), as_tensor(weights))
        pace = self._effort.pace(n, share)._replace(batch_size=targets.shape[1])
        with self._q.only(seeds) as some:
            some.descend(data, pace, share >= 1, Checkpoint(), revives=n > 1)
            self._read_features(some.network, seeds)

    def _train_in_groups(self, table: Table, seeds: Ints, shares: Floats) -> None:
        """Those with the same steps take them together."""
        levels = self._level[seeds]
        for level, share in dict.fromkeys(zip(levels.tolist(), shares.tolist(), strict=True)):
            self._train(table, seeds[(levels == level) & (shares == share)], int(level), share)

    def fit(
        self, q: Floats, means: Floats, counts: Floats, episodes: Floats, least_share: float = 0
    ) -> None:
        """It fills in `q` [seeds, states, actions] for the seeds that have any count.

        The last layer needs only features of full rank, which few steps may give. So a full fit
        starts short, and is made again with twice the steps until it has what its episodes allow.
        """
        table, is_due = filled_in(means, counts), counts.any(axis=(1, 2))
        seeds = self._solve(q, table, np.flatnonzero(is_due))
        if self._q.limits.nonzeros is not None:
            seeds = np.union1d(seeds, np.flatnonzero(is_due & (self._pruned_at == 0)))
        while len(seeds):
            now, most = episodes[seeds], np.minimum(episodes[seeds], MOST_TABLE_EPISODES)
            is_full = (now >= 2 * self._pruned_at[seeds]) | (4 * self._level[seeds] <= most)
            new = np.exp2(np.log2(1 - self._trained_at[seeds] / (now + 1)).round().clip(max=-1))
            self._level[seeds] *= np.where(4 * self._level[seeds] <= most, 4, 1)
            self._train_in_groups(table, seeds, np.where(is_full, 1, new).clip(least_share))
            self._trained_at[seeds], self._pruned_at[seeds[is_full]] = now, now[is_full]
            may_go_on = seeds[4 * self._level[seeds] <= most]
            seeds = np.intersect1d(self._solve(q, table, seeds), may_go_on)
