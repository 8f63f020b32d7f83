"""A run held against the exact answer."""

import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from tdtui.core.numbers import precise
from tdtui.core.rows import greedy_actions
from tdtui.core.types import Agent, Floats, Ints, Params, Policy
from tdtui.engine.history import Measure
from tdtui.engine.setup import Setup
from tdtui.exact import optimal, policy_values
from tdtui.exact.fixed_point import FixedPoint, fixed_point_of
from tdtui.exact.optimal import Solution
from tdtui.methods.method import Task
from tdtui.values.stores import given_policies
from tdtui.worlds.table import Table

_MOST_STATES_FOR_EXTRAS = 100_000
_MOST_SOLUTIONS = 10
_MOST_OUTCOMES_KEPT = 5_000_000
_solutions: dict[tuple[Table, float | None, float], Solution] = {}
_lock = threading.Lock()


def solution_for(table: Table, gamma: float | None, epsilon: float) -> Solution:
    """Return the best ε-greedy values. With no γ they are relative to the reward per step."""
    key = table, gamma, epsilon
    if known := _solutions.get(key):
        solution = known
    elif gamma is None:
        solution = optimal.solve_for_gain(table, epsilon)
    else:
        solution = optimal.solve(table, gamma, epsilon)
    with _lock:
        _solutions.pop(key, None)
        _solutions[key] = solution
        # A solution keeps its table alive, and each edit of a large map makes a large new one.
        for old in list(_solutions):
            others = {each for each, _, _ in _solutions if each is not table}
            outcomes = sum(each.chance.size for each in others)
            if len(_solutions) > _MOST_SOLUTIONS or outcomes > _MOST_OUTCOMES_KEPT:
                del _solutions[old]
    return solution


_best_return = lru_cache(maxsize=4)(optimal.best_return)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Each part is worked out when it is first asked for, which on a large map takes seconds."""

    setup: Setup
    agent: Agent[Any]
    p: Params

    def in_full(self) -> "Evaluation":
        """Work out every part now."""
        with np.errstate(all="ignore"):  # Values that have diverged are judged too.
            _ = self.aim.best, self.error, self.summary(1), self.ceiling, self.fixed_point
        return self

    @cached_property
    def aim(self) -> Solution:
        """The values that the method converges to, if it converges."""
        if not self.setup.aims_at_a_fixed_policy(self.p):
            return solution_for(self.table, self._gamma, self.aimed_policy.epsilon)
        table, policy = self.table, self.aimed_chances
        gamma = policy_values.NEARLY_ONE if self._gamma is None else self._gamma
        V = policy_values.state_values(table, policy, gamma)
        return Solution(table, gamma, V, policy_values.action_values(table, V, gamma))

    @cached_property
    def aimed_chances(self) -> Floats:
        """The chance of each action under the policy whose values the method learns."""
        given = given_policies(self.setup.world, self.setup.settings)
        chances = given[1] if "target" in self.setup.in_use else given[0]
        if chances is None:
            return policy_values.chances_under(self.aimed_policy, self._Q)
        return chances

    @cached_property
    def fixed_point(self) -> FixedPoint | None:
        """Where prediction with groups, tiles or vectors comes to rest, if that can be told."""
        setup = self.setup
        if not setup.predicts or setup.settings.features.is_a_table:
            return None
        behaviour = given_policies(setup.world, setup.settings)[0]
        if behaviour is None:
            behaviour = policy_values.chances_under(self.p.b, self._Q)
        return fixed_point_of(setup, behaviour, self.aimed_chances)

    @property
    def aim_name(self) -> str:
        policy, letter = self.aimed_policy, self.setup.method.values.name
        if self.setup.aims_at_a_fixed_policy(self.p):
            whose = "the target" if self.setup.predicts and self.setup.uses_ratios else "this"
            return f"{whose} policy's {letter}"
        return {0.0: "Q*", 1.0: "the random policy's Q"}.get(policy.epsilon, "the best ε-greedy Q")

    @cached_property
    def exact(self) -> Floats:
        """The aim as a table like the agent's. It is NaN where no agent acts or no bound exists."""
        exact = self.setup.method.values.exact_table(self.aim.V, self.aim.Q, self.setup.world)
        # Values relative to the average reward are fixed only up to a constant.
        if self._gamma is None and not self.aim.failure:
            exact += np.nanmean(self._Q - exact)
        return exact

    def errors(self, agent: Agent[Any]) -> Floats:
        errors: Floats = self.setup.method.values.table(self.setup.by_state(agent)) - self.exact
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
            return policy_values.reward_rate(self.table, self._greedy)
        values = policy_values.state_values(self.table, self._greedy, self._gamma)
        return policy_values.start_value(self.table, values)

    @cached_property
    def best_value(self) -> float | None:
        return self.optimum.gain if self._gamma is None else self.optimum.start_value

    @property
    def optimum(self) -> Solution:
        return solution_for(self.table, self._gamma, 0.0)

    @cached_property
    def greedy_policy(self) -> Ints:
        """The first greedy action of each state. With γ 1, where loops tie, the quickest."""
        Q = self._Q
        if self._gamma != 1:
            return np.asarray(Q.argmax(axis=1))
        return optimal.quickest(self.table, greedy_actions(Q) & self.table.offered)

    @cached_property
    def greedy_trouble(self) -> str | None:
        """Says so if the greedy policy can go round for ever in a world that has an end."""
        if not self.table.can_end:
            return None
        can, must = policy_values.finishing(self.table, self._greedy)
        return None if must else "may never finish" if can else "never finishes"

    def summary(self, digits: int) -> str:
        """Put the greedy policy's value beside the best possible."""
        best = "unbounded" if self.best_value is None else precise(self.best_value, digits)
        if self.optimum.failure:
            best = "unknown"
        if self.greedy_trouble or self.greedy_value is None:
            return f"greedy {self.greedy_trouble or 'unbounded'}, best {best}"
        return f"greedy {precise(self.greedy_value, digits)} of best {best}"

    @cached_property
    def ceiling(self) -> float | None:
        """The most that the curve can reach on average, with this much exploring and time."""
        if self.setup.measure is Measure.START_VALUE:
            return self.best_value
        if not self.setup.strives_for_its_curve or self.is_vast:
            return None
        epsilon = 0.0 if self.p.b.temperature else self.p.b.epsilon
        if self.setup.world.continuing:
            return (
                None
                if self.setup.settings.max_steps
                else solution_for(self.table, None, epsilon).gain
            )
        return _best_return(self.table, self.setup.settings.max_steps, epsilon)

    @property
    def is_vast(self) -> bool:
        """On such a map the undiscounted solves take half a minute, which no hint is worth."""
        return self.table.n_states > _MOST_STATES_FOR_EXTRAS

    @property
    def table(self) -> Table:
        return self.setup.world.need_a_model("the exact answer")

    @cached_property
    def _Q(self) -> Floats:
        return self.setup.features.table(self.agent.Q)

    @property
    def _gamma(self) -> float | None:
        return None if self.setup.method.task is Task.AVERAGE_REWARD else self.p.gamma

    @cached_property
    def _greedy(self) -> Floats:
        return policy_values.chances_under(policy_values.GREEDY, self._Q)

    @property
    def aimed_policy(self) -> Policy:
        return self.setup.aimed_policy(self.p)


def evaluation_of(setup: Setup, agent: Agent[Any], p: Params) -> Evaluation | None:
    """Return the agent's evaluation, if its world has an exact answer."""
    return Evaluation(setup, agent, p) if setup.world.model else None
