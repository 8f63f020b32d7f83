"""A world: its dynamics, its look, its rules in words and the settings that suit it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.kinds import show_number
from tdtui.core.settings import Values
from tdtui.worlds.layout import Ground, Layout
from tdtui.worlds.live import Environment
from tdtui.worlds.schema import GridFile
from tdtui.worlds.table import Table

USUAL_EPISODES = 500


@dataclass(frozen=True, eq=False)
class World:
    name: str
    table: Table
    layout: Layout
    rewards: str
    """What is paid for what, in a few words."""
    slip: float = 0.0
    defaults: Values = field(default_factory=dict)
    defaults_by_method: Mapping[str, Values] = field(default_factory=dict)
    """By the name of a method or of a family of methods."""
    caveats: Mapping[str, str] = field(default_factory=dict)
    """Why a method, or a family, does not learn here."""
    method: str | None = None
    """The method that the world is there to show."""
    episodes: int = USUAL_EPISODES
    """How long a comparison runs: long enough to see most methods learn."""
    grid: GridFile | None = None
    """The rules of its tiles, if it is a map that can be rebuilt with other tiles or slip."""
    from_tiles: bool = False
    """Whether its table was built from those rules, and not read from Gymnasium."""
    live: Environment | None = None
    """If it has this, its table is blank: there is no model, and so no exact answer."""
    steps: int | None = None
    """How long `train` runs, if not by the size of the table."""

    def rules(self, max_steps: int | None) -> str:
        """Say in one line what is paid, how moves go wrong and when an episode is cut off."""
        parts = ["live, no model"] * bool(self.live) + [self.rewards] * bool(self.rewards)
        if not self.live and self.layout.spatial and (self.slip or not self.layout.wind):
            parts.append(f"slip {show_number(self.slip)}" if self.slip else "no slip")
        if max_steps is not None:
            parts.append(f"limit {max_steps:,} steps" if max_steps else "no step limit")
        return " · ".join(parts)

    def need_a_model(self, what: str) -> None:
        if self.live:
            raise BadInput(f"{what} is not available: {self.name} runs live, with no model")

    @cached_property
    def continuing(self) -> bool:
        """Whether the task is to earn for ever, with no end to reach."""
        has_goal = (self.layout.ground == Ground.GOAL).any()
        return not (self.table.can_end or has_goal) and self.table.largest_reward > 0

    @cached_property
    def warning(self) -> str | None:
        """What to say before training, if the agent has no goal to reach."""
        if self.live:
            return None
        goals = self.layout.states[self.layout.ground == Ground.GOAL]
        entered = self.table.next[self.table.encountered]
        if np.isin(goals, entered).any():
            return None
        if goals.size:
            return f"{self.name} has no way from the start to a goal"
        return None if self.table.largest_reward else f"{self.name} has no goal and pays nothing"


def signed(reward: float) -> str:
    return f"{reward:+g}".replace("-", "−") if reward else "0"


def reward_range(table: Table) -> str:
    paid = table.reward[table.encountered]
    noisy = "" if table.noise is None else ", some with noise"
    return f"rewards from {signed(paid.min())} to {signed(paid.max())}{noisy}"
