"""The proposers, in the order in which they are asked."""

from collections.abc import Callable

from rl_sweeps.store.folder import Store
from rl_sweeps.store.plan import Plan
from rl_sweeps.workflow.proposers.rungs import more_rungs
from rl_sweeps.workflow.proposers.seeds import fresh_seeds, seeds_for_a_width, seeds_for_the_worst
from rl_sweeps.workflow.proposers.settle import settle
from rl_sweeps.workflow.proposers.state import Proposal, State

PROPOSERS: list[Callable[[State], Proposal | None]] = [
    more_rungs,
    fresh_seeds,
    seeds_for_the_worst,
    seeds_for_a_width,
    settle,
]


def proposal(store: Store, plan: Plan) -> Proposal | None:
    """It goes on for as long as the folder already holds what is proposed."""
    reasons: dict[str, None] = {}
    while True:
        state = State(store, plan)
        if not (found := next(filter(None, (propose(state) for propose in PROPOSERS)), None)):
            return Proposal(plan, "\n".join(reasons)) if reasons else None
        plan, reasons[found.reason] = found.plan, None
