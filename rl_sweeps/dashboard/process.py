"""Starts the process that imports wandb, and ends it if the server stalls."""

import os
import pickle
import re
import select
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from rl_sweeps.dashboard.request import Errand

# How to reach the server and log in. The rest, such as WANDB_RUN_ID, would redirect our runs.
_ACCESS = (
    "API_KEY",
    "APP_URL",
    "BASE_URL",
    "CONFIG_DIR",
    "CREDENTIALS_FILE",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "IDENTITY_TOKEN_FILE",
    "INSECURE_DISABLE_SSL",
    "_EXTRA_HTTP_HEADERS",
    "_PROXIES",
)
_PATHS = ("WANDB_CONFIG_DIR", "WANDB_CREDENTIALS_FILE", "WANDB_IDENTITY_TOKEN_FILE")
_GRACE_SECONDS = 5
_WHOLE_PIPE = 2**20  # So that no line is read in two parts.
_LOGIN_IN_URL = re.compile(r"(?<=://)\S*@")


class NotPublishedError(Exception):
    pass


def promise(seconds: float) -> None:
    """Called in that process, which is killed unless a next promise or its end comes by then."""
    os.write(sys.stdout.fileno(), f"{seconds + _GRACE_SECONDS}\n".encode())


def _environment(mode: str, scratch: Path, data: Path) -> dict[str, str]:
    kept = {f"WANDB_{name}" for name in _ACCESS if mode == "online"}
    env = {
        k: v for k, v in os.environ.items() if k in kept or not k.startswith(("WANDB_", "SLURM"))
    }
    env |= {name: str(Path(env[name]).expanduser().absolute()) for name in _PATHS if env.get(name)}
    own = {"MODE": mode, "ERROR_REPORTING": "false", "SILENT": "true", "CACHE_DIR": scratch}
    own |= {"DIR": scratch, "DATA_DIR": data}
    return env | {f"WANDB_{k}": str(v) for k, v in own.items()} | {"TMPDIR": str(scratch)}


class Client:
    """It works through its requests in turn, while the caller goes on."""

    def __init__(self, process: "subprocess.Popen[bytes]", scratch: Path, errors: IO[str]) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._scratch, self._errors = process, scratch, errors
        self._requests, self._promises = process.stdin, process.stdout

    def ask(self, request: Errand) -> None:
        # Through a file, since a full pipe would make the caller wait.
        with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as file:
            pickle.dump(request, file)
        self._tell(Path(file.name).name)

    def _tell(self, line: str) -> None:
        with suppress(BrokenPipeError):  # `wait` says why it ended.
            self._requests.write(f"{line}\n".encode())

    def wait(self) -> str:
        """Its answer to the last request."""
        self._tell("")
        patience = None  # Its first promise comes before it first asks the server.
        while select.select([self._promises], [], [], patience)[0]:
            if not (lines := os.read(self._promises.fileno(), _WHOLE_PIPE).split()):
                break
            with suppress(ValueError):
                patience = float(lines[-1])
        else:
            raise NotPublishedError("the server gave no answer in time")
        if self._process.wait():
            self._errors.seek(0)
            cause = (self._errors.read().strip().splitlines() or ["it was killed"])[-1]
            raise NotPublishedError(_LOGIN_IN_URL.sub("", cause))
        return (self._scratch / "answer").read_text(encoding="utf-8")


@contextmanager
def client(mode: str, data: Path | None = None) -> Iterator[Client]:
    """`data` is where wandb stages tables, if they must last."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "rl_sweeps.dashboard.wandb_client"],
            bufsize=0,
            env=_environment(mode, Path(name), data or Path(name)),
            cwd=name,  # In the user's folder, wandb would pick up a config-defaults.yaml.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as process,
    ):
        try:
            yield Client(process, Path(name), errors)
        finally:
            process.kill()
