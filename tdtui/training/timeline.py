"""A run with its past and its future: what was done to it at which step, and ways to get there.

A run is a pure function of its seed and of what people did to it. So going back means taking up a
checkpoint and replaying from there, edits and all.
"""

from bisect import bisect_right
from collections.abc import Callable, Generator
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from tdtui.core.policies import choose
from tdtui.core.rng import high
from tdtui.core.types import NO_ACTION, Step
from tdtui.training.checkpoints import Checkpoints
from tdtui.training.chunks import Chunker
from tdtui.training.frames import Choice, Frame, Sample, Update
from tdtui.training.plan import NEVER, by_hand, for_pair
from tdtui.training.run import TRAIL, Run
from tdtui.training.setup import Setup
from tdtui.training.stops import NO_STOP, Stop

_CHUNK_SECONDS = 0.013
_WATCHED = 2
"""The last step is explained, and the one before it shows how its action was chosen."""
_SAMPLES_SHOWN = 40
_LARGE_TABLE = 50_000

Journey = Generator[float, None, None]
"""Yields the share that is done every few milliseconds. Closing it undoes it."""


class _Edit(NamedTuple):
    setup: Setup
    curve_start: int
    point: int


class Timeline:
    def __init__(self, setup: Setup, on_compile: Callable[[], None] = lambda: None) -> None:
        self.run = Run(setup)
        self.run.on_compile = on_compile
        self.update: Update | None = None
        """The step that led here, if it was watched."""
        self.checkpoints = Checkpoints(self.run)
        """Each is from before the edits at its step."""
        self._edits: dict[int, list[_Edit]] = {}
        self._steering: dict[int, tuple[int, int]] = {}
        self._eventful: list[int] = []
        self._samples: dict[int, Sample] = {}
        self._furthest = 0
        self._chunker = Chunker(_CHUNK_SECONDS)
        self._arrive()

    def change(self, setup: Setup) -> None:
        """Go on with other settings or another method. A future that was rewound is dropped."""
        run = self._branch()
        run.change(setup)
        self._edits.setdefault(run.step, []).append(
            _Edit(setup, int(run.at["curve_start"]), run.points)
        )
        self._chunker = Chunker(_CHUNK_SECONDS)

    def steer(self, action: int, next_action: int) -> None:
        """Take one step with this A and, for a method that looks ahead, this A′."""
        self._steering[self._branch().step] = action, next_action
        self._take_watched_step(NO_STOP)

    def advance(
        self,
        steps: int,
        until_episode: int = NEVER,
        stop: Stop = NO_STOP,
        enough: Callable[[], bool] = lambda: False,
    ) -> None:
        """Take at least one step and at most `steps`. `enough` is asked every few milliseconds."""
        first, last = self.run.step, min(self.run.step + steps, NEVER)

        def going() -> bool:
            halted = self.run.stopped or self.run.episode >= until_episode
            return self.run.step == first or (self.run.step < last and not halted)

        while (
            going() and self.run.step < last - _WATCHED and not (self.run.step > first and enough())
        ):
            self.stride(last - _WATCHED, until_episode, stop)
        watched = self.run.step == first
        for turn in range(_WATCHED):
            if going():
                self._take_watched_step(stop)
                watched |= turn > 0
        if not watched:  # The last step came unforeseen. Come up to it again, to watch it.
            status = self.run.status
            for _ in self.travel(self.run.step):
                pass
            self.run.status = status

    def travel(self, step: int) -> Journey:
        """Go to any step, or to where values diverge or settle on a way never gone before."""
        origin, explored = (self.run, self.update), self._furthest
        try:
            self.rewind(step - _WATCHED)
            first = self.run.step
            while self.run.step < step:
                if self.run.step < step - _WATCHED:
                    self.stride(step - _WATCHED)
                    yield (self.run.step - first) / (step - first)
                else:
                    self._take_watched_step(NO_STOP)
                if self.run.stopped and explored < self.run.step < step:
                    yield from self.travel(self.run.step)
                    return
        except GeneratorExit:
            self.run, self.update = origin
            raise

    def rewind(self, step: int) -> None:
        """Take up the latest checkpoint at or before this step."""
        self.run, self.update = self.checkpoints.before(step), None
        self._chunker = Chunker(_CHUNK_SECONDS)
        self._arrive()

    def stride(self, until_step: int, until_episode: int = NEVER, stop: Stop = NO_STOP) -> None:
        """Go a few milliseconds' worth towards a step, unwatched."""
        self.update = None
        self._move(until_step, until_episode, stop)
        self._arrive()

    def frame(self) -> Frame:
        run, update = self.run, self.update
        untouched = update and run.step not in self._edits
        edits = (edit for listed in self._edits.values() for edit in listed)
        earlier = sorted(step for step in self._samples if step < run.step)[-_SAMPLES_SHOWN:]
        return Frame(
            run.setup,
            run.step,
            run.episode,
            int(run.at["state"]),
            update.after if update and untouched else deepcopy(run.agent),
            run.params,
            run.scheduled,
            run.logged(TRAIL),
            run.curve(),
            run.rewarded,
            [edit.point for edit in edits if edit.curve_start == run.at["curve_start"]],
            [self._samples[step] for step in earlier],
            update,
        )

    def _branch(self) -> Run:
        """Forget the future, and return the run."""
        now = self._furthest = self.run.step
        self.checkpoints.drop_after(now)
        self._steering.pop(now, None)
        for step in self._eventful[bisect_right(self._eventful, now) :]:
            self._edits.pop(step, None)
            self._steering.pop(step, None)
        self._eventful[bisect_right(self._eventful, now - 1) :] = [now]
        self._samples = {step: sample for step, sample in self._samples.items() if step <= now}
        return self.run

    def _move(self, until_step: int, until_episode: int, stop: Stop) -> None:
        run, actions = self.run, self._steering.get(self.run.step)
        upcoming = self._eventful[bisect_right(self._eventful, run.step) :][:1]
        until_step = (
            run.step + 1 if actions else min(until_step, self._next_sample(run.step), *upcoming)
        )
        run.prepare(stop.kind, actions is not None)
        advance = partial(
            run.advance, until_episode=until_episode, logged=TRAIL, stop=stop, actions=actions
        )
        self.checkpoints.note_learning(run, self._chunker.take(until_step - run.step, advance))
        self._furthest = max(self._furthest, run.step)

    def _arrive(self) -> None:
        run = self.run
        if run.step == 0 or run.step == self._next_sample(run.step - 1):
            tables = run.setup.method.all_tables(run.agent).items()
            with np.errstate(over="ignore"):
                self._samples[run.step] = {
                    k: v.astype(np.float32) for k, v in tables if k in ("Q", "V")
                }
        for edit in self._edits.get(run.step, ()):
            run.change(edit.setup)
            self._chunker = Chunker(_CHUNK_SECONDS)

    def _next_sample(self, step: int) -> int:
        """Values are sampled four times as the steps double, or once as they go fourfold."""
        if self.run.agent.Q.size > _LARGE_TABLE:
            return 1 << (step.bit_length() + 1) // 2 * 2
        spacing = 1 << max(0, step.bit_length() - 3)
        return (step // spacing + 1) * spacing

    def _take_watched_step(self, stop: Stop) -> None:
        run, previous = self.run, self.update
        before, p, luck, method = deepcopy(run.agent), run.params, run.luck, run.setup.method
        steered, chosen_earlier = run.step in self._steering, run.at["action"] != NO_ACTION
        self._move(run.step + 1, NEVER, stop)
        _, _, s, a, r, s2, a2, terminated, truncated, _ = run.logged(1)[0].item()
        after, done, policy = (
            deepcopy(run.agent),
            bool(terminated or truncated),
            None if steered else p.b,
        )
        choice, next_choice = Choice(a, before.Q[s].copy(), policy), None
        if chosen_earlier and not steered and previous and previous.next_choice:
            choice = previous.next_choice
        if a2 != NO_ACTION:
            next_choice = Choice(a2, before.Q[s2].copy(), policy)
        elif not terminated:
            b = run.params.b
            next_choice = Choice(
                choose(after.Q, s2, b, high(run.luck), False), after.Q[s2].copy(), b
            )
        if not run.setup.plans:
            before.visits[s, a] += 1  # The loop counts a visit before the rule runs.
            p = for_pair(by_hand(p) if steered else p, before, s, a)
        # At a terminal state any A′ that it offers will do, for the discount is 0.
        a2 = next_choice.action if next_choice else int(before.Q[s2].argmax())
        t = Step(s, a, r, s2, a2, 0.0 if terminated else p.gamma, done, luck)
        self.update = Update(
            run.step, method, before, after, t, p, bool(terminated), choice, next_choice
        )
        self._arrive()
