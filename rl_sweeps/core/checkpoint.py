"""Loops that can be saved between two iterations and picked up again.

    for step in checkpoint.loop(steps, weights, rng):
        ...  # changes `weights` in place and draws from `rng`

A snapshot holds the index and state of every loop in progress. To resume, the same code runs from
the top: each loop that was in progress overwrites the state of itself and of the loops around it,
then starts at its saved index. Three rules make that exact:

- State is changed in place. It is NumPy arrays, NumPy generators and torch tensors.
- The code between the start of an iteration and an inner loop runs again on resuming, so whatever
  it computes from state that has since changed must be listed as state of the inner loop.
- An iteration holds at most one inner loop.
"""

import json
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rl_sweeps.core.places import to_host

State = Sequence[Any]
Snapshot = Mapping[str, Any]


@dataclass
class _Frame:
    index: int
    state: State


def _export(item: Any) -> Any:
    if isinstance(item, np.random.Generator):
        return np.array(json.dumps(item.bit_generator.state))
    return to_host(item)


def _overwrite(item: Any, saved: Any) -> None:
    if isinstance(item, np.random.Generator):
        item.bit_generator.state = json.loads(saved.item())
    elif isinstance(item, np.ndarray):
        item[...] = saved
    else:
        item.copy_(item.new_tensor(saved))


class Checkpoint:
    """Calls `at_safe_point` before each iteration. With no arguments, loops simply run."""

    def __init__(
        self,
        resume_from: Snapshot | None = None,
        at_safe_point: Callable[["Checkpoint"], None] = lambda checkpoint: None,
    ) -> None:
        self._saved = resume_from
        self._at_safe_point = at_safe_point
        self._frames: list[_Frame] = []
        self._outer: tuple[Any, ...] = ()
        self.complete = True
        """False if the run has state that no loop lists. It can then stop, but not be saved."""
        self.share: Callable[[], float] = lambda: 0.0
        """Roughly how much of the run's time has passed, if the run can tell."""

    @property
    def index(self) -> int:
        """Of the outermost loop in progress."""
        return self._frames[0].index

    def unsaved(self) -> "Checkpoint":
        """For other work in this one's place, which can be stopped but starts over."""
        other = Checkpoint(None, self._at_safe_point)
        other.complete = False
        return other

    def also_keep(self, *state: Any) -> None:
        """State of the run as a whole. Name it before any loop starts."""
        self._outer += state

    def loop(self, count: int, *state: Any) -> Generator[int, None, None]:
        frame = _Frame(0, state if self._frames else (*self._outer, *state))
        self._frames.append(frame)
        try:
            if self._saved is not None:
                self._resume(self._saved)
            for frame.index in range(frame.index, count):  # noqa: B020
                if self._saved is None:
                    self._at_safe_point(self)
                yield frame.index
        finally:
            self._frames = [other for other in self._frames if other is not frame]

    def _resume(self, saved: Snapshot) -> None:
        for depth, frame in enumerate(self._frames):
            frame.index = int(saved["indices"][depth])
            for position, item in enumerate(frame.state):
                _overwrite(item, saved[f"{depth}.{position}"])
        if len(self._frames) == len(saved["indices"]):
            self._saved = None

    def snapshot(self) -> Snapshot:
        """Plain arrays that share memory with the state: write or copy them at once."""
        arrays = {
            f"{depth}.{position}": _export(item)
            for depth, frame in enumerate(self._frames)
            for position, item in enumerate(frame.state)
        }
        return {"indices": np.array([frame.index for frame in self._frames]), **arrays}
