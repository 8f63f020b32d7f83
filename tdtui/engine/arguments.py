"""What passes between Python and the compiled loop."""

import sys
from collections.abc import Callable, Mapping
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.kinds import as_a_number
from tdtui.core.policies import POLICY_NAMES, policy_of
from tdtui.core.rng import low, word
from tdtui.core.schedules import (
    Timetable,
    at_this_moment,
    is_in_range,
    kept_in_range,
    per_visit_of,
    step_size,
    value_at,
)
from tdtui.core.settings import SCHEDULED, SETTINGS, Settings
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
    OUT_OF_RANGE = 5
    """A schedule has left its range. The last step was taken with that end of the range."""


class Driver(Enum):
    """Who chooses the actions."""

    AGENT = auto()
    PERSON = auto()
    LEADER = auto()
    """The agent of the first pane, to which this run is yoked."""


class LoopSettings(NamedTuple):
    """The settings, in the form that the loop reads."""

    alpha: Timetable
    epsilon: Timetable
    temperature: Timetable
    behaviour: int
    target: int
    max_steps: int
    bound: float
    """A value beyond this has diverged."""
    params: Params
    """As they stand where none of those three varies."""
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
    return checked_params_at(loop_settings, step, episode)[0]


@kernel
def checked_params_at(loop_settings: LoopSettings, step: int, episode: int) -> tuple[Params, bool]:
    """Also say whether each schedule is in its range. One that is not is held at that end of it."""
    alpha, alpha_fits = _scheduled(loop_settings.alpha, step, episode)
    epsilon, epsilon_fits = _scheduled(loop_settings.epsilon, step, episode)
    temperature, temperature_fits = _scheduled(loop_settings.temperature, step, episode)
    b = policy_of(loop_settings.behaviour, epsilon, temperature)
    pi = policy_of(loop_settings.target, epsilon, temperature)
    p, since = loop_settings.params, loop_settings.alpha
    per_visit = at_this_moment(p.per_visit, step - since.step, episode - since.episode)
    all_fit = alpha_fits and epsilon_fits and temperature_fits
    return with_varying(p, alpha, b, pi, per_visit), all_fit


@kernel
def _constant_params(loop_settings: LoopSettings, step: int, episode: int) -> tuple[Params, bool]:
    return loop_settings.params, True


def params_kernel(settings: Settings) -> Callable[[LoopSettings, int, int], tuple[Params, bool]]:
    """Return `checked_params_at` or, where nothing varies, one that has no formulas to compile."""
    is_constant = all(settings[name].is_constant for name in SCHEDULED)
    return _constant_params if is_constant else checked_params_at


@kernel
def _scheduled(timetable: Timetable, step: int, episode: int) -> tuple[float, bool]:
    value = value_at(timetable, step, episode)
    return kept_in_range(timetable, value), is_in_range(timetable, value)


@kernel
def count_visit(agent: Agent[Any], s: int, a: int, p: Params) -> Params:
    """Count a step's visit, and return the settings for its rule, with the pair's step size."""
    agent.visits[s, a] += 1
    return with_alpha(p, step_size(agent.visits, s, a, p.alpha, p.per_visit))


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
def by_hand(p: Params) -> Params:
    """Return `p` for a step whose actions a person chose. Importance ratios take them as random."""
    return with_varying(p, p.alpha, Policy(1.0, 0.0), p.pi, p.per_visit)


@kernel
def without_softmax(p: Params) -> Params:
    """Return `p` with temperatures that are constant zeros, so that the code for them drops out."""
    b, pi = Policy(p.b.epsilon, 0.0), Policy(p.pi.epsilon, 0.0)
    return with_varying(p, p.alpha, b, pi, p.per_visit)


def loop_settings_for(
    settings: Settings,
    bound: float,
    features: Any = None,
    since: Mapping[str, tuple[int, int]] | None = None,
) -> LoopSettings:
    """`since` has the step and episode at which each schedule was set, if not at the start."""

    def timetable(name: str) -> Timetable:
        began = (since or {}).get(name, (0, 0))
        return Timetable(settings[name].program, *settings.range_of(name), *began)

    target = settings.policy if settings.target == "behaviour" else settings.target
    loop_settings = LoopSettings(
        alpha=timetable("alpha"),
        epsilon=timetable("epsilon"),
        temperature=timetable("temperature"),
        behaviour=POLICY_NAMES.index(settings.policy),
        target=POLICY_NAMES.index(target),
        max_steps=settings.max_steps or NEVER,
        bound=bound,
        params=params_for(settings),
        features=features,
    )
    return loop_settings._replace(params=params_at(loop_settings, NEVER, NEVER))


def params_for(settings: Settings) -> Params:
    """Return the settings as a rule reads them, but for those that follow a schedule."""
    values = {setting.attribute: settings[name] for name, setting in SETTINGS.items()}
    values |= {
        setting.attribute: as_a_number(setting.kind, value) for setting, value in settings.own
    }
    values |= {
        "alpha": 0.0,
        "b": Policy(0.0),
        "pi": Policy(0.0),
        "per_visit": per_visit_of(settings.alpha),
        "epsilon": 0.0,
        "replacing": settings.trace == "replacing",
        # A trace that has faded to exactly 0 must go even when nothing else is cut off.
        "trace_cutoff": max(settings.trace_cutoff, sys.float_info.min),
        "off_policy": settings.target != "behaviour",
        "first_visit": settings.visit == "first",
        "synchronous": settings.backups == "synchronous",
    }
    kind = params_class(tuple(setting.attribute for setting, _ in settings.own))
    return kind(**{name: values[name] for name in kind._fields})
