"""Trials and agents of a user's own, whose measures follow known laws."""

import numpy as np

from rl_sweeps import api


class Unclaimed(api.Trial):
    """Its loss is level * n^-power, times a seed's own noise."""

    n: int = 10
    power: float = 0.5
    level: float = 1.0
    spread: float = 0.0
    fails_from: float = 1e18

    def run(self, rng):
        assert self.n < self.fails_from
        self.noise = np.exp(self.spread * rng.normal(size=40)[int(np.log(self.n))])
        return {"loss": self.level * self.noise * self.n**-self.power, "error": self.n}


class Power(Unclaimed):
    def claims(self):
        return [api.Bound("n", "loss", -0.5)]


class Declared(Power):
    """Its norm is least where its loss is largest. `kind` A has twice the power."""

    kind: str = "a"

    def claims(self):
        return [*super().claims(), api.Bound("level", "norm", -1)]

    def outline(self):
        return api.Outline([api.Measure("norm", judged=False)])

    def run(self, rng):
        loss = self.n ** -(self.power * (1 + (self.kind == "A")))
        return {"norm": self.power, "loss": loss}


class Nested(Power):
    model: dict = {}  # noqa: RUF012

    def run(self, rng):
        return {"loss": 1 / np.sum(self.model["width"]) ** self.model["power"]}


class Placed(Power):
    def run(self, rng, device):
        return super().run(rng) | {"on_gpu": device == "cuda"}


class Hungry(Placed):
    uses_gpu = True


class Switching(api.TableAgent):
    """Greedy with a bonus. It counts its plans, and how often its policy changes."""

    by_seed: bool = True

    def claims(self, facts):
        return [api.Bound("T", "switches", 0, log_power=1), api.Bound("env.gap", "regret", -1)]

    def plan(self, task, seen, q, rngs):
        before, values = q.argmax(axis=3), np.zeros(q.shape[1:3])
        for h in reversed(range(task.facts.H)):
            q[h] = seen.rewards + seen.expected(values) + 1 / np.sqrt(seen.visits + 1e-9)
            values = q[h].max(axis=2).clip(max=1)
        if not seen.episodes.any():
            self.plans, self.switches = 0, np.zeros(len(rngs))
        self.plans += 1
        self.switches += (q.argmax(axis=3) != before).any(axis=(0, 2))

    def measures(self, seen, q):
        own = {"switches": self.switches, "played": seen.episodes, "low": q.min(axis=(0, 2, 3))}
        return own if self.by_seed else own | {"plans": self.plans, "low": q.min()}


class Counted(api.SimpleAgent):
    def reset(self, task, rng):
        self.rng, self.steps = rng, 0

    def act(self, h, state):
        self.steps += 1
        return int(self.rng.integers(2))

    def observe(self, states, actions, rewards):
        pass

    def measures(self):
        return {"steps": self.steps}
