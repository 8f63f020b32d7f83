"""What the rest of the program needs to know about a learning method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tdtui.core.kernels import kernel
from tdtui.core.settings import Values
from tdtui.core.types import Agent, Floats, Params, Step


class Credit(NamedTuple):
    """An earlier pair that shares in an update, and by how much."""

    s: int
    a: int
    weight: float


@kernel
def _nothing_to_finish(agent: Agent[Any], p: Params) -> None:
    pass


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    title: str
    summary: str
    source: str
    rule: Callable[[Agent[Any], Step, Params], None]
    """Learns from one step."""
    looks_ahead: bool = False
    """Whether A′ is chosen before the update, and then taken."""
    settings: tuple[str, ...] = ()
    """The settings it uses besides those that all methods do."""
    defaults: Values = field(default_factory=dict)
    new_memory: Callable[[Floats], Any] = lambda Q: None
    """Allocates what it keeps besides Q: a named tuple of arrays."""
    finish_episode: Callable[[Agent[Any], Params], None] = _nothing_to_finish
    """Runs after an episode's last step."""
    credit: Callable[[Agent[Any], Step, Params], list[Credit]] | None = None
    """Given the agent as it was before a step, lists the pairs that share in it, largest first."""
