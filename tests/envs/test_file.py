import io
import zipfile

import numpy as np
import pytest

from rl_sweeps.core.errors import InputError
from rl_sweeps.envs.finite.file import File
from rl_sweeps.envs.finite.solvers import optimal_q

# Forest management: wait (a fire strikes one year in ten) or cut. P is [action, state, next].
P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
R = np.array([[0, 0], [0, 1], [4, 2]])
SAS, R_SAS = P.swapaxes(0, 1), np.repeat(R[:, :, None], 3, axis=2)


@pytest.fixture
def load(tmp_path):
    def mdp(layout=None, **arrays):
        np.savez(tmp_path / "m.npz", **arrays)
        return File(path=str(tmp_path / "m.npz"), layout=layout).mdp()

    return mdp


def start_value(mdp, gamma):
    return mdp.start @ optimal_q(mdp, gamma).max(axis=1)


@pytest.mark.parametrize(
    "arrays",
    [
        {"P": P, "R": R},
        {"P": P, "R": R[:, 0]},
        {"P": P, "R": R_SAS.swapaxes(0, 1)},
        {"P": SAS, "R": R},
        {"p": SAS, "r": R_SAS, "mu": [1, 0, 0]},
        {"P": np.asfortranarray(P, np.float32), "R": R},
    ],
)
def test_forest_values_from_every_layout(load, arrays):
    assert start_value(load(**arrays), 0.9) == pytest.approx(26.244, abs=1e-5)
    assert start_value(load(**arrays), 0.99) == pytest.approx(317.5524, abs=1e-4)


def test_two_readings_need_a_layout(load):
    p, r = np.array([[[1, 0], [0, 1]], [[1, 0], [1, 0]]]), np.array([[0, 1], [0, 0]])
    with pytest.raises(InputError, match=r"env\.layout=SAS"):
        load(P=p, R=r)
    assert start_value(load("SAS", P=p, R=r), 0.5) == pytest.approx(4 / 3)
    assert start_value(load("ASS", P=p, R=r), 0.5) == pytest.approx(2)


def test_a_row_of_zeros_ends_the_episode(load):
    p = np.array([[[0, 1.0]], [[0, 0]]])
    mdp = load(P=p, R=np.full(p.shape, -7))
    assert (start_value(mdp, 0.9), mdp.added_states) == (-7, 1)


@pytest.mark.parametrize("row", [0, np.nan, [1, 0, 0]])
@pytest.mark.parametrize("rewards", [-1 - R, -1 - R_SAS])
def test_a_missing_action_is_no_way_out(load, row, rewards):
    """Only waiting is left, and every step of it costs."""
    mdp = load(P=changed(SAS, np.s_[:, 1], row), R=changed(rewards, np.s_[:, 1], -np.inf))
    values = np.linalg.solve(np.eye(3) - 0.9 * P[0], -1 - R[:, 0])
    np.testing.assert_allclose(optimal_q(mdp, 0.9).max(axis=1), values)


@pytest.mark.parametrize("shape", [(4, 3, 2, 3), (4, 3, 2), (3, 2)])
def test_transitions_that_change_with_the_step(tmp_path, shape):
    rng, values = np.random.default_rng(0), np.zeros(3)
    p, r = rng.dirichlet(np.ones(3), (4, 3, 2)), rng.random(shape)
    paid = np.broadcast_to(r if len(shape) == 4 else r[..., None], p.shape)
    for h in reversed(range(4)):
        values = (p[h] * (paid[h] + values)).sum(axis=2).max(axis=1)
    np.savez(path := tmp_path / "m.npz", P=p, R=r)
    env = File(path=str(path), H=4)
    np.testing.assert_allclose(env.episodic().q_star(0, np.arange(3)).max(axis=1), values)
    assert env.episodic_facts().random_rewards == (len(shape) == 4)
    with pytest.raises(InputError, match=r"set env\.H=4"):
        File(path=str(path)).episodic_facts()


def changed(array, index, value):
    copy = array.astype(float)
    copy[index] = value
    return copy


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"P": changed(P, (1, 2, 0), 0.99)}, "sum of P is 0.99 at state 2, action 1"),
        ({"P": changed(P, (1, 2, 0), 0)}, "sum of P is 0 at state 2, action 1"),
        ({"P": changed(P, (0, 1, 2), np.nan)}, "P is nan at state 1, action 0"),
        ({"P": changed(P, (1, 0), [1.5, -0.5, 0])}, "P is -0.5 at state 0, action 1"),
        ({"R": changed(R, (2, 1), np.inf)}, "R is inf at state 2, action 1"),
        ({"R": changed(R, 2, -np.inf)}, "every R is -inf at state 2: a state needs an action"),
        ({"P": SAS, "R": changed(R_SAS, (1, 0, 2), -np.inf)}, "action 0, next state 2"),
        ({"P": changed(SAS, (1, 0), 0), "R": R_SAS}, "lacks this action.*ends the episode"),
        ({"P": np.stack([SAS, changed(SAS, (1, 0), 0.5)])}, "1.5 at step 1, state 1, action 0"),
        ({"R": R.T}, r"R has shape \(2, 3\)"),
        ({"P": P[0]}, "P has shape"),
        ({"P": P.astype(object)}, "no pickle"),
        ({"start": [0.5, 0.2, 0.2]}, "start sums to 0.9"),
        ({"gamma": 0.9}, "'gamma' would be ignored"),
    ],
)
def test_bad_arrays_are_refused_with_their_place(load, arrays, message):
    with pytest.raises(InputError, match=message):
        load(**{"P": P, "R": R} | arrays)


def test_the_size_limit_is_read_from_the_header(tmp_path):
    header = io.BytesIO()
    shape = {"descr": "<f8", "fortran_order": False, "shape": (10**5, 4, 10**5)}
    np.lib.format.write_array_header_1_0(header, shape)
    with zipfile.ZipFile(tmp_path / "m.npz", "w") as archive:
        archive.writestr("P.npy", header.getvalue())
    with pytest.raises(InputError, match="over the limit of 50,000,000"):
        File(path=str(tmp_path / "m.npz")).mdp()


def test_missing_and_foreign_files(tmp_path):
    (tmp_path / "m.csv").write_text("1,2")
    with pytest.raises(InputError, match=r"no sound \.npz file"):
        File(path=str(tmp_path / "m.csv")).mdp()
    with pytest.raises(InputError, match="No such file"):
        File(path=str(tmp_path / "none.npz")).mdp()
