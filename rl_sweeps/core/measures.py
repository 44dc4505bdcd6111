"""What a measure declares of itself, and the packaged measures.

The judge, the report and W&B go by these fields, and never by a measure's name.
"""

from dataclasses import KW_ONLY, dataclass

from rl_sweeps.core.keys import EPISODES
from rl_sweeps.theory.bound import Bound
from rl_sweeps.theory.sample_complexity import LOWER_BOUND


@dataclass(frozen=True)
class Measure:
    """A number that a run ends with. Smaller is better."""

    name: str
    words: str = ""
    """What figures and sentences call it, if not by its name."""
    _: KW_ONLY
    meaning: str = ""
    """Its entry in the report's glossary."""
    tolerance: float = 0.05
    """A slope matches a claim if its whole interval is this close."""
    widest: float = 0.1
    """The largest half-width that gets a verdict."""
    linear_in: str = ""
    """It is a sum over this scale, so a slope of 1 there means that nothing is learnt."""
    rounding: float = 0.0
    """A mean up to this counts as zero."""
    judged: bool = True
    caveat: str = ""
    """A note for each slope that is set beside a claim, or the reason why it gets no verdict."""

    is_regret: bool = False
    """Whether a seed that is stuck pays it, episode after episode."""
    part_of: str = ""
    """The measure that it is a part of. A part that is not judged is forced by epsilon."""
    leads: bool = False
    """Whether it is the main measure of a series, wherever it is listed."""
    is_minor: bool = False
    """Whether summaries leave it out."""
    censored_unless: str = ""
    """It is the wait for something within the budget. This measure is 1 if that happened."""
    crossing_of: str = ""
    """No run has it: it is where the mean of this measure crosses a ladder's accuracy."""
    follows_fit: bool = False
    """Whether what a longer fit does to the TD error tells what it would do to this."""
    small_count: int = 16
    """Along a count that starts under this, lower-order terms can raise its slope."""
    lower_bounds: tuple[Bound, ...] = ()
    is_recent: bool = False
    """Whether runs of an earlier release lack it, which says nothing about those runs."""

    @property
    def title(self) -> str:
        return self.words or self.name

    @property
    def stored_as(self) -> str:
        return self.crossing_of or self.name


REGRET = Measure(
    "regret",
    "total regret",
    meaning="The reward that the agent lost over all its episodes, against the best possible "
    "play. A slope of 1 means that it learns nothing.",
    linear_in=EPISODES,
    is_regret=True,
    follows_fit=True,
)
GREEDY_REGRET = Measure(
    "regret_greedy",
    "greedy regret",
    meaning="The part of regret that the agent lost by the actions that it thought best.",
    linear_in=EPISODES,
    is_regret=True,
    part_of=REGRET.name,
    follows_fit=True,
)
FORCED_REGRET = Measure(
    "regret_explore",
    "exploration regret",
    meaning="The part of regret that epsilon's random actions force. It says nothing about "
    "learning, so it gets no verdict.",
    linear_in=EPISODES,
    judged=False,
    caveat="set by epsilon, not by learning, so it gets no verdict",
    part_of=REGRET.name,
    is_minor=True,
)
TD_ERROR = Measure(
    "td_error",
    "TD error",
    meaning="How far the agent's last value estimates are from agreeing with one step of the true "
    "problem (the Bellman equation).",
    caveat="the TD error's rate holds up to the change in coverage that epsilon brings",
    follows_fit=True,
)
# After a longer last fit: see `stats.effort`.
TD_ERROR_LONGER = Measure("td_error_longer")
SOLVED = Measure("solved")
# Of a cell's unluckiest start, the same for all its seeds: see `trials.tables.unlucky`.
STUCK_CHANCE, STUCK_LOSS = Measure("stuck_chance"), Measure("stuck_loss")
EPISODES_TO_SOLVE = Measure(
    "episodes_to_solve",
    "episodes to solve it",
    meaning="When the agent starts to find the treasure of deep_sea for good.",
    tolerance=0.25,
    widest=0.3,
    leads=True,
    is_minor=True,
    censored_unless=SOLVED.name,
)
ERROR = Measure(
    "error", "sup-norm error", meaning="The largest error in any of the agent's action values."
)
POLICY_GAP = Measure(
    "policy_gap",
    "policy gap",
    meaning="The most that is lost, from any state, by acting on the agent's values.",
    is_minor=True,
)
POLICY_LOSS = Measure(
    "policy_loss",
    "policy loss",
    meaning="What is lost by acting on the agent's values, on average over the start states.",
    is_minor=True,
    is_recent=True,
)
SAMPLES_USED = Measure("samples_used")
SAMPLES_NEEDED = Measure(
    "samples_needed",
    "samples needed",
    meaning="The samples after which the mean error stays under the accuracy.",
    tolerance=0.25,
    widest=0.3,
    crossing_of=ERROR.name,
    small_count=256,
    lower_bounds=LOWER_BOUND.bounds(),
)

PACKAGED_MEASURES = {
    measure.name: measure for measure in list(globals().values()) if isinstance(measure, Measure)
}


def measure_named(name: str) -> Measure:
    return PACKAGED_MEASURES.get(name) or Measure(name)


REGRET_AND_PARTS = REGRET.name, GREEDY_REGRET.name, FORCED_REGRET.name
