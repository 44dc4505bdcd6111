"""Random streams: one per seed and purpose, so that no draw depends on packing or order."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

Generators = Sequence[np.random.Generator]


class Purpose(IntEnum):
    INSTANCE = 0
    TRANSITIONS = 1
    ACTIONS = 2
    AGENT = 3
    TAPES = 4


def stream(seed: int, purpose: Purpose) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(purpose),)))


def streams(seeds: Sequence[int], purpose: Purpose) -> Generators:
    return [stream(seed, purpose) for seed in seeds]
