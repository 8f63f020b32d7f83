"""The kinds of value that a setting can hold: how each is typed, shown and nudged."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.schedules import CONSTANT, EXPONENTIAL, LINEAR, VISITS, Schedule, constant

_RAMPS = {"linear": LINEAR, "exponential": EXPONENTIAL}


class Kind(Protocol):
    def parse(self, name: str, text: str) -> Any:
        """Return the value that `text` stands for, or raise BadInput that speaks of `name`."""

    def show(self, value: Any) -> str:
        """Return text that parses to `value`."""

    def nudge(self, value: Any, direction: int) -> Any:
        """Return the next sensible value upwards (+1) or downwards (−1)."""

    def describe(self) -> str:
        """Say what may be typed."""


def show_number(value: float) -> str:
    """Return the shortest exact text: 0.1, 100 or 2/3."""
    if float(short := f"{value:g}") == value:
        return short
    fraction = Fraction(value).limit_denominator(99)
    return str(fraction) if float(fraction) == value else repr(value)


@dataclass(frozen=True)
class Number:
    """A number from `low` to `high`. Nudging climbs `ladder`, or counts by ones without one."""

    low: float
    high: float
    ladder: tuple[float, ...] = ()
    whole: bool = False
    above_low: bool = False

    def parse(self, name: str, text: str) -> float:
        top, slash, bottom = text.replace("−", "-").partition("/")
        try:
            value = float(top) / float(bottom) if slash else float(top)
        except (ValueError, ZeroDivisionError):
            value = math.nan
        too_low = value <= self.low if self.above_low else value < self.low
        if too_low or not value <= self.high or (self.whole and not value.is_integer()):
            raise BadInput(f"{name} must be {self.describe()}, not {quote(text)}")
        return int(value) if self.whole else value + 0.0  # Adding 0 turns −0 into 0.

    def show(self, value: float) -> str:
        return str(value) if self.whole else show_number(value)

    def nudge(self, value: float, direction: int) -> float:
        if not self.ladder:
            return min(max(value + direction, self.low), self.high)
        rungs = [rung for rung in self.ladder if (rung - value) * direction > 1e-12]
        nudged = rungs[::direction][0] if rungs else value
        return int(nudged) if self.whole else float(nudged)

    def describe(self) -> str:
        low, high = (f"{end:,}" if self.whole else f"{end:g}" for end in (self.low, self.high))
        span = f"above {low} and at most {high}" if self.above_low else f"from {low} to {high}"
        return f"a {'whole ' if self.whole else ''}number {span}"


COUNT = Number(1, 10**15, whole=True)


@dataclass(frozen=True)
class Choice:
    """One of a few words."""

    words: tuple[str, ...]
    rare: tuple[str, ...] = ()
    """Words that few worlds allow, which nudging passes over."""

    def parse(self, name: str, text: str) -> str:
        word = text.strip().lower().replace("_", "-").replace("behavior", "behaviour")
        if word not in self.words + self.rare:
            raise unknown(name, text, self.words)
        return word

    def show(self, value: str) -> str:
        return value

    def nudge(self, value: str, direction: int) -> str:
        if value in self.rare:
            return self.words[0]
        return self.words[(self.words.index(value) + direction) % len(self.words)]

    def describe(self) -> str:
        *words, last = self.words + self.rare
        return f"{', '.join(words)} or {last}"


@dataclass(frozen=True)
class Scheduled:
    """A number, which stays constant, or a schedule asked for by name."""

    number: Number
    by_visits: bool = False

    def parse(self, name: str, text: str) -> Schedule:
        shape, *parts = text.strip().lower().split(":")
        if self.by_visits and shape in ("visits", "1/visits", "1/n") and len(parts) <= 1:
            power = Number(0, 1, above_low=True).parse("the power of 1/visits", [*parts, "1"][0])
            return Schedule(VISITS, power)
        if shape in _RAMPS and len(parts) == 3:
            return self._parse_ramp(name, _RAMPS[shape], *parts)
        if parts or shape in _RAMPS:
            raise BadInput(f"{name} must be {self.describe()}, not {quote(text)}")
        return constant(self.number.parse(name, text))

    def _parse_ramp(self, name: str, kind: int, first: str, last: str, length: str) -> Schedule:
        start, end = self.number.parse(name, first), self.number.parse(name, last)
        if kind == EXPONENTIAL and 0 in (start, end):
            raise BadInput(f"an exponential {name} cannot start or end at 0; use linear")
        count = length.removesuffix("steps").removesuffix("episodes")
        duration = int(COUNT.parse("the length of a schedule", count))
        return Schedule(kind, start, end, duration, length.endswith("steps"))

    def show(self, value: Schedule) -> str:
        start = show_number(value.start)
        if value.kind == CONSTANT:
            return start
        if value.kind == VISITS:
            return f"visits:{start}"
        shape = "linear" if value.kind == LINEAR else "exponential"
        unit = "steps" if value.by_step else ""
        return f"{shape}:{start}:{show_number(value.end)}:{value.length}{unit}"

    def nudge(self, value: Schedule, direction: int) -> Schedule:
        """Move a constant, the power of 1/visits, or the value at which a ramp ends."""
        if value.kind in (CONSTANT, VISITS):
            value = value._replace(start=self.number.nudge(value.start, direction))
            return value if value.start or value.kind == CONSTANT else constant(1.0)
        end = self.number.nudge(value.end, direction)
        return value._replace(end=end) if end or value.kind == LINEAR else value

    def describe(self) -> str:
        schedules = "linear:FROM:TO:N or exponential:FROM:TO:N (N episodes, or Nsteps)"
        if self.by_visits:
            schedules = f"visits:POWER, {schedules}"
        return f"{self.number.describe()}, {schedules}"
