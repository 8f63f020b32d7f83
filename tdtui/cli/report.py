"""What a finished training run prints."""

from typing import Any

import numpy as np

from tdtui.core.numbers import abbreviated, precise
from tdtui.core.types import Flags, Floats
from tdtui.exact.evaluation import greedy_policy, start_value, state_values
from tdtui.training.headless import Training
from tdtui.training.run import Run
from tdtui.ui.canvas import Canvas
from tdtui.ui.panels.returns import draw_plot
from tdtui.worlds.layout import Ground, Layout

_LARGEST_MAP_SHOWN = 64
_PLOT_SIZE = 72, 10


def training_as_json(training: Training) -> dict[str, Any]:
    run, setup = training.run, training.run.setup
    return {
        "world": setup.world.name,
        "method": setup.method.name,
        "settings": {name: setup.settings.show(name) for name in setup.in_use},
        "steps": run.step,
        "episodes": run.episode,
        "seconds": training.seconds,
        "diverged": run.diverged,
        "mean_return": run.curve().current,
        "greedy_value": _greedy_value(run),
        "q": json_numbers(run.agent.Q),
    }


def training_as_text(training: Training) -> str:
    run, setup, curve = training.run, training.run.setup, training.run.curve()
    world, settings = setup.world, setup.settings
    rate = abbreviated(run.step / training.seconds)
    lines = [
        f"{world.name} · {setup.method.title}",
        world.rules(settings.max_steps),
        "  ".join(f"{name} {settings.show(name)}" for name in setup.in_use),
        f"{run.step:,} steps and {run.episode:,} episodes in {training.seconds:.2g} s "
        f"({rate} steps a second)",
    ]
    if not run.diverged:
        tried = run.agent.visits.sum(axis=1) > 0
        lines += ["", "Greedy policy (+ a tie, · never visited)"]
        lines += policy_map(world.layout, (greedy_policy(run.agent.Q) > 0) & tried[:, None])
        value = _greedy_value(run)
        verdict = "none, for it may never finish" if value is None else precise(value)
        lines.append(f"Its exact value from the start: {verdict}")
    if curve.current is not None:
        plot = Canvas(*_PLOT_SIZE)
        draw_plot(plot, curve)
        mean = f"mean of the last {curve.window:,}: {precise(curve.current)}"
        lines += ["", f"Return by episode ({mean})", *plot.plain_lines()]
    return "\n".join(lines)


def policy_map(layout: Layout, best: Flags) -> list[str]:
    """Draw the best action of each state on the map."""
    if max(layout.shape) > _LARGEST_MAP_SHOWN:
        return ["  (the map is too large to print; --json has every value)"]
    glyphs = np.array([action.glyph for action in layout.actions])[best.argmax(axis=1)]
    choices = best.sum(axis=1)
    marks = np.select([choices == 0, choices == 1], ["·", glyphs], "+")[layout.states]
    marks = np.where(layout.ground >= Ground.GOAL, layout.letters, marks)
    return ["  " + " ".join(row) for row in np.where(layout.states < 0, " ", marks)]


def json_numbers(values: Floats) -> Any:
    """Return nested lists with null for what strict JSON cannot hold."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


def _greedy_value(run: Run) -> float | None:
    if run.diverged:
        return None
    table = run.setup.world.table
    values = state_values(table, greedy_policy(run.agent.Q), run.setup.settings.gamma)
    return start_value(table, values)
