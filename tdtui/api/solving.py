"""`tdtui.solve`."""

from dataclasses import dataclass, field
from typing import Any

from tdtui.api import notebooks
from tdtui.api.arguments import Listener, Options, WorldLike, print_json, world_and_settings
from tdtui.core.errors import BadInput
from tdtui.core.kinds import show_number
from tdtui.core.numbers import json_numbers, precise
from tdtui.core.settings import Settings
from tdtui.core.types import Floats, Ints
from tdtui.exact.evaluation import solution_for
from tdtui.exact.optimal import Solution
from tdtui.exact.policy_values import action_values, state_values
from tdtui.worlds.grid import with_slip
from tdtui.worlds.table import Table
from tdtui.worlds.world import World

_ANSWER = "the exact answer"


@dataclass(frozen=True, eq=False)
class Solved:
    """The exact answer. Values are NaN where they have no bound."""

    world: str
    gamma: float
    start_value: float
    reward_per_step: float | None
    """For a world that never ends, at γ 1. The values are then relative to it."""
    values_of: str
    """Whose values they are: "optimal", or the "random" or the "given" policy's."""
    v: Floats = field(repr=False)
    q: Floats = field(repr=False)
    policy: Ints = field(repr=False)
    """An action of the highest value in each state."""
    model: World = field(repr=False)

    def as_json(self) -> dict[str, Any]:
        """Return what `tdtui solve --json` prints."""
        plain = "world", "gamma", "start_value", "reward_per_step", "values_of"
        return {
            **{name: getattr(self, name) for name in plain},
            "v": json_numbers(self.v),
            "q": json_numbers(self.q),
            "policy": self.policy.tolist(),
        }

    def _repr_html_(self) -> str:
        gain = self.reward_per_step
        values = {
            "γ": show_number(self.gamma),
            "value of the start": precise(self.start_value, 6),
            "reward per step": None if gain is None else precise(gain, 6),
            "v, q, policy": "{:,} states, {:,} actions".format(*self.q.shape),
        }
        return notebooks.facts(f"{self.world} · the {self.values_of} policy", values)


def solve(
    world: WorldLike = None,
    *,
    json: bool = False,
    listener: Listener | None = None,
    **options: Options,
) -> Solved:
    """Work out V*, Q* and an optimal policy or, with `policy`, that policy's values.

    `policy` is "random", "given" for the world's own, or an array of actions or of chances.
    """
    (model, chosen), listener = world_and_settings(world, options), listener or Listener()
    model.need_a_model(_ANSWER)
    model = with_slip(model, chosen.get("slip", model.slip))
    gamma = Settings().with_values({**model.defaults, **chosen}).gamma
    values_of = chosen["policy"] if chosen.get("policy") in ("random", "given") else "optimal"
    used = ("gamma", "slip") if values_of == "optimal" else ("gamma", "slip", "policy")
    named = [*chosen, *([] if model.first_values is None else ["initial-q"])]
    if unused := [name for name in named if name not in used]:
        is_random = "seed" in unused and model.name.startswith("random:")
        map_seed = "; a map's own seed goes in its name, as random:SIZE:SEED" if is_random else ""
        listener.notice(f"solve does not use {', '.join(unused)}{map_seed}")
    if model.warning:
        listener.notice(model.warning)
    discount = None if gamma == 1 and model.continuing else gamma
    if values_of == "given":
        found = _solution_of_the_given_policy(model, discount)
    else:
        epsilon = 1.0 if values_of == "random" else 0.0
        found = solution_for(model.need_a_model(_ANSWER), discount, epsilon)
    if found.failure:
        raise BadInput(f"{model.name} cannot be solved: {found.failure}")
    if found.start_value is None:
        whose = "this policy in " if values_of == "given" else ""
        raise BadInput(
            f"with gamma 1 the values of {whose}{model.name} have no bound; use less than 1"
        )
    solved = Solved(
        world=model.name,
        gamma=found.gamma,
        start_value=found.start_value,
        reward_per_step=found.gain,
        values_of=values_of,
        v=found.V.copy(),
        q=found.Q.copy(),
        policy=found.policy.copy(),
        model=model,
    )
    if json:
        print_json(solved.as_json())
    return solved


def _solution_of_the_given_policy(world: World, gamma: float | None) -> Solution:
    """With no γ, the values are relative to the policy's reward per step."""
    table, policy = world.need_a_model(_ANSWER), world.policies and world.policies.behaviour
    if policy is None:
        raise BadInput(f"{world.name} gives no policy; give one as an array, or as FILE.npy")
    if gamma is not None:
        V = state_values(table, policy, gamma)
        return Solution(table, gamma, V, action_values(table, V, gamma))
    # To follow a policy is to have one action, whose outcomes are those of all the actions.
    shape = table.n_states, 1, -1
    followed = Table(
        chance=(policy[:, :, None] * table.chance).reshape(shape),
        next=table.next.reshape(shape),
        reward=table.reward.reshape(shape),
        ends=table.ends.reshape(shape),
        starts=table.starts,
    )
    found = solution_for(followed, None, 0.0)
    Q = action_values(table, found.V, 1.0) - (found.gain or 0.0)
    return Solution(table, 1.0, found.V, Q, found.gain, found.failure)
