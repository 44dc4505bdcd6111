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
_SEED_NUMBER = re.compile(r"(?<=seed)([ _=-]?)[0-9]+", re.IGNORECASE)
_LAST_NUMBER = re.compile(r"[0-9]+(?=[^0-9]*$)")
_NAMES_SHOWN = 8
_OR_POOL = "or take them all as seeds of one with --pool"


def family(name: str) -> str:
    """A run's name without its seed: lr2-seed0 is lr2-seed#, and dqn-1 is dqn-#."""
    found, count = _SEED_NUMBER.subn(r"\1#", name)
    return found if count else _LAST_NUMBER.sub("#", name)


def _listed(names: Sequence[str]) -> str:
    return ", ".join([*names[:_NAMES_SHOWN], *["..."] * (len(names) > _NAMES_SHOWN)])


def _repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def check_names(names: Sequence[str]) -> list[str]:
    """For seeds that are whole files or columns. Returns what to note."""
    families, letters = list(map(family, names)), [re.sub("[0-9]+", "#", n) for n in names]
    for repeated in map(_repeated, (families, letters)):
        if len(repeated) > 1:
            raise InputError(
                f"the runs look like the seeds of several agents: {_listed(repeated)}. Fit each "
                f"with --by run, {_OR_POOL}"
            )
    kinds = list(dict.fromkeys(letters))
    return [f"taken as seeds of one agent: {_listed(kinds)}"] if len(kinds) > 1 else []


def _splits_seeds(values: pd.Series, seeds: pd.Series) -> bool:
    """Whether it is a setting: fixed within a seed, with several seeds at each of two values."""
    by_seed = values.groupby(seeds)
    return by_seed.nunique().max() == 1 and len(_repeated(list(by_seed.first()))) > 1


def check_columns(sheet: Sheet, used: Sequence[str], rows: pd.DataFrame, by: list[str]) -> None:
    """Refuse a column that tells apart agents within one group of `rows`."""
    groups = [group for _, group in rows.groupby(by or (lambda _: 0), dropna=False)]
    for name in (n for n in sheet.names if n not in used and sheet.names.count(n) == 1):
        cells = sheet.cells[name][sheet.cells[name] != ""]
        names_a_kind = _KINDS.fullmatch(plain(name))
        for group in groups:
            values = cells.reindex(group.index).dropna()
            if values.nunique() > 1 and (names_a_kind or _splits_seeds(values, group["seed"])):
                raise sheet.error(
                    f"'{name}' is {_listed(list(values.unique()))}. Fit each with --by '{name}', "
                    f"{_OR_POOL}"
                )
