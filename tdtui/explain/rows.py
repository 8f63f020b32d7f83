"""A traced line as a teacher would write it on a board: name = symbols = numbers = result."""

from collections.abc import Sequence
from typing import NamedTuple

from tdtui.core.ascii import ASSIGNMENT
from tdtui.explain.assignments import Assignment, Entry, Term
from tdtui.explain.main_update import MainUpdate
from tdtui.explain.update import Update
from tdtui.explain.words import (
    Role,
    Text,
    Words,
    digits_to_show,
    length,
    number,
    padded,
    without_rounding_error,
)

EQUALS = Words(" = ", "aside")
BECOMES = Words(f" {ASSIGNMENT} ", "aside")

_DIFFERENCES = ("δ", "drift")
_STEADY_WIDTH = 26
"""A column of numbers at least this wide keeps still while they change."""


class Row(NamedTuple):
    """One line of working, which can be written in more or less room."""

    name: Words
    sign: Words
    symbols: Text
    numbers: Text
    """Empty if the formula is a single number."""
    result: Words

    @property
    def in_full(self) -> Text:
        numbers = [EQUALS, *self.numbers] if self.numbers else []
        return [self.name, self.sign, *self.symbols, *numbers, EQUALS, self.result]

    @property
    def in_symbols(self) -> Text:
        return self._replace(numbers=[]).in_full

    @property
    def in_numbers(self) -> Text:
        return self._replace(symbols=self.numbers or self.symbols, numbers=[]).in_full

    @property
    def in_brief(self) -> Text:
        return [self.name, self.sign, self.result]

    def in_lines(self, width: int) -> list[Text]:
        """Set the numbers beneath the symbols and, if need be, the result beneath those."""
        if not self.numbers:
            return [self.in_full]
        rest = [Words("= ", "aside"), *self.numbers, EQUALS, self.result]
        if length(rest) > width:
            return [[self.name, self.sign, *self.symbols], rest[:-2], [rest[0], self.result]]
        indent = min(length([self.name]) + 1, width - length(rest))
        return [[self.name, self.sign, *self.symbols], [Words(" " * indent), *rest]]


def main_rows(update: Update, main: MainUpdate) -> list[Row]:
    """Return the rows of the target, the error and the change, as far as the rule has them."""
    rows = [row_in(update, main, line) for line in (main.target, main.error, main.change) if line]
    if main.change is None:
        cause = "planning" if update.method.imagines_steps else "the fit"
        was = [Words(number(main.old), "written"), Words(f" + what {cause} adds")]
        name = Words(f"{main.written.table}(S,A)", "written")
        rows.append(Row(name, BECOMES, was, [], Words(number(main.new), "written", True)))
    return rows


def one_step_rows(
    update: Update, main: MainUpdate, most: int | None = None, briefly: bool = False
) -> list[Row]:
    """Return the rows of an update from one step, in order. Past `most`, the lesser are left out.

    `briefly` leaves out how a sum of weights moves with them, which takes a wide row.
    """
    *leading, change = main_rows(update, main)
    ranked = [(row, 0) for row in leading]
    for line in [] if update.method.own else update.first_lines:
        if line.result.symbol == "drift" and len(line.formula) > 1:
            ranked.insert(1, (row_in(update, main, line), 2))
    if update.ratio:
        ranked.append((row_of(update.ratio, None), 3))
    is_corrected = update.method.display.corrects_the_gradient
    if main.change and main.writes:
        ranked.append((weights_row(main.change), 0))
        # After a correction of the same weights, this would not be the value that is left.
        ranked += [] if is_corrected else [(_as_a_sum(change, main) if briefly else change, 1)]
    else:
        ranked.append((change, 0))
    for line in update.first_lines if is_corrected else []:
        if _is_a_correction(update, main, line):
            row = weights_row(line) if line.writes else row_of(line, line.result.entry)
            ranked.append((row, 2 if row.name.text.startswith(("H", "v")) else 1))
    while most is not None and len(ranked) > most and (lowest := max(r for _, r in ranked)):
        ranked = [(row, rank) for row, rank in ranked if rank < lowest]
    return [row for row, _ in ranked]


def _as_a_sum(change: Row, main: MainUpdate) -> Row:
    """Say only that the value is the sum of its weights, and how far that has moved."""
    active, moved = main.writes[0].active, without_rounding_error(main.new - main.old)
    made_of = f"sum of {active.tilings} weights" if active.tilings > 1 else "w·x"
    sign = Words(" − " if moved < 0 else " + ")
    old, result = number(main.old), change.result
    if old == result.text:  # Then it takes more digits to see that anything has moved.
        digits = digits_to_show(moved, main.old)
        old, result = number(main.old, digits), result._replace(text=number(main.new, digits))
    numbers = [Words(old, "written"), sign, Words(number(abs(moved)))]
    return change._replace(symbols=[Words(made_of)], numbers=numbers, result=result)


def _is_a_correction(update: Update, main: MainUpdate, line: Assignment) -> bool:
    """A terminal state has no value to correct."""
    is_void = update.terminated and "′" in line.result.symbol
    return line.result.entry is not None and line is not main.change and not is_void


def row_in(update: Update, main: MainUpdate, line: Assignment) -> Row:
    """Return the row for one of the lines that go into the main update."""
    # The rule's own s and a range over many pairs. Where they are S and A, say so.
    is_latest = main.written.s == update.t.s and main.written.action in (None, update.t.a)
    renamed = {"z(s,a)": "z", "z(S,A)": "z", "z(s)": "z"}
    if is_latest:
        table = main.written.table
        renamed |= {f"{table}(s,a)": f"{table}(S,A)", "V(s)": "V(S)", "Q(s′,a′)": "Q(S′,A′)"}
        renamed |= {} if update.method.own else {"G": "target", "C(s,a)": "C(S,A)"}
    return row_of(line, None if line is main.target else main.written, renamed)


def weights_row(line: Assignment, written: Entry | None = None) -> Row:
    """Return what a line that assigns to a sum of weights did to the weights themselves."""
    assert line.result.entry
    name = Words("v" if line.result.entry.table == "H" else "w", "written")
    symbols, numbers, result = [name], [name], name.text
    for write in line.writes:
        vector = "x′" if "′" in line.result.symbol else "x"
        vector = vector if write.traces is None else "z"
        step = row_of(line._replace(formula=write.formula), written)
        symbols += [*step.symbols, Words(f"·{vector}")]
        numbers += [*step.numbers, Words(f"·{vector}")]
        size = number(write.step)
        result += f" − {size[1:]}·{vector}" if size[0] == "−" else f" + {size}·{vector}"
    return Row(name, BECOMES, symbols, numbers, Words(result, "written", True))


def row_of(line: Assignment, written: Entry | None, renamed: dict[str, str] | None = None) -> Row:
    size = max((abs(term.value) for term in line.terms if term.entry), default=0.0)

    def role(term: Term) -> Role:
        if not (term.entry or term.parts):
            return "plain"
        return "written" if written and term.entry == written else "read"

    def symbol(term: Term) -> Words:
        return Words((renamed or {}).get(term.symbol, term.symbol), role(term))

    def value_of(term: Term) -> str:
        if term.symbol in _DIFFERENCES:
            return number(without_rounding_error(term.value, size))
        if line.result.symbol in _DIFFERENCES:
            return number(term.value, digits_to_show(line.result.value, size))
        return number(term.value)

    symbols, numbers = [], []
    for place, part in enumerate(line.formula):
        if isinstance(part, str):
            symbols.append(Words(part))
            numbers.append(Words(part.replace("·", " × ")))
            continue
        text, leads = value_of(part), not place or line.formula[place - 1] == "("
        symbols.append(symbol(part))
        numbers.append(Words(f"({text})" if text[0] == "−" and not leads else text, role(part)))
    result = Words(value_of(line.result), "written" if line.result.entry else "result", True)
    is_assigned = line.stores or line.term(line.result.symbol) is not None
    sign = BECOMES if is_assigned else EQUALS
    return Row(symbol(line.result), sign, symbols, numbers if len(numbers) > 1 else [], result)


def aligned(rows: Sequence[Row], width: int) -> list[Text] | None:
    """Set rows out with their signs beneath one another, or return None if they are too wide."""
    names = max(length([row.name]) for row in rows)
    symbols = max(length(row.symbols) for row in rows)
    numbers = max(length(row.numbers) for row in rows)
    results = max(length([row.result]) for row in rows)
    spare = width - names - symbols - numbers - results - 3 * len(EQUALS.text)
    if spare < 0:
        return None
    numbers = max(numbers, min(_STEADY_WIDTH, numbers + spare + results - 9))
    lines = []
    for row in rows:
        line = [*padded([row.name], names), row.sign, *padded(row.symbols, symbols)]
        if row.numbers:
            line += [EQUALS, *padded(row.numbers, numbers)]
        lines.append([*line, EQUALS, row.result])
    return lines
