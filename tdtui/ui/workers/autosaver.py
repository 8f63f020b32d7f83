"""Autosaving the run: every few seconds, before it is left, and at the end."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tdtui.core.errors import BadInput
from tdtui.experiments.study import Study
from tdtui.storage.autosaves import Slot, is_kept
from tdtui.storage.studies import Snapshot, snapshot_of
from tdtui.timeline.timeline import Timeline
from tdtui.ui.workers.background import BackgroundThread
from tdtui.ui.workers.trainer import Trainer

_LEAST_REST = 3.0
_REST_PER_WORK = 50
_SECONDS_TO_STOP = 4
_SECONDS_TO_SAVE = 30
_BRIEF_SECONDS = 30
"""A run that was open for less, and never edited or steered, is soon had again from its seed."""
_MOST_BRIEF_RUNS_LEFT = 5

Lend = Callable[[Callable[[Timeline], Any]], "Future[Any]"]


@dataclass
class _Autosave:
    """One run's slot among the autosaves, and what has been written to it."""

    slot: Slot
    opened_at: float = field(default_factory=time.monotonic)
    written: Any = None
    """What tells the state that the slot holds from any other. None if it holds none of ours."""
    seconds_of_work: float = 0.0
    """The processor's time that the latest save took, without any wait for the compiler."""


class _Capture(NamedTuple):
    """The run as the trainer's thread found it."""

    state: Any
    """What tells this state from any other."""
    snapshot: Snapshot | None = None
    """None if there is nothing new to write."""
    brief: bool = False


class Autosaver:
    """Takes snapshots of the study in the trainer's thread, and writes them in one of its own."""

    def __init__(
        self, trainer: Trainer, study_now: Callable[[], Study], opened: Path | None
    ) -> None:
        """`study_now` gives all but the timeline, which only the trainer's thread may touch."""
        self._trainer = trainer
        self._study_now = study_now
        self._autosave = _autosave_for(opened)
        self._brief_runs_left: deque[Slot] = deque()
        self._disk = BackgroundThread("autosaver")
        self._finishing = threading.Lock()
        self.spare_until = 0.0
        """Until then, a run that nobody has touched is not to push an older one off the top."""

    @property
    def path(self) -> Path:
        return self._autosave.slot.path

    def snapshot(self) -> "Future[Snapshot]":
        """Return the study as it is once every key so far has acted."""
        study = self._study_now()
        return self._trainer.lend_in_turn(lambda now: snapshot_of(replace(study, timeline=now)))

    async def work(self, on_fault: Callable[[str], None], cut_off: Callable[[], bool]) -> None:
        """Keep the run until cancelled. A fault is told once, and the run goes on."""
        told = ""
        while True:
            await asyncio.sleep(max(_LEAST_REST, _REST_PER_WORK * self._autosave.seconds_of_work))
            seeking = self._trainer.current_search.progress is not None
            if time.monotonic() < self.spare_until or seeking:
                continue
            try:
                await asyncio.wrap_future(self._save(self._trainer.lend))
                told = ""
            except BadInput as error:
                if told != str(error):
                    told = str(error)
                    on_fault(f"The run goes on, but is not being kept: {told}.")
            if cut_off():  # The user may be back on a new line before sshd gives this one up.
                self._disk.submit(self._autosave.slot.release)

    def move_on(self, opened: Path | None = None) -> "Future[bool]":
        """Keep the present run, and give the next one a place of its own.

        The future says whether there was anything to keep, or raises BadInput if that failed.
        """
        keeping = self._save(self._trainer.lend_in_turn)
        self._disk.submit(partial(self._leave, self._autosave.slot))
        self._autosave = _autosave_for(opened)
        return keeping

    def finish(self, by_choice: bool) -> str:
        """Keep the run as it ends, and return what to tell the user."""
        with self._finishing:
            kept = False
            try:
                stopping = self._trainer.finish()
                with suppress(TimeoutError):
                    stopping.exception(_SECONDS_TO_STOP)
                stopping.exception(_SECONDS_TO_SAVE if self._trainer.compiling else 0)
                if not (by_choice and time.monotonic() < self.spare_until):
                    kept = self._save(self._trainer.lend).result(_SECONDS_TO_SAVE)
            except (BadInput, TimeoutError) as error:
                return f"tdtui: the end was not kept: {str(error) or 'a step did not return'}"
            finally:
                self._autosave.slot.release()
                with suppress(TimeoutError):
                    self._trainer.lend(Timeline.close).exception(_SECONDS_TO_STOP)
        return "The run is kept: 'tdtui --resume' goes on with it." if kept else ""

    def _save(self, lend: Lend) -> "Future[bool]":
        """Write the run unless the slot has it already. The future says whether the slot has."""
        study, autosave = self._study_now(), self._autosave

        def take(timeline: Timeline) -> _Capture:
            began = time.thread_time()
            step, untouched = timeline.group.step, timeline.edit_log.is_empty
            screen = timeline.focus, study.design, study.bookmark, study.view
            state = timeline, timeline.revision, step, screen
            not_begun = untouched and step == 0 and autosave.written is None
            if state == autosave.written or not_begun:
                return _Capture(state)
            snapshot = snapshot_of(replace(study, timeline=timeline))
            autosave.seconds_of_work = time.thread_time() - began
            brief = untouched and time.monotonic() < autosave.opened_at + _BRIEF_SECONDS
            return _Capture(state, snapshot, brief)

        def write() -> bool:
            capture: _Capture = taken.result()
            if capture.snapshot:
                began = time.thread_time()
                autosave.slot.write(capture.snapshot, capture.brief)
                autosave.written = capture.state
                autosave.seconds_of_work += time.thread_time() - began
            return autosave.written is not None

        taken = lend(take)
        return self._disk.submit(write)

    def _leave(self, slot: Slot) -> None:
        """Let go of a slot. A key that is held down must not fill the autosaves with brief runs."""
        slot.release()
        if slot.is_brief:
            self._brief_runs_left.append(slot)
        if len(self._brief_runs_left) > _MOST_BRIEF_RUNS_LEFT:
            self._brief_runs_left.popleft().discard_if_brief()


def _autosave_for(opened: Path | None) -> _Autosave:
    return _Autosave(Slot(opened if opened and is_kept(opened) else None))
