"""What the tracer notes when a rule changes weights.

A rule says `Q[s, a] += α·δ`, and the weights take a step along the features. The value then moves
by α·δ only with tiles. So the line is rewritten to say what was done.
"""

from collections.abc import Callable, Mapping
from typing import Any

from tdtui.core.kernels import FORMS
from tdtui.explain.active_features import ActiveFeatures, active_features
from tdtui.explain.assignments import Assignment, Entry, Formula, Term, WeightWrite
from tdtui.values.traces import update_eligible
from tdtui.values.weights import Weights, share_of, true_traces

PUT = Weights.put.__code__
BY_TRACES = FORMS[update_eligible][Weights].__code__
"""These two are all the code that moves weights."""

_SIGNS = (" + ", " − ")


class Put:
    """An assignment to a sum of weights. Make it from the arguments of `put`, before that runs."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        weights, s, a = (arguments[name] for name in ("self", "s", "a"))
        self._weights, self._column = weights, a
        self._active = active_features(weights, s)
        self._old, self._old_value = self._active.weights_in(weights, a), weights.get(s, a)
        self._step = (arguments["value"] - self._old_value) * share_of(weights.active, weights.x)

    def as_it_was_done(self, line: Assignment) -> Assignment:
        """Return the line with what it did to the weights, and with a formula that holds."""
        active, old_value = self._active, line.result._replace(value=self._old_value)
        change = _change_in(line, old_value)
        new = active.weights_in(self._weights, self._column)
        write = WeightWrite(_shared_out(change, active), self._step, active, self._old, new)
        if not active.are_distinct_tiles:
            length = Term(
                "|x′|²" if "′" in old_value.symbol else "|x|²", active.squared_length, None
            )
            line = line._replace(formula=(old_value, *write.formula, "·", length))
        return line._replace(writes=(write,))


def by_traces(arguments: Mapping[str, Any], entry: Entry) -> Callable[[], Assignment]:
    """Call it with the arguments of `update_eligible`, and call what it returns once that has run.

    That gives the line by which δ moves the value of `entry`.
    """
    weights, alpha, delta = arguments["agent"].Q, arguments["p"].alpha, arguments["delta"]
    _, s, a = entry
    assert a is not None
    active, traces, decay = active_features(weights, s), true_traces(weights), arguments["decay"]
    assert traces is not None
    symbol = f"{entry.table}({'S' if entry.action is None else 'S,A'})"
    old, old_value = active.weights_in(weights, a), Term(symbol, weights.get(s, a), entry)
    change = _shared_out((" + ", Term("α", alpha, None), "·", Term("δ", delta, None)), active)
    step = alpha * share_of(weights.active, weights.x) * delta
    share = Term("(z·x)", float(traces[active.features, a] @ active.x), None)

    def line() -> Assignment:
        write = WeightWrite(change, step, active, old, active.weights_in(weights, a), traces, decay)
        result = old_value._replace(value=weights.get(s, a))
        return Assignment(result, (old_value, *change, "·", share), True, (s, a), (write,))

    return line


def _change_in(line: Assignment, old_value: Term) -> Formula:
    """Return a sign and a product that say how far a line asks its value to move."""
    match line.formula:
        case (Term() as first, sign, *rest) if first.entry == old_value.entry and sign in _SIGNS:
            if _is_a_product(tuple(rest)):
                return (sign, *rest)
    return (" + ", "(", *line.formula, " − ", old_value, ")")


def _is_a_product(formula: Formula) -> bool:
    depth = 0
    for part in formula:
        depth += (part == "(") - (part == ")")
        if depth == 0 and part in _SIGNS:
            return False
    return True


def _shared_out(change: Formula, active: ActiveFeatures) -> Formula:
    """Divide a change among the tilings, as in α/8·δ."""
    if active.tilings <= 1:
        return change
    division = ("/", Term(str(active.tilings), active.tilings, None))
    place = 2 if isinstance(change[1], Term) else len(change)
    return (*change[:place], *division, *change[place:])
