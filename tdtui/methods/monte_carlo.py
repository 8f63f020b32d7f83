"""Monte Carlo control: wait for the episode's end, then move each pair towards its return."""

from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import by_values, form_for, index, kernel, rare_kernel, rule
from tdtui.core.schedules import step_size
from tdtui.core.settings import Settings, parse_values
from tdtui.core.types import Agent, Floats, Ints, Params, Records, Step, within
from tdtui.methods.display import Display, Holds
from tdtui.methods.method import Method, larger
from tdtui.values.linear import RECENT_ROWS
from tdtui.values.weights import Weights
from tdtui.worlds.world import World

_LEAST_ROOM = 4096
_ROOM_BESIDE_WEIGHTS = RECENT_ROWS - 1
_VISIT = np.dtype([("s", "u4"), ("a", "u4"), ("r", "f8"), ("alpha", "f8"), ("later", "f8")])
_PROGRESS = np.dtype([("number", "i8"), ("held", "i8"), ("folded", "i8")])


class Episode(NamedTuple):
    """The episode so far. It takes the same memory however long it grows.

    When `steps` is full, its updates are worked out as far as they can be: each pair is to change
    by `change` + `slope` × (the return from here on).
    """

    steps: Records
    progress: Records
    last_seen: Ints
    """The number, from 1, of the last episode in which each pair was visited."""
    returns: Ints
    """How many returns each pair has learnt from: the N of 1/N."""
    change: Floats
    slope: Floats


@rule
def monte_carlo(agent: Agent[Episode], t: Step, p: Params) -> float:
    Q, episode = agent.Q, agent.memory
    remember(episode, t, p)
    error = 0.0
    is_full = episode.progress[0]["held"] == len(episode.steps)
    if t.done or (is_full and not make_room(agent, p.gamma)):
        # An episode that was cut off has no return of its own, so it bootstraps.
        beyond = Q[t.s2, t.a2] if t.discount > 0 else 0.0
        unfold(agent, fill_returns(episode, beyond, p.gamma))
        for i in range(episode.progress[0]["held"]):
            step = episode.steps[i]
            s, a, alpha = index(step["s"]), index(step["a"]), step["alpha"]
            r, later_return = step["r"], step["later"]
            if alpha > 0:
                G = r + p.gamma * later_return
                delta = G - Q[s, a]
                Q[s, a] += alpha * delta
                error = larger(error, delta)
        if not t.done:
            forget_episode(agent, p)
    return error


@kernel
def remember(episode: Episode, t: Step, p: Params) -> None:
    """Keep a step. One that first-visit learning passes over gets a step size of 0."""
    progress = episode.progress[0]
    step = episode.steps[progress["held"]]
    step["s"], step["a"], step["r"], step["alpha"] = t.s, t.a, t.r, 0.0
    progress["held"] += 1
    if not p.first_visit or episode.last_seen[t.s, t.a] <= progress["number"]:
        episode.returns[t.s, t.a] += 1
        step["alpha"] = step_size(episode.returns, t.s, t.a, p.alpha, p.per_visit)
    episode.last_seen[t.s, t.a] = progress["number"] + 1


@kernel
def fill_returns(episode: Episode, beyond: float, gamma: float) -> float:
    """Give each held step the return from the step after it, and return that of the first."""
    G = beyond
    for i in range(episode.progress[0]["held"] - 1, -1, -1):
        episode.steps[i]["later"] = G
        G = episode.steps[i]["r"] + gamma * G
    return G


@by_values
def make_room(agent: Agent[Episode], gamma: float) -> bool:
    """Return whether room could be made for more steps."""
    fold(agent.memory, agent.Q, gamma)
    return True


@form_for(Weights, make_room)
def _no_room_beside_weights(agent: Agent[Episode], gamma: float) -> bool:
    """Folding needs entries that change one by one. So the episode counts as cut off here."""
    return False


@rare_kernel
def fold(episode: Episode, Q: Floats, gamma: float) -> None:
    change, slope, held = episode.change, episode.slope, len(episode.steps)
    G, discount = fill_returns(episode, 0.0, gamma), gamma**held
    for i in range(Q.size):
        change.flat[i] += slope.flat[i] * G
        slope.flat[i] *= discount
    for i in range(held):
        step = episode.steps[i]
        s, a = step["s"], step["a"]
        so_far = step["r"] + gamma * step["later"]
        change[s, a] += step["alpha"] * (so_far - Q[s, a] - change[s, a])
        slope[s, a] += step["alpha"] * (gamma ** float(held - i) - slope[s, a])
    episode.progress[0]["held"] = 0
    episode.progress[0]["folded"] += held


@by_values
def unfold(agent: Agent[Episode], G: float) -> None:
    """Make the folded updates, now that the return from there on is known."""
    Q, episode = agent.Q, agent.memory
    if episode.progress[0]["folded"]:
        for i in range(Q.size):
            Q.flat[i] += episode.change.flat[i] + episode.slope.flat[i] * G
            episode.change.flat[i] = episode.slope.flat[i] = 0


@form_for(Weights, unfold)
def _nothing_is_folded(agent: Agent[Episode], G: float) -> None:
    return


@kernel
def forget_episode(agent: Agent[Episode], p: Params) -> bool:
    progress = agent.memory.progress[0]
    progress["number"] += 1
    progress["held"] = progress["folded"] = 0
    return False


def new_episode(Q: Floats | Weights, *_: Any) -> Episode:
    if isinstance(Q, Weights):
        room, change = _ROOM_BESIDE_WEIGHTS, np.zeros((0, 0))
    else:  # Room for as many steps as there are pairs keeps a fold's cost per step constant.
        room, change = max(_LEAST_ROOM, Q.size), np.zeros_like(Q)
    steps, counts = np.zeros(room, _VISIT), np.zeros(Q.shape, np.int64)
    return Episode(steps, np.zeros(1, _PROGRESS), counts, counts.copy(), change, change.copy())


def episode_is_sound(episode: Episode, n_states: int, n_actions: int) -> bool:
    steps, room = episode.steps, within(episode.progress["held"], len(episode.steps))
    return room and within(steps["s"], n_states) and within(steps["a"], n_actions)


def episode_status(episode: Episode, p: Params) -> str:
    waiting = episode.progress[0]["held"] + episode.progress[0]["folded"]
    return f"{waiting:,} waiting for the episode's end" if waiting else ""


def needs_episodes(world: World, settings: Settings) -> str | None:
    if world.can_end or settings.max_steps:
        return None
    return f"it learns when an episode ends, and in {world.name} none does; set max-steps"


METHODS = (
    Method(
        "monte-carlo",
        "Monte Carlo",
        "Learns from whole returns, when an episode ends",
        "Sutton & Barto §5.4",
        monte_carlo,
        family="monte-carlo",
        looks_ahead=True,
        settings=("alpha", "visit"),
        defaults=parse_values({"alpha": 0.01}),
        refusal=needs_episodes,
        new_memory=new_episode,
        is_sound=episode_is_sound,
        finish_episode=forget_episode,
        display=Display(
            holds=Holds.EPISODE,
            status=episode_status,
            on_leaving="this episode's steps are dropped",
        ),
    ),
)
