"""A world: its dynamics, its look, its rules in words and the settings that suit it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.kinds import show_number
from tdtui.core.settings import Values
from tdtui.core.types import Flags, Floats
from tdtui.worlds.environment import Environment
from tdtui.worlds.layout import Ground, Layout
from tdtui.worlds.numbering import Numbering
from tdtui.worlds.schema import GridFile
from tdtui.worlds.table import Table

USUAL_EPISODES = 500
_USUAL_STEPS_A_PAIR = 5000
_MOST_USUAL_STEPS = 200_000_000
_MOST_OUTCOMES_ON_A_MAP = 9
"""Three ways to slip, each with three gusts."""


class PossibleOutcome(NamedTuple):
    """One thing that an action can lead to."""

    chance: float
    state: int
    reward: float
    ends: bool
    falls: bool


class Vectors(NamedTuple):
    """The features that a world gives its states."""

    x: Floats
    """Indexed [state, feature]."""
    first_weights: Floats


class Policies(NamedTuple):
    """The policies that a world gives for prediction, each as chances indexed [state, action]."""

    behaviour: Floats | None
    target: Floats | None


class Phase(NamedTuple):
    """What a world has become once so many steps are done. Its states and actions stay the same."""

    at: int
    world: "World"


@dataclass(frozen=True, eq=False)
class World:
    """A task: its dynamics, its look, and the settings that suit it."""

    name: str
    environment: Environment
    layout: Layout
    rewards: str
    """What is paid for what, in a few words."""
    slip: float = 0.0
    defaults: Values = field(default_factory=dict)
    defaults_by_method: Mapping[str, Values] = field(default_factory=dict)
    """By the name of a method or of a family of methods; or under "tiles", for those features."""
    caveats: Mapping[str, str] = field(default_factory=dict)
    """Why a method, or a family, does not learn here."""
    method: str | None = None
    """The method that the world is there to show."""
    episodes: int = USUAL_EPISODES
    """How long a comparison runs: long enough to see most methods learn."""
    grid: GridFile | None = None
    """The rules of its tiles, if it is a map that can be rebuilt with other tiles or slip."""
    from_tiles: bool = False
    """Whether its table was built from those rules, and not read from Gymnasium."""
    steps: int | None = None
    """How long `train` runs, if not by the size of the table."""
    endless: bool = False
    """Whether a live world is taken never to end, as it is for an average-reward method."""
    phases: tuple[Phase, ...] = ()
    """How it changes later on, in the order of the steps."""
    vectors: Vectors | None = None
    policies: Policies | None = None
    first_terminal: Flags | None = None
    """If the map has been changed: the states that were terminal before any change."""
    first_values: Floats | None = None
    """What a table starts from, in place of Q₀. Indexed [state, action], or [state, 0] for V."""

    @property
    def model(self) -> Table | None:
        """Its dynamics, unless they can only be sampled."""
        return self.environment.model

    @property
    def numbering(self) -> Numbering:
        return self.environment.numbering

    @property
    def n_states(self) -> int:
        return self.numbering.n_states

    @property
    def n_actions(self) -> int:
        return self.environment.n_actions

    @cached_property
    def offered(self) -> Flags:
        """The actions of each state, indexed [state, action]."""
        return self.environment.offered

    @cached_property
    def reachable(self) -> Flags:
        """The states in which an agent can ever have to act."""
        return self.environment.reachable

    @cached_property
    def terminal(self) -> Flags:
        """The states that an agent enters only to end its episode. Their value is 0."""
        return self.environment.terminal

    @property
    def has_features(self) -> Flags:
        """The states that groups and tiles are laid over. They stay so when the map changes."""
        return ~(self.terminal if self.first_terminal is None else self.first_terminal)

    def outcomes(self, s: int, a: int) -> list[PossibleOutcome]:
        """Return what an action can lead to, as far as a model says. Without one, nothing."""
        model = self.model
        if model is None:
            return []
        chances = model.chance[s, a].tolist()
        falls = [False] * len(chances) if model.falls is None else model.falls[s, a].tolist()
        rest = (column[s, a].tolist() for column in (model.next, model.reward, model.ends))
        listed = map(PossibleOutcome, chances, *rest, falls)
        return [outcome for outcome in listed if outcome.chance > 0]

    @cached_property
    def usual_starts(self) -> list[int]:
        """The states in which episodes start most often, as far as a model says."""
        if self.model is None:
            return []
        starts: list[int] = np.flatnonzero(self.model.starts == self.model.starts.max()).tolist()
        return starts

    @property
    def usual_steps(self) -> int:
        """How long `train` runs by default."""
        return self.steps or min(_USUAL_STEPS_A_PAIR * self.offered.size, _MOST_USUAL_STEPS)

    @property
    def n_known_states(self) -> int:
        """All the states or, where they are numbered as they are met, those met so far."""
        met = self.numbering.met
        return self.n_states if met is None else len(met)

    @property
    def raw_size(self) -> int:
        """How many raw numbers a network or tiles can take in place of a state."""
        return self.numbering.raw_size if self.environment.shows_observations else 0

    @property
    def has_bins(self) -> bool:
        """Whether a state is a cell of a space that is really continuous."""
        return self.numbering.met is None and any(axis.binned for axis in self.numbering.axes)

    @property
    def can_end(self) -> bool:
        return self.environment.can_end and not self.endless

    @property
    def can_pay(self) -> bool:
        """Whether a reward may be above 0."""
        table = self.model
        if table is None or table.noise is not None:
            return True
        return bool((table.reward[table.encountered] > 0).any())

    @property
    def can_fall(self) -> bool:
        """Whether it is known to have a hole or a cliff that an agent can reach."""
        table = self.model
        return bool(table and table.falls is not None and table.falls[table.encountered].any())

    @property
    def pays_the_same(self) -> bool:
        """Whether every episode that ends is known to have the same return."""
        return self.model is not None and self.model.pays_the_same

    @property
    def most_next_states(self) -> int:
        """How many different states can follow one state, whatever the slip is changed to."""
        if self.model is None:
            return self.n_states
        outcomes = _MOST_OUTCOMES_ON_A_MAP if self.grid else self.model.chance.shape[2]
        return min(self.n_states, self.n_actions * outcomes)

    @cached_property
    def as_endless(self) -> "World":
        """This world as a task that never ends, if it is a live one that may be such a task."""
        if self.environment.may_be_endless and not self.endless:
            return replace(self, endless=True)
        return self

    def with_step_limit(self, limit: int) -> "World":
        """Return the world with an environment's own limit, which no method's default overrides."""
        by_method = self.defaults_by_method
        if limit and limit != self.defaults.get("max-steps"):
            by_method = {
                method: {name: value for name, value in values.items() if name != "max-steps"}
                for method, values in by_method.items()
            }
        defaults = {**self.defaults, "max-steps": limit}
        return replace(self, defaults=defaults, defaults_by_method=by_method)

    def rules(self, max_steps: int | None) -> str:
        """Say in one line what is paid, how moves go wrong and when an episode is cut off."""
        parts = [] if self.model else ["live, no model" if self.environment.is_live else "no model"]
        if self.rewards:
            parts.append(self.rewards)
        if self.model and self.layout.spatial and (self.slip or not self.layout.wind):
            parts.append(f"slip {show_number(self.slip)}" if self.slip else "no slip")
        if max_steps is not None:
            parts.append(f"limit {max_steps:,} steps" if max_steps else "no step limit")
        return " · ".join(parts)

    def need_a_model(self, what: str) -> Table:
        """Return the model, or raise BadInput that says what cannot be had without one."""
        if self.model is None:
            lack = "runs live, with no model" if self.environment.is_live else "has no model"
            if self.has_bins and not self.environment.is_live:
                lack = "has continuous states, and so no model"
            raise BadInput(f"{what} is not available: {self.name} {lack}")
        return self.model

    @cached_property
    def continuing(self) -> bool:
        """Whether the task is to earn for ever, with no end to reach."""
        if self.endless:
            return True
        has_goal = (self.layout.ground == Ground.GOAL).any()
        return not (self.can_end or has_goal) and self._has_a_point

    @cached_property
    def sooner_is_better(self) -> bool:
        """Whether it is known to be good to end an episode, and to do so quickly."""
        table = self.model
        if table is None or not table.can_end or table.noise is not None:
            return False
        endings = table.encountered & table.ends
        last, earlier = table.reward[endings], table.reward[table.encountered & ~table.ends]
        fails = table.falls is not None and table.falls[endings].any()
        if fails or last.min() < last.max() or earlier.max(initial=0) > 0:
            return False
        return bool(
            last[0] > 0 or (earlier.size and earlier.max() < 0 and last[0] >= earlier.max())
        )

    @cached_property
    def warning(self) -> str | None:
        """What to say before training, if the agent has no goal to reach."""
        table = self.model
        if table is None:
            return None
        goals = self.layout.states[self.layout.ground == Ground.GOAL]
        entered = table.next[table.encountered]
        if np.isin(goals, entered).any():
            return None
        if goals.size:
            return f"{self.name} has no way from the start to a goal"
        return None if self._has_a_point else f"{self.name} has no goal and pays nothing"

    @property
    def _has_a_point(self) -> bool:
        """Whether it pays anything, or is there to show what becomes of its first weights."""
        return self.environment.largest_reward > 0 or self.vectors is not None


def signed(reward: float) -> str:
    return f"{reward:+g}".replace("-", "−") if reward else "0"


def reward_range(table: Table) -> str:
    paid = table.reward[table.encountered]
    noisy = "" if table.noise is None else ", some with noise"
    return f"rewards from {signed(paid.min())} to {signed(paid.max())}{noisy}"
