"""The scales that packaged trials lie on. Any swept number can be a scale too, under its key."""

from dataclasses import dataclass

from rl_sweeps.core.keys import EPISODES, SAMPLES, TRIAL


@dataclass(frozen=True)
class Scale:
    words: str
    is_count: bool = False
    """Offsets, as in A - 1, and maxima over few terms bend the start of a count's range."""


SCALES = {
    EPISODES: Scale("episodes T"),
    SAMPLES: Scale("samples"),
    "H": Scale("episode length H", is_count=True),
    "states": Scale("states", is_count=True),
    "actions": Scale("actions", is_count=True),
    "d": Scale("dimension d", is_count=True),
    "size": Scale("size", is_count=True),
    "horizon": Scale("horizon 1/(1-γ)"),  # noqa: RUF001
    "precision": Scale("precision 1/accuracy"),
}


def scale(name: str) -> Scale:
    return SCALES.get(name) or Scale(name.removeprefix(f"{TRIAL}."))


def scale_of_key(key: str) -> str:
    """env.H is the scale H. Most keys are scales under their own name."""
    return name if (name := key.removeprefix("env.")) in SCALES else key
