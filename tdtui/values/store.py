"""Where an agent keeps the values that its method learns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from tdtui.core.settings import Settings
from tdtui.core.types import Agent, Floats, Ints
from tdtui.worlds.world import World


class Column(NamedTuple):
    """What a column of a table of values stands for."""

    action: int | None
    name: str


class ValueStore(Protocol):
    """One kind of value. The numbers are in the agent, and this says how to get at them.

    What it returns has the agent's rows. For the world's, give it an agent from `Setup.by_state`.
    """

    @property
    def name(self) -> str:
        """The book's letter for the values."""

    @property
    def estimate(self) -> Callable[[Agent[Any], int, int], float]:
        """A kernel that gives the value of a pair: what is logged, and watched for divergence."""

    def take_over(
        self, agent: Agent[Any], world: World, settings: Settings, with_traces: bool
    ) -> Agent[Any]:
        """Return the agent with these values. It keeps what it has learnt, if they can hold it."""

    def in_world(self, agent: Agent[Any], world: World, settings: Settings) -> Agent[Any]:
        """Return the agent as it goes on after a change of the world or of the settings."""

    def table(self, agent: Agent[Any]) -> Floats:
        """Return the values, indexed [state, column]."""

    def visits(self, agent: Agent[Any]) -> Ints:
        """Return how often each entry of that table has been visited."""

    def tables(self, agent: Agent[Any]) -> dict[str, Floats]:
        """Return that table and any that the agent acts on, by name."""

    def columns(self, world: World) -> Sequence[Column]: ...

    def exact_table(self, V: Floats, Q: Floats, world: World) -> Floats:
        """Return exact values in the form of `table`, with NaN where no agent acts."""

    def as_saved(self, agent: Agent[Any]) -> Any:
        """Return the agent's own arrays, in named tuples whose fields are their names in a file."""
