"""Puts a table of our own runs on the judge's lines.

Its columns say what was run, and its claims say the rest, so it gets the findings of its sweep.
In a table without claims, the columns have to do.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rl_sweeps.core.claims import Carried, Placement
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import BUDGET_KEYS, EPISODES, SAMPLES
from rl_sweeps.core.measures import FORCED_REGRET, PACKAGED_MEASURES
from rl_sweeps.core.position import Choice, Position, Tie
from rl_sweeps.core.records import SUBJECTS, Label, Labels, describe, grouped
from rl_sweeps.core.scales import scale_of_key
from rl_sweeps.curves.query import Query
from rl_sweeps.curves.runs_table import CellRows, joined, read_cells, respelt, swept
from rl_sweeps.curves.sheet import Sheet
from rl_sweeps.curves.words import choices, listed
from rl_sweeps.stats.lines import Line, lines_along, points_of
from rl_sweeps.stats.table import Block

_LOST = "its claims are left out: they stood on the first row of each cell, and some are gone"
_ROUNDING = 1e-13


def _count(rows: Sequence[Labels], keys: Collection[str]) -> int:
    return len({tuple(row.get(key) for key in keys) for row in rows})


def _label_keys(cells: Sequence[CellRows], given: Collection[str], x: str) -> list[str]:
    """The `given` ones and x, and any other setting that differs among the runs that those name."""
    every = list(dict.fromkeys(key for cell in cells for key in cell.keys))
    keys = [key for key in every if key in given]
    tied = {key for cell in cells for c in cell.carried for at in c.positions for key in at.ties}
    rows = [cell.keys for cell in cells]
    for key in (key for key in every if key not in (*given, *tied, x, EPISODES, SAMPLES)):
        if _count(rows, [*keys, key]) > _count(rows, keys):
            keys.append(key)
    return [key for key in every if key in (*keys, x) and key not in (EPISODES, SAMPLES)]


def _guessed(cell: CellRows, earlier: Carried) -> Carried:
    """What the columns tell. `earlier` holds the claims of a release that stored fewer."""
    known = {name: np.nanmax(v) for name, v in cell.values.items() if not np.isnan(v).all()}
    measures = [measure for name, measure in PACKAGED_MEASURES.items() if name in known]
    key = next((key for key in (EPISODES, SAMPLES) if cell.keys.get(key)), "")
    return earlier.but(
        measures=tuple(measures[:1]),
        rounding=dict.fromkeys(known, _ROUNDING),
        stuck_regret=known.get("stuck_regret", 0.0),
        forced_share=known.get("epsilon", 0.0) if known.get(FORCED_REGRET.name) else 0.0,
        positions=(Placement(budget_key=key),),
    )


def _over(at: Position, labels: Labels, query: Query) -> dict[str, Choice]:
    """The sweep's own worst and best cases, as far as the query leaves them."""
    apart = {query.x, *query.by}
    over = {k: choice for k, choice in at.over.items() if k in labels and k not in apart}
    for how, key in [*(("worst", k) for k in query.worst), *(("best", k) for k in query.best)]:
        if labels.get(key) is not None:
            new = Choice(how=how, ordered=not key.endswith(("instance", "seed")))
            over[key] = over[key].but(how=how) if key in over else new
    return over


def _position(at: Position, cell: CellRows, labels: Labels, query: Query) -> Position:
    """Where a column is a scale itself, it has the last word, since it may have been edited."""
    assert query.x
    axes, coordinates, changes = dict(at.axes), dict(at.coordinates), dict[str, Any]()
    if isinstance(budget := cell.keys.get(at.budget_key), int | float) and budget != at.budget:
        coordinates[at.budget_key], changes = budget, {"budget": budget, "asked": 0}
    if at.is_rung and query.y in cell.values:  # Each rung then stands by itself.
        axes, changes = {}, changes | {"accuracy": None}
    if at.budget_key and changes.get("accuracy", at.accuracy) is None:
        axes[at.budget_key] = at.budget_key
    if isinstance(value := cell.keys.get(query.x), int | float):
        scale = axes.setdefault(query.x, query.x if at.coordinates else scale_of_key(query.x))
        if scale in (query.x, scale_of_key(query.x)):
            coordinates[scale] = value
    over, quantile = _over(at, labels, query), query.quantile
    if over != at.over:  # Other members count than those that the sweep kept.
        changes |= {"dropped": False, "tuned_on": None}
    known = {"labels": labels, "axes": axes, "coordinates": coordinates, "over": over}
    return at.but(**known, **changes, quantile=quantile)


def _blocks(cell: CellRows, carried: Carried, keys: Sequence[str], query: Query) -> Iterator[Block]:
    assert query.y
    labels = {key: cell.keys.get(key) for key in keys}
    pairs, repeats = np.unique([cell.units, cell.seeds], axis=1, return_counts=True)
    if repeats.max() > 1:
        raise InputError(
            f"seed {pairs[1, repeats.argmax()]} has a second value at {describe(cell.keys)}. Tell "
            "the runs apart with --by, which also takes 'file'"
        )
    units, index, sizes = np.unique(cell.units, return_inverse=True, return_counts=True)
    is_done = cell.is_done
    if not carried.positions[0].coordinates and query.y in cell.values:
        is_done = is_done & ~np.isnan(cell.values[query.y])
    done = np.bincount(index, is_done) == sizes
    means = {name: (np.bincount(index, v) / sizes)[done] for name, v in cell.values.items()}
    if sizes.max() > 1:
        note = "each value of --seed counts as one seed, with the mean of its runs"
        stuck = max(one.stuck_regret for one in [carried, *cell.carried])
        carried = carried.but(notes=(*carried.notes, note), stuck_regret=stuck)
    positions = (_position(at, cell, labels, query) for at in carried.positions)
    for at, *_ in grouped(positions, lambda at: (at.key, at.ties)):
        kept = [m for m in carried.measures if at.is_rung or m.name in means]
        claims = carried.but(measures=(*kept, carried.measure(query.y)))
        values = {name: v for name, v in means.items() if not np.isnan(v).all()}
        yield Block(at, claims, units, units[done], values, cell.has_failures, cell.standing)


def _have_positions(cells: Sequence[CellRows]) -> bool:
    return all(cell.carried and cell.carried[-1].positions for cell in cells)


def _is_one_folders(cells: Sequence[CellRows]) -> bool:
    """Rows from elsewhere name no command, and are meant to be pooled with the rest."""
    places = (at for cell in cells for carried in cell.carried for at in carried.positions)
    return _have_positions(cells) and all(at.command for at in places)


def _has_lost_claims(cells: Sequence[CellRows]) -> bool:
    return any(cell.carried for cell in cells) and not all(cell.carried for cell in cells)


def _blocks_of_subject(
    cells: Sequence[CellRows], keys: Sequence[str], query: Query
) -> Iterator[Block]:
    """They go by their claims only if all have them."""
    is_whole = _have_positions(cells)
    is_lost = _has_lost_claims(cells)
    for cell in cells:
        if is_whole:
            places = [at for carried in cell.carried for at in carried.positions]
            carried = cell.carried[-1].but(positions=tuple(places))
        else:
            earlier = Carried(notes=(_LOST,)) if is_lost else [Carried(), *cell.carried][-1]
            carried = _guessed(cell, earlier)
        yield from _blocks(cell, carried, keys, query)


def _lines_by_command(
    cells: Sequence[CellRows], keys: Sequence[str], query: Query
) -> list[Line[Block]]:
    """A folder's commands keep their own lines and seeds, though they may share cells."""
    blocks = defaultdict(list)
    for cell in cells:
        places = [at for carried in cell.carried for at in carried.positions]
        for at in places:
            along = [key for key in at.lines if query.x in (key, at.axes[key])]
            if along and len((own := cell.of_command(at, places)).seeds):
                (block,) = _blocks(own, cell.carried[-1].but(positions=(at,)), keys, query)
                for key in along if _is_in_range(block, query) else ():
                    blocks[at.command, key].append(block)
    return [line for (_, key), own in blocks.items() for line in _lines(own, [key], 0)]


def _moving_with(x: str, rows: Sequence[Labels], given: Collection[str]) -> list[str]:
    """The keys that have to be tied to x for there to be any line, as T with --x epsilon."""
    keys = [key for key in rows[0] if key != x]
    one_to_one = [
        key
        for key in keys
        if key not in given
        and _count(rows, [x, key]) == _count(rows, [key]) == _count(rows, [x]) > 1
    ]
    free = [key for key in keys if key not in one_to_one]
    if _count(rows, free) < _count(rows, [*free, x]):
        return one_to_one
    # x may follow from several keys together.
    rest = {key: [other for other in free if other != key] for key in free if key not in given}
    able = [
        k for k in rest if _count(rows, rest[k]) < _count(rows, [*rest[k], x]) == _count(rows, free)
    ]
    able.sort(key=lambda key: (key not in BUDGET_KEYS, _count(rows, rest[key])))
    return one_to_one + able[:1]


def _row(block: Block) -> Labels:
    at = block.position
    return at.labels | ({at.budget_key: at.budget} if at.budget_key else {})


def _refuse_families(blocks: Sequence[Block], x: str, given: Collection[str]) -> None:
    by_x = grouped(map(_row, blocks), lambda row: row.get(x))
    for key in (key for key in blocks[0].position.labels if key not in given):
        grids = [frozenset(row[key] for row in rows) for rows in by_x]
        if len(set(grids)) > 1 and min(map(len, grids)) > 1:
            raise InputError(
                f"{key} has other values at each {x}, as in a worst-case sweep. Take the largest "
                f"mean at each {x} with --worst {key}, the smallest with --best {key}, or fit each "
                f"value with --by {key}"
            )


def _lines(blocks: Sequence[Block], keys: Sequence[str], fewest: int) -> list[Line[Block]]:
    points = points_of(blocks)
    return [line for key in keys for line in lines_along(key, points, fewest)]


def _lines_of_subject(blocks: Sequence[Block], query: Query, is_guessed: bool) -> list[Line[Block]]:
    """The sweep's own lines, if it has any along x. Or else whatever can be made."""
    x = query.x or ""
    axes = dict.fromkeys(item for block in blocks for item in block.position.axes.items())
    keys = [key for key, scale in axes if x in (key, scale)]
    given = {*SUBJECTS, x, *query.by, *(key for block in blocks for key in block.position.over)}
    if is_guessed:
        _refuse_families(blocks, x, given)
    if lines := _lines(blocks, keys, 0) or _lines(blocks, keys, 2):
        return lines
    if keys == [x] and (moving := _moving_with(x, list(map(_row, blocks)), given)):
        ties = dict.fromkeys(moving, Tie(expression=f"f({x})", on=(x,)))
        note = f"changing with {x}: {listed(moving)}"
        blocks = [
            replace(
                block,
                position=block.position.but(ties=block.position.ties | ties),
                claims=block.claims.but(notes=(*block.claims.notes, note)),
            )
            for block in blocks
        ]
    return _lines(blocks, keys, 1)


def _is_in_range(block: Block, query: Query) -> bool:
    assert query.x
    at, (first, last) = block.position, query.span
    value: Label = _row(block).get(query.x, at.coordinates.get(query.x))
    return isinstance(value, int | float) and value > 0 and first <= value <= last


def _spelt_as_columns(sheets: Sequence[Sheet], query: Query) -> Query:
    first = sheets[0]
    if not (query.x and query.y):
        raise first.error(
            f"name the scale with --x and the measure with --y. {choices(first.names)}"
        )
    if query.optimal is not None or query.shift:
        raise first.error("a sweep's runs are no curves, so --optimal and --shift have no use")
    x, y, *by = (first.find(name) or name for name in (query.x, query.y, *query.by))
    worst = [first.column(name, "--worst") for name in query.worst]
    best = [first.column(name, "--best") for name in query.best]
    return replace(query, x=x, y=y, by=by, worst=worst, best=best)


def lines_of_runs(
    sheets: Sequence[Sheet], query: Query
) -> tuple[str, list[Line[Block]], list[str]]:
    """The measure's name, the lines, and the names of those that have no data."""
    sheets = list(map(respelt, sheets))
    query, names = _spelt_as_columns(sheets, query), dict[Label, int]()
    assert query.x and query.y
    parts = [cell for sheet in sheets for cell in read_cells(sheet, query, names)]
    alike = grouped(parts, lambda cell: sorted(i for i in cell.keys.items() if i[1] is not None))
    cells = list(map(joined, alike))
    given = {*SUBJECTS, *(key for sheet in sheets for key in swept(sheet.names))}
    keys = _label_keys(cells, {*given, *query.by, *query.worst, *query.best}, query.x)
    for key in (*query.worst, *query.best):
        if key in SUBJECTS or key not in keys:
            others = choices(key for key in keys if key not in SUBJECTS)
            raise sheets[0].error(f"{key} is no swept key, for --worst or --best. {others}")
    lines, empty, scales = [], [], set[str]()
    for own in grouped(cells, lambda cell: [cell.keys.get(key) for key in SUBJECTS]):
        name = describe({key: own[0].keys.get(key) for key in SUBJECTS})
        try:
            blocks = list(_blocks_of_subject(own, keys, query))
            scales |= {scale for block in blocks for scale in block.position.axes.values()}
            blocks = [block for block in blocks if _is_in_range(block, query)]
            found = _lines_by_command(own, keys, query) if _is_one_folders(own) else []
            if blocks and not found:
                found = _lines_of_subject(blocks, query, not _have_positions(own))
        except InputError as error:
            lost = f" ({_LOST})" if _has_lost_claims(own) else ""
            raise InputError(f"{name}{lost}: {error}") from None
        empty += [] if found else [name]
        for line in found:
            stored = line.items[0].claims.measure(query.y).stored_as
            is_measured = line.first.is_rung == (stored != query.y)
            if is_measured and any(stored in block.values for block in line.items):
                lines.append(line)
            else:
                empty.append(describe(line.labels))
    if not lines:
        if query.x not in scales:
            sheets[0].column(query.x, "--x")
        sheets[0].column(query.y, "--y")
        raise sheets[0].error(f"it has no value under '{query.y}' at any {query.x} in the range")
    return query.y, lines, empty
