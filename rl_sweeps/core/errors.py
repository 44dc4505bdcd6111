"""The error that means "your input is wrong", as opposed to "a run failed"."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input, found before any work. Its message is all that the user sees."""


OWN_TRIAL_HINT = (
    "To measure anything else, such as an env whose optimal values are not known, write a subclass "
    "of api.Trial and run it with trial=my_file.MyTrial"
)


def unknown(what: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is none of `choices`."""
    valid = sorted(choices)
    nearest = [choice for choice in valid if choice.lower() == name.lower()]
    nearest += get_close_matches(name, valid, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return InputError(f"unknown {what} '{name}'.{hint} Choose from: {', '.join(valid)}")
