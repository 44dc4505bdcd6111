"""Finds the kind of trial that an agent, or a user's own experiment, calls for."""

from rl_sweeps.core.settings import Component
from rl_sweeps.trials import online, oracle, own  # noqa: F401  They define the packaged kinds.
from rl_sweeps.trials.base import BaseTrial, Parts


def kinds() -> list[type[BaseTrial]]:
    return BaseTrial.__subclasses__()


def subjects(group: str) -> tuple[type[Component], ...]:
    """The classes that a component of this group may subclass."""
    return tuple(kind.subject for kind in kinds() if kind.group == group)


def kind_of(parts: Parts) -> type[BaseTrial]:
    return next(kind for kind in kinds() if isinstance(parts.get(kind.group), kind.subject))
