"""Every line that a rule went through, worked in symbols and in numbers."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from tdtui.core.kernels import Part
from tdtui.explain.assignments import Assignment
from tdtui.explain.names import Names
from tdtui.explain.rows import Row, row_of, weights_row
from tdtui.explain.words import Text, Words, entry_name, length, number


def worked_lines(lines: Sequence[Assignment], names: Names, width: int) -> Iterator[Text]:
    """Work each line, and list what its maxima and sums range over."""
    for line in filter(_is_worth_reading, lines):
        row = row_of(_with_later_return(line), line.result.entry)
        if line.result.entry:
            name = Words(entry_name(line.result.entry, names), "written")
            symbols = [name if words.role == "written" else words for words in row.symbols]
            row = row._replace(name=name, symbols=symbols)
        if line.writes:
            yield from in_room(weights_row(line), width)
        yield from in_room(row, width)
        for term in line.terms:
            if term.parts:
                ranged = re.sub(r".*argmax ([^)]*)\)", r"argmax \1", term.symbol)
                lead = "adding up" if term.is_a_sum else f"{ranged} is over"
                yield from listed(f"    {lead}", term.parts, names, width)


def _with_later_return(line: Assignment) -> Assignment:
    """In the recursion of a return, the G on the right is that of the step after."""
    later = line.term("G") if line.result.symbol == "G" else None
    if later is None:
        return line
    formula = (later._replace(symbol="G′") if part is later else part for part in line.formula)
    return line._replace(formula=tuple(formula))


def in_room(row: Row, width: int) -> list[Text]:
    return [row.in_full] if length(row.in_full) <= width else row.in_lines(width)


def _is_worth_reading(line: Assignment) -> bool:
    """Traces are told of apart, and a value that only gets another name is no news."""
    renames = len(line.formula) == 1 and not line.terms[0].parts
    kept = line.result.entry or line.result.symbol in ("target", "G", "c")
    return not line.result.symbol.startswith("z(") and (bool(kept) or not renames)


def listed(lead: str, parts: Sequence[Part], names: Names, width: int) -> Iterator[Text]:
    def told(part: Part) -> str:
        label = "reward" if part.state is None else f"{names.name(part.state)}:"
        label = label if part.action is None else names.actions[part.action].glyph
        weight = "" if part.weight is None else f"{number(part.weight, 3)} × "
        return f"{label} {weight}{number(part.value)}"

    line = lead
    for i, item in enumerate(map(told, parts)):
        if i and cell_len(line) + cell_len(item) + 3 > width:
            yield [Words(line, "aside")]
            line = " " * (cell_len(lead) - 2)
        line += f"{'   ' if i else ' '}{item}"
    yield [Words(line, "aside")]
