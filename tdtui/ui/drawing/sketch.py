"""Lines and shapes in braille dots, of which a character has two across and four down."""

import numpy as np
from numpy.typing import ArrayLike

from tdtui.core.types import Flags, Floats, Ints
from tdtui.ui.drawing.canvas import BOLD, CHAR, FG, Canvas, Span, width_of

BRAILLE = 0x2800
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])


def braille_bits(dots: Flags) -> Ints:
    """Return what each character adds to BRAILLE, given which dots are on."""
    height, width = dots.shape[0] // 4, dots.shape[1] // 2
    bits: Ints = np.einsum("yixj,ij->yx", dots.reshape(height, 4, width, 2), _DOTS)
    return bits


class Sketch:
    """A canvas as square dots. A place is a complex number: dots to the right, and dots up.

    Its shapes are arrays of dots, which `|` joins and `ink` draws.
    """

    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        self.width, self.height = 2 * canvas.width, 4 * canvas.height
        self._places = np.arange(self.width) + 1j * np.arange(self.height)[::-1, None]

    def lines(self, starts: ArrayLike, ends: ArrayLike) -> Flags:
        """Return thin lines. Whatever lies off the canvas is left out."""
        starts, ends = np.atleast_1d(starts), np.atleast_1d(ends)
        moves = ends - starts
        lengths = np.maximum(abs(moves.real), abs(moves.imag))
        counts = np.ceil(lengths.clip(1, self.width + self.height)).astype(int)
        shares = (np.arange(counts.max(initial=0) + 1)[:, None] / counts).clip(max=1)
        places = (starts + shares * moves).round()
        x, y = places.real.astype(int), self.height - 1 - places.imag.astype(int)
        inside = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        dots = np.zeros(self._places.shape, bool)
        dots[y[inside], x[inside]] = True
        return dots

    def path(self, places: ArrayLike) -> Flags:
        places = np.asarray(places)
        return self.lines(places[:-1], places[1:])

    def disc(self, centre: complex, radius: float) -> Flags:
        dots: Flags = abs(self._places - centre) <= radius
        return dots

    def bar(self, start: complex, end: complex, thickness: float) -> Flags:
        """Return a filled rectangle along a line."""
        length = abs(end - start)
        turned = (self._places - start) * length / (end - start)
        along = (turned.real >= 0) & (turned.real <= length)
        dots: Flags = along & (abs(turned.imag) <= thickness / 2)
        return dots

    def cells_below(self, heights: Floats) -> Flags:
        """Return the characters that lie wholly below a height for each column of dots."""
        below = self._places.imag <= heights
        return np.asarray(braille_bits(below) == _DOTS.sum())

    def ink(self, dots: Flags, colour: int) -> None:
        """Draw a shape. A character has one colour, so the shape hides what its characters held."""
        bits, cells = braille_bits(dots), self.canvas.cells
        inked = bits > 0
        cells[inked, CHAR], cells[inked, FG], cells[inked, BOLD] = BRAILLE | bits[inked], colour, 0

    def label(self, place: complex, *spans: Span) -> None:
        """Write text with its middle at a place, or as near to it as fits."""
        width, canvas = width_of(spans), self.canvas
        x = min(round(place.real) // 2 - width // 2, canvas.width - width)
        y = min((self.height - 1 - round(place.imag)) // 4, canvas.height - 1)
        canvas.write(max(0, x), max(0, y), *spans)
