"""A key that was set is used or refused, and so is each value of a swept key."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rl_sweeps.core.errors import InputError
from rl_sweeps.core.keys import is_setting
from rl_sweeps.core.records import Label, grouped
from rl_sweeps.planning.cells import Draft
from rl_sweeps.planning.components import Builder


def _is_used(draft: Draft, key: str) -> bool:
    return draft.uses(key) and key not in draft.unused_keys


def _is_changed(builder: Builder, draft: Draft, key: str) -> bool:
    """An object from Python brings all its keys, most of them at their defaults."""
    group, _, name = key.partition(".")
    if key not in draft.given.overrides or group not in draft.given.groups:
        return False
    if not name:
        return bool(draft.given.choices[group] != "theory")
    config = draft.given.config[group]
    defaults = builder.settings_class(group, config).key_defaults(config)
    return name in config and config[name] != defaults.get(name, config[name])


def refuse_idle(builder: Builder, found: Sequence[Draft], keys: Sequence[str]) -> None:
    for key in keys:
        is_idle = not any(_is_used(draft, key) for draft in found)
        if is_idle and (draft := next((d for d in found if _is_changed(builder, d, key)), None)):
            why = draft.unused_keys.get(key, "leave it out")
            raise InputError(f"{key} does nothing for {draft.given.subject}: {why}")


def skipped_keys(found: Sequence[Draft], keys: Sequence[str]) -> Iterator[str]:
    """A key may be meant for some of the agents. One that is tuned plainly is."""
    tuned = {key for draft in found for key, choice in draft.over.items() if choice.how == "best"}
    pairs = grouped(found, lambda draft: draft.given.subject)
    for key in (key for key in keys if key not in tuned):
        for own in pairs:
            is_given = any(key in draft.given.overrides for draft in own)
            if is_given and not any(_is_used(draft, key) for draft in own):
                yield f"{key} for {own[0].given.subject}, which does not use it"


def _as_copies(users: Sequence[Draft], key: str, first: Label, second: Label) -> str:
    draft = next(draft for draft in users if draft.value(key) == second)
    schedule = " ".join(f"{name}={v:g}" for name, v in draft.trial.outline().schedule.items())
    why = draft.unused_keys.get(key) or f"both come to {schedule or 'the same'}"
    return f"{key}={first} and {key}={second} give the same runs of {draft.given.subject}: {why}"


def refuse_copies(found: Sequence[Draft], keys: Sequence[str]) -> None:
    """Two values may meet at one budget, as two schedules do where they are anchored."""
    for alike in grouped(found, lambda draft: draft.given.choices):
        for key in filter(is_setting, keys):
            users = [draft for draft in alike if draft.uses(key)]
            if len({draft.value(key) for draft in users}) < 2:
                continue
            runs: dict[Label, set[str]] = defaultdict(set)
            for draft in users:
                runs[draft.value(key)].add(draft.resolved)
            first_with: dict[frozenset[str], Label] = {}
            for value, own in runs.items():
                if (first := first_with.setdefault(frozenset(own), value)) != value:
                    raise InputError(_as_copies(users, key, first, value))
