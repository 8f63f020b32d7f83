"""A comparison as text for people."""

import os
import shutil

import click
from rich.cells import cell_len

from tdtui.core.numbers import abbreviated
from tdtui.experiments.results import Results
from tdtui.experiments.typed_settings import typed_settings
from tdtui.experiments.verdict import verdict_on
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Canvas
from tdtui.ui.drawing.results_text import as_canvas, results_page, sentence

_PLOT_HEIGHT, _WIDEST = 16, 100


def results_as_text(results: Results) -> str:
    values: dict[str, set[str]] = {}
    for setup in (arm.setup for arm in results.experiment.arms):
        for name, typed in typed_settings(setup).items():
            values.setdefault(name, set()).add(typed)
    steps = abbreviated(sum(result.steps for result in results.known))
    width = min(max(shutil.get_terminal_size().columns, 60), _WIDEST) - 1
    lines = [
        f"{results.experiment.world.name} · {steps} steps in {results.seconds:.2g} s",
        "  ".join(f"{name} {min(shown)}" for name, shown in values.items() if len(shown) == 1),
        "",
        *_coloured(results_page(results, width, _PLOT_HEIGHT)),
        "",
        *_coloured(as_canvas(sentence(verdict_on(results).full, results.experiment, width), width)),
    ]
    return "\n".join(lines)


def _coloured(canvas: Canvas) -> list[str]:
    """Colour the curves and dim the grid. The rest keeps the terminal's own colours."""

    def styled(text: str, colour: int) -> str:
        if os.environ.get("NO_COLOR"):
            return text
        if colour == palette.BORDER:
            return click.style(text, dim=True)
        return click.style(text, colour) if colour in palette.SERIES else text

    widths = map(cell_len, canvas.plain_lines())
    rows = (canvas.part(0, y, width, 1).runs(0) for y, width in enumerate(widths))
    return ["".join(styled(text, colour) for text, colour, _, _ in row) for row in rows]
