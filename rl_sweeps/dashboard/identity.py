"""The id that tells one folder's W&B runs from another's.

It is random, and stays with a folder that is extended or moved. A copy gets a new one.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from rl_sweeps.core.files import write_text
from rl_sweeps.core.records import Record

# Not under wandb/, which people delete and leave out of copies.
_FILE = ".rl-sweeps-wandb.json"


class Identity(Record):
    sweep: str
    home: Path
    summaries: tuple[str, ...] = ()
    """Digests of those sent from here. Any other on the server is from a copy on another disk."""

    def saved(self) -> "Identity":
        write_text(self.home / _FILE, self.model_dump_json())
        return self

    def with_summary(self, content: str) -> "Identity":
        if content in self.summaries:
            return self
        return self.but(summaries=(*self.summaries, content)).saved()


def _stored(folder: Path) -> Identity | None:
    with suppress(OSError, ValueError):
        return Identity.model_validate_json((folder / _FILE).read_bytes())
    return None


def _is_copy(folder: Path, own: Identity) -> bool:
    original = _stored(own.home)
    if not original or original.sweep != own.sweep:
        return False
    # Not `samefile`: a shared disk that is mounted twice has two device numbers.
    return own.home.stat().st_ino != folder.stat().st_ino


def new_identity(folder: Path) -> Identity:
    """A letter comes first, so that W&B's filters never take it for a number."""
    return Identity(sweep=f"s{secrets.token_hex(5)}", home=folder).saved()


def identity_of(folder: Path) -> Identity:
    """`folder` is a resolved path, and its W&B lock is held."""
    own = _stored(folder)
    if own is None or _is_copy(folder, own):
        return new_identity(folder)
    return own if own.home == folder else own.but(home=folder).saved()
