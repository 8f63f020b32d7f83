"""Where the ticks of a plot go: at round numbers, on whole rows, and clear of each other."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from rich.cells import cell_len

from tdtui.core.numbers import abbreviated, precise

_SPILL = 0.375
"""The dots of a row reach this far above and below its middle, in rows."""
_COLUMNS_A_TICK = 11
_GAP = 2
_FEW_ROWS = 4


class Rows(NamedTuple):
    """An upright axis. Its ticks lie in the middles of rows, which count from the top."""

    top: float
    """The value in the middle of the first row."""
    per_row: float
    labels: Mapping[int, str]


def round_steps(least: float, digits: Sequence[float] = (1, 2, 5)) -> Iterator[float]:
    """Yield these digits times the powers of ten, from `least` upwards."""
    for power in count(math.floor(math.log10(least))):
        for digit in digits:
            if (step := float(f"{digit}e{power}")) >= least * (1 - 1e-9):
                yield step


def round_range(low: float, high: float) -> tuple[float, float]:
    """Widen a range to round ends. They are coarse, so that a plot of a live run keeps still."""
    if high - low <= 1e-9 * abs(high) + 1e-12:
        low, high = (low, 0.0) if low < -1e-12 else (0.0, high if high > 1e-12 else 1.0)
    step = next(round_steps((high - low) / 6))
    return math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step


@lru_cache(maxsize=64)
def rows_for(low: float, high: float, height: int) -> Rows:
    """Return the axis that spends the most of two or more rows on a range."""
    choices = [_from_end_to_end(*round_range(low, high), height)] if height <= _FEW_ROWS else []
    for step in round_steps((high - low) / height / 2, (1, 2, 2.5, 5)):
        for rows_a_tick in range(1, height):
            rows = _laid_out(low, high, height, step, rows_a_tick)
            if rows:
                choices.append(rows)
        if step > 4 * (high - low):
            break
    wanted = min(max(2.0, height / 2.2), 6.0)

    def merit(rows: Rows) -> float:
        used, ticks = (high - low) / rows.per_row / height, len(rows.labels)
        digits = max(map(len, rows.labels.values()))
        return used - 0.45 * abs(math.log(ticks / wanted)) - (ticks < 2) - 0.06 * digits

    return max(choices, key=merit)


def _from_end_to_end(low: float, high: float, height: int) -> Rows:
    """Return the axis whose only ticks are the ends of the range. It suits very few rows."""
    step = 10.0 ** math.floor(math.log10(high - low) + 1e-9)
    if any(abs(end / step - round(end / step)) > 1e-6 for end in (low, high)):
        step /= 10
    top, bottom = (tick_label(end, step, max(-low, high)) for end in (high, low))
    return Rows(high, (high - low) / (height - 1), {0: top, height - 1: bottom})


def _laid_out(low: float, high: float, height: int, step: float, rows_a_tick: int) -> Rows | None:
    """Return the axis with these ticks, if the range fits. Rows are counted from the value 0."""
    per_row = step / rows_a_tick
    bottom, top = math.floor(low / per_row + _SPILL), math.ceil(high / per_row - _SPILL)
    spare = height - 1 - (top - bottom)
    if spare < 0:
        return None

    def ticks_below(first: int) -> list[int]:
        return [row for row in range(height) if (first - row) % rows_a_tick == 0]

    def merit(first: int) -> tuple[bool, int, float]:
        crosses_zero = (high <= 0 < first) or (first - height + 1 < 0 <= low)
        return not crosses_zero, len(ticks_below(first)), -abs(first - top - spare / 2)

    top = max(range(top, top + spare + 1), key=merit)
    values = {row: (top - row) // rows_a_tick * step for row in ticks_below(top)}
    largest = max(map(abs, values.values()), default=0)
    labels = {row: tick_label(value, step, largest) for row, value in values.items()}
    return Rows(top * per_row, per_row, labels) if labels else None


def tick_label(value: float, step: float, largest: float) -> str:
    """Return a multiple of `step` as all the ticks up to `largest` are written."""
    if value == 0:
        return "0"
    if 10_000 <= largest < min(1e15, 40 * step):  # Three digits then tell the ticks apart.
        text = abbreviated(abs(value))
    elif step >= 1e-4 and largest < 1e15:
        places = len(f"{step:.6f}".rstrip("0").partition(".")[2])
        text = f"{abs(value):.{places}f}"
    else:
        text = precise(abs(value), 8)
    return f"−{text}" if value < 0 else text


def round_ticks(first: float, last: float, width: int, counted: bool) -> dict[float, str]:
    """Return round places between two ends, as many as suit so many columns."""
    least = (last - first) / min(max(4, width // _COLUMNS_A_TICK), 10)
    return _multiples(first, last, next(round_steps(max(least, 1) if counted else least)))


def ticks_within(first: float, last: float, most: int) -> dict[float, str]:
    """Return round places between two ends: up to about `most`, but at least two."""
    return _multiples(first, last, next(round_steps((last - first) / max(most, 5))))


def _multiples(first: float, last: float, step: float) -> dict[float, str]:
    multiples = range(math.ceil(first / step - 1e-9), math.floor(last / step + 1e-9) + 1)
    return {n * step: tick_label(n * step, step, last) for n in multiples}


def powers_of_ten(first: float, last: float) -> dict[float, str]:
    powers = range(math.ceil(math.log10(first)), math.floor(math.log10(last)) + 1)
    return {10.0**power: abbreviated(10**power) for power in powers}


def spaced(labels: Mapping[int, str], width: int, name: str) -> dict[int, str]:
    """Centre labels on their columns, and return them by the column at which each starts.

    They are thinned evenly until none touches another. `name` follows the last or the first.
    """
    placed = [
        (max(0, min(column - cell_len(label) // 2, width - cell_len(label))), label)
        for column, label in sorted(labels.items())
    ]
    for every in range(1, len(placed) + 1):
        kept = placed[::-every][::-1]
        ends = [-_GAP, *(start + cell_len(label) for start, label in kept)]
        if all(start >= end + _GAP for (start, _), end in zip(kept, ends, strict=False)):
            return _named(dict(kept), width, name)
    return {}


def _named(labels: dict[int, str], width: int, name: str) -> dict[int, str]:
    starts = [*labels, width + _GAP]
    for start, following in ((starts[-2], starts[-1]), (starts[0], starts[1])):
        label = f"{labels[start]} {name}".rstrip()
        if start + cell_len(label) + _GAP <= following:
            return labels | {start: label}
    return labels
