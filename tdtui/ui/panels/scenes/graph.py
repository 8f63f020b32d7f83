"""A world with no geometry: its states, each with arrows to where its actions lead."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tdtui.core.numbers import fitted
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas, Span, width_of
from tdtui.ui.drawing.scale import Scale
from tdtui.ui.drawing.views import Heat
from tdtui.ui.presentation import steps_of
from tdtui.worlds.layout import Drawing
from tdtui.worlds.world import World, signed

_LONGEST_LABEL = 6
_MOST_EDGES_OF_A_SMALL_GRAPH = 12


class _Edge(NamedTuple):
    """An outcome, with all the actions of one state that have it."""

    source: int
    actions: list[int]
    target: int
    reward: float
    chance: float


def count_edges(world: World) -> int:
    """Count the diagram's lines, as far as any screen could show them."""
    return sum(len(_edges(world, s)) for s in np.flatnonzero(world.reachable)[:40].tolist())


def is_a_small_graph(world: World) -> bool:
    """Whether a pane has room for the whole diagram, which then takes the map's place."""
    is_a_graph = world.layout.drawing is Drawing.GRAPH
    if world.reachable.sum() > _MOST_EDGES_OF_A_SMALL_GRAPH:  # Counting the edges takes time.
        return False
    return is_a_graph and count_edges(world) <= _MOST_EDGES_OF_A_SMALL_GRAPH


def draw_graph(
    canvas: Canvas,
    frame: Frame,
    heat: Heat | None = None,
    scale: Scale | None = None,
    colour: int = palette.AGENT,
) -> None:
    """Draw a line for each outcome, the greedy ones in `colour`, and with `heat` their values."""
    world = frame.setup.world
    states = np.flatnonzero(world.reachable)
    origin = int(frame.trail[-1]["state"]) if len(frame.trail) else frame.state
    if count_edges(world) > canvas.height:  # Start at the state that the agent has just left.
        states = states[np.searchsorted(states, origin) :]
    edges = [edge for s in states[: canvas.height].tolist() for edge in _edges(world, s)]
    lines = [
        list(_line(frame, edge, above, colour)) for above, edge in pairwise([None, *edges]) if edge
    ]
    widest = max(map(width_of, lines), default=0)
    if heat and scale:
        for line, edge in zip(lines, edges, strict=True):
            line += [Span(" " * (widest - width_of(line) + 1)), _value(edge, heat, scale)]
    spacing = 2 if canvas.height >= 2 * len(lines) else 1
    diagram = canvas.centred(max(map(width_of, lines), default=0), spacing * len(lines))
    for y, line in enumerate(lines):
        diagram.write(0, spacing * y, *line)


def _edges(world: World, s: int) -> list[_Edge]:
    actions: dict[tuple[int, float, float], list[int]] = {}
    for a in range(world.n_actions):
        for outcome in world.outcomes(s, a):
            actions.setdefault((outcome.state, outcome.reward, outcome.chance), []).append(a)
    return [_Edge(s, having_it, *outcome) for outcome, having_it in actions.items()]


def _line(frame: Frame, edge: _Edge, above: _Edge | None, greedy_colour: int) -> Iterator[Span]:
    layout, here, steps = frame.setup.world.layout, frame.shown_state, steps_of(frame)

    def node(state: int, lit: bool) -> Span:
        name = f" {layout.name(state):^{layout.name_width}} "
        if lit:
            return Span(name, palette.INK, palette.AGENT, True)
        return Span(name, palette.TEXT, palette.NODE)

    was_taken = len(steps) > 0 and edge.source == steps[-1]["state"]
    was_taken = was_taken and steps[-1]["action"] in edge.actions and edge.target == here
    values = frame.by_state.Q[edge.source]
    has_preference = values[np.isfinite(values)].min(initial=np.inf) < values.max()
    is_greedy = has_preference and values[edge.actions].max() == values.max()
    first, last = layout.actions[edge.actions[0]], layout.actions[edge.actions[-1]]
    label = first.name if len(first.name) <= _LONGEST_LABEL else first.glyph
    if len(edge.actions) > 1:
        label = f"{first.glyph} to {last.glyph}"
    stroke, ink = ("━", greedy_colour) if is_greedy else ("─", palette.MUTED)

    if above and above.source == edge.source:
        yield Span(" " * (layout.name_width + 2))
    else:
        yield node(edge.source, edge.source == here)
    yield Span(f"{stroke}{label:{stroke}^{_LONGEST_LABEL + 1}}▶", ink, bold=bool(was_taken))
    yield node(edge.target, bool(was_taken))
    if edge.reward:
        yield Span(f" {signed(float(f'{edge.reward:.3g}'))}", palette.MUTED)
    if edge.chance < 1:
        yield Span(f" {edge.chance:.0%}", palette.MUTED)


def _value(edge: _Edge, heat: Heat, scale: Scale) -> Span:
    """Return the value of an edge's action, or the greatest of those of its actions."""
    entries = edge.actions if heat.values.shape[1] > 1 else [0]
    if not heat.known[edge.source, entries].any():
        return Span(" untried ", palette.FAINT, palette.UNLEARNT)
    value = heat.values[edge.source, entries].max(keepdims=True)
    name = f"max {heat.table}" if len(entries) > 1 else heat.table
    text = f" {name:>5} {fitted(value[0], 5):>5} " if heat.table else f" {fitted(value[0], 5):>5} "
    return Span(text, palette.BRIGHT, int(scale.colours(value)[0]))
