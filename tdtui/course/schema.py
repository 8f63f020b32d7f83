"""The keys of a lesson's file. docs/guides/teaching.md describes them."""

from typing import Annotated, Any

from msgspec import Meta

from tdtui.core.files import Section
from tdtui.engine.group import MOST_PANES

_Line = Annotated[str, Meta(max_length=400)]
_Lines = _Line | Annotated[list[_Line], Meta(max_length=50)]
_Text = Annotated[str, Meta(max_length=10_000)]


class MovedStart(Section, frozen=True):
    after: Annotated[int, Meta(ge=1, le=10**8)]
    to: str


class Runs(Section, frozen=True, kw_only=True):
    """What is run, in the panes and from many seeds. A page may differ from its lesson in these."""

    world: str | None = None
    methods: str | Annotated[list[str], Meta(min_length=1, max_length=MOST_PANES)] | None = None
    settings: dict[str, Any] | None = None
    move_start: MovedStart | None = None
    episodes: float | None = None
    steps: float | None = None
    runs: float | None = None
    metric: str | None = None
    sweep: dict[str, list[Any]] | None = None


class PageFile(Runs, frozen=True, kw_only=True):
    text: _Text = ""
    ask: _Text = ""
    do: _Lines = []
    check: _Lines = []
    point: str = ""
    view: str = ""
    zoom: Annotated[int, Meta(ge=0, le=9)] = 0
    select: str | int = ""
    pane: Annotated[int, Meta(ge=1, le=MOST_PANES)] | None = None
    differences: bool = False


class LessonFile(Runs, frozen=True, kw_only=True):
    title: Annotated[str, Meta(max_length=200)]
    world: str
    methods: str | Annotated[list[str], Meta(min_length=1, max_length=MOST_PANES)]
    text: _Text = ""
    page: Annotated[list[dict[str, Any]], Meta(max_length=40)] = []
    """Each is checked by itself, so that a complaint can name the page."""


def listed(one_or_many: str | list[str] | None) -> list[str]:
    return [one_or_many] if isinstance(one_or_many, str) else one_or_many or []
