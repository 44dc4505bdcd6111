"""Reads a table of our own runs, which is runs.csv or a DataFrame of `api`, a cell at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.claims import CLAIMS, Carried, Placement, Standing
from rl_sweeps.core.keys import BUDGET_KEYS, TRIAL, is_setting
from rl_sweeps.core.measures import PACKAGED_MEASURES
from rl_sweeps.core.records import SUBJECTS, Label, Labels
from rl_sweeps.curves.query import FILE, FOLDER, Query
from rl_sweeps.curves.sheet import Sheet, frame_as_sheet, spelling
from rl_sweeps.curves.words import plain

# How spreadsheets write what the sweep wrote as True, 0.25 or 1e-05.
_FLAGS = {"true": True, "false": False}
_RESAVED_NUMBER = re.compile(r"-?[0-9]+(,[0-9]+|([.,][0-9]+)?[eE][+-]?[0-9]{1,2})")
_DEFUSED = re.compile(r"^'(?=[=+\-@])")


@dataclass(frozen=True)
class CellRows:
    keys: Labels
    """Its value in each column that says what was run."""
    units: Ints
    """What counts as a seed, for each row: the seed, or the value of --seed."""
    seeds: Ints
    is_done: Any
    has_failures: bool
    values: dict[str, Floats]
    standing: Standing
    carried: list[Carried]
    """Its distinct claims."""

    def of_command(self, own: Placement, every: Sequence[Placement]) -> Self:
        """Without the seeds that only other commands gave it."""

        def within(places: Sequence[Placement]) -> Any:
            ranges = np.array([ends for at in places for ends in at.seed_ranges]).reshape(-1, 2, 1)
            return ((ranges[:, 0] <= self.seeds) & (self.seeds < ranges[:, 1])).any(axis=0)

        kept = within([own]) | ~within(every)
        return replace(
            self,
            units=self.units[kept],
            seeds=self.seeds[kept],
            is_done=self.is_done[kept],
            values={name: values[kept] for name, values in self.values.items()},
        )


def is_own(sheet: Sheet) -> bool:
    names = set(map(plain, sheet.names))
    has_subject = {"agent", "env"} <= names or TRIAL in names
    return has_subject and "seed" in names and (CLAIMS in names or {"status", "seconds"} <= names)


def sheet_of_frame(frame: pd.DataFrame, query: Query) -> Sheet:
    """A frame of `api` repeats its claims and every setting on each row, which is slow to read."""
    if CLAIMS not in frame:
        return frame_as_sheet(frame)
    named = {query.x, query.seed, *query.by, *query.worst, *query.best, *swept(list(frame))}
    settings = (key for key in map(str, frame) if is_setting(key) and key not in named)
    idle = [key for key in settings if frame[key].nunique(dropna=False) == 1]
    sheet = frame_as_sheet(frame.drop(columns=[CLAIMS, *idle]))
    sheet.cells[CLAIMS] = pd.Categorical(frame[CLAIMS])
    return sheet


def swept(names: Sequence[Any]) -> list[str]:
    """The columns that the sweep itself went by."""
    spelt = [plain(str(name)) for name in names]
    if not {"status", "seconds"} <= {*spelt}:
        return []
    return list(names[spelt.index("status") + 1 : spelt.index("seconds")])


def _as_written(value: Label, separator: str) -> Label:
    if not isinstance(value, str):
        return value
    if _RESAVED_NUMBER.fullmatch(value) and (separator != "," or "," not in value):
        number = float(value.replace(",", "."))
        return int(number) if number.is_integer() else number
    return _FLAGS.get(value.lower(), _DEFUSED.sub("", value))


def _coded(sheet: Sheet, column: str | None) -> tuple[Ints, list[Label]]:
    """Each row's place among the column's values, and those values.

    DQN and dqn are one, unless a sweep has vouched for the table, and may have run both.
    """
    if column is None:
        return np.zeros(len(sheet.cells), np.int32), [None]
    codes, values = sheet.labels(column)
    values = [_as_written(value, sheet.separator) for value in values]
    spelt = [v if sheet.find(CLAIMS) else spelling(v) for v in values]
    first = {value: index for index, value in reversed(list(enumerate(spelt)))}
    return np.array([first[value] for value in spelt], np.int32)[codes], values


def _key_columns(sheet: Sheet, query: Query, unit: str) -> list[str]:
    asked = [sheet.column(name, "--by") for name in query.by if name not in (FILE, FOLDER)]
    keys = [*SUBJECTS, *swept(sheet.names), *filter(is_setting, sheet.names), *asked, *BUDGET_KEYS]
    return [key for key in dict.fromkeys(keys) if key in sheet.names and key != unit]


def _groups(sheet: Sheet, coded: dict[str, tuple[Ints, list[Label]]]) -> list[Ints]:
    if TRIAL in coded:  # A trial has no budget, and may give its measures such names.
        codes, values = coded[TRIAL]
        is_trial = np.array([value is not None for value in values])[codes]
        for key in coded.keys() & {*BUDGET_KEYS}:
            codes, values = coded[key]
            coded[key] = np.where(is_trial, len(values), codes), [*values, None]
    table = pd.DataFrame({key: codes for key, (codes, _) in coded.items()})
    return sorted(table.groupby(list(coded)).indices.values(), key=lambda rows: rows[0])


@lru_cache(maxsize=2**14)
def _parsed(text: str) -> Carried:
    return Carried.model_validate_json(text)


def _carried(sheet: Sheet) -> tuple[Ints, list[Carried]]:
    """Each row's place among the distinct claims, or -1."""
    if (column := sheet.find(CLAIMS)) is None:
        return np.full(len(sheet.cells), -1), []
    codes, texts = pd.factorize(sheet.cells[column])
    try:
        return codes, list(map(_parsed, texts))
    except ValueError:
        raise sheet.error(f"its column '{column}' is damaged: drop it, or write it anew") from None


def respelt(sheet: Sheet) -> Sheet:
    """With its columns named as the sweep named them, whatever letter case they were saved in."""
    names = [*SUBJECTS, *BUDGET_KEYS, *PACKAGED_MEASURES]
    for carried in _carried(sheet)[1]:
        names += (key for at in carried.positions for key in (*at.axes, *at.over, *at.ties))
        names += (measure.name for measure in carried.measures)
    names = list(dict.fromkeys(names))
    known = {plain(name): name for name in names if name not in sheet.names}
    wrong = (name for name in sheet.names if name not in names and plain(name) in known)
    return replace(sheet, cells=sheet.cells.rename(columns={n: known[plain(n)] for n in wrong}))


def read_cells(sheet: Sheet, query: Query, names: dict[Label, int]) -> Iterator[CellRows]:
    """`names` numbers the seeds that are no whole numbers, alike in every sheet."""
    assert query.x and query.y
    unit, x = sheet.column(query.seed or "seed", "--seed"), sheet.find(query.x)
    columns, y = _key_columns(sheet, query, unit), sheet.find(query.y)
    if x and x in (y, unit):
        raise sheet.error(f"'{x}' cannot be both --x and {'--y' if x == y else '--seed'}")
    coded = {key: _coded(sheet, key) for key in columns if key != y}
    if x:
        codes, numbers = pd.factorize(sheet.numbers([x], query.decimal)[x], use_na_sentinel=False)
        labels = [None if np.isnan(n) else int(n) if n % 1 == 0 else float(n) for n in numbers]
        coded[x] = codes, [*labels]

    def numbered(column: str) -> Ints:
        codes, values = _coded(sheet, column)
        own = [v if type(v) is int else names.setdefault(v, -1 - len(names)) for v in values]
        return np.array(own, np.int64)[codes]

    claim_codes, claims = _carried(sheet)
    wanted = {query.y, "stuck_regret", "epsilon", *PACKAGED_MEASURES}
    wanted |= {measure.name for carried in claims for measure in carried.measures}
    found = {name: column for name in wanted if (column := sheet.find(name))}
    numbers = sheet.numbers(list(dict.fromkeys(found.values())), query.decimal)
    seeds, units = numbered(sheet.column("seed", "")), numbered(unit)
    codes, states = _coded(sheet, sheet.find("status"))
    status = np.array([plain(str(state or "done")) for state in states])
    is_done, is_failed = (status == "done")[codes], (status == "failed")[codes]
    marks = {name: _coded(sheet, sheet.find(name)) for name in Standing.model_fields}
    of_path = {FILE: str(sheet.path), FOLDER: str(sheet.path.parent)}
    paths = {name: of_path[name] for name in query.by if name in of_path}
    for rows in _groups(sheet, coded):
        said = {name: str(texts[codes[rows[0]]] or "") for name, (codes, texts) in marks.items()}
        yield CellRows(
            {key: values[codes[rows[0]]] for key, (codes, values) in coded.items()} | paths,
            units[rows],
            seeds[rows],
            is_done[rows],
            bool(is_failed[rows].any()),
            {name: np.asarray(numbers[column][rows], float) for name, column in found.items()},
            Standing(**said),
            [claims[code] for code in np.unique(claim_codes[rows]) if code >= 0],
        )


def joined(parts: Sequence[CellRows]) -> CellRows:
    """The rows of one cell, from several files."""
    if len(parts) == 1:
        return parts[0]
    names = set.intersection(*({*part.values} for part in parts))
    return replace(
        parts[0],
        units=np.concatenate([part.units for part in parts]),
        seeds=np.concatenate([part.seeds for part in parts]),
        is_done=np.concatenate([part.is_done for part in parts]),
        has_failures=any(part.has_failures for part in parts),
        values={name: np.concatenate([part.values[name] for part in parts]) for name in names},
        standing=max((part.standing for part in parts), key=lambda one: not one.is_current),
        carried=[carried for part in parts for carried in part.carried],
    )
