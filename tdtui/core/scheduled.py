"""The kind of setting that may follow a schedule: how one is typed, checked, shown and nudged."""

import math
import re
from dataclasses import dataclass
from itertools import product

from tdtui.core.errors import BadInput, quote
from tdtui.core.formulas import parse_formula
from tdtui.core.kinds import COUNT, Number, show_number
from tdtui.core.schedules import EXPONENTIAL, LINEAR, Schedule, constant, one_over_visits, ramp

_RAMPS = {"linear": LINEAR, "exponential": EXPONENTIAL}
_PLAIN_NUMBER = re.compile(r"[-−+]?([\d.]*(e[-−+]?\d+)?( */ *[\d.]+)?|nan|inf|infinity)")
_POWER = Number(0, 1, above_low=True)
_SOME_COUNTS = (1, 2, 3, 5, *(10**power for power in range(1, 10)))


@dataclass(frozen=True)
class Scheduled:
    """A number, which stays constant; a formula; or a name that is short for one."""

    number: Number
    by_visits: bool = False

    def parse(self, name: str, text: str) -> Schedule:
        typed = text.strip().lower()
        shape, *parts = typed.split(":")
        if self.by_visits and shape in ("visits", "1/visits", "1/n") and len(parts) <= 1:
            return one_over_visits(
                _POWER.parse("the power of 1/visits", parts[0]) if parts else 1.0
            )
        if shape in _RAMPS and len(parts) == 3:
            return self._parse_ramp(name, _RAMPS[shape], *parts)
        # A function or an array that is given from Python arrives as its text.
        if parts or shape in _RAMPS or typed.startswith(("<", "[")):
            raise BadInput(f"{name} must be {self.describe()}, not {quote(text)}")
        if _PLAIN_NUMBER.fullmatch(typed):
            return constant(self.number.parse(name, text))
        try:
            return self._checked(parse_formula(text))
        except BadInput as error:
            raise BadInput(f"{name} cannot be {quote(text)}: {error}") from None

    def _parse_ramp(self, name: str, shape: int, first: str, last: str, length: str) -> Schedule:
        start, end = self.number.parse(name, first), self.number.parse(name, last)
        if shape == EXPONENTIAL and 0 in (start, end):
            raise BadInput(f"an exponential {name} cannot start or end at 0; use linear")
        count = length.removesuffix("steps").removesuffix("episodes")
        duration = int(COUNT.parse("the length of a schedule", count))
        return ramp(shape, start, end, duration, length.endswith("steps"))

    def _checked(self, schedule: Schedule) -> Schedule:
        """A run may end before its formula leaves the range, so the loop watches for that."""
        if schedule.by_visits and not self.by_visits:
            raise BadInput("only alpha can follow visits")
        if schedule.by_visits:
            _check_far_ahead(schedule)
        elif not self.number.low <= schedule.start <= self.number.high:
            start = show_value(schedule.start)
            raise BadInput(f"it starts at {start}, and must be {self.number.describe()}")
        return constant(schedule.start) if schedule.is_constant else schedule

    def show(self, value: Schedule) -> str:
        if value.text:
            return value.text
        if value.is_constant:
            return show_number(value.start)
        if value.by_visits:
            return f"visits:{show_number(_power_of(value))}"
        shape, start, end, length = value.instructions[-1]
        name, unit = (
            "linear" if shape == LINEAR else "exponential",
            "steps" if value.by_step else "",
        )
        return f"{name}:{show_number(start)}:{show_number(end)}:{length:.0f}{unit}"

    def nudge(self, value: Schedule, direction: int) -> Schedule:
        """Move a constant, the power of 1/visits, or a ramp's end. A formula has to be typed."""
        if value.text:
            return value
        if value.is_constant:
            return constant(self.number.nudge(value.start, direction))
        if value.by_visits:
            power = self.number.nudge(_power_of(value), direction)
            return one_over_visits(power) if power else constant(1.0)
        shape, start, end, length = value.instructions[-1]
        end = self.number.nudge(end, direction)
        return (
            ramp(shape, start, end, int(length), value.by_step) if end or shape == LINEAR else value
        )

    def describe(self) -> str:
        counts = "episode, step and visits" if self.by_visits else "episode and step"
        names = "linear:FROM:TO:N or exponential:FROM:TO:N (N episodes, or Nsteps)"
        if self.by_visits:
            names = f"visits:POWER, {names}"
        return f"{self.number.describe()}, a formula of {counts}, {names}"


def show_value(value: float) -> str:
    """Return what a formula has come to, for a message."""
    return "undefined" if math.isnan(value) else f"{value:.4g}".replace("inf", "infinity")


def _check_far_ahead(alpha: Schedule) -> None:
    """The loop does not watch each pair's step size."""
    for count, visits in product((0, *_SOME_COUNTS), _SOME_COUNTS):
        if not 0 <= (value := alpha.value(count, count, visits)) <= 1:
            moment = f"visit {visits:,}" + (f" in episode or step {count:,}" if count else "")
            raise BadInput(f"at {moment} it is {show_value(value)}, and must be from 0 to 1")


def _power_of(one_over_visits: Schedule) -> float:
    return -one_over_visits.instructions[1].number
