"""A text table as people save it: any separator, a title above it, totals below it."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]
from numpy.typing import NDArray

from rl_sweeps.core.errors import InputError
from rl_sweeps.curves.formats.arrays import UNNAMED, arrays_as_sheet
from rl_sweeps.curves.query import Query
from rl_sweeps.curves.sheet import Sheet
from rl_sweeps.curves.words import STATISTIC, plain

_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"([-+]?[0-9]*[.,]?[0-9]+\.?(e[-+]?[0-9]+)?|nan)?", re.IGNORECASE)
_MOST_LINES_ABOVE = _MOST_LINES_BELOW = 100
_CELLS_AT_ONCE = 500_000


def _find_header(lines: Sequence[str], query: Query) -> tuple[int, str, list[str]]:
    """The first of the widest lines that name a wanted column; or else of all lines."""
    rows = []
    spaced = [
        line.split() for line in lines if set(line).isdisjoint(_SEPARATORS) and " " in line.strip()
    ]
    if 2 * len(spaced) > sum(bool(line.strip()) for line in lines):  # As numpy.savetxt writes.
        words = [line.lstrip("#").split() for line in lines]
        number = [*map(len, words)].index(mode(map(len, spaced)))
        return number, " ", words[number]
    for number, line in enumerate(lines):
        for separator in (one for one in _SEPARATORS if one in line or one == ","):
            with suppress(csv.Error):  # With the wrong separator, a wide line is one huge cell.
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                rows.append((number, separator, [cell.strip() for cell in cells]))
    wanted = {plain(query.x or query.y_or_default), "step"}
    fitting = [row for row in rows if not wanted.isdisjoint(map(plain, row[2]))]
    return max(fitting or rows, key=lambda row: sum(map(bool, row[2])), default=(0, ",", []))


def _chunks(file: TextIO, separator: str, width: int) -> Iterator[list[pa.Array]]:
    """Columns of Arrow's strings, which take a tenth of the memory of Python's."""
    for chunk in pd.read_csv(
        file,
        sep=r"\s+" if separator == " " else separator,
        names=range(width),
        index_col=False,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=separator != "\t",
        chunksize=_CELLS_AT_ONCE // width + 2,
        low_memory=False,
    ):
        rows = len(chunk)
        cells = pc.utf8_trim_whitespace(pa.array(chunk.to_numpy().ravel("F"), pa.string()))
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
        yield [cells.slice(index * rows, rows) for index in range(width)]


def _as_integers(cells: pa.Array) -> pa.Array | None:
    """Only where nothing is lost, as it would be in 007."""
    with suppress(pa.ArrowInvalid):
        numbers = cells.cast(pa.int32())
        if not cells.null_count and numbers.cast(pa.string()).equals(cells):
            return numbers
    return None


def _read_columns(file: TextIO, separator: str, width: int) -> pd.DataFrame:
    columns: list[list[pa.Array]] = [[] for _ in range(width)]
    whole = set(range(width))
    for chunk in _chunks(file, separator, width):
        for index, cells in enumerate(chunk):
            if index not in whole or (numbers := _as_integers(cells)) is None:
                whole.discard(index)
                numbers = pa.concat_arrays([cells])  # A copy, so that the chunk can be freed.
            columns[index].append(numbers)
    table = {}
    for index, parts in enumerate(columns):
        if index in whole:
            table[index] = np.concatenate(parts or [[]])
        else:
            text = [one if one.type == pa.string() else one.cast(pa.string()) for one in parts]
            table[index] = pd.arrays.ArrowExtensionArray(pa.chunked_array(text))
        parts.clear()
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(table, copy=False)


def _is_data(cells: pd.DataFrame) -> NDArray[np.bool]:
    """Neither empty, nor the header again, as where files were joined."""
    is_header, is_empty = np.ones((2, len(cells)), bool)
    for index, name in enumerate(cells.columns):
        if is_empty.any():
            is_empty &= cells.iloc[:, index].isna().to_numpy()
        if name and is_header.any():
            is_header &= (cells.iloc[:, index] == name).to_numpy(bool, na_value=False)
    return ~(is_empty | is_header)


def _is_footer(cells: pd.DataFrame) -> bool:
    """Whether the last row is a remark, or has a word such as Total that no other row has."""
    filled = [(i, str(cell)) for i, cell in enumerate(cells.iloc[-1]) if not pd.isna(cell)]
    if len(filled) == 1 < cells.shape[1] and re.search(r"[^\W\d]{3}", filled[0][1]):
        return True
    return any(
        STATISTIC.fullmatch(plain(cell).removeprefix("grand ").strip(":.").removesuffix("s"))
        and (cells.iloc[:, index] == cell).sum() == 1
        for index, cell in filled
    )


def _body(sheet: Sheet) -> Sheet:
    cells, is_data = sheet.cells, _is_data(sheet.cells)
    end = 0
    for position in np.flatnonzero(is_data)[::-1]:
        end = position + 1
        if position == is_data.argmax() or not _is_footer(cells.iloc[:end]):
            break
        sheet = sheet.saying("a total or a remark under the table is left out")
        if len(sheet.hints.notes) > _MOST_LINES_BELOW:
            raise InputError(f"line {cells.index[position]} and those under it hold no data")
    cells, is_data = cells.iloc[:end], is_data[:end]
    return replace(sheet, cells=cells if is_data.all() else cells[is_data])  # That one copies.


def _without_a_header(sheet: Sheet, query: Query) -> Sheet:
    """Its columns are called 0, 1 and so on. One is y, and two are x and y if the first counts."""
    if query.x and query.y and not query.axes:
        return sheet
    values = np.column_stack([*sheet.numbers(sheet.names, query.decimal).values()]).squeeze()
    if query.axes or values.ndim == 1:
        return arrays_as_sheet(sheet.path, {UNNAMED: values}, query)
    if len(sheet.names) > 2 or (values[:, 0] % 1).any() or (np.diff(values[:, 0]) <= 0).any():
        raise InputError(
            "it has no header. Name its columns from 0, as in --x 0 --y 1; or for a matrix of "
            "seeds, give --axes seed,x or --axes x,seed"
        )
    return sheet.saying("there is no header, so x is column 0 and y is column 1", x="0", y="1")


def read_text(path: Path, query: Query) -> Sheet:
    with path.open(encoding="utf-8-sig") as file:
        above, separator, names = _find_header(list(islice(file, _MOST_LINES_ABOVE)), query)
        if not any(names):
            raise InputError("it is no table, since it has no header")
        if not (has_header := not all(map(_NUMBER.fullmatch, names))):
            names = [str(index) if name else "" for index, name in enumerate(names)]
        file.seek(0)
        for _ in range(above := above + has_header):
            file.readline()
        try:
            # One column more, since rows may end in a separator that the header lacks.
            cells = _read_columns(file, separator, len(names) + 1)
        except pd.errors.ParserError as error:
            problem = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + above), str(error))
            raise InputError(f"it is no table: {problem.strip()}") from None
    cells.index += above + 1
    if (line := cells.pop(len(names)).first_valid_index()) is not None:
        raise InputError(f"line {line} has more cells than the header")
    sheet = _body(Sheet(path, cells.set_axis(names, axis=1), separator=separator, unit="line"))
    return sheet if has_header else _without_a_header(sheet, query)
