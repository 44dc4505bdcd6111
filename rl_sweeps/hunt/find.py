"""What a hunt ends with, and how it is put in words."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from rl_sweeps.hunt.candidates import Candidate
from rl_sweeps.report.wording import plural
from rl_sweeps.stats.advice import listed
from rl_sweeps.stats.finding import Finding
from rl_sweeps.trials.values import Values

COUNTEREXAMPLE, PAGE, REPLAY = "counterexample.npz", "hunt.html", "replay.txt"
_ORIGINS = {
    "families": "of the packaged families",
    "random": "random ones",
    "changed": "changes to the worst so far",
}


@dataclass(frozen=True)
class Find:
    candidate: Candidate
    finding: Finding
    bars: Sequence[float]
    """At each of the finding's budgets."""
    seeds: range
    runs_over: int
    """How many of those seeds ended over the bar."""
    stuck_seed: int
    """A typical one of those."""
    values: Values | None
    """The Q that it ended with."""


@dataclass(frozen=True)
class Hunt:
    """It is true if it found a counterexample."""

    agent: str
    tried: dict[str, int]
    """How many MDPs were played, by where they came from."""
    sizes: Sequence[tuple[int, int, int]]
    budgets: Sequence[int]
    find: Find | None
    folder: Path
    words: Sequence[str]

    def __bool__(self) -> bool:
        return self.find is not None

    @property
    def finding(self) -> Finding | None:
        return self.find.finding if self.find else None

    @property
    def keys(self) -> dict[str, Any]:
        """With the agent, these make `api.sweep` replay the find."""
        if not (find := self.find):
            return {}
        env = {"env": "file", "env.path": str(self.folder / COUNTEREXAMPLE), "env.layout": "SAS"}
        runs = {"env.H": find.candidate.H, "T": [int(T) for T in find.finding.points.x]}
        runs |= {"seeds.first": find.seeds.start, "seeds.count": len(find.seeds)}
        return env | runs | ({"quantile": find.finding.quantile} if find.finding.quantile else {})

    @property
    def command(self) -> str:
        if not (keys := self.keys):
            return ""
        if not self.words:
            return f"api.sweep({keys!r}, agent=your_agent)"
        path = keys["env.path"]
        is_plain = all(
            letter.isascii() and (letter.isalnum() or letter in "/._-") for letter in path
        )
        keys |= {
            "T": listed(keys["T"]),
            "env.path": path if is_plain else QuotedString(path, Quote.single).with_quotes(),
        }
        return shlex.join(["rl-sweeps", *self.words, *(f"{k}={v}" for k, v in keys.items())])

    def searched(self) -> str:
        if not self.tried:
            return "The time ran out before any MDP was played: raise minutes."
        kinds = ", ".join(f"{count:,} {_ORIGINS[origin]}" for origin, count in self.tried.items())
        states, actions, H = map(max, zip(*self.sizes, strict=True))
        return (
            f"It played {sum(self.tried.values()):,} MDPs ({kinds}), of up to {states} states, "
            f"{actions} actions and {plural(H, 'step')}, up to T={listed(self.budgets[-1:])}."
        )

    def sentences(self) -> list[str]:
        if not (find := self.find):
            return [
                f"No counterexample to the claim of {self.agent} was found.",
                self.searched(),
                "This is no proof. A larger MDP, a rarer failure or a longer run may break it.",
            ]
        finding, (states, actions, H) = find.finding, find.candidate.size
        slope, x, bound = finding.slope, finding.points.x, finding.bound
        assert bound
        times = finding.points.y[-1] / find.bars[-1]
        sizes = f"{plural(states, 'state')}, {actions} actions and {plural(H, 'step')}"
        return [
            f"The claim of {self.agent} is broken by an MDP of {sizes}.",
            f"From T={listed(x[:1])} to {listed(x[-1:])}, its {finding.title} grows there as "
            f"T^{slope.value:.2f} [{slope.low:.2f}, {slope.high:.2f}], where it claims "
            f"T^{bound.exponent:.2f}.",
            f"It ends at {times:,.{1 if times < 10 else 0}f} times the bar, which is the "
            f"claim with a generous constant. {find.runs_over} of {len(find.seeds)} fresh seeds "
            "end over the bar.",
        ]

    def __repr__(self) -> str:
        lines = self.sentences()
        if self.find:
            lines += f"Report: {self.folder / PAGE}", "Replay it with:", f"  {self.command}"
        return "\n".join(lines)
