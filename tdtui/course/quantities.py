"""What a placeholder can say of one pane: its latest step and update, its values and its route."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tdtui.core.errors import BadInput, unknown
from tdtui.core.kinds import Number
from tdtui.core.policies import probability
from tdtui.core.rows import greedy_actions
from tdtui.core.types import UNAVAILABLE, Floats
from tdtui.course.places import action_named, latest_step, next_action, state_named
from tdtui.engine.history import RECENT
from tdtui.engine.setup import Setup
from tdtui.exact.route import Ending, Route, greedy_route
from tdtui.explain.assignments import Assignment
from tdtui.explain.main_update import MainUpdate, main_update_of
from tdtui.explain.update import Update
from tdtui.explain.words import entry_name, without_rounding_error
from tdtui.timeline.frames import Frame, weights_of

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation

Value = int | float | str
"""A count, a number, or words."""

NONE = "none"
"""The value of what does not exist just now, such as the target of a method that is waiting."""

_MOST_STATES_LISTED = 6
_WHOLE = Number(1, RECENT, whole=True)


class Pane:
    """One pane at one step. Each public method is a quantity, which `QUANTITIES` names."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._setup = frame.setup
        self._world = frame.setup.world

    # The latest step

    def origin(self) -> str:
        return self._update.state_names[0]

    def arrival(self) -> str:
        return self._update.state_names[1]

    def action(self) -> str:
        return self._world.layout.actions[int(latest_step(self.frame, "action"))].name

    def next_action(self) -> str:
        return self._world.layout.actions[next_action(self.frame)].name

    def choice(self) -> str:
        return "greedy" if self._update.choice.is_greedy else "exploring"

    # The latest update

    def updated(self) -> str:
        return entry_name(self._main.written, self._update.names) if self._main else NONE

    def target(self) -> Value:
        return _result_of(self._main.target if self._main else None)

    def td_error(self) -> Value:
        return _result_of(self._main.error if self._main else None)

    def old(self) -> Value:
        return self._main.old if self._main else NONE

    def new(self) -> Value:
        return self._main.new if self._main else NONE

    def changed(self) -> int:
        return int(np.count_nonzero(self._update.change_by_state))

    def changed_states(self) -> int:
        return len(self._changed_states)

    def which_changed(self) -> str:
        names = [self._world.layout.name(s) for s in self._changed_states[:_MOST_STATES_LISTED]]
        if unlisted := len(self._changed_states) - len(names):
            names.append(f"{unlisted:,} more")
        *others, last = names or [NONE]
        comma = "; " if any("," in name for name in others) else ", "
        return f"{comma.join(others)} and {last}" if others else last

    def change(self, s: int, a: int | None = None) -> float:
        return _entry(self._update.change_by_state, s, a)

    def trace(self, s: int, a: int | None = None) -> float:
        traces = self._setup.traces_of(self.frame.agent)
        return 0.0 if traces is None else _entry(traces, s, a)

    def traces(self) -> int:
        traces = self._setup.traces_of(self.frame.agent)
        return 0 if traces is None else int(np.count_nonzero(traces))

    # What has been learnt

    def value(self, s: int, a: int | None = None) -> float:
        if a is None and self._setup.plans:  # Its V need not be the greatest Q.
            return _entry(self.frame.tables["V"], s, a)
        return _entry(self._values, s, a)

    def exact(self, s: int, a: int | None = None) -> float:
        return _entry(self._evaluation.exact, s, a)

    def visits(self, s: int, a: int | None = None) -> int:
        visits = self._setup.method.values.visits(self.frame.by_state)[s]
        return int(visits.sum() if a is None or len(visits) == 1 else visits[a])

    def chance(self, s: int, a: int) -> float:
        return float(probability(self.frame.by_state.Q, s, a, self.frame.params.b))

    def best_action(self, s: int) -> str:
        best, *tied = np.flatnonzero(greedy_actions(self.frame.by_state.Q)[s])
        return "tied" if tied else self._world.layout.actions[best].name

    def learnt(self) -> int:
        moved = (self._values != self._setup.settings.initial_q) & (self._values != UNAVAILABLE)
        return int(np.count_nonzero(moved.any(axis=1) & self._world.reachable))

    def largest(self) -> float:
        return float(np.abs(self._values[self._values != UNAVAILABLE]).max())

    def weight(self, number: int) -> float:
        weights = weights_of(self._setup, self.frame.agent)
        if weights is None or number > len(weights):
            raise BadInput(f"this pane plots no weight {number}")
        return float(weights[number - 1])

    def rms_error(self) -> Value:
        return _or_none(self._evaluation.error)

    def greedy_value(self) -> Value:
        return _or_none(self._evaluation.greedy_value)

    def best_value(self) -> Value:
        return _or_none(self._evaluation.best_value)

    def route(self) -> Value:
        return len(self._route.actions) if self._route.ending is Ending.FINISHES else NONE

    def route_end(self) -> str:
        return self._route.ending.name.lower()

    def recent(self, count: int = 1) -> float:
        latest = self.frame.curve.latest
        if len(latest) < count:
            raise BadInput(f"the curve has only {len(latest)} points so far")
        return float(latest[-count:].mean())

    def setting(self, name: str) -> Value:
        if name in self.frame.scheduled:
            return float(self.frame.scheduled[name])
        value = self._setup.settings[name]
        return value if isinstance(value, int | float) else self._setup.settings.show(name)

    @property
    def _update(self) -> Update:
        if self.frame.update is None:
            raise BadInput("this pane has no latest update: it has yet to begin, or has diverged")
        return self.frame.update

    @cached_property
    def _main(self) -> MainUpdate | None:
        return main_update_of(self._update)

    @cached_property
    def _changed_states(self) -> list[int]:
        changed: list[int] = np.flatnonzero(self._update.change_by_state.any(axis=1)).tolist()
        return changed

    @property
    def _values(self) -> Floats:
        return self._setup.method.values.table(self.frame.by_state)

    @cached_property
    def _evaluation(self) -> "Evaluation":
        from tdtui.exact.evaluation import Evaluation  # It imports SciPy.

        return Evaluation(self._setup, self.frame.agent, self.frame.params)

    @cached_property
    def _route(self) -> Route:
        starts = self._world.usual_starts
        return greedy_route(self._world, self.frame.by_state.Q, starts[len(starts) // 2])


def _entry(table: Floats, s: int, a: int | None) -> float:
    """With no action, a state has the greatest of its entries."""
    row = table[s]
    return float(row[~np.isnan(row)].max(initial=-np.inf) if a is None or len(row) == 1 else row[a])


def _result_of(line: Assignment | None) -> Value:
    return NONE if line is None else float(without_rounding_error(line.result.value))


def _or_none(value: float | None) -> Value:
    return NONE if value is None else float(value)


class Quantity(NamedTuple):
    read: Callable[..., Value]
    arguments: str = ""
    """As the guide writes them. Those in brackets can be left out."""
    needs_a_model: bool = False


_PAIR = "STATE [ACTION]"

QUANTITIES = {
    "step": Quantity(lambda pane: pane.frame.step),
    "episode": Quantity(lambda pane: pane.frame.episode),
    "setting": Quantity(Pane.setting, "NAME"),
    "recent": Quantity(Pane.recent, "[N]"),
    "from": Quantity(Pane.origin),
    "action": Quantity(Pane.action),
    "reward": Quantity(lambda pane: latest_step(pane.frame, "reward")),
    "to": Quantity(Pane.arrival),
    "next-action": Quantity(Pane.next_action),
    "choice": Quantity(Pane.choice),
    "updated": Quantity(Pane.updated),
    "target": Quantity(Pane.target),
    "td-error": Quantity(Pane.td_error),
    "old": Quantity(Pane.old),
    "new": Quantity(Pane.new),
    "changed": Quantity(Pane.changed),
    "changed-states": Quantity(Pane.changed_states),
    "which-changed": Quantity(Pane.which_changed),
    "change": Quantity(Pane.change, _PAIR),
    "trace": Quantity(Pane.trace, _PAIR),
    "traces": Quantity(Pane.traces),
    "value": Quantity(Pane.value, _PAIR),
    "visits": Quantity(Pane.visits, _PAIR),
    "chance": Quantity(Pane.chance, "STATE ACTION"),
    "best-action": Quantity(Pane.best_action, "STATE"),
    "learnt": Quantity(Pane.learnt),
    "largest": Quantity(Pane.largest),
    "weight": Quantity(Pane.weight, "N"),
    "exact": Quantity(Pane.exact, _PAIR, needs_a_model=True),
    "rms-error": Quantity(Pane.rms_error, needs_a_model=True),
    "greedy-value": Quantity(Pane.greedy_value, needs_a_model=True),
    "best-value": Quantity(Pane.best_value, needs_a_model=True),
    "route": Quantity(Pane.route, needs_a_model=True),
    "route-end": Quantity(Pane.route_end, needs_a_model=True),
}


def reader_of(name: str, words: Sequence[str], setup: Setup) -> Callable[[Pane], Value]:
    """Return the function that reads a quantity, or raise BadInput if its words are wrong."""
    quantity = QUANTITIES[name]
    kinds = quantity.arguments.split()
    if not sum(not kind.startswith("[") for kind in kinds) <= len(words) <= len(kinds):
        raise BadInput(f"expected {{{' '.join([name, *kinds])}}}")
    if quantity.needs_a_model:
        setup.world.need_a_model(name)
    pairs = zip(kinds, words, strict=False)
    arguments = [_argument(kind.strip("[]"), word, setup) for kind, word in pairs]
    return lambda pane: quantity.read(pane, *(argument(pane.frame) for argument in arguments))


def _argument(kind: str, word: str, setup: Setup) -> Callable[[Frame], Any]:
    if kind == "STATE":
        return state_named(setup.world, word)
    if kind == "ACTION":
        return action_named(setup.world, word)
    if kind == "NAME" and word not in setup.in_use:
        raise unknown("setting", word, setup.in_use)
    fixed = word if kind == "NAME" else int(_WHOLE.parse("N", word))
    return lambda frame: fixed
