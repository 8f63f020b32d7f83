"""A few states with feature vectors of their own: what each one's value is made of."""

import numpy as np

from tdtui.core.numbers import fitted, precise
from tdtui.core.types import Floats
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span
from tdtui.ui.drawing.scale import Scale
from tdtui.ui.drawing.sketch import Sketch
from tdtui.ui.drawing.spread import with_spread
from tdtui.ui.drawing.views import Heat
from tdtui.worlds.world import World

_VALUE_WIDTH = 5
_LEAST_STAR, _MOST_STAR = 9, 14
"""The rows that a star takes."""


class StatesOfVectors:
    """Each state as its name, its sum of weights and its value on that value's colour."""

    def __init__(
        self, frame: Frame, heat: Heat, scale: Scale, spread: Floats | None, cursor: int | None
    ) -> None:
        self._frame, self._heat, self._cursor = frame, heat, cursor
        world = self._world = frame.setup.world
        assert world.vectors
        self._states: list[int] = np.flatnonzero(world.reachable).tolist()
        self._sums = {s: _as_a_sum(world.vectors.x[s]) for s in self._states}
        colours = np.where(heat.learnt, scale.colours(heat.state_values), palette.UNLEARNT)
        self._colours = with_spread(colours, spread)
        self._hub = _hub_of(world)
        self._each = 1 + max(
            _VALUE_WIDTH, world.layout.name_width + 2, *map(len, self._sums.values())
        )

    def width_within(self, most: int, height: int) -> int:
        """Return the columns that it takes: as a star if that fits, or as a list, or none."""
        as_a_star = self._each * (len(self._states) - 1)
        if self._hub is not None and 0 < as_a_star <= most and height >= _LEAST_STAR:
            return as_a_star
        as_a_list = self._world.layout.name_width + 4 + self._each + _VALUE_WIDTH
        return as_a_list if as_a_list <= most and height >= len(self._states) else 0

    def draw(self, canvas: Canvas) -> None:
        fits = canvas.width >= self._each * (len(self._states) - 1) and canvas.height >= _LEAST_STAR
        if self._hub is not None and fits:
            self._draw_star(canvas.centred(canvas.width, min(canvas.height, _MOST_STAR)), self._hub)
            return
        rows = canvas.centred(canvas.width, len(self._states))
        for y, s in enumerate(self._states):
            terms = Span(f" {self._sums[s]:<{self._each}}", palette.MUTED)
            rows.write(0, y, self._name(s), terms, self._value(s))

    def _draw_star(self, canvas: Canvas, hub: int) -> None:
        """The lines are the target policy's moves, as in Baird's counterexample."""
        others = [s for s in self._states if s != hub]
        each = canvas.width // len(others)
        canvas = canvas.centred(each * len(others), canvas.height)
        for place, s in enumerate(others):
            self._draw_state(canvas.part(place * each, 0, each - 1, 3), s, (2, 0, 1))
        self._draw_state(canvas.part(0, canvas.height - 3, canvas.width - 1, 3), hub, (0, 2, 1))
        sketch = Sketch(canvas.part(0, 3, canvas.width, canvas.height - 6))
        tops = (2 * np.arange(len(others)) + 1) * each - 2.5 + 1j * (sketch.height - 1)
        ends = tops.real.mean() + (tops.real - tops.real.mean()) / 12
        sketch.ink(sketch.lines(tops, ends), palette.FAINT)

    def _draw_state(self, canvas: Canvas, s: int, rows: tuple[int, int, int]) -> None:
        parts = self._name(s), Span(self._sums[s], palette.MUTED), self._value(s)
        for y, part in zip(rows, parts, strict=True):
            canvas.write_centred(y, part)

    def _name(self, s: int) -> Span:
        name = Span(f" {self._world.layout.name(s)} ", action=f"inspect({s})")
        if s == self._cursor:
            return name._replace(fg=palette.INK, bg=palette.BRIGHT, bold=True)
        if s == self._frame.shown_state:
            return name._replace(fg=palette.INK, bg=palette.AGENT, bold=True)
        return name._replace(bg=palette.NODE)

    def _value(self, s: int) -> Span:
        value = self._heat.state_values[s]
        text = fitted(value, _VALUE_WIDTH) if self._heat.known[s].any() else "·"
        return Span(text.center(_VALUE_WIDTH), palette.BRIGHT, int(self._colours[s]))


def _as_a_sum(vector: Floats) -> str:
    """Return a vector's product with the weights, as in 2w1+w8."""
    terms = [
        f"{'−' if x < 0 else '+'}{'' if abs(x) == 1 else precise(abs(x), 2)}w{number}"
        for number, x in enumerate(vector.tolist(), 1)
        if x
    ]
    return "".join(terms).removeprefix("+") or "0"


def _hub_of(world: World) -> int | None:
    """Return the state to which the target policy leads from everywhere, if there is one."""
    if not world.policies or world.policies.target is None:
        return None
    taken = np.argwhere((world.policies.target > 0) & world.reachable[:, None]).tolist()
    reached = {outcome.state for s, a in taken for outcome in world.outcomes(s, a)}
    return reached.pop() if len(reached) == 1 and world.reachable[list(reached)].all() else None
