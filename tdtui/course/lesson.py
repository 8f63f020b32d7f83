"""A lesson as it has been read from its file, and a student's place in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from tdtui.course.claims import Claim
from tdtui.course.commands import Command
from tdtui.course.placeholders import Placeholder, Source
from tdtui.course.places import Place
from tdtui.course.prose import Block, in_pages, paragraphs_of, parse_text
from tdtui.course.quantities import Value
from tdtui.engine.setup import Setup
from tdtui.experiments.experiment import Design
from tdtui.experiments.study import Study, new_study

PANELS = ("map", "world", "update", "backup", "traces", "curve", "inspector", "seeds", "settings")
"""Those that a page can point at."""


class Look(NamedTuple):
    """How a page has the screen set."""

    point: str = ""
    view: str = ""
    zoom: int = 0
    select: Place | None = None
    pane: int | None = None
    differences: bool = False
    shows_seeds: bool = False
    """Whether even a single pane stands above the many seeds."""
    shows_spread: bool = False
    """Whether a map shows where the latest update reached, in place of the values there."""


class Script(NamedTuple):
    """The way to a page's scene from nothing."""

    first_setups: list[Setup]
    commands: list[Command]
    """Those of every page since the runs began."""
    design: Design

    @property
    def setups(self) -> list[Setup]:
        """Those of the panes in the scene, with any phases of their world."""
        return self.commands[-1].panes.setups if self.commands else self.first_setups


@dataclass(frozen=True, eq=False)
class Page:
    """A few sentences, the scene that they are about, and what they claim of it."""

    blocks: list[Block]
    script: Script | None
    """None for the notes of a saved run that has no lesson's file: they leave the runs alone."""
    look: Look = field(default_factory=Look)
    asks: bool = False
    """Whether it puts a question, which the next page answers."""
    placeholders: Mapping[str, Placeholder] = field(default_factory=dict)
    """Those of the text and of the claims, by what stands between their braces."""
    claims: Sequence[Claim] = ()

    def placeholders_of(self, source: Source) -> dict[str, Placeholder]:
        return {text: each for text, each in self.placeholders.items() if each.source is source}

    def written(self, values: Mapping[str, Value]) -> dict[str, str]:
        return {text: self.placeholders[text].written(value) for text, value in values.items()}


class LessonSource(NamedTuple):
    """All that a lesson is read from, so that a saved run can carry it."""

    name: str
    """That of a built-in lesson, or else empty."""
    text: str
    maps: dict[str, str]
    """The text of each map's file that it names."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """Its own `setups` and `design` are the experiment that it prints, and each page's default."""

    title: str
    pages: list[Page]
    setups: list[Setup]
    design: Design
    source: LessonSource | None


class Whereabouts(Enum):
    """How the runs on the screen stand to a page's scene."""

    ARRIVING = auto()
    THERE = auto()
    AWAY = auto()


@dataclass(frozen=True)
class Bookmark:
    """A student's place in a lesson."""

    lesson: Lesson
    index: int = 0
    numbers: Mapping[str, str] = field(default_factory=dict)
    """The page's placeholders as they are written, as far as they are known."""
    whereabouts: Whereabouts = Whereabouts.ARRIVING

    @property
    def page(self) -> Page:
        return self.lesson.pages[self.index]

    @property
    def is_on_the_last_page(self) -> bool:
        return self.index == len(self.lesson.pages) - 1

    @property
    def position(self) -> str:
        return f"page {self.index + 1} of {len(self.lesson.pages)}"

    @property
    def paragraphs(self) -> list[str]:
        return paragraphs_of(self.page.blocks, self.numbers)


def study_of(lesson: Lesson, index: int = 0) -> Study:
    """Return a page's runs at step 0. Whoever shows them goes on to set the scene."""
    script = lesson.pages[index].script
    assert script, "a lesson from a file has a script for every page"
    study = new_study(script.first_setups, script.design)
    return replace(study, bookmark=Bookmark(lesson, index))


def lesson_of_notes(title: str, paragraphs: Sequence[str]) -> Lesson:
    """Return a lesson that is only text."""
    blocks = parse_text("\n\n".join(paragraphs), literal=True)
    pages = [Page(part, None, Look(shows_seeds=True)) for part in in_pages(blocks)]
    return Lesson(title, pages, [], Design(), None)
