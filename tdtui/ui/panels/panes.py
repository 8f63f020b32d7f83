"""Runs side by side: for each its map, route and agent, on one colour scale."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from tdtui.core.numbers import precise
from tdtui.core.types import Floats
from tdtui.engine.setup import titles_of
from tdtui.experiments.experiment import pane_mark
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span, shortened, width_of
from tdtui.ui.drawing.cells import Detail
from tdtui.ui.drawing.plane import Plane
from tdtui.ui.drawing.plane_views import heat_on
from tdtui.ui.drawing.results_text import badge
from tdtui.ui.drawing.run_charts import best_of
from tdtui.ui.drawing.views import Heat, difference
from tdtui.ui.panels.heatmap import Heatmap, error_notes, is_an_image, legend
from tdtui.ui.panels.images import RunImage, plane_for, policy_key
from tdtui.ui.panels.maps import RunMap
from tdtui.ui.panels.world import scene_of
from tdtui.ui.presentation import shows_error

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation
    from tdtui.exact.mountain_car import NearOptimum

_LEAST_WIDTH_FOR_A_NUMBER = 7
"""Panes are there to be told apart at a glance, so only roomy cells have one."""
_LEAST_WIDTH_FOR_A_SCENE = 70


class Panes:
    """One painting of the panes. With a `reference`, the others show how they differ from it."""

    def __init__(
        self,
        heatmap: Heatmap,
        frames: Sequence[Frame],
        evaluations: Sequence["Evaluation | None"],
        size: tuple[int, int],
        followable: bool,
        reference: int | None,
        cursor: int | None,
        near_optima: Sequence["NearOptimum | None"],
    ) -> None:
        width, height = size[0] - 2, size[1] - 1
        self._frames, self._evaluations, self._followable = frames, evaluations, followable
        self._titles = titles_of([frame.setup for frame in frames])
        self._shape = heatmap.cell_for(
            frames[0], width, height, Detail.VALUE, _LEAST_WIDTH_FOR_A_NUMBER
        )
        self._near_optima = near_optima
        self._cursor, self._scene_width = cursor, 0
        self._shows_spread = heatmap.shows_spread(followable)
        self._planes: list[Plane] = []
        if is_an_image(frames[0], self._shape):
            if width >= _LEAST_WIDTH_FOR_A_SCENE:
                self._scene_width = width * 3 // 8
            # A difference is taken between the same points.
            sliced = frames if reference is None else [frames[reference]] * len(frames)
            room = width - self._scene_width, height
            self._planes = [plane_for(frame, *room, followable, cursor) for frame in sliced]
        self._heats = [
            heat_on(self._planes[pane], heatmap.view_in(frame), frame, near_optima[pane])
            if self._planes
            else heatmap.heat_for(frame, evaluation, self._shape)
            for pane, (frame, evaluation) in enumerate(zip(frames, evaluations, strict=True))
        ]
        self._signed = [reference not in (None, pane) for pane in range(len(frames))]
        if reference is not None:
            base = self._heats[reference]
            self._heats = [
                difference(heat, base, reference) if signed else heat
                for heat, signed in zip(self._heats, self._signed, strict=True)
            ]
        self._scales = {
            signed: heatmap.scale_for(self._shown(signed), followable, signed)
            for signed in set(self._signed)
        }

    def legend(self, width: int) -> list[Span]:
        """Return what the colours stand for."""
        signed = any(self._signed)
        if self._planes and all(heat.shows_policy for heat in self._heats):
            return policy_key(self._frames[0].setup.world.layout, width)
        quantity = min((heat.quantity for heat in self._of_kind(signed)), key=len)
        return legend(quantity, self._scales[signed], self._shown(signed), width)

    def draw(self, canvas: Canvas, pane: int, selected: bool) -> None:
        frame, heat, signed = self._frames[pane], self._heats[pane], self._signed[pane]
        evaluation, run_map = self._evaluations[pane], self._map_of(pane)
        title = self._title(pane, selected, canvas.width - 2)
        # All panes have the room of the one with the longest title, so that their words are alike.
        room = canvas.width - max(width_of(title), 4 + max(map(cell_len, self._titles))) - 6
        if any(self._signed) and not signed and not (self._planes and heat.shows_policy):
            note = legend(heat.quantity, self._scales[False], self._shown(False), room)
        elif frame.diverged:
            note = [Span("diverged", palette.WARNING)]
        else:
            text = run_map.describe_route(room)
            note = [Span(text)] if text else []
        # The status line names the view, so a title is added only where it is the pane's own.
        is_its_own = any(other.title != heat.title for other in self._heats)
        notes = [heat.title] if is_its_own else []
        inside, left = canvas.section(title, *note), self._scene_width
        if left:
            scene_of(frame.setup.world)(inside.part(0, 0, left - 1, inside.height), frame)
        beside = inside.part(left, 0, inside.width - left, inside.height)
        notes += _standing(frame, evaluation)
        if near := self._near_optima[pane]:
            notes.append(best_of(near))
        run_map.draw(beside, notes)

    def _map_of(self, pane: int) -> RunMap | RunImage:
        frame, heat, colour = self._frames[pane], self._heats[pane], palette.series(pane)
        scale, looked_at = self._scales[self._signed[pane]], (self._shows_spread, self._cursor)
        if self._planes:
            return RunImage(frame, self._planes[pane], heat, scale, *looked_at)
        evaluation, shape = self._evaluations[pane], self._shape
        return RunMap(frame, evaluation, heat, scale, shape, colour, self._followable, *looked_at)

    def _title(self, pane: int, selected: bool, width: int) -> list[Span]:
        colour, action = palette.series(pane), f"select_pane({pane})"
        name = f" {shortened(self._titles[pane], width - 5)}"
        number = badge(pane_mark(pane), action)
        if selected:
            return [number, Span(f"{name} ", palette.INK, colour, True, action)]
        return [number, Span(name, colour, bold=True, action=action)]

    def _of_kind(self, signed: bool) -> list[Heat]:
        return [heat for heat, s in zip(self._heats, self._signed, strict=True) if s == signed]

    def _shown(self, signed: bool) -> Floats:
        """Values that have diverged would leave the other panes in one colour."""
        panes = zip(self._heats, self._signed, self._frames, strict=True)
        sound = [heat for heat, s, frame in panes if s == signed and not frame.diverged]
        return np.concatenate([heat.coloured for heat in sound or self._of_kind(signed)])


def _standing(frame: Frame, evaluation: "Evaluation | None") -> list[str]:
    """Return notes on how far a pane has come, the most important first."""
    curve = frame.curve
    notes = []
    if frame.setup.has_episodes:
        notes.append(f"{frame.setup.round_name} {frame.episode:,}")
    if shows_error(frame):
        return notes + error_notes(evaluation)[:1]
    if evaluation:
        notes.append(evaluation.summary(digits=3))
    elif curve.current is not None:
        notes.append(f"recent {curve.measure.label} {precise(curve.current, 3)}")
    return notes
