"""The settings that a command comes to."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rl_sweeps.core.keys import BUDGET_KEYS, COMPONENT_GROUPS, top_key
from rl_sweeps.planning import hydra_launchers
from rl_sweeps.planning.compose import Composer
from rl_sweeps.planning.review import reviewing


def first_config(overrides: Sequence[str], config_dir: Path | None) -> tuple[dict[str, Any], int]:
    """The first configuration, with all its classes' keys, and the number of configurations."""
    composer = Composer(config_dir)
    first, *others = composer.combinations(overrides)
    config = {
        k: v for k, v in first.config.items() if k in first.groups or k not in COMPONENT_GROUPS
    }
    with reviewing(composer.import_paths) as reviewer:
        for group in first.groups:
            given = config[group]
            defaults = reviewer.builder.settings_class(group, given).key_defaults(given)
            config[group] = given | {k: v for k, v in defaults.items() if k not in given}
    return config, 1 + len(others)


def hydras_config(overrides: Sequence[str], config_dir: Path | None) -> dict[str, Any]:
    """The first configuration's grid and launcher, under Hydra's names for them."""
    first = Composer(config_dir).combinations(overrides)[0]
    swept = (
        o for o in first.overrides.values() if top_key(o.key) in (*COMPONENT_GROUPS, *BUDGET_KEYS)
    )
    params = {one.key: one.text.partition("=")[2] for one in swept}
    own = first.config["launcher"]
    launcher = {key: own[name] for key, name in hydra_launchers.KEYS.items() if own.get(name)}
    return {"hydra": {"sweeper": {"params": params}} | ({"launcher": launcher} if launcher else {})}
