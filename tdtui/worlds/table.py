"""A world's dynamics, as arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.types import Flags, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_OUTCOMES = 10_000_000
MAX_REWARD = 1e12
MOST_ACTIONS = 62

CHANCE_TOLERANCE = 1e-3 + 1e-9  # Three times 0.333 is meant as 1.

Outcome = tuple[float, int, float, bool] | tuple[float, int, float, bool, float]
"""Chance, next state, reward and whether the episode ends, as in Gymnasium; then any noise."""


class Dynamics(NamedTuple):
    """A table in the form that compiled code reads."""

    chance: Floats
    next: Ints
    reward: Floats
    ends: Flags

    def __deepcopy__(self, memo: object) -> "Dynamics":
        return self  # It never changes, and it is the largest part of a planner.


@dataclass(frozen=True, eq=False)
class Table:
    """The outcomes of each action in each state, as arrays indexed [state, action, outcome].

    Reward and ending belong to the outcome, not to the next state: the slippery cliff reaches one
    state with two rewards, and Taxi enters its final states both with and without ending.
    Rows are padded with outcomes of chance 0. An action that a state does not offer has only those.
    """

    chance: Floats
    next: Ints
    reward: Floats
    ends: Flags
    starts: Floats
    """The chance of starting in each state."""
    noise: Floats | None = None
    """The standard deviation of each reward, which is then normally distributed."""
    falls: Flags | None = None
    """The outcomes that are a fall into a hole or off a cliff."""

    @property
    def n_states(self) -> int:
        return int(self.chance.shape[0])

    @property
    def n_actions(self) -> int:
        return int(self.chance.shape[1])

    @property
    def dynamics(self) -> Dynamics:
        return Dynamics(self.chance, self.next, self.reward, self.ends)

    @cached_property
    def possible(self) -> Flags:
        return self.chance > 0

    @cached_property
    def offered(self) -> Flags:
        """The actions of each state."""
        offered: Flags = self.possible.sum(axis=2) > 0
        return offered

    @cached_property
    def mean_reward(self) -> Floats:
        mean: Floats = (self.chance * self.reward).sum(axis=2) * ~self.terminal[:, None]
        return mean

    @cached_property
    def onward(self) -> "csr_array":
        """The chance of going on to each state, with a row for each pair."""
        from scipy.sparse import csr_array

        goes_on = self.possible & ~self.ends & ~self.terminal[:, None, None]
        places = np.flatnonzero(goes_on) // self.chance.shape[2], self.next[goes_on]
        return csr_array((self.chance[goes_on], places), shape=(self.offered.size, self.n_states))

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
    def pays_the_same(self) -> bool:
        """Whether every episode that ends has the same return."""
        final, earlier = (self.reward[self.encountered & ends] for ends in (self.ends, ~self.ends))
        return self.noise is None and not earlier.any() and len(np.unique(final)) == 1

    @cached_property
    def largest_reward(self) -> float:
        sizes = np.abs(self.reward) + (0 if self.noise is None else self.noise)
        return float(sizes[self.encountered].max(initial=0))


def table_from_lists(
    outcomes: Sequence[Sequence[Sequence[Outcome]]],
    starts: Floats,
    name_of_pair: Callable[[int, int], str] = "state {}, action {}".format,
) -> Table:
    """Return the table with these lists of outcomes, indexed [state][action], checked."""
    counts = np.array([[len(listed) for listed in row] for row in outcomes])
    shape = *counts.shape, int(counts.max())
    check_size(*shape)
    flat = [outcome for row in outcomes for listed in row for outcome in listed]
    columns = np.zeros((5, *shape))
    columns[: len(flat[0]), np.arange(shape[2]) < counts[..., None]] = np.array(flat, float).T
    chance, next_state, reward, ends, noise = columns
    indices = np.nan_to_num(next_state, nan=-1).clip(-1, shape[0]).astype(np.int64)
    table = Table(chance, indices, reward, ends > 0, starts, noise if noise.any() else None)
    check_table(table, counts > 0, name_of_pair)
    chance /= np.where(counts > 0, chance.sum(-1), 1)[..., None]
    return table


def check_table(
    table: Table,
    listed: Flags | None = None,
    name_of_pair: Callable[[int, int], str] = "state {}, action {}".format,
) -> None:
    """Raise BadInput for a faulty pair. The chances of those that are `listed` must add up."""
    chance, after, noise = table.chance, table.next, 0 if table.noise is None else table.noise
    total = np.where(table.offered if listed is None else listed, chance.sum(-1), 1)
    sizes = np.maximum(np.abs(table.reward), np.abs(noise))
    faults = {
        "chances that are not all between 0 and 1": ~((chance >= 0) & (chance <= 1)).all(-1),
        "chances that do not add up to 1": np.abs(total - 1) > CHANCE_TOLERANCE,
        "a next state that does not exist": ~((after >= 0) & (after < table.n_states)).all(-1),
        f"a reward that is not within ±{MAX_REWARD:g}": ~(sizes <= MAX_REWARD).all(-1),
    }
    for fault, where in faults.items():
        if where.any():
            raise BadInput(f"{name_of_pair(*np.argwhere(where)[0])} has {fault}")


def check_size(n_states: int, n_actions: int, n_outcomes: int) -> None:
    if (size := n_states * n_actions * n_outcomes) > MAX_OUTCOMES:
        raise BadInput(
            f"states × actions × outcomes comes to {size:,}; the limit is {MAX_OUTCOMES:,}"
        )
