"""A table as people save it: any separator, a title above it, numbers written the local way."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rl_sweeps.core.errors import InputError

MAX_BYTES = 200 * 2**20
_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE = 100
_BLANKS = ("", "nan", "na", "n/a", "#n/a", "null", "none", "<na>")


def plain(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def _number_pattern(mark: str) -> str:
    group = "[, '\u00a0\u202f]" if mark == "." else "[. '\u00a0\u202f]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]{{1,3}})?"


def _parse(cells: pd.Series, mark: str) -> pd.Series:
    digits = cells.str.replace(rf"[^0-9eE+\-{mark}]", "", regex=True).str.replace(mark, ".")
    return digits.astype(object).astype(float)


@dataclass(frozen=True)
class Sheet:
    path: Path
    cells: pd.DataFrame
    """Stripped text, indexed by line number, with no empty rows."""
    separator: str = ","

    @property
    def names(self) -> list[str]:
        return [name for name in self.cells.columns if name]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}: {problem}")

    def find(self, name: str) -> str | None:
        """The column of that name; or else the one that differs only in case and spaces."""
        found = [n for n in self.names if n == name] or [
            n for n in self.names if plain(n) == plain(name)
        ]
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are named '{name}'")
        return found[0] if found else None

    def column(self, name: str, option: str) -> str:
        if (found := self.find(name)) is None:
            raise self.error(f"{option} {name} is no column. Choose from: {', '.join(self.names)}")
        return found

    def numbers(self, names: Sequence[str], decimal: str | None) -> pd.DataFrame:
        """Blanks are NaN. One decimal mark must fit all of these columns."""
        cells = self.cells[list(dict.fromkeys(names))].stack().str.replace("\u2212", "-")
        cells = cells[~cells.str.casefold().isin(_BLANKS)]
        has_comma = cells.str.contains(",", regex=False).any()
        # As in 500 and 1.000. If all of a column has a dot, the two readings give one slope.
        mixed = cells.str.contains(".", regex=False).groupby(level=1).nunique().gt(1).any()
        may_be_local = self.separator == ";" or (mixed and self.separator != ",")
        marks = decimal or (".," if has_comma or may_be_local else ".")
        misfits = {mark: ~cells.str.fullmatch(_number_pattern(mark)).astype(bool) for mark in marks}
        readings = [_parse(cells, mark) for mark, wrong in misfits.items() if not wrong.any()]
        if not readings:
            line, name = place = min(misfits.values(), key=sum).idxmax()
            raise self.error(f"line {line} has '{cells[place]}' under '{name}', which is no number")
        if (differs := readings[0] != readings[-1]).any():
            line, name = place = differs.idxmax()
            raise self.error(
                f"'{cells[place]}' in line {line} could be {readings[0][place]:g} or "
                f"{readings[-1][place]:g}: give the decimal mark, as --decimal . or --decimal ,"
            )
        return (
            readings[0]
            .unstack()
            .reindex(index=self.cells.index, columns=list(dict.fromkeys(names)))
        )


def _find_header(lines: Sequence[str], fits: Callable[[list[str]], bool]) -> tuple[int, str]:
    """The first of the widest lines that fit; or of all lines, for the error to list its names."""
    rows = {
        (number, separator): [
            cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])
        ]
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
    }
    fitting = [place for place, row in rows.items() if fits(row)]
    return max(fitting or rows, key=lambda place: sum(map(bool, rows[place])))


def read_sheet(path: Path, is_header: Callable[[list[str]], bool]) -> Sheet:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB a file")
        lines = path.read_text(encoding="utf-8-sig").split("\n", _MOST_LINES_ABOVE)
        above, separator = _find_header(lines[:_MOST_LINES_ABOVE], is_header)
        table = pd.read_csv(
            io.StringIO("\n" * above + "\n".join(lines[above:])),
            sep=separator,
            skiprows=above,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
        )
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from None
    except (pd.errors.ParserError, pd.errors.EmptyDataError, csv.Error) as error:
        raise InputError(f"{path} is no table: {str(error).strip()}") from None
    table = table.fillna("").apply(lambda column: column.str.strip())
    table.index += above + 1
    body = table.iloc[1:].set_axis(list(table.iloc[0]), axis=1)
    return Sheet(path, body[(body != "").any(axis=1)], separator)


def frame_as_sheet(frame: pd.DataFrame) -> Sheet:
    text = frame.astype(object).map(lambda value: "" if pd.isna(value) else str(value))
    return Sheet(Path("DataFrame"), text.rename(columns=str).reset_index(drop=True))
