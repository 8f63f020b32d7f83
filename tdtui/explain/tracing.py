"""An update, worked line by line.

The rule that the loop compiled runs once more, uncompiled, on a copy of the agent, while a tracer
notes the operands and the result of each assignment. So what is shown is what was computed.
"""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from tdtui.core.kernels import OWN_CODE, RULE_CODE
from tdtui.core.types import Agent, Floats, Params, Step
from tdtui.explain.assignments import TABLES_OF_STATES, Assignment, Entry, Formula, Term
from tdtui.explain.notation import Operand, Statement, statements_of
from tdtui.explain.weight_writes import BY_TRACES, PUT, Put, by_traces
from tdtui.methods.method import Method
from tdtui.values.weights import Weights

TARGETS = ("target", "G")
"""What a rule may call the value that it moves towards."""
_USUAL_PATIENCE = 2000


@dataclass(frozen=True)
class Explanation:
    lines: list[Assignment]
    after: Agent[Any] | None
    """None if the update was not followed to its end."""


def explain(
    method: Method,
    before: Agent[Any],
    t: Step,
    p: Params,
    patience: float = _USUAL_PATIENCE,
    first_only: bool = False,
) -> Explanation:
    """Follow an update for at most `patience` lines and calls past its first TD error.

    `first_only` leaves out what is done to other pairs than that error's, which is much quicker.
    """
    agent, after = deepcopy(before), None
    tracer, previous = (
        _Tracer(method.tables_to_explain(agent), t, patience, first_only),
        sys.gettrace(),
    )
    with np.errstate(all="ignore"), suppress(_Enough):
        sys.settrace(tracer.enter)
        try:
            method.rule(agent, t, p)
            after = agent
        finally:
            sys.settrace(previous)
    lines = tracer.lines if method.own else _with_ratio_apart(tracer.lines)
    # Where γ is 0 by choice, a discount of 0 does not say that a state is terminal.
    if p.gamma > 0 or t.done:
        lines = list(map(_without_terminal_value, lines))
    return Explanation(lines, after)


def _with_ratio_apart(lines: list[Assignment]) -> list[Assignment]:
    """Off-policy, what the traces are handed as their δ is ρ·δ. Write it so."""
    named = {line.result.symbol: line.result for line in lines}
    if not ("ρ" in named and "δ" in named and any(map(goes_by_traces, lines))):
        return lines

    def apart(formula: Formula) -> Formula:
        parts: list[Term | str] = []
        for part in formula:
            is_the_error = isinstance(part, Term) and part.symbol == "δ"
            parts += [named["ρ"], "·", named["δ"]] if is_the_error else [part]
        return tuple(parts)

    def rewritten(line: Assignment) -> Assignment:
        writes = tuple(write._replace(formula=apart(write.formula)) for write in line.writes)
        return line._replace(formula=apart(line.formula), writes=writes)

    return [rewritten(line) if goes_by_traces(line) else line for line in lines]


def goes_by_traces(line: Assignment) -> bool:
    """Whether it moves a value by its share of δ."""
    has_a_trace = any(term.symbol.startswith("z(") for term in line.terms)
    by_weights = any(write.traces is not None for write in line.writes)
    return by_weights or (has_a_trace and line.result.entry is not None)


def _without_terminal_value(line: Assignment) -> Assignment:
    """Leave out "+ γ·…" where the discount is 0: a terminal state has no actions to weigh."""
    for i in range(len(line.formula)):
        match line.formula[i:]:
            case (" + ", Term("γ", 0), "·", Term(), *rest) if rest[:1] not in (["·"], ["/"]):
                return line._replace(formula=(*line.formula[:i], *rest))
    return line


class _Enough(BaseException):
    """Not an Exception, which the guard around a user's rule would take for that rule's."""


class _Tracer:
    """Follows a rule as Python runs it, and notes each assignment with its operands."""

    def __init__(
        self, tables: dict[str, Floats], t: Step, patience: float, first_only: bool
    ) -> None:
        self.lines: list[Assignment] = []
        self._names = {_identity(table): name for name, table in tables.items()}
        self._t = t
        self._put: Put | None = None
        self._patience, self._has_an_error = patience, False
        self._first_only = first_only
        self._first: Entry | None = None
        self._running: tuple[Statement, Formula] | None = None

    def enter(self, frame: FrameType, event: str, argument: object) -> Any:
        module = frame.f_globals.get("__name__", "")
        is_ours = module.startswith(("tdtui.methods", "tdtui.values"))
        # A sum of weights is one value, however many calls it takes.
        if is_ours and self._has_an_error and module != Weights.__module__:
            self._spend_patience()
        if frame.f_code is PUT:
            self._put = Put(frame.f_locals) if self._running else None
        if frame.f_code is BY_TRACES:
            return self._follow_lazy_traces(frame)
        return self._follow if frame.f_code in RULE_CODE else None

    def _follow_lazy_traces(self, frame: FrameType) -> Any:
        """They move all weights by changing one number, so compare the weights before and after."""
        table = self._names[_identity(frame.f_locals["agent"].Q)]
        entry = Entry(table, self._t.s, 0 if table in TABLES_OF_STATES else self._t.a)
        line = by_traces(frame.f_locals, entry)

        def follow(frame: FrameType, event: str, argument: object) -> Any:
            if event == "return":
                self._note(line())
            return follow

        return follow

    def _follow(self, frame: FrameType, event: str, argument: object) -> Any:
        if frame.f_code in OWN_CODE:  # A user's rule may never come to an end.
            self._spend_patience()
        upcoming = statements_of(frame.f_code).get(frame.f_lineno) if event == "line" else None
        if self._running and self._running[0] is not upcoming:
            self._finish(*self._running, frame)
        if upcoming and not self._running and self._is_wanted(upcoming, frame):
            parts = (p if isinstance(p, str) else self._term(p, frame) for p in upcoming.formula)
            self._running = upcoming, tuple(parts)
        return self._follow

    def _finish(self, statement: Statement, formula: Formula, frame: FrameType) -> None:
        """Note a statement that has just run, if it was about single numbers."""
        put, self._running, self._put = self._put, None, None
        result = self._term(statement.result, frame)
        numbers = all(np.isscalar(part.value) for part in formula if isinstance(part, Term))
        if isinstance(result.value, float) and numbers:
            line = Assignment(result, formula, statement.stores, _pair_in(frame.f_locals))
            self._note(put.as_it_was_done(line) if put and result.entry else line)
        if result.symbol == "δ":
            self._has_an_error = True
        if self._has_an_error:
            self._spend_patience()

    def _note(self, line: Assignment) -> None:
        self.lines.append(line)
        if self._first_only and line.result.symbol == "δ":
            self._first = next((term.entry for term in line.terms if term.entry), None)

    def _is_wanted(self, statement: Statement, frame: FrameType) -> bool:
        if self._first is None:
            return True
        if statement.result.symbol in TARGETS:
            raise _Enough
        _, s, a = self._first
        return _pair_in(frame.f_locals) in (None, (s, a), (s, None))

    def _spend_patience(self) -> None:
        self._patience -= 1
        if self._patience < 0:
            raise _Enough

    def _term(self, operand: Operand, frame: FrameType) -> Term:
        value, *place = eval(operand.code, frame.f_globals, frame.f_locals)
        symbol = self._with_table_names(operand, frame.f_locals)
        table = self._names.get(_identity(place[0])) if place else None
        if table in TABLES_OF_STATES:
            symbol = re.sub(rf"({table}\([^,]*),[^)]*", r"\1", symbol)
        if operand.notation is None:
            entry = self._entry_at(*place) if place and np.isscalar(value) else None
            if entry:  # In `Q[sa]` the one index is a pair, and so names no row.
                symbol = symbol.replace(",·)", ")")
            return Term(symbol, value, entry)
        parts = operand.notation.parts(*place) if operand.notation.parts else ()
        return Term(symbol, value, Entry(table, int(place[1])) if table and parts else None, parts)

    def _with_table_names(self, operand: Operand, variables: Mapping[str, Any]) -> str:
        """Return its symbol with each table under its own name, whichever variable holds it."""
        symbol = operand.symbol
        for variable in operand.variables:
            name = self._names.get(_identity(variables.get(variable)))
            if name is not None:
                symbol = re.sub(rf"\b{variable}\b", name, symbol)
        return symbol

    def _entry_at(self, array: Any, *indices: Any) -> Entry | None:
        """Return the place that is indexed, if the array is a table of values or a row of one."""
        if len(indices) == 1 and isinstance(indices[0], tuple):
            indices = indices[0]
        row = _row_number(array)
        if row is not None and id(array) not in self._names:
            array, indices = array.base, (row, *indices)
        name = self._names.get(_identity(array))
        if name is None or len(indices) != 2 or not all(map(_is_an_index, indices)):
            return None
        return Entry(name, int(indices[0]), int(indices[1]))


def _identity(table: Any) -> int:
    """Weights are the same values whichever tuple they come in."""
    return id(table.w if isinstance(table, Weights) else table)


def _row_number(array: Any) -> int | None:
    """Return the s of an array that was taken from a table as `table[s]`."""
    table = getattr(array, "base", None)
    if not isinstance(table, np.ndarray) or table.ndim != 2:
        return None
    if (array.shape, array.strides) != (table.shape[1:], table.strides[1:]):
        return None
    return int(array.ctypes.data - table.ctypes.data) // table.strides[0]


def _is_an_index(value: object) -> bool:
    return isinstance(value, int | np.integer)


def _pair_in(variables: Mapping[str, Any]) -> tuple[int, int | None] | None:
    """Return the pair that a rule is at. A user's `s`, `a` and `t` may hold anything."""
    s, a, t = (variables.get(name, "") for name in ("s", "a", "t"))
    if _is_an_index(s):
        return int(s), int(a) if _is_an_index(a) else None
    return (int(t.s), int(t.a)) if isinstance(t, Step) else None
