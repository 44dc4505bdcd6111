"""Files with little or nothing to say what they hold. Every curve has the slope 1/2."""

import json

import numpy as np
import pytest
from scipy.io import savemat

T = np.arange(1.0, 101)
CURVES = np.outer(np.linspace(2.1, 3.1, 5), T**0.5)


@pytest.fixture
def slopes(here):
    def fit(pattern, *options):
        files = sorted(here.user.home.glob(pattern))
        output = here.run_arguments(["fit", *files, *options, "--json"], 0)
        return [(round(r["slope"], 6), r["seeds"]) for r in json.loads(output.split("Figures")[0])]

    return fit


@pytest.mark.parametrize(
    ("saving", "options"),
    [
        ({}, ""),
        ({"fmt": "%14.9f", "header": "made by my own script"}, ""),
        ({"delimiter": ","}, "--x 0 --y 1"),
        ({"delimiter": "\t", "newline": "\r\n"}, ""),
        ({"header": "T regret"}, "--x T --y regret"),
        ({"header": "T regret", "comments": ""}, "--x T --y regret"),
        ({"header": "T,regret", "delimiter": ","}, "--x T --y regret"),
    ],
)
def test_what_savetxt_writes(slopes, saving, options):
    for seed, curve in enumerate(CURVES):
        np.savetxt(f"seed{seed}.txt", np.c_[T, curve], **saving)
    assert slopes("seed*", *options.split()) == [(0.5, 5)]


def test_without_a_header_nothing_is_guessed_and_no_row_is_lost(here, slopes):
    np.savetxt("three.csv", np.c_[T, 1000 * T, CURVES[0]][:3], delimiter=",")
    np.savetxt("seeds.txt", CURVES[:2].T)
    np.savetxt("one.txt", CURVES[0])
    for name in ("three.csv", "seeds.txt"):
        assert "--x 0 --y 1" in here.run(f"fit {name}", status=2)
    assert slopes("three.csv", "--x", "1", "--y", "2") == slopes("one.txt") == [(0.5, 1)]
    assert slopes("seeds.txt", "--axes", "x,seed") == [(0.5, 2)]


@pytest.mark.parametrize("seed", ["seed,", ""])
def test_a_row_for_each_curve(here, slopes, seed):
    rows = [
        f"{agent},{f'{i},' if seed else ''}{','.join(map(str, curve[[0, 9, 99]] ** power))}"
        for agent, power in (("ucb", 1), ("greedy", 2))
        for i, curve in enumerate(CURVES)
    ]
    here.write("wide.csv", "\n".join([f"agent,{seed}t=1,t=10,t=100", *rows]))
    assert slopes("wide.csv", "--y", "t=*", "--by", "agent") == [(0.5, 5), (1, 5)]
    assert "--by" in here.run("fit wide.csv --y t=*", status=2)
    here.edit("t=", "run", "wide.csv")
    assert "--x" in here.run("fit wide.csv --y run*", status=2)


def test_matlab_and_hdf5(here, slopes):
    savemat("plain.mat", {"regret": CURVES})
    savemat("packed.mat", {"T": T[::10], "regret": CURVES.T[::10]}, do_compression=True)
    assert slopes("plain.mat") == slopes("packed.mat") == [(0.5, 5)]
    for name, said in (("a.h5", "HDF5"), ("empty.mat", "-v7")):
        here.write(name, "")
        assert said in here.run(f"fit {name}", status=2)


def test_one_command_has_one_origin_of_x(here, slopes):
    for agent in "ab":
        (here.user.home / agent).mkdir(exist_ok=True)
        for seed, curve in enumerate(CURVES):
            np.save(f"{agent}/seed{seed}.npy", curve * ((T > 1) | (agent == "a")))
    assert slopes("[ab]/*.npy", "--by", "folder") == [(0.5, 5)] * 2
    rows = [f"{a},{t - (a == 'a')},{t**0.5}" for a in "ab" for t in T]
    here.write("mixed.csv", "\n".join(["agent,T,regret", *rows]))
    assert "fit them apart" in here.run("fit mixed.csv --x T --y regret --by agent", status=2)


def test_monitor_files_that_a_requeued_job_appended_to(here, slopes):
    returns = 1 - np.diff(np.arange(601) ** 0.5) / 2
    for env in range(2):
        rows = [f"{r},10,{(i % 200 + 1) / 20}" for i, r in enumerate(returns) if i % 2 == env]
        here.write(f"run/{env}.monitor.csv", "\n".join(['#{"t_start": 17.0}', "r,l,t", *rows]))
    assert slopes("run/*", "--optimal", "1") == [(0.5, 1)]
    here.edit("r,l,t\n", "r,l,t\n1,10,5\n", "run/0.monitor.csv")
    assert "starts over" in here.run(
        "fit run/0.monitor.csv run/1.monitor.csv --optimal 1", status=2
    )


def test_running_totals_are_not_taken_for_returns(here):
    np.save("returns.npy", T - CURVES[0] / 10)
    assert "running totals" in here.run("fit returns.npy --optimal 1", status=2)
