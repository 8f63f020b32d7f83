"""`tdtui.train`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from typing import cast

from tdtui.api.arguments import (
    Listener,
    MethodLike,
    Name,
    Options,
    WorldLike,
    give_notice,
    print_json,
    setups_for,
)
from tdtui.api.loading import copy_to_go_on, names_a_saved_run
from tdtui.api.scoring import EPISODES, score_of
from tdtui.api.trained import CallSummary, Trained
from tdtui.core.errors import BadInput
from tdtui.core.kinds import COUNT
from tdtui.core.outputs import Output, check_distinct, output_named
from tdtui.engine.greedy import need_a_policy
from tdtui.engine.setup import need_steps
from tdtui.experiments.study import Study, new_study
from tdtui.explain.full_text import Transcript
from tdtui.explain.update import Update
from tdtui.storage.agents import KeptAgent
from tdtui.timeline.headless import Training

ONE_METHOD = "give one method with -a or --rule; 'tdtui compare' takes several"
_STEPS_EXPLAINED = 20

Teller = Callable[[str], object]


class Incomplete(BadInput):
    """A file could not be written, or the greedy episodes failed. `trained` has what was learnt."""

    def __init__(self, message: str, trained: Trained) -> None:
        super().__init__(message)
        self.trained = trained

    def __reduce__(self) -> tuple[type["Incomplete"], tuple[str, Trained]]:
        return Incomplete, (str(self), self.trained)


def train(
    world: "WorldLike | Trained" = None,
    method: MethodLike | None = None,
    *,
    episodes: int | str | None = None,
    steps: int | str | None = None,
    eval: int | str | None = None,
    log: Name | None = None,
    save: Name | None = None,
    overwrite: bool = False,
    explain: Teller | bool | None = None,
    json: bool = False,
    env: WorldLike = None,
    pane: int | str | None = None,
    listener: Listener | None = None,
    **options: Options,
) -> Trained:
    """Train one agent. Given an agent or a saved file for `world`, go on with a copy of that.

    `explain`, such as `print`, is given the working of every update. `env` and `pane` are `load`'s.
    """
    budget, listener = {"steps": steps, "episodes": episodes}, listener or Listener()
    counts = {name: int(COUNT.parse(name, str(n))) for name, n in budget.items() if n is not None}
    if explain and not counts:
        counts["steps"] = _STEPS_EXPLAINED
    log_file = None if log is None else output_named(log, overwrite)
    save_file = None if save is None else output_named(save, overwrite)
    check_distinct(filter(None, [log_file, save_file]))

    training, study = _begun(world, method, counts, options | {"env": env, "pane": pane}, listener)
    setup = training.run.setup
    if log_file:
        need_steps(setup.method, "takes no steps in the world, so it has no log")
    if eval is not None:
        EPISODES.parse("eval", str(eval))
        need_a_policy(setup)

    finished, failures = False, list[str]()
    with _noting(failures):
        finished = _learn(training, log_file, print if explain is True else explain, listener)
    kept = KeptAgent(replace(study, timeline=training.timeline()), training.returns)
    summary = CallSummary(training.run.step - training.first_step, training.seconds, finished)
    trained = Trained.of(kept, summary)
    if save_file:
        with _noting(failures):
            kept.write(save_file)
    if eval is not None and finished and not (trained.diverged or trained.run.failed):
        with _noting(failures):
            score = score_of(trained.run, eval, None, None, listener)
            trained = replace(trained, evaluation=score, finished=score is not None)
    if json:
        print_json(trained.as_json())
    if failures:
        raise Incomplete("; ".join(failures), trained)
    return trained


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    """One part that fails must not cost the others, or the result."""
    try:
        yield
    except BadInput as error:
        failures.append(str(error))


def _begun(
    world: "WorldLike | Trained",
    method: MethodLike | None,
    counts: dict[str, int],
    options: dict[str, Options],
    listener: Listener,
) -> tuple[Training, Study]:
    """Return the training that is to be done, and the study that it is part of."""
    steps, episodes = counts.get("steps"), counts.get("episodes")
    if isinstance(world, Trained) or names_a_saved_run(world):
        study, returns = copy_to_go_on(cast(Trained | Name, world), method, options, listener)
        return Training(study.timeline, steps, episodes, returns), study
    for name in ("env", "pane"):
        if options.pop(name) is not None:
            raise BadInput(f"{name} is for going on with a saved run")
    (setup, *others), methods = setups_for(world, [] if method is None else [method], options)
    if others:
        raise BadInput(ONE_METHOD)
    study = replace(new_study([setup]), methods=methods)
    training = Training(study.timeline, steps, episodes)
    give_notice([setup], [setup], listener)
    return training, study


def _learn(
    training: Training, log: Output | None, explain: Teller | bool | None, listener: Listener
) -> bool:
    """Train, and return whether that was not interrupted."""
    transcript = Transcript(training.run.setup.world)

    def tell(update: Update) -> None:
        assert callable(explain)
        explain(transcript.text_of(update))

    with closing(training.run), log.open_text() if log else nullcontext() as file:
        training.prepare()
        shares = training.progress(file, tell if explain else None)
        finished = listener.follow(shares, lambda: None)
    if training.notice:
        listener.notice(training.notice)
    return finished
