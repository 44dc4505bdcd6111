"""Q_h from anything with scikit-learn's `fit` and `predict`: one for each seed and action."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rl_sweeps.agents.online.interface import OnlineTask
from rl_sweeps.agents.online.parts.regressor import OwnRegressor
from rl_sweeps.core.arrays import Floats, States, rows_by_seed
from rl_sweeps.core.checkpoint import Checkpoint, State
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.rng.draws import Draws


@contextmanager
def _numpy_seeded(seed: int) -> Iterator[None]:
    """An estimator whose `random_state` is None draws from NumPy's global generator."""
    before = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(before)  # noqa: NPY002


class Estimators:
    """A checkpoint holds their data and their seeds, and no pickle. They are fitted when asked."""

    def __init__(self, regressor: OwnRegressor, task: OnlineTask, draws: Draws) -> None:
        self._regressor, self._facts, self._draws = regressor, task.facts, draws
        shape = draws.seeds, task.T
        states = np.zeros(shape, int) if task.facts.finite else np.zeros((*shape, task.facts.d))
        self._data = states, np.zeros(shape, int), np.zeros(shape)
        self._seeds = np.zeros((draws.seeds, task.facts.actions), int)
        self._rows, self._fits = np.array(0), np.array(0)
        self._models: dict[int, list[list[Any]]] = {}
        """Those of the last fit, under its number."""

    def state(self) -> State:
        return *self._data, self._seeds, self._rows, self._fits

    def fit(self, loss: SquaredError, share: float, checkpoint: Checkpoint) -> None:
        self._rows[...], self._fits[...] = loss.actions.shape[1], self._fits + 1
        for kept, part in zip(self._data, loss, strict=True):
            kept[:, : self._rows] = part
        self._seeds[...] = self._draws.integers(2**32, self._facts.actions)

    def _features(self, states: States) -> Floats:
        if self._facts.finite:
            return np.asarray(states[:, None] == np.arange(self._facts.d), float)
        return states.astype(float)

    def _fitted(self, seed: int, action: int) -> Any:
        """With few rows it is their mean, since many estimators refuse so few."""
        states, actions, targets = (part[seed, : self._rows] for part in self._data)
        states, targets = states[actions == action], targets[actions == action]
        if len(targets) < self._regressor.min_rows:
            return float(targets.mean()) if len(targets) else 0.0
        with _numpy_seeded(self._seeds[seed, action]):
            model = self._regressor.make()
            model.fit(self._features(states), targets)
        return model

    def predict(self, states: States) -> Floats:
        seeds, actions = self._seeds.shape
        if (fit := int(self._fits)) not in self._models:
            self._models = {
                fit: [[self._fitted(s, a) for a in range(actions)] for s in range(seeds)]
            }
        finite = self._facts.finite
        at = np.tile(np.arange(self._facts.d), (seeds, 1)) if finite else states
        values = np.empty((*at.shape[:2], actions))
        for seed, models in enumerate(self._models[fit]):
            for action, model in enumerate(models):
                is_mean = isinstance(model, float)
                own = model if is_mean else np.ravel(model.predict(self._features(at[seed])))
                values[seed, :, action] = own
        values[~np.isfinite(values)] = np.nan  # Clipping would pass an overflow off as H.
        return rows_by_seed(values, states) if finite else values
