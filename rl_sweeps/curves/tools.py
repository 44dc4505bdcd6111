"""Tables that a known tool wrote, and what their layout says."""

import re
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase

from rl_sweeps.core.records import Labels
from rl_sweeps.curves.query import BLOCK, Query
from rl_sweeps.curves.sheet import Sheet, as_label
from rl_sweeps.curves.words import counter_among, plain

_EXPORTED = re.compile(r"(.+) - (.+)", re.DOTALL)
_AT = re.compile(r"([^0-9]*?)[ _=:]*([0-9]+(?:\.[0-9]+)?(?:e\+?[0-9]+)?)")
_COPY = re.compile(r" \(copy [0-9]+\)$")
_ENVELOPE = ("__MIN", "__MAX")
_GROUP_KEY = re.compile(r"(?:^|, )([\w./-]+(?: [\w./-]+)?): ")
_BSUITE_FILE = re.compile(r"bsuite_id_-_(\w+)-([0-9]+)")
# Each of these repeats one setting. Those that end in _noise or _scale have four runs of each.
_BSUITE_REPEATS = ("bandit", "cartpole", "catch", "discounting_chain", "mnist", "mountain_car")
_BSUITE_RUNS_A_LEVEL = 4


def is_envelope(name: str) -> bool:
    return name.upper().endswith(_ENVELOPE)


def exported(sheet: Sheet) -> dict[str, tuple[str, str]]:
    """A W&B export's columns, each with its run and its metric."""
    matches = (_EXPORTED.fullmatch(name) for name in sheet.names if not is_envelope(name))
    return {found[0]: (_COPY.sub("", found[1]), found[2]) for found in matches if found}


def is_averaged(sheet: Sheet, column: str) -> bool:
    low, high = (sheet.find(column + end) for end in _ENVELOPE)
    return bool(low and high) and not sheet.cells[low].equals(sheet.cells[high])


def group_of(run: str) -> Labels:
    """W&B calls a group's line by its keys, as in 'algo: dqn, lr: 0.1'. Empty for a run."""
    before, *parts = _GROUP_KEY.split(run)
    return {} if before else dict(zip(parts[::2], map(as_label, parts[1::2]), strict=True))


def _wandb_export(sheet: Sheet) -> Sheet:
    """Runs may share a name."""
    seen: Counter[str] = Counter()
    names = []
    for name in sheet.cells.columns:
        seen[name] += 1
        match = _EXPORTED.fullmatch(name) if seen[name] > 1 else None
        names.append(f"{match[1]} (copy {seen[name]}) - {match[2]}" if match else name)
    sheet = replace(sheet, cells=sheet.cells.set_axis(names, axis=1))
    x = sheet.find("Step") or next((n for n in sheet.names if not _EXPORTED.fullmatch(n)), None)
    return sheet.saying(x=x)


def _bsuite(sheet: Sheet, experiment: str, index: int) -> Sheet:
    """The number in a file's name is a place in its experiment's list of settings."""
    setting = f"{experiment}/{index}"
    if experiment in _BSUITE_REPEATS:
        setting = experiment
    elif experiment.endswith(("_noise", "_scale")):
        first = index - index % _BSUITE_RUNS_A_LEVEL
        setting = f"{experiment}/{first}-{first + _BSUITE_RUNS_A_LEVEL - 1}"
    return sheet.saying(group={"bsuite_id": setting}, name=sheet.path.parent)


def counts_from_zero(sheet: Sheet, x: str) -> bool:
    """W&B's step counts the calls of `log`."""
    is_wandbs = x == "_step" or (plain(x) == "step" and bool(exported(sheet)))
    return is_wandbs or (sheet.hints.counts_from_zero and x == sheet.hints.x)


def _by_row(sheet: Sheet, query: Query) -> Sheet | None:
    """A row is a curve, if --y matches columns that are named by their x, such as t=100."""
    found = (_AT.fullmatch(n) for n in sheet.names if fnmatchcase(plain(n), plain(query.y or "")))
    if len(at := [one for one in found if one]) < 2 or query.x:
        return None
    if not (query.axes or plain(x := at[0][1]) in ("t", "x", "n") or counter_among([x])):
        return None
    x, y, places = at[0][1] or "x", query.y, {one[0]: float(one[2]) for one in at}
    cells = sheet.cells.assign(**sheet.numbers([*places], query.decimal), curve=sheet.cells.index)
    cells = cells.melt(
        [name for name in cells if name and name not in places], [*places], x, y, ignore_index=False
    )
    sheet = replace(sheet, cells=cells.assign(**{x: cells[x].map(places)}))
    return sheet.saying(x=x, y=y, seed=sheet.find("seed") or "curve")


def recognised(sheet: Sheet, query: Query) -> Sheet:
    if by_row := _by_row(sheet, query):
        return by_row
    names = set(map(plain, sheet.names))
    if exported(sheet):
        return _wandb_export(sheet)
    if names == {"iteration", "value", "agent"}:
        # Dopamine's baselines list one run after another.
        x, agent = sheet.find("iteration"), sheet.find("agent")
        return sheet.saying(x=x, seed=BLOCK, by=(agent,), counts_from_zero=True)
    if {"steps", "episode", "total return", "episode len"} <= names:
        sheet = sheet.saying(x=sheet.find("episode"), y=sheet.find("total_regret"))
    if match := _BSUITE_FILE.match(sheet.path.name):
        return _bsuite(sheet, match[1], int(match[2]))
    return sheet
