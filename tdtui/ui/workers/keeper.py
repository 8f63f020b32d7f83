"""Keeping the run on the shelf: every few seconds, before it is left, and at the end."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tdtui.core.errors import BadInput
from tdtui.experiments.study import Study
from tdtui.storage.shelf import Slot, is_kept
from tdtui.storage.studies import Snapshot, snapshot_of
from tdtui.training.past.timeline import Timeline
from tdtui.ui.workers.trainer import Trainer

_LEAST_REST, _REST_PER_WORK = 3.0, 50
_SECONDS_TO_STOP, _SECONDS_TO_SAVE = 4, 30


class Keeper:
    def __init__(
        self, trainer: Trainer, study_now: Callable[[], Study], opened: Path | None
    ) -> None:
        """`study_now` gives all but the timeline, which only the trainer's thread may touch."""
        self._trainer, self._study_now = trainer, study_now
        self._slot = _slot_for(opened)
        self._disk, self._finishing = ThreadPoolExecutor(1), threading.Lock()
        self._kept: Any = None
        """What the slot holds."""
        self.spare_until = 0.0
        """Until then, a run that nobody has touched is not to push an older one off the top."""

    @property
    def path(self) -> Path:
        return self._slot.path

    def snapshot(self) -> "Future[Snapshot]":
        study = self._study_now()
        return self._trainer.lend(lambda timeline: snapshot_of(replace(study, timeline=timeline)))

    async def work(self, on_fault: Callable[[str], None], cut_off: Callable[[], bool]) -> None:
        """Keep the run until cancelled. A fault is told once, and the run goes on."""
        rest, told = _LEAST_REST, ""
        while True:
            await asyncio.sleep(rest)
            began = time.monotonic()
            if began < self.spare_until or self._trainer.progress is not None:
                continue
            try:
                await asyncio.wrap_future(self._keep())
                told = ""
            except BadInput as error:
                if told != str(error):
                    on_fault(f"The run goes on, but is not being kept: {(told := str(error))}.")
            if cut_off():  # The user may be back on a new line before sshd gives this one up.
                self._disk.submit(self._slot.release)
            rest = max(_LEAST_REST, _REST_PER_WORK * (time.monotonic() - began))

    def move_on(self, opened: Path | None = None) -> None:
        """Keep the present run, and give the next one a place of its own."""
        self._keep()
        self._disk.submit(self._slot.release)
        self._slot, self._kept = _slot_for(opened), None

    def finish(self, by_choice: bool) -> str:
        """Keep the run as it ends, and return what to tell the user."""
        with self._finishing:
            try:
                stopping = self._trainer.finish()
                with suppress(TimeoutError):
                    stopping.exception(_SECONDS_TO_STOP)
                stopping.exception(_SECONDS_TO_SAVE * self._trainer.compiling)
                if not (by_choice and time.monotonic() < self.spare_until):
                    self._keep().result(_SECONDS_TO_SAVE)
            except (BadInput, TimeoutError) as error:
                return f"tdtui: the end was not kept: {str(error) or 'a step did not return'}"
            finally:
                self._slot.release()
        return "The run is kept: 'tdtui --resume' goes on with it." * (self._kept is not None)

    def _keep(self) -> "Future[None]":
        study, slot, known = self._study_now(), self._slot, self._kept

        def take(timeline: Timeline) -> tuple[Any, Snapshot | None]:
            setups = [run.setup for run in timeline.race.runs]
            now = (
                timeline,
                timeline.race.step,
                timeline.race.shared,
                setups,
                study.design,
                study.view,
            )
            blank = not (known or timeline.race.step or timeline.script.edits)
            unchanged = blank or now == known
            return now, None if unchanged else snapshot_of(replace(study, timeline=timeline))

        def write() -> None:
            now, snapshot = taken.result()
            if snapshot:
                slot.write(snapshot)
                self._kept = now if slot is self._slot else self._kept

        taken = self._trainer.lend(take)
        return self._disk.submit(write)


def _slot_for(opened: Path | None) -> Slot:
    return Slot(opened if opened and is_kept(opened) else None)
