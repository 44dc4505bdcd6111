"""What a table shows, apart from how it is set: on the page, in LaTeX, Markdown or the terminal."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rl_sweeps.core.records import describe
from rl_sweeps.report.citations import short_source
from rl_sweeps.report.wording import MISSING, exponent, interval
from rl_sweeps.stats.finding import Finding

_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_NUMERIC = re.compile(rf"{_NUMBER}|\[{_NUMBER}, {_NUMBER}\]|\({_NUMBER}\)|{MISSING}|")


@dataclass(frozen=True)
class TableRow:
    cells: dict[str, str]
    """By heading."""
    record: dict[str, Any] = field(default_factory=dict)
    """What a CSV file holds for it."""
    notes: Sequence[str] = ()
    links: dict[str, Any] = field(default_factory=dict)
    """On the page: the number of its `series`, and the `verdict` that the filter goes by."""


class Table:
    """Columns with nothing to read are left out, and a last one points to the notes."""

    def __init__(self, rows: Iterable[TableRow]) -> None:
        self.rows = list(rows)
        numbers: dict[str, int] = {}
        self.marks = [
            sorted({numbers.setdefault(note, len(numbers) + 1) for note in row.notes})
            for row in self.rows
        ]
        self.notes = list(numbers)
        cells = [
            row.cells | {"Notes": ", ".join(map(str, marks))}
            for row, marks in zip(self.rows, self.marks, strict=True)
        ]
        names = dict.fromkeys([*(name for row in self.rows for name in row.cells), "Notes"])
        self.headings = [name for name in names if any(own.get(name) for own in cells)]
        self.lines = [[own.get(name, "") for name in self.headings] for own in cells]
        self.numeric = [
            name != "Notes" and all(map(_NUMERIC.fullmatch, column))
            for name, column in zip(self.headings, zip(*self.lines, strict=True), strict=True)
        ]


def judged_cells(finding: Finding) -> dict[str, str]:
    """A slope in parentheses is no result."""
    slope = exponent(finding.slope.value)
    is_doubtful = finding.verdict == "inconclusive" and slope != MISSING
    return {
        "Slope": f"({slope})" if is_doubtful else slope,
        "95% interval": interval(finding.slope),
        "Theory": exponent(finding.bound.exponent if finding.bound else None),
        "Verdict": finding.verdict_in_words.replace("_", " "),
    }


def slope_row(finding: Finding, **links: Any) -> TableRow:
    cells = {"Series": describe(finding.labels), "Measure": finding.title, "In": finding.x}
    cells |= judged_cells(finding) | {"Claimed by": short_source(finding)}
    cells["Seeds"] = str(finding.points.seeds)
    return TableRow(cells, finding.record(), finding.notes, links)
