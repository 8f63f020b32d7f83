"""What a run is made of: a world, a method, and the settings that the user chose."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from tdtui.core.errors import BadInput
from tdtui.core.feature_choice import VECTORS
from tdtui.core.schedules import constant
from tdtui.core.settings import SCHEDULED, SETTINGS, Settings, Values
from tdtui.core.types import Agent, Floats, Params, Policy
from tdtui.engine.defaults import settings_for
from tdtui.engine.history import Measure
from tdtui.engine.refusals import why_it_cannot_run
from tdtui.methods.method import Method, Task
from tdtui.methods.registry import DEFAULT_METHOD, METHODS
from tdtui.values.features import Features
from tdtui.values.features_for import features_for
from tdtui.values.state_values import StateValues
from tdtui.values.stores import given_policies
from tdtui.values.weights import Weights, traces_as_values
from tdtui.worlds.grid import with_slip
from tdtui.worlds.world import World

_FOR_EXPERIENCE = ("policy", "max-steps", "initial-q", "seed")
_OF_THE_TASK = {
    Task.CONTROL: ("gamma", *_FOR_EXPERIENCE),
    Task.PREDICTION: ("gamma", *_FOR_EXPERIENCE),
    Task.AVERAGE_REWARD: _FOR_EXPERIENCE,
    Task.PLANNING: ("gamma", "initial-q"),
}
_OF_THE_WORLD = ("slip", "max-steps")


class TakesNoSteps(BadInput):
    """Something that needs experience was asked of a method that plans."""


def need_steps(method: Method, consequence: str) -> None:
    """Raise TakesNoSteps, with the method's title before `consequence`, if the method plans."""
    if method.task is Task.PLANNING:
        raise TakesNoSteps(f"{method.title} {consequence}")


@dataclass(frozen=True, eq=False)
class Setup:
    """Build one with `set_up`, and change it with its own methods: they keep it consistent."""

    world: World
    method: Method
    chosen: Values = field(default_factory=dict)

    @cached_property
    def settings(self) -> Settings:
        """What the user chose, and for the rest the most specific default."""
        return settings_for(self.world, self.method, self.chosen)

    @cached_property
    def features(self) -> Features:
        return features_for(self.world, self.settings.features)

    def by_state(self, agent: Agent[Any]) -> Agent[Any]:
        """Return the agent with its values and visits as tables over the world's states."""
        if self.settings.features.is_a_table:
            return agent
        features, values = self.features, agent.state_values
        visits = features.by_state(agent.visits)
        if values is not None:
            b, pi = given_policies(self.world, self.settings)
            values = StateValues(features.table(values.V), visits.sum(axis=1, keepdims=True), b, pi)
        return Agent(features.table(agent.Q), visits, agent.memory, values)

    def tables_of(self, agent: Agent[Any]) -> dict[str, Floats]:
        """Return all of an agent's values by name, as tables over the world's states."""
        tables = self.method.all_tables(agent)
        return {name: self.features.table(values) for name, values in tables.items()}

    def traces_of(self, agent: Agent[Any]) -> Floats | None:
        """Return how far each of the learnt values moves for an α·δ of 1, if there are traces."""
        values = self.method.values.table(agent)
        if isinstance(values, Weights):
            return None if values.traces is None else self.features.table(traces_as_values(values))
        traces = self.method.traces(agent.memory)
        return None if traces is None else self.features.table(traces)

    def has_the_features_of(self, other: "Setup") -> bool:
        mine, theirs = self.settings.features, other.settings.features
        return mine == theirs or (mine.is_a_table and theirs.is_a_table)

    @property
    def updates_are_local(self) -> bool:
        """Whether a step changes values of the state that it leaves, and of no other."""
        return self.method.local and self.settings.features.is_a_table

    @property
    def uses_ratios(self) -> bool:
        """Whether it divides by the chance that its own policy gave an action."""
        if self.predicts and "target" in self.in_use:
            return self.settings.target != "behaviour"
        return self.method.uses_ratios

    @cached_property
    def in_use(self) -> tuple[str, ...]:
        """The names of the settings that make a difference to this run."""
        used = set(_OF_THE_TASK[self.method.task]) - ({"policy"} if self.method.choose else set())
        used.update(self.method.settings)
        policies = {self.settings[name] for name in ("policy", "target") if name in used}
        if "epsilon-greedy" in policies:
            used.add("epsilon")
        if "softmax" in policies:
            used.add("temperature")
        if self.world.grid:
            used.add("slip")
        is_binned = self.world.has_bins and not self.method.perceives
        if is_binned or not self.settings.features.is_a_table or "features" in self.chosen:
            used.add("features")
        if self.settings.features == VECTORS:  # They come with their first weights.
            used.discard("initial-q")
        if self.settings.lam == 0:
            used -= {"trace", "trace-cutoff"}
        shared = [name for name in SETTINGS if name in used]
        # A method's own settings stand after the last of the shared ones that it has named.
        place = max(
            (shared.index(name) + 1 for name in self.method.settings if name in used), default=0
        )
        own = [setting.name for setting in self.method.own_settings]
        return (*shared[:place], *own, *shared[place:])

    @cached_property
    def settings_for_the_loop(self) -> Settings:
        """The settings with each unused schedule held still, so that it cannot stop the run."""
        unused = (name for name in SCHEDULED if name not in self.in_use)
        return self.settings.with_values(
            {name: constant(self.settings[name].start) for name in unused}
        )

    @property
    def lends_visits(self) -> bool:
        """Whether a user's rule may ask for the visits of an observation, which are its cell's."""
        return self.method.own is not None and self.features.coding.encodes

    def label(self, name: str) -> str:
        """Return a setting's symbol with its value."""
        return f"{self.settings.declarations[name].symbol} {self.settings.show(name)}"

    @property
    def plans(self) -> bool:
        return self.method.task is Task.PLANNING

    @property
    def predicts(self) -> bool:
        return self.method.task is Task.PREDICTION

    @property
    def has_episodes(self) -> bool:
        return self.plans or self.world.can_end or self.settings.max_steps > 0

    @property
    def round_name(self) -> str:
        """The word for what a run's `episode` counts."""
        return "sweep" if self.plans else "episode"

    @property
    def step_limit(self) -> int | None:
        """The most steps in an episode, or 0 for no limit. None if no agent acts."""
        return None if self.plans else self.settings.max_steps

    @cached_property
    def measure(self) -> Measure:
        """What the curve shows. Where every episode must pay the same, its length tells more."""
        if self.plans or self.world.continuing:
            return Measure.START_VALUE if self.plans else Measure.REWARD_RATE
        fixed = not self.settings.max_steps and self.world.pays_the_same
        return Measure.LENGTH if fixed else Measure.RETURN

    @property
    def strives_for_its_curve(self) -> bool:
        """Whether the curve shows what the method tries to raise, so that it has a ceiling."""
        return not self.predicts and self.measure is not Measure.LENGTH

    @property
    def warning(self) -> str | None:
        """What to say before training, if little or nothing will be learnt."""
        caveats, method = self.world.caveats, self.method
        return self.world.warning or caveats.get(method.name) or caveats.get(method.family)

    def aimed_policy(self, p: Params) -> Policy:
        """Return the policy whose values the method learns, with the settings as they stand."""
        if not self.method.off_policy:
            return p.b
        return p.pi if "target" in self.in_use else Policy(0.0)

    def aims_at_a_fixed_policy(self, p: Params) -> bool:
        """Whether its values are held against those of the policy as it is now."""
        # Softmax can have several fixed points.
        return self.predicts or self.aimed_policy(p).temperature > 0

    def for_comparing(self, p: Params) -> Params:
        """Return `p` with an aim that many runs share: where softmax learns, that is Q*."""
        if self.predicts:
            return p
        b, pi = (Policy(0.0) if policy.temperature else policy for policy in (p.b, p.pi))
        return p._replace(b=b, pi=pi)

    def need_a_changing_policy(self) -> None:
        if self.predicts:
            raise BadInput("prediction never changes its policy")

    def can_have_taken(self, steps: int) -> bool:
        """Whether a round may still be under way after so many steps. A sweep has a set length."""
        return not self.plans or steps < int(self.world.reachable.sum())

    def continues_the_round_of(self, old: "Setup") -> bool:
        """Whether a run that changes from `old` goes on with its episode or its sweep."""
        if self.plans or old.plans:
            return self.method is old.method and self.world is old.world
        return True

    def why_values_diverged(self, p: Params) -> tuple[str, str]:
        """Return the likeliest cause, and a remedy."""
        is_off_policy = self.uses_ratios if self.predicts else self.aimed_policy(p) != p.b
        if self.settings.features.has_weights and is_off_policy:
            cause = "it bootstraps off-policy with shared weights, which is the deadly triad"
            return cause, "tdc, or a table" if self.predicts else "an on-policy method, or a table"
        if "trace" in self.in_use and not p.replacing:
            sizes = f"α {p.alpha:.3g} and γλ {p.gamma * p.lam:.3g}"
            remedy = "a smaller α or λ, or replacing traces"
            return f"accumulating traces overshoot with {sizes}", remedy
        if "target" in self.in_use and "n" in self.in_use:
            cause = "importance ratios multiply up when the behaviour is far from the target policy"
            return cause, "a smaller n or α, or retrace"
        if p.gamma == 1 and (self.plans or not self.world.environment.can_end):
            return "with γ 1 and no end, the rewards add up without limit", "γ below 1"
        return f"updates with α {p.alpha:.3g} overshoot their targets", "a smaller α"

    def describe_swap(self, old: "Setup") -> str:
        """Say what carried over from `old`, and which settings moved to this method's defaults."""
        if self.method is old.method:
            return ""
        if not (self.has_the_features_of(old) or self.settings.features.is_a_table):
            fates = ["the values start afresh"]
        elif self.predicts and old.predicts:
            fates = ["V carries over"]
        else:
            fates = [
                "Q carries over",
                self.method.display.on_arrival,
                old.method.display.on_leaving,
            ]
        if self.measure.unit != old.measure.unit:
            fates.append("the curve starts again")
        told = "; ".join(filter(None, fates))
        return f"{self.method.title}: {told}.{self.describe_moved_defaults(old)}"

    def describe_moved_defaults(self, old: "Setup") -> str:
        """Return a sentence to append, on the settings that have other defaults than in `old`."""
        moved = [
            self.label(name)
            for name in self.in_use
            if name in old.in_use and name not in self.chosen
            if self.settings[name] != old.settings[name]
        ]
        return f" Its defaults here: {', '.join(moved)}." if moved else ""

    def with_values(self, values: Values) -> "Setup":
        return self.with_method(self.method, values)

    def with_method(self, method: Method, values: Values | None = None) -> "Setup":
        return set_up(self.world, method, {**self.chosen, **(values or {})})

    def with_edited_world(self, world: World) -> "Setup":
        """Go on in the same world with other tiles, and with this set-up's slip."""
        return set_up(with_slip(world, self.world.slip), self.method, self.chosen)

    def phase_by_phase(self) -> dict[int, "Setup"]:
        """Return a set-up for each phase of the world, by its first step. None of them changes."""
        if not self.world.phases:
            return {0: self}
        first = replace(self, world=replace(self.world, phases=()))
        return {0: first} | {at: self.with_edited_world(world) for at, world in self.world.phases}

    def with_world(self, world: World) -> "Setup":
        """Move to another world. It brings its slip and step limit, and its method if need be."""
        kept = {name: value for name, value in self.chosen.items() if name not in _OF_THE_WORLD}
        with suppress(BadInput):
            return set_up(world, self.method, kept)
        kept = {
            name: value for name, value in kept.items() if name != "features" and value != "given"
        }
        with suppress(BadInput):
            return set_up(world, self.method, kept)
        return set_up(world, None, kept)


def set_up(world: World, method: Method | None, chosen: Values) -> Setup:
    """Return the set-up, or raise BadInput if its parts do not go together.

    With no method, it takes the one that the world is there to show.
    """
    if method is None:
        method, own = METHODS.parse(world.method or DEFAULT_METHOD)
        chosen = {**own, **chosen}
    if _is_taken_never_to_end(Setup(world, method, chosen)):
        world = world.as_endless
    setup = Setup(with_slip(world, chosen.get("slip", world.slip)), method, chosen)
    if setup.plans:
        world.need_a_model(method.title)
    if reason := why_it_cannot_run(setup.world, method, setup.settings, setup.in_use):
        raise BadInput(f"{method.title} cannot run: {reason}")
    return setup


def _is_taken_never_to_end(setup: Setup) -> bool:
    """Nobody can know that of a live world. A step limit or γ = 1 says that it has episodes."""
    if setup.method.task is Task.AVERAGE_REWARD:
        return True
    environment, settings = setup.world.environment, setup.settings
    return environment.seems_endless and not settings.max_steps and settings.gamma < 1


def titles_of(setups: Sequence[Setup], without: Sequence[str] = ()) -> list[str]:
    """Name each set-up by its method, and by the settings that are not alike for all."""
    varied = {
        name
        for name in {name for setup in setups for name in setup.in_use}.difference(without)
        if len({setup.settings[name] for setup in setups if name in setup.in_use}) > 1
        or len({name in setup.chosen for setup in setups}) > 1
    }

    def title(setup: Setup) -> str:
        differences = [setup.label(name) for name in setup.in_use if name in varied]
        return " ".join([setup.method.title, *differences]).replace("epsilon-", "ε-")

    return list(map(title, setups))
