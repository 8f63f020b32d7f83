"""The values that an update changed besides the one that it is named for, each listed once."""

import math

import numpy as np

from tdtui.core.types import Floats
from tdtui.explain.assignments import Entry
from tdtui.explain.tracing import TARGETS
from tdtui.explain.update import Update
from tdtui.explain.words import Section, Text, Words, columns, entry_name, number, signed
from tdtui.explain.worked_update import WorkedUpdate
from tdtui.values.linear import Linear

_MOST_ENTRIES = 200
_ROUNDING_ERROR = 1e-12


def other_changes(worked: WorkedUpdate, first: int) -> tuple[Section, Section]:
    """Return the `first` largest changes, and then the rest of a long list."""
    changes = _changes(worked)
    header, *rows = _table(worked, changes[:_MOST_ENTRIES])
    if len(changes) > _MOST_ENTRIES:
        rows.append([Words(f"and {len(changes) - _MOST_ENTRIES:,} more, by less", "aside")])
    title = "What planning changed" if worked.update.method.imagines_steps else "What else changed"
    if len(rows) <= first + 1:
        return Section(title, [header, *rows] if rows else []), Section("", [])
    rest = [Words(f"The other {len(changes) - first:,} are at the end.", "aside")]
    return (
        Section(title, [header, *rows[:first], rest]),
        Section("The smaller changes", [header, *rows[first:]]),
    )


def _changes(worked: WorkedUpdate) -> list[tuple[Entry, float, float]]:
    """Return each entry with its old and new value, but for those whose working is shown."""
    update, changes = worked.update, []
    shown = {line.result.entry: line.result.value for line in update.first_lines}
    if update.linear:  # A later line may move the same weights, and so only the first is shown.
        shown = {}
    if worked.main:
        shown[worked.main.written] = worked.main.new
    for table, (old, new) in _tables(update).items():
        for s, a in np.argwhere(old != new).tolist():
            entry = Entry(table, s, a)
            if not math.isclose(shown.get(entry, math.nan), new[s, a], rel_tol=_ROUNDING_ERROR):
                changes.append((entry, float(old[s, a]), float(new[s, a])))
    return sorted(changes, key=lambda change: -abs(change[2] - change[1]))


def _tables(update: Update) -> dict[str, tuple[Floats, Floats]]:
    """Return each table before and after. Observations are too many to list."""
    if update.linear is None:
        return {name: update.old_and_new(name) for name in update.method.all_tables(update.before)}
    if update.linear.of_observations:
        return {}
    name = update.method.values.name
    old = update.linear.table(update.weights(name)[0])
    return {name: (old, old + update.change_by_state)}


def _table(worked: WorkedUpdate, changes: list[tuple[Entry, float, float]]) -> list[Text]:
    title, reasons = _reasons(worked) if changes else ("", {})
    rows = [[Words(text, "aside") for text in ("", title, "before", "after", "change")]]
    for entry, old, new in changes:
        reason = reasons.get(entry[1:])
        rows.append(
            [
                Words(entry_name(entry, worked.names), "sharing"),
                Words("" if reason is None else number(reason)),
                Words(number(old), "aside"),
                Words(number(new)),
                Words(signed(new - old), "aside"),
            ]
        )
    return columns(rows)


def _reasons(worked: WorkedUpdate) -> tuple[str, dict[tuple[int, int | None], float]]:
    """Return what set each pair's change: its trace, or the last target that it had."""
    update = worked.update
    if update.linear:
        return _shares(worked, update.linear)
    traces = update.method.traces(update.before.memory)
    if traces is not None and traces.any():
        return "trace z", {(s, a): float(traces[s, a]) for s, a in np.argwhere(traces).tolist()}
    targets: dict[tuple[int, int | None], float] = {}
    for line in update.explanation.lines:
        if line.result.symbol == "δ" and line.terms and line.terms[0].symbol in TARGETS:
            targets |= {term.entry[1:]: line.terms[0].value for term in line.terms if term.entry}
    return "its target" if targets else "", targets


def _shares(
    worked: WorkedUpdate, linear: Linear
) -> tuple[str, dict[tuple[int, int | None], float]]:
    """Return what the step of the weights is multiplied by in each value, if there is one step."""
    writes = [write for line in worked.update.explanation.lines for write in line.writes]
    if worked.main is None or len(writes) != 1:
        return "", {}
    direction, title = writes[0].traces, "z·x"
    if direction is None:
        active = writes[0].active
        direction = np.zeros_like(worked.update.change_of_weights)
        direction[active.features, worked.main.written.a] = active.x
        title = "tiles shared" if linear.tilings else "x(S)·x"
    shares = linear.summed(direction)
    return title, {(s, a): float(shares[s, a]) for s, a in np.argwhere(shares).tolist()}
