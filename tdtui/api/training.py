"""`tdtui.train`."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tdtui.api.arguments import Listener, MethodLike, Options, WorldLike, give_notice, setups_for
from tdtui.core.errors import BadInput
from tdtui.core.kinds import COUNT
from tdtui.core.outputs import check_distinct, output_named
from tdtui.core.types import Floats, Ints
from tdtui.engine.run import Run
from tdtui.engine.setup import need_steps
from tdtui.engine.stopping import why_it_stopped
from tdtui.experiments.study import Study
from tdtui.explain.full_text import Transcript
from tdtui.explain.update import Update
from tdtui.storage.studies import snapshot_of
from tdtui.timeline.headless import Training

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation

ONE_METHOD = "give one method with -a or --rule; 'tdtui compare' takes several"

Name = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Trained:
    """What a run has learnt. Exact values and errors are None without a model."""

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
        tables = self.run.setup.tables_of(self.run.agent)
        values: Floats = tables.get("V", self.q)[: len(self.q)].max(axis=1)
        return values

    @property
    def policy(self) -> Ints:
        """The first greedy action of each state. With γ 1, of tied ones the quickest to an end."""
        evaluation = self.evaluation
        return evaluation.greedy_policy if evaluation else np.asarray(self.q.argmax(axis=1))

    @cached_property
    def hint(self) -> str | None:
        """Why the run is not learning, with a value to try. None if nothing is wrong."""
        from tdtui.exact.evaluation import evaluation_of
        from tdtui.hints import hint_for  # It imports SciPy.

        run = self.run
        if run.failed:
            return None
        evaluation = self.evaluation or evaluation_of(run.setup, run.agent, run.params)
        with np.errstate(all="ignore"):  # Values that have diverged get a hint too.
            hint = hint_for(run.progress(), evaluation)
        return hint.as_typed() if hint else None

    @property
    def returns(self) -> Floats:
        """Those of the latest 1,024 episodes at most, oldest first."""
        points, recent = self.run.points, self.run.history.recent["reward"]
        return recent[np.arange(max(0, points - len(recent)), points) % len(recent)]

    @property
    def greedy_value(self) -> float | None:
        return self.evaluation.greedy_value if self.evaluation else None

    @property
    def best_value(self) -> float | None:
        return self.evaluation.best_value if self.evaluation else None

    @property
    def error(self) -> float | None:
        return self.evaluation.error if self.evaluation else None

    def state_of(self, observation: object, info: Mapping[str, Any] | None = None) -> int:
        """Return the row of `q` for an observation. `info` matters only if masks are in states."""
        return self.run.setup.world.environment.state_of(observation, info)

    @cached_property
    def evaluation(self) -> "Evaluation | None":
        from tdtui.exact.evaluation import evaluation_of  # It imports SciPy.

        run = self.run
        return None if run.diverged else evaluation_of(run.setup, run.agent, run.params)


class NotWritten(BadInput):
    """A log or a saved run could not be written. `trained` holds what was learnt all the same."""

    def __init__(self, message: str, trained: Trained) -> None:
        super().__init__(message)
        self.trained = trained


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
    (setup, *others), _ = setups_for(world, [] if method is None else [method], options)
    if others:
        raise BadInput(ONE_METHOD)
    if log is not None:
        need_steps(setup.method, "takes no steps in the world, so it has no log")
    log_file = None if log is None else output_named(log, overwrite)
    save_file = None if save is None else output_named(save, overwrite)
    check_distinct(filter(None, [log_file, save_file]))
    training = Training(setup, **counts)
    give_notice([setup], [setup], listener)
    if save_file:
        training.keep_the_past()

    transcript = Transcript(setup.world)

    def tell(update: Update) -> None:
        assert explain
        explain(transcript.text_of(update))

    finished, failures = False, []
    with closing(training.run):
        training.prepare()
        try:
            with log_file.open_text() if log_file else nullcontext() as file:
                finished = listener.follow(training.progress(file, explain and tell), lambda: None)
        except BadInput as error:
            failures.append(str(error))
    trained = _result_of(training, finished)
    if save_file:
        try:
            snapshot_of(Study(training.timeline())).write(save_file)
        except BadInput as error:
            failures.append(str(error))
    if failures:
        raise NotWritten("; ".join(failures), trained)
    return trained


def _result_of(training: Training, finished: bool) -> Trained:
    run, setup = training.run, training.run.setup
    rows = slice(setup.world.n_known_states)
    return Trained(
        world=setup.world.name,
        method=setup.method.name,
        settings={name: setup.settings.show(name) for name in setup.in_use},
        steps=run.step,
        episodes=run.episode,
        seconds=training.seconds,
        finished=finished,
        diverged=run.diverged,
        stopped=why_it_stopped(run) if run.stopped else None,
        q=run.by_state.Q[rows],
        visits=run.by_state.visits[rows],
        run=run,
    )
