"""Chooses the command and sets the exit status. Imports are late, so that --help is quick."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from rl_sweeps.cli.arguments import COMMANDS, parse
from rl_sweeps.core.errors import InputError
from rl_sweeps.core.garbage import collect_seldom

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        print("error: rl-sweeps needs Linux or macOS. On Windows, use WSL.", file=sys.stderr)
        return FAILED
    os.environ["MPLBACKEND"] = "agg"  # A notebook's would need packages that may not be here.
    logging.basicConfig(format="%(message)s")
    collect_seldom()
    try:
        command, arguments = parse(sys.argv[1:] if argv is None else argv)
        module, function = COMMANDS[command].entry.split(":")
        return int(getattr(import_module(f"rl_sweeps.cli.{module}"), function)(arguments))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
