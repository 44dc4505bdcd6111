"""The one place that chooses between the back ends: compiled kernels, or batched tensors.

The kernels serve a CPU. The tensors serve a GPU, and layers too wide for a CPU's cache.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

import torch

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.places import HOST, Array, Place
from rl_sweeps.networks.adam import Adam
from rl_sweeps.networks.batches import Data
from rl_sweeps.networks.compiled.descent import CompiledDescent
from rl_sweeps.networks.compiled.layers import CompiledOutputs
from rl_sweeps.networks.mlp import BatchedGradient, Parameters, tensor_outputs
from rl_sweeps.networks.path_norm import PathNormBall
from rl_sweeps.networks.probe import why_unusable
from rl_sweeps.networks.sparsity import SparseBox
from rl_sweeps.networks.tensor_descent import TensorDescent

# Past this the kernels outgrow the cache. They use one thread, so BLAS wins sooner with more.
COMPILED_MAX_WIDTH = 1024


class Descent(Protocol):
    def run(self, firsts: Array, factors: Array) -> None:
        """For the batch that starts at each of those rows: its gradient, Adam, and the constraint.

        `factors` has a row of `adam.step_factors` for each.
        """


class Outputs(Protocol):
    def __call__(self, inputs: Array, hot: int = -1) -> Array:
        """[seeds, n, outputs] at `inputs` [seeds, n, d]. An overflow gives NaN.

        The network may have more than d inputs. They are then 0, but for a 1 at number `hot`.
        """


def resolve_device(wanted: str) -> str:
    if wanted == "cpu":
        return "cpu"
    if (reason := why_unusable()) and wanted == "cuda":
        raise InputError(
            f"this job is to run on a GPU, and finds none that works ({reason}). "
            "Install a build of torch for your GPU and driver, or set device=cpu"
        )
    return "cpu" if reason else "cuda"


def describe_gpu() -> str:
    gpu = torch.cuda.get_device_properties(resolve_device("cuda"))
    return f"{gpu.name} with {gpu.total_memory / 2**30:.0f} GB, torch {torch.__version__}"


def peak_bytes() -> int:
    """The most that torch has held on the GPU since the last call."""
    if not torch.cuda.is_available():
        return 0
    peak = torch.cuda.max_memory_reserved()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    return peak


@contextmanager
def one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def uses_graphs(place: Place) -> bool:
    return place != HOST and place.device.type == "cuda"


def _is_compiled(network: Parameters, one_hot: bool) -> bool:
    limit = COMPILED_MAX_WIDTH if torch.get_num_threads() == 1 else COMPILED_MAX_WIDTH // 4
    return network.place == HOST and max(network.sizes[one_hot:]) <= limit


def descent(
    network: Parameters,
    data: Data,
    batch_size: int,
    optimiser: Adam,
    constraint: PathNormBall | SparseBox | None = None,
) -> Descent:
    if _is_compiled(network, data.inputs is None):
        return CompiledDescent(network, data, batch_size, optimiser, constraint)
    project = constraint.project if constraint else None
    gradient = BatchedGradient(network, data, batch_size)
    return TensorDescent(gradient, optimiser, project, uses_graphs(network.place))


def outputs(network: Parameters) -> Outputs:
    if _is_compiled(network, one_hot=False):
        return CompiledOutputs(network)
    return partial(tensor_outputs, network)


@contextmanager
def training() -> Iterator[None]:
    """Adam's moments for idle weights decay into denormals, which slow a CPU many times over."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
