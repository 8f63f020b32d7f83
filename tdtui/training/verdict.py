"""A run held against the exact answer."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from tdtui.core.numbers import precise
from tdtui.core.types import Agent, Floats, Params, Policy
from tdtui.exact import evaluation, optimal
from tdtui.exact.optimal import Solution
from tdtui.methods.method import Task
from tdtui.training.history import Measure
from tdtui.training.setup import Setup
from tdtui.worlds.layout import Ground
from tdtui.worlds.table import Table
from tdtui.worlds.world import World

_MOST_STATES_FOR_EXTRAS = 100_000


@lru_cache(maxsize=10)
def solution_for(table: Table, gamma: float | None, epsilon: float) -> Solution:
    """Return the best ε-greedy values. With no γ they are relative to the reward per step."""
    if gamma is None:
        return optimal.solve_for_gain(table, epsilon)
    return optimal.solve(table, gamma, epsilon)


_best_return = lru_cache(maxsize=4)(optimal.best_return)


@lru_cache(maxsize=4)
def _goal_chance(world: World, max_steps: int) -> float | None:
    goals = world.layout.states[world.layout.ground == Ground.GOAL]
    arrives = np.isin(world.table.next, goals) & world.table.ends
    paid_for_arriving = replace(world.table, reward=arrives.astype(float))
    return optimal.best_return(paid_for_arriving, max_steps, 0.0) if goals.size else None


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Each part is worked out when it is first asked for, which on a large map takes seconds."""

    setup: Setup
    agent: Agent[Any]
    p: Params

    def in_full(self) -> "Verdict":
        """Work out every part now."""
        with np.errstate(all="ignore"):  # Values that have diverged are judged too.
            _ = self.aim.best, self.error, self.summary(1), self.ceiling
        return self

    @cached_property
    def aim(self) -> Solution:
        """The values that the method converges to, if it converges."""
        if not self._aims_at_a_fixed_policy:
            return solution_for(self._table, self._gamma, self.aimed_policy.epsilon)
        table, policy = self._table, evaluation.chances_under(self.aimed_policy, self.agent.Q)
        gamma = evaluation.NEARLY_ONE if self._gamma is None else self._gamma
        V = evaluation.state_values(table, policy, gamma)
        return Solution(table, gamma, V, evaluation.action_values(table, V, gamma))

    @property
    def aim_name(self) -> str:
        policy, letter = self.aimed_policy, "V" if self.setup.predicts else "Q"
        if self._aims_at_a_fixed_policy:
            return f"this policy's {letter}"
        return {0.0: "Q*", 1.0: "the random policy's Q"}.get(policy.epsilon, "the best ε-greedy Q")

    @cached_property
    def exact(self) -> Floats:
        """The aim as a table like the agent's. It is NaN where no agent acts or no bound exists."""
        table, predicts = self._table, self.setup.predicts
        counted = table.reachable[:, None] & (True if predicts else table.offered)
        exact: Floats = np.where(counted, self.aim.V[:, None] if predicts else self.aim.Q, np.nan)
        # Values relative to the average reward are fixed only up to a constant.
        return exact + np.nanmean(self.agent.Q - exact) if self._gamma is None else exact

    def errors(self, agent: Agent[Any]) -> Floats:
        errors: Floats = (agent.memory.V if self.setup.predicts else agent.Q) - self.exact
        return errors

    @cached_property
    def error(self) -> float | None:
        """The root mean square of the errors, over the reachable states."""
        return float(np.sqrt(np.mean(self._sizes**2))) if self._sizes.size else None

    @property
    def worst_error(self) -> float:
        return float(self._sizes.max(initial=0))

    @cached_property
    def _sizes(self) -> Floats:
        errors = self.errors(self.agent)
        return np.abs(errors[np.isfinite(errors)])

    @cached_property
    def greedy_value(self) -> float | None:
        """The greedy policy's value from the start, or its reward per step. None if unbounded."""
        if self._gamma is None:
            return evaluation.reward_rate(self._table, self._greedy)
        values = evaluation.state_values(self._table, self._greedy, self._gamma)
        return evaluation.start_value(self._table, values)

    @cached_property
    def best_value(self) -> float | None:
        return self.optimum.gain if self._gamma is None else self.optimum.start_value

    @property
    def optimum(self) -> Solution:
        return solution_for(self._table, self._gamma, 0.0)

    def goal_chance(self, max_steps: int) -> float | None:
        """Return the best chance of reaching a goal within a step limit, if there is a goal."""
        return None if self._is_vast else _goal_chance(self.setup.world, max_steps)

    @cached_property
    def greedy_trouble(self) -> str | None:
        """Says so if the greedy policy can go round for ever in a world that has an end."""
        if not self._table.can_end:
            return None
        can, must = evaluation.finishing(self._table, self._greedy)
        return None if must else "may never finish" if can else "never finishes"

    def summary(self, digits: int) -> str:
        """Put the greedy policy's value beside the best possible."""
        best = "unbounded" if self.best_value is None else precise(self.best_value, digits)
        if self.greedy_trouble or self.greedy_value is None:
            return f"greedy {self.greedy_trouble or 'unbounded'}, best {best}"
        return f"greedy {precise(self.greedy_value, digits)} of best {best}"

    @cached_property
    def ceiling(self) -> float | None:
        """The most that the curve can reach on average, with this much exploring and time."""
        if self.setup.plans:
            return self.best_value
        if self.setup.predicts or self.setup.measure is Measure.LENGTH or self._is_vast:
            return None
        epsilon = 0.0 if self.p.b.temperature else self.p.b.epsilon
        if self.setup.world.continuing:
            return (
                None
                if self.setup.settings.max_steps
                else solution_for(self._table, None, epsilon).gain
            )
        return _best_return(self._table, self.setup.settings.max_steps, epsilon)

    @property
    def _is_vast(self) -> bool:
        """On such a map the undiscounted solves take half a minute, which no hint is worth."""
        return self._table.n_states > _MOST_STATES_FOR_EXTRAS

    @property
    def _table(self) -> Table:
        return self.setup.world.table

    @property
    def _gamma(self) -> float | None:
        return None if self.setup.method.task is Task.AVERAGE_REWARD else self.p.gamma

    @cached_property
    def _greedy(self) -> Floats:
        return evaluation.chances_under(evaluation.GREEDY, self.agent.Q)

    @property
    def aimed_policy(self) -> Policy:
        if not self.setup.method.off_policy:
            return self.p.b
        return self.p.pi if "target" in self.setup.in_use else evaluation.GREEDY

    @property
    def _aims_at_a_fixed_policy(self) -> bool:
        # Softmax can have several fixed points, so it is held against the policy it has now.
        return self.setup.predicts or self.aimed_policy.temperature > 0
