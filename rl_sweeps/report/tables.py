"""runs.csv, slopes.csv, samples_needed.csv and optima.csv."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

from rl_sweeps.core.files import write_text
from rl_sweeps.report.results import Results

Row = dict[str, Any]

_MEASURE_ORDER = {
    "T": (
        "T",
        "epsilon",
        "width",
        "depth",
        "regret",
        "regret_greedy",
        "regret_explore",
        "td_error",
    ),
    "samples": ("samples", "error", "policy_gap"),
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _whole(value: float) -> float:
    return int(value) if float(value).is_integer() else value


def run_rows(results: Results) -> list[Row]:
    plan = results.plan
    axes = dict.fromkeys(cell.axis for cell in plan.cells)
    blank = dict.fromkeys(name for axis in axes for name in _MEASURE_ORDER[axis])
    rows = []
    for cell in plan.cells:
        pair = {key: cell.labels[key] for key in ("agent", "env")}
        schedule = {name: _whole(value) for name, value in cell.outline.schedule.items()}
        for seed in cell.seeds:
            run = results.runs.get((cell.id, seed))
            rows.append(
                pair
                | {"seed": seed, "status": results.status((cell.id, seed))}
                | cell.labels
                | {"seconds": run and round(run.seconds, 6)}
                | blank
                | {cell.axis: cell.budget}
                | schedule
                | ({name: _whole(value) for name, value in run.measures.items()} if run else {})
            )
    return rows


def slope_rows(results: Results) -> list[Row]:
    return [finding.record() for finding in results.findings]


def needed_rows(results: Results) -> list[Row]:
    rows = []
    for ladder in results.ladders:
        estimate = ladder.needed.estimate()
        numbers = {"samples_needed": estimate.value, "low": estimate.low, "high": estimate.high}
        censored = ladder.needed.censored
        rows.append(
            ladder.labels
            | {axis: ladder.position(axis) for axis in ("horizon", "size")}
            | {name: None if math.isnan(value) else value for name, value in numbers.items()}
            | {"seeds": ladder.needed.errors.seeds, "note": censored and f"censored: {censored}"}
        )
    return rows


def optimum_rows(results: Results) -> list[Row]:
    return [
        profile.labels
        | {"setting": profile.key, profile.axis: cut.budget, "y": profile.y, "best": cut.best}
        | {"as_good": " ".join(f"{value:g}" for value in cut.as_good)}
        | {"theory_choice": cut.theory_choice, "seeds": cut.points.seeds}
        for group in results.profiles.values()
        for profile in group
        for cut in profile.cuts
    ]


def columns(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def to_csv(rows: Sequence[Row]) -> str:
    text, names = io.StringIO(), columns(rows)
    table: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_inert, line) for line in table)
    return text.getvalue()


def write_tables(results: Results) -> None:
    tables = {
        "runs": run_rows,
        "slopes": slope_rows,
        "samples_needed": needed_rows,
        "optima": optimum_rows,
    }
    for name, make_rows in tables.items():
        if rows := make_rows(results):
            write_text(results.folder / f"{name}.csv", to_csv(rows))
        else:
            (results.folder / f"{name}.csv").unlink(missing_ok=True)
