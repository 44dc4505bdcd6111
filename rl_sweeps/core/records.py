"""The base of what is stored as JSON, and the labels that name a cell or a series."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict

Label = str | int | float | bool | None
Labels = dict[str, Label]
Item = TypeVar("Item")
SUBJECTS = ("agent", "env", "trial")
"""The labels that say what was run."""
OVER = "over"
"""The label that says what a series is the worst or best of, such as 'worst env.gap'."""
SOURCE, ENV_SOURCE = SOURCES = "from", "env_from"
"""The labels that tell combined folders apart: where agents differ, and where envs do."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields replaced."""
        return self.model_copy(update=changes)


def describe(labels: Labels) -> str:
    """Such as 'dnn_vi on besov, env.alpha=2'."""
    pair = " on ".join(str(labels[key]) for key in SUBJECTS if labels.get(key) is not None)
    named = {k: v for k, v in labels.items() if k not in (*SUBJECTS, OVER) and v is not None}
    swept = (f"{key}={value}" for key, value in named.items())
    return ", ".join(filter(None, [pair, *swept, str(labels.get(OVER) or "")]))


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """With dotted keys, such as config.seed."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = prefix + key
        flat |= flattened(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def grouped(items: Iterable[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    """In the order of first appearance. A key need not be hashable."""
    groups = defaultdict(list)
    for item in items:
        groups[repr(key(item))].append(item)
    return list(groups.values())
