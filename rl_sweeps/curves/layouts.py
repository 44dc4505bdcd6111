"""Finds the curves in a sheet: a seed column, a file a seed, or a column a seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.records import Label, Labels
from rl_sweeps.curves import tools
from rl_sweeps.curves.columns import measure_columns, scale_column
from rl_sweeps.curves.pooling.settings import find_settings
from rl_sweeps.curves.query import BLOCK, FILE, FOLDER, RUN, Query
from rl_sweeps.curves.sheet import Rows, Sheet, as_label, spelling
from rl_sweeps.curves.words import choices, plain

_GROUP_MEAN = (
    "each column is W&B's mean of a group, which hides the spread between its seeds: export the "
    "runs ungrouped to get an interval"
)
_ROWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Curve:
    """One seed's rows in one sheet, in their own order. A blank x or y is NaN."""

    sheet: Sheet
    rows: Rows
    x: Floats
    y: Floats
    labels: Labels
    seed: str
    run: str
    """Its column's name for it, where a sheet has a column a run."""
    shares_file: bool
    """Whether something within the file tells it from other seeds."""
    settings: Labels
    """The other columns that never change along it."""
    is_group_mean: bool
    notes: tuple[str, ...]

    def place(self, index: int) -> str:
        position = np.arange(len(self.sheet.cells))[self.rows][index]
        return f"{self.sheet.path}: {self.sheet.place(position)}"


@dataclass(frozen=True)
class Curves:
    x: str | None
    y: str
    counts_from_zero: bool
    curves: list[Curve]


def _together(rows: Ints) -> Rows:
    """Rows that lie together need no copy."""
    return slice(int(rows[0]), int(rows[-1]) + 1) if rows[-1] - rows[0] < len(rows) else rows


def _split(sheet: Sheet, keys: Sequence[str]) -> list[tuple[Labels, Rows]]:
    """Each combination of values, with its rows."""
    if not keys:
        return [({}, slice(0, len(sheet.cells)))] if len(sheet.cells) else []
    found: dict[tuple[Label, ...], list[Ints]] = defaultdict(list)
    for start in range(0, len(sheet.cells), _ROWS_AT_ONCE):
        cells = sheet.cells[list(keys)].iloc[start : start + _ROWS_AT_ONCE]
        numbers = cells.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
        order, ends = numbers.argsort(kind="stable"), np.bincount(numbers).cumsum()
        values = cells.iloc[order[ends - 1]].itertuples(index=False)
        parts = np.split((order + start).astype(np.int32), ends[:-1])
        for value, rows in zip(values, parts, strict=True):
            found[tuple(map(as_label, value))].append(rows)
    return [
        (
            dict(zip(keys, value, strict=True)),
            _together(np.sort(np.concatenate(parts), kind="stable")),
        )
        for value, parts in found.items()
    ]


def _blocks(rows: Rows, x: Floats) -> Sequence[Rows]:
    positions = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
    return np.split(positions, np.flatnonzero(np.diff(x[rows]) <= 0) + 1)


def _file_labels(sheet: Sheet, query: Query, groups: Labels) -> Labels:
    """What --by asks for that is no column. `run` needs all the names, so it is filled in later."""
    known: Labels = {name: as_label(value) for name, value in sheet.hints.settings.items()}
    known |= {FILE: str(sheet.path), FOLDER: str(sheet.path.parent), RUN: None}
    known |= sheet.hints.group | groups
    spelt = {plain(name): name for name in known}
    asked = [name for name in query.by if not sheet.find(name)]
    if unknown := [name for name in asked if plain(name) not in spelt]:
        raise sheet.error(f"--by {unknown[0]} is no column. {choices([*sheet.names, *known])}")
    own = {} if query.pool else sheet.hints.group | groups
    return {spelt[plain(name)]: known[spelt[plain(name)]] for name in asked} | own


def _seed_source(sheet: Sheet, query: Query, is_wide: bool) -> str | None:
    """A column, or one of the names that stand in for one."""
    if is_wide and query.seed:
        raise sheet.error("each of its columns is a seed, so --seed has no use")
    if query.seed in (BLOCK, FILE, FOLDER):
        return sheet.find(query.seed) or query.seed
    if query.seed:
        return sheet.column(query.seed, "--seed")
    if is_wide:
        return None
    nested = [name for name in sheet.names if name.lower().endswith((".seed", "/seed"))]
    return sheet.hints.seed or sheet.find("seed") or (nested[0] if len(nested) == 1 else None)


def _of_column(
    sheet: Sheet, column: str, run: str, query: Query
) -> tuple[Labels, tuple[str, ...], bool]:
    """The labels and notes that hold in all of its rows, and whether it is a mean of seeds."""
    group = tools.group_of(run) if column != run else {}
    is_averaged, notes = tools.is_averaged(sheet, column), list(sheet.hints.notes)
    if is_averaged and query.optimal is not None and not group:
        raise sheet.error("its values are means of several rows or runs, so --optimal is refused")
    seeds = [key for key in group if key.lower().endswith("seed")]
    if is_group_mean := bool(group) and not (seeds or query.pool):
        notes.append(_GROUP_MEAN)
    elif is_averaged:
        notes.append("W&B averaged some values over rows or runs, since their MIN and MAX differ")
    group = {key: value for key, value in group.items() if key not in seeds}
    return _file_labels(sheet, query, group), tuple(notes), is_group_mean


def _seed_name(sheet: Sheet, source: str | None, values: Labels, index: int) -> str:
    """Empty for rows that have none. A place in one file is not the same seed as in another."""
    if source is None or (source != BLOCK and source not in values):
        return str(sheet.path.parent if source == FOLDER else sheet.path)
    value = values.get(source, index)
    if source in (BLOCK, sheet.hints.seed):
        return f"{value} of {sheet.path}"
    return "" if value is None else str(spelling(value))


def find_curves(sheet: Sheet, query: Query) -> Curves:
    sheet = tools.recognised(sheet, query)
    x_name = scale_column(sheet, query)
    y_name, columns = measure_columns(sheet, query, x_name)
    seed = _seed_source(sheet, query, is_wide=any(columns.values()))
    asked = (*(name for name in sheet.hints.by if name != seed), *query.by)
    by = {found: name for name in asked if (found := sheet.find(name))}
    keys = list(dict.fromkeys([*by, seed] if seed and seed in sheet.names else by))
    parts = _split(sheet, keys)
    numbers = sheet.numbers([*columns, *filter(None, [x_name])], query.decimal)
    x = numbers[x_name] if x_name else None
    if seed == BLOCK and BLOCK not in keys:
        if x is None:
            raise sheet.error(
                "--seed block needs a column in which x starts over: name it with --x"
            )
        parts = [(values, block) for values, rows in parts for block in _blocks(rows, x)]
    used = [*numbers, *keys]
    settings = {} if query.pool else find_settings(sheet, used, [rows for _, rows in parts], x)
    curves = []
    for column, run in columns.items():
        shared, notes, is_group_mean = _of_column(sheet, column, run, query)
        for index, (values, rows) in enumerate(parts):
            y = numbers[column][rows]
            y = y if y.dtype.kind == "f" else y.astype(float)
            curve = Curve(
                sheet=sheet,
                rows=rows,
                x=np.arange(1.0, len(y) + 1) if x is None else x[rows],
                y=y,
                labels={name: values[found] for found, name in by.items()} | shared,
                seed=column if run else _seed_name(sheet, seed, values, index),
                run=run,
                shares_file=bool(run) or seed in (*keys, BLOCK),
                settings={name: each[index] for name, each in settings.items()},
                is_group_mean=is_group_mean,
                notes=notes,
            )
            if curve.seed:
                curves.append(curve)
            elif (is_point := ~np.isnan(curve.x + y)).any():
                raise InputError(
                    f"{curve.place(int(is_point.argmax()))} has nothing under '{seed}'"
                )
    from_zero = tools.counts_from_zero(sheet, x_name) if x_name else False
    return Curves(x_name and (query.x or x_name), y_name, from_zero, curves)
