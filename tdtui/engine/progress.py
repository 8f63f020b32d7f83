"""How far a run has come."""

from typing import Any, NamedTuple

from tdtui.core.types import Agent, Params
from tdtui.engine.history import Curve
from tdtui.engine.setup import Setup


class Progress(NamedTuple):
    """How far a run has come: all that a hint goes by."""

    setup: Setup
    agent: Agent[Any]
    params: Params
    curve: Curve
    step: int
    steps_unchanged: int
    """The steps since the last edit."""

    @property
    def by_state(self) -> Agent[Any]:
        """The agent with its values and visits as tables over the world's states."""
        return self.setup.by_state(self.agent)
