"""What passes between Python and the compiled loop."""

import sys
from collections.abc import Callable
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.policies import POLICY_NAMES, policy_of
from tdtui.core.rng import low, word
from tdtui.core.schedules import VISITS, Schedule, step_size, value_after
from tdtui.core.settings import Settings
from tdtui.core.types import (
    NO_ACTION,
    Agent,
    Floats,
    Ints,
    Params,
    Policy,
    Records,
    params_class,
    with_alpha,
    with_varying,
)

NEVER = 2**62
BEGINNINGS = 2**62
"""The draws that begin an episode at step t are number BEGINNINGS + t of the run's stream."""

POSITION = np.dtype(
    [
        ("key", "u8"),
        ("step", "i8"),
        ("episode", "i8"),  # The number finished, which is the current one's number from 0.
        ("episode_start", "i8"),
        ("state", "i8"),
        ("action", "i8"),  # Chosen and not yet taken, or NO_ACTION.
        ("reward", "f8"),  # Collected in this episode, or lap, so far.
        ("curve_start", "i8"),  # The step at which the history began.
    ]
)
"""Where a run stands between two steps."""

TAKEN = np.dtype(
    [
        *[(name, "i8") for name in ("episode", "step", "state", "action")],
        ("reward", "f8"),
        *[(name, "i8") for name in ("next_state", "next_action", "terminated", "truncated")],
        ("q_after", "f8"),
    ]
)
"""A step that was taken: a row of the log."""


def new_log(rows: int, raw_size: int) -> Records:
    """Return a log with no step in it yet. It has room for any raw numbers of S and S′."""
    observed = [(name, "f8", (raw_size,)) for name in ("seen", "next_seen")] if raw_size else []
    log = np.zeros(rows, TAKEN.descr + observed)
    log["step"] = -1
    return log


class Status(IntEnum):
    """Why the loop returned."""

    GOING = 0
    """It has gone as far as it was asked to, and can go on."""
    DIVERGED = 1
    SETTLED = 2
    """The method has nothing left to learn."""
    AT_BREAKPOINT = 3
    SIMULATOR_FAILED = 4


class Driver(Enum):
    """Who chooses the actions."""

    AGENT = auto()
    PERSON = auto()
    LEADER = auto()
    """The agent of the first pane, to which this run is yoked."""


class StartedSchedule(NamedTuple):
    """A schedule, and the step and episode at which it was set."""

    schedule: Schedule
    step: int
    episode: int


class LoopSettings(NamedTuple):
    """The settings, in the form that the loop reads."""

    alpha: StartedSchedule
    epsilon: StartedSchedule
    behaviour: int
    target: int
    temperature: float
    max_steps: int
    bound: float
    """A value beyond this has diverged."""
    params: Params
    """α and the two policies in it are blanks, which `params_at` fills."""
    features: Any
    """The data of the agent's features."""


class Stretch(NamedTuple):
    """How far one call goes, and from which step on it fills the log."""

    until_step: int
    until_episode: int
    log_from: int
    given: Records = np.zeros(1, TAKEN)
    """Step t is row t modulo its length. A person gives A and A′; a leader, S too."""


@kernel
def draw_for_reset(key: np.uint64, step: int) -> int:
    """Return the random bits for an episode that begins at this step."""
    return low(word(key, BEGINNINGS + step))


@kernel
def begin_episode(at: Any, reset: Callable[[Any, int], int], data: Any) -> None:
    at["episode_start"], at["reward"], at["action"] = at["step"], 0.0, NO_ACTION
    at["state"] = reset(data, draw_for_reset(at["key"], at["step"]))


@kernel
def apply_mask(
    agent: Agent[Any], forbid: Callable[[Agent[Any], int, int], None], s: int, forbidden: int
) -> None:
    """Take from a state the actions that its mask rules out, which are given as bits."""
    if forbidden:
        for a in range(agent.Q.shape[1]):
            if forbidden >> a & 1:
                forbid(agent, s, a)


@kernel
def params_at(loop_settings: LoopSettings, step: int, episode: int) -> Params:
    """Return the settings with each schedule at its value for this moment."""
    alpha, epsilon = (
        value_at(loop_settings.alpha, step, episode),
        value_at(loop_settings.epsilon, step, episode),
    )
    b = policy_of(loop_settings.behaviour, epsilon, loop_settings.temperature)
    pi = policy_of(loop_settings.target, epsilon, loop_settings.temperature)
    return with_varying(loop_settings.params, alpha, b, pi, loop_settings.params.visit_power)


@kernel
def count_visit(agent: Agent[Any], s: int, a: int, p: Params) -> Params:
    """Count a step's visit, and return the settings for its rule, with the pair's step size."""
    agent.visits[s, a] += 1
    return with_alpha(p, step_size(agent.visits, s, a, p.alpha, p.visit_power))


@kernel
def lend_visits(visits: Ints, s: int, row: int) -> None:
    """Let the row of an observation show the visits of the cell that it is in."""
    for a in range(visits.shape[1]):
        visits[row, a] = visits[s, a]


@kernel
def copy_numbers(source: Floats, target: Floats) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def value_at(timed: StartedSchedule, step: int, episode: int) -> float:
    return value_after(timed.schedule, step - timed.step, episode - timed.episode)


@kernel
def by_hand(p: Params) -> Params:
    """Return `p` for a step whose actions a person chose. Importance ratios take them as random."""
    return with_varying(p, p.alpha, Policy(1.0, 0.0), p.pi, p.visit_power)


@kernel
def without_options(p: Params) -> Params:
    """Return `p` with constant zeros, so that the code for softmax and 1/visits drops out."""
    return with_varying(p, p.alpha, Policy(p.b.epsilon, 0.0), Policy(p.pi.epsilon, 0.0), 0.0)


def loop_settings_for(
    settings: Settings,
    alpha: StartedSchedule,
    epsilon: StartedSchedule,
    bound: float,
    features: Any = None,
) -> LoopSettings:
    target = settings.policy if settings.target == "behaviour" else settings.target
    return LoopSettings(
        alpha=alpha,
        epsilon=epsilon,
        behaviour=POLICY_NAMES.index(settings.policy),
        target=POLICY_NAMES.index(target),
        temperature=settings.temperature,
        max_steps=settings.max_steps or NEVER,
        bound=bound,
        params=params_for(settings),
        features=features,
    )


def params_for(settings: Settings) -> Params:
    """Return the settings as a rule reads them, but for those that follow a schedule."""
    values = {setting.attribute: settings[name] for name, setting in settings.declarations.items()}
    values |= {
        "alpha": 0.0,
        "b": Policy(0.0),
        "pi": Policy(0.0),
        "visit_power": settings.alpha.start if settings.alpha.kind == VISITS else 0.0,
        "replacing": settings.trace == "replacing",
        # A trace that has faded to exactly 0 must go even when nothing else is cut off.
        "trace_cutoff": max(settings.trace_cutoff, sys.float_info.min),
        "off_policy": settings.target != "behaviour",
        "first_visit": settings.visit == "first",
        "synchronous": settings.backups == "synchronous",
    }
    kind = params_class(tuple(setting.attribute for setting, _ in settings.own))
    return kind(**{name: values[name] for name in kind._fields})
