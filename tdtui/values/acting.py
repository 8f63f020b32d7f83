"""The greedy action for one of Gymnasium's observations, in a few microseconds and uncompiled."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.types import Floats, Ints
from tdtui.values.network import Network
from tdtui.values.tiles import Tilings
from tdtui.worlds.gym import protocol
from tdtui.worlds.live import LiveEnvironment
from tdtui.worlds.world import World

Info = Mapping[str, Any] | None
ValuesAt = Callable[[int, Sequence[float]], Floats]
"""Returns the value of each action, given a state and the scaled numbers of its observation."""

_UNMET = -1


class Reader:
    """Turns observations into states, and changes nothing."""

    def __init__(self, world: World) -> None:
        self._world, self._n_states = world, world.n_states
        self._has_a_model = world.model is not None
        environment, numbering = world.environment, world.numbering
        self._live = environment if isinstance(environment, LiveEnvironment) else None
        self._never_met = replace(numbering, met=None)

    @property
    def first_action(self) -> int:
        """The number at which the environment's Discrete actions start."""
        if self._live is None:
            return 0
        if self._live.interface:
            return self._live.interface.first_action
        # Without its environment, a saved run still has the actions' numbers as their names.
        name = self._world.layout.actions[0].name
        return int(name) if name.removeprefix("-").isdecimal() else 0

    def state_of(self, observation: Any, info: Info) -> int:
        state, _ = self.read(observation, info)
        if state == _UNMET:
            raise BadInput("that observation was never met, so it has no state")
        return state

    def read(self, observation: Any, info: Info) -> tuple[int, Sequence[float]]:
        """Return the state and the scaled numbers. A state that was never met is −1."""
        try:
            if self._has_a_model:
                return self._counted_state(observation, info), ()
            numbers = self._numbers_of(observation, info)
            try:
                return self._world.numbering.read(numbers, may_be_new=False)
            except BadInput:
                return _UNMET, self._never_met.read(numbers)[1]
        except BadInput as error:
            if not isinstance(error, protocol.ApiSlip):
                raise
        except (TypeError, ValueError, OverflowError):
            pass
        is_a_pair = isinstance(observation, tuple) and dict in map(type, observation[1:2])
        hint = "; reset returns (observation, info)" if is_a_pair else ""
        name = self._world.name
        raise BadInput(f"{protocol.shown(observation)} is not an observation of {name}{hint}")

    def _counted_state(self, observation: Any, info: Info) -> int:
        state = self._world.environment.state_of(observation, info)
        is_a_fraction = isinstance(observation, float) and observation != state
        if is_a_fraction or not 0 <= state < self._n_states:
            raise ValueError(observation)
        return state

    def _numbers_of(self, observation: Any, info: Info) -> Sequence[float]:
        live = self._live
        if live is None:
            return self._world.environment.numbers_of(observation, info)
        if live.interface:
            numbers = live.interface.flatten(observation)
        elif isinstance(observation, Mapping):
            raise BadInput("only the environment knows the order of these keys; load it with env=")
        else:
            parts = observation if isinstance(observation, tuple) else (observation,)
            numbers = [number for part in parts for number in np.ravel(part).tolist()]
        if not live.numbering.with_mask:
            return numbers
        if info is None:
            raise BadInput("a state here includes its action mask, so give the info as well")
        forbidden = protocol.forbidden_actions(info, live.n_actions)
        return [*numbers, *(1 - (forbidden >> a & 1) for a in range(live.n_actions))]


class Actor:
    """Takes the first of the best actions that the info's mask allows."""

    def __init__(self, world: World, values_at: ValuesAt, policy: Ints | None = None) -> None:
        """`policy` has the action of each state, if a state is all that the agent sees."""
        reader = Reader(world)
        self._read, self._first_action = reader.read, reader.first_action
        self._values_at, self._n_actions = values_at, world.n_actions
        self._policy = None if policy is None else policy.tolist()

    def act(self, observation: Any, info: Info) -> int:
        state, scaled = self._read(observation, info)
        forbidden = 0 if info is None else protocol.forbidden_actions(info, self._n_actions)
        if self._policy is not None and state != _UNMET:
            action: int = self._policy[state]
            if not forbidden >> action & 1:
                return self._first_action + action
        values = self._values_at(state, scaled).tolist()
        if not forbidden:
            return self._first_action + int(values.index(max(values)))
        allowed = [a for a in range(self._n_actions) if not forbidden >> a & 1]
        return self._first_action + max(allowed, key=values.__getitem__)


def values_in_table(Q: Floats) -> ValuesAt:
    """In a state that was never met, all actions tie."""
    tied = np.zeros(Q.shape[1])
    return lambda state, scaled: tied if state == _UNMET else Q[state]


def values_of_tiles(tilings: Tilings, weights: Floats) -> ValuesAt:
    """Find the tiles as `find_tiles` does, with as few calls of NumPy as can be."""
    parts = [list(axis) for axis in tilings.parts.astype(np.intp)]
    cells, ones = tilings.cells.tolist(), np.ones(tilings.parts.shape[2])

    def values_at(state: int, scaled: Sequence[float]) -> Floats:
        active = None
        for number, of_cell, (per_unit, at_zero, last) in zip(scaled, parts, cells, strict=True):
            place = number * per_unit + at_zero
            part = of_cell[0 if place < 0 else math.floor(place if place < last else last)]
            active = part if active is None else active + part
        assert active is not None
        # Hashed tiles have sums beyond the last feature, which wrap round.
        values: Floats = ones.dot(weights.take(active, axis=0, mode="wrap"))
        return values

    return values_at


def values_of_network(net: Network, base: Floats) -> ValuesAt:
    """The network has raw inputs, and what it gives is added to the state's row of `base`."""
    n_actions, of_the_state = base.shape[1], values_in_table(base)
    bias, of_inputs = net.weights[0], net.weights[1:-n_actions]
    of_outputs, zeros = net.weights[: -n_actions - 1 : -1].copy(), np.zeros_like(bias)

    def values_at(state: int, scaled: Sequence[float]) -> Floats:
        hidden = np.maximum(np.array(scaled).dot(of_inputs) + bias, zeros)
        values: Floats = of_the_state(state, scaled) + of_outputs.dot(hidden)
        return values

    return values_at
