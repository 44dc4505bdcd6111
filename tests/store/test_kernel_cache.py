import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("cold")  # Numba reads its variables as it loads.

PROGRAM = """
from rl_sweeps.core.jit import caching_under
import inner, numba
with caching_under(lambda: open("inner.py").read()):
    @numba.njit(cache=True)
    def outer():
        return inner.value()
print(outer(), sum(outer.stats.cache_hits.values()))
"""


def run(home, value, **variables):
    (home / "inner.py").write_text(f"import numba\n@numba.njit\ndef value(): return {value}")
    if not (home / "outer.py").exists():
        (home / "outer.py").write_text(PROGRAM)
    env = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "outer.py"]
    return subprocess.check_output(command, cwd=home, env=env, text=True).split()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(tmp_path, suffix):
    where = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    run(tmp_path, 1, **where)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[: 20 * (suffix == "nbc")])
    assert [run(tmp_path, 1, **where) for _ in range(2)] == [["1", "0"], ["1", "1"]]


@pytest.mark.parametrize("is_spare_safe", [True, False])
def test_with_no_home_to_write_to_an_edit_still_counts(tmp_path, is_spare_safe):
    (tmp_path / "file").touch()
    (spare := tmp_path / f"rl-sweeps-{os.getuid()}").mkdir()
    spare.chmod(0o700 if is_spare_safe else 0o777)
    where = {"XDG_CACHE_HOME": str(tmp_path / "file"), "TMPDIR": str(tmp_path)}
    assert [run(tmp_path, value, **where)[0] for value in (1, 2)] == ["1", "2"]
    assert {f.is_relative_to(spare) for f in tmp_path.rglob("*.nbi")} == {True} & {is_spare_safe}
