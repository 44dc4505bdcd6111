"""A note that knows the overrides which would do away with it."""

from collections.abc import Mapping

Overrides = Mapping[str, str]


class Remedied(str):
    overrides: Overrides

    def after(self, prefix: str) -> "Remedied":
        note = Remedied(prefix + self)
        note.overrides = self.overrides
        return note


def as_text(overrides: Overrides) -> str:
    return " ".join(f"{key}={value}" for key, value in overrides.items())


def remedied(text: str, verb: str = "", overrides: Overrides | None = None) -> Remedied:
    note = Remedied(f"{text} ({verb} with {as_text(overrides)})" if overrides else text)
    note.overrides = overrides or {}
    return note
