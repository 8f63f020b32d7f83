"""A world's dynamics, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.types import Flags, Floats, Ints

MAX_OUTCOMES = 10_000_000
MAX_REWARD = 1e12

Outcome = tuple[float, int, float, bool]
"""Chance, next state, reward, and whether the episode ends: Gymnasium's order."""


@dataclass(frozen=True, eq=False)
class Table:
    """The outcomes of each action in each state, as arrays indexed [state, action, outcome].

    Reward and ending belong to the outcome, not to the next state: the slippery cliff reaches one
    state with two rewards, and Taxi enters its final states both with and without ending.
    Rows are padded with outcomes of chance 0.
    """

    chance: Floats
    next: Ints
    reward: Floats
    ends: Flags
    starts: Floats
    """The chance of starting in each state."""

    @property
    def n_states(self) -> int:
        return int(self.chance.shape[0])

    @property
    def n_actions(self) -> int:
        return int(self.chance.shape[1])

    @cached_property
    def possible(self) -> Flags:
        return self.chance > 0

    @cached_property
    def reachable(self) -> Flags:
        """The states in which an agent can ever have to act."""
        onward = np.where(self.possible & ~self.ends, self.next, -1).reshape(self.n_states, -1)
        seen = self.starts > 0
        frontier = np.flatnonzero(seen)
        while frontier.size:
            found = onward[frontier].ravel()
            frontier = np.unique(found[(found >= 0) & ~seen[found]])
            seen[frontier] = True
        return seen

    @cached_property
    def terminal(self) -> Flags:
        """The states that an agent enters only to end its episode. Their value is 0."""
        entered = np.zeros(self.n_states, bool)
        entered[self.next[self.possible & self.ends]] = True
        return entered & ~self.reachable

    @cached_property
    def encountered(self) -> Flags:
        """The outcomes that can happen in some episode."""
        return self.possible & self.reachable[:, None, None]

    @cached_property
    def can_end(self) -> bool:
        return bool(self.ends[self.encountered].any())

    @cached_property
    def largest_reward(self) -> float:
        return float(np.abs(self.reward[self.encountered]).max(initial=0))


def table_from_lists(outcomes: Sequence[Sequence[Sequence[Outcome]]], starts: Floats) -> Table:
    """Return the table with these lists of outcomes, indexed [state][action], checked."""
    shape = len(outcomes), len(outcomes[0]), max(len(o) for row in outcomes for o in row)
    if np.prod(shape) > MAX_OUTCOMES:
        raise BadInput(f"the table has {np.prod(shape):,} outcomes; the limit is {MAX_OUTCOMES:,}")
    padding = [(0.0, 0, 0.0, False)] * shape[2]
    columns = np.array([[[*o, *padding[len(o) :]] for o in row] for row in outcomes], float)
    chance, next_state, reward, ends = np.moveaxis(columns, -1, 0).copy()
    faults = {
        "chances that are not all between 0 and 1": ~((chance >= 0) & (chance <= 1)).all(-1),
        "chances that do not add up to 1": np.abs(chance.sum(-1) - 1) > 1e-6,
        "a next state that does not exist": ~((next_state >= 0) & (next_state < shape[0])).all(-1),
        f"a reward that is not within ±{MAX_REWARD:g}": ~(np.abs(reward) <= MAX_REWARD).all(-1),
    }
    for fault, where in faults.items():
        if where.any():
            state, action = np.argwhere(where)[0]
            raise BadInput(f"state {state}, action {action} has {fault}")
    chance /= chance.sum(-1, keepdims=True)
    return Table(chance, next_state.astype(np.int64), reward, ends > 0, starts)
