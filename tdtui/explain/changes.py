"""The values that an update changed besides the one that it is named for, each listed once."""

import numpy as np

from tdtui.explain.tracing import TARGETS, Entry
from tdtui.explain.words import Section, Text, Words, columns, entry_name, number, signed
from tdtui.explain.worked_update import WorkedUpdate

_MOST_ENTRIES = 200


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
    if update.linear:
        return []
    shown = {line.result.entry: line.result.value for line in update.first_lines}
    if worked.main:
        shown[worked.main.written] = worked.main.new
    for table in update.method.all_tables(update.before):
        old, new = update.old_and_new(table)
        for s, a in np.argwhere(old != new).tolist():
            entry = Entry(table, s, a)
            if shown.get(entry) != new[s, a]:
                changes.append((entry, float(old[s, a]), float(new[s, a])))
    return sorted(changes, key=lambda change: -abs(change[2] - change[1]))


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
    traces = update.method.traces(update.before.memory)
    if traces is not None and traces.any():
        return "trace z", {(s, a): float(traces[s, a]) for s, a in np.argwhere(traces).tolist()}
    targets: dict[tuple[int, int | None], float] = {}
    for line in update.explanation.lines:
        if line.result.symbol == "δ" and line.terms and line.terms[0].symbol in TARGETS:
            targets |= {term.entry[1:]: line.terms[0].value for term in line.terms if term.entry}
    return "its target" if targets else "", targets
