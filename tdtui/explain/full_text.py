"""The whole of an update, in sections: for the page that `x` opens, and as plain text."""

from collections.abc import Iterator, Sequence

import numpy as np

from tdtui.core.kernels import Part
from tdtui.core.policies import probability
from tdtui.core.types import UNAVAILABLE
from tdtui.explain.assignments import Assignment
from tdtui.explain.changes import other_changes
from tdtui.explain.diagram import backup_diagram
from tdtui.explain.main_update import MainUpdate
from tdtui.explain.names import Names, on_axis
from tdtui.explain.paragraph import paragraph
from tdtui.explain.rivals import rivals_of
from tdtui.explain.rows import aligned, one_step_rows, row_in, weights_row
from tdtui.explain.sharing import how_values_are_shared
from tdtui.explain.step_in_words import kind_of, step_in_words
from tdtui.explain.step_table import StepTable, weight_title
from tdtui.explain.symbols import symbols_in
from tdtui.explain.update import Choice, Update
from tdtui.explain.weight_tables import active_weights, other_weights
from tdtui.explain.words import (
    Section,
    Text,
    Words,
    columns,
    first_that_fits,
    number,
    plain,
    printed,
    wrapped,
)
from tdtui.explain.worked_update import WorkedUpdate
from tdtui.explain.working import in_room, listed, worked_lines
from tdtui.methods.method import Method
from tdtui.worlds.world import World

_PLAIN_WIDTH = 78
_MOST_LINES = 300
_TABLE_ROWS = 18
_WORKED_ERRORS = 6
_DIAGRAM_ROWS = 28
_CHANGES_IN_PLACE = 8
_MOST_NUMBERS = 16
_PARTS_OF_A_RANGE = 4000


def page_of(
    updates: Sequence[WorkedUpdate], width: int, defined: set[str] | None = None
) -> list[tuple[int | None, Section]]:
    """Return the sections for one update or for several of the same step, each with its place.

    The methods and symbols in `defined` are not defined again, and the others are added to it.
    """
    defined = set() if defined is None else defined
    changes = [other_changes(worked, _CHANGES_IN_PLACE) for worked in updates]
    sections: list[tuple[int | None, Section]] = []
    sections += enumerate(_the_update(worked, width) for worked in updates)
    sections += enumerate(active_weights(w.update, w.main, width) for w in updates)
    sections += _the_sharing(updates, width, defined)
    sections += enumerate(backup_diagram(worked, width, _DIAGRAM_ROWS) for worked in updates)
    sections += enumerate(map(_the_errors, updates))
    sections += enumerate(largest for largest, _ in changes)
    sections += enumerate(other_weights(worked.update, worked.main) for worked in updates)
    sections.append((0, _the_observations(updates[0].update)))
    sections += [(0, _the_actions(updates[0], width)), (0, rivals_of(updates[0], width))]
    methods = dict.fromkeys(worked.update.method for worked in updates)
    new_methods = [method for method in methods if method.title not in defined]
    sections.append((None, _the_methods(new_methods, width)))
    text = "\n".join(
        line
        for _, (title, lines, notes) in sections
        for line in (title, *notes, *map(plain, lines))
        if lines
    )
    symbols = symbols_in(text, methods, updates[0].names)
    new_symbols = {symbol: meaning for symbol, meaning in symbols.items() if symbol not in defined}
    sections.append((None, Section("Symbols", list(_definitions(new_symbols, width)))))
    sections += enumerate(rest for _, rest in changes)
    defined.update(symbols, (method.title for method in methods))
    return [(place, section) for place, section in sections if section.lines]


class Transcript:
    """Updates as plain text, one after another. A symbol is defined where it first appears."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._defined: set[str] = set()

    def text_of(self, update: Update) -> str:
        lines = [f"Step {update.number:,}", "=" * _PLAIN_WIDTH]
        worked = WorkedUpdate(update, self._world)
        for _, section in page_of([worked], _PLAIN_WIDTH - 2, self._defined):
            body = [f"  {printed(line)}".rstrip() for line in section.lines]
            headings = [f"{section.title} ({note})" for note in section.notes] or [section.title]
            heading = next((each for each in headings if len(each) <= _PLAIN_WIDTH), headings[-1])
            lines += [heading, *body, ""]
        return "\n".join(lines)


def _the_update(worked: WorkedUpdate, width: int) -> Section:
    main, names, lines = worked.main, worked.names, list[Text]()
    if worked.backup:
        table = StepTable(worked.backup, main, names.within(width // 3))
        lines += table.lines(width, _TABLE_ROWS)
        if main and not worked.backup.sums_errors:
            lines.append(first_that_fits(table.returns(), width))
        lines += table.sums(width, 2) if main else []
        if main and main.change and main.writes:
            lines += in_room(weights_row(main.change), width)
    elif worked.is_shown_line_by_line:
        explanation = worked.update.explanation
        lines += worked_lines(explanation.lines[:_MOST_LINES], names, width)
        if explanation.after is None or len(explanation.lines) > _MOST_LINES:
            lines.append([Words("The rest goes on likewise.", "aside")])
    elif main:
        lines += _one_step(worked.update, main, names, width)
    for remark in worked.remarks:
        lines += paragraph([remark], worked.update.method.title, width, _MOST_LINES)
    update = worked.update
    status = update.method.display.status(update.after.memory, update.p)
    if status and main and not worked.backup:
        lines += wrapped(f"Now: {status}.", width, "aside")
    if worked.backup and worked.backup.sums_errors:
        weights = (
            f"Here {worked.weighting}, and each {weight_title(main)} is the one before times γ·c."
        )
        return Section(worked.title, lines + wrapped(weights, width, "aside"))
    return Section(worked.title, lines, worked.notes)


def _the_sharing(
    updates: Sequence[WorkedUpdate], width: int, defined: set[str]
) -> Iterator[tuple[int, Section]]:
    """It is the same at every step, so it is said once and then counts as defined."""
    for place, worked in enumerate(updates):
        section = how_values_are_shared(worked.update.setup, width)
        if (text := " ".join(map(plain, section.lines))) not in defined:
            defined.add(text)
            yield place, section


def _the_errors(worked: WorkedUpdate) -> Section:
    lines = []
    if worked.main and worked.backup and worked.backup.sums_errors:
        table = StepTable(worked.backup, worked.main, worked.names)
        lines = table.errors_worked(worked.update.p.gamma, _WORKED_ERRORS)
    return Section("Each one-step δ", lines, ["R + γ·V(S′) − Q(S,A)"])


def _the_methods(methods: Sequence[Method], width: int) -> Section:
    lines = []
    for method in methods:
        lines += wrapped(f"{method.title} ({method.source})", width)
        lines += wrapped(f"{method.summary}.", width, "aside")
    return Section("Where to read on", lines)


def _one_step(update: Update, main: MainUpdate, names: Names, width: int) -> Iterator[Text]:
    rows, lines = one_step_rows(update, main), update.first_lines
    if not update.method.display.corrects_the_gradient:
        rows += [row_in(update, main, line) for line in lines if _is_a_side_effect(line, main)]
    yield from aligned(rows, width) or [line for row in rows for line in in_room(row, width)]
    for term in main.read:
        if term.entry is None:
            yield from listed("    adding up", term.parts, names, width)


def _is_a_side_effect(line: Assignment, main: MainUpdate) -> bool:
    """Whether it works out something else that is kept: an average, or the mean of two tables."""
    is_a_trace = line.result.symbol.startswith("z(")
    is_other = line.result.entry != main.written and not is_a_trace
    return line.stores and is_other and len(line.formula) > 1


def _the_observations(update: Update) -> Section:
    """List the numbers of S and S′ in full, with their names."""
    axes = update.setup.world.numbering.axes
    if not update.setup.world.raw_size or not len(update.trail) or len(axes) > _MOST_NUMBERS:
        return Section("", [])
    rows = [[Words(title, "aside") for title in ("", "S", "S′")]]
    for axis, *both in zip(axes, *update.trail[-1][["seen", "next_seen"]].item(), strict=True):
        numbers = (on_axis(axis, axis.unscaled(scaled), _PARTS_OF_A_RANGE) for scaled in both)
        rows.append([Words(axis.name, "aside"), *map(Words, numbers)])
    return Section("What was observed", columns(rows))


def _the_actions(worked: WorkedUpdate, width: int) -> Section:
    update, names, lines = worked.update, worked.names, list[Text]()
    if worked.choices:
        move = step_in_words(update, worked.world)[1]
        lines += wrapped(f"The latest step was {move}, for R = {number(update.t.r)}.", width)
    for name, choice in zip(("A ", "A′"), worked.choices, strict=False):
        lines += _why(name, choice, names, width)
        # While V is learnt, Q plays no part unless the policy is read from it.
        if not update.of_states or kind_of(choice) in ("greedy", "tied", "exploratory"):
            lines += _among(choice, names, width)
    return Section("Why these actions", lines)


def _why(name: str, choice: Choice, names: Names, width: int) -> Iterator[Text]:
    action, values, policy, _, given = choice
    taken = names.actions[action]
    said = f"{name} = {taken.glyph} ({taken.name}): {kind_of(choice)}"
    if len(values) == 1:
        yield [Words(f"{name} = {taken.glyph} ({taken.name}): the only action")]
    elif policy is None:
        yield [Words(said)]
    elif given is not None:
        yield [Words(f"{said}, with probability {number(given[action])}")]
        chances = [Part(chance, action=a) for a, chance in enumerate(given.tolist()) if chance]
        yield from listed("     b gives", chances, names, width)
    else:
        offered = np.count_nonzero(values != UNAVAILABLE)
        ties = np.count_nonzero(values == values.max())
        formula = f"ε/{offered} with ε {number(policy.epsilon)}"
        if choice.is_greedy:
            greedy_share = f"(1 − ε)/{ties}" if ties > 1 else "(1 − ε)"
            formula = f"{greedy_share} + {formula}"
        if policy.temperature:
            formula = f"exp(Q/τ) / Σ exp(Q/τ) with τ {number(policy.temperature)}"
        if kind_of(choice) == "random":
            formula = f"1/{offered}, as for every action"
        chance = number(probability(values[None], 0, action, policy))
        yield [Words(f"{said}, with probability {chance}")]
        yield [Words(f"     = {formula}", "aside")]


def _among(choice: Choice, names: Names, width: int) -> Iterator[Text]:
    parts = [Part(x, action=a) for a, x in enumerate(choice.values.tolist()) if x != UNAVAILABLE]
    return listed("     among", parts, names, width)


def _definitions(symbols: dict[str, str], width: int) -> Iterator[Text]:
    indent = max(map(len, symbols), default=0) + 2
    for symbol, meaning in symbols.items():
        for i, line in enumerate(wrapped(meaning, width - indent, "aside")):
            yield [Words(("" if i else symbol).ljust(indent)), *line]
