"""The main layouts, character for character. `RETAKE=1 make test` rewrites the snapshots."""

import os
from pathlib import Path

import numpy as np
import pytest

from tdtui.ui.drawing.canvas import BG, BOLD, CHAR, FG
from tdtui.ui.terminal.adapting import adapted
from tdtui.ui.terminal.colours import RGB
from tdtui.ui.terminal.look import Look
from tests.ui.driving import driving

PAIR = ["sarsa", "q-learning"]
SCENES = {
    "lake-traces-80x24": ("frozenlake", "sarsa-lambda", (80, 24), 30_000, ""),
    "cliff-backup-120x36": ("cliff", "tree-backup", (120, 36), 6000, ""),
    "cliff-explained-200x55": ("cliff", "retrace", (200, 55), 6000, "x"),
    "cliff-pair-80x24": ("cliff", PAIR, (80, 24), 20_000, ""),
    "cliff-pair-120x36": ("cliff", PAIR, (120, 36), 20_000, ""),
    "mountain-car-80x24": ("MountainCar-v0", None, (80, 24), 150, "s"),
    "baird-80x24": ("baird", None, (80, 24), 300, ""),
    "walk-80x24": ("walk5", "td", (80, 24), 300, ""),
}
LOOKS = [Look(colours, light) for colours in ("256", "16") for light in (False, True)]
LOOKS += [Look(light=light, smooth=True) for light in (False, True)]


def luminance(numbers):
    levels = RGB[numbers] / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722] + 0.05


def least_contrast(picture, look):
    """Return that of the letters, with bold drawn in the bright colours too, as xterm draws it."""
    cells = adapted(picture.cells, look)
    is_a_line = (cells[..., CHAR] >= ord("─")) & (cells[..., CHAR] <= ord("▟"))
    letters = cells[(cells[..., CHAR] > ord(" ")) & ~is_a_line]
    bright = letters[:, FG] + 8 * ((letters[:, FG] < 8) & (letters[:, BOLD] > 0))
    ratios = luminance(np.array([letters[:, FG], bright])) / luminance(letters[:, BG])
    return np.maximum(ratios, 1 / ratios).min()


@pytest.mark.parametrize("name", SCENES)
async def test_a_layout_is_as_it_was_and_legible_on_every_terminal(name):
    world, methods, size, step, key = SCENES[name]
    async with driving(world, methods, size) as ui:
        await ui.press("g")
        await ui.type(str(step))
        await ui.seeds()
        await ui.press(*key)
        picture, snapshot = ui.app.picture(), Path(__file__).parent / "snapshots" / f"{name}.txt"
        if os.environ.get("RETAKE"):
            snapshot.write_text(ui.text() + "\n")
        assert ui.lines() == snapshot.read_text().splitlines()
    assert min(least_contrast(picture, look) for look in LOOKS) >= 3
