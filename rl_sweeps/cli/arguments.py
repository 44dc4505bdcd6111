"""The command line's grammar and its help."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import NoReturn

from rl_sweeps import __version__
from rl_sweeps.core.errors import InputError, unknown

SWEEP = ""
_EXAMPLES = """\
examples:
  rl-sweeps experiment=quickstart
  rl-sweeps agent=dnn_vi,snn_vi env=besov env.alpha=1,2 T=500,2000,8000 out=outputs/a
  rl-sweeps agent=sto_tq,seq_tq env=garnet samples=1e6,1e7,1e8
  rl-sweeps agent=seq_tq env=leaky env.ties=1,2 env.gamma=0.9,0.95,0.975 accuracy=0.1
  rl-sweeps agent=snn_vi env=barron --cfg job      (lists every key and its value)
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help")


def _add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="in Hydra's grammar")
    parser.add_argument(
        "--config-dir", "-cd", type=Path, metavar="DIR", help="a folder of your own config groups"
    )


def _add_sweep(parser: argparse.ArgumentParser) -> None:
    _add_overrides(parser)
    add = parser.add_argument
    add("-m", "--multirun", action="store_true", help="optional: every command is a sweep")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="print the config and stop")
    add("--resolve", action="store_true", help=argparse.SUPPRESS)
    add(
        "-sc",
        "--shell-completion",
        action="store_true",
        help='eval "$(rl-sweeps -sc install=bash)"',
    )
    add("--version", action="version", version=f"rl-sweeps {__version__}")


def _add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the sweep's folder")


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
    "report": Command("folder:report", "rebuild a sweep's tables and figures", _add_folder),
}


def _overview() -> str:
    conf = Path(str(resources.files("rl_sweeps.conf")))
    commands = [f"  {name:<13} {command.summary}" for name, command in COMMANDS.items() if name]
    groups = [
        f"  {group.name:<13} {', '.join(options)}"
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
    return name, parser.parse_intermixed_args((argv[1:] if name else argv) if argv else ["--help"])
