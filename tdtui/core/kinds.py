"""The kinds of value that a setting can hold: how each is typed, shown and nudged."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

from tdtui.core.errors import BadInput, quote, unknown


class Kind(Protocol):
    def parse(self, name: str, text: str) -> Any:
        """Return the value that `text` stands for, or raise BadInput that speaks of `name`."""

    def show(self, value: Any) -> str:
        """Return text that parses to `value`."""

    def nudge(self, value: Any, direction: int) -> Any:
        """Return the next sensible value upwards (+1) or downwards (−1)."""

    def describe(self) -> str:
        """Say what may be typed."""


def as_a_number(kind: Kind, value: Any) -> Any:
    """Return a value as a rule reads it: a word becomes its place among the choices."""
    return kind.words.index(value) if isinstance(kind, Choice) else value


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
    words: str = ""
    """How to describe it, where its ends would not say enough."""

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
        return self.words or f"a {'whole ' if self.whole else ''}number {span}"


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


def split_at_commas(text: str) -> list[str]:
    """Return the items of a list that was typed. A comma within brackets belongs to its item."""
    items, depth = [""], 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if letter == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += letter
    return [item for item in items if item.strip()]
