"""A multi-step update as one table, oldest step first, and the sum beneath it."""

import math
from collections.abc import Sequence
from itertools import pairwise, product

from rich.cells import cell_len

from tdtui.explain.assignments import Term
from tdtui.explain.main_update import MainUpdate
from tdtui.explain.multi_step import BackupStep, MultiStep
from tdtui.explain.names import Names, is_in_numbers
from tdtui.explain.rows import EQUALS, row_of
from tdtui.explain.words import (
    Role,
    Text,
    Words,
    bracketed,
    columns,
    counted,
    digits_to_show,
    entry_name,
    first_that_fits,
    length,
    lowered,
    move_name,
    number,
    padded,
    raised,
    without_rounding_error,
)

_DROPPED_FIRST = (
    ("V(S′)", "Q(S,A)"),
    ("R",),
    ("b",),
    ("c",),
    ("one-step δ",),
    ("π",),
    ("weight",),
    ("ρ",),
)
"""The columns in the order in which a narrow table gives them up. No other column shows ρ."""
_USUAL_WIDTHS = {"R": 4, "π": 5, "b": 5, "c": 5, "ρ": 5, "V(S′)": 7, "Q(S,A)": 7, "adds": 7}
_ROOMY, _ROOM_FOR_NOTES = 72, 50
_BLANK = Words("")
_MOST_DECIMALS = 6
_MOST_ADDENDS = 5
_ABOUT = Words(" ≈ ", "aside")
_APART = Words("    ")
_NOTE_WIDTH = len("  capped")


class StepTable:
    """The table of one update or, with no `main`, of the steps that wait for theirs."""

    def __init__(self, backup: MultiStep, main: MainUpdate | None, names: Names) -> None:
        self._backup, self._main, self._names = backup, main, names
        self._size = abs(main.old) if main and backup.sums_errors else 0.0
        amounts = [step.adds for step in backup.steps]
        if backup.sums_errors:
            amounts += [step.amount for step in backup.counting]
        elif backup.estimate:
            amounts.append(backup.estimate_weight * backup.estimate.value)
        amounts = [without_rounding_error(amount, self._size) for amount in amounts]
        self._decimals = _decimals_for(amounts, 3 if backup.sums_errors else 4)

    @property
    def height(self) -> int:
        """The rows of the whole table, with its header."""
        return 1 + len(self._backup.steps) + self._ends_in_estimate

    @property
    def least_height(self) -> int:
        return min(self.height, 4)

    @property
    def _ends_in_estimate(self) -> bool:
        return self._backup.estimate is not None and not self._backup.sums_errors

    def lines(self, width: int, height: int) -> list[Text]:
        """Return the table. Steps that it has no room for share a row, which holds their sum."""
        backup = self._backup
        groups = folded(backup, height - 1 - self._ends_in_estimate, self._main is None)
        cells = [self._coloured(group) for group in groups]
        if backup.estimate and self._ends_in_estimate:
            texts = self._estimate_cells(backup.estimate)
            cells.append({title: Words(text, "read") for title, text in texts.items()})
        header = {title: Words(self._steady(title, width), "aside") for title in self._titles()}
        rows = [header, *cells]
        widths = {t: max(cell_len(row[t].text) for row in rows if t in row) for t in header}
        room = width - (_NOTE_WIDTH if backup.coefficient and width >= _ROOM_FOR_NOTES else 0)
        for dropped in _DROPPED_FIRST:
            if sum(widths.values()) + 2 * (len(widths) - 1) > room:
                widths = {title: size for title, size in widths.items() if title not in dropped}
        table = [[row.get(title, _BLANK) for title in widths] for row in rows]
        lines = columns(table, to_the_left=[1])
        for line, group in zip(lines[1:], groups, strict=False):
            line += self._note(group, width - length(line))
        return lines

    def _titles(self) -> list[str]:
        backup = self._backup
        titles = [" ", "state" if backup.steps[0].a is None else "move", "R"]
        if backup.coefficient:
            if backup.steps[0].a is not None:
                titles += ["π", "b"] if any(step.b for step in backup.steps) else ["π"]
            titles.append("c" if backup.sums_errors else "ρ")
        if self._main is None:
            return titles
        if backup.sums_errors:
            return [*titles, "weight", "V(S′)", "Q(S,A)", "one-step δ", "adds"]
        return [*titles, "weight", "adds"]

    def _steady(self, title: str, width: int) -> str:
        """Where there is room, widen a column so that it keeps still from step to step."""
        if title == "weight":
            return weight_title(self._main)
        if width < _ROOMY:
            return title
        if title == "move":
            return title.ljust(self._names.name_width + 2)
        return title.rjust(_USUAL_WIDTHS.get(title, 0))

    def _coloured(self, group: Sequence[BackupStep]) -> dict[str, Words]:
        reasons = ("π", "c", "ρ") if group[0] is self._backup.cut else ()
        return {
            title: Words(text, "warning" if title in reasons else self._role(group))
            for title, text in self._cells(group).items()
        }

    def _cells(self, group: Sequence[BackupStep]) -> dict[str, str]:
        step = group[0]
        if len(group) > 1:
            adds = self._amount(sum(each.adds for each in group))
            return {" ": "┊", self._titles()[1]: counted(len(group), "step"), "adds": adds}
        name = move_name(step.s, step.a, self._names)
        if step.a is not None and is_in_numbers(state := self._names.name(step.s)):
            # Minus signs come and go, and the actions are to stand beneath one another.
            name = name.replace(state, state.ljust(self._names.name_width), 1)
        chances = {"π": step.pi, "b": step.b, "c": step.c, "ρ": step.c, "weight": step.weight}
        return {title: number(x, 3) for title, x in chances.items() if x is not None} | {
            " ": str(step.number),
            "move": name,
            "state": name,
            "R": number(step.r),
            "V(S′)": number(step.onward.value if step.onward else 0.0),
            "Q(S,A)": number(step.value),
            "one-step δ": self._amount(step.amount),
            "adds": self._amount(step.adds),
        }

    def _estimate_cells(self, estimate: Term) -> dict[str, str]:
        name, weight = estimate_name(estimate, self._names), self._backup.estimate_weight
        return {
            "move": name,
            "state": name,
            "R": number(estimate.value),
            "weight": number(weight, 3),
            "adds": self._amount(weight * estimate.value),
        }

    def _role(self, group: Sequence[BackupStep]) -> Role:
        if group[0].number > len(self._backup.counting) and self._backup.sums_errors:
            return "faint"
        return "written" if self._main and group[0].number == 1 else "sharing"

    def _note(self, group: Sequence[BackupStep], width: int) -> Text:
        cut, step = self._backup.cut, group[0]
        if cut and step.number <= cut.number <= group[-1].number:
            notes = ["  cut here", "  cut", " ×", ""]
            return first_that_fits([[Words(note, "warning")] for note in notes], width)
        if len(group) == 1 and step.pi and step.b and step in self._backup.capped:
            notes = [f"  π/b = {number(step.pi / step.b, 3)}, capped at 1", "  capped", ""]
            return first_that_fits([[Words(note, "aside")] for note in notes], width)
        return []

    def _amount(self, value: float, sign: str = "+") -> str:
        value = without_rounding_error(value, self._size)
        if value == 0:
            return "0"
        text = number(abs(value), 3)
        if self._decimals is not None and math.isfinite(value):
            text = f"{abs(value):.{self._decimals}f}"
        if not text.strip("0."):
            return text
        return ("−" if value < 0 else sign) + text

    def errors_worked(self, gamma: float, most: int) -> list[Text]:
        """Work the one-step δ of the first steps that count."""
        lines = []
        for step in self._backup.counting[:most]:
            digits = digits_to_show(step.amount, step.value)
            onward = bracketed(step.onward.value if step.onward else 0.0, digits)
            role = self._role([step])
            lines.append(
                [
                    Words(f"{step.number}  ", role),
                    Words(f"{number(step.r)} + {number(gamma)} × "),
                    Words(onward, "read"),
                    Words(" − "),
                    Words(bracketed(step.value, digits), role),
                    EQUALS,
                    Words(number(without_rounding_error(step.amount, self._size)), role),
                ]
            )
        return lines

    def weights(self, width: int) -> Text:
        """Say in one line what the table would: how much each step counts."""
        weights = [number(step.weight, 3) for step in self._backup.steps]
        lists = [", ".join(weights), *(", ".join([*weights[:n], "⋯"]) for n in (6, 4, 2))]
        leads = ["the steps weigh ", f"{weight_title(self._main)}s "]
        lines = [[Words(lead, "aside"), Words(text, "sharing")] for text in lists for lead in leads]
        return first_that_fits(lines, width)

    def returns(self) -> list[Text]:
        """Write out a sampled return, ever more briefly."""
        assert self._main
        assert self._main.target
        count, estimate = len(self._backup.steps), self._backup.estimate
        total = [EQUALS, Words(number(self._main.target.result.value), "result", True)]
        lines = []
        for form in _rewards_to_write(count, estimate is not None):
            rewards = ["⋯" if i is None else f"{_discount(i)}R{lowered(i + 1)}" for i in form]
            start = [Words("G"), EQUALS, Words(" + ".join(rewards))]
            if estimate is None:
                lines.append([*start, *total])
                continue
            name = estimate_name(estimate, self._names)
            for shown in (name, name.partition("(")[0]):
                lines.append(
                    [*start, Words(f" + {_discount(count)}"), Words(shown, "read"), *total]
                )
        return [*lines, [Words("G"), *total]]

    def sums(self, width: int, height: int) -> list[Text]:
        """Return δ and the change that it makes, side by side or else on two lines."""
        errors, changes = self._errors(), self._changes()
        if height > 1 and length(errors[0] + changes[0]) + len(_APART.text) > width:
            return [first_that_fits(errors, width), first_that_fits(changes, width)]
        return [first_that_fits([*self._sums_in_one_line(), *changes], width)]

    def has_one_line_for_sums(self, width: int) -> bool:
        return length(self._sums_in_one_line()[-1]) <= width

    def _sums_in_one_line(self) -> list[Text]:
        errors, (*worked, named, unnamed) = self._errors(), self._changes()
        pairs = [*product(errors, worked), (errors[-1], named), (errors[-1], unnamed)]
        return [[*error, _APART, *change] for error, change in pairs]

    def _errors(self) -> list[Text]:
        assert self._main
        assert self._main.error
        if not self._backup.sums_errors:
            row = row_of(self._main.error, self._main.written)
            table = self._main.written.table
            short = row._replace(symbols=[Words("G − "), Words(table, "written")])
            ratio = self._backup.ratio
            if ratio is None:
                return [short.in_full, short.in_symbols, row.in_brief]
            scale = Words(f"ρ = {number(ratio, 3)}", "sharing" if ratio else "warning")
            forms = short.in_full, short.in_symbols, row.in_brief
            return [[*form, Words(", "), scale] for form in forms]
        total = Words(self._amount(self._main.error.result.value, ""), "result", True)
        start, counting = [Words("δ"), EQUALS], self._backup.counting
        summed = [*start, Words("sum of adds"), EQUALS, total]
        if len(counting) == 1:
            return [[*start, total]]
        if len(counting) > _MOST_ADDENDS:
            return [summed, [*start, total]]
        addends = [Words(self._amount(counting[0].adds, ""), "written")]
        for step in counting[1:]:
            amount = self._amount(step.adds, "")
            sign = " − " if amount.startswith("−") else " + "
            addends += [Words(sign), Words(amount.removeprefix("−"), "sharing")]
        # The addends are rounded, and so may miss the total by a last digit.
        shown = sum(_value_of(self._amount(step.adds)) for step in counting)
        equals = EQUALS if math.isclose(shown, _value_of(total.text), abs_tol=1e-12) else _ABOUT
        return [[*start, *addends, equals, total], summed, [*start, total]]

    def _changes(self) -> list[Text]:
        assert self._main
        assert self._main.change
        change, written = self._main.change, self._main.written
        row = row_of(change, written)
        named = row._replace(name=Words(entry_name(written, self._names), "written"))
        unnamed = row._replace(name=Words(written.table, "written"))
        if is_in_numbers(self._names.name(written.s)):  # The title has that long name.
            named = unnamed
        return [named.in_numbers, unnamed.in_numbers, named.in_brief, unnamed.in_brief]

    def with_return(self, lines: list[Text], width: int) -> list[Text]:
        """Write the return beside the table's last row, if there is room."""
        left = max(length(lines[0]), length(lines[-1])) + 3
        written = first_that_fits([*self.returns(), []], width - left)
        return [*lines[:-1], [*padded(lines[-1], left), *written]]


def weight_title(main: MainUpdate | None) -> str:
    """Return the word for how much a step counts. Where values have weights, it is another."""
    return "factor" if main and main.writes else "weight"


def estimate_name(estimate: Term, names: Names) -> str:
    """An expectation over a state's actions is that state's V."""
    assert estimate.entry
    entry = estimate.entry._replace(table="V") if estimate.parts else estimate.entry
    return entry_name(entry, names)


def folded(backup: MultiStep, rows: int, latest: bool = False) -> list[Sequence[BackupStep]]:
    """Share the steps out among so many rows, keeping apart the first, any cut and the last."""
    steps, rows = backup.steps, max(1, rows)
    if latest:
        return [[step] for step in steps[-rows:]]
    cut = backup.cut.number - 1 if backup.cut else len(steps) - 1
    groups: list[Sequence[BackupStep]] = [steps]
    apart: set[int] = set()
    for place in [0, cut, *range(1, min(len(steps), rows))]:
        edges = sorted({0, len(steps), *apart, place, place + 1})
        if len(edges) - 1 <= rows:
            apart = set(edges)
            groups = [steps[start:end] for start, end in pairwise(edges)]
    return groups


def _rewards_to_write(count: int, ends_in_estimate: bool) -> list[Sequence[int | None]]:
    """Return ever shorter choices among a return's rewards, with None for those left out."""
    forms: list[Sequence[int | None]] = []
    if count <= _MOST_ADDENDS:
        forms.append(range(count))
    shortened: list[Sequence[int | None]] = [[0, 1, None, count - 1]]
    if ends_in_estimate:  # Otherwise the sum would end in dots.
        shortened += [[0, 1, None], [0, None]]
    return forms + [form for form in shortened if len(form) <= count]


def _value_of(text: str) -> float:
    return float(text.replace("−", "-").replace("∞", "inf"))


def _discount(power: int) -> str:
    return {0: "", 1: "γ"}.get(power, f"γ{raised(power)}")


def _decimals_for(amounts: Sequence[float], digits: int) -> int | None:
    """Return the decimals that give the largest so many digits, or None if no number does."""
    largest = max(map(abs, amounts))
    if not all(abs(amount) < 10**_MOST_DECIMALS for amount in amounts):
        return None
    if all(float(amount).is_integer() for amount in amounts):
        return 0
    decimals = max(2 if largest < 1000 else 0, digits - 1 - math.floor(math.log10(largest)))
    return decimals if decimals <= _MOST_DECIMALS else None
