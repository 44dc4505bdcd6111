"""What the judge is told of a configuration, beside its runs. Today's code has the last word."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, WrapSerializer

from rl_sweeps.core.measures import PACKAGED_MEASURES, Measure, measure_named
from rl_sweeps.core.position import Position
from rl_sweeps.core.records import Record
from rl_sweeps.theory.bound import Bound

CLAIMS = "claims"


def _read(stored: Any) -> Any:
    return measure_named(stored) if isinstance(stored, str) else stored


def _written(measure: Measure, in_full: Any) -> Any:
    return measure.name if _read(measure.name) == measure else in_full(measure)


# A measure is stored as its name, unless that would not give it back.
StoredMeasure = Annotated[Measure, BeforeValidator(_read), WrapSerializer(_written)]


class Claims(Record):
    """`Outline` explains the fields that it shares with this."""

    measures: tuple[StoredMeasure, ...] = ()
    bounds: tuple[Bound, ...] = ()
    author: str = ""
    """The packaged class that makes these claims, by which the report finds their paper."""
    notes: tuple[str, ...] = ()
    flaws: tuple[str, ...] = ()
    theory_choices: dict[str, float] = Field(default_factory=dict)
    schedule: dict[str, float] = Field(default_factory=dict)
    facts: dict[str, float | str] = Field(default_factory=dict)
    """What the theory assumes of the problem, for a reader."""
    has_packaged_measures: bool = True
    """False for a user's own trial, where a name such as `error` means what the user says."""
    rounding: dict[str, float] = Field(default_factory=dict)
    """By measure, where it depends on the problem's scale."""
    forced_share: float = 0.0
    """Epsilon, if it forces a part of regret."""
    stuck_regret: float = 0.0
    """What a stuck seed loses before exploration frees it. It needs an epsilon and a known K."""
    largest_return: float = 0.0
    noise_scale: float = 0.0
    """On a finite env, a sound agent may lose this times sqrt(T ln T) before it knows better."""
    goes_far: bool = False
    """Whether its cost grows only as a power of the budget's logarithm."""
    effort: float = 1.0
    """What `agent.effort` is, if it trains a network."""
    one_run: str = "one seed"
    """What a figure calls a single row."""

    def measure(self, name: str) -> Measure:
        for measure in self.measures:
            if measure.name == name:
                return measure
        return measure_named(name) if self.has_packaged_measures else Measure(name)

    def with_stored(self, names: Iterable[str]) -> Self:
        """A user's own measures need no declaration, so they are known only from the runs."""
        if any(measure.crossing_of for measure in self.measures):
            return self  # A ladder's runs serve only its search.
        known = {measure.name for measure in self.measures}
        if self.has_packaged_measures:
            known |= PACKAGED_MEASURES.keys()
        own = tuple(Measure(name) for name in names if name not in known)
        measures = self.measures + own
        if measures and not measures[0].judged:  # The first is the main one, which `best` goes by.
            measures = tuple(sorted(measures, key=lambda measure: not measure.judged))
        return self if measures == self.measures else self.but(measures=measures)

    def bound(self, x: str, y: str, term: str = "") -> Bound | None:
        """The first, unless one has `term` as its source."""
        found = [bound for bound in self.bounds if (bound.x, bound.y) == (x, y)]
        return next((b for b in found if term and b.source == term), found[0] if found else None)


class Placement(Position):
    """Where a folder has several commands, it also says what its own command made of the cell."""

    command: str = ""
    seed_ranges: tuple[tuple[int, int], ...] = ()
    lines: tuple[str, ...] = ()
    """The keys of those that it is on."""


class Carried(Claims):
    """What a table of runs holds under `CLAIMS`, so that it can be judged as its sweep was."""

    positions: tuple[Placement, ...] = ()
    """Their labels are the table's own columns."""


def placed(at: Position, **more: Any) -> Placement:
    return Placement.model_construct(**vars(at), **more)


def carried_text(claims: Claims, positions: Sequence[Placement]) -> str:
    carried = Carried.model_construct(**vars(claims), positions=tuple(positions))
    unused: Any = {"schedule": True, "facts": True, "positions": {"__all__": {"labels"}}}
    return carried.model_dump_json(exclude=unused, exclude_defaults=True)


class Standing(Record):
    """How stored runs stand to today's code. It is found anew whenever a folder is opened."""

    stale: str = ""
    """What has changed since they were computed."""
    unchecked: str = ""
    """Why today's code could not be compared with theirs."""
    accepted: str = ""
    """Says so if some were computed by earlier code, and `accept` kept them."""

    @property
    def is_current(self) -> bool:
        return not (self.stale or self.unchecked)
