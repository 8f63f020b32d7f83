"""`tdtui.make_env`: any world with a table, for programs that expect Gymnasium."""

import re
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from tdtui.api.arguments import Name, PTable, Rows
from tdtui.core.settings import parse_values
from tdtui.worlds.catalogue import load_world
from tdtui.worlds.grid import with_slip
from tdtui.worlds.gym.export import WorldEnv
from tdtui.worlds.world import World


@dataclass(frozen=True)
class _Maker:
    """The entry point in an environment's spec. Unlike a closure, it can be pickled."""

    world: World
    metadata = WorldEnv.metadata

    def __call__(self, render_mode: str | None = None) -> WorldEnv:
        return WorldEnv(self.world, render_mode)

    def __deepcopy__(self, memo: object) -> "_Maker":
        return self  # Gymnasium copies a spec whenever it is asked for, and a world may be large.


def make_env(
    world: Name | Rows | PTable,
    *,
    slip: float | str | None = None,
    max_steps: int | None = None,
    seed: int = 0,
    render_mode: str | None = None,
) -> gym.Env[int, int]:
    """Return a built-in world or a map as an environment. `seed` draws a `random:SIZE`."""
    given = {"slip": slip, "max-steps": max_steps}
    chosen = parse_values({name: value for name, value in given.items() if value is not None})
    is_unseeded = isinstance(world, str) and re.fullmatch(r"random:\d+", world, re.I)
    named: Any = f"{world}:{seed}" if is_unseeded else world
    model = load_world(named)
    model.need_a_model("make_env")
    limit = {"max-steps": 0, **model.defaults, **chosen}["max-steps"]
    model = with_slip(model, chosen.get("slip", model.slip))
    model = model.with_step_limit(limit)
    maker: Any = _Maker(model)
    spec = EnvSpec("tdtui/World-v0", maker, max_episode_steps=limit or None)
    return gym.make(spec, render_mode=render_mode)
