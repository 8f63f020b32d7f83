"""Takes the manual's screenshots from the real program: `make pictures`. Needs DejaVu Sans Mono."""

import os
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from tdtui.core.outputs import Output
from tdtui.timeline.timeline import Timeline
from tdtui.ui.drawing.slides import write_map_figure
from tests.support import setup_for
from tests.terminal import Terminal

FONTS = [ImageFont.truetype(f"DejaVuSansMono{face}.ttf", 20) for face in ("", "-Bold")]
WIDTH, HEIGHT = 12, 24
SMOOTH = {"TDTUI_COLOURS": "true"}
# Fonts leave seams between blocks, and this one has no braille. Both are drawn as shapes.
BLOCKS = {"▀": (0, 4)} | {block: (7 - i, 8) for i, block in enumerate("▁▂▃▄▅▆▇█")}
BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


def photograph(screen, name):
    image = Image.new("RGB", (screen.columns * WIDTH, screen.lines * HEIGHT))
    pen = ImageDraw.Draw(image)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell, x, y = screen.buffer[row][column], column * WIDTH, row * HEIGHT
            ink, paper = (
                "#" + colour.replace("default", "121212") for colour in (cell.fg, cell.bg)
            )
            pen.rectangle((x, y, x + WIDTH, y + HEIGHT), paper)
            if cell.data in BLOCKS:
                top, bottom = (y + eighths * HEIGHT // 8 for eighths in BLOCKS[cell.data])
                pen.rectangle((x, top, x + WIDTH - 1, bottom - 1), ink)
            elif "⠀" <= cell.data <= "⣿":
                for bit, (across, down) in enumerate(BRAILLE_DOTS):
                    if ord(cell.data) >> bit & 1:
                        pen.circle((x + 3 + 6 * across, y + 3 + 6 * down), 2, ink)
            else:
                pen.text((x, y), cell.data, ink, FONTS[cell.bold])
    image.save(Path(__file__).with_name(name), optimize=True)


def side_by_side():
    with Terminal(
        "cliff", "-a", "sarsa", "-a", "q-learning", "--paused", size=(132, 36), env=SMOOTH
    ) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("g20004\r")
        terminal.wait_for("step 20,004[\\s\\S]* 1,000 runs, 95% bands")
        terminal.settle()
        photograph(terminal.screen, "side-by-side.png")


def one():
    with Terminal("--paused", size=(132, 36), env=SMOOTH) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("g200000\re" + "s" * 6)
        terminal.wait_for(r"step 200,\d+[\s\S]*greedy policy")
        terminal.settle()
        photograph(terminal.screen, "screen.png")


def backup():
    with Terminal("cliff", "-a", "tree-backup", "--paused", size=(132, 38), env=SMOOTH) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("g6000\r")
        terminal.wait_for(r"PAUSED.*step 6,000[\s\S]*greedy policy")
        terminal.settle()
        photograph(terminal.screen, "backup.png")


def mountain_car():
    with Terminal("MountainCar-v0", "--paused", size=(132, 38), env=SMOOTH) as terminal:
        terminal.wait_for("PAUSED")
        terminal.press("g60105\r")
        terminal.wait_for("step 60,105")
        terminal.settle()
        terminal.press("s")
        terminal.wait_for(r"step 60,106[\s\S]*best ≈")
        terminal.settle()
        photograph(terminal.screen, "mountain-car.png")


def routes():
    timeline = Timeline.of(setup_for("cliff", "sarsa"), setup_for("cliff", "q-learning"))
    timeline.advance(20_000)
    output = Output(Path(__file__).with_name("routes.png"), overwrite=True)
    write_map_figure([timeline.frame(0), timeline.frame(1)], output)


if __name__ == "__main__":
    for picture in (one, backup, side_by_side, mountain_car, routes):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_STATE_HOME"] = folder
            picture()
