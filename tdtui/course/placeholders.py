"""A placeholder, such as {2.target}: which number of the run it names, and how that is written.

Its words are looked up in fixed lists. Nothing in it is ever evaluated as Python.
"""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.numbers import precise
from tdtui.course.commands import pane_numbered
from tdtui.course.quantities import QUANTITIES, Value, reader_of
from tdtui.course.scores import SCORES, scorer_of
from tdtui.engine.setup import Setup
from tdtui.experiments.experiment import Experiment

_FORM = re.compile(r"(?:(\d{1,9})\.)?(next\.)?(.*?)(?: ?: ?([1-9%]))?")
_DIGITS_ON_THE_PANELS, _DIGITS_OF_A_MEAN = 4, 3


class Source(Enum):
    """What a placeholder is read from."""

    NOW = auto()
    NEXT_STEP = auto()
    SEEDS = auto()


class Placeholder(NamedTuple):
    source: Source
    pane: int
    read: Callable[[Any], Value]
    """It is given a `Pane` or, for the many seeds, their `Results`."""
    form: str
    """A number of digits, or % for a percentage."""

    def written(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        if self.form == "%":
            return f"{precise(round(100 * value) if abs(value) >= 0.1 else 100 * value, 2)}%"
        if isinstance(value, int):
            return f"{value:,}"
        return precise(value, int(self.form))


def parse_placeholder(
    text: str, setups: Sequence[Setup], usual_pane: int, experiment: Callable[[], Experiment]
) -> Placeholder:
    """Return the placeholder with this text between its braces, or raise BadInput."""
    found = _FORM.fullmatch(" ".join(text.lower().split()))
    assert found, "each part of the form may be empty"
    number, is_next, body, form = found.groups()
    name, *words = body.split() or [""]
    try:
        pane = pane_numbered(int(number), setups) if number else usual_pane
        if name in QUANTITIES:
            source = Source.NEXT_STEP if is_next else Source.NOW
            read = reader_of(name, words, setups[pane])
            return Placeholder(source, pane, read, form or str(_DIGITS_ON_THE_PANELS))
        if name not in SCORES:
            raise unknown("placeholder", name, [*QUANTITIES, *SCORES])
        if is_next:
            raise BadInput("the many seeds have no next step")
        score = scorer_of(name, words, experiment(), setups, pane)
        usual_form = "%" if name == "share" else str(_DIGITS_OF_A_MEAN)
        return Placeholder(Source.SEEDS, pane, score, form or usual_form)
    except BadInput as error:
        raise BadInput(f"{quote(f'{{{text}}}')}: {error}") from None
