"""A table, from a file of any format, with what the file says of itself."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import Label, Labels
from rl_sweeps.curves.numbers import possible_marks, read_numbers
from rl_sweeps.curves.words import choices, plain

MAX_BYTES = 200 * 2**20
MAX_VALUES = 60_000_000
"""For formats that compress."""
TEXT = pd.ArrowDtype(pa.string())
Rows = slice | Ints
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_CANONICAL_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0|\.[0-9]*[1-9])?(e-[0-9]+)?")


@dataclass(frozen=True)
class Hints:
    """What the file's format, or the tool that wrote it, tells."""

    x: str | None = None
    y: str | None = None
    seed: str | None = None
    """Where seeds are only places in this file, such as an array's rows."""
    by: tuple[str, ...] = ()
    """Columns that never tell seeds apart."""
    group: Labels = field(default_factory=dict)
    """The same, for the whole file."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """All seeds of one agent share these."""
    name: Path | None = None
    """What stands for the file's name, where that does not name the run."""
    counts_from_zero: bool = False
    """Whether x = 0 is the first thing logged, and not the time before it."""
    rows: Literal["episodes", "evaluations", None] = None
    notes: tuple[str, ...] = ()


def as_label(value: Any) -> Label:
    """Text such as 007 or 1.10 stays text."""
    if pd.isna(value):
        return None
    text = " ".join(_UNPRINTABLE.sub("", str(value)).split())
    if not _CANONICAL_NUMBER.fullmatch(text):
        return text
    return int(float(text)) if float(text).is_integer() else float(text)


def spelling(value: Label) -> Label:
    """The same for DQN and dqn."""
    return plain(value).rstrip(".") if isinstance(value, str) else value


@dataclass(frozen=True)
class Sheet:
    path: Path
    cells: pd.DataFrame
    """Each column holds NumPy numbers, or stripped `TEXT`. A blank is missing."""
    hints: Hints = field(default_factory=Hints)
    separator: str = ","
    unit: str = "row"
    """What the index counts, for messages."""

    @cached_property
    def names(self) -> list[str]:
        return [name for name in self.cells.columns if name]

    @cached_property
    def _by_plain_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self.names:
            found[plain(name)].append(name)
        return dict(found)

    def saying(self, *notes: str, **hints: Any) -> "Sheet":
        return replace(self, hints=replace(self.hints, notes=self.hints.notes + notes, **hints))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}: {problem}")

    def place(self, position: int) -> str:
        return f"{self.unit} {self.cells.index[position]}"

    def find(self, name: str) -> str | None:
        """The column of that name; or else the one that differs only in case and spaces."""
        alike = self._by_plain_name.get(plain(name), [])
        found = [n for n in alike if n == name] or alike
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are named '{name}'")
        return found[0] if found else None

    def column(self, name: str, option: str) -> str:
        if (found := self.find(name)) is None:
            raise self.error(f"{option} {name} is no column. {choices(self.names)}")
        return found

    def labels(self, name: str) -> tuple[Ints, list[Label]]:
        """Each row's place among the column's values, and those values."""
        codes, values = pd.factorize(self.cells[name], use_na_sentinel=False)
        return codes.astype(np.int32), list(map(as_label, values.to_numpy()))

    def numbers(self, names: Sequence[str], decimal: str | None) -> dict[str, Floats]:
        """Blanks are NaN. One decimal mark must fit all of these columns."""
        columns = {name: self.cells[name] for name in names}
        readings = [
            {name: read_numbers(cells, mark) for name, cells in columns.items()}
            for mark in decimal or possible_marks(list(columns.values()), self.separator)
        ]
        misfits = [sum(np.isinf(values).sum() for values in one.values()) for one in readings]
        first, *others = (r for r, n in zip(readings, misfits, strict=True) if n == min(misfits))
        for name, values in first.items():
            if (wrong := np.isinf(values)).any():
                at = int(wrong.argmax())
                cell = columns[name].iloc[at]
                raise self.error(
                    f"{self.place(at)} has '{cell}' under '{name}', which is no number"
                )
            if others and not min(misfits) and (wrong := abs(values - others[0][name]) > 0).any():
                at = int(wrong.argmax())
                raise self.error(
                    f"'{columns[name].iloc[at]}' in {self.place(at)} could be {values[at]:g} or "
                    f"{others[0][name][at]:g}: give the decimal mark, as --decimal . or --decimal ,"
                )
        return first


def _as_cells(column: pd.Series) -> pd.Series:
    column = column.infer_objects()
    if column.dtype.kind in "iuf":
        return column if isinstance(column.dtype, np.dtype) else column.astype(float)
    if column.dtype == object or column.dtype.kind in "bcmM" or column.dtype == "category":
        column = column.astype(object).map(str, na_action="ignore").astype("string")
    text = column.astype(TEXT).str.strip()
    return text.mask(text.fillna("") == "")


def frame_as_sheet(frame: pd.DataFrame, path: Path = Path("DataFrame")) -> Sheet:
    """A named index counts as columns."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    columns = {index: _as_cells(frame.iloc[:, index]) for index in range(frame.shape[1])}
    cells = pd.DataFrame(columns, copy=False)
    cells.columns = [str(name).strip() for name in frame.columns]
    cells.index += 1
    return Sheet(path, cells)
