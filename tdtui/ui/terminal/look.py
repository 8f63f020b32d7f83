"""What a terminal can show."""

import re
import sys
from collections.abc import Mapping
from typing import NamedTuple

COLOURS = ("true", "256", "16", "none")
THEMES = ("dark", "light")

# COLORTERM does not cross SSH, so any other TERM is taken to have 256 colours, as nearly all do.
_FEW_COLOURS = re.compile(r"xterm|screen|linux|ansi|rxvt|cons25|cygwin|putty|.*-(8|16)?color")
_NO_COLOURS = re.compile(r"vt\d+.*|dumb|.*-mono")


class Look(NamedTuple):
    colours: str = "256"
    light: bool = False
    ascii: bool = False


def look_for(
    environment: Mapping[str, str], colours: str | None, theme: str | None, ascii_only: bool
) -> Look:
    """What was not asked for follows from the environment."""
    light = (theme or "dark") == "light"
    return Look(colours or _colours_of(environment), light, ascii_only or _lacks_utf8(environment))


def _lacks_utf8(environment: Mapping[str, str]) -> bool:
    """With no locale named at all, as often over SSH, the terminal is taken to speak UTF-8."""
    names = [environment.get(name, "") for name in ("LC_ALL", "LC_CTYPE", "LANG")]
    if sys.flags.utf8_mode and names[1] in ("C.UTF-8", "C.utf8"):
        del names[1]  # Python itself sets that where the locale is C.
    locale = next(filter(None, names), "UTF-8")
    return not re.search(r"utf-?8", locale, re.I)


def answers_for_the_terminal(environment: Mapping[str, str]) -> bool:
    """Whether a program such as tmux stands in between, and hides how slow the line is."""
    inside = any(name in environment for name in ("TMUX", "STY", "ZELLIJ"))
    return inside or environment.get("TERM", "").startswith(("screen", "tmux"))


def _colours_of(environment: Mapping[str, str]) -> str:
    term = environment.get("TERM", "")
    if environment.get("NO_COLOR") or _NO_COLOURS.fullmatch(term):
        return "none"
    # The 256 numbers show the same picture as true colour, in half the bytes.
    promised = environment.get("COLORTERM") or "TMUX" in environment
    return "16" if _FEW_COLOURS.fullmatch(term) and not promised else "256"
