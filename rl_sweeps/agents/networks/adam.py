"""Adam on one flat buffer, which also tells each weight's step size."""

import math

import torch
from torch import Tensor

BETA1, BETA2, EPSILON = 0.9, 0.99, 1e-8
_WARM_UP = 0.1


def rate_schedule(step: int, steps: int) -> float:
    """Rises linearly, which protects a warm start, then falls linearly to zero."""
    return min((step + 1) / (_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP), 1.0)


class Adam:
    def __init__(self, parameters: Tensor, learning_rates: Tensor) -> None:
        self._parameters, self._learning_rates = parameters, learning_rates
        self._mean, self._square = torch.zeros_like(parameters), torch.zeros_like(parameters)
        self.state = self._mean, self._square
        self.step_sizes = torch.zeros_like(parameters)
        """What the last step multiplied the mean gradient by."""

    def step(self, gradient: Tensor, step: int, rate: float) -> None:
        """Step number `step`, from 0, at `rate` times the learning rates."""
        correction = math.sqrt(1 - BETA2 ** (step + 1))
        self._mean.lerp_(gradient, 1 - BETA1)
        self._square.mul_(BETA2).addcmul_(gradient, gradient, value=1 - BETA2)
        # On a CPU this is several times faster than torch's own square root.
        sizes = torch.rsqrt(self._square, out=self.step_sizes).reciprocal_()
        sizes.add_(EPSILON * correction)
        torch.div(self._learning_rates, sizes, out=sizes).mul_(rate * correction)
        self._parameters.addcmul_(self._mean, sizes, value=-1 / (1 - BETA1 ** (step + 1)))
