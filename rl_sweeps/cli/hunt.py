"""`rl-sweeps hunt`: searches small MDPs for one that breaks an agent's claim."""

import sys
from argparse import Namespace

from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.keys import top_key
from rl_sweeps.hunt import hunting
from rl_sweeps.planning.cells import check_keys, component
from rl_sweeps.planning.compose import Composer
from rl_sweeps.planning.review import reviewing

FOUND = 3
_GROUPS = ("agent", "architecture")


def hunt(arguments: Namespace) -> int:
    composer, own_keys = Composer(arguments.config_dir), hunting.HuntSettings.model_fields
    overrides = list(map(composer.files.parse, arguments.overrides))
    for one in overrides:
        if one.key not in own_keys and top_key(one.key) not in _GROUPS:
            raise unknown("key of hunt", one.key, [*_GROUPS, *own_keys])
        if len(one.values) > 1:
            raise InputError(f"a hunt takes one agent: give {one.key} a single value")
    if "agent" not in (one.key for one in overrides):
        raise InputError("name the agent to hunt, as in agent=mine.Mine")
    own = {one.key: one.values[0] for one in overrides if one.key in own_keys}
    own |= {"out": str(own["out"])} if own.get("out") is not None else {}
    settings, words = (
        hunting.HuntSettings.parse(own),
        [o.text for o in overrides if o.key not in own],
    )
    (given,) = composer.combinations(words)
    words += [f"--config-dir={arguments.config_dir}"] if arguments.config_dir else []
    with reviewing(composer.import_paths) as reviewer:
        check_keys(reviewer.builder, [given])
        agent, shape = (component(reviewer.builder, given, group) for group in _GROUPS)
        print(f"Searching for up to {settings.minutes:g} min.", file=sys.stderr)
        result = hunting.hunt(agent, shape, settings, str(given.choices["agent"]), words)
    print(result)
    return FOUND if result else 0
