"""An agent whose table starts from given values, and not from one number."""

from typing import Any

import numpy as np

from tdtui.core.types import Agent
from tdtui.values.state_values import StateValues
from tdtui.worlds.world import World


def with_first_values(blank: Agent[Any], world: World, predicts: bool) -> Agent[Any]:
    """Return a new agent with the world's first values, as V if it predicts and else as Q."""
    assert world.first_values is not None
    values = np.where(world.terminal[:, None], 0.0, world.first_values)
    if predicts:
        V = values.max(axis=1, keepdims=True)
        return blank._replace(state_values=StateValues(V, np.zeros(V.shape, np.int64)))
    return blank._replace(Q=np.where(world.offered, values, blank.Q))
