"""The greedy policy, played without learning. It has random numbers of its own."""

from contextlib import closing
from copy import deepcopy
from dataclasses import replace

from tdtui.core.numbers import precise
from tdtui.core.schedules import constant
from tdtui.core.types import Flags, Records
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup
from tdtui.exact.policy_values import GREEDY, can_finish, chances_under
from tdtui.methods.method import Task
from tdtui.timeline.frames import Frame
from tdtui.worlds.sampling import TableEnvironment
from tdtui.worlds.world import World

_MOST_STEPS = 2000
_STEPS_WITH_NO_END = 40
_GREEDY_SETTINGS = {"policy": "epsilon-greedy", "epsilon": constant(0.0)}


def play_greedily(frame: Frame, seed: int) -> tuple[Records, str]:
    """Return the steps of one episode, and how it went."""
    world, limit = frame.setup.world, frame.setup.settings.max_steps
    table = world.model
    if table is None:
        return _told(_episode(frame, world, limit, seed))
    if table.noise is not None:  # A reward's mean says more about the policy than one draw does.
        world = replace(world, environment=TableEnvironment(replace(table, noise=None)))
    if world.continuing:
        return _told(_episode(frame, world, _STEPS_WITH_NO_END, seed))
    steps = _episode(frame, world, limit, seed)
    hopeful = can_finish(table, chances_under(GREEDY, frame.by_state.Q))
    if length := _steps_until_going_round(steps, hopeful):
        return _told(steps[:length], "never finishes: it was going round")
    return _told(steps)


def _episode(frame: Frame, world: World, limit: int, seed: int) -> Records:
    acting = replace(frame.setup.method, task=Task.CONTROL, looks_ahead=False, choose=None)
    kept = {"max-steps": limit, "features": frame.setup.settings.features}
    chosen = {**frame.setup.chosen, **_GREEDY_SETTINGS, **kept}
    with closing(Run(Setup(world, acting, chosen), seed=seed)) as run:
        run.agent = deepcopy(frame.agent)
        run.perceive()
        return run.rehearse(_MOST_STEPS).rows


def _steps_until_going_round(steps: Records, hopeful: Flags) -> int | None:
    """Count the steps up to the first return to a state from which there is no end."""
    seen = set()
    for count, step in enumerate(steps, 1):
        seen.add(step["state"])
        s2 = step["next_state"]
        if s2 in seen and not (step["terminated"] or hopeful[s2]):
            return count
    return None


def _told(steps: Records, ending: str = "") -> tuple[Records, str]:
    ending = ending or ("finished" if steps[-1]["terminated"] else "was cut off")
    reward = precise(steps["reward"].sum())
    length = "1 step" if len(steps) == 1 else f"{len(steps):,} steps"
    return steps, f"{ending} after {length}, with a return of {reward}."
