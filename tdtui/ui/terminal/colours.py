"""The palette on each kind of terminal, as tables that are indexed by its numbers."""

import colorsys
from functools import cache

import numpy as np
from rich.color import Color

from tdtui.core.types import Flags, Floats, Ints
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import Cells

DEFAULT = -1
"""The terminal's own colour."""
LEAST_CONTRAST = 3.0

_XTERM_16 = (
    "000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 "
    "7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff"
)
_LIGHT_HEAT = palette.HEAT + len(palette.HEAT)


def _blend(*stops: tuple[int, int, int]) -> Ints:
    """Return as many colours as the scale has, passing evenly through these."""
    places = np.linspace(0, len(stops) - 1, len(palette.HEAT))
    channels = [np.interp(places, range(len(stops)), channel) for channel in np.transpose(stops)]
    return np.column_stack(channels).round().astype(np.int64)


RGB = np.vstack(
    [
        [list(bytes.fromhex(colour)) for colour in _XTERM_16.split()],
        [Color.from_ansi(number).get_truecolor() for number in range(16, 256)],
        _blend((22, 30, 66), (27, 70, 120), (52, 118, 166)),
        _blend((226, 238, 250), (168, 205, 236), (100, 164, 218)),
    ]
)
"""The terminal's 256 colours, then the smooth scales of the dark and the light theme."""

_BLACK, _RED, _GREEN, _YELLOW, _BLUE, _MAGENTA, _CYAN, _WHITE, _GREY = range(9)
_BRIGHT = 8
_GREYS = [16, 231, *range(232, 256)]
_HEAT_IN_256 = [17, 18, 24, 25, 31]
_LIGHT_HEAT_IN_256 = [195, 153, 117, 111, 75]
_LIGHT_HAZARD, _LIGHT_GOAL = 224, 157
_HEAT_IN_16 = [_BLUE, _BLUE + _BRIGHT, _CYAN]
_SIGNED_IN_16 = [_MAGENTA + _BRIGHT, _MAGENTA, _MAGENTA, _GREY, _GREEN, _GREEN, _GREEN + _BRIGHT]
_MEANT = {
    palette.WRITTEN: _MAGENTA,
    **dict.fromkeys([*palette.FADING, *palette.SPREAD.tolist()], _MAGENTA),
    **dict(
        zip(palette.SERIES, [_YELLOW, _RED, _GREEN, _MAGENTA, _CYAN, _MAGENTA, _RED], strict=False)
    ),
}


@cache
def nearest(red: float, green: float, blue: float) -> int:
    """Return the closest colour that no terminal's theme changes."""
    return 16 + int(np.square(RGB[16:256] - (red, green, blue)).sum(axis=1).argmin())


def turns_light(number: Cells) -> Flags:
    """Say which backgrounds are light in the light theme: the screen's tints, and the map's."""
    is_a_tint = (number >= 232) & (number < 243)
    is_on_the_map = np.isin(number, [palette.HAZARD, palette.GOAL]) | (number >= palette.HEAT[0])
    light: Flags = is_a_tint | is_on_the_map
    return light


@cache
def surfaces(light: bool, smooth: bool) -> Ints:
    """For backgrounds and blocks, on a terminal with 256 colours or more."""
    table = np.arange(len(RGB))
    if light:
        for number in range(232, 243):
            table[number] = nearest(*(255 - 1.4 * np.maximum(RGB[number] - 18, 0)).tolist())
        table[palette.HEAT] = _LIGHT_HEAT
        table[[palette.HAZARD, palette.GOAL]] = _LIGHT_HAZARD, _LIGHT_GOAL
    if not smooth:
        table[palette.HEAT] = _in_steps(_LIGHT_HEAT_IN_256 if light else _HEAT_IN_256)
    return table


def _in_steps(steps: list[int]) -> Ints:
    """Return one of the steps for each colour of the smooth scale."""
    return np.array(steps)[np.arange(len(palette.HEAT)) * len(steps) // len(palette.HEAT)]


@cache
def light_inks() -> Ints:
    """For text on the ground: greys turn over, and colours darken."""
    table = np.arange(len(RGB))
    for number in range(16, len(RGB)):
        hue, lightness, saturation = colorsys.rgb_to_hls(*RGB[number] / 255)
        lightness = 1 - lightness if number in _GREYS else min(0.3, lightness)
        darker = colorsys.hls_to_rgb(hue, lightness, saturation and max(saturation, 0.7))
        table[number] = nearest(*(round(255 * part) for part in darker))
    return table


@cache
def surfaces_in_16(light: bool) -> Ints:
    table = np.array([_hue_in_16(number) for number in range(len(RGB))])
    ground = _WHITE + _BRIGHT if light else _BLACK
    table[232 : palette.NODE] = ground
    table[palette.NODE : palette.MUTED] = _GREY
    table[palette.MUTED : 256] = _WHITE
    table[palette.HEAT] = _in_steps(_HEAT_IN_16)
    table[palette.SIGNED] = _SIGNED_IN_16
    table[[palette.AGENT, palette.BRIGHT]] = _YELLOW + _BRIGHT, _GREY if light else _WHITE + _BRIGHT
    table[[palette.READ, palette.WRITTEN]] = _CYAN + _BRIGHT, _MAGENTA + _BRIGHT
    return table


@cache
def inks_in_16(light: bool) -> Ints:
    """For text on the ground."""
    table = np.array([_hue_in_16(number) for number in range(len(RGB))])
    if not light:
        table += _BRIGHT
    table[_GREYS] = _BLACK if light else _WHITE
    table[232:244], table[palette.BRIGHT] = _GREY, _BLACK if light else _WHITE + _BRIGHT
    return table


def plainest_in_16(surface: Ints) -> Ints:
    return np.where(np.isin(surface, [_RED, _BLUE, _MAGENTA, _GREY]), _WHITE + _BRIGHT, _BLACK)


@cache
def legible_inks(sixteen: bool) -> Ints:
    """Indexed [ink, surface]: that ink or, if it would be hard to read there, a plain one."""
    plain = [_WHITE + _BRIGHT, _BLACK] if sixteen else [palette.TEXT, palette.BRIGHT, palette.INK]
    numbers = np.arange(len(RGB))
    enough = contrast(numbers[:, None], numbers) >= LEAST_CONTRAST
    instead = np.array(plain)[enough[plain].argmax(axis=0)]
    return np.where(enough, numbers[:, None], instead)


def contrast(ink: Ints, surface: Ints) -> Floats:
    """Return the ratio of two colours' luminances, as WCAG defines it."""
    levels = RGB / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    ratio: Floats = luminance[ink] / luminance[surface]
    return np.maximum(ratio, 1 / ratio)


@cache
def shades() -> Ints:
    """The character that stands for a surface where there is no colour."""
    table = np.full(len(RGB), ord(" "))
    table[palette.HEAT] = _in_steps(list(map(ord, "░▒▓")))
    table[palette.SIGNED] = list(map(ord, "=-- ++#"))
    table[palette.SPREAD] = ord("~")
    table[palette.WALL] = ord("╳")
    return table


def is_highlight(number: Cells) -> Flags:
    """Say which backgrounds become reverse video where there is no colour."""
    lit = palette.ACCENT, palette.AGENT, palette.WARNING, palette.READ, palette.WRITTEN
    return np.isin(number, [*lit, palette.SHARING, palette.BRIGHT, palette.MUTED, *palette.SERIES])


def _hue_in_16(number: int) -> int:
    if number in _MEANT:
        return _MEANT[number]
    hue = colorsys.rgb_to_hls(*RGB[number] / 255)[0]
    return (_RED, _YELLOW, _GREEN, _CYAN, _BLUE, _MAGENTA)[int(hue * 6 + 0.6) % 6]
