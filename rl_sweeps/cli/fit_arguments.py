"""The grammar of `rl-sweeps fit`."""

import argparse
from pathlib import Path


def add_fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="text tables, .npy, .npz, .mat, JSON, JSON Lines, Parquet, or TensorBoard's events",
    )
    add("--x", metavar="COLUMN", help="the scale, such as T or Step; 'row' counts the rows")
    add("--y", metavar="COLUMN", help="the measure: a column, metric, tag or array, or a pattern")
    add(
        "--seed",
        metavar="COLUMN",
        help="default: the column 'seed', or else one seed a file; also file, folder or block",
    )
    add(
        "--by",
        metavar="COLUMN",
        action="append",
        default=[],
        help="a slope for each of its values; also file, folder or run (a name less its seed)",
    )
    add("--pool", action="store_true", help="average runs even if they look like several agents")
    add("--axes", metavar="NAMES", help="an array's axes, such as seed,x or seed,game,x")
    add("--shift", type=float, metavar="N", help="add N to x; default: 1 if it counts from 0")
    for how, end in (("worst", "largest"), ("best", "smallest")):
        text = f"in a sweep's runs.csv, take the value with the {end} mean at each x"
        add(f"--{how}", metavar="KEY", action="append", default=[], help=text)
    add("--from", dest="first", type=float, metavar="X", help="the smallest x to use")
    add("--to", dest="last", type=float, metavar="X", help="the largest x to use")
    add("--theory", type=float, metavar="EXPONENT", help="the upper bound's exponent")
    add("--log-power", type=float, default=0, metavar="K", help="the bound's factor log^K x")
    add("--quantile", type=float, metavar="Q", help="fit that quantile over seeds too, such as 0.9")
    add("--optimal", type=float, metavar="V", help="turn returns, a row an episode, into regret")
    add(
        "--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', where 1,234 is ambiguous"
    )
    add("--out", type=Path, metavar="DIR", help="for the figures; default: under outputs/")
    add("--json", action="store_true", help="print records like the rows of slopes.csv")
