"""Turning a lesson's pages in the app, and noticing when the student has wandered off."""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

from tdtui.core.loops import get_ready_for_machine_code
from tdtui.course.catalogue import mark_finished
from tdtui.course.lesson import Bookmark, Lesson, Whereabouts
from tdtui.course.placeholders import Source
from tdtui.course.scenes import Scene, question_of, scores_for, set_scene
from tdtui.experiments.experiment import Experiment
from tdtui.experiments.study import Study, new_study
from tdtui.timeline.timeline import Timeline
from tdtui.ui.panels.heatmap import Heatmap
from tdtui.ui.view_state import ViewState
from tdtui.ui.workers.experiments import ExperimentRunner
from tdtui.ui.workers.trainer import Trainer


class _Moment(NamedTuple):
    """What tells a page's scene from whatever a student makes of it."""

    past: tuple[Timeline, int]
    """The timeline and its revision."""
    step: int
    looks: tuple[object, ...]


class PageTurner:
    """Keeps the view's bookmark. A page's text and its scene reach the screen together."""

    def __init__(self, view: ViewState, trainer: Trainer, experiments: ExperimentRunner) -> None:
        self._view = view
        self._trainer = trainer
        self._experiments = experiments
        self._awaited: Bookmark | None = None
        self._ready: tuple[Bookmark, Scene] | None = None
        """The trainer's thread leaves a finished scene here."""
        self._scene: _Moment | None = None

    @property
    def heading_for(self) -> Bookmark | None:
        """The page whose scene is being set, or else the one that is shown."""
        return (self._awaited if self._trainer.on_its_way else None) or self._view.bookmark

    @property
    def has_own_work(self) -> bool:
        """Whether the student has changed the runs, so that a turn of the page would lose that."""
        if self.heading_for is not self._view.bookmark:
            return False
        return self._scene is None or self._scene.past != self._past

    def open(self, study: Study) -> None:
        """Take up the lesson of a study that the trainer has just been given, or leave any."""
        self.close()
        bookmark = self._view.bookmark = study.bookmark
        if bookmark:  # There is time for it while the first page is read.
            get_ready_for_machine_code()
        if bookmark and bookmark.whereabouts is Whereabouts.ARRIVING:
            self.turn_to(bookmark.lesson, bookmark.index)
        elif bookmark and bookmark.whereabouts is Whereabouts.THERE:
            past = study.timeline, study.timeline.revision
            self._scene = _Moment(past, study.opening_step, self._looks)

    def close(self) -> None:
        self._view.bookmark = self._awaited = self._ready = self._scene = None
        self._view.awaited_page = None

    def turn_to(self, lesson: Lesson, index: int) -> None:
        bookmark = Bookmark(lesson, index, {}, Whereabouts.THERE)
        script = bookmark.page.script
        if script is None:
            self._view.bookmark = bookmark
            return

        def prepare() -> Generator[float, None, Timeline]:
            scene = yield from set_scene(bookmark.page)
            self._ready = bookmark, scene
            return scene.timeline

        if self._trainer.missing:  # Such runs take no orders.
            self._trainer.open(new_study(script.first_setups))
        self._awaited, self._view.awaited_page = bookmark, index
        self._trainer.open_when_ready(prepare())

    def catch_up(self) -> None:
        """Show a scene that has become ready, and note whether the screen still shows it."""
        ready, self._ready = self._ready, None
        if ready and self._view.bookmark and self._view.bookmark.lesson is ready[0].lesson:
            self._arrive(*ready)
        bookmark, trainer = self._view.bookmark, self._trainer
        if not trainer.on_its_way:
            self._view.awaited_page = None
        if bookmark and bookmark.page.script and not trainer.on_its_way:
            is_there = self._scene == _Moment(self._past, trainer.frame.step, self._looks)
            whereabouts = Whereabouts.THERE if is_there else Whereabouts.AWAY
            self._view.bookmark = replace(bookmark, whereabouts=whereabouts)

    def fill_in_scores(self) -> None:
        """Give the text the many seeds' numbers, once the page's own experiment has ended."""
        bookmark, report = self._view.bookmark, self._experiments.report
        if not (bookmark and report and bookmark.page.script) or self.has_own_work:
            return
        page, results = bookmark.page, report.results
        is_awaited = page.placeholders_of(Source.SEEDS).keys() - bookmark.numbers.keys()
        if is_awaited and results.runs == results.planned_runs:
            own = Experiment(bookmark.page.script.setups, bookmark.page.script.design)
            if question_of(own) == question_of(results.experiment):
                numbers = {**bookmark.numbers, **page.written(scores_for(page, results))}
                self._view.bookmark = replace(bookmark, numbers=numbers)

    def _arrive(self, bookmark: Bookmark, scene: Scene) -> None:
        view, trainer, page = self._view, self._trainer, bookmark.page
        assert page.script
        look, step = page.look, scene.timeline.group.step
        view.bookmark = replace(bookmark, numbers=page.written(scene.values))
        view.heatmap = Heatmap(look.view, look.zoom)
        view.heatmap.arrive(step, is_stepping=look.shows_spread)
        view.cursor = scene.selected
        view.differences = look.differences
        view.all_panes = look.pane is None
        view.explanation = None
        view.steering = False
        trainer.focus = min(look.pane or 0, len(trainer.setups) - 1)
        trainer.pace.start_over(page.script.setups[0].world.offered.size)
        self._experiments.design = page.script.design
        self._scene = _Moment((scene.timeline, scene.timeline.revision), step, self._looks)
        if self._awaited is bookmark:
            self._awaited = None
        if bookmark.is_on_the_last_page and bookmark.lesson.source:
            mark_finished(bookmark.lesson.source.name)

    @property
    def _past(self) -> tuple[Timeline, int]:
        return self._trainer.timeline, self._trainer.timeline.revision

    @property
    def _looks(self) -> tuple[object, ...]:
        view = self._view
        of_the_map = view.heatmap.view, view.heatmap.zoom, view.cursor, view.differences
        return *of_the_map, view.all_panes, self._trainer.focus, self._experiments.design
