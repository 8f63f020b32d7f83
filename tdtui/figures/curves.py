"""A chart as a figure."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from tdtui.core.numbers import abbreviated
from tdtui.core.outputs import Output
from tdtui.experiments.chart import Chart, Line, capitalised
from tdtui.experiments.defaults import defaults_note
from tdtui.figures import style
from tdtui.figures.files import figure_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from tdtui.experiments.results import Results

_SIZE, _DOTS_AN_INCH = (8, 4.5), 150
_LETTERS_ACROSS, _LONGEST_LABEL, _LONGEST_NAME = 98, 50, 26
_MOST_MARKED_POINTS, _MOST_NAMED_ENDS, _MOST_TICKS = 20, 8, 12
_CAPTION_SIZE, _CAPTION_MARGIN, _POINTS_AN_INCH = 10.5, 0.015, 72
_ROW = 0.07
"""The height of a row of text, as a part of the plot's."""


def write_results(results: "Results", output: Output) -> None:
    """Draw a comparison's curves, above the sentence that says who is ahead."""
    from tdtui.experiments.charting import chart_of
    from tdtui.experiments.standings import basis
    from tdtui.experiments.verdict import verdict_on

    experiment, caption = results.experiment, verdict_on(results).full
    if note := defaults_note([arm.setup for arm in experiment.arms]):
        caption += f" {note}."
    write_chart(chart_of(results), output, f"{experiment.world.name} · {basis(results)}", caption)


def write_chart(chart: Chart, output: Output, subtitle: str, caption: str = "") -> None:
    with figure_for(output, _SIZE, _DOTS_AN_INCH) as figure:
        figure.set_layout_engine("constrained", w_pad=0.14, h_pad=0.1)
        axes = figure.subplots()
        axes.set_title(capitalised(chart.title), fontsize=15, fontweight="bold", pad=26)
        axes.annotate(
            subtitle, (0, 1), (0, 10), "axes fraction", "offset points", color=style.MUTED, size=11
        )
        if caption:
            figure.supxlabel(_fitted(caption), x=_CAPTION_MARGIN, ha="left", size=_CAPTION_SIZE)
        _scale_axes(axes, chart)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y", color=style.GRID)
        axes.set_axisbelow(True)
        _draw_lines(axes, chart)
        _name_lines(axes, chart)


def draw_on(axes: "Axes | None", chart: Chart) -> "Axes":
    """Draw a chart in the user's own style, with a legend, on their axes or on a new figure's."""
    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots(figsize=_SIZE, layout="constrained")
    lines = [line._replace(title=_as_plain_text(line.title)) for line in chart.lines]
    _scale_axes(axes, chart)
    _draw_lines(axes, replace(chart, lines=lines))
    axes.set_ylabel(_wrapped(chart.title, _LONGEST_LABEL))
    if lines:
        axes.legend()
    return axes


def _as_plain_text(title: str) -> str:
    """Keep matplotlib from taking what lies between dollar signs for a formula."""
    return title.replace("$", r"\$")


def _draw_lines(axes: "Axes", chart: Chart) -> None:
    for line in chart.lines:
        _draw_line(axes, chart, line)
    if chart.reference:
        axes.plot(*chart.reference[1:], color=style.MUTED, linewidth=1.2, dashes=(4, 3))
    for place in chart.changes:
        axes.axvline(place, color=style.MUTED, linewidth=1, linestyle=":")
    if chart.changes and chart.change_title:
        axes.annotate(
            chart.change_title,
            (chart.changes[0], 1),
            (4, -2),
            ("data", "axes fraction"),
            "offset points",
            color=style.MUTED,
            size=10,
            va="top",
        )


def _scale_axes(axes: "Axes", chart: Chart) -> None:
    from matplotlib.ticker import MaxNLocator

    margin = 0.03 * (chart.high - chart.low)
    axes.set(xlabel=chart.x_label, ylim=(chart.low - margin, chart.high + margin))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="y", useOffset=False)
    if chart.logarithmic:
        axes.set_xscale("log")
        axes.minorticks_off()
    elif chart.x_ticks:
        places = list(chart.x_ticks)[:: -(-len(chart.x_ticks) // _MOST_TICKS)]
        axes.set_xticks(places, [chart.x_ticks[place] for place in places])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=chart.counted))
    if chart.counted and not chart.x_ticks:
        axes.xaxis.set_major_formatter(
            lambda x, _: abbreviated(x) if chart.last >= 1e5 else f"{x:,.0f}"
        )
    spare = 0 if chart.logarithmic else 0.01 * (chart.last - chart.first)
    axes.set_xlim(chart.first - spare, chart.last + spare)


def _draw_line(axes: "Axes", chart: Chart, line: Line) -> None:
    colour, span = style.series(line.mark.colour), chart.high - chart.low
    marker = "o" if len(line.x) <= _MOST_MARKED_POINTS and not line.is_level else ""
    # The renderer cannot take the values of runs that have diverged.
    y, *band = (
        each.clip(chart.low - 99 * span, chart.high + 99 * span)
        for each in (line.y, *(line.band or ()))
    )
    axes.plot(line.x, y, color=colour, linewidth=2, marker=marker, markersize=4.5, label=line.title)
    if band:
        axes.fill_between(line.x, band[0], band[1], color=colour, alpha=0.18, linewidth=0)


def _name_lines(axes: "Axes", chart: Chart) -> None:
    """Write each title at the right, level with the end of its line."""
    named = [(line.title, style.series(line.mark.colour), line.y[-1]) for line in chart.lines]
    if chart.reference:
        named.append((chart.reference.title, style.MUTED, chart.reference.y[-1]))
    low, high = axes.get_ylim()
    named.sort(key=lambda entry: float(np.nan_to_num(entry[2])))
    ends = [float(np.nan_to_num((end - low) / (high - low))) for _, _, end in named]
    texts = [_wrapped(title, _LONGEST_NAME) for title, _, _ in named]
    size = 11.5 if len(named) <= _MOST_NAMED_ENDS else 8
    rows = [_ROW * size / 11.5 * len(text.splitlines()) for text in texts]
    for (_, colour, _), text, end, height in zip(
        named, texts, ends, _apart(ends, rows), strict=True
    ):
        if not 0 <= end <= 1:
            text += " ↑" if end > 1 else " ↓"
        axes.text(
            1.015,
            height,
            text,
            transform=axes.transAxes,
            color=colour,
            size=size,
            va="center",
            weight="bold" if colour != style.MUTED else "normal",
        )


def _fitted(caption: str) -> str:
    """Wrap a caption to the figure's width. It is measured, for digits are wider than letters."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=_CAPTION_SIZE)
    # A second margin on each side allows for the hinting of a PNG, which widens letters.
    room = _SIZE[0] * _POINTS_AN_INCH * (1 - 4 * _CAPTION_MARGIN)

    def fits(row: str) -> bool:
        return bool(text_to_path.get_text_width_height_descent(row, font, False)[0] <= room)

    forms = (_wrapped(caption, letters) for letters in range(_LETTERS_ACROSS, 0, -2))
    return next(form for form in forms if all(map(fits, form.splitlines())))


def _wrapped(text: str, width: int) -> str:
    """Wrap text without parting a symbol from its value."""
    return textwrap.fill(re.sub(r"(?<= \w) (?=\d)", "\N{NO-BREAK SPACE}", text), width)


def _apart(wanted: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """Move rising places as little as keeps things of these sizes apart, and between 0 and 1."""
    squeeze = min(1.0, 1 / (sum(sizes) or 1))
    places, floor, ceiling = [], 0.0, 1.0
    for place, size in zip(wanted, sizes, strict=True):
        places.append(max(place, floor + squeeze * size / 2))
        floor = places[-1] + squeeze * size / 2
    for i in reversed(range(len(places))):
        places[i] = min(places[i], ceiling - squeeze * sizes[i] / 2)
        ceiling = places[i] - squeeze * sizes[i] / 2
    return places
