"""The best values there are, and a policy that earns them. All tolerances are relative."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdtui.core.rows import row_max
from tdtui.core.types import UNAVAILABLE, Flags, Floats, Ints
from tdtui.exact.evaluation import (
    action_values,
    ending_states,
    leads_to,
    shares,
    start_value,
    state_values,
    transitions,
)
from tdtui.worlds.table import Table

_TIED = 1e-9
_CLEAR_GAIN = 1e-11
_MOST_IMPROVEMENTS = 1000
_SWEEPS_BETWEEN_SOLVES = 60
_MOST_BACKED_UP_OUTCOMES = 500_000_000
_MOST_SWEEPS = 100_000


@dataclass(frozen=True, eq=False)
class Solution:
    """Values are NaN where they have no bound."""

    table: Table
    gamma: float
    V: Floats
    Q: Floats
    gain: float | None = None
    """For a task that never ends, at γ 1: the reward per step, to which V and Q are relative."""

    @property
    def start_value(self) -> float | None:
        return start_value(self.table, self.V)

    @cached_property
    def best(self) -> Flags:
        """The actions that tie for the highest value."""
        Q = np.nan_to_num(self.Q, nan=UNAVAILABLE, neginf=UNAVAILABLE)
        slack = _TIED * _magnitude(self.table, self.V, self.gamma)
        best: Flags = (Q.max(axis=1, keepdims=True) - slack[:, None] <= Q) & self.table.offered
        return best

    @cached_property
    def policy(self) -> Ints:
        """One best action for each state. With γ 1, where loops tie too, the quickest to an end."""
        table = self.table
        if self.gamma < 1 or self.gain is not None:
            return np.asarray(self.best.argmax(axis=1))
        only_best = table.chance * self.best[:, :, None]
        hurried = solve(replace(table, chance=only_best, reward=np.full_like(table.reward, -1)), 1)
        return np.asarray(hurried.best.argmax(axis=1))


def solve(table: Table, gamma: float, epsilon: float = 0.0) -> Solution:
    """Return the values of the best ε-greedy policy: with ε 0, V* and Q*."""
    if gamma == 1 and epsilon == 0 and (table.mean_reward < 0).any():
        proper = _with_proper_choices(table)
        values = _policy_iteration(proper, 1, 0)
        values[~proper.offered.any(axis=1) & ~table.terminal] = np.nan
    else:
        values = _policy_iteration(table, gamma, epsilon)
    return Solution(table, gamma, values, action_values(table, values, gamma))


def solve_for_gain(table: Table, epsilon: float = 0.0) -> Solution:
    """Return the best reward per step of a task that never ends, by relative value iteration."""
    values, acting = np.zeros(table.n_states), table.reachable
    for _ in range(_affordable_sweeps(table)):
        growth = _soft_max(table, action_values(table, values, 1), epsilon) - values
        gain = float(table.starts @ growth)
        if np.ptp(growth[acting]) <= _CLEAR_GAIN * table.largest_reward:
            break
        values += np.where(acting, growth - gain, 0) / 2  # Half steps keep cycles from ringing.
    values -= acting * (table.starts @ values)
    return Solution(
        table, 1, values, action_values(table, values, 1) - gain * acting[:, None], gain
    )


def best_return(table: Table, max_steps: int, epsilon: float) -> float | None:
    """Return the most that an episode can be expected to pay an agent that explores this much."""
    if not 0 < max_steps <= _affordable_sweeps(table):
        return solve(table, 1, epsilon).start_value
    values = np.zeros(table.n_states)
    for _ in range(max_steps):
        values, shorter = _soft_max(table, action_values(table, values, 1), epsilon), values
        if np.array_equal(values, shorter):
            break
    return start_value(table, values)


def _affordable_sweeps(table: Table) -> int:
    return min(_MOST_SWEEPS, _MOST_BACKED_UP_OUTCOMES // table.chance.size)


def _policy_iteration(table: Table, gamma: float, epsilon: float) -> Floats:
    """Start from the random policy: it sees every reward, and ends if any policy is sure to."""
    anything = shares(table.offered)
    choice, values = anything, state_values(table, anything, gamma)
    goes_on = _risks(table, np.ones(table.n_states, bool))
    loops_lose = gamma < 1 or bool(
        (table.mean_reward[goes_on] < 0).all() and np.isfinite(values).all()
    )
    for _ in range(_MOST_IMPROVEMENTS):
        Q = action_values(table, values, gamma)
        finite = np.where(table.offered, Q, 0)
        # Changing only for a clear gain keeps the policy from slipping into a loop that ties.
        margin = _CLEAR_GAIN * _magnitude(table, values, gamma)
        improvable = row_max(Q)[:, 0] > (choice * finite).sum(axis=1) + margin
        if epsilon == 1 or not improvable.any():
            break
        if loops_lose:  # Sweeps are cheap beside a solve, and carry an improvement many states on.
            for _ in range(_SWEEPS_BETWEEN_SOLVES):
                Q = action_values(table, _soft_max(table, Q, epsilon), gamma)
            improvable[:] = True
        choice = np.where(improvable[:, None], np.eye(table.n_actions)[Q.argmax(axis=1)], choice)
        worse, values = (
            values,
            state_values(table, epsilon * anything + (1 - epsilon) * choice, gamma),
        )
        if not (values > worse + margin).any():  # What is left to gain is rounding error.
            break
    return values


def _with_proper_choices(table: Table) -> Table:
    """Return the world as an agent may play it whose costs must stay finite, with γ 1.

    It may rest, for a value of 0, wherever it can go round for ever at no cost. It may not take an
    action after which it might be unable to end or to rest.
    """
    free = table.offered & ~(table.possible & ((table.reward != 0) | table.ends)).any(axis=2)
    while (spoilt := free & _risks(table, ~free.any(axis=1))).any():
        free &= ~spoilt
    rest = np.zeros_like(table.chance[:, :1])
    rest[:, 0, 0] = free.any(axis=1)
    table = Table(
        np.hstack([table.chance, rest]),
        np.hstack([table.next, np.zeros_like(rest, np.int64)]),
        np.hstack([table.reward, np.zeros_like(rest)]),
        np.hstack([table.ends, rest > 0]),
        table.starts,
    )
    while True:
        can_end = leads_to(transitions(table, table.chance), ending_states(table, table.chance))
        if not (unsafe := table.offered & _risks(table, ~can_end)).any():
            return table
        table = replace(table, chance=table.chance * ~unsafe[:, :, None])


def _risks(table: Table, states: Flags) -> Flags:
    """Return the actions that may go on to one of these states."""
    risks: Flags = (table.onward @ states.astype(float)).reshape(table.offered.shape) > 0
    return risks


def _soft_max(table: Table, Q: Floats, epsilon: float) -> Floats:
    """Return each state's value to an ε-greedy agent."""
    if epsilon == 0:
        return row_max(Q)[:, 0]
    mean: Floats = np.where(table.offered, Q, 0).sum(axis=1) / table.offered.sum(axis=1)
    return (1 - epsilon) * row_max(Q)[:, 0] + epsilon * mean


def _magnitude(table: Table, values: Floats, gamma: float) -> Floats:
    """Return the size of what is added up in each state, to which rounding errors are relative."""
    onward = (table.onward @ np.abs(np.nan_to_num(values))).reshape(table.offered.shape)
    return row_max(np.abs(table.mean_reward) + gamma * onward)[:, 0]
