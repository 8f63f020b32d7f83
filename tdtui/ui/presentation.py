"""What the screen needs to know of a method and a world, derived in one place.

Panels ask for the words, views and tables to show, and never what kind of method or world they are
showing. This is also the one place where the screen looks up settings.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.policies import probability
from tdtui.core.settings import SETTINGS, Setting
from tdtui.core.types import Flags, Floats, Ints, Records
from tdtui.engine.setup import Setup
from tdtui.exact.route import Route, greedy_route
from tdtui.methods.method import Task
from tdtui.methods.registry import METHODS
from tdtui.timeline.frames import Frame, weights_of
from tdtui.worlds.classic.environment import is_mountain_car
from tdtui.worlds.layout import Drawing
from tdtui.worlds.numbering import Axis
from tdtui.worlds.world import World

if TYPE_CHECKING:
    from tdtui.exact.mountain_car import NearOptimum


def views_of(frame: Frame) -> list[str]:
    """Return the names of the heatmap's views, the usual one first."""
    if frame.setup.predicts and plane_axes(frame.setup.world):
        return ["V", "visits"]
    if frame.setup.predicts:
        return ["V", "error", "exact", "visits"]
    if frame.setup.plans:
        return ["V", "Q", "error", "wrong", "exact"]
    own = frame.setup.method.tables(frame.agent.memory)
    if plane_axes(frame.setup.world):
        against_the_best = ["error", "exact"] if has_a_near_optimum(frame.setup) else []
        return ["Q", *own, "policy", *against_the_best, "visits"]
    return ["Q", *own, "V", "error", "wrong", "exact", "visits"]


def has_a_near_optimum(setup: Setup) -> bool:
    """Whether it strives for values that are known approximately, though there is no model."""
    return setup.method.task is Task.CONTROL and is_mountain_car(setup.world.environment)


def near_optimum_for(frame: Frame) -> "NearOptimum | None":
    """Return those values. The first time, that takes a second, which the screen cannot spare."""
    from tdtui.exact.mountain_car import near_optimum_of  # It imports SciPy.

    near = near_optimum_of(frame.setup.world, frame.params.gamma)
    return near.in_full() if near and has_a_near_optimum(frame.setup) else None


def plane_axes(world: World) -> tuple[int, ...]:
    """Return which numbers of an observation its map has across and up, if both are continuous."""
    layout, axes = world.layout, world.numbering.axes
    is_a_chart = layout.drawing is Drawing.CHART and min(layout.shape) > 1
    if not (is_a_chart and world.has_bins and world.raw_size > 1):
        return ()
    corner, beside, below = np.transpose(
        np.unravel_index(layout.states[[0, 0, 1], [0, 1, 0]], [axis.size for axis in axes])
    )
    shown = int((beside != corner).argmax()), int((below != corner).argmax())
    return shown if all(axes[number].binned for number in shown) else ()


def values_of(frame: Frame) -> Floats:
    """Return the table that is learnt."""
    return frame.setup.method.values.table(frame.by_state)


def visits_of(frame: Frame) -> Ints:
    """Return how often each entry of that table has been visited."""
    return frame.setup.method.values.visits(frame.by_state)


def tried_entries(frame: Frame) -> Flags:
    """Say which entries of that table have had an update. A planner goes through them all."""
    tried: Flags = (visits_of(frame) > 0) | frame.setup.plans
    return tried


def steps_of(frame: Frame) -> Records:
    """Return the agent's latest steps, oldest first. Where no agent acts there are none."""
    return frame.trail[:0] if frame.setup.plans else frame.trail


def chances_of(frame: Frame, s: int) -> list[float]:
    """Return the chance that the agent takes each action. Where no agent acts there are none."""
    if frame.setup.plans:
        return []
    actions = range(frame.setup.world.n_actions)
    return [probability(frame.by_state.Q, s, a, frame.params.b) for a in actions]


def routes_of(frame: Frame, starts: Sequence[int]) -> list[Route]:
    """Return the greedy route from each start, on a map and for a method that learns a policy."""
    world = frame.setup.world
    if frame.setup.predicts or not world.layout.spatial:
        return []
    return [greedy_route(world, frame.by_state.Q, s) for s in starts if world.reachable[s]]


def route_of(frame: Frame) -> Route | None:
    """Return the one route that the screen draws."""
    world = frame.setup.world
    # Where a map shows one slice of the states, the start is rarely in it.
    starts = [frame.shown_state] if world.layout.slices else middle_of(world.usual_starts)
    return next(iter(routes_of(frame, starts)), None)


def middle_of(starts: Sequence[int]) -> Sequence[int]:
    """Keep one of several starts."""
    return starts[len(starts) // 2 :][:1]


def shows_error(frame: Frame) -> bool:
    """Whether a run is measured by its error. What predicts cannot change the return."""
    return frame.setup.predicts and frame.setup.world.model is not None


def plots_weights(frame: Frame) -> bool:
    """Whether states and weights are so few that each can be followed."""
    layout = frame.setup.world.layout
    is_a_list = layout.drawing is Drawing.GRAPH and layout.shape[1] == 1
    return is_a_list and weights_of(frame.setup, frame.agent) is not None


def why_no_exact_values(frame: Frame) -> str:
    is_solvable = frame.setup.world.model or has_a_near_optimum(frame.setup)
    return "being solved" if is_solvable else "not available: no model"


def observation_axes(frame: Frame) -> Sequence[Axis]:
    """Return the numbers that a state is made of, where it comes from an observation."""
    world = frame.setup.world
    return [] if world.model else world.numbering.state_axes


def changeable_in(setup: Setup) -> tuple[str, ...]:
    """Return the settings in use, and `features` wherever a table could be given up for them."""
    may_share = not (setup.plans or setup.method.perceives or "features" in setup.in_use)
    return (*setup.in_use, "features") if may_share else setup.in_use


def settings_in_use(setups: Sequence[Setup]) -> list[str]:
    """Return the names of the settings that any of these setups uses, in the order to show them."""
    used = {name for setup in setups for name in changeable_in(setup)}
    names = [name for name in SETTINGS if name in used]
    for setup in setups:  # A method's own setting stays behind the one that it follows there.
        for earlier, name in pairwise(setup.in_use):
            if name not in names:
                names.insert(names.index(earlier) + 1, name)
    return names


def setting_named(name: str, setups: Sequence[Setup]) -> Setting:
    """Return the declaration of a setting, which may be that of one of these users' rules."""
    own = {each.name: each for setup in setups for each in setup.method.own_settings}
    return own.get(name) or METHODS.settings[name]
