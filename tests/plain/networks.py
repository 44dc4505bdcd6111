"""The argmin of Eq. 5 with torch.nn, autograd and torch.optim, one seed at a time."""

from itertools import pairwise

import torch
from torch import nn

from rl_sweeps.networks.batches import sample_data
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.networks.q_network import QNetwork


def as_module(network, seed=0):
    """A torch.nn network that shares its weights with one seed of `network`."""
    layers = []
    for (into, out), weight, bias in zip(
        pairwise(network.sizes), network.weights, network.biases, strict=True
    ):
        linear = nn.Linear(into, out)
        linear.weight.data, linear.bias.data = weight[seed], bias[seed, :, 0]
        layers += linear, nn.ReLU()
    return nn.Sequential(*layers[:-1])


class PlainQNetwork(QNetwork):
    """It keeps the fresh weights, the pace and the constraints. For continuous envs."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.module = as_module(self.network)

    def fit(self, loss, share, checkpoint):
        states, actions, targets = loss
        x, a, y = (torch.tensor(part[0]) for part in (states, actions.astype(int), targets))
        steps, size, learning_rate = self._effort.pace(len(x), share)
        if share >= 1 and len(x) >= 64:
            self._revive(sample_data(SquaredError(*loss), self.limits.sizes[-1], size))
        constraint = self._constraint(steps if share >= 1 else None)
        rates = self.network.zeros_like()
        rates.flat.copy_(self._learning_rates(learning_rate))
        base_rates = [float(block.flatten()[0]) for block in rates.blocks]
        groups = [{"params": [parameter]} for parameter in self.module.parameters()]
        optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99))
        for step in range(steps):
            rows = torch.arange(step * size, (step + 1) * size) % len(x)
            if step == 0 and share >= 1:
                self.module[-1].bias.data -= self._residuals(x, a, y, rows).detach().mean()
            for group, rate in zip(optimiser.param_groups, base_rates, strict=True):
                group["lr"] = rate * min(10 * (step + 1) / steps, (1 - step / steps) / 0.9, 1)
            optimiser.zero_grad()
            (self._residuals(x, a, y, rows).square().mean() / 2).backward()
            optimiser.step()
            if self.limits.path_norm or step in getattr(constraint, "rounds", ()):
                for block, group in zip(rates.blocks, optimiser.param_groups, strict=True):
                    square = optimiser.state[group["params"][0]]["exp_avg_sq"]
                    spread = (square / (1 - 0.99 ** (step + 1))).sqrt() + 1e-8
                    block.copy_((group["lr"] / spread).view_as(block))
            if constraint:
                constraint.project(rates.flat)
            if self.limits.nonzeros:
                constraint.prune_if_due(step, rates.flat)

    def _residuals(self, x, a, y, rows):
        return self.module(x[rows]).gather(1, a[rows, None])[:, 0] - y[rows]

    @torch.no_grad()
    def predict(self, states):
        return self.module(torch.tensor(states, dtype=torch.float32)).numpy()
