from rl_sweeps.api import InputError, OracleAgent


class Frail(OracleAgent):
    def learn(self, task, oracle, q, rng):
        if task.samples > 1000:
            raise InputError("planted")
        return oracle.rewards + rng.random()
