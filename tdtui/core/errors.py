"""The one error that is the user's to mend."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from traceback import extract_tb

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


def blame(error: BaseException) -> str:
    """Say in a line what went wrong in somebody else's code, and where."""
    frames = [frame for frame in extract_tb(error.__traceback__) if is_theirs(frame.filename)]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    words = " ".join(str(error).split())[:300]
    kind = type(error).__name__
    return printable(f"{kind}: {words}{where}" if words else f"{kind}{where}")


def is_theirs(file: str) -> bool:
    """Return whether a file of code is the user's, and not ours or a library's."""
    path, package, library = Path(file), Path(__file__).parents[1], Path(os.__file__).parent
    standard = path.is_relative_to(library) and "site-packages" not in path.parts
    known = path.is_relative_to(package) or {"numpy", "numba", "gymnasium"} & set(path.parts)
    return not (standard or known or file.startswith("<frozen"))
