"""The async task that holds frames against the exact answer, off the training path."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from tdtui.engine.setup import Setup
from tdtui.timeline.frames import Frame
from tdtui.ui.presentation import near_optimum_for
from tdtui.ui.workers.background import BackgroundThread

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation
    from tdtui.exact.mountain_car import NearOptimum


class Assessment(NamedTuple):
    """What was found out about one frame."""

    setup: Setup
    evaluation: "Evaluation | None"
    step: int
    hint: str | None
    near_optimum: "NearOptimum | None"


_LEAST_REST = 0.25
_MOST_REST = 3.0
_REST_PER_WORK = 10
_PART_OF_THE_QUESTION = ("gamma", "epsilon", "policy", "target", "max-steps")


class Evaluator:
    """Evaluates the latest frames in a thread, and rests between times to leave the run its CPU."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._thread = BackgroundThread("evaluator")
        self._assessments: list[Assessment] = []
        self._frames: Sequence[Frame] = ()
        self._waiting = asyncio.Event()
        self._urgent = asyncio.Event()
        self._idle = asyncio.Event()

    def evaluation_for(self, pane: int, frame: Frame) -> "Evaluation | None":
        """Return the latest evaluation, unless an edit has since changed what is to be solved."""
        assessment = self._assessment_for(pane, frame)
        return assessment.evaluation if assessment else None

    def near_optimum_for(self, pane: int, frame: Frame) -> "NearOptimum | None":
        """Return the approximate answer of a world with no model, once it has been worked out."""
        assessment = self._assessment_for(pane, frame)
        return assessment.near_optimum if assessment else None

    def hint_for(self, pane: int, frame: Frame) -> str | None:
        """Return why a run is not learning, unless that was found at a later step."""
        assessment = self._assessment_for(pane, frame)
        return assessment.hint if assessment and assessment.step <= frame.step else None

    def _assessment_for(self, pane: int, frame: Frame) -> Assessment | None:
        if pane < len(self._assessments) and _same_question(
            self._assessments[pane].setup, frame.setup
        ):
            return self._assessments[pane]
        return None

    def consider(self, frames: Sequence[Frame], urgent: bool) -> None:
        """Evaluate these frames, unless later ones come first."""
        if frames is not self._frames:
            self._frames = frames
            self._idle.clear()
            self._waiting.set()
        all_assessed = all(self._assessment_for(pane, frame) for pane, frame in enumerate(frames))
        if urgent or not all_assessed:
            self._urgent.set()

    async def settled(self) -> None:
        await self._idle.wait()

    async def work(self) -> None:
        """Evaluate until cancelled."""
        while await self._waiting.wait():
            self._waiting.clear()
            self._urgent.clear()
            began = time.monotonic()
            self._assessments = await self._thread.run(partial(_assess_all, self._frames))
            self._on_change()
            if not self._waiting.is_set():
                self._idle.set()
            rest = min(max(_LEAST_REST, _REST_PER_WORK * (time.monotonic() - began)), _MOST_REST)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._urgent.wait(), rest)


def _assess_all(frames: Sequence[Frame]) -> list[Assessment]:
    return [_assess(frame) for frame in frames]


def _assess(frame: Frame) -> Assessment:
    from tdtui.exact.evaluation import evaluation_of
    from tdtui.hints import hint_for  # SciPy takes 0.2 s to import.

    setup = frame.setup
    if evaluation := evaluation_of(setup, frame.agent, frame.params):
        evaluation.in_full()
    hint = hint_for(frame.progress, evaluation)
    words = hint.on_screen() if hint else None
    return Assessment(setup, evaluation, frame.step, words, near_optimum_for(frame))


def _same_question(setup: Setup, other: Setup) -> bool:
    same = all(setup.settings[name] == other.settings[name] for name in _PART_OF_THE_QUESTION)
    return (
        same and setup.world.environment is other.world.environment and setup.method is other.method
    )
