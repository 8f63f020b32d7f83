"""How fast the live run goes."""

import math
from bisect import bisect_left, bisect_right

from tdtui.core.errors import BadInput, quote
from tdtui.core.kinds import Number

FLAT_OUT = math.inf
SPEEDS = (1, 2, 5, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 10**5, 10**6, 10**7, FLAT_OUT)

_FIRST_SPEED = 5
_SECONDS_AT_FIRST = 2.5
_SECONDS_A_RUNG = 0.9
# A pair of state and action needs a few thousand updates, which then takes some 20 seconds.
_CRUISING_SPEED_A_PAIR = 160


def parse_speed(text: str) -> float:
    if text.strip().lower() == "max":
        return FLAT_OUT
    try:
        return Number(0.01, 1e12).parse("speed", text)
    except BadInput:
        raise BadInput(
            f"speed must be 'max' or steps a second from 0.01, not {quote(text)}"
        ) from None


class Pace:
    """A speed in steps a second. Until the user sets one, it starts slow and picks up."""

    def __init__(self, chosen: float | None) -> None:
        self.chosen = chosen
        self._seconds = 0.0
        self._cruising: float = _FIRST_SPEED

    @property
    def automatic(self) -> bool:
        return self.chosen is None

    @property
    def speed(self) -> float:
        if self.chosen is not None:
            return self.chosen
        climbed = max(0, math.ceil((self._seconds - _SECONDS_AT_FIRST) / _SECONDS_A_RUNG))
        rung = min(SPEEDS.index(_FIRST_SPEED) + climbed, len(SPEEDS) - 1)
        return min(SPEEDS[rung], self._cruising)

    def start_over(self, pairs: int) -> None:
        """Begin slowly again, in a world with so many pairs of state and action."""
        self._seconds = 0.0
        self._cruising = SPEEDS[bisect_right(SPEEDS, _CRUISING_SPEED_A_PAIR * pairs) - 1]

    def pass_time(self, seconds: float) -> None:
        self._seconds += seconds

    def shift(self, direction: int) -> None:
        """Go to the next speed up (+1) or down (−1), and stay there."""
        speed = self.speed
        rung = bisect_right(SPEEDS, speed) if direction > 0 else bisect_left(SPEEDS, speed) - 1
        self.chosen = SPEEDS[rung] if 0 <= rung < len(SPEEDS) else speed
