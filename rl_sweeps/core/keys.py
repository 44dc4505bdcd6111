"""The names in a sweep's configuration that several packages must agree on."""

import json
from collections.abc import Mapping
from typing import Any

from rl_sweeps.core.records import Label, Labels

TARGET = "_target_"
TRIAL = "trial"
PRIMARY = "--config-name"
"""The key of the override that names the primary config."""
AGENT_GROUPS = ("agent", "env", "architecture")
COMPONENT_GROUPS = (*AGENT_GROUPS, TRIAL)
EXPLORATION, REGRESSOR = PARTS = ("exploration", "regressor")
"""Keys of an agent that name a class, whose own settings follow a dot."""
SAVED_CODE = "notebook_code"
"""Within a sweep's folder: the classes that a notebook defined, as modules."""
SAVED_PREFIX = "notebook_"
"""It starts the name of a module that holds a class from a notebook."""
JUMPS, UNCOVERED_WIDTH, RANDOM_REWARDS = SOME_RUNS_ONLY = (
    "play in jumps",
    "the width where no theorem applies",
    "the law of the random rewards",
)
"""What only some runs of a class have in their origin."""
VERSION, CODE = "version ", "code "
"""They start the value of a packaged class in an origin, and of a user's module."""
INPUT = "'s input"
"""It ends the name of a component's `input_digest` in an origin."""
EPISODES, SAMPLES, ACCURACY = BUDGET_KEYS = ("T", "samples", "accuracy")


def top_key(key: str) -> str:
    return key.partition(".")[0]


def is_setting(key: str) -> bool:
    """Whether it is a dotted key of a component, such as env.gap."""
    return "." in key and top_key(key) in COMPONENT_GROUPS


def as_label(value: Any) -> Label:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return json.dumps(value) if isinstance(value, dict | list) else value


def settings_of(spec: Mapping[str, Any]) -> Labels:
    """Every setting by its dotted key, and the budget."""
    settings = {key: as_label(spec[key]) for key in BUDGET_KEYS if key in spec}
    for group in COMPONENT_GROUPS:
        for key, value in spec.get(group, {}).items():
            if key != TARGET:
                settings[f"{group}.{key}"] = as_label(value)
    return settings


def part_keys(settings: Labels) -> list[str]:
    """The keys that a regressor was given. It takes defaults for the others."""
    return sorted(key for key in settings if key.startswith(f"agent.{REGRESSOR}."))
