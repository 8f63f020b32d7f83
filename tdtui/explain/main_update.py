"""The first value that a rule updates, with its target and error, found among its assignments."""

from typing import NamedTuple

from tdtui.explain.assignments import Assignment, Entry, Term, WeightWrite
from tdtui.explain.tracing import TARGETS
from tdtui.explain.update import Update


class MainUpdate(NamedTuple):
    """One value's target, its error and its change."""

    target: Assignment | None
    error: Assignment | None
    """A rule need not name either."""
    change: Assignment | None
    """None if the value moves along with many others, as in a network."""
    written: Entry
    old: float
    new: float
    read: list[Term]
    """The values of tables that went into the target."""

    @property
    def writes(self) -> tuple[WeightWrite, ...]:
        """What the change did to weights, if the value is a sum of them."""
        return self.change.writes if self.change else ()


def main_update_of(update: Update) -> MainUpdate | None:
    """Return the first value's update, or None if the method waits with it."""
    lines = update.first_lines
    if update.method.own:
        return _main_update_of_own(update, lines)
    error = assignment_to("δ", lines)
    if error is None:
        return None
    place = next(i for i, line in enumerate(lines) if line is error)
    target = next((line for line in lines[place::-1] if line.result.symbol in TARGETS), None)
    written = _entry_moved_by(error, lines[place:])
    if written is None:
        return None
    changes = [line for line in lines[place:] if line.result.entry == written]
    # A correction is a line of its own, though it may move this value too.
    is_corrected = update.method.display.corrects_the_gradient
    change = changes[0] if is_corrected else _as_one(changes)
    old, new = _old_and_new(update, written, None if is_corrected else change)
    read = [term for term in (target.terms if target else []) if term.entry or term.parts]
    return MainUpdate(target, error, change, written, old, new, read)


def assignment_to(symbol: str, lines: list[Assignment]) -> Assignment | None:
    """Return the first line that works out this symbol."""
    return next((line for line in lines if line.result.symbol == symbol), None)


def _entry_moved_by(error: Assignment, later: list[Assignment]) -> Entry | None:
    """The error need not name the old value, and a network's rule writes no entry."""
    named = [term.entry for term in error.terms if term.entry]
    stored = [line.result.entry for line in later if line.result.entry]
    both = [entry for entry in stored if entry in named]
    return next(iter(both or stored or named), None)


def _main_update_of_own(update: Update, lines: list[Assignment]) -> MainUpdate | None:
    """Return the first value that is written, with the lines that lead up to it."""
    for place, line in enumerate(lines):
        if written := line.result.entry:
            target, error = _target_and_error(line, lines[:place])
            terms = (term for each in lines[: place + 1] for term in each.terms)
            read = {term.symbol: term for term in terms if _is_onward(term, written)}
            old_and_new = _old_and_new(update, written, line)
            return MainUpdate(target, error, line, written, *old_and_new, list(read.values()))
    return None


def _target_and_error(
    change: Assignment, earlier: list[Assignment]
) -> tuple[Assignment | None, Assignment | None]:
    """Go by their names or, where the user chose others, by what the change is made from."""
    latest_first = earlier[::-1]
    target = next((line for line in latest_first if line.result.symbol in TARGETS), None)
    error = assignment_to("δ", latest_first)
    unnamed = [line for line in latest_first if line is not target and line is not error]
    if error is None:
        error = _source_of(change, unnamed)
    if target is None:
        target = _source_of(error or change, [line for line in unnamed if line is not error])
    return target, error


def _source_of(line: Assignment, candidates: list[Assignment]) -> Assignment | None:
    """Return the first candidate that works out a term of this line, and is no mere renaming."""
    worked_out = (each for each in candidates if len(each.formula) > 1)
    return next((each for each in worked_out if line.term(each.result.symbol)), None)


def _is_onward(term: Term, written: Entry) -> bool:
    """After a step that goes nowhere, Q(S′,A′) may be the very entry that is written."""
    return term.entry is not None and (term.entry != written or "′" in term.symbol)


def _as_one(changes: list[Assignment]) -> Assignment | None:
    """Join `Q −= x` and `Q += y` as Q ← Q − x + y, so that no half-way value is shown."""
    if not changes:
        return None
    later = (part for line in changes[1:] for part in line.formula[1:])
    writes = tuple(write for line in changes for write in line.writes)
    return changes[-1]._replace(formula=(*changes[0].formula, *later), writes=writes)


def _old_and_new(update: Update, written: Entry, change: Assignment | None) -> tuple[float, float]:
    old, new = (float(values[written[1:]]) for values in update.old_and_new(written.table))
    return old, change.result.value if change else new
