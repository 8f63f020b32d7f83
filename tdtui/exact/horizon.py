"""The greedy policy's exact return over a number of steps, in compiled code.

It follows where the agent can be after each step, so it costs as much as the policy spreads, not as
much as the world is large, and a policy that goes round for ever has a value like any other.
"""

from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import index, kernel
from tdtui.core.policies import probability
from tdtui.core.types import Floats, Ints, Policy, Records
from tdtui.worlds.table import Dynamics

_NEGLIGIBLE = 1e-15
_UNKNOWN = -1
_STATE = np.dtype([("chance", "f8", 2), ("reward", "f8"), ("ends", "f8"), ("ways", "i8")])
_WAY = np.dtype([("next", "i8"), ("chance", "f8")])


class Spread(NamedTuple):
    """Working memory. Of the two chances, and of the two lists, one is now and one is next."""

    states: Records
    """The chance of being in each, and what the policy's step from there comes to."""
    ways: Records
    """From each state, the states that the policy can go on to."""
    occupied: Ints
    """Lists of the states whose chance is above 0."""


def new_spread(world: Dynamics) -> Spread:
    n_states, most_ways = len(world.chance), min(len(world.chance), world.chance[0].size)
    ways = np.empty((n_states, most_ways), _WAY)
    return Spread(np.empty(n_states, _STATE), ways, np.empty((2, n_states + 1), np.int64))


@kernel
def follow_greedily(
    Q: Floats, world: Dynamics, starts: Records, horizon: int, spread: Spread, called_off: Ints
) -> tuple[float, float, int]:
    """Return the expected sum of rewards, the chance of finishing, and the ways followed."""
    states, ways, occupied = spread
    for s in range(len(states)):
        states[s]["chance"][0] = states[s]["chance"][1] = 0
        states[s]["ways"] = _UNKNOWN
    count, total, finished, work = len(starts), 0.0, 0.0, 0
    for i in range(count):
        occupied[0, i] = starts[i]["state"]
        states[starts[i]["state"]]["chance"][0] = starts[i]["chance"]
    for step in range(horizon):
        now, later, found = step & 1, ~step & 1, 0
        for i in range(count):
            s = index(occupied[now, i])
            state = states[s]
            here, state["chance"][now] = state["chance"][now], 0
            if here < _NEGLIGIBLE:
                continue
            if state["ways"] == _UNKNOWN:
                _sum_up(Q, world, s, state, ways)
            total += here * state["reward"]
            finished += here * state["ends"]
            work += state["ways"]
            for k in range(state["ways"]):
                s2 = index(ways[s, k]["next"])
                occupied[later, found] = s2  # Counting it only if it is new takes no branch.
                found += states[s2]["chance"][later] == 0
                states[s2]["chance"][later] += here * ways[s, k]["chance"]
        count = found
        if count == 0 or called_off[0]:
            break
    return total, finished, work


@kernel
def _sum_up(Q: Floats, world: Dynamics, s: int, state: Any, ways: Records) -> None:
    """Work out the greedy step from a state. Tied actions share equally."""
    state["reward"], state["ends"], state["ways"] = 0.0, 0.0, 0
    for a in range(Q.shape[1]):
        share = probability(Q, s, a, Policy(0.0, 0.0))
        for k in range(world.chance.shape[2]):
            chance = share * world.chance[s, a, k]
            if not chance > _NEGLIGIBLE:
                continue
            state["reward"] += chance * world.reward[s, a, k]
            if world.ends[s, a, k]:
                state["ends"] += chance
                continue
            way = 0
            while way < state["ways"] and ways[s, way]["next"] != world.next[s, a, k]:
                way += 1
            if way == state["ways"]:
                ways[s, way]["next"], ways[s, way]["chance"] = world.next[s, a, k], 0.0
                state["ways"] += 1
            ways[s, way]["chance"] += chance
