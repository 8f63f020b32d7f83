"""Training with no screen."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TextIO

from tdtui.core.errors import BadInput
from tdtui.core.types import NO_ACTION, Records
from tdtui.engine.arguments import NEVER, TAKEN
from tdtui.engine.chunks import Chunker
from tdtui.engine.group import RunGroup
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup
from tdtui.explain.update import Update
from tdtui.timeline.checkpoints import Checkpoints
from tdtui.timeline.edits import edits_for_phases
from tdtui.timeline.timeline import Timeline

_COLUMNS = list(TAKEN.names or ())
LOG_HEADER = ",".join(_COLUMNS) + "\n"

_CHUNK_SECONDS = 0.05
_LOG_ROWS = 2**14


class Training:
    """A run with a budget of steps or of episodes. With neither, steps to suit the world's size."""

    def __init__(self, setup: Setup, steps: int | None = None, episodes: int | None = None) -> None:
        if steps is not None and episodes is not None:
            raise BadInput("give --steps or --episodes, not both")
        if episodes and not setup.has_episodes:
            raise BadInput(f"no episode of {setup.world.name} can end; use --steps or --max-steps")
        if steps is None and episodes is None:
            steps = setup.world.usual_steps
        self._phases = setup.phase_by_phase()
        self.run = Run(self._phases[0], _LOG_ROWS)
        self._checkpoints: Checkpoints | None = None
        self._until_step = NEVER if steps is None else steps
        self._until_episode = NEVER if episodes is None else episodes
        self.seconds = 0.0
        """The time spent learning, without compiling, explaining or writing the log."""

    def keep_the_past(self) -> None:
        """Take checkpoints from now on, for `timeline`."""
        self._checkpoints = Checkpoints([RunGroup([self.run.copy()])])

    def timeline(self) -> Timeline:
        edit_log = edits_for_phases([self._phases])
        return Timeline.restored(list(self._checkpoints or ()), RunGroup([self.run]), edit_log)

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
        run, chunker, logged = self.run, Chunker(_CHUNK_SECONDS), _LOG_ROWS if log else 0
        advance = partial(run.advance, until_episode=self._until_episode, logged=logged)
        timeline = Timeline(RunGroup([run])) if on_update else None
        if log:
            log.write(LOG_HEADER)
        while run.step < self._until_step and run.episode < self._until_episode and not run.stopped:
            self.prepare()
            first = run.step
            next_phase = min((step for step in self._phases if step > first), default=NEVER)
            if timeline and on_update:
                self.seconds += chunker.take(1, timeline.advance)
                if timeline.update:  # A step at which the environment failed has none.
                    on_update(timeline.update)
            else:
                until_step = min(self._until_step, next_phase)
                took = chunker.take(min(until_step - first, logged or NEVER), advance)
                self.seconds += took
                if self._checkpoints:
                    self._checkpoints.note_learning(RunGroup([run]), took)
            if log:
                log.write(_as_csv(run.logged(run.step - first)))
            if run.step == next_phase:
                run.change(self._phases[next_phase])
            yield max(run.step / self._until_step, run.episode / self._until_episode)


def _as_csv(rows: Records) -> str:
    return "".join(
        f"{episode},{step},{s},{a},{r!r},{s2},{'' if a2 == NO_ACTION else a2},{end},{cut},{q!r}\n"
        for episode, step, s, a, r, s2, a2, end, cut, q in rows[_COLUMNS].tolist()
    )
