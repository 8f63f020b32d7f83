"""The look that all figures share."""

from typing import Any

INK, MUTED, GRID = "#1f2933", "#66727f", "#e4e8ec"
BLUES = ("#eaf3fc", "#c9e0f5", "#a1c7ea", "#76a9d9", "#5590c9")
"""From the lowest value to the highest."""
BLUES_OF_AN_IMAGE = ("#f4f9fe", *BLUES[1:], "#3673b0")
"""With no numbers on it, an image can have more contrast."""
UNLEARNT, WALL, GOAL, HAZARD = "#ececec", "#7c8794", "#2f7d5b", "#4a3b42"

# Those of the screen's panes, in the same order, but dark enough for a white ground.
_SERIES = ("#e08a00", "#d63e57", "#2e9458", "#8659c9", "#1596a8", "#c23aa0", "#b4531a", "#59636e")

SETTINGS: dict[Any, Any] = {
    "font.size": 12,
    "text.color": INK,
    # Titles and names come from users, and a dollar sign in one is no formula.
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.titlelocation": "left",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "legend.frameon": False,
    "lines.solid_capstyle": "round",
    "lines.solid_joinstyle": "round",
    "pdf.fonttype": 42,
}


def of_actions(count: int) -> list[str]:
    """Return a tint for each action's region, in the hues that they have on the screen."""
    others = ("#c3c9d0", "#ecc98f", "#9fd0e8", "#eda9b0", "#d3d68c", "#d2b3a3")
    return ["#aaa6e6", *(others[a % len(others)] for a in range(count - 2)), "#8ad1ae"][:count]


def series(line: int) -> str:
    return _SERIES[line % len(_SERIES)]
