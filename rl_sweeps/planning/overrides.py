"""An override: a key and the values that it sweeps.

The command's text, an experiment's YAML and Python's objects each become overrides once. From there
on only the values count. The text is kept to name the folder, and to show the command again.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser import types
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import PRIMARY

MAX_CELLS = 10_000


@dataclass(frozen=True)
class Override:
    key: str
    values: tuple[Any, ...]
    text: str


def _values(override: types.Override, text: str) -> tuple[Any, ...]:
    if not override.is_sweep_override():
        return (override.value(),)
    if not override.is_discrete_sweep():
        raise InputError(f"{text} is not valid: list the values, as in 1,2,4 or range(1,5)")
    elements = tuple(islice(override.sweep_iterator(), MAX_CELLS + 1))
    if not elements:
        raise InputError(f"{text} gives no values")
    # Only `value` takes the quotes off a string.
    return tuple(replace(override, _value=element).value() for element in elements)


def _listed(given: Any) -> Any:
    if not isinstance(given, types.RangeSweep):
        return given
    return types.ChoiceSweep(list=[*islice(given.range(), MAX_CELLS + 1)], tags=given.tags)


def make_parser(loader: ConfigLoader) -> OverridesParser:
    """Hydra's `sort` turns a range round by its ends, which changes the values unless they fit."""
    parser = OverridesParser.create(config_loader=loader)
    sort = parser.functions.functions["sort"]
    parser.functions.functions["sort"] = lambda *given, **named: sort(
        *map(_listed, given), **{name: _listed(value) for name, value in named.items()}
    )
    return parser


def from_text(text: str, parser: OverridesParser) -> Override:
    """It is in Hydra's grammar. A leading + is allowed and not needed."""
    if text.startswith(f"{PRIMARY}="):
        return Override(PRIMARY, (text.partition("=")[2].removesuffix(".yaml"),), text)
    try:
        (override,) = parser.parse_overrides([text])
        values = _values(override, text)
    except (HydraException, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"cannot read '{text}' as key=value ({reason}). Lists take no spaces, as in "
            "T=500,2000, and text with special characters goes in quotes: \"out='a (1)'\""
        ) from None
    if override.is_delete() or override.package is not None:
        raise InputError(f"'{text}' is not supported: set a key, as in key=value or key=null")
    return Override(override.key_or_group, values, text)


def from_grid(grid: Any) -> list[Override]:
    """A grid of an experiment file. A list is swept, and anything else is one value."""
    if not isinstance(grid, Mapping):
        raise InputError(f"grids holds {grid!r}: each must be a mapping, such as 'T: [500, 2000]'")
    found = []
    for key, given in grid.items():
        if not (values := tuple(given) if isinstance(given, list) else (given,)):
            raise InputError(f"{key} is given no values")
        found.append(Override(str(key).lstrip("+"), values, f"{key}={','.join(map(str, values))}"))
    return found
