"""One state: each action's value beside the exact one, its chance, visits, trace and outcomes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from tdtui.core.numbers import abbreviated, fitted, precise
from tdtui.core.types import UNAVAILABLE
from tdtui.experiments.experiment import pane_mark
from tdtui.explain.names import name_of_state
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span, shortened
from tdtui.ui.drawing.plane import unscaled
from tdtui.ui.drawing.results_text import badge
from tdtui.ui.panels.returns import sparkline
from tdtui.ui.presentation import chances_of, values_of, visits_of
from tdtui.worlds.layout import Ground
from tdtui.worlds.world import World, signed

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation
    from tdtui.exact.mountain_car import NearOptimum


def _keys(world: World) -> Span:
    edits = "# wall  H hole  G goal  @ start  $ reward" if world.grid else "u run until"
    return Span(f"j last change · {edits} · esc close", palette.MUTED)


def _heading(canvas: Canvas, world: World, s: int, rows: int = 0) -> Canvas:
    """Name the state, say which keys act on it or else that not all `rows` fit, and go below."""
    name = name_of_state(world, s)
    title, note = f"State {name}", _keys(world)
    if (unlisted := rows + 2 - canvas.height) > 0:
        note = Span(f"{rows - unlisted} of {rows} actions", palette.MUTED)
    if cell_len(title) + len(note.text) + 4 > canvas.width:
        title = name
    return canvas.section(title, note)


def draw_inspector(
    canvas: Canvas,
    frame: Frame,
    evaluation: "Evaluation | None",
    s: int,
    near: "NearOptimum | None" = None,
) -> None:
    world = frame.setup.world
    actions = np.flatnonzero(frame.by_state.Q[s] != UNAVAILABLE).tolist()
    layout, inside = world.layout, _heading(canvas, world, s, len(actions))
    if not world.reachable[s]:
        why = "No agent ever acts here."
        if world.terminal[s]:
            why = "A terminal state: its value is 0."
        elif layout.spatial and layout.ground[layout.cell(s)] == Ground.WALL:
            why = "A wall."
        inside.write(1, 0, Span(why))
        return
    history = min(30, max(8, (inside.width - 60) // 2))
    columns = _columns(frame, evaluation, s, actions, history, near)
    for y, a in enumerate(actions, 1):
        inside.write(1, y, Span(layout.actions[a].glyph, palette.BRIGHT, bold=True))
    x = 4
    for title, cells in columns.items():
        width = min(max(len(title), *map(cell_len, cells)), inside.width - x)
        inside.write(x, 0, Span(shortened(title, width), palette.MUTED))
        for y, (a, cell) in enumerate(zip(actions, cells, strict=True), 1):
            is_greedy = title == "Q" and frame.by_state.Q[s, a] == frame.by_state.Q[s].max()
            colour = palette.ACCENT if title == "history" else palette.TEXT
            inside.write(x, y, Span(_fitted_list(cell, width), colour, bold=is_greedy))
        x += width + 2


def _columns(
    frame: Frame,
    evaluation: "Evaluation | None",
    s: int,
    actions: list[int],
    history: int,
    near: "NearOptimum | None",
) -> dict[str, list[str]]:
    """Return the table's columns by title, each with a cell for each action."""
    setup = frame.setup
    name, values = setup.method.values.name, values_of(frame)
    visits, chances = visits_of(frame), chances_of(frame, s)
    traces = setup.traces_of(frame.agent)
    past = [each.tables[name][s] for each in frame.samples if name in each.tables][1 - history :]
    entries = actions if values.shape[1] > 1 else [0]
    exact = None if evaluation is None else evaluation.exact[s].round(12)
    learnt = {
        name: [f"{precise(values[s, a]):<7}" for a in entries],
        "exact": [f"{'' if exact is None else precise(exact[a]):<7}" for a in entries],
        "history": [sparkline(np.array([*past, values[s]])[:, a]).ljust(history) for a in entries],
    }
    if near:  # Both these and the learnt values are those of the middle of the cell.
        middle = unscaled(setup.world.numbering.axes, setup.world.numbering.middles[[s]])
        learnt["exact"] = [f"≈{precise(q, 3)}" for q in near.action_values_at(middle)[0, entries]]
    elif exact is None and not setup.world.model:  # With a model, they are on their way.
        del learnt["exact"]
    if chances:
        learnt["visits"] = [abbreviated(visits[s, a]) for a in entries]
    if traces is not None:
        learnt["trace"] = [fitted(traces[s, a], 5) for a in entries]
    columns = {title: cells + [""] * (len(actions) - len(cells)) for title, cells in learnt.items()}
    if chances:
        columns["chance"] = [f"{chances[a]:.1%}" for a in actions]
    if setup.world.model:
        columns["leads to"] = [_outcomes(setup.world, s, a) for a in actions]
    return columns


def _outcomes(world: World, s: int, a: int) -> str:
    """Return where an action leads, with what reward and chance."""
    chances: dict[tuple[int, float], float] = defaultdict(float)
    for outcome in world.outcomes(s, a):
        chances[outcome.state, outcome.reward] += outcome.chance
    even = len({round(chance, 9) for chance in chances.values()}) == 1
    likeliest_first = sorted(chances.items(), key=lambda item: -round(item[1], 9))
    told = []
    for (s2, reward), chance in likeliest_first:
        words = world.layout.name(s2)
        if reward:
            words += f" {signed(reward)}"
        if not even:
            words += f" {chance:.0%}"
        told.append(words)
    listed = "; ".join(told)
    return f"{listed}, evenly" if even and len(told) > 1 else listed


def _fitted_list(text: str, width: int) -> str:
    """Drop the last items of a list until it fits, and say how many went."""
    if len(text) <= width:
        return text
    items = text.removesuffix(", evenly").split("; ")
    for kept in range(len(items), 0, -1):
        text = "; ".join(items[:kept])
        if kept < len(items):
            text += f" (+{len(items) - kept})"
        if len(text) <= width:
            break
    return text


def draw_inspector_of_panes(
    canvas: Canvas,
    frames: Sequence[Frame],
    evaluations: Sequence["Evaluation | None"],
    s: int,
    near_optima: Sequence["NearOptimum | None"],
) -> None:
    """Show one state in every pane, with as many columns for each as fit."""
    world = frames[0].setup.world
    if len(frames) == 1 or not world.reachable[s]:
        draw_inspector(canvas, frames[0], evaluations[0], s, near_optima[0])
        return
    actions = np.flatnonzero(
        np.all([frame.by_state.Q[s] != UNAVAILABLE for frame in frames], axis=0)
    )
    inside = _heading(canvas, world, s, len(actions))
    by_action = any(values_of(frame).shape[1] > 1 for frame in frames)
    for y, a in enumerate(actions if by_action else [], 1):
        inside.write(1, y, Span(world.layout.actions[a].glyph, palette.BRIGHT, bold=True))
    each = (inside.width - 2) // len(frames)
    for pane, (frame, evaluation) in enumerate(zip(frames, evaluations, strict=True)):
        part = inside.part(3 + pane * each, 0, each - 1, inside.height)
        x = part.write(0, 0, badge(pane_mark(pane))) + 1
        columns = _columns(
            frame, evaluation, s, actions.tolist(), history=12, near=near_optima[pane]
        )
        if not by_action:
            columns.pop("chance", None)
        for title in ("Q", "V", "exact", "visits", "chance", "history"):
            width = max(map(len, [title, *columns.get(title, ())]))
            if title in columns and x + width <= part.width:
                for y, cell in enumerate([title, *columns[title]]):
                    colour = palette.series(pane) if len(title) == 1 else palette.TEXT
                    part.write(x, y, Span(cell, colour if y else palette.MUTED))
                x += width + 1
