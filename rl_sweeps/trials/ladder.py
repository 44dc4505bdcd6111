"""Expands `accuracy=` into a geometric ladder of budgets."""

import math
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from rl_sweeps.agents.oracle.interface import OracleAgent
from rl_sweeps.core.facts import OracleFacts
from rl_sweeps.core.settings import Integer, Real, Settings

MAX_SAMPLES = 10**18
SAMPLE_BY_SAMPLE_CAP = 10**9
# Rungs above the agent's smallest budget that a default cap always leaves room for.
_MIN_SPAN = 64

Samples = Annotated[Integer, Field(ge=1, le=MAX_SAMPLES)]


def default_cap(agent: OracleAgent, facts: OracleFacts, accuracy: float) -> int:
    """4 D h^4 (R / accuracy)^2, several times what the hardest instance here needs."""
    precision = min(facts.reward_range / accuracy, 1e9)
    sweeps = max(4 * facts.horizon**4 * precision**2, _MIN_SPAN * facts.horizon**3)
    limit = MAX_SAMPLES if agent.draws_counts(facts) else SAMPLE_BY_SAMPLE_CAP
    return min(limit, math.ceil(facts.size * sweeps))


def _geometric(first: int, cap: int, ratio: float, size: int) -> Iterator[int]:
    """Whole sweeps. They count up from `first`, so a higher cap keeps every finished rung."""
    sweeps = first / size
    while (budget := size * math.ceil(sweeps - 1e-9)) <= cap:
        yield budget
        sweeps *= ratio


class LadderSettings(Settings):
    first: Samples | None = None
    cap: Samples | None = None
    ratio: Annotated[Real, Field(ge=1.1, le=10)] = 2

    def ends(self, agent: OracleAgent, facts: OracleFacts, accuracy: float) -> tuple[int, int]:
        first = self.first or facts.size * math.ceil(facts.horizon)
        return first, self.cap or default_cap(agent, facts, accuracy)

    def budgets(self, agent: OracleAgent, facts: OracleFacts, accuracy: float) -> list[int]:
        first, cap = self.ends(agent, facts, accuracy)
        # A crossing cannot be interpolated over a jump, so each gets a rung on either side.
        sides = {facts.size * (sweeps - back) for sweeps in agent.jumps(facts) for back in (0, 1)}
        inside = {side for side in sides if first <= side <= cap}
        return sorted(inside.union(_geometric(first, cap, self.ratio, facts.size)))
