"""Numbering a Gymnasium environment's observations, so that a table can hold their values."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tdtui.core.errors import BadInput, quote
from tdtui.core.kinds import Number
from tdtui.worlds.live import Axis, Reading

MOST_PAIRS = 2_000_000
_MOST_AXES = 128
_USUAL_BINS = {1: 40, 2: 12, 3: 10, 4: 6, 5: 4, 6: 4, 7: 3, 8: 3}
_MOST_BINNED = 12
_MOST_WHOLE_VALUES = 100
_UNBOUNDED = 1e6
_BINS = Number(1, 10_000, whole=True)


class Binning(NamedTuple):
    """As typed: `20` or `20,12`, and `-1:1,-2:2`. One entry stands for all of a Box's numbers."""

    bins: str | None = None
    ranges: str | None = None


def axes_of(space: spaces.Space[Any]) -> list[Axis]:
    """Return an axis for each number in an observation. Those of a Box have no bins yet."""
    if isinstance(space, spaces.Box) and math.prod(space.shape) > _MOST_AXES:
        raise BadInput(f"it observes {math.prod(space.shape):,} numbers; the limit is {_MOST_AXES}")
    axes = list(_axes_of(space))
    if not 0 < len(axes) <= _MOST_AXES:
        raise BadInput(f"it observes {len(axes):,} numbers; there may be 1 to {_MOST_AXES}")
    return [
        axis._replace(name=f"obs {i}" if len(axes) > 1 else "state") for i, axis in enumerate(axes)
    ]


def _axes_of(space: spaces.Space[Any]) -> Iterator[Axis]:
    def counted(start: Any, size: Any) -> Axis:
        return Axis("", int(size), float(start), float(start) + float(size), False)

    if isinstance(space, spaces.Discrete):
        yield counted(space.start, space.n)
    elif isinstance(space, spaces.MultiDiscrete):
        yield from map(counted, space.start.flat, space.nvec.flat)
    elif isinstance(space, spaces.MultiBinary):
        yield from [counted(0, 2)] * math.prod(space.shape)
    elif isinstance(space, spaces.Box):
        for low, high in zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True):
            few = isinstance(low, int) and high - low < _MOST_WHOLE_VALUES
            yield counted(low, high - low + 1) if few else Axis("", 0, low, high, True)
    elif isinstance(space, spaces.Tuple | spaces.Dict):
        for part in space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces:
            yield from _axes_of(part)
    else:
        raise BadInput(f"its observations are a {type(space).__name__}, which cannot be numbered")


def flattener(space: spaces.Space[Any]) -> Callable[[Any], Sequence[float]]:
    """Return a function that lists an observation's numbers, in the order of its axes."""
    if isinstance(space, spaces.Discrete):
        return lambda observation: (observation,)
    if not isinstance(space, spaces.Tuple | spaces.Dict):
        return lambda observation: np.asarray(observation).ravel().tolist()
    keys = list(space.spaces) if isinstance(space, spaces.Dict) else range(len(space.spaces))
    parts = [(key, flattener(space[key])) for key in keys]  # type: ignore[index]
    return lambda observation: [x for key, flat in parts for x in flat(observation[key])]


def binned(
    axes: Sequence[Axis], binning: Binning, sample: Callable[[], Sequence[Sequence[float]]]
) -> list[Axis]:
    """Give bins to the axes that need them. `sample` shows how far an unbounded one goes."""
    axes, places = list(axes), [i for i, axis in enumerate(axes) if axis.binned]
    if not places and any(binning):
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
    seen = None
    for turn, i in enumerate(places):
        usual = _USUAL_BINS.get(len(places), 2 if turn < _MOST_BINNED else 1)
        size, low, high = axes[i].size, axes[i].low, axes[i].high
        if not 0 < high - low < _UNBOUNDED and not binning.ranges:
            seen = np.nan_to_num(np.array(sample(), float)) if seen is None else seen
            least, most = np.quantile(seen[:, i], [0.01, 0.99]).clip(-1e30, 1e30).tolist()
            margin = (most - least) / 4 or max(1.0, abs(most))
            low, high = (float(f"{end:.3g}") for end in (least - margin, most + margin))
            high = max(high, low + margin)
        axes[i] = axes[i]._replace(size=size or usual, low=low, high=high)
    return axes


def reader(space: spaces.Space[Any], axes: Sequence[Axis]) -> Callable[[Any], Reading]:
    """Return a function from an observation to its state and, if any is binned, its numbers.

    The last axis counts fastest. The numbers are scaled so that each range is −1 to 1.
    """
    if isinstance(space, spaces.Discrete):
        first, count = int(space.start), int(space.n)

        def read_number(observation: Any) -> Reading:
            if not 0 <= (state := int(observation) - first) < count:
                raise ValueError(f"the observation {observation!r} is outside {space}")
            return state, ()

        return read_number
    flat, raw = flattener(space), any(axis.binned for axis in axes)
    plans = [(a.size, a.low, 1 / (a.high - a.low), a.binned) for a in axes]

    def read(observation: Any) -> Reading:
        state, scaled = 0, []
        for x, (size, low, per_span, is_binned) in zip(flat(observation), plans, strict=True):
            share = (x - low) * per_span
            place = int(share * size if is_binned else x - low)
            if not 0 <= place < size:
                if not is_binned:
                    raise ValueError(f"the observation {observation!r} is outside {space}")
                place = 0 if place < 0 else size - 1
            state = state * size + place
            scaled.append(2 * share - 1)
        return state, scaled if raw else ()

    return read


def _each(text: str | None, count: int, name: str) -> list[str]:
    entries = [] if text is None else [entry.strip() for entry in text.split(",")]
    if len(entries) not in (0, 1, count):
        raise BadInput(f"--{name} needs one entry, or {count}: one for each number in the Box")
    return entries * count if len(entries) == 1 else entries
