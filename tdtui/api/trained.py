"""What `train` and `load` return: an agent to look at, to use, to score and to keep."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tdtui.api import notebooks
from tdtui.api.arguments import Listener, Name
from tdtui.api.pickling import PickledAgent, pickled, unpickled
from tdtui.api.scoring import Score, score_of
from tdtui.core.numbers import json_numbers, precise
from tdtui.core.outputs import output_named
from tdtui.core.types import Floats, Ints
from tdtui.engine.greedy import need_a_policy
from tdtui.engine.run import Run
from tdtui.engine.stopping import why_it_stopped
from tdtui.experiments.typed_settings import typed_settings
from tdtui.storage.agents import KeptAgent
from tdtui.values import acting
from tdtui.values.linear import Linear
from tdtui.values.weights import Weights, true_weights

if TYPE_CHECKING:
    from tdtui.exact.evaluation import Evaluation

Info = Mapping[str, Any] | None


class CallSummary(NamedTuple):
    """How one call of `train` went."""

    steps: int = 0
    seconds: float = 0.0
    finished: bool = True


@dataclass(frozen=True, eq=False)
class Trained:
    """What a run has learnt. Exact values and errors are None without a model."""

    world: str
    method: str
    settings: dict[str, str]
    steps: int
    episodes: int
    seconds: float
    """The time that this call of `train` spent learning."""
    finished: bool
    """False if it was interrupted."""
    diverged: bool
    stopped: str | None
    """Why it ended early: it diverged or settled, or its environment or rule raised an error."""
    evaluation: Score | None
    """The greedy episodes that `eval` asked for."""
    new_steps: int = field(repr=False)
    """The steps that were taken in those `seconds`."""
    kept: KeptAgent = field(repr=False)

    @classmethod
    def of(cls, kept: KeptAgent, call: CallSummary) -> "Trained":
        run = kept.study.timeline.run
        return cls(
            world=run.setup.world.name,
            method=run.setup.method.name,
            settings=typed_settings(run.setup),
            steps=run.step,
            episodes=run.episode,
            seconds=call.seconds,
            finished=call.finished,
            diverged=run.diverged,
            stopped=why_it_stopped(run) if run.stopped else None,
            evaluation=None,
            new_steps=call.steps,
            kept=kept,
        )

    def act(self, observation: object, info: Info = None) -> int:
        """Return the greedy action for an observation, as the environment takes it.

        Give `info` if the environment masks actions. Of tied actions it is that of `policy`.
        """
        return self._actor.act(observation, info)

    def evaluate(
        self, episodes: int = 100, *, seed: int | None = None, max_steps: int | None = None
    ) -> Score:
        """Play greedy episodes, with random numbers that no training uses, and learn nothing."""
        score = score_of(self.run, episodes, seed, max_steps, Listener())
        assert score
        return score

    def save(self, file: Name, *, overwrite: bool = False) -> None:
        """Write a file for `tdtui.load`, `tdtui train FILE` and `tdtui open FILE`."""
        self.kept.write(output_named(file, overwrite))

    def state_of(self, observation: object, info: Info = None) -> int:
        """Return the row of `q` for an observation. `info` matters only if masks are in states."""
        return self._reader.state_of(observation, info)

    @property
    def run(self) -> Run:
        return self.kept.study.timeline.run

    @cached_property
    def q(self) -> Floats:
        return self.run.by_state.Q[: self.run.setup.world.n_known_states].copy()

    @cached_property
    def visits(self) -> Ints:
        return self.run.by_state.visits[: len(self.q)].copy()

    @property
    def v(self) -> Floats:
        """What prediction or planning has learnt, or else the highest value in each row of `q`."""
        tables = self.run.setup.tables_of(self.run.agent)
        values: Floats = tables.get("V", self.q)[: len(self.q)].max(axis=1)
        return values

    @property
    def policy(self) -> Ints:
        """The first greedy action of each state. With γ 1, of tied ones the quickest to an end."""
        if self.run.params.gamma == 1 and self.exact:
            return self.exact.greedy_policy
        return np.asarray(self.q.argmax(axis=1))

    @property
    def weights(self) -> Floats | None:
        """Indexed [feature, action], or by feature alone for V. None for a table or a network."""
        setup = self.run.setup
        if setup.settings.features.is_a_table:
            return None
        values: Any = setup.method.values.table(self.run.agent)
        # The last row of a table of groups is that of the terminal states.
        weights: Floats = true_weights(values) if isinstance(values, Weights) else values[:-1]
        return weights[:, 0].copy() if setup.predicts else weights.copy()

    @property
    def returns(self) -> Floats:
        """Those of all episodes, oldest first; or of the latest ten million."""
        return self.kept.returns

    @cached_property
    def hint(self) -> str | None:
        """Why the run is not learning, with a value to try. None if nothing is wrong."""
        from tdtui.exact.evaluation import evaluation_of
        from tdtui.hints import hint_for  # It imports SciPy.

        run = self.run
        if run.failed:
            return None
        exact = self.exact or evaluation_of(run.setup, run.agent, run.params)
        last_change = self.kept.study.timeline.edit_log.last_edited(0, run.step)
        progress = run.progress()._replace(steps_unchanged=run.step - last_change)
        with np.errstate(all="ignore"):  # Values that have diverged get a hint too.
            hint = hint_for(progress, exact)
        return hint.as_typed() if hint else None

    @property
    def greedy_value(self) -> float | None:
        return self.exact.greedy_value if self.exact else None

    @property
    def best_value(self) -> float | None:
        return self.exact.best_value if self.exact else None

    @property
    def error(self) -> float | None:
        return self.exact.error if self.exact else None

    @cached_property
    def exact(self) -> "Evaluation | None":
        from tdtui.exact.evaluation import evaluation_of  # It imports SciPy.

        run = self.run
        return None if run.diverged else evaluation_of(run.setup, run.agent, run.params)

    def as_json(self) -> dict[str, Any]:
        """Return what `tdtui train --json` prints."""
        run, weights = self.run, self.weights
        plain = "world", "method", "settings", "steps", "episodes", "seconds", "diverged"
        return {
            **{name: getattr(self, name) for name in plain},
            "live": run.setup.world.environment.is_live,
            "hint": self.hint,
            "curve": {"measure": run.setup.measure.label, "current": run.curve().current},
            "evaluation": self.evaluation and self.evaluation.as_json(),
            "greedy_value": self.greedy_value,
            "best_value": self.best_value,
            "error": self.error,
            "worst_error": self.exact and self.exact.worst_error,
            "q": json_numbers(self.q),
            "v": json_numbers(self.v),
            "weights": None if weights is None else json_numbers(weights),
        }

    def _repr_html_(self) -> str:
        setup, curve, exact = self.run.setup, self.run.curve(), self.exact
        values = {
            "settings": ", ".join(map(" ".join, self.settings.items())),
            "trained for": f"{self.steps:,} steps and {self.episodes:,} {setup.round_name}s",
            "stopped": self.stopped,
        }
        if curve.current is not None:
            values[curve.measure.label] = f"{precise(curve.current)} ({curve.span})"
        if self.evaluation:
            values["greedy return"] = str(self.evaluation)
        if exact and not setup.predicts:
            values["exact value"] = exact.summary(digits=4)
        if exact and exact.error is not None:
            values[f"error from {exact.aim_name}"] = precise(exact.error)
        values["hint"] = self.hint
        return notebooks.facts(f"{self.world} · {setup.method.title}", values)

    def __reduce__(self) -> tuple[Any, ...]:
        """Methods hold functions that pickle cannot name, so the run goes as a saved file."""
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        return _restored, (pickled(plain.pop("kept")), plain)

    @cached_property
    def _reader(self) -> acting.Reader:
        return acting.Reader(self.run.setup.world)

    @cached_property
    def _actor(self) -> acting.Actor:
        setup, agent = self.run.setup, self.run.agent
        need_a_policy(setup)
        world, features = setup.world, setup.features
        if isinstance(features, Linear) and features.tilings and features.of_observations:
            weights: Any = agent.Q
            tiles = acting.values_of_tiles(features.tilings, true_weights(weights))
            return acting.Actor(world, tiles)
        if setup.method.perceives and world.raw_size:
            network = acting.values_of_network(agent.memory.net, agent.memory.base)
            return acting.Actor(world, network)
        return acting.Actor(world, acting.values_in_table(self.q), self.policy)


def _restored(agent: PickledAgent, plain: dict[str, Any]) -> Trained:
    return Trained(**plain, kept=unpickled(agent))
