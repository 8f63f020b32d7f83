"""Colours, as numbers. Those below 256 are the terminal's, which cross SSH in few bytes.

Values have one quiet family of blues, and warm colours are kept for pointing.
"""

import numpy as np

from tdtui.core.types import Ints

BACKGROUND = 233
PAGE = 234
RAISED = 235
BORDER = 239
FAINT = 243
MUTED = 247
TEXT = 253
BRIGHT = 231
INK = 16

ACCENT = 116
AGENT = 220
WARNING = 215
HINT = 180
READ = 159
WRITTEN = 218
SHARING = 175
FADING = (SHARING, SHARING, 139, 96, 60)
"""Those of a trace, from the strongest to the weakest."""
SPREAD = np.array([132, 96, 60])
"""Those of the places that share an update, from the most changed to the least."""

FLOOR = (235, 236)
UNLEARNT = 235
NODE = 238
WALL = 240
GOAL = 22
FLAG = 114
CARD = 252
HAZARD = 52
ON_HAZARD = 174
TRAIL = (231, 253, 251, 249, 247, 245)

HEAT = np.arange(256, 288)
"""A smooth scale from low to high. `terminal.colours` says what it becomes on each terminal."""
ON_HEAT = 153
SIGNED = np.array([97, 54, 53, 237, 23, 29, 35])
"""Purple is less and green is more, through a grey that stands for no difference."""

SERIES = (221, 210, 157, 183, 123, 205, 208, 252)
"""Those of the panes, their routes and their curves."""

_FIRST_ACTION, _LAST_ACTION = 61, 29
_OTHER_ACTIONS = (239, 94, 24, 88, 58, 95)


def of_actions(count: int) -> Ints:
    """Return a colour for each action's region. The first and the last are often opposites."""
    return np.array([_FIRST_ACTION, *np.resize(_OTHER_ACTIONS, max(0, count - 2)), _LAST_ACTION])[
        :count
    ]


def series(line: int) -> int:
    return SERIES[line % len(SERIES)]
