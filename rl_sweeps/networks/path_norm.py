"""The constraint of Eq. 3: (1/m) sum_k |b_k| (|w_k|_1 + |c_k|) <= B, kept at every step.

The output weights store b / m, and the output bias is the unit with w = 0 and c = 1. A unit has
one b_k per action, and |b_k| is their Euclidean length, so each action's own network is within B.
"""

import torch
from torch import Tensor

from rl_sweeps.networks.mlp import Parameters

TINY = 1e-12
# A unit counts as idle if it carries less than this share of the mean unit's path norm.
_IDLE_SHARE = 0.2


def _total(x: Tensor) -> Tensor:
    return x.sum(dim=(1, 2), keepdim=True)


def _length(x: Tensor) -> Tensor:
    return x.square().sum(dim=1, keepdim=True).sqrt_()


def path_factors(network: Parameters) -> tuple[Tensor, Tensor]:
    """|w_k|_1 + |c_k| and |b_k|, each [seeds, units, 1]."""
    inner = network.weights[0].abs().sum(dim=2, keepdim=True).add_(network.biases[0].abs())
    return inner, _length(network.weights[1]).mT


def path_norm(network: Parameters) -> Tensor:
    """[seeds, 1, 1]."""
    inner, outer = path_factors(network)
    return _total(inner.mul_(outer)).add_(_length(network.biases[1]))


def idle_units(network: Parameters) -> Tensor:
    """[seeds, units, 1]. The constraint switches units off, and no gradient brings one back."""
    inner, outer = path_factors(network)
    mass = inner * outer
    return mass <= _IDLE_SHARE * mass.mean(dim=1, keepdim=True)


class PathNormBall:
    """Projects onto the ball in Adam's own metric, so that fixed points are constrained minima.

    Scaling the network down would also satisfy the bound, but would stop short of the argmin
    whenever the bound is tight. The projection soft-thresholds each weight by a Lagrange
    multiplier, which one Newton step per training step keeps up to date.
    """

    def __init__(self, network: Parameters, radii: Tensor) -> None:
        self._network, self.radii = network, radii
        self.multiplier = network.flat.new_zeros(network.seeds, 1, 1)
        self._slope, self._threshold = network.zeros_like(), network.zeros_like()
        self.state: tuple[Tensor, ...] = (self.multiplier,)

    def project(self, step_sizes: Tensor) -> None:
        network, slope, threshold = self._network, self._slope, self._threshold
        output, constant = network.weights[1], network.biases[1]
        inner, outer = path_factors(network)
        slope.weights[0].copy_(outer)
        slope.biases[0].copy_(outer)
        torch.mul(output.abs(), inner.div_(outer.add(TINY)).mT, out=slope.weights[1])
        torch.div(constant.abs(), _length(constant).add_(TINY), out=slope.biases[1])

        torch.mul(slope.flat, step_sizes, out=threshold.flat)
        slope.flat.mul_(threshold.flat)
        threshold.flat.mul_(self.multiplier[:, 0])
        network.flat.sub_(network.flat.clamp(-threshold.flat, threshold.flat))

        norm = path_norm(network)
        slope.flat.mul_(network.flat.sign().abs_())
        response = slope.flat.sum(dim=1)[:, None, None]
        self.multiplier.addcdiv_(norm - self.radii, response.add_(TINY)).clamp_(min=0)
        # What the multiplier has not caught up with yet is scaled away.
        excess = norm.div_(self.radii).clamp_(min=1)
        output.div_(excess)
        constant.div_(excess)
