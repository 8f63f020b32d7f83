"""An update, worked line by line.

The rule that the loop compiled runs once more, uncompiled, on a copy of the agent, while a tracer
notes the operands and the result of each assignment. So what is shown is what was computed.
"""

import sys
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import RULE_CODE
from tdtui.core.types import Agent, Params, Step
from tdtui.methods.method import Method
from tdtui.training.notation import Operand, Statement, statements_of

_MOST_LINES = 1500


class Term(NamedTuple):
    """A number in a formula."""

    symbol: str
    value: float
    entry: tuple[int, ...] = ()
    """Where in a table of values it stands: a state and an action, or a whole state."""


class Line(NamedTuple):
    """`result` ← `formula`, which mixes terms with operators and brackets."""

    result: Term
    formula: tuple[Term | str, ...]
    stores: bool


@dataclass(frozen=True)
class Explanation:
    lines: list[Line]
    complete: bool
    """False if the update was too long to follow to its end."""
    after: Agent[Any]


def explain(method: Method, before: Agent[Any], t: Step, p: Params) -> Explanation:
    agent = deepcopy(before)
    tracer, previous, complete = _Tracer(agent), sys.gettrace(), False
    with np.errstate(all="ignore"), suppress(_TooLong):
        sys.settrace(tracer.enter)
        try:
            method.rule(agent, t, p)
            complete = True
        finally:
            sys.settrace(previous)
    return Explanation(tracer.lines, complete, agent)


class _TooLong(Exception):
    pass


class _Tracer:
    def __init__(self, agent: Agent[Any]) -> None:
        self.lines: list[Line] = []
        self._values = agent.Q
        self._running: tuple[Statement, tuple[Term | str, ...]] | None = None

    def enter(self, frame: FrameType, event: str, argument: object) -> Any:
        return self._follow if frame.f_code in RULE_CODE else None

    def _follow(self, frame: FrameType, event: str, argument: object) -> Any:
        upcoming = statements_of(frame.f_code).get(frame.f_lineno) if event == "line" else None
        if self._running and self._running[0] is not upcoming:
            (statement, formula), self._running = self._running, None
            result = self._term(statement.result, frame)
            if isinstance(result.value, float):
                self.lines.append(Line(result, formula, statement.stores))
            if len(self.lines) >= _MOST_LINES:
                raise _TooLong
        if upcoming and not self._running:
            parts = (p if isinstance(p, str) else self._term(p, frame) for p in upcoming.formula)
            self._running = upcoming, tuple(parts)
        return self._follow

    def _term(self, operand: Operand, frame: FrameType) -> Term:
        value, *place = eval(operand.code, frame.f_globals, frame.f_locals)
        in_values = bool(place) and place[0] is self._values
        return Term(operand.symbol, value, tuple(map(int, place[1:])) if in_values else ())
