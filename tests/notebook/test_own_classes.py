"""A sweep runs the notebook's class as it stands, or refuses."""

import shutil

from support.manual import in_a_notebook

START = """
import functools, numpy as np, config
from rl_sweeps import api
LINE = dict(env=api.make("env", "chain", gamma=1e-9), samples=[100, 1000], seeds=2)

def agent(level):
    class Mine(api.OracleAgent):
        def learn(self, task, oracle, q, rng):
            return oracle.rewards + level() * (1 + rng.random())
    return Mine

def same(*kinds):
    runs = api.sweep(agent=list(kinds), **LINE).runs
    assert runs["error"].tolist() == [e for k in kinds for e in api.run(k, **LINE)["error"]]
    return runs["error"].tolist()

def refusal(kind):
    try:
        api.sweep(agent=kind, **LINE)
    except api.InputError as error:
        return str(error)
"""
CHANGED_LATER = """
def scaled(function, by):
    @functools.wraps(function)
    def wrapper():
        return by * function()
    return wrapper

def bonus():
    return 1
bonus = scaled(bonus, 20)

BY = 2
@functools.partial(scaled, by=BY)
def decorated():
    return 1
BY = 5

def twice():
    return 3
kept = twice
def twice():
    return 2 * kept()

@functools.cache
def remembered(n=3):
    return n and 1 + remembered(n - 1)

class Later(api.OracleAgent):
    @functools.cached_property
    def level(self):
        return self.size()

    def learn(self, task, oracle, q, rng):
        return oracle.rewards + self.level
Later.size = lambda self: 7

kinds = [agent(level) for level in (bonus, decorated, twice, remembered)]
for index, kind in enumerate(kinds):
    kind.__name__ += str(index)
errors = same(*kinds, Later)
assert np.allclose(np.array(errors[:16:4]) / errors[0], np.array([20, 2, 6, 3]) / 20)
assert np.isclose(errors[-1], 7)
"""
REFUSED = """
config.BONUS = 20
assert "config.BONUS is 20 here, and 1 in its file" in refusal(agent(lambda: config.BONUS))
config.BONUS, config.table["bonus"] = 1, 20
assert "a small run gives error" in refusal(agent(lambda: config.table["bonus"]))
shared = np.random.default_rng()
assert "random generator" in refusal(agent(lambda: shared.random()))
import faulty
faulty.Toy.learn = Later.learn
faulty.Toy.level = 3
assert "a small run gives error" in refusal(faulty.Toy)
"""
CLASS = """
class Mine(api.OracleAgent):
    def claims(self, facts):
        return [api.Bound("samples", "error", -0.5)]

    def learn(self, task, oracle, q, rng):
        return oracle.rewards + LEVEL * (1 + rng.random())
"""


def test_what_was_changed_after_its_definition_runs_as_it_stands(user):
    (user.home / "config.py").write_text("BONUS = 1\ntable = {'bonus': 1}")
    in_a_notebook(user, [START, CHANGED_LATER, REFUSED])


def test_the_folder_keeps_the_source_of_every_run(quick_user):
    user, saved = quick_user, quick_user.out / "notebook_code"
    (user.home / "config.py").touch()
    sweep = "api.sweep(agent=Mine, out='out', **LINE"
    in_a_notebook(user, [START, CLASS, "LEVEL = 1", f"{sweep})", "LEVEL = 2", f"{sweep})"])
    before, shards = {p: p.read_text() for p in saved.rglob("*.py")}, user.files()
    reworded = CLASS.replace("-0.5", "-0.25").replace("rng):", "rng):\n        'Noise.'  # Only.")
    dry = ["LEVEL = 3", f"{sweep}, dry_run=True)", "LEVEL = 2", f"{sweep}, dry_run=True)"]
    output = in_a_notebook(user, ["x = 1", START, reworded, *dry])
    assert output.index("4 runs to compute") < output.index("0 runs to compute")
    assert ({p: p.read_text() for p in saved.rglob("*.py")}, user.files()) == (before, shards)
    user.run("report", "out", "--out", "both")
    shutil.rmtree(user.out)
    kept = [file.read_text() for file in user.home.glob("both/notebook_code/versions/*")]
    assert sorted("with LEVEL = 1" in text for text in kept) == [False, True]
    assert all("LEVEL * (1 + rng.random())" in text for text in kept)
    assert "today's code" not in (output := user.run("status", "both")) and "stale" not in output
