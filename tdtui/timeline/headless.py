"""Training with no screen."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TextIO

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.types import NO_ACTION, Floats, Records
from tdtui.engine.arguments import NEVER, TAKEN, Status
from tdtui.engine.chunks import Chunker
from tdtui.engine.group import RunGroup
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup
from tdtui.explain.update import Update
from tdtui.timeline.edits import edits_for_phases
from tdtui.timeline.returns import ReturnLog
from tdtui.timeline.timeline import Timeline

_COLUMNS = list(TAKEN.names or ())
LOG_HEADER = ",".join(_COLUMNS) + "\n"

_CHUNK_SECONDS = 0.05
_LOG_ROWS = 2**14
_CHECKPOINTS_KEPT = 8


class Training:
    """A run with a budget of steps or of episodes. With neither, steps to suit the world's size."""

    def __init__(
        self,
        start: Setup | Timeline,
        steps: int | None = None,
        episodes: int | None = None,
        returns: Floats | None = None,
    ) -> None:
        """A timeline has one pane, which has earned `returns` so far. It is used up."""
        if isinstance(start, Setup):
            phases = start.phase_by_phase()
            start = Timeline(RunGroup([Run(phases[0])]), edits_for_phases([phases]))
        self.run, self._checkpoints, self._edit_log = start.run, start.checkpoints, start.edit_log
        setup = self.run.setup
        if steps is not None and episodes is not None:
            raise BadInput("give --steps or --episodes, not both")
        if episodes and not setup.has_episodes:
            raise BadInput(f"no episode of {setup.world.name} can end; use --steps or --max-steps")
        if steps is None and episodes is None:
            steps = setup.world.usual_steps
        self.first_step, self._first_episode = self.run.step, self.run.episode
        self._until_step = NEVER if steps is None else self.first_step + steps
        self._until_episode = NEVER if episodes is None else self._first_episode + episodes
        self._return_log = ReturnLog(np.zeros(0) if returns is None else returns)
        self._seconds_of_chunks = 0.0
        self.notice = ""
        """What the user has to know about the way in which it went on."""

    @property
    def seconds(self) -> float:
        """The time spent learning, without compiling, explaining, or logging steps and returns."""
        return self._seconds_of_chunks - self._return_log.seconds

    @property
    def returns(self) -> Floats:
        """Those of the present curve, which an edit may have started again."""
        return self._return_log.returns[-self.run.points :] if self.run.points else np.zeros(0)

    def timeline(self) -> Timeline:
        """Return the run with as much of its past as is worth saving."""
        kept = self._checkpoints.worth_saving(self.run.step, _CHECKPOINTS_KEPT)
        return Timeline.restored(kept, RunGroup([self.run]), self._edit_log)

    def prepare(self) -> None:
        """Compile the loop, if what is left of the budget makes that pay."""
        left = min(self._until_step - self.run.step, self._until_episode - self.run.episode)
        self.run.prepare(steps=0 if self.run.setup.plans else left)

    def progress(
        self, log: TextIO | None = None, on_update: Callable[[Update], None] | None = None
    ) -> Iterator[float]:
        """Train, yielding now and then the share that is done.

        Each step goes to `log` as CSV, and to `on_update` to be explained.
        """
        run, chunker = self.run, Chunker(_CHUNK_SECONDS)
        tape = np.zeros(_LOG_ROWS, run.row_type) if log else None
        advance = partial(
            self._return_log.advance, run, until_episode=self._until_episode, tape=tape
        )
        watcher = Timeline(RunGroup([run])) if on_update else None
        if log:
            log.write(LOG_HEADER)
        while run.step < self._until_step and run.episode < self._until_episode and not run.stopped:
            self.prepare()
            first, points = run.step, run.points
            if watcher and on_update:
                took = chunker.take(1, watcher.advance)
                self._return_log.note_step(run, points)
                if watcher.update:  # A step at which the environment failed has none.
                    on_update(watcher.update)
            else:
                until_step = min(self._until_step, self._edit_log.next_event(first))
                took = chunker.take(min(until_step - first, _LOG_ROWS if log else NEVER), advance)
            self._seconds_of_chunks += took
            if log and tape is not None:
                steps = np.arange(first, run.step)
                log.write(_as_csv(run.logged(1) if watcher else tape[steps % _LOG_ROWS]))
            self._arrive(took)
            yield self._share_done

    def _arrive(self, seconds: float) -> None:
        run = self.run
        if run.broken and run.simulation.fault and run.step - 1 == self.first_step > 0:
            # The episode had to be played again, which an environment with no seed cannot do.
            self.notice = f"the episode under way was given up: {run.simulation.fault}"
            run.status = Status.GOING
        self._checkpoints.note_learning(RunGroup([run]), seconds)
        for edit in self._edit_log.edits.get(run.step, ()):
            run.change(self._edit_log.setup_after(edit, run.setup))

    @property
    def _share_done(self) -> float:
        steps, episodes = self.run.step - self.first_step, self.run.episode - self._first_episode
        return max(
            steps / (self._until_step - self.first_step),
            episodes / (self._until_episode - self._first_episode),
        )


def ready_to_go_on(timeline: Timeline, changed: Callable[[Setup], Setup] | None) -> None:
    """Give a timeline's one pane another set-up, now and in the phases that are to come.

    If it has been rewound, the actions that were chosen by hand later on are dropped.
    """
    edit_log, now = timeline.edit_log, timeline.group.step
    later = [(step, edit) for step, edits in edit_log.edits.items() if step > now for edit in edits]
    edit_log.drop_after(now, phases_too=True)
    if changed:
        timeline.change(changed(timeline.run.setup))
    for step, edit in later:
        if changed:
            again = edit_log.edit_to(changed(edit_log.setup_of(edit)), edit.pane)
            edit = again._replace(is_a_phase=edit.is_a_phase)
        edit_log.add_edit(step, edit)


def _as_csv(rows: Records) -> str:
    return "".join(
        f"{episode},{step},{s},{a},{r!r},{s2},{'' if a2 == NO_ACTION else a2},{end},{cut},{q!r}\n"
        for episode, step, s, a, r, s2, a2, end, cut, q in rows[_COLUMNS].tolist()
    )
