"""The two kinds of value that methods learn: of pairs, and of states."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.settings import Settings
from tdtui.core.types import Agent, Floats, Ints
from tdtui.values.features_for import features_for
from tdtui.values.state_values import StateValues
from tdtui.values.store import Column
from tdtui.values.weights import Weights, with_new_traces
from tdtui.worlds.world import World


def _renewed(values: Any, with_traces: bool, checked: bool = False) -> Any:
    """Weights carry what only some methods need, and that does not outlast a swap of method."""
    if not isinstance(values, Weights):
        return values
    return with_new_traces(values, with_traces)._replace(checked=np.zeros(0) if checked else None)


@kernel
def _action_value(agent: Agent[Any], s: int, a: int) -> float:
    return float(agent.Q[s, a])


@dataclass(frozen=True)
class OfActions:
    """The values are `agent.Q`, on which the agent also acts."""

    name: str = "Q"
    estimate: Callable[[Agent[Any], int, int], float] = _action_value
    checks_indices: bool = False

    def take_over(
        self, agent: Agent[Any], world: World, settings: Settings, with_traces: bool
    ) -> Agent[Any]:
        return agent._replace(
            Q=_renewed(agent.Q, with_traces, self.checks_indices), state_values=None
        )

    def in_world(self, agent: Agent[Any], world: World, settings: Settings) -> Agent[Any]:
        return agent

    def table(self, agent: Agent[Any]) -> Floats:
        return agent.Q

    def visits(self, agent: Agent[Any]) -> Ints:
        return agent.visits

    def tables(self, agent: Agent[Any]) -> dict[str, Floats]:
        return {self.name: agent.Q}

    def columns(self, world: World) -> Sequence[Column]:
        return [Column(a, action.name) for a, action in enumerate(world.layout.actions)]

    def exact_table(self, V: Floats, Q: Floats, world: World) -> Floats:
        return np.where(world.reachable[:, None] & world.offered, Q, np.nan)

    def as_saved(self, agent: Agent[Any]) -> Any:
        return agent


class _SavedMemory(NamedTuple):
    V: Floats
    visits: Ints
    memory: Any


@kernel
def _state_value(agent: Agent[Any], s: int, a: int) -> float:
    return float(agent.state_values.V[s, 0])


@dataclass(frozen=True)
class OfStates:
    """The values are `agent.state_values`. Q is left alone, so the policy stays fixed."""

    name: str = "V"
    estimate: Callable[[Agent[Any], int, int], float] = _state_value

    def take_over(
        self, agent: Agent[Any], world: World, settings: Settings, with_traces: bool
    ) -> Agent[Any]:
        values = agent.state_values
        if values is None:
            one_column = np.ones((world.n_states, 1), bool)
            V = features_for(world, settings.features).new_values(one_column, settings.initial_q)
            values = StateValues(V, np.zeros(V.shape, np.int64))
        values = values._replace(V=_renewed(values.V, with_traces))
        agent = agent._replace(Q=_renewed(agent.Q, False), state_values=values)
        return self.in_world(agent, world, settings)

    def in_world(self, agent: Agent[Any], world: World, settings: Settings) -> Agent[Any]:
        b, pi = (
            None if chances is None else features_for(world, settings.features).by_row(chances)
            for chances in given_policies(world, settings)
        )
        return agent._replace(state_values=agent.state_values._replace(b=b, pi=pi))

    def table(self, agent: Agent[Any]) -> Floats:
        V: Floats = agent.state_values.V
        return V

    def visits(self, agent: Agent[Any]) -> Ints:
        visits: Ints = agent.state_values.visits
        return visits

    def tables(self, agent: Agent[Any]) -> dict[str, Floats]:
        return {"Q": agent.Q, self.name: self.table(agent)}

    def columns(self, world: World) -> Sequence[Column]:
        return [Column(None, "")]

    def exact_table(self, V: Floats, Q: Floats, world: World) -> Floats:
        return np.where(world.reachable, V, np.nan)[:, None]

    def as_saved(self, agent: Agent[Any]) -> Any:
        # The saved format has them under `memory`.
        memory = _SavedMemory(self.table(agent), self.visits(agent), agent.memory)
        return Agent(agent.Q, agent.visits, memory)


def given_policies(world: World, settings: Settings) -> tuple[Floats | None, Floats | None]:
    """Return the world's tables for the behaviour and for the target, as far as they are used."""
    b = world.policies.behaviour if settings.policy == "given" and world.policies else None
    pi = world.policies.target if settings.target == "given" and world.policies else None
    return b, b if settings.target == "behaviour" else pi
