"""A comparison as text for people."""

import os
import shutil

import click
from rich.cells import cell_len

from tdtui.core.numbers import abbreviated
from tdtui.experiments.results import Results
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas
from tdtui.ui.drawing.charts import results_page

_PLOT_HEIGHT, _WIDEST = 16, 100


def results_as_text(results: Results) -> str:
    values: dict[str, set[str]] = {}
    for setup in (arm.setup for arm in results.experiment.arms):
        for name in setup.in_use:
            values.setdefault(name, set()).add(setup.settings.show(name))
    steps = abbreviated(sum(result.steps for result in results.known))
    width = min(max(shutil.get_terminal_size().columns, 60), _WIDEST) - 1
    lines = [
        f"{results.experiment.world.name} · {steps} steps in {results.seconds:.2g} s",
        "  ".join(f"{name} {min(shown)}" for name, shown in values.items() if len(shown) == 1),
        "",
        *_coloured(results_page(results, width, _PLOT_HEIGHT)),
    ]
    return "\n".join(lines)


def _coloured(canvas: Canvas) -> list[str]:
    """Colour what belongs to a curve. The rest keeps the terminal's own colours."""

    def styled(text: str, fg: int, bg: int, bold: bool) -> str:
        if os.environ.get("NO_COLOR") or (bg == palette.BACKGROUND and fg not in palette.SERIES):
            return text
        return click.style(text, fg if fg >= 0 else None, None if bg == palette.BACKGROUND else bg)

    widths = map(cell_len, canvas.plain_lines())
    rows = (canvas.part(0, y, width, 1).runs(0) for y, width in enumerate(widths))
    return ["".join(styled(*run) for run in row) for row in rows]
