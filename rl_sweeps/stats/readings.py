"""One statistic of one measure at one point of a line, with what the jackknife needs of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rl_sweeps.core.arrays import Floats, Ints
from rl_sweeps.core.measures import STUCK_CHANCE, STUCK_LOSS, Measure
from rl_sweeps.core.position import Position
from rl_sweeps.core.records import describe
from rl_sweeps.stats import envelope
from rl_sweeps.stats.ladders import FINE_RATIO, Ladder
from rl_sweeps.stats.lines import members_of, points_of
from rl_sweeps.stats.quantiles import smooth_quantile
from rl_sweeps.stats.remedies import remedied
from rl_sweeps.stats.slopes import CONFIDENCE, Points, leave_one_out_means
from rl_sweeps.stats.table import Block, common_seeds, finalists

# The start that was tried is only the likeliest way to get stuck.
_OTHER_WAYS = 4


@dataclass(frozen=True)
class Reading:
    value: float
    leave_one_out: Floats
    block: Block
    """The one that it comes from."""
    by_seed: Floats | None = None
    unseen: float = 0.0
    flaws: tuple[str, ...] = ()
    edges: tuple[envelope.Edge, ...] = ()
    members: tuple[tuple[str, float], ...] = ()
    """Each one's name and value, if it was chosen among some."""
    cross_fitted: float = math.nan
    to_peak: float = 1.0
    """The factor by which the worst value between its grid's members may be larger."""
    ladder: Ladder | None = None
    stuck: tuple[float, float] | None = None
    """The chance and loss of a stuck run that these seeds have missed, if one was looked for."""
    stuck_part: float = 0.0
    """What that run adds to the true mean, whether or not they missed it."""
    parts: tuple[Block, ...] = ()
    """Those of which it is the geometric mean, in a joint fit."""

    @property
    def position(self) -> Position:
        return self.block.position

    @property
    def with_stuck(self) -> float:
        return self.value + math.prod(self.stuck or [0])


def unseen_share(seeds: int) -> float:
    """The share of stuck seeds that these could all have missed, once in 20 times: about 3 / n."""
    return 1 - math.pow(1 - CONFIDENCE, 1 / seeds)


@dataclass(frozen=True)
class Reader:
    measure: Measure
    seeds: Ints
    key: str
    """The one that the line runs along."""
    quantile: float | None = None
    tuning_seeds: Ints | None = None
    """Those on which `best` chooses, where some runs lack this measure."""

    def _where(self, at: Position) -> str:
        return f"{self.key}={at.labels.get(self.key, at.budget)}"

    def _of_ladder(self, rungs: Sequence[Block]) -> Reading:
        ladder = Ladder.read(rungs, self.seeds)
        needed, where, flaws = ladder.needed, self._where(ladder.position), []
        if needed.censored:
            flaws.append(needed.censored.after(f"censored at {where}: "))
        elif needed.is_steep:
            text = f"at {where} the error drops too steeply between two rungs to place the crossing"
            flaws.append(remedied(text, "refine", {"ladder.ratio": f"{FINE_RATIO}"}))
        # What holds only on the small rungs, far under the crossing, does not touch the result.
        near = next(rung for rung in rungs if not rung.position.budget < needed.samples)
        return Reading(needed.samples, needed.leave_one_out, near, flaws=(*flaws,), ladder=ladder)

    def _of_block(self, block: Block) -> Reading:
        measure, at = self.measure, block.position
        values = block.of_seeds(measure.name, self.seeds)
        if not len(values):
            return Reading(math.nan, values, block, values)
        flag = measure.censored_unless
        if flag and (unsolved := (block.of_seeds(flag, self.seeds) == 0).sum()):
            text = f"censored at {self._where(at)}: {unsolved} seed(s) did not solve it"
            flaw = remedied(text, "extend", {at.budget_key: f"{16 * at.budget}"})
            return Reading(math.nan, leave_one_out_means(values), block, flaws=(flaw,))
        if self.quantile:
            return Reading(*smooth_quantile(values, self.quantile), block, values)
        reading = Reading(values.mean(), leave_one_out_means(values), block, values)
        if not measure.is_regret:
            return reading
        if not len(looked := block.seeds_with(STUCK_CHANCE.name)[:1]):
            return replace(reading, unseen=unseen_share(len(values)) * block.claims.stuck_regret)
        (chance,), (loss,) = (block.of_seeds(m.name, looked) for m in (STUCK_CHANCE, STUCK_LOSS))
        stuck = (float(chance), float(loss)) if values.max() < loss / 2 else (0.0, 0.0)
        unseen = _OTHER_WAYS * math.prod(stuck)
        return replace(reading, unseen=unseen, stuck=stuck, stuck_part=float(chance * loss))

    def _of_member(self, blocks: Sequence[Block]) -> Reading:
        return self._of_ladder(blocks) if self.measure.crossing_of else self._of_block(blocks[0])

    def of_members(self, point: Sequence[Block]) -> list[Reading]:
        """One that was dropped is read on the seeds that it has."""
        kept, readings = {*map(id, finalists(point))}, []
        for blocks in members_of(point):
            seeds = (
                self.seeds
                if id(blocks[0]) in kept
                else common_seeds(blocks, self.measure.stored_as)
            )
            readings.append(replace(self, seeds=seeds)._of_member(blocks))
        return readings

    def _among(self, point: Sequence[Block]) -> Reading:
        readings, kept = self.of_members(point), {*map(id, finalists(point))}
        able = [reading for reading in readings if id(reading.block) in kept]
        members, values = [r.position for r in able], np.array([r.with_stuck for r in able])
        # A member that met the accuracy at once needs few samples, where another needs too many.
        values[[bool(one.ladder and one.ladder.needed.met_at_once) for one in able]] = 0
        chosen, level = able[envelope.choose(members, values)], math.nan
        if not self.quantile and all(one.by_seed is not None for one in able):
            level = envelope.cross_fitted(members, np.array([one.by_seed for one in able]).T)
        grid = [reading.position for reading in readings]
        return replace(
            chosen,
            to_peak=envelope.to_peak(chosen.position, grid, [r.value for r in readings]),
            edges=tuple(envelope.edges(chosen.position, grid)),
            members=tuple((describe(r.position.member_labels()), r.value) for r in readings),
            cross_fitted=level,
        )

    def _of_envelope(self, point: Sequence[Block]) -> Reading:
        if not point[0].position.over:
            return self._of_member(point)
        tuned, goal = point[0].position.chosen("best"), point[0].claims.measures[0]
        if not tuned or (self.measure == goal and not self.quantile):
            return self._among(point)
        # One setting serves all measures. Greedy regret alone would be best at epsilon = 1.
        seeds = self.seeds if self.tuning_seeds is None else self.tuning_seeds
        setting = Reader(goal, seeds, self.key)._among(point)
        labels = setting.position.labels
        reading = self._among(
            [b for b in point if all(b.position.labels[key] == labels[key] for key in tuned)]
        )
        edges = (edge for edge in setting.edges if edge.key in tuned)
        return replace(reading, edges=(*reading.edges, *edges))

    def read(self, point: Sequence[Block]) -> Reading:
        """A point of a joint fit is the geometric mean over the grid's other axes.

        On a full grid, its slope is the coefficient of a regression on all the axes at once.
        """
        parts = list(map(self._of_envelope, points_of(point) if len(point) > 1 else [point]))
        if len(parts) == 1:
            return parts[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            value, shifted, others = (
                np.exp(np.log(np.array(rows)).mean(axis=0))
                for rows in (
                    [one.value for one in parts],
                    [one.value + one.unseen for one in parts],
                    [one.leave_one_out for one in parts],
                )
            )
        flaws = dict.fromkeys(flaw for one in parts for flaw in one.flaws)
        edges = tuple(edge for one in parts for edge in one.edges)
        unseen = shifted - value if value > 0 else 0.0
        stuck = (0.0, 0.0) if all(one.stuck for one in parts) else None
        whole = Reading(value, others, parts[0].block, None, unseen, (*flaws,), edges, stuck=stuck)
        return replace(whole, parts=tuple(one.block for one in parts))


def as_points(readings: Sequence[Reading], x: str, seeds: int) -> Points:
    at = np.array([one.position.at(x) for one in readings], float)
    unseen = np.array([one.unseen for one in readings])
    shifts = [unseen] if unseen.any() else []
    if shifts and any(one.stuck for one in readings):  # The other ways may count at one end alone.
        is_late = np.arange(len(at)) >= len(at) / 2
        shifts += [unseen * is_late, unseen * is_late[::-1]]
    others = np.array([one.leave_one_out for one in readings]).T
    others = others.reshape(seeds if seeds > 1 else 0, len(readings))
    return Points(at, np.array([one.value for one in readings]), others, seeds, (*shifts,))
