"""Lines of text whose parts each have a role, and the names and numbers in them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from rich.cells import cell_len, chop_cells

from tdtui.core.ascii import ASSIGNMENT
from tdtui.core.numbers import precise
from tdtui.explain.assignments import Entry
from tdtui.explain.names import Names, is_in_numbers

Role = Literal["plain", "result", "read", "written", "sharing", "warning", "aside", "faint", "pane"]

_ROUNDING_ERROR = 1e-12
_USUAL_DIGITS = 4
_SHARE_THAT_SHOWS = 1e-5
_KEPT_TOGETHER = re.compile(r" = |[Ss]tep \d")
_GLUE = "\N{NO-BREAK SPACE}"
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Words(NamedTuple):
    text: str
    role: Role = "plain"
    bold: bool = False


Text = list[Words]
"""A line of text."""


class Section(NamedTuple):
    title: str
    lines: list[Text]
    notes: Sequence[str] = ()
    """What may end the heading: the first of these that there is room for."""


def plain(line: Iterable[Words]) -> str:
    return "".join(words.text for words in line)


def printed(line: Iterable[Words]) -> str:
    """Return a line for output that is not the screen."""
    return plain(line).replace(ASSIGNMENT, "←").rstrip()


def length(line: Iterable[Words]) -> int:
    return cell_len(plain(line))


def padded(line: Text, width: int) -> Text:
    return [*line, Words(" " * (width - length(line)))]


def first_that_fits(choices: Sequence[Text], width: int) -> Text:
    """Return the first of these lines that fits, or else the last."""
    return next((line for line in choices if length(line) <= width), choices[-1])


def wrapped(text: str, width: int, role: Role = "plain") -> list[Text]:
    """Break a text into lines, but not next to an equals sign or before a step's number."""
    glued = _KEPT_TOGETHER.sub(lambda match: match[0].replace(" ", _GLUE), text)
    lines: list[str] = []
    # textwrap counts characters, and some take two columns.
    for word in glued.split(" "):
        if lines and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        elif word:
            lines += chop_cells(word, max(1, width))
    return [[Words(line.replace(_GLUE, " "), role)] for line in lines]


def columns(
    rows: Sequence[Sequence[Words]], to_the_left: Sequence[int] = (0,), gap: str = "  "
) -> list[Text]:
    """Set cells out in columns, flush right but for those that are named."""
    widths = [max(cell_len(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        line: Text = []
        for place, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = Words(" " * (width - cell_len(cell.text)))
            line += [cell, padding] if place in to_the_left else [padding, cell]
            line.append(Words(gap))
        lines.append(line[:-1])
    return lines


def without_rounding_error(value: float, beside: float = 0.0) -> float:
    """Return 0 for what is left by rounding, or too small to show in a number of size `beside`."""
    return 0.0 if abs(value) < max(_ROUNDING_ERROR, _SHARE_THAT_SHOWS * abs(beside)) else value


def number(value: float, digits: int = _USUAL_DIGITS) -> str:
    return precise(without_rounding_error(value), digits)


def digits_to_show(difference: float, size: float) -> int:
    """Return the digits that numbers of this size need for their difference to be seen in two."""
    difference = without_rounding_error(difference, size)
    if not (difference and size and math.isfinite(difference) and math.isfinite(size)):
        return _USUAL_DIGITS
    lost = math.floor(math.log10(abs(size))) - math.floor(math.log10(abs(difference)))
    return max(_USUAL_DIGITS, lost + 2)


def bracketed(value: float, digits: int = _USUAL_DIGITS) -> str:
    """Return a number as it stands after an operator."""
    text = number(value, digits)
    return f"({text})" if text.startswith("−") else text


def signed(value: float) -> str:
    return f"+{number(value)}" if without_rounding_error(value) > 0 else number(value)


def raised(power: int) -> str:
    return str(power).translate(_RAISED)


def lowered(index: int) -> str:
    return str(index).translate(_LOWERED)


def counted(count: int, thing: str) -> str:
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def move_name(s: int, a: int | None, names: Names) -> str:
    return names.name(s) if a is None else f"{names.name(s)} {names.actions[a].glyph}"


def action_name(a: int, names: Names) -> str:
    """Return an action as a sentence has it: a move by its arrow, and any other by its name."""
    action = names.actions[a]
    return action.glyph if action.move else action.name


def entry_name(entry: Entry, names: Names) -> str:
    state, gap = names.name(entry.s), " "
    if is_in_numbers(state):  # Brackets are not doubled.
        state, gap = state.replace("(", "", 1)[:-1], "; "
    action = "" if entry.action is None else gap + names.actions[entry.action].glyph
    return f"{entry.table}({state}{action})"
