"""What `train` and `solve` print for people."""

import math
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tdtui.core.kinds import show_number
from tdtui.core.numbers import abbreviated, precise
from tdtui.core.rows import greedy_actions, row_any
from tdtui.core.types import UNAVAILABLE, Flags, Floats, Ints
from tdtui.engine.setup import Setup
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas
from tdtui.ui.drawing.plots import draw_chart
from tdtui.ui.drawing.run_charts import returns_chart
from tdtui.values.features import Groups
from tdtui.worlds.layout import Drawing, Ground, Layout

if TYPE_CHECKING:
    from tdtui.api.solving import Solved
    from tdtui.api.trained import Trained

_WIDEST_MAP = 160
_MOST_PARTS = 3
"""A map that is too wide is printed in parts, one below the other."""
_MOST_ROWS = 64
_PLOT_SIZE = 72, 10


def _beside_the_best(trained: "Trained") -> str:
    from tdtui.exact.mountain_car import near_optimum_of  # It imports SciPy.

    if trained.exact:
        return f"Exactly: {trained.exact.summary(digits=4)}"
    if near := near_optimum_of(trained.run.setup.world, trained.run.params.gamma):
        return f"Approximately: the best return is {precise(near.best_return, 3)}"
    return "Exactly: not available without a model"


def training_as_text(trained: "Trained") -> str:
    run, evaluation = trained.run, trained.exact
    setup, world, curve = run.setup, run.setup.world, run.curve()
    lines = [
        f"{world.name} · {setup.method.title}",
        world.rules(setup.step_limit),
        *_settings_in_lines(trained.settings),
        _effort(trained),
    ]
    if run.diverged:
        return "\n".join([*lines, "", trained.hint] if trained.hint else lines)
    lines += filter(None, [setup.method.display.status(run.agent.memory, run.params)])
    layout = _most_visited_slice(world.layout, run.by_state.visits)
    tables, has_groups = setup.tables_of(run.agent), isinstance(setup.features, Groups)
    if "V" in tables and not has_groups:
        lines += ["", "V", *_values_on_map(layout, tables["V"][:, 0])]
    lines += _weights(trained)
    if not setup.predicts:
        where = " at the middle of each cell" if _sees_more_than_cells(setup) else ""
        seen = row_any(run.by_state.visits > 0) | setup.plans
        policy = _policy_on_map(layout, greedy_actions(run.by_state.Q) & seen)
        lines += [
            "",
            f"Greedy policy{where} (+ a tie, · never visited)",
            *policy,
            "",
            _beside_the_best(trained),
        ]
    if evaluation and evaluation.error is not None:
        typical, worst = precise(evaluation.error), precise(evaluation.worst_error)
        errors = f"{typical} (root mean square), worst {worst}"
        lines.append(f"Error from {evaluation.aim_name}: {errors}")
    if evaluation and (rest := evaluation.fixed_point):
        nature = "fixed point" if rest.is_stable else "fixed point, which is unstable"
        distance = precise(rest.distance_from(trained.v))
        lines.append(f"Distance from the method's {nature}: {distance} (weighted by visits)")
    if curve.current is not None:
        ceiling = evaluation.ceiling if evaluation else None
        chart = returns_chart([curve], [""], ceiling, 2 * _PLOT_SIZE[0])
        draw_chart(plot := Canvas(*_PLOT_SIZE), chart, palette.TEXT)
        title = f"{chart.title}: {precise(curve.current)} ({curve.span})"
        best = f", {chart.reference.title}" if chart.reference else ""
        lines += ["", title + best, *plot.plain_lines()]
    if trained.evaluation:
        lines += ["", f"Greedy return: {trained.evaluation}"]
    if trained.hint:
        lines += ["", trained.hint]
    return "\n".join(lines)


def _sees_more_than_cells(setup: Setup) -> bool:
    return setup.settings.features.kind == "tiles" and setup.world.raw_size > 0


def _weights(trained: "Trained") -> list[str]:
    """List the weights of groups and of a world's own features. Those of tiles are only counted."""
    setup, weights = trained.run.setup, trained.weights
    if weights is None:
        return []
    features, layout = setup.features, setup.world.layout
    if setup.settings.features.kind == "tiles" or len(weights) > _MOST_ROWS:
        return ["", f"{weights.size:,} weights of {len(weights):,} features are in --json."]
    title, names = "Weights", [f"w{number}" for number in range(1, len(weights) + 1)]
    if isinstance(features, Groups):
        title = f"{setup.method.values.name} of each group"
        members = (features.members(group)[[0, -1]].tolist() for group in range(len(weights)))
        names = [" to ".join(dict.fromkeys(map(layout.name, ends))) for ends in members]
    rows = [
        [name, *("" if w == UNAVAILABLE else precise(w) for w in np.ravel(row).tolist())]
        for name, row in zip(names, weights, strict=True)
    ]
    if weights.ndim > 1:
        rows.insert(0, ["", *(action.name for action in layout.actions)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["", title, *("  " + "  ".join(map(str.rjust, row, widths)) for row in rows)]


def _settings_in_lines(settings: dict[str, str]) -> list[str]:
    """How observations are cut up has a line of its own, for the ranges are long."""
    of_observations = ("features", "bins", "ranges") if "bins" in settings else ()
    others = [name for name in settings if name not in of_observations]
    lines = ("  ".join(f"{n} {settings[n]}" for n in names) for names in (others, of_observations))
    return list(filter(None, lines))


def _effort(trained: "Trained") -> str:
    whole = f"{trained.steps:,} steps and {trained.episodes:,} {trained.run.setup.round_name}s"
    if not trained.new_steps:
        return whole
    latest = "" if trained.new_steps == trained.steps else f", the last {trained.new_steps:,} steps"
    rate = abbreviated(trained.new_steps / trained.seconds)
    return f"{whole}{latest} in {trained.seconds:.2g} s ({rate} steps a second)"


def solution_as_text(solved: "Solved") -> str:
    world = solved.model
    chosen = np.eye(world.n_actions, dtype=bool)[solved.policy]
    chosen &= world.reachable[:, None]
    v, q, policy, best = "V*", "Q*", "An optimal policy", "Best reward"
    if solved.values_of != "optimal":
        v = f"V of the {solved.values_of} policy"
        q, policy, best = "Its Q", "Greedy on those values", "Reward"
    worth = f"Value of the start: {precise(solved.start_value, 6)}"
    if solved.reward_per_step is not None:
        worth = f"{best} per step: {precise(solved.reward_per_step, 6)}; {v} is relative to it"
    return "\n".join(
        [
            f"{world.name} · γ {show_number(solved.gamma)}",
            world.rules(None),
            worth,
            *("", v, *_values_on_map(world.layout, solved.v)),
            *("", policy, *_policy_on_map(world.layout, chosen)),
            *("", f"{q} is in --json."),
        ]
    )


def _most_visited_slice(layout: Layout, visits: Ints) -> Layout:
    """Return the slice of a chart in which the agent has spent most steps. A map stays whole."""
    if layout.spatial or not layout.slices:
        return layout
    by_slice = Counter[Layout]()
    for state in np.flatnonzero(visits.any(axis=1)).tolist():
        by_slice[layout.slices[state]] += int(visits[state].sum())
    return max(by_slice, key=by_slice.__getitem__, default=layout.slices[0])


def _policy_on_map(layout: Layout, best: Flags) -> list[str]:
    brief = layout.drawing in (Drawing.GRID, Drawing.CHART)
    words = np.array([action.glyph if brief else action.name for action in layout.actions])
    choices = best.sum(axis=1)
    return _on_map(
        layout, np.select([choices == 0, choices == 1], ["·", words[best.argmax(axis=1)]], "+")
    )


def _values_on_map(layout: Layout, values: Floats) -> list[str]:
    return _on_map(layout, np.array([precise(value) for value in values.tolist()]))


def _on_map(layout: Layout, texts: NDArray[np.str_]) -> list[str]:
    """Lay out a text for each state. Of Taxi's twenty slices, show the two of one fare."""
    if layout.slices and layout.spatial:
        fare = [layout.slices[1], layout.slices[17]]
        return [line for part in fare for line in (f"  {part.caption}:", *_on_map(part, texts))]
    cells = np.where(layout.ground >= Ground.GOAL, layout.letters, texts[layout.states])
    cells[layout.states < 0] = ""
    rows = cells.tolist()
    heads = list(layout.column_labels)
    width = max(_room_for(heads), *(len(cell) for row in rows for cell in row))
    columns = len(rows[0])
    parts = math.ceil(columns / max(1, _WIDEST_MAP // (width + 1)))
    if len(rows) > _MOST_ROWS or parts > _MOST_PARTS:
        return ["  (this is too large to print; --json has every value)"]
    labels = [""] * (len(rows) - len(layout.row_labels)) + list(layout.row_labels)
    lines = [f"  {layout.caption}"] if heads else []
    across = math.ceil(columns / parts)
    for first in range(0, columns, across):
        part = slice(first, min(first + across, columns))
        if parts > 1:
            lines.append(f"  columns {first + 1} to {part.stop} of {columns}:")
        lines += _in_columns([row[part] for row in rows], labels, heads[part], width)
    return lines


def _in_columns(
    rows: list[list[str]], labels: list[str], heads: list[str], width: int
) -> list[str]:
    margin = max(map(len, labels))
    lines = [
        " ".join([f" {label:>{margin}}", *(cell.rjust(width) for cell in row)])
        for label, row in zip(labels, rows, strict=True)
    ]
    if not heads:
        return lines
    top = ""
    for column, head in enumerate(heads, 1):
        if head:
            top += head.rjust(1 + margin + column * (width + 1) - len(top))
    return [top, *lines]


def _room_for(heads: list[str]) -> int:
    """Return the width that columns need. A head can reach over the unnamed ones before it."""
    width, columns = 0, 0
    for head in heads:
        columns += 1
        if head:
            width, columns = max(width, math.ceil((len(head) + 1) / columns) - 1), 0
    return width
