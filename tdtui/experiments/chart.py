"""What a plot shows, whether it is drawn in the terminal or in a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tdtui.core.types import Floats
from tdtui.experiments.experiment import Mark


class Line(NamedTuple):
    """A curve, with the lower and upper edge of its band if it has one."""

    mark: Mark
    title: str
    x: Floats
    y: Floats
    band: tuple[Floats, Floats] | None = None
    is_level: bool = False
    """Whether it is one value, drawn right across, and so has no points to mark."""


class Reference(NamedTuple):
    """What the curves are held against: the true values, or the best that is possible."""

    title: str
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Chart:
    """Lines between axes. What lies below `low` or above `high` may be left out."""

    title: str
    x_label: str
    first: float
    last: float
    low: float
    high: float
    lines: Sequence[Line]
    x_ticks: Mapping[float, str] = field(default_factory=dict)
    """The places that have names. With none, round numbers are marked."""
    counted: bool = True
    """Whether x counts something, so that only whole numbers are marked."""
    logarithmic: bool = False
    """Whether x is on a logarithmic scale."""
    reference: Reference | None = None
    changes: Sequence[float] = ()
    """The places at which the world or a setting was changed."""
    change_title: str = ""
    """What a figure writes beside the first of those places."""


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
