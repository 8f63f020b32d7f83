"""How an agent tells states apart: one by one, in groups, or by weighted features.

A rule knows a state only as a row of its values: `t.s` and `t.s2` are rows. In a table the row is
the world's state. In groups it is the group. With tiles over observations, the first rows stand for
the middles of the world's cells, and each new observation takes the next of the rows after those.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from tdtui.core.kernels import kernel, table_like, with_size
from tdtui.core.types import UNAVAILABLE, Agent, Floats, Indices, Ints
from tdtui.values.state_values import StateValues
from tdtui.worlds.world import World

A = TypeVar("A", bound=NDArray[Any])
Values = Any
"""A table, or `Weights`."""


@kernel
def _same_row(data: Any, s: int, step: int) -> int:
    return s


@kernel
def _nothing_to_encode(agent: Agent[Any], data: Any, row: int, report: Floats) -> None:
    return


@kernel
def _same_agent(agent: Agent[Any], data: Any) -> Agent[Any]:
    return agent


class Coding(NamedTuple):
    """The kernels that the loop is compiled around. `data` is that of the features."""

    sized: Callable[[Agent[Any]], Agent[Any]]
    """Returns the agent with the sizes of its arrays known to the compiler."""
    row_of: Callable[[Any, int, int], int] = _same_row
    """Returns the row for the state that the world is in after so many steps."""
    encode: Callable[[Agent[Any], Any, int, Floats], None] = _nothing_to_encode
    """Gives that row the features of the observation in a simulator's report."""
    by_state: Callable[[Agent[Any], Any], Agent[Any]] = _same_agent
    """Returns the agent with values that can be read by the world's states."""

    @property
    def encodes(self) -> bool:
        return self.encode is not _nothing_to_encode


class Features(Protocol):
    """One way to tell a world's states apart."""

    @property
    def coding(self) -> Coding: ...

    @property
    def data(self) -> Any:
        """The arrays that its kernels read, which never change."""

    def new_values(self, offered: NDArray[np.bool_], initial: float) -> Values:
        """Return values that start at `initial`, with a column for each of `offered`."""

    def table(self, values: Values) -> Floats:
        """Return values with a row for each of the world's states."""

    def by_state(self, by_row: A) -> A:
        """Return an array that has the agent's rows, such as its visits, with the world's."""

    def by_row(self, by_state: A) -> A:
        """Return an array that has a row for each of the world's states, with the agent's rows."""


class OnePerState:
    """A table."""

    data = None

    def __init__(self, world: World) -> None:
        self._world = world
        self.coding = Coding(_sized_table(world.n_actions))

    def new_values(self, offered: NDArray[np.bool_], initial: float) -> Floats:
        values = np.where(offered, initial, UNAVAILABLE)
        values[self._world.terminal] = 0
        return values

    def table(self, values: Floats) -> Floats:
        return values

    def by_state(self, by_row: A) -> A:
        return by_row

    def by_row(self, by_state: A) -> A:
        return by_state


class Groups:
    """State aggregation: a table with a row for each group, and a last row for terminal states."""

    def __init__(self, world: World, count: int) -> None:
        members = np.flatnonzero(world.has_features)
        self.data = np.full(world.n_states, count, np.uint32)
        """The group of each state."""
        self.data[members] = np.arange(len(members)) * count // len(members)
        self.coding = Coding(_sized_table(world.n_actions), _group_of, by_state=_ungrouped)
        firsts = np.unique(self.data[members], return_index=True)[1]
        self._one_of_each = members[np.append(firsts, 0)]

    def members(self, group: int) -> Ints:
        return np.flatnonzero(self.data == group)

    def new_values(self, offered: NDArray[np.bool_], initial: float) -> Floats:
        values = np.where(self.by_row(offered), initial, UNAVAILABLE)
        values[-1] = 0
        return values

    def table(self, values: Floats) -> Floats:
        return self.by_state(values)

    def by_state(self, by_row: A) -> A:
        return cast(A, by_row[self.data])

    def by_row(self, by_state: A) -> A:
        return cast(A, by_state[self._one_of_each])


@cache
def _sized_table(n_actions: int) -> Callable[[Agent[Any]], Agent[Any]]:
    @kernel
    def sized(agent: Agent[Any]) -> Agent[Any]:
        Q, visits = with_size(agent.Q, 1, n_actions), with_size(agent.visits, 1, n_actions)
        return Agent(Q, visits, agent.memory, _sized_states(agent.state_values))

    return sized


@kernel
def _sized_states(values: StateValues | None) -> StateValues | None:
    if values is None:
        return None
    V, visits = with_size(values.V, 1, 1), with_size(values.visits, 1, 1)
    return StateValues(V, visits, values.b, values.pi)


@kernel
def _group_of(groups: Indices, s: int, step: int) -> int:
    return int(groups[s])


@table_like
class _ByState(NamedTuple):
    """A table of groups, indexed by the states in them."""

    table: Floats
    groups: Indices

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.groups), self.table.shape[1]

    def get(self, s: int, a: int) -> float:
        return float(self.table[self.groups[s], a])

    def put(self, s: int, a: int, value: float) -> None:
        self.table[self.groups[s], a] = value


kernel(_ByState.get)
kernel(_ByState.put)


class _OnlyV(NamedTuple):
    V: _ByState


@kernel
def _ungrouped(agent: Agent[Any], groups: Indices) -> Agent[Any]:
    Q: Any = _ByState(agent.Q, groups)
    return Agent(Q, agent.visits, agent.memory, _ungrouped_states(agent.state_values, groups))


@kernel
def _ungrouped_states(state_values: Any, groups: Indices) -> _OnlyV | None:
    if state_values is None:
        return None
    return _OnlyV(_ByState(state_values.V, groups))
