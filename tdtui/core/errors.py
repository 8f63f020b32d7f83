"""The one error that is the user's to mend."""

from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST_QUOTE = 80


class BadInput(ValueError):
    """A name, setting or file that cannot be used. The message is whole, and meant for people."""


def printable(text: str) -> str:
    """Return users' text with control characters spelt out, so that no terminal obeys them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def quote(text: str) -> str:
    """Return users' text, shortened and in quotes, for a message."""
    if len(text) > _LONGEST_QUOTE:
        text = f"{text[: _LONGEST_QUOTE // 2]}…{text[-_LONGEST_QUOTE // 2 :]}"
    return f"'{printable(text)}'"


def unknown(kind: str, name: str, choices: Iterable[str]) -> BadInput:
    """Return the error for a name that is none of `choices`, with the nearest one."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(name.lower(), by_lower_case, n=1):
        hint = f"did you mean '{by_lower_case[nearest[0]]}'?"
    else:
        hint = f"choose from {', '.join(by_lower_case.values())}"
    return BadInput(f"unknown {kind} {quote(name)}; {hint}")
