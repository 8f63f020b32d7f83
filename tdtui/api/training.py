"""`tdtui.train`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TextIO

import numpy as np

from tdtui.api.arguments import Listener, MethodLike, Options, WorldLike, give_notice, setups_for
from tdtui.core.errors import BadInput
from tdtui.core.files import target_for, writing
from tdtui.core.kinds import COUNT
from tdtui.core.types import Floats, Ints
from tdtui.experiments.study import Study
from tdtui.storage.studies import snapshot_of
from tdtui.training.diagnosis import why_it_stopped
from tdtui.training.explaining.working import as_plain_text
from tdtui.training.frames import Update
from tdtui.training.headless import LOG_HEADER, Training
from tdtui.training.run import Run

if TYPE_CHECKING:
    from tdtui.training.verdict import Verdict

Name = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Trained:
    """What a run has learnt. Whatever needs a model is None without one."""

    world: str
    method: str
    settings: dict[str, str]
    steps: int
    episodes: int
    seconds: float
    finished: bool
    """False if it was interrupted."""
    diverged: bool
    stopped: str | None
    """Why it ended early: it diverged or settled, or its environment or rule raised an error."""
    q: Floats = field(repr=False)
    visits: Ints = field(repr=False)
    run: Run = field(repr=False)

    @property
    def v(self) -> Floats:
        """What prediction or planning has learnt, or else the highest value in each row of `q`."""
        values: Floats = (
            self.run.setup.method.all_tables(self.run.agent).get("V", self.q).max(axis=1)
        )
        return values

    @property
    def policy(self) -> Ints:
        """The first greedy action of each state."""
        return np.asarray(self.q.argmax(axis=1))

    @property
    def returns(self) -> Floats:
        """Those of the latest 1,024 episodes at most, oldest first."""
        points, recent = self.run.points, self.run.history.recent["reward"]
        return recent[np.arange(max(0, points - len(recent)), points) % len(recent)]

    @property
    def greedy_value(self) -> float | None:
        return self.verdict.greedy_value if self.verdict else None

    @property
    def best_value(self) -> float | None:
        return self.verdict.best_value if self.verdict else None

    @property
    def error(self) -> float | None:
        return self.verdict.error if self.verdict else None

    def state_of(self, observation: object) -> int:
        """Return the row of `q` for one of the environment's observations."""
        live = self.run.setup.world.live
        return live.read(observation)[0] if live and live.read else int(np.asarray(observation))

    @cached_property
    def verdict(self) -> "Verdict | None":
        from tdtui.training.verdict import Verdict  # It imports SciPy.

        run = self.run
        return None if run.diverged or run.player else Verdict(run.setup, run.agent, run.params)


def train(
    world: WorldLike = None,
    method: MethodLike | None = None,
    *,
    episodes: int | str | None = None,
    steps: int | str | None = None,
    log: Name | None = None,
    save: Name | None = None,
    overwrite: bool = False,
    explain: Callable[[str], object] | None = None,
    listener: Listener | None = None,
    **options: Options,
) -> Trained:
    """Train one agent. `explain`, such as `print`, is given the working of every update."""
    budget, listener = {"steps": steps, "episodes": episodes}, listener or Listener()
    counts = {name: int(COUNT.parse(name, str(n))) for name, n in budget.items() if n is not None}
    (setup,) = setups_for(world, [] if method is None else [method], options)
    training = Training(setup, **counts)
    if log and setup.plans:
        raise BadInput(f"{setup.method.title} takes no steps in the world, so it has no log")
    give_notice([setup], [setup], listener)
    target = None if save is None else target_for(os.fspath(save), lambda head: overwrite)
    if target:
        training.keep_the_past()

    def tell(update: Update) -> None:
        assert explain
        explain(as_plain_text(update, setup.world.layout))

    with _open_log(log) as file:
        training.run.prepare()
        finished = listener.follow(training.progress(file, explain and tell), lambda: None)
    if target:
        snapshot_of(Study(training.timeline())).write(target)
    run = training.run
    return Trained(
        setup.world.name,
        setup.method.name,
        {name: setup.settings.show(name) for name in setup.in_use},
        run.step,
        run.episode,
        training.seconds,
        finished,
        run.diverged,
        why_it_stopped(run) if run.stopped else None,
        run.agent.Q,
        run.agent.visits,
        run,
    )


@contextmanager
def _open_log(name: Name | None) -> Iterator[TextIO | None]:
    """Open the log for writing. It replaces an earlier log, but never any other file."""
    if name is None:
        yield None
        return
    header = LOG_HEADER.strip().encode()
    path = target_for(os.fspath(name), lambda head: head.splitlines()[0] == header)
    with writing(os.fspath(name)), path.open("w", newline="") as log:
        yield log
