"""What the names of columns and runs say."""

import re
import unicodedata
from collections.abc import Iterable

from rl_sweeps.core.keys import is_setting

_NAMES_SHOWN = 8
# In order of preference.
_COUNTERS = [
    re.compile(rf"(global |total |num |n )?({unit})s?( ?(num|number|no|index|idx|id|count|total))?")
    for unit in ("episode|ep", "iteration|iter|epoch|round", "step|timestep|frame")
]
_KIND = re.compile(
    r"(agent|alg|algo|algorithm|method|model|policy|variant|env|environment|task|game|domain|group"
    r"|label|exp|experiment|bsuite|key ?[0-9]*|tag|metric)( ?name| id)?s?|names"
)
_SETTING = re.compile(
    r"lr|(learning )?rate|gamma|discount|alpha|beta|lambda|tau|sigma|eps|epsilon|bonus|gap|noise"
    r"|(.* )?(size|scale|length|len)|width|depth|layers|hidden|batch|bs|dims?|horizon|states"
    r"|actions|arms|level|version|config|[dhkntv]"
)
STATISTIC = re.compile(
    r"\b(total|subtotal|sum|mean|avg|average|median|std|stdev|sd|sem|stderr|var|min|max)\b"
)


def plain(name: str) -> str:
    return (
        re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name))
        .strip()
        .removeprefix("# ")
        .casefold()
    )


def last_part(name: str) -> str:
    """Of a name such as time/total_timesteps or config.algo."""
    return plain(re.split(r"[/.]", name)[-1])


def counter_among(names: Iterable[str]) -> str | None:
    """The one that counts episodes; or else iterations; or else steps."""
    parts = {name: last_part(name) for name in names}
    return next((n for kind in _COUNTERS for n in parts if kind.fullmatch(parts[n])), None)


def names_a_kind(name: str) -> bool:
    """Such as agent or game."""
    return bool(_KIND.fullmatch(last_part(name)))


def names_a_setting(name: str) -> bool:
    """Such as lr or size. Unlike a kind, it may change during a run."""
    part = last_part(name)
    singular = part.removesuffix("s") if len(part) > 2 else part
    return any(_SETTING.fullmatch(one) for one in (part, singular)) and not part.startswith(
        ("ep ", "episod")
    )


def may_be_time(x: str) -> bool:
    """Only against time does a slope of 1 mean that nothing is learnt."""
    is_named_so = names_a_setting(x) and plain(x) not in ("t", "n", "k")
    return not (is_named_so or is_setting(x))


def listed(names: Iterable[object], most: int = _NAMES_SHOWN) -> str:
    shown = list(map(str, names))
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)


def choices(names: Iterable[str]) -> str:
    return f"Choose from: {listed(names, 5 * _NAMES_SHOWN)}"
