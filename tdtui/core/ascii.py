"""Stand-ins for the characters that ASCII lacks."""

import codecs
import re
import unicodedata
from functools import cache

STRICT_ASCII = "tdtui_ascii"
ASSIGNMENT = "⇐"
"""Painted for the arrow of an assignment. It shows as ←, or in ASCII as =, unlike a move left."""

_PAIRS = (
    "┃| ┣+ ┫+ ┳+ ┻+ ╋+ ╸= ╺= ╹| ╻| ↺O ✕X "
    "─- ━= ┄- ┊: │| ▐| ▏| ┤+ └+ ╭+ ╮+ ╰+ ╯+ ┏+ ┓+ ┗+ ┛+ ╳X ░. ▒: ▓* █# ▁_ ▂_ ▃. ▄- ▅= ▆* ▇# ■# "
    "←< →> ↑^ ↓v ↖F ↗7 ↘J ↙L ○o ▶> ‹< ›> ☺P •o ·. …~ −- –- ×x ′' ≤< ≥> ≈~ ±~ ∞8 §S "
    "αa βb γg δd εe κk λL πp ρr σs τt ΣS ΔD ⇐= ⋯~ ●* ┌+ ┐+ ┘+ ├+ ┬+ ┴+ ┼+"
)
_ONE_FOR_ONE = {pair[0]: pair[1] for pair in _PAIRS.split()} | {"┈": " "}
_IN_FULL = {"±": "+-", "∞": "inf", "…": "...", "⋯": "..."} | {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεκλπρστ"
}
_ASSIGNED = re.compile(r"(\w\(.*\)|^ *[wv]) +$")
"""After a value such as Q(S,A), or after weights, an arrow is no move."""
_HIGH_DOTS, _LOW_DOTS = 0b00011011, 0b11100100
_MOST_DOTS_OF_A_LINE = 5


@cache
def stand_in(character: str) -> str:
    """Return one character in place of one."""
    if character.isascii() or character in _ONE_FOR_ONE:
        return _ONE_FOR_ONE.get(character, character)
    if "⠀" <= character <= "⣿":
        if (ord(character) & 0xFF).bit_count() > _MOST_DOTS_OF_A_LINE:
            return "#"
        return " '.:"[bool(ord(character) & _HIGH_DOTS) + 2 * bool(ord(character) & _LOW_DOTS)]
    bare = unicodedata.normalize("NFKD", character)[0]
    return bare if bare.isascii() else "?"


def spelt_out(error: UnicodeError) -> tuple[str, int]:
    """An error handler for encoding text in which widths do not matter."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    line = error.object[error.object.rfind("\n", 0, error.start) + 1 : error.start]
    if lacking == "←" and _ASSIGNED.search(line):
        lacking = ASSIGNMENT
    return "".join(_IN_FULL.get(c) or stand_in(c) for c in lacking), error.end


def strict_ascii(name: str) -> codecs.CodecInfo | None:
    """Find ASCII under the name STRICT_ASCII. Under its own, click would write UTF-8 instead."""
    if name != STRICT_ASCII:
        return None
    plain = codecs.lookup("ascii")
    return codecs.CodecInfo(
        plain.encode, plain.decode, incrementalencoder=plain.incrementalencoder, name=name
    )
