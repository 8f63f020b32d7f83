"""The places on the map that an update points at."""

from typing import Literal, NamedTuple

from tdtui.explain.assignments import Term
from tdtui.explain.main_update import main_update_of
from tdtui.explain.multi_step import MOST_STEPS_LISTED, multi_step_of, values_read
from tdtui.explain.update import Update


class Mark(NamedTuple):
    s: int
    """One of the world's states."""
    a: int | None
    """None for a value of the state."""
    table: str
    role: Literal["written", "read", "step", "unused"]
    value: float | None = None
    """The new value of what was written, or the number that the formula has for what was read."""
    number: int | None = None
    """Its place among the steps of a multi-step backup."""


def marks_of(update: Update) -> list[Mark]:
    """Return the marks, of which the first matters most where several fall on one place."""
    main = main_update_of(update)
    backup = multi_step_of(update, main)
    marks, table = [], "V" if update.of_states else "Q"
    held = len(backup.steps) if backup else 1
    if main:
        written, number = main.written, 1 if backup else None
        state = update.state_of(written.s, held)
        marks.append(Mark(state, written.action, written.table, "written", main.new, number))
        age = held - len(backup.counting) if backup else 0
        read = filter(None, map(_mark_of_read, values_read(main, backup)))
        marks += [mark._replace(s=update.state_of(mark.s, age)) for mark in read]
    if backup and (main or not backup.whole_episode):
        counting = len(backup.counting)
        for step in backup.steps[1 if main else 0 : MOST_STEPS_LISTED]:
            role: Literal["step", "unused"] = "step" if step.number <= counting else "unused"
            state = update.state_of(step.s, backup.steps[-1].number - step.number + 1)
            marks.append(Mark(state, step.a, table, role, None, step.number))
    return marks


def _mark_of_read(term: Term) -> Mark | None:
    if term.entry is None:
        return None
    action, picked = term.entry.action, term.picked
    # Where an argmax is tied, the number is a mean over those actions.
    if picked and (len(picked) == 1 or "argmax" not in term.symbol):
        action = picked[0]
    return Mark(term.entry.s, action, term.entry.table, "read", term.value)
