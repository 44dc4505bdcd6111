"""Chooses the device that a process trains on."""

import torch

from rl_sweeps.core.errors import InputError


def resolve_device(wanted: str) -> str:
    available = wanted != "cpu" and torch.cuda.is_available()
    if wanted == "cuda" and not available:
        raise InputError(
            f"this job is to run on a GPU, but torch {torch.__version__} finds none. "
            "Install a CUDA build of torch, or set device=cpu"
        )
    return "cuda" if available else "cpu"
