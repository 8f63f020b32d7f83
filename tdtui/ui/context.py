"""What every action is given: the workers, the view state, the painter and the main screen."""

import asyncio
import time
from pathlib import Path

from tdtui.core.errors import BadInput
from tdtui.course.catalogue import finished_lessons
from tdtui.experiments.study import Study
from tdtui.storage.autosaves import kept_runs
from tdtui.timeline.frames import Frame
from tdtui.ui.dialogs.explanation import ExplanationPage
from tdtui.ui.dialogs.results import ResultsPage
from tdtui.ui.drawing.views import has_learnt
from tdtui.ui.host import Host, Timer
from tdtui.ui.keymap import Keymap
from tdtui.ui.page_turner import PageTurner
from tdtui.ui.painter import Composer, Painter
from tdtui.ui.start import Start
from tdtui.ui.terminal.writer import TerminalWriter
from tdtui.ui.view_state import ViewState
from tdtui.ui.workers.autosaver import Autosaver
from tdtui.ui.workers.evaluator import Evaluator
from tdtui.ui.workers.experiments import ExperimentRunner
from tdtui.ui.workers.trainer import Trainer

_SECONDS_FOR_THE_FIRST_FRAME = 0.02
_MESSAGE_SECONDS = 5
_OFFER_SECONDS = 20
_SECONDS_TO_CHANGE_ONES_MIND = 20


class Context:
    """The parts of the live trainer, wired together."""

    def __init__(self, start: Start, keymap: Keymap, writer: TerminalWriter, host: Host) -> None:
        study = start.study
        self.keymap = keymap
        self.host = host
        self.methods = study.methods
        """Those that can be picked, with any rules that the user gave at the start."""
        self._start = start
        self._writer = writer
        self._message_timer: Timer | None = None

        self.trainer = Trainer(study, start.paused, on_frames=self.show_frames, on_news=self.say)
        self.autosaver = Autosaver(self.trainer, self._study_now, opened=start.file)
        self.evaluator = Evaluator(on_change=self._paint_soon)
        self.experiments = ExperimentRunner(study.design, on_change=self._paint_soon)

        warnings = [setup.warning for setup in self.trainer.setups if setup.warning]
        self.view = ViewState(
            selected_setting=self.trainer.setup.in_use[0],
            message=warnings[0] if warnings else study.missing,
            message_is_trouble=True,
        )
        self.view.restore(study.view, self.trainer.pace)
        if start.speed:
            self.trainer.pace.chosen = start.speed

        self.pages = PageTurner(self.view, self.trainer, self.experiments)
        self.pages.open(study)

        composer = Composer(self.view, self.trainer, self.evaluator, self.experiments, keymap)
        self.painter = Painter(composer, self.trainer, writer, host, before_painting=self._catch_up)

    @property
    def frame(self) -> Frame:
        """The frame that the focused pane shows."""
        return self.view.frame(self.trainer)

    def begin(self) -> None:
        """Paint the first picture, and then start the workers."""
        if self._start.file is None and self.view.bookmark is None:
            self._offer_the_tour()
            self._mention_the_last_run()
        self.painter.paint()
        # The first frame goes out before the trainer's thread imports numba. Textual's
        # `call_after_refresh` would wait on the top screen, and be lost with an early dialog.
        self.host.start_timer(
            _SECONDS_FOR_THE_FIRST_FRAME, lambda: self.host.start_task(self._work())
        )

    async def perform(self, call: str) -> None:
        """Carry out an action by its name, such as "speed(1)", as a key or a click does."""
        await self.keymap.perform(call, self)

    def say(self, message: str, trouble: bool = False, seconds: float = _MESSAGE_SECONDS) -> None:
        """Answer a key at once: repaint the bars, with this message or with none."""
        self.view.message = message
        self.view.message_is_trouble = trouble
        if self._message_timer:
            self._message_timer.stop()
        # A paused screen never changes by itself; there the next key clears the message.
        if message and not trouble and not self.trainer.paused:
            self._message_timer = self.host.start_timer(seconds, self.acknowledge)
        self.autosaver.spare_until = 0.0
        self.painter.answer()

    def warn(self, message: str) -> None:
        """Say something that went wrong. It stays until the next key."""
        self.say(message, trouble=True)

    def acknowledge(self) -> None:
        """Answer a key that has nothing to say, which clears any message."""
        self.say("")

    def show_frames(self) -> None:
        """Show the trainer's latest frames, in place of any playback."""
        self.view.playback = []
        self.pages.catch_up()
        pace = self.trainer.pace
        if pace.awaits_learning and any(map(has_learnt, self.trainer.frames)):
            pace.note_learning()
        self.evaluator.consider(self.trainer.frames, urgent=not self.trainer.running)
        dialog = self.host.top_dialog
        if isinstance(dialog, ExplanationPage):
            dialog.show()
        self.painter.paint_soon()

    def open_study(self, study: Study, file: Path | None = None) -> None:
        """Autosave the present runs, and leave them for those of another study."""
        self.leave_the_run(opened=file)
        self.view.restore(study.view, self.trainer.pace)
        self.view.steering = False
        self.experiments.design = study.design
        self.trainer.open(study)
        self.pages.open(study)
        self.warn(study.missing)

    def leave_the_run(self, opened: Path | None = None, once_saved: str = "") -> None:
        """Autosave the present runs, and say `once_saved` only when that has been done."""
        saving = asyncio.wrap_future(self.autosaver.move_on(opened))

        async def report() -> None:
            message_before = self.view.message
            try:
                saved = await saving
            except BadInput as error:
                self.warn(f"The run that you left was not kept: {error}.")
                return
            if saved and once_saved and self.view.message == message_before:
                self.say(once_saved)

        self.host.start_task(report())

    def _paint_soon(self) -> None:
        """The workers are given this before there is a painter."""
        self.painter.paint_soon()

    def _catch_up(self) -> None:
        self.pages.catch_up()
        self._update_experiment()
        self.pages.fill_in_scores()

    def _update_experiment(self) -> None:
        """Run the many seeds only while something shows them."""
        dialog = self.host.top_dialog
        page = dialog if isinstance(dialog, ResultsPage) else None
        shown = page is not None or self.view.side_by_side(self.trainer, self.experiments.design)
        self.experiments.consider(self.trainer.setups if shown and not self.trainer.missing else ())
        if page is not None:
            page.show()

    def _study_now(self) -> Study:
        return Study(
            timeline=self.trainer.timeline,
            design=self.experiments.design,
            bookmark=self.view.bookmark,
            opening_step=0,
            view=self.view.saved(self.trainer.pace),
        )

    def _offer_the_tour(self) -> None:
        """A first launch is a bare one by somebody who has no run kept and no lesson finished."""
        if self._start.plain and not (self.view.message or kept_runs(1) or finished_lessons()):
            self.say("New to this? Press n for a five-minute tour.", seconds=_OFFER_SECONDS)

    def _mention_the_last_run(self) -> None:
        earlier = kept_runs(1)
        if not earlier or earlier[0].in_use or self.view.message:
            return
        self.say(f"Your last run ({earlier[0].age}) is kept: press o, or use 'tdtui --resume'.")
        if self._start.plain:
            self.autosaver.spare_until = time.monotonic() + _SECONDS_TO_CHANGE_ONES_MIND

    async def _work(self) -> None:
        await self.trainer.prepare()
        await asyncio.gather(self.trainer.work(), self._work_on_the_side())

    async def _work_on_the_side(self) -> None:
        await self.trainer.settled()  # Learning starts before SciPy is imported.
        await asyncio.gather(
            self.evaluator.work(),
            self.experiments.work(),
            self.autosaver.work(on_fault=self.warn, cut_off=lambda: self._writer.flow.silent),
        )
