"""`tdtui.solve`."""

from dataclasses import dataclass, field

from tdtui.api.arguments import Listener, Options, WorldLike, world_and_settings
from tdtui.core.errors import BadInput
from tdtui.core.settings import Settings
from tdtui.core.types import Floats, Ints
from tdtui.training.verdict import solution_for
from tdtui.worlds.grid import with_slip
from tdtui.worlds.world import World


@dataclass(frozen=True, eq=False)
class Solved:
    """The exact answer. Values are NaN where they have no bound."""

    world: str
    gamma: float
    start_value: float
    reward_per_step: float | None
    """For a world that never ends, at γ 1. The values are then relative to it."""
    v: Floats = field(repr=False)
    q: Floats = field(repr=False)
    policy: Ints = field(repr=False)
    model: World = field(repr=False)


def solve(
    world: WorldLike = None, *, listener: Listener | None = None, **options: Options
) -> Solved:
    """Work out V*, Q* and an optimal policy. Of the settings, only `gamma` and `slip` count."""
    model, chosen = world_and_settings(world, options)
    model.need_a_model("the exact answer")
    model = with_slip(model, chosen.get("slip", model.slip))
    gamma = Settings().with_values({**model.defaults, **chosen}).gamma
    if model.warning:
        (listener or Listener()).notice(model.warning)
    found = solution_for(model.table, None if gamma == 1 and model.continuing else gamma, 0.0)
    if found.start_value is None:
        raise BadInput(f"with gamma 1 the values of {model.name} have no bound; use less than 1")
    arrays = found.V.copy(), found.Q.copy(), found.policy.copy()
    return Solved(model.name, found.gamma, found.start_value, found.gain, *arrays, model)
