"""What the commands print: text for people, and objects for JSON."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdtui.core.kinds import show_number
from tdtui.core.numbers import abbreviated, json_numbers, precise
from tdtui.core.rows import greedy_actions, row_any
from tdtui.core.types import Flags, Floats
from tdtui.exact.optimal import Solution
from tdtui.training.diagnosis import why_not_learning
from tdtui.training.headless import Training
from tdtui.training.run import Run
from tdtui.training.verdict import Verdict
from tdtui.ui.canvas import Canvas
from tdtui.ui.panels.returns import ceiling_note, draw_plot
from tdtui.worlds.layout import Ground, Layout
from tdtui.worlds.world import World

_WIDEST_MAP = 160
_MOST_ROWS = 64
_PLOT_SIZE = 72, 10


def training_as_json(training: Training) -> dict[str, Any]:
    run, setup = training.run, training.run.setup
    verdict = None if run.diverged else Verdict(setup, run.agent, run.params)
    return {
        "world": setup.world.name,
        "method": setup.method.name,
        "settings": {name: setup.settings.show(name) for name in setup.in_use},
        "steps": run.step,
        "episodes": run.episode,
        "seconds": training.seconds,
        "diverged": run.diverged,
        "hint": verdict and why_not_learning(verdict, run.step, run.rewarded),
        "curve": {"measure": setup.measure.label, "current": run.curve().current},
        "greedy_value": verdict and verdict.greedy_value,
        "best_value": verdict and verdict.best_value,
        "error": verdict and verdict.error,
        "worst_error": verdict and verdict.worst_error,
        "q": json_numbers(run.agent.Q),
        "v": json_numbers(_state_values(run)),
    }


def training_as_text(training: Training) -> str:
    run, setup, curve = training.run, training.run.setup, training.run.curve()
    world, settings = setup.world, setup.settings
    rate, rounds = abbreviated(run.step / training.seconds), "sweeps" if setup.plans else "episodes"
    lines = [
        f"{world.name} · {setup.method.title}",
        world.rules(None if setup.plans else settings.max_steps),
        "  ".join(f"{name} {settings.show(name)}" for name in setup.in_use),
        f"{run.step:,} steps and {run.episode:,} {rounds} in {training.seconds:.2g} s "
        f"({rate} steps a second)",
    ]
    if run.diverged:
        return "\n".join(lines)
    verdict = Verdict(setup, run.agent, run.params)
    lines += filter(None, [setup.method.status(run.agent.memory, run.params)])
    if setup.predicts or setup.plans:
        lines += ["", "V", *_values_on_map(world.layout, _state_values(run))]
    if not setup.predicts:
        seen = row_any(run.agent.visits > 0) | setup.plans
        best = greedy_actions(run.agent.Q) & seen
        lines += [
            "",
            "Greedy policy (+ a tie, · never visited)",
            *_policy_on_map(world.layout, best),
        ]
        lines += ["", f"Exactly: {verdict.summary(digits=4)}"]
    if verdict.error is not None:
        errors = (
            f"{precise(verdict.error)} (root mean square), worst {precise(verdict.worst_error)}"
        )
        lines.append(f"Error from {verdict.aim_name}: {errors}")
    if curve.current is not None:
        draw_plot(plot := Canvas(*_PLOT_SIZE), curve, verdict.ceiling)
        title = f"{curve.measure.label}: {precise(curve.current)} ({curve.span})"
        title += ceiling_note(verdict.ceiling).rstrip()
        lines += ["", title[0].upper() + title[1:], *plot.plain_lines()]
    if hint := why_not_learning(verdict, run.step, run.rewarded):
        lines += ["", hint]
    return "\n".join(lines)


def solution_as_json(world: World, solution: Solution) -> dict[str, Any]:
    return {
        "world": world.name,
        "gamma": solution.gamma,
        "start_value": solution.start_value,
        "reward_per_step": solution.gain,
        "v": json_numbers(solution.V),
        "q": json_numbers(solution.Q),
        "policy": solution.policy.tolist(),
    }


def solution_as_text(world: World, solution: Solution) -> str:
    chosen = np.eye(world.table.n_actions, dtype=bool)[solution.policy]
    chosen &= world.table.reachable[:, None]
    worth = f"Value of the start: {precise(solution.start_value or 0, 6)}"
    if solution.gain is not None:
        worth = f"Best reward per step: {precise(solution.gain, 6)}; V* is relative to it"
    return "\n".join(
        [
            f"{world.name} · γ {show_number(solution.gamma)}",
            world.rules(None),
            worth,
            *("", "V*", *_values_on_map(world.layout, solution.V)),
            *("", "An optimal policy", *_policy_on_map(world.layout, chosen)),
            *("", "Q* is in --json."),
        ]
    )


def _state_values(run: Run) -> Floats:
    values: Floats = run.setup.method.all_tables(run.agent).get("V", run.agent.Q).max(axis=1)
    return values


def _policy_on_map(layout: Layout, best: Flags) -> list[str]:
    words = np.array([action.glyph if layout.spatial else action.name for action in layout.actions])
    choices = best.sum(axis=1)
    return _on_map(
        layout, np.select([choices == 0, choices == 1], ["·", words[best.argmax(axis=1)]], "+")
    )


def _values_on_map(layout: Layout, values: Floats) -> list[str]:
    return _on_map(layout, np.array([precise(value) for value in values.tolist()]))


def _on_map(layout: Layout, texts: NDArray[np.str_]) -> list[str]:
    """Lay out a text for each state. Of Taxi's twenty slices, show the two of one fare."""
    if layout.slices:
        fare = [layout.slices[1], layout.slices[17]]
        return [line for part in fare for line in (f"  {part.caption}:", *_on_map(part, texts))]
    cells = np.where(layout.ground >= Ground.GOAL, layout.letters, texts[layout.states])
    rows = [list(layout.column_labels)] * bool(layout.column_labels) + cells.tolist()
    width = max(len(cell) for row in rows for cell in row)
    if len(rows) > _MOST_ROWS or len(rows[0]) * (width + 1) > _WIDEST_MAP:
        return ["  (the map is too large to print; --json has every value)"]
    labels = [""] * (len(rows) - len(layout.row_labels)) + list(layout.row_labels)
    margin = max(map(len, labels))
    lines = [
        " ".join([f" {label:>{margin}}", *(cell.rjust(width) for cell in row)])
        for label, row in zip(labels, rows, strict=True)
    ]
    return [f"  {layout.caption}"] * bool(layout.column_labels) + lines
