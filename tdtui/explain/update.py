"""One step of learning, as it is kept to be explained."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.types import Agent, Floats, Params, Policy, Step
from tdtui.engine.setup import Setup
from tdtui.explain.tracing import Assignment, Explanation, explain
from tdtui.methods.display import Credit
from tdtui.methods.method import Method, Task


class Choice(NamedTuple):
    """An action, with its state's values and the policy as they were when it was chosen."""

    action: int
    values: Floats
    policy: Policy | None
    """None if it was not the agent's own choice."""
    yoked: bool = False
    """Whether it was the first pane's."""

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
    def credits(self) -> list[Credit]:
        """The traces as this step used them, the strongest first."""
        credits_of = self.method.display.credits
        return credits_of(self.before, self.t, self.p) if credits_of else []

    @cached_property
    def others_with_traces(self) -> int:
        """How many pairs besides the latest had a trace when the update began."""
        traces = self.method.traces(self.before.memory)
        if traces is None:
            return 0
        latest = traces[self.t.s, 0 if self.of_states else self.t.a]
        return int(np.count_nonzero(traces)) - int(latest != 0)

    @cached_property
    def _learnt_values(self) -> tuple[Floats, Floats]:
        return self.method.display.learnt_values(self.before, self.after)

    @cached_property
    def values_changed(self) -> int:
        """How many values differ afterwards, whether or not the working shows how."""
        tables = map(self.old_and_new, self.method.all_tables(self.before))
        return sum(int(np.count_nonzero(old != new)) for old, new in tables)

    def old_and_new(self, table: str) -> tuple[Floats, Floats]:
        if table == "Q":
            return self._learnt_values
        return self.method.all_tables(self.before)[table], self.method.all_tables(self.after)[table]
