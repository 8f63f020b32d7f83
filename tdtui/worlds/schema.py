"""What a map file may say. docs/worlds.md describes each key."""

from typing import Annotated, Any, Literal

import msgspec

from tdtui.core.files import Section
from tdtui.worlds.table import MAX_REWARD

Reward = Annotated[float, msgspec.Meta(ge=-MAX_REWARD, le=MAX_REWARD)]
Noise = Annotated[float, msgspec.Meta(ge=0, le=MAX_REWARD)]
Wind = Annotated[int, msgspec.Meta(ge=-512, le=512)]
Chance = float | str
"""A number, or a fraction such as "2/3"."""
Names = str | int | list[str | int]
Steps = Annotated[int, msgspec.Meta(ge=1, le=10**10)]
MOST_CHANGES = 100
BY_STATE = "features", "policy", "target"
"""The sections whose keys are the names of states and actions."""


class Tile(Section, frozen=True):
    reward: Reward = 0.0
    ends: bool = False
    sends_to: str | None = None
    jumps_to: str | None = None


class Transition(Section, frozen=True):
    source: Names = msgspec.field(name="from")
    action: Names
    to: Names
    """Several share the chance equally."""
    chance: Chance = 1.0
    reward: Reward = 0.0
    noise: Noise = 0.0


class Change(Section, frozen=True):
    after: Steps
    map: str | list[str]


class WorldFile(Section, frozen=True, kw_only=True):
    rules: str | None = None
    method: str | None = None
    max_steps: int | None = None
    episodes: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] | None = None
    steps: Steps | None = None
    settings: dict[str, Any] = {}
    caveats: dict[str, str] = {}
    features: dict[str, Any] | str | None = None
    policy: Any = None
    target: Any = None


class GridFile(WorldFile, frozen=True, kw_only=True):
    map: str | list[str] = ""
    start: str = "S"
    moves: Literal["four", "sideways", "king", "king-or-stay"] = "four"
    step_reward: Reward = 0.0
    bump_reward: Reward = 0.0
    slip: Chance = 0.0
    wind: list[Wind] = []
    gusts: bool = False
    tiles: dict[str, Tile] = {}
    changes: Annotated[list[Change], msgspec.Meta(max_length=MOST_CHANGES)] = []


class GraphFile(WorldFile, frozen=True, kw_only=True):
    transitions: Annotated[list[Transition], msgspec.Meta(min_length=1)]
    start: Names
    terminal: Names = []
