"""The CSV tables."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rl_sweeps.core.claims import CLAIMS
from rl_sweeps.core.position import Position
from rl_sweeps.core.records import OVER, Label, describe
from rl_sweeps.report.owned import OwnedFiles
from rl_sweeps.report.results import Results
from rl_sweeps.report.runs_table import RunsTable, whole
from rl_sweeps.stats.finding import Finding, without_nan
from rl_sweeps.stats.table import stale_text

Row = dict[str, Any]

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def slope_rows(results: Results) -> list[Row]:
    return [finding.record() for finding in results.findings]


def _chosen(at: Position) -> Label:
    """The value alone, if there was only one key to choose."""
    own = at.member_labels()
    return next(iter(own.values()), None) if len(at.over) < 2 else describe(own)


def _if_stale(text: str) -> Row:
    return {"stale": text} if text else {}


def means_of(finding: Finding) -> list[Row]:
    keys = {key: value for key, value in finding.labels.items() if key != OVER}
    points, rows = finding.points, []
    for one, at, mean in zip(finding.readings, points.x.tolist(), points.estimates(), strict=True):
        rows.append(
            keys
            | {"x": finding.x or None, "at": whole(at), "y": finding.y}
            | without_nan({"mean": mean.value, "low": mean.low, "high": mean.high})
            | {"seeds": points.seeds, OVER: finding.labels.get(OVER)}
            | {"chosen": _chosen(one.position), "cross_fitted": whole(one.cross_fitted)}
            | _if_stale(stale_text([one.block, *one.parts]))
        )
    return rows


def mean_rows(results: Results) -> list[Row]:
    findings = results.findings + [f for single in results.singles for f in single.findings]
    return [row for finding in findings for row in means_of(finding)]


def needed_rows(results: Results) -> list[Row]:
    rows = []
    for ladder in results.ladders:
        found, censored, at = ladder.needed.estimate(), ladder.needed.censored, ladder.position
        rows.append(
            at.labels
            | {x: at.at(x) for x in ("horizon", "size")}
            | without_nan({"samples_needed": found.value, "low": found.low, "high": found.high})
            | {"seeds": ladder.needed.errors.seeds, "note": censored and f"censored: {censored}"}
            | _if_stale(stale_text(ladder.rungs))
        )
    return rows


def optimum_rows(results: Results) -> list[Row]:
    return [
        profile.labels
        | {
            "setting": profile.key,
            profile.axis: cut.budget,
            "y": profile.measure.name,
            "best": cut.best,
        }
        | {"as_good": " ".join(f"{value:g}" for value in cut.as_good)}
        | {"theory_choice": cut.theory_choice, "seeds": cut.points.seeds}
        | _if_stale(stale_text(profile.blocks))
        for group in results.profiles.values()
        for profile in group
        for cut in profile.cuts
    ]


def as_table(rows: Sequence[Row]) -> list[list[Any]]:
    """With a header."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    return [names, *([row.get(name) for name in names] for row in rows)]


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _lines(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def to_csv(rows: Sequence[Row]) -> str:
    return _lines(map(_inert, line) for line in as_table(rows))


def _in_a_template(value: Any) -> Any:
    return _inert(value).replace("{", "{{").replace("}", "}}") if isinstance(value, str) else value


def _runs_csv(table: RunsTable) -> Iterator[str]:
    """A cell's claims stand on its first row alone, or they would be most of the file."""
    yield _lines([map(_inert, [*table.header, CLAIMS])])
    for block, claims in zip(table.blocks, table.claims(), strict=True):
        columns = table.columns(block)
        # Only numbers and the status change from row to row, so the rest is written once.
        fixed = ("{}" if isinstance(one, list) else _in_a_template(one) for one in columns)
        template = _lines([[*fixed, ""]])
        varying = (one for one in columns if isinstance(one, list))
        filled = (["" if v is None else v for v in one] if None in one else one for one in varying)
        first, *others = map(template.format, *filled)
        yield "".join([first.removesuffix("\n"), _lines([[claims]]), *others])


def write_tables(results: Results, files: OwnedFiles) -> None:
    files.write("runs.csv", _runs_csv(RunsTable(results)))
    tables = {
        "slopes": slope_rows(results),
        "means": mean_rows(results),
        "joint": [finding.record() for finding in results.joint_findings],
        "comparisons": [pair.record() for pair in results.comparisons],
        "samples_needed": needed_rows(results),
        "optima": optimum_rows(results),
        "scaling": [finding.record() for finding in results.scalings],
    }
    for name, rows in tables.items():
        if rows:
            files.write(f"{name}.csv", [to_csv(rows)])
        else:
            files.remove(f"{name}.csv")
