"""The command line's grammar and its help."""

import argparse
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import NoReturn

from rl_sweeps import __version__
from rl_sweeps.cli.fit_arguments import add_fit
from rl_sweeps.core.errors import InputError, unknown
from rl_sweeps.core.keys import PRIMARY

SWEEP = ""
_EXAMPLES = """\
examples:
  rl-sweeps experiment=quickstart
  rl-sweeps agent=eps_greedy,ucbvi env=lock T=500,2000,8000,32000 seeds.count=512
  rl-sweeps agent=dnn_vi,snn_vi env=besov env.alpha=1,2 T=500,2000,8000 out=outputs/a
  rl-sweeps agent=sto_tq,seq_tq env=garnet samples=1e6,1e7,1e8
  rl-sweeps agent=seq_tq env=leaky env.ties=1,2 env.gamma=0.9,0.95,0.975 accuracy=0.1
  rl-sweeps agent=ucbvi env=lock env.gap=0.2,0.1,0.05 x=env.gap T=1e6
  rl-sweeps hunt agent=my_file.MyAgent
  rl-sweeps trial=my_file.MyTrial trial.n=100,1000,10000
  rl-sweeps experiment=smoothness launcher=slurm launcher.partition=gpu device=cuda
  rl-sweeps agent=snn_vi env=barron --cfg job      (lists every key and its value)
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help")


def _add_overrides(parser: argparse.ArgumentParser, which: str = "in Hydra's grammar") -> None:
    parser.add_argument("overrides", nargs="*", default=[], metavar="key=value", help=which)
    parser.add_argument(
        *("--config-dir", "-cd", "--config-path", "-cp"),
        type=Path,
        metavar="DIR",
        help="a folder of your own config groups",
    )
    parser.add_argument(
        "--config-name",
        "-cn",
        metavar="NAME",
        help="a file there that replaces the defaults it sets",
    )


def _add_sweep(parser: argparse.ArgumentParser) -> None:
    _add_overrides(parser)
    add = parser.add_argument
    add("-m", "--multirun", action="store_true", help="optional: every command is a sweep")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="print the config and stop")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    add("-i", "--info", nargs="?", const="all", choices=topics, help="how the config is composed")
    add("--resolve", action="store_true", help=argparse.SUPPRESS)
    add(
        "-sc",
        "--shell-completion",
        action="store_true",
        help='eval "$(rl-sweeps -sc install=bash)"',
    )
    add("--version", action="version", version=f"rl-sweeps {__version__}")


def _add_hunt(parser: argparse.ArgumentParser) -> None:
    _add_overrides(parser, "agent= and its keys; minutes= (1), out=, quantile= and seed=")


def _add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the sweep's folder")


def _add_accept(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    parser.add_argument("--undo", action="store_true", help="make accepted runs stale again")


def _add_last(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--last", action="store_true", help="only the last command's series")


def _add_series(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    _add_last(parser)


def _add_resume(parser: argparse.ArgumentParser) -> None:
    _add_series(parser)
    _add_overrides(parser, "of launcher, device or wandb, such as launcher=local")


def _add_report(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="DIR", help="one or more sweeps' folders")
    add("--out", type=Path, metavar="DIR", help="a folder to combine them in")
    _add_last(parser)


def _add_publish(parser: argparse.ArgumentParser) -> None:
    _add_folder(parser)
    for key in ("project", "entity"):
        parser.add_argument(f"--{key}", help=f"in place of the sweep's wandb.{key}")
    parser.add_argument("--follow", action="store_true", help="go on until the sweep has ended")


@dataclass(frozen=True)
class Command:
    entry: str
    summary: str
    add_arguments: Callable[[argparse.ArgumentParser], None]


COMMANDS = {
    SWEEP: Command(
        "sweep:sweep",
        "Measure how an RL algorithm scales, and set the exponent beside the theorem's.",
        _add_sweep,
    ),
    "solve": Command("solve:solve", "print an env's exact optimal values as JSON", _add_overrides),
    "status": Command("folder:status", "show where a sweep's runs stand", _add_series),
    "resume": Command("folder:resume", "compute what a sweep still lacks", _add_resume),
    "accept": Command("folder:accept", "keep stale runs after a harmless edit", _add_accept),
    "cancel": Command("folder:cancel", "cancel a sweep's SLURM jobs", _add_folder),
    "report": Command("folder:report", "write a sweep's report, tables and figures", _add_report),
    "publish": Command("folder:publish", "upload a sweep to W&B, with a workspace", _add_publish),
    "fit": Command("fit:fit", "fit slopes to curves that other tools logged", add_fit),
    "hunt": Command("hunt:hunt", "search small MDPs for one that breaks a claim", _add_hunt),
    "check": Command("check:check", "check your own agent, env or trial", _add_overrides),
}


def _overview() -> str:
    conf = Path(str(resources.files("rl_sweeps.conf")))
    commands = [f"  {name:<13} {command.summary}" for name, command in COMMANDS.items() if name]
    groups = [
        textwrap.fill(f"  {group.name:<13} {', '.join(options)}", 99, subsequent_indent=" " * 16)
        for group in sorted(conf.iterdir())
        if (options := sorted(file.stem for file in group.glob("*.yaml")))
    ]
    keys = (conf / "config.yaml").read_text(encoding="utf-8").split("\n\n", 1)[1]
    keys = "".join(f"  {line}\n" for line in keys.splitlines() if line)
    sections = "commands (each has its own --help):", *commands, "", "groups:", *groups, ""
    return "\n".join([*sections, "keys:", keys, _EXAMPLES])


def parse(argv: Sequence[str]) -> tuple[str, argparse.Namespace]:
    name = argv[0] if argv and argv[0] and argv[0][0] != "-" and "=" not in argv[0] else SWEEP
    if name not in COMMANDS:
        raise unknown("command", name, [*filter(None, COMMANDS), "key=value"])
    parser = _Parser(
        prog=f"rl-sweeps {name}".strip(),
        description=COMMANDS[name].summary,
        epilog=None if name else _overview(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    COMMANDS[name].add_arguments(parser)
    found = parser.parse_intermixed_args((argv[1:] if name else argv) if argv else ["--help"])
    if primary := getattr(found, "config_name", None):  # It travels with the overrides.
        found.overrides = [f"{PRIMARY}={primary}", *found.overrides]
    return name, found
