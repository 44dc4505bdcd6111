"""Which columns are x and y."""

from fnmatch import fnmatchcase

from rl_sweeps.curves.query import ROW, Query
from rl_sweeps.curves.sheet import Sheet
from rl_sweeps.curves.tools import exported, is_envelope
from rl_sweeps.curves.words import STATISTIC, choices, counter_among, last_part, listed, plain


def _abbreviates(given: str, name: str) -> bool:
    """As regret does train/regret. TensorBoard's writers call its step global_step."""
    return plain(given).removeprefix("global ") == last_part(name)


def scale_column(sheet: Sheet, query: Query) -> str | None:
    """None where x is the row's number."""
    hints = sheet.hints
    if query.x == ROW and not sheet.find(ROW):
        return None
    if query.x:
        is_own = hints.x and _abbreviates(query.x, hints.x) and not sheet.find(query.x)
        return hints.x if is_own else sheet.column(query.x, "--x")
    if hints.rows == "episodes" and (query.optimal is not None or not hints.x):
        return None
    if query.optimal is not None and hints.rows is None:
        runs = exported(sheet)
        counter = counter_among(name for name in sheet.names if name not in runs)
        return sheet.find(counter) if counter else hints.x
    if (found := hints.x or sheet.find("Step")) is None:
        raise sheet.error(f"name the scale with --x. {choices(sheet.names)}")
    return found


def _exported_columns(sheet: Sheet, query: Query) -> tuple[str, dict[str, str]] | None:
    columns = exported(sheet)
    metrics = list(dict.fromkeys(metric for _, metric in columns.values()))
    if query.y is None:
        found = [metric for metric in metrics if not metric.startswith("_")]
    else:
        found = [metric for metric in metrics if plain(metric) == plain(query.y)]
        found = found or [metric for metric in metrics if last_part(metric) == plain(query.y)]
    if len(set(map(plain, found))) > 1:
        raise sheet.error(f"name one measure with --y. {choices(found)}")
    runs = {name: run for name, (run, metric) in columns.items() if metric in found}
    return (found[0], runs) if found else None


def _matching_columns(sheet: Sheet, pattern: str, x: str | None) -> tuple[str, dict[str, str]]:
    known = exported(sheet)
    names = [name for name in sheet.names if name != x and not is_envelope(name)]
    columns = [name for name in names if fnmatchcase(plain(name), plain(pattern))]
    if not columns:
        offered = dict.fromkeys(
            known[n][1] if n in known else n for n in sheet.names if not is_envelope(n)
        )
        raise sheet.error(f"--y {pattern} is no column. {choices(offered)}")
    summaries = [name for name in columns if name not in known and STATISTIC.search(plain(name))]
    if 0 < len(summaries) < len(columns):
        raise sheet.error(
            f"--y {pattern} also matches {listed(summaries)}, which is no seed. Narrow it, as in "
            "--y 'seed*[0-9]'"
        )
    parts = {sheet.column(name, "--y"): known.get(name, (name, pattern)) for name in columns}
    if len(metrics := {metric for _, metric in parts.values()}) > 1:
        raise sheet.error(f"--y {pattern} matches several metrics: {listed(sorted(metrics))}")
    return metrics.pop(), {name: run for name, (run, _) in parts.items()}


def measure_columns(sheet: Sheet, query: Query, x: str | None) -> tuple[str, dict[str, str]]:
    """The measure's name, and its columns. Each has its run's name, unless there is only one."""
    own = sheet.hints.y
    found = sheet.find(query.y or own or query.y_or_default)
    if own and not found and _abbreviates(query.y or "", own):
        found = own
    if found:
        if found == x:
            raise sheet.error(f"'{x}' cannot be both --x and --y")
        return query.y or found, {found: ""}
    if wide := _exported_columns(sheet, query):
        return wide
    if query.y is None:
        raise sheet.error(f"name the measure with --y. {choices(sheet.names)}")
    return _matching_columns(sheet, query.y, x)
