"""Guards against averaging unlike agents as if they were the seeds of one."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from rl_sweeps.core.errors import InputError
from rl_sweeps.curves.sheet import Sheet, plain

_KINDS = re.compile(
    r"(agent|algo|algorithm|method|model|variant|env|environment|task|group|label)( name| id)?"
)
_NAMES_SHOWN = 8


def family(name: str) -> str:
    """A run's name without its numbers: dqn-1 and dqn-2 are both dqn-#."""
    return re.sub(r"[0-9]+", "#", name)


def listed(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMES_SHOWN], *["..."] * (len(names) > _NAMES_SHOWN)])


def check_names(names: Sequence[str]) -> list[str]:
    """For seeds that are whole files or columns. Returns what to note."""
    families = Counter(map(family, names))
    if len(repeated := [name for name, count in families.items() if count > 1]) > 1:
        raise InputError(
            f"the runs look like the seeds of several agents: {listed(repeated)}. Fit each with "
            "--by run, or take them all as seeds of one with --seed run"
        )
    return [f"taken as seeds of one agent: {listed(names)}"] if len(families) > 1 else []


def check_columns(sheet: Sheet, used: Sequence[str], groups: Sequence[pd.Series]) -> list[str]:
    """Looks for a column that tells apart rows of one group. Returns what to note."""
    notes = []
    unused = (name for name in sheet.names if name not in used and sheet.names.count(name) == 1)
    for name in unused:
        cells = sheet.cells[name]
        names_a_kind = _KINDS.fullmatch(plain(name))
        # A measure or a time takes many values, and a label few.
        if not names_a_kind and (cells.nunique() > _NAMES_SHOWN or not _is_text(cells)):
            continue
        keys = [group.astype(str) for group in groups] or [pd.Series(0, cells.index)]
        if cells.mask(cells == "").groupby(keys).nunique().max() > 1:
            values = listed(list(cells[cells != ""].unique()))
            if names_a_kind:
                raise sheet.error(f"'{name}' is {values}: fit each with --by '{name}'")
            notes.append(f"rows are pooled over '{name}' ({values})")
    return notes


def _is_text(cells: pd.Series) -> bool:
    return any(
        re.search(r"[^\W\d_]{2}", value) and plain(value) != "nan" for value in cells.unique()
    )
