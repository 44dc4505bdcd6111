from rl_sweeps.api import Bound, OracleAgent


class Noisy(OracleAgent):
    def claims(self, facts):
        return [Bound("samples", "error", -0.5)]

    def learn(self, task, oracle, q, rng):
        return oracle.rewards + (rng.random() + 1) / task.samples**0.5
