"""The figures that can be made of the panes as they stand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.numbers import HUGE
from tdtui.core.outputs import Output
from tdtui.engine.setup import titles_of
from tdtui.exact.route import Route
from tdtui.experiments.chart import Chart
from tdtui.experiments.defaults import defaults_note
from tdtui.figures.curves import write_chart
from tdtui.figures.images import Picture, Space, write_images
from tdtui.figures.map_marks import Sheet
from tdtui.figures.maps import can_be_mapped, write_maps
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing.plane import Plane, slice_point, unscaled
from tdtui.ui.drawing.plane_views import heat_on
from tdtui.ui.drawing.run_charts import (
    estimates_chart,
    fixed_point_line,
    is_a_line,
    is_a_long_walk,
    learning_chart,
)
from tdtui.ui.drawing.views import heat_of
from tdtui.ui.drawing.weights_chart import weights_chart
from tdtui.ui.presentation import (
    middle_of,
    near_optimum_for,
    plane_axes,
    plots_weights,
    routes_of,
    shows_error,
    views_of,
)
from tdtui.worlds.layout import Layout

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation

_POINTS_OF_A_CURVE = 400
_PIXELS = 256
_FIRST_COLOUR_OF_NO_PANE = 4
_MOST_ROUTES, _MOST_LEGS = 4, 2


def has_a_map(frame: Frame) -> bool:
    is_plotted = _is_a_walk([frame]) or plots_weights(frame)
    return is_plotted or can_be_mapped(frame.setup.world.layout)


def write_map_figure(frames: Sequence[Frame], output: Output) -> None:
    """Draw each pane's map or image or, where the screen plots estimates or weights, that plot."""
    world = frames[0].setup.world
    if plane_axes(world):
        _write_images(frames, output)
        return
    if chart := _plot_of(frames):
        write_chart(chart, output, f"{world.name} · {_moment(frames)}", _caption(frames))
        return
    routes = list(map(_routes_of, frames))
    titles, layouts = titles_of([frame.setup for frame in frames]), _slices(frames[0], routes)
    sheets = [
        _sheet(frame, pane, titles[pane], layout, routes[pane])
        for pane, frame in enumerate(frames)
        for layout in layouts
    ]
    names = {heat_of("V", frame, None).quantity for frame in frames}
    subtitle = " · ".join(
        filter(None, [_moment(frames), world.rewards, _caption(frames).rstrip(".")])
    )
    write_maps(sheets, output, world.name, subtitle, " or ".join(sorted(names)))


def _plot_of(frames: Sequence[Frame]) -> Chart | None:
    if with_weights := list(filter(plots_weights, frames)):
        return replace(weights_chart(with_weights), last=max(1, *(f.step for f in with_weights)))
    if not _is_a_walk(frames):
        return None
    evaluations = list(map(_evaluated, frames))
    chart = estimates_chart(frames, _shared_truth(evaluations))
    lines = []
    for pane, evaluation in enumerate(evaluations):
        if line := fixed_point_line(
            frames[0].setup.world, evaluation, _FIRST_COLOUR_OF_NO_PANE + pane
        ):
            whose = f" of {chart.lines[pane].title}" if len(frames) > 1 else ""
            lines.append(line._replace(title=line.title + whose))
    return replace(chart, lines=[*lines, *chart.lines])


def _write_images(frames: Sequence[Frame], output: Output) -> None:
    """All are cut through the slice in which the first pane's agent usually is."""
    world, titles = frames[0].setup.world, titles_of([frame.setup for frame in frames])
    plane = Plane(world, slice_point(frames[0], False, None), _PIXELS, _PIXELS)
    heats = [heat_on(plane, views_of(frame)[0], frame, None) for frame in frames]
    pictures = []
    for pane, (frame, heat) in enumerate(zip(frames, heats, strict=True)):
        shown = heat.learnt & (np.abs(heat.state_values) < HUGE)
        values = np.where(shown, heat.state_values, np.nan).reshape(_PIXELS, _PIXELS)
        choices = None if frame.setup.predicts else heat.choices.reshape(values.shape)
        moves = unscaled(plane.axes, plane.moves(frame))
        pictures.append(Picture(titles[pane], pane, values, choices, moves, frame.diverged))
    across, up = plane.axes
    quantity = " or ".join(sorted({heat.quantity for heat in heats}))
    space = Space(across, up, [action.name for action in world.layout.actions], quantity)
    parts = [_moment(frames), plane.where, "grey: nothing learnt", "line: the latest steps"]
    write_images(pictures, space, output, world.name, " · ".join(filter(None, parts)))


def write_curves_figure(frames: Sequence[Frame], output: Output) -> None:
    evaluations, near = list(map(_evaluated, frames)), near_optimum_for(frames[0])
    chart = learning_chart(frames, evaluations, _POINTS_OF_A_CURVE, near)
    if chart is None:
        raise BadInput("there is no curve to draw yet")
    # A figure stands still, so its axis need not leave room to grow.
    chart = replace(chart, last=max(chart.first + 1, *(line.x[-1] for line in chart.lines)))
    curve = max((frame.curve for frame in frames), key=lambda curve: curve.count)
    smoothed = curve.window > 1 and not all(map(shows_error, frames))
    basis = "one run, smoothed" if smoothed else "one run"
    write_chart(chart, output, f"{frames[0].setup.world.name} · {basis}", _caption(frames))


def _is_a_walk(frames: Sequence[Frame]) -> bool:
    layout = frames[0].setup.world.layout
    return is_a_long_walk(layout) or (is_a_line(layout) and all(map(shows_error, frames)))


def _evaluated(frame: Frame) -> "Evaluation | None":
    """The screen's own evaluation may be of an earlier step, or still be under way."""
    from tdtui.exact.evaluation import evaluation_of

    evaluation = evaluation_of(frame.setup, frame.agent, frame.params)
    return evaluation.in_full() if evaluation else None


def _shared_truth(of_panes: Sequence["Evaluation | None"]) -> "Evaluation | None":
    """Return the first pane's evaluation, unless another aims at other values."""
    evaluations = list(filter(None, of_panes))
    alike = (np.allclose(each.exact, evaluations[0].exact, equal_nan=True) for each in evaluations)
    return evaluations[0] if all(alike) else None


def _moment(frames: Sequence[Frame]) -> str:
    return f"after {_counted(max(frame.step for frame in frames), 'step')}"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _caption(frames: Sequence[Frame]) -> str:
    note = defaults_note([frame.setup for frame in frames])
    return note and f"{note}."


def _routes_of(frame: Frame) -> list[Route]:
    """Return the route from each of a few starts. Of a world with slices, one start will do."""
    world = frame.setup.world
    starts = middle_of(world.usual_starts) if world.layout.slices else world.usual_starts
    return routes_of(frame, starts) if len(starts) <= _MOST_ROUTES else []


def _slices(frame: Frame, routes: Sequence[Sequence[Route]]) -> list[Layout]:
    """Return the slices that the routes lead through, or else the one that the agent is in."""
    layout = frame.setup.world.layout
    passed = [
        s for of_pane in routes for route in of_pane for s in route.states[:-1] or route.states
    ]
    return list(dict.fromkeys(map(layout.around, passed or [frame.state])))[:_MOST_LEGS]


def _sheet(frame: Frame, pane: int, title: str, layout: Layout, routes: Sequence[Route]) -> Sheet:
    heat = heat_of("V", frame, None)
    values = np.where(heat.known & (np.abs(heat.values) < HUGE), heat.values, np.nan)
    values = np.where(layout.states >= 0, values[layout.states, 0], np.nan)
    notes = [layout.caption] if layout.caption else []
    if frame.diverged:
        notes.append("diverged")
    elif len(routes) == 1 and routes[0].states[0] in layout.states:
        notes += routes[0].descriptions[:1]
    best = heat.best[layout.states]
    return Sheet(title, pane, " · ".join(notes), layout, values, best, routes, frame.diverged)
