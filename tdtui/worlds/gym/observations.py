"""Numbering a Gymnasium environment's observations, so that a table can hold their values."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text import TaxiEnv

from tdtui.core.errors import BadInput, quote
from tdtui.core.kinds import Number
from tdtui.worlds.binning import Binning
from tdtui.worlds.gym.protocol import ApiSlip, shown
from tdtui.worlds.gym.trial import TrialStep, acting_observations
from tdtui.worlds.live import Interface
from tdtui.worlds.numbering import (
    MOST_RAW_NUMBERS,
    MOST_WHOLE_NUMBERS,
    Axis,
    Numbering,
    counted_axis,
    n_states_of,
)

_MOST_PAIRS = 2_000_000
_MOST_ACTIONS = 62
_MOST_MET = 100_000
_USUAL_BINS = {1: 40, 2: 12, 3: 10, 4: 6, 5: 4, 6: 4, 7: 3, 8: 3}
_MOST_BINNED = 16
"""So many numbers get two bins each unasked. A table of more would never be filled."""
_BINNED_FOR_A_NETWORK = 8
"""Of more, only the first few get bins, which then serve the heatmap alone."""
_FEW_VALUES = 100
_UNBOUNDED = 1e6
_BINS = Number(1, 10_000, whole=True)


def interface_of(env: gym.Env[Any, Any]) -> Interface:
    """Return how to talk to an environment, or raise BadInput if its spaces are of no use."""
    for name in ("action_space", "observation_space"):
        if not isinstance(getattr(env, name, None), spaces.Space):
            raise ApiSlip(f"it has no {name} from gymnasium.spaces, such as Discrete(4)")
    actions, space = env.action_space, env.observation_space
    if not isinstance(actions, spaces.Discrete):
        kind = "continuous" if isinstance(actions, spaces.Box) else f"a {type(actions).__name__}"
        raise BadInput(f"its actions are {kind}, and these methods need a Discrete few")
    if actions.n > _MOST_ACTIONS:
        raise BadInput(f"it has {actions.n:,} actions; the limit is {_MOST_ACTIONS}")
    count, list_numbers = len(axes_of(space)), _flattener(space)

    def flatten(observation: Any) -> Sequence[float]:
        try:
            numbers = list_numbers(observation)
        except (TypeError, ValueError, LookupError):
            raise interface.outside_its_space(observation) from None
        if len(numbers) != count:
            raise interface.outside_its_space(observation)
        return numbers

    interface = Interface(
        first_action=int(actions.start),
        n_actions=int(actions.n),
        # Taxi's mask marks the moves that change the state. The others are legal all the same.
        heeds_masks=not isinstance(env.unwrapped, TaxiEnv),
        flatten=flatten,
        space=shown(space),
    )
    return interface


def axes_of(space: spaces.Space[Any]) -> list[Axis]:
    """Return an axis for each number in an observation. Those of a Box have no bins yet."""
    axes = list(_axes_of(space))
    if not 0 < len(axes) <= MOST_WHOLE_NUMBERS:
        raise _too_many_numbers(len(axes))
    if len(axes) == 1:
        return [axes[0]._replace(name="state")]
    return [axis._replace(name=f"obs {i}") for i, axis in enumerate(axes)]


def numbering_for(
    axes: Sequence[Axis], interface: Interface, binning: Binning, trial: Sequence[TrialStep]
) -> Numbering:
    """Return a numbering that tells an environment's states apart, or raise BadInput."""
    seen = [step.after.numbers for step in trial]
    axes, leaves_out = with_bins(axes, binning, seen)
    whole = bool(seen) and all(number % 1 == 0 for numbers in seen for number in numbers)
    room = min(_MOST_MET, _MOST_PAIRS // interface.n_actions)

    def fits(axes: Sequence[Axis]) -> bool:
        return n_states_of(axes) * interface.n_actions <= _MOST_PAIRS

    may_meet = whole and not (binning.asks_to_cut_up and any(axis.binned for axis in axes))
    as_met = may_meet and (leaves_out or not fits(axes) or _merges_few_values(axes, seen))
    numbering = Numbering(axes, met={}, room=room) if as_met else Numbering(axes)
    with_mask = _masks_vary(numbering.afresh(), trial)
    if with_mask:
        axes += [counted_axis(f"may {action}", 2) for action in range(interface.n_actions)]
    if as_met or (may_meet and not fits(axes)):
        return Numbering(axes, with_mask, met={}, room=room)
    if len(axes) > MOST_RAW_NUMBERS:
        raise _too_many_numbers(len(axes))
    if not fits(axes):
        remedy = "; try fewer --bins" if any(axis.binned for axis in axes) else ""
        pairs = n_states_of(axes) * interface.n_actions
        raise BadInput(
            f"it has {pairs:,} pairs of state and action; the limit is {_MOST_PAIRS:,}{remedy}"
        )
    return Numbering(axes, with_mask, leaves_out)


def _too_many_numbers(count: int) -> BadInput:
    limits = f"1 to {MOST_RAW_NUMBERS}, or {MOST_WHOLE_NUMBERS:,} if they are whole"
    return BadInput(f"it observes {count:,} numbers; there may be {limits}")


def _merges_few_values(axes: Sequence[Axis], seen: Sequence[Sequence[float]]) -> bool:
    """Whether bins would lump together numbers that have few values, as in too wide a Box."""
    for axis, values in zip(axes, map(np.unique, np.transpose(seen)), strict=True):
        if axis.binned and np.ptp(values) < _FEW_VALUES:
            bins = {Numbering([axis]).read([value])[0] for value in values.tolist()}
            if len(bins) < len(values):
                return True
    return False


def _masks_vary(numbering: Numbering, trial: Sequence[TrialStep]) -> bool:
    """Whether one state was seen with two action masks."""
    masks: dict[int, int] = {}
    for numbers, forbidden in acting_observations(trial):
        try:
            state, _ = numbering.read(numbers)
        except (ValueError, OverflowError):  # A run that meets this observation will name it.
            continue
        if masks.setdefault(state, forbidden) != forbidden:
            return True
    return False


def _axes_of(space: spaces.Space[Any]) -> Iterator[Axis]:
    def counted(start: Any, size: Any) -> Axis:
        return counted_axis("", int(size), int(start))

    if isinstance(space, spaces.Box) and math.prod(space.shape) > MOST_WHOLE_NUMBERS:
        raise _too_many_numbers(math.prod(space.shape))
    if isinstance(space, spaces.Discrete):
        yield counted(space.start, space.n)
    elif isinstance(space, spaces.MultiDiscrete):
        yield from map(counted, space.start.flat, space.nvec.flat)
    elif isinstance(space, spaces.MultiBinary):
        yield from [counted(0, 2)] * math.prod(space.shape)
    elif isinstance(space, spaces.Box):
        for low, high in zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True):
            few = isinstance(low, int) and high - low < _FEW_VALUES
            yield counted(low, high - low + 1) if few else Axis("", 0, low, high, True)
    elif isinstance(space, spaces.Tuple | spaces.Dict):
        for part in space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces:
            yield from _axes_of(part)
    else:
        raise BadInput(f"its observations are a {type(space).__name__}, which cannot be numbered")


def _flattener(space: spaces.Space[Any]) -> Callable[[Any], Sequence[float]]:
    """Return a function that lists an observation's numbers, in the order of its axes."""
    if isinstance(space, spaces.Discrete):
        return _one_number
    if not isinstance(space, spaces.Tuple | spaces.Dict):
        return _all_numbers
    keys = list(space.spaces) if isinstance(space, spaces.Dict) else range(len(space.spaces))
    parts = [(key, _flattener(space[key])) for key in keys]  # type: ignore[index]
    return lambda observation: [x for key, flat in parts for x in flat(observation[key])]


def _one_number(observation: Any) -> Sequence[float]:
    if isinstance(observation, (int, np.integer)):
        return (int(observation),)
    if np.ndim(observation):
        raise TypeError(observation)
    return (float(observation),)


def _all_numbers(observation: Any) -> Sequence[float]:
    array = np.asarray(observation)
    if array.dtype.kind not in "iuf":
        array = array.astype(float)
    numbers: list[float] = array.ravel().tolist()
    return numbers


def with_bins(
    axes: Sequence[Axis], binning: Binning, seen: Sequence[Sequence[float]]
) -> tuple[list[Axis], bool]:
    """Give bins to the axes that need them, and say whether some got only one for want of room.

    What was `seen` shows how far an unbounded number goes.
    """
    axes, places = list(axes), [i for i, axis in enumerate(axes) if axis.binned]
    if not places and (binning.bins or binning.ranges):
        raise BadInput("--bins and --ranges are for observations in a Box")
    for i, text in zip(places, _each(binning.ranges, len(places), "ranges"), strict=False):
        first, colon, last = text.partition(":")
        ends = [
            Number(-1e30, 1e30).parse("a range's end", end)
            for end in (first, last)[: 2 * bool(colon)]
        ]
        if not (ends and ends[0] < ends[1]):
            raise BadInput(f"a range is LOW:HIGH, such as -1:1, not {quote(text)}")
        axes[i] = axes[i]._replace(low=ends[0], high=ends[1])
    for i, text in zip(places, _each(binning.bins, len(places), "bins"), strict=False):
        axes[i] = axes[i]._replace(size=int(_BINS.parse("a number of bins", text)))
    leaves_out = len(places) > _MOST_BINNED and binning.bins is None
    with_two_bins = _BINNED_FOR_A_NETWORK if leaves_out else _MOST_BINNED
    for turn, i in enumerate(places):
        usual = _USUAL_BINS.get(len(places), 2 if turn < with_two_bins else 1)
        size, low, high = axes[i].size, axes[i].low, axes[i].high
        if not 0 < high - low < _UNBOUNDED and not binning.ranges:
            values = np.nan_to_num(np.array([numbers[i] for numbers in seen], float))
            least, most = np.quantile(values, [0.01, 0.99]).clip(-1e30, 1e30).tolist()
            margin = (most - least) / 4 or max(1.0, abs(most))
            low, high = (float(f"{end:.3g}") for end in (least - margin, most + margin))
            high = max(high, low + margin)
        axes[i] = axes[i]._replace(size=size or usual, low=low, high=high)
    return axes, leaves_out


def _each(text: str | None, count: int, name: str) -> list[str]:
    entries = [] if text is None else [entry.strip() for entry in text.split(",")]
    if len(entries) not in (0, 1, count):
        raise BadInput(f"--{name} needs one entry, or {count}: one for each number in the Box")
    return entries * count if len(entries) == 1 else entries
