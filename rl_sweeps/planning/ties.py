"""Settings that follow from others, through OmegaConf's ${...}."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rl_sweeps.core.commands import typed
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.position import Tie

_REFERENCE = re.compile(r"\$\{\s*(\.*)([\w.]+)\s*\}")
_RESOLVERS: dict[str, Any] = {
    "power": lambda factor, base, exponent: factor * math.pow(base, exponent),
    "round": lambda number: round(number),
}
for _name, _resolver in _RESOLVERS.items():
    if not OmegaConf.has_resolver(_name):
        OmegaConf.register_new_resolver(_name, _resolver)


def _expressions(
    config: Mapping[str, Any], path: tuple[str, ...] = ()
) -> Iterator[tuple[str, Tie]]:
    """A setting that is a mapping follows all that its items follow."""
    for name, value in config.items():
        if "${" not in (text := str(value)):
            continue
        own = (*path, str(name))
        if isinstance(value, dict):
            yield from (inner := list(_expressions(value, own)))
            on = [key for _, tie in inner for key in tie.on]
        else:
            on = [
                ".".join([*(path[: len(path) + 1 - len(dots)] if dots else ()), target])
                for dots, target in _REFERENCE.findall(text)
            ]
        if path or not isinstance(value, dict):
            expression = text if isinstance(value, str) else typed(value)
            yield ".".join(own), Tie(expression=expression, on=tuple(dict.fromkeys(on)))


def find_ties(config: Mapping[str, Any]) -> dict[str, Tie]:
    """By dotted key, each with all the keys that it follows, directly or not."""
    direct, ties = dict(_expressions(config)), {}
    for key, tie in direct.items():
        on = list(tie.on)
        for other in on:
            on += (
                [further for further in direct[other].on if further not in on]
                if other in direct
                else []
            )
        ties[key] = Tie(expression=tie.expression, on=tuple(on))
    return ties


def resolved(config: Mapping[str, Any], ties: Mapping[str, Tie]) -> dict[str, Any]:
    """Its top keys that have a tie or are named in one. OmegaConf is slow to take in the rest."""
    texts = "".join(tie.expression for tie in ties.values())
    needed = {key: own for key, own in config.items() if str(key) in texts or "${" in repr(own)}
    try:
        return cast(dict[str, Any], OmegaConf.to_container(OmegaConf.create(needed), resolve=True))
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
