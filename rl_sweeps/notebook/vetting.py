"""Refuses a sweep whose workers would run other code than the caller's own objects."""

import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import SAVED_PREFIX
from rl_sweeps.core.records import grouped
from rl_sweeps.planning.components import Builder
from rl_sweeps.planning.identity.probe import difference
from rl_sweeps.planning.identity.syntax import plain
from rl_sweeps.planning.identity.user_code import UserCode
from rl_sweeps.planning.review import reviewing
from rl_sweeps.store.plan import Plan

_ADVICE = (
    "Workers import your files as they are saved. Save the change there or make it a setting, and "
    "reload a file that you have edited"
)


def _constants_set_since(plan: Plan, spec: Mapping[str, Any]) -> Iterator[str]:
    """A probe may be too short to show them."""
    live = dict(sys.modules)
    with reviewing(plan.import_paths) as reviewer:
        code = reviewer.code
        for name in reviewer.identifier.all_modules(reviewer.builder.trial(spec)) & live.keys():
            for key, saved in vars(sys.modules.get(name, live[name])).items():
                is_constant = key.isupper() and isinstance(saved, int | float | str)
                here = getattr(live[name], key, saved)
                if is_constant and here != saved and ascii(ascii(saved)) in plain(code.tree(name)):
                    yield f"{name}.{key} is {here!r} here, and {saved!r} in its file"


def vet(objects: Mapping[str, Any], plan: Plan) -> None:
    """`objects` are the caller's classes and functions, by the path that the plan has for each."""
    found = [cell.recipe.evidence.probe for cell in plan.cells if cell.recipe.evidence]
    probes = [group[0] for group in grouped(found, lambda probe: probe)]
    for probe in (p for p in probes if any(repr(path) in repr(p.spec) for path in objects)):
        for constant in _constants_set_since(plan, probe.spec):
            raise InputError(f"{constant}. {_ADVICE}")
        modules: dict[str, ModuleType] = {}
        for path, named in objects.items():
            if path.startswith(SAVED_PREFIX):
                name = path.partition(".")[0]
                setattr(modules.setdefault(name, ModuleType(name)), named.__name__, named)
        sys.modules.update(modules)
        try:
            with (code := UserCode(plan.import_paths)).installed(afresh=False):
                gap = difference(Builder(code), probe)
        finally:
            for name in modules:
                del sys.modules[name]
        if gap:
            raise InputError(f"here {gap} as a worker would run it. {_ADVICE}")
