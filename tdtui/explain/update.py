"""One step of learning, as it is kept to be explained."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.types import Agent, Floats, Params, Policy, Records, Step
from tdtui.engine.setup import Setup
from tdtui.explain.assignments import Assignment, WeightWrite
from tdtui.explain.names import RowNames
from tdtui.explain.tracing import Explanation, explain
from tdtui.methods.display import Credit
from tdtui.methods.method import Method, Task
from tdtui.values.features import Groups, Values
from tdtui.values.linear import Linear
from tdtui.values.tiles import tiles_of
from tdtui.values.weights import Weights, true_weights

_ROUNDING_ERROR = 1e-10
"""Lazy traces can leave this share of a weight as a change, where nothing was learnt."""


class Choice(NamedTuple):
    """An action, with its state's values and the policy as they were when it was chosen."""

    action: int
    values: Floats
    policy: Policy | None
    """None if it was not the agent's own choice."""
    yoked: bool = False
    """Whether it was the first pane's."""
    given: Floats | None = None
    """The chance of each action, if the world gives the behaviour policy."""

    @property
    def is_greedy(self) -> bool:
        return bool(self.values[self.action] == self.values.max())


@dataclass(frozen=True, eq=False, repr=False)
class Update:
    """One step of learning, with all that is needed to do it again."""

    number: int
    """How many steps the run had taken after it."""
    method: Method
    before: Agent[Any]
    after: Agent[Any]
    t: Step
    p: Params
    terminated: bool
    choice: Choice
    next_choice: Choice | None
    """A′: the one that the method learnt from, or else the one that it is about to take."""
    setup: Setup
    states: tuple[int, int]
    """The world's S and S′. Those in `t` are the rows by which the agent knows them."""
    trail: Records
    """The latest rows of the log, which end with this step."""

    @cached_property
    def names(self) -> RowNames:
        points = self.before.Q.points if isinstance(self.before.Q, Weights) else None
        return RowNames(self.setup.world, self.setup.features, points)

    @property
    def state_names(self) -> list[str]:
        """S and S′ as they were met, and not as the groups that they are in."""
        if self.names.points is not None:
            return [self.names.name(row) for row in (self.t.s, self.t.s2)]
        return [self.names.of_state(state) for state in self.states]

    def state_of(self, row: int, age: int) -> int:
        """Return the world's state for the row of so many steps ago. An age of 0 is that of S′."""
        if not isinstance(self.setup.features, Groups):
            return self.names.state_of(row)
        visited = [self.states[1], *self.trail["state"][::-1].tolist()]
        if age < len(visited) and self.setup.features.data[visited[age]] == row:
            return int(visited[age])
        return self.names.state_of(row)

    @property
    def linear(self) -> Linear | None:
        """The features, if the values are sums of weights."""
        features = self.setup.features
        return features if isinstance(features, Linear) else None

    @cached_property
    def change_of_weights(self) -> Floats:
        """How far each weight of the learnt values moved, indexed [feature, column]."""
        old, new = self.weights(self.method.values.name)
        with np.errstate(invalid="ignore"):
            change: Floats = true_weights(new) - true_weights(old)
        change[np.abs(change) < _ROUNDING_ERROR * np.maximum(np.abs(old.w), np.abs(new.w))] = 0
        return change

    @cached_property
    def change_by_state(self) -> Floats:
        """How far each learnt value moved, indexed [the world's state, column]."""
        if self.linear:
            change = self.linear.summed(self.change_of_weights)
            change[self.setup.world.terminal] = 0
            return change
        old, new = self.old_and_new(self.method.values.name)
        with np.errstate(invalid="ignore"):
            return self.setup.features.by_state(np.where(old == new, 0.0, new - old))

    def change_at(self, points: Floats) -> Floats:
        """With tiles, return how far the values of any observations moved, given them scaled."""
        assert self.linear
        assert self.linear.tilings
        return self.linear.summed(self.change_of_weights, tiles_of(self.linear.tilings, points))

    @cached_property
    def explanation(self) -> Explanation:
        return explain(self.method, self.before, self.t, self.p)

    @cached_property
    def first_lines(self) -> list[Assignment]:
        """The working for the first pair that is updated. A user's rule is followed in full."""
        if self.method.own:
            return self.explanation.lines
        return explain(self.method, self.before, self.t, self.p, first_only=True).lines

    @property
    def plans(self) -> bool:
        return self.method.task is Task.PLANNING

    @property
    def of_states(self) -> bool:
        """Whether it learns the values of states, and not of pairs."""
        return self.method.task in (Task.PREDICTION, Task.PLANNING)

    @property
    def controls(self) -> bool:
        """Whether it learns discounted action values from experience, as SARSA does."""
        return self.method.task is Task.CONTROL

    @cached_property
    def credits_by_row(self) -> list[Credit]:
        """The traces as this step used them, the strongest first."""
        credits_of = self.method.display.credits
        return credits_of(self.before, self.t, self.p) if credits_of else []

    @cached_property
    def credits(self) -> list[Credit]:
        """The same for the world's states, each of which has the trace of its group."""
        groups = self.setup.features
        if not isinstance(groups, Groups):
            return self.credits_by_row
        return [
            credit._replace(s=state)
            for credit in self.credits_by_row
            for state in groups.members(credit.s).tolist()
        ]

    @cached_property
    def write_by_traces(self) -> WeightWrite | None:
        """What δ did to the weights that have traces, if there are such."""
        writes = (write for line in self.first_lines for write in line.writes)
        return next((write for write in writes if write.traces is not None), None)

    @property
    def other_with_a_trace(self) -> str:
        """What to call one of those that `others_with_traces` counts."""
        if self.linear:
            return "other weight"
        if not self.of_states:
            return "earlier pair"
        return "other group" if isinstance(self.setup.features, Groups) else "earlier state"

    @cached_property
    def ratio(self) -> Assignment | None:
        """In off-policy prediction, the line that works out ρ for this step's own action."""
        lines = self.first_lines if self.method.task is Task.PREDICTION else []
        return next((line for line in lines if line.result.symbol == "ρ"), None)

    @cached_property
    def others_with_traces(self) -> int:
        """How many pairs besides the latest had a trace, or weights besides its own."""
        if write := self.write_by_traces:
            assert write.traces is not None
            own = write.traces[write.active.features, 0 if self.of_states else self.t.a]
            return int(np.count_nonzero(write.traces) - np.count_nonzero(own))
        traces = self.method.traces(self.before.memory)
        if traces is None or self.linear:
            return 0
        latest = traces[self.t.s, 0 if self.of_states else self.t.a]
        return int(np.count_nonzero(traces)) - int(latest != 0)

    @cached_property
    def _learnt_values(self) -> tuple[Floats, Floats]:
        return self.method.display.learnt_values(self.before, self.after)

    @cached_property
    def values_changed(self) -> int:
        """How many values or weights differ afterwards, whether or not the working shows how."""
        if self.linear:
            return int(np.count_nonzero(self.change_of_weights))
        tables = map(self.old_and_new, self.method.tables_to_explain(self.before))
        return sum(int(np.count_nonzero(old != new)) for old, new in tables)

    def old_and_new(self, table: str) -> tuple[Values, Values]:
        """Return a table before and after the step, with the same rows."""
        if self.linear:
            return self.weights(table)
        if table == "Q":
            return self._learnt_values
        old, new = map(self.method.tables_to_explain, (self.before, self.after))
        return old[table], new[table]

    def weights(self, table: str) -> tuple[Weights, Weights]:
        """Both have the earlier rows, for a new episode's start takes over the row of S′."""
        old: Values = self.method.tables_to_explain(self.before)[table]
        new: Values = self.method.tables_to_explain(self.after)[table]
        return old, old._replace(w=new.w, traces=new.traces)
