"""A hypothesis: one account of what the program that wrote a log did."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import cached_property, lru_cache

import numpy as np

from tdtui.core.schedules import one_over_visits
from tdtui.core.settings import Settings, Values
from tdtui.core.types import UNAVAILABLE, Flags, Floats, Records
from tdtui.engine.setup import Setup
from tdtui.logcheck.late_rules import (
    Convention,
    Return,
    forget_episode,
    late_monte_carlo,
    late_n_step,
    new_episode,
)
from tdtui.logcheck.precision import Precision
from tdtui.logcheck.right_rules import (
    BATCH_TD,
    MONTE_CARLO,
    N_STEP_RETURNS,
    ON_ONE_ACTION,
    WITH_TRACES,
    Rule,
    method_of,
)
from tdtui.methods.method import Method
from tdtui.values.stores import OfActions
from tdtui.worlds.layout import graph_layout
from tdtui.worlds.live import LiveEnvironment
from tdtui.worlds.numbering import Numbering, counted_axis
from tdtui.worlds.world import World

SCHEDULES = ("alpha", "epsilon")
"""The settings that may change during a run."""


class Timing(IntEnum):
    """The moment at which a row's q_after is read."""

    AFTER_STEP = auto()
    AFTER_OWN_UPDATE = auto()
    AT_EPISODE_END = auto()
    BEFORE_STEP = auto()


@dataclass(frozen=True, eq=False, kw_only=True)
class Hypothesis:
    """What a program may have done. A variant or a mistake is a change to some of these fields."""

    method: Method
    chosen: Values
    steps: Records
    """For prediction every action is 0: V is Q with one action."""
    longest_episode: int
    precision: Precision
    offered: Flags
    """The actions of each state."""
    most_unseen_actions: int
    """How many more the program may have had, without ever taking them."""
    first_table: Floats | None = None
    schedules: Mapping[str, Floats] = field(default_factory=dict)
    """α and ε for each row, where they are not those of the settings."""
    timing: Timing = Timing.AFTER_STEP
    convention: Convention = field(default_factory=Convention)
    other_rule: Rule | None = None
    adopts_values: bool = False
    """Whether the table takes over each logged value, as in a program that rounds its table."""
    clears_other_actions: bool = False
    """Whether a replacing trace sets those of the state's other actions to 0."""
    keeps_traces: bool = False
    """Whether traces outlast an episode."""
    resets_table: bool = False
    """Whether each episode starts from the first values again."""
    max_starts_from_0: bool = False

    @cached_property
    def setup(self) -> Setup:
        return Setup(_world_of(*self.offered.shape), self.method, self.chosen)

    @cached_property
    def settings(self) -> Settings:
        if self.is_monte_carlo and not self.uses("alpha"):  # A batch settles at the mean return.
            return self.setup.settings.with_values({"alpha": one_over_visits()})
        return self.setup.settings

    def uses(self, setting: str) -> bool:
        """Whether a setting makes a difference to the updates."""
        if setting == "epsilon":
            reads_policy = self.method.uses_ratios or self.settings.target != "greedy"
            return reads_policy and {"epsilon", "target"} <= set(self.setup.in_use)
        return setting in self.setup.in_use

    @property
    def has_traces(self) -> bool:
        return self.method.rule in WITH_TRACES or self.uses("trace")

    @property
    def n_step_return(self) -> Return | None:
        return None if self.has_traces else N_STEP_RETURNS.get(self.method.rule)

    @property
    def is_monte_carlo(self) -> bool:
        return self.method.rule in MONTE_CARLO

    @property
    def is_batch_td(self) -> bool:
        return self.method.rule in BATCH_TD

    @property
    def has_other_actions(self) -> bool:
        """Whether a state can have more than one action."""
        return bool(self.offered.shape[1] > 1)

    @property
    def may_log_at_episode_end(self) -> bool:
        """Whether programs of this method commonly write their values when an episode is over."""
        return self.is_monte_carlo or self.is_batch_td or self.method.rule in N_STEP_RETURNS

    @property
    def updates_late(self) -> bool:
        return self.is_monte_carlo or (self.n_step_return is not None and self.settings.n > 1)

    @property
    def compares_late(self) -> bool:
        return self.timing in (Timing.AFTER_OWN_UPDATE, Timing.AT_EPISODE_END)

    @property
    def shows_episode_end(self) -> bool:
        """Whether the log's values would show that a step was the last of its episode."""
        return self.updates_late or self.is_batch_td or self.compares_late

    @property
    def is_one_step(self) -> bool:
        """Whether a step changes the value of its own pair, and nothing else."""
        if self.n_step_return is not None:
            return not self.updates_late
        keeps_an_average = self.uses("beta")
        return (self.method.local or self.method.imagines_steps) and not keeps_an_average

    @property
    def asks_what_is_greedy(self) -> bool:
        """Whether an update can jump when one of two tied values moves a little."""
        return self.method.off_policy and self.method.looks_ahead

    @cached_property
    def learner(self) -> Method:
        """The method whose rule and memory do the updates again."""
        if self.is_monte_carlo:
            return self._late_learner(late_monte_carlo, self.convention)
        if self.n_step_return is not None:
            convention = self.convention._replace(form=self.n_step_return)
            return self._late_learner(late_n_step, convention)
        learner = self.method
        if learner.rule in ON_ONE_ACTION:
            learner = replace(method_of(ON_ONE_ACTION[learner.rule]), values=self._values_in_q)
        return replace(learner, rule=self.other_rule or learner.rule)

    @property
    def _values_in_q(self) -> OfActions:
        """A rule for Q may be at work on a table with one action, which is still called V."""
        return OfActions(self.method.values.name)

    def _late_learner(self, rule: Rule, convention: Convention) -> Method:
        return Method(
            name=self.method.name,
            title=self.method.title,
            summary=self.method.summary,
            source=self.method.source,
            rule=rule,
            values=self._values_in_q,
            new_memory=lambda Q, world, settings: new_episode(Q, self.longest_episode, convention),
            finish_episode=forget_episode,
        )

    def first_values(self) -> Floats:
        values = self.settings.initial_q if self.first_table is None else self.first_table
        Q = np.where(self.offered, values, UNAVAILABLE)
        if self.max_starts_from_0:  # That is the same as one more action, which is never taken.
            return np.column_stack([Q, np.zeros(len(Q))])
        return np.ascontiguousarray(Q)

    def with_values(self, values: Values) -> "Hypothesis":
        return replace(self, chosen={**self.chosen, **values})

    def with_convention(self, **choices: int) -> "Hypothesis":
        return replace(self, convention=self.convention._replace(**choices))


@lru_cache(maxsize=1)
def _world_of(n_states: int, n_actions: int) -> World:
    """Return a world of which only the size is known."""
    environment = LiveEnvironment("", {}, Numbering([counted_axis("state", n_states)]), n_actions)
    layout = graph_layout(np.zeros(1, bool), ["0"], ["0"])
    return World("log", environment, layout, "")
