"""What the rest of the program needs to know about a learning method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np

from tdtui.core.feature_choice import FeatureChoice
from tdtui.core.kernels import by_values, form_for, kernel
from tdtui.core.settings import Setting, Settings, Values
from tdtui.core.types import UNAVAILABLE, Agent, Floats, Params, Step
from tdtui.methods.display import Display
from tdtui.values.store import ValueStore
from tdtui.values.stores import OfActions
from tdtui.values.weights import Weights
from tdtui.worlds.world import World

_OF_ACTIONS = OfActions()


class Task(Enum):
    """What a method is there to learn."""

    CONTROL = auto()
    """Learns Q from experience, and acts on it."""
    AVERAGE_REWARD = auto()
    """Control with no discount and no end."""
    PREDICTION = auto()
    """Learns V for the behaviour policy. Q is left alone, so that policy stays fixed."""
    PLANNING = auto()
    """Reads the world's table. A step is one state's backup, and an episode is a sweep."""


@kernel
def larger(error: float, other: float) -> float:
    """Return the one that is further from 0."""
    return other if abs(other) > abs(error) else error


@kernel
def _nothing_to_finish(agent: Agent[Any], p: Params) -> bool:
    return False


@kernel
def _perceive_nothing(agent: Agent[Any], s: int, report: Floats) -> None:
    return


@by_values
def _forbid_in_q(agent: Agent[Any], s: int, a: int) -> None:
    agent.Q[s, a] = UNAVAILABLE


@form_for(Weights, _forbid_in_q)
def _forbid_beside_weights(agent: Any, s: int, a: int) -> None:
    agent.Q.barred[s, a] = UNAVAILABLE


@dataclass(frozen=True, eq=False)
class Method:
    """A rule with its settings and its memory.

    Only the first five fields are needed. The functions that the loop calls must be kernels.
    """

    name: str
    title: str
    summary: str
    source: str
    rule: Callable[[Agent[Any], Step, Params], float]
    """Learns from one step, and returns its TD error: the largest of several, or 0 for none."""
    task: Task = Task.CONTROL
    values: ValueStore = _OF_ACTIONS
    """Where it keeps what it learns."""
    family: str = "one-step"
    """A name under which a world can give defaults to several methods."""
    looks_ahead: bool = False
    """Whether A′ is chosen before the update, and then taken."""
    off_policy: bool = False
    """Whether it learns the greedy policy's values, or those of the setting `target`."""
    settings: tuple[str, ...] = ("alpha",)
    """The shared settings that it uses besides those of its task."""
    own_settings: tuple[Setting, ...] = ()
    """Those that it alone has. The rule reads each as an attribute of `p`."""
    defaults: Values = field(default_factory=dict)
    raw_defaults: Values = field(default_factory=dict)
    """Those for an environment that observes a Box."""
    refusal: Callable[[World, Settings], str | None] = lambda world, settings: None
    """Says why it cannot run like this."""
    needs_a_table: str = ""
    """Why it cannot learn weights, if it cannot. Groups are a table too."""
    has_traces: bool = False
    uses_ratios: bool = False
    """Whether it divides by the chance that its own policy gave an action."""
    local: bool = False
    """Whether a step changes values of the state that it leaves, and of no other."""
    imagines_steps: bool = False
    """Whether it also learns from steps that a model of its own makes up."""
    unlogged: Callable[[Values], str | None] = lambda chosen: None
    """Says what its updates depend on that a log of its steps does not hold, if anything."""
    predictable: bool = True
    """Whether it gains from the processor's guessing the greedy action, as short rules do."""
    effort: Callable[[Settings], float] = lambda settings: 1.0
    """About how many one-step updates a step costs."""
    seeded: bool = False
    """Whether its memory starts out differently for each seed."""

    new_memory: Callable[[Floats, World, Settings], Any] = lambda Q, world, settings: None
    """Allocates what it keeps besides its values, given their table: a named tuple of arrays."""
    is_sound: Callable[[Any, int, int], bool] = lambda memory, n_states, n_actions: True
    """Whether a memory that came from a file keeps the rule inside its arrays."""
    in_world: Callable[[Any, World], Any] = lambda memory, world: memory
    """Returns its memory for the world after an edit of the map."""
    choose: Callable[[Agent[Any], int, Params, np.uint64], int] | None = None
    """Returns the action to take in a state, given random bits. If None, the policy chooses."""
    perceive: Callable[[Agent[Any], int, Floats], None] = _perceive_nothing
    """In a live world, sees each new state with its observation before the agent acts on it."""
    forbid: Callable[[Agent[Any], int, int], None] = _forbid_in_q
    """Takes an action that a mask rules out from a state, in every table that could offer it."""
    finish_episode: Callable[[Agent[Any], Params], bool] = _nothing_to_finish
    """Runs after an episode's last step, and says whether there is nothing left to learn."""

    tables: Callable[[Any], dict[str, Floats]] = lambda memory: {}
    """Names the tables of values in its memory, each indexed [state, action] or [state, 0]."""
    traces: Callable[[Any], Floats | None] = lambda memory: None
    """Finds the table of eligibility traces in its memory."""
    fault: Callable[[Agent[Any], Params], str] = lambda agent, p: ""
    """Says what error a user's rule has just raised. The run then counts as diverged."""
    own: Callable[..., Any] | None = None
    """The user's function, if it is a rule of their own."""
    display: Display = field(default_factory=Display)
    """What only the screen and the explanations read."""

    @property
    def perceives(self) -> bool:
        return self.perceive is not _perceive_nothing

    def can_use(self, features: FeatureChoice) -> bool:
        if features.kind == "groups":
            return self.task is not Task.PLANNING and not self.perceives
        return not (features.has_weights and self.needs_a_table)

    def take_over(self, agent: Agent[Any], world: World, settings: Settings) -> Agent[Any]:
        """Return the agent with this method's values, and with a new memory."""
        agent = self.values.take_over(agent, world, settings, self.has_traces)
        return agent._replace(memory=self.new_memory(self.values.table(agent), world, settings))

    def all_tables(self, agent: Agent[Any]) -> dict[str, Floats]:
        """Return all its values by name, with the agent's rows. Some may be weights."""
        return {**self.values.tables(agent), **self.tables(agent.memory)}

    def tables_to_explain(self, agent: Agent[Any]) -> dict[str, Floats]:
        """Return those, and any estimates that only help to learn them."""
        return {**self.all_tables(agent), **self.display.side_estimates(agent)}
