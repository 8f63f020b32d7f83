"""A lesson's pages without the app: their text with its numbers, and whether their claims hold."""

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tdtui.core.errors import BadInput
from tdtui.course import prose
from tdtui.course.lesson import Bookmark, Lesson, Whereabouts
from tdtui.course.loading import on_page
from tdtui.course.placeholders import Source
from tdtui.course.scenes import Scene, question_of, scores_for, set_scene
from tdtui.engine.setup import Setup
from tdtui.experiments.experiment import Design, Experiment

if TYPE_CHECKING:
    from tdtui.experiments.results import Results


class CheckedClaim(NamedTuple):
    claim: str
    numbers: str
    """The claim with its numbers in place."""
    holds: bool


class Proof(NamedTuple):
    """One page as a student will find it."""

    bookmark: Bookmark
    scene: Scene
    claims: list[CheckedClaim]

    @property
    def lines(self) -> list[str]:
        lines = prose.lines_of(self.bookmark.page.blocks, self.bookmark.numbers, prose.COLUMNS)
        return list(map(prose.plain, lines))

    @property
    def faults(self) -> list[str]:
        faults = [
            f"{each.claim} is false: {each.numbers}" for each in self.claims if not each.holds
        ]
        if len(self.lines) > prose.MOST_LINES:
            faults.append(f"with its numbers it takes more than {prose.MOST_LINES} lines")
        return [f"page {self.bookmark.index + 1}: {fault}" for fault in faults]

    def as_json(self) -> dict[str, Any]:
        return {
            "page": self.bookmark.index + 1,
            "step": self.scene.timeline.group.step,
            "text": "\n".join(self.bookmark.paragraphs),
            "claims": [claim._asdict() for claim in self.claims],
        }


class Proofreader:
    """Sets the scenes of pages. Those that ask the same of the many seeds share one experiment."""

    def __init__(self, run_experiment: Callable[[Sequence[Setup], Design], "Results"]) -> None:
        self._run_experiment = run_experiment
        self._known: list[tuple[object, Results]] = []

    def remember(self, results: "Results") -> None:
        """Take note of an experiment that has been run anyway."""
        self._known.append((_identity(results.experiment), results))

    def results_of(self, setups: Sequence[Setup], design: Design) -> "Results":
        wanted = _identity(Experiment(setups, design))
        results = next((results for known, results in self._known if known == wanted), None)
        if results is None:
            results = self._run_experiment(setups, design)
            self.remember(results)
        return results

    def proof_of(self, lesson: Lesson, index: int) -> Proof:
        """The scene's environments are closed, so its runs can only be looked at."""
        page = lesson.pages[index]
        with on_page(index + 1):
            scene = _finished(set_scene(page))
            scene.timeline.close()
            values = dict(scene.values)
            if page.script and page.placeholders_of(Source.SEEDS):
                results = self.results_of(page.script.setups, page.script.design)
                if not results.runs:
                    raise BadInput(results.fault or "the many seeds were not run")
                values |= scores_for(page, results)
        claims = [
            CheckedClaim(claim.text, claim.with_numbers(values), claim.holds(values))
            for claim in page.claims
        ]
        return Proof(
            Bookmark(lesson, index, page.written(values), Whereabouts.THERE), scene, claims
        )


def _identity(experiment: Experiment) -> object:
    """A map that has been edited keeps its name."""
    world = experiment.world
    tiles = world.layout.letters.tolist() if world.grid else None
    return question_of(experiment), experiment.design.runs, tiles, experiment.changes


def _finished(setting: Generator[float, None, Scene]) -> Scene:
    try:
        while True:
            next(setting)
    except StopIteration as end:
        scene: Scene = end.value
        return scene
