"""A group of runs with its past and its future, and the ways to reach any step of them.

The runs are a pure function of their seeds and of what people did to them. So going back means
taking up a checkpoint and replaying from there, edits and all.
"""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial

from tdtui.engine.arguments import NEVER
from tdtui.engine.chunks import Chunker
from tdtui.engine.group import NO_GOAL, Goal, RunGroup, Steering, new_group
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup
from tdtui.explain.update import Update
from tdtui.timeline.checkpoints import Checkpoints
from tdtui.timeline.edits import EditLog
from tdtui.timeline.frames import Frame, Sample, observation_of, sample_of
from tdtui.timeline.recording import StepRecorder

_CHUNK_SECONDS = 0.013
_WATCHED = 2
"""The last step is explained, and the one before it shows how its action was chosen."""
_CONFIRMED = _NEAR = 1000
_LARGE_TABLE = 50_000

Journey = Generator[float, None, None]
"""Yields the share that is done every few milliseconds. Closing it undoes it."""


class Timeline:
    """A group of runs with its past: the checkpoints and edits that lead to any earlier step."""

    def __init__(self, origin: RunGroup, edit_log: EditLog | None = None) -> None:
        self.group = origin
        self.focus = 0
        """The pane whose episodes count, and which is steered."""
        self.checkpoints = Checkpoints([origin.copy()])
        """Each is from before the edits at its step."""
        self.edit_log = edit_log or EditLog()
        self.revision = 0
        """How often a person has changed what happens, in the past or from now on."""
        self._updates: list[Update | None] = [None] * len(origin.runs)
        self._samples: dict[int, list[Sample]] = {}
        self._furthest = 0
        self._renew_chunker()
        self._arrive()

    @classmethod
    def of(cls, *setups: Setup, yoked: bool = False) -> "Timeline":
        return cls(new_group(setups, yoked))

    @classmethod
    def restored(
        cls, checkpoints: Sequence[RunGroup], present: RunGroup, edit_log: EditLog
    ) -> "Timeline":
        """Return a timeline that was saved. Until `confirm` has run, its last step is unwatched."""
        timeline = cls(present.copy())
        if checkpoints:
            timeline.checkpoints, timeline.edit_log = Checkpoints(checkpoints), edit_log
        timeline.group, timeline._furthest = present, present.step
        return timeline

    def confirm(self) -> Generator[float, None, bool]:
        """Replay the latest steps, and return whether they lead here.

        If not, as when a release draws other random numbers, the past before this step is dropped.
        """
        present = self.group
        # Each edit of a large map takes a second to replay, so there the latest checkpoint will do.
        recent = any(step > present.step - _CONFIRMED for step in self.edit_log.edits)
        is_slow = recent and self.run.setup.world.offered.size > _LARGE_TABLE
        yield from self.travel(present.step, _WATCHED if is_slow else _CONFIRMED)
        if all(map(Run.equals, self.group.runs, present.runs)):
            return True
        self.group, self.checkpoints = present, Checkpoints([present.copy()])
        self.edit_log, self._samples, self._updates = EditLog(), {}, [None] * len(present.runs)
        return False

    @property
    def run(self) -> Run:
        return self.group.runs[self.focus]

    @property
    def update(self) -> Update | None:
        """The step that led here, if it was watched."""
        return self._updates[self.focus]

    def update_of(self, pane: int) -> Update | None:
        return self._updates[pane]

    def change(self, setup: Setup, pane: int = 0) -> None:
        """Go on with other settings or another method. A future that was rewound is dropped.

        The phases that are to come stay, unless this is an edit of the map that they would undo.
        """
        run = self.group.runs[pane]
        old, new = run.setup.world, setup.world
        is_redrawn = old.grid != new.grid or (old.layout.letters != new.layout.letters).any()
        self._drop_the_future(phases_too=bool(is_redrawn))
        self._change(run, setup)
        edit = self.edit_log.edit_to(setup, pane)
        edit = edit._replace(curve_start=int(run.at["curve_start"]), point=run.points)
        self.edit_log.add_edit(run.step, edit)

    def steer(self, action: int, next_action: int, pane: int = 0) -> None:
        """Take one step with this A and, for a method that looks ahead, this A′."""
        self._drop_the_future()
        self.edit_log.add_steering(self.group.step, Steering((pane,), action, next_action))
        self._take_watched_step(NO_GOAL)

    def keep_panes(self, panes: Sequence[int]) -> None:
        """Keep these panes, each with its past. One that is named twice is forked."""
        simulations = []
        for place, pane in enumerate(panes):
            # A fork needs an environment of its own, or the two would take it from each other.
            simulation = self.group.runs[pane].simulation
            simulations.append(simulation.forked() if pane in panes[:place] else simulation)

        def kept(group: RunGroup) -> RunGroup:
            pairs = zip(panes, simulations, strict=True)
            runs = [group.runs[pane].copy(sharing=simulation) for pane, simulation in pairs]
            return RunGroup(runs, group.yoked and len(panes) > 1)

        self.group, self.checkpoints = kept(self.group), Checkpoints(map(kept, self.checkpoints))
        self.edit_log = self.edit_log.for_panes(panes)
        self.revision += 1
        self._updates = [self._updates[pane] for pane in panes]
        self._samples = {at: [past[pane] for pane in panes] for at, past in self._samples.items()}
        self.focus = min(self.focus, len(panes) - 1)

    def close(self) -> None:
        """Close the environments that were made for these runs."""
        for run in self.group.runs:
            run.close()

    def advance(
        self, steps: int, goal: Goal = NO_GOAL, enough: Callable[[], bool] = lambda: False
    ) -> None:
        """Take at least one step and at most `steps`. `enough` is asked every few milliseconds."""
        first, last = self.group.step, min(self.group.step + steps, NEVER)

        def going() -> bool:
            group = self.group
            halted = group.halt or group.runs[goal.pane].episode >= goal.episode
            return group.step == first or (group.step < last and not halted)

        while going() and self.group.step < last - _WATCHED:
            self.stride(last - _WATCHED, goal)
            if enough():
                break
        watched = self.group.step == first
        for turn in range(_WATCHED):
            if going():
                self._take_watched_step(goal)
                watched |= turn > 0
        if not watched:  # The last step came unforeseen. Come up to it again, to watch it.
            halt = self.group.halt
            for _ in self.travel(self.group.step):
                pass
            self.group.halt = halt

    def travel(self, step: int, replayed: int = _WATCHED) -> Journey:
        """Go to any step, or to where values diverge or settle on a way never gone before."""
        explored = self._furthest
        with self.undone_if_called_off():
            self.rewind(step - replayed)
            first, near = self.group.step, step - _NEAR
            near = near if near - first > _NEAR * 100 and near not in self.edit_log.edits else -1
            while self.group.step < step:
                if self.group.step < step - _WATCHED:
                    # Steps back come in runs, so leave a checkpoint for the next ones.
                    self.stride(near if self.group.step < near else step - _WATCHED)
                    if self.group.step == near:
                        self.checkpoints.keep(self.group)
                    yield (self.group.step - first) / (step - first)
                else:
                    self._take_watched_step(NO_GOAL)
                if self.group.halt and explored < self.group.step < step:
                    yield from self.travel(self.group.step)
                    return

    def retrace(self, step: int) -> Journey:
        """Go to a step that has been reached before, if with other panes, whatever happens."""
        self._furthest = max(self._furthest, step)
        return self.travel(step)

    @contextmanager
    def undone_if_called_off(self) -> Iterator[None]:
        origin = self.group, self._updates
        try:
            yield
        except GeneratorExit:
            self.group, self._updates = origin
            raise

    def rewind(self, step: int) -> None:
        """Take up the latest checkpoint at or before this step."""
        self.group = self.checkpoints.before(step)
        self._updates = [None] * len(self.group.runs)
        self._renew_chunker()
        self._arrive()

    def stride(self, until_step: int, goal: Goal = NO_GOAL) -> None:
        """Go a few milliseconds' worth towards a step, unwatched."""
        self._updates = [None] * len(self.group.runs)
        self._move(until_step, goal)
        self._arrive()

    def frame(self, pane: int = 0) -> Frame:
        run, update = self.group.runs[pane], self._updates[pane]
        untouched = update and run.step not in self.edit_log.edits
        earlier = sorted(step for step in self._samples if step < run.step)
        return Frame(
            run.setup,
            run.step,
            run.episode,
            int(run.at["state"]),
            update.after if update and untouched else deepcopy(run.agent),
            run.params,
            run.scheduled,
            run.logged(run.trail_length),
            run.curve(),
            run.step - self.edit_log.last_edited(pane, run.step),
            self.edit_log.points_edited(pane, int(run.at["curve_start"])),
            [self._samples[step][pane] for step in earlier],
            update,
            run.diverged,
            observation_of(run),
        )

    def _drop_the_future(self, phases_too: bool = False) -> None:
        now = self._furthest = self.group.step
        self.revision += 1
        self.checkpoints.drop_after(now)
        self.edit_log.drop_after(now, phases_too)
        self._samples = {step: sample for step, sample in self._samples.items() if step <= now}

    def _move(self, until_step: int, goal: Goal) -> None:
        group, now = self.group, self.group.step
        steering = self.edit_log.steering.get(now)
        until_step = min(until_step, self._next_sample(now), self.edit_log.next_event(now))
        window = self.run.simulation.window
        if window:
            self.checkpoints.drop_before(self._furthest - window)
            # Replaying cached steps may be a million times quicker than what comes after it.
            until_step = min(until_step, self._furthest) if now < self._furthest else until_step
        is_compiled = all(loop.is_compiled for loop in group.prepare(goal, steering))
        chunker = self._chunker if is_compiled else self._chunker_for_python
        advance = partial(group.advance, goal=goal, steering=steering)
        self.checkpoints.note_learning(group, chunker.take(until_step - now, advance))
        if window and group.step == self._furthest:
            self._renew_chunker()
        self._furthest = max(self._furthest, group.step)

    def _renew_chunker(self) -> None:
        self._chunker = Chunker(_CHUNK_SECONDS)
        self._chunker_for_python = Chunker(_CHUNK_SECONDS)

    def _arrive(self) -> None:
        now = self.group.step
        if now == 0 or now == self._next_sample(now - 1):
            self._samples[now] = list(map(sample_of, self.group.runs))
        for edit in self.edit_log.edits.get(now, ()):
            run = self.group.runs[edit.pane]
            self._change(run, self.edit_log.setup_after(edit, run.setup))

    def _change(self, run: Run, setup: Setup) -> None:
        began = time.perf_counter()
        run.change(setup)
        # Taking up a large map is slow, so it counts towards the next checkpoint.
        self.checkpoints.note_work(time.perf_counter() - began)
        self._renew_chunker()

    def _next_sample(self, step: int) -> int:
        """Values are sampled four times as the steps double, or once as they go fourfold."""
        if self.run.setup.world.offered.size > _LARGE_TABLE:
            return 1 << (step.bit_length() + 1) // 2 * 2
        spacing = 1 << max(0, step.bit_length() - 3)
        return (step // spacing + 1) * spacing

    def _take_watched_step(self, goal: Goal) -> None:
        group = self.group
        steering = self.edit_log.steering.get(group.step)
        recorders = {
            pane: StepRecorder(
                group.runs[pane], group.driver_of(pane, steering), self._updates[pane]
            )
            for pane in group.moving
        }
        self._move(group.step + 1, goal)
        self._updates = [
            recorders[pane].update(run) if pane in recorders and not group.is_broken(pane) else None
            for pane, run in enumerate(group.runs)
        ]
        self._arrive()
