"""How an agent comes to know the state that the world has reached."""

from collections.abc import Callable
from typing import Any

from tdtui.core.kernels import index, kernel
from tdtui.core.types import Agent
from tdtui.engine.arguments import apply_mask, lend_visits
from tdtui.engine.setup import Setup
from tdtui.worlds.simulator import Simulator

Perceiver = Callable[[Agent[Any], Any, Any, int, int, bool], int]

_perceivers: dict[tuple[Any, ...], Perceiver] = {}


def perceiver_for(setup: Setup, simulator: Simulator) -> Perceiver:
    """Return the kernel that shows an agent a state's observation and mask, and gives its row."""
    row_of, encode = setup.features.coding.row_of, setup.features.coding.encode
    forbid, perceive = setup.method.forbid, setup.method.perceive
    forbidden, has_masks = simulator.forbidden, simulator.has_masks
    has_observations = setup.world.raw_size > 0
    lends_visits = setup.lends_visits

    def perceiver(
        agent: Agent[Any], features: Any, world: Any, s: int, step: int, acts: bool
    ) -> int:
        row = index(row_of(features, s, step))
        if has_observations:
            encode(agent, features, row, world.report)
        if lends_visits:
            lend_visits(agent.visits, s, row)
        if has_masks and acts:
            apply_mask(agent, forbid, row, forbidden(world, s))
        if has_observations:
            perceive(agent, row, world.report)
        return row

    parts = row_of, encode, forbid, perceive, forbidden, has_observations, lends_visits
    if parts not in _perceivers:
        _perceivers[parts] = kernel(perceiver)
    return _perceivers[parts]
