"""Runs in bulk. A sweep can have a million, so they are held by cell and never one by one."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.cell import Cell
from rl_sweeps.core.records import Record

RunKey = tuple[str, int]
"""A cell's id and a seed."""
RUN_COLUMNS = (
    "seed",
    "status",
    "seconds",
    "stuck_regret",
    "stale",
    "unchecked",
    "accepted",
    "claims",
)
"""Those of runs.csv that are neither settings nor measures."""


class Failure(Record):
    cause: str
    traceback: str = ""
    log: str = ""
    """The job's log, relative to the sweep's folder."""


Failures = dict[RunKey, Failure]


class RunSet:
    def __init__(self, parts: Iterable[tuple[str, Collection[int]]] = ()) -> None:
        self.by_cell: dict[str, set[int]] = {}
        for cell_id, seeds in parts:
            self.add(cell_id, seeds)

    @classmethod
    def of_cells(cls, cells: Iterable[Cell]) -> Self:
        return cls((cell.id, cell.seeds) for cell in cells)

    @classmethod
    def of_keys(cls, keys: Iterable[RunKey]) -> Self:
        return cls((cell_id, [seed]) for cell_id, seed in keys)

    def add(self, cell_id: str, seeds: Collection[int]) -> None:
        if seeds:
            self.by_cell.setdefault(cell_id, set()).update(seeds)

    def update(self, other: "RunSet") -> None:
        for cell_id, seeds in other.by_cell.items():
            self.add(cell_id, seeds)

    def seeds(self, cell_id: str) -> set[int]:
        return self.by_cell.get(cell_id, set())

    def __len__(self) -> int:
        return sum(map(len, self.by_cell.values()))

    def __iter__(self) -> Iterator[RunKey]:
        return ((cell_id, seed) for cell_id, seeds in self.by_cell.items() for seed in seeds)

    def __contains__(self, key: RunKey) -> bool:
        return key[1] in self.seeds(key[0])

    def __or__(self, other: "RunSet") -> "RunSet":
        return RunSet([*self.by_cell.items(), *other.by_cell.items()])

    def __and__(self, other: "RunSet") -> "RunSet":
        return RunSet((cell, seeds & other.seeds(cell)) for cell, seeds in self.by_cell.items())

    def __sub__(self, other: "RunSet") -> "RunSet":
        return RunSet((cell, seeds - other.seeds(cell)) for cell, seeds in self.by_cell.items())


def padded(rows: Sequence[Sequence[float]]) -> Floats:
    """Rows as one array, in which the shorter ones end in NaN."""
    table = np.full((len(rows), max(map(len, rows), default=0)), np.nan)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table


@dataclass(frozen=True)
class Runs:
    """Finished runs of one cell, by increasing seed. NaN stands for what a run does not have."""

    seeds: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    seconds: Floats = field(default_factory=lambda: np.zeros(0))
    """Each one's share of its batch's time."""
    measures: dict[str, Floats] = field(default_factory=dict)
    curves: dict[str, Floats] = field(default_factory=dict)
    """Each is [seeds, points]. The first is the x axis."""

    @classmethod
    def joined(cls, parts: Sequence["Runs"], wanted: Iterable[int]) -> "Runs":
        """The `wanted` seeds, each from the first part that has it."""
        if not parts:
            return cls()
        seeds, rows = np.unique(np.concatenate([part.seeds for part in parts]), return_index=True)
        kept = np.isin(seeds, list(wanted))

        def column(pieces: list[Floats | None]) -> Floats:
            shape = max(piece.shape[1:] for piece in pieces if piece is not None)
            blocks = [np.full((len(part.seeds), *shape), np.nan) for part in parts]
            for block, piece in zip(blocks, pieces, strict=True):
                if piece is not None:
                    block[tuple(map(slice, piece.shape))] = piece
            return np.concatenate(blocks)[rows[kept]]

        measures = dict.fromkeys(name for part in parts for name in part.measures)
        curves = dict.fromkeys(name for part in parts for name in part.curves)
        return cls(
            seeds[kept],
            column([part.seconds for part in parts]),
            {name: column([part.measures.get(name) for part in parts]) for name in measures},
            {name: column([part.curves.get(name) for part in parts]) for name in curves},
        )

    def measure(self, name: str, seeds: Ints) -> Floats:
        """Of some of its seeds."""
        if name not in self.measures:
            return np.full(len(seeds), np.nan)
        return self.measures[name][self.seeds.searchsorted(seeds)]

    def curve(self, row: int) -> dict[str, Floats]:
        return {name: table[row][~np.isnan(table[row])] for name, table in self.curves.items()}

    def mean_curve(self) -> dict[str, Floats]:
        """At the first run's points. Runs that have others are interpolated."""
        if not (self.curves and len(self.seeds)):
            return {}
        (x_name, x), *_ = self.curve(0).items()
        all_x, mean = self.curves[x_name], {}
        others = np.flatnonzero((np.nan_to_num(all_x) != np.nan_to_num(all_x[0])).any(axis=1))
        for name, table in self.curves.items():
            values = table[:, : len(x)].copy()
            for row in others.tolist():
                own = self.curve(row)
                values[row] = np.interp(x, own[x_name], own[name]) if len(own[name]) else np.nan
            mean[name] = values.mean(axis=0)
        return mean | {x_name: x}
