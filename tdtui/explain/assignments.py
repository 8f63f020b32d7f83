"""The lines that a rule went through, with the numbers that were in them."""

from collections.abc import Sequence
from typing import NamedTuple

from tdtui.core.kernels import Part
from tdtui.core.types import Floats
from tdtui.explain.active_features import ActiveFeatures

TABLES_OF_STATES = ("V", "H")
"""These have one column, which is no action."""


class Entry(NamedTuple):
    """A place in a table of values. With no action, it stands for all of a state's."""

    table: str
    s: int
    a: int | None = None

    @property
    def action(self) -> int | None:
        return None if self.table in TABLES_OF_STATES else self.a


class Term(NamedTuple):
    """A number in a formula."""

    symbol: str
    value: float
    entry: Entry | None
    parts: Sequence[Part] = ()
    """What it is the maximum or the sum of."""

    @property
    def is_a_sum(self) -> bool:
        return bool(self.parts) and self.parts[0].weight is not None

    @property
    def picked(self) -> list[int]:
        """The actions that a maximum, an argmax or a minimum fell on."""
        if self.is_a_sum or not self.parts:
            return []
        value = max(part.value for part in self.parts) if "argmax" in self.symbol else self.value
        return [p.action for p in self.parts if p.value == value and p.action is not None]


Formula = tuple[Term | str, ...]


class WeightWrite(NamedTuple):
    """What a line did to weights: w ← w + step·x or, with traces, w ← w + step·z."""

    formula: Formula
    """How the step is worked out. It begins with a sign."""
    step: float
    active: ActiveFeatures
    """Those of the state whose value the line is about."""
    old: Floats
    new: Floats
    """Their weights, before the line and after it."""
    traces: Floats | None = None
    """All the traces as it used them, indexed [feature, column]."""
    decay: float = 0.0
    """What the traces were then multiplied by."""


class Assignment(NamedTuple):
    """`result` ← `formula`, which mixes terms with operators and brackets."""

    result: Term
    formula: Formula
    stores: bool
    pair: tuple[int, int | None] | None
    """The state and action that the rule was at, if it goes through several."""
    writes: tuple[WeightWrite, ...] = ()
    """What came of it, if its result is a sum of weights."""

    @property
    def terms(self) -> list[Term]:
        return [part for part in self.formula if isinstance(part, Term)]

    def term(self, symbol: str) -> Term | None:
        return next((term for term in self.terms if term.symbol == symbol), None)
