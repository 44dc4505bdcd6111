"""Chooses the device that a process trains on, and the code that suits it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from rl_sweeps.agents.networks.batches import Data, as_tensor
from rl_sweeps.agents.networks.fused import FusedGradient, fused_outputs
from rl_sweeps.agents.networks.mlp import BatchedGradient, Parameters, forward
from rl_sweeps.core.arrays import Floats
from rl_sweeps.core.errors import InputError

# Past this the fused kernels outgrow the cache. They use one thread, so BLAS wins sooner with more.
FUSED_MAX_WIDTH = 1024
PREDICTION_ROWS = 1024


def resolve_device(wanted: str) -> str:
    available = wanted != "cpu" and torch.cuda.is_available()
    if wanted == "cuda" and not available:
        raise InputError(
            f"this job is to run on a GPU, but torch {torch.__version__} finds none. "
            "Install a CUDA build of torch, or set device=cpu"
        )
    return "cuda" if available else "cpu"


def _suits_fused(network: Parameters, one_hot: bool) -> bool:
    limit = FUSED_MAX_WIDTH if torch.get_num_threads() == 1 else FUSED_MAX_WIDTH // 4
    return network.flat.is_cpu and max(network.sizes[one_hot:]) <= limit


def gradient_for(
    network: Parameters, data: Data, batch_size: int
) -> FusedGradient | BatchedGradient:
    if _suits_fused(network, data.inputs is None):
        return FusedGradient(network, data, batch_size)
    return BatchedGradient(network, data)


def outputs(network: Parameters, inputs: Floats | None) -> Floats:
    """[seeds, n, outputs] at `inputs` [seeds, n, d], or at every one-hot vector."""
    if inputs is None:
        values = forward(network, None)[-1].mT.cpu().numpy()
    elif _suits_fused(network, one_hot=False):
        values = fused_outputs(network, inputs)
    else:
        parts = np.split(inputs, range(PREDICTION_ROWS, inputs.shape[1], PREDICTION_ROWS), axis=1)
        tensors = (forward(network, as_tensor(p, network.flat.device).mT)[-1] for p in parts)
        values = torch.cat(list(tensors), dim=2).mT.cpu().numpy()
    # Clipping would pass an overflow off as a value of H.
    return np.where(np.isfinite(values), values, np.float32("nan"))


@contextmanager
def training() -> Iterator[None]:
    """Adam's moments for idle weights decay into denormals, which slow a CPU many times over."""
    torch.set_flush_denormal(True)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_flush_denormal(False)
