"""An explanation in words and numbers, as a teacher would write it on a board."""

from typing import Literal, NamedTuple

from tdtui.core.numbers import precise
from tdtui.training.explanation import Line, Term
from tdtui.training.frames import Update
from tdtui.worlds.layout import Layout

Role = Literal["plain", "read", "written"]


class Words(NamedTuple):
    text: str
    role: Role = "plain"


class Row(NamedTuple):
    """name = symbols = numbers = result"""

    name: Words
    sign: str
    symbols: list[Words]
    numbers: list[Words]
    result: Words


def headline(update: Update, layout: Layout) -> str:
    """Say what the agent did and what came of it."""
    t = update.t
    verb = "slipped to" if layout.slipped(t.s, t.a, t.s2) else "arrived at"
    story = f"{layout.actions[t.a].glyph} from {layout.name(t.s)}, {verb} {layout.name(t.s2)}"
    if update.terminated:
        return f"{story}: the end, so γ counts as 0"
    return f"{story}: out of time, but γ stands" if t.done else story


def main_rows(update: Update) -> list[Row]:
    """Return the rows that lead to the new Q(S,A): its target, its error and its change."""
    t, lines = update.t, update.explanation.lines
    written = (t.s, t.a)
    rows = [_row(line, written) for line in lines if not line.stores][:2]
    if change := next((line for line in lines if line.result.entry == written), None):
        return [*rows, _row(change, written, own_pair=True)]
    old, new = (Words(precise(Q[written]), "written") for Q in (update.before.Q, update.after.Q))
    return [*rows, Row(Words("Q(S,A)", "written"), "←", [Words("changed from")], [old], new)]


def entries_read(update: Update) -> set[tuple[int, ...]]:
    """Return the entries, or whole states, whose values went into the target."""
    named = [line for line in update.explanation.lines if not line.stores][:1]
    terms = [part for line in named for part in line.formula if isinstance(part, Term)]
    return set() if update.terminated else {term.entry for term in terms if term.entry}


def _row(line: Line, written: tuple[int, int], own_pair: bool = False) -> Row:
    def role(term: Term) -> Role:
        is_own = term.entry == written and (line.stores or term.symbol.endswith("(S,A)"))
        return "written" if is_own else "read" if term.entry else "plain"

    def symbol(term: Term) -> Words:
        text = term.symbol.replace("z(s,a)", "z").replace("(s,a)", "(S,A)")
        return Words(text if own_pair else term.symbol, role(term))

    symbols, numbers = [], []
    for place, part in enumerate(line.formula):
        if isinstance(part, str):
            symbols.append(Words(part))
            numbers.append(Words(part.replace("·", " × ")))
        else:
            number = precise(part.value)
            symbols.append(symbol(part))
            numbers.append(Words(f"({number})" if place and part.value < 0 else number, role(part)))
    result = Words(precise(line.result.value), role(line.result))
    return Row(symbol(line.result), "←" if line.stores else "=", symbols, numbers, result)
