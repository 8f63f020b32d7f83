"""What an agent keeps while it predicts: V, and any policy that is given as a table."""

from typing import Any, NamedTuple

from tdtui.core.kernels import kernel, written_as
from tdtui.core.policies import choose, choose_by_chances, probability
from tdtui.core.types import Agent, Floats, Ints, Policy


class StateValues(NamedTuple):
    """V and its visits have one column, so that a rule for Q can work on them."""

    V: Floats
    visits: Ints
    b: Floats | None = None
    """The chance of each action, if the behaviour is given and does not follow from Q."""
    pi: Floats | None = None
    """The same for the target policy."""


@kernel
def behave(agent: Agent[Any], s: int, b: Policy, draw: int, predictable: bool) -> int:
    """Return the action that an agent takes in state `s`, given a random draw."""
    return _behave(agent.state_values, agent.Q, s, b, draw, predictable)


@kernel
def _behave(values: Any, Q: Floats, s: int, b: Policy, draw: int, predictable: bool) -> int:
    if values is None:
        return choose(Q, s, b, draw, predictable)
    return _follow(values.b, Q, s, b, draw, predictable)


@kernel
def _follow(
    given: Floats | None, Q: Floats, s: int, b: Policy, draw: int, predictable: bool
) -> int:
    if given is None:
        return choose(Q, s, b, draw, predictable)
    return choose_by_chances(given, s, draw)


@written_as("{4}({3}|{2})")
@kernel
def chance_of(given: Floats | None, Q: Floats, s: int, a: int, policy: Policy) -> float:
    """Return the chance of an action: from the table that is given, or else from Q and `policy`."""
    if given is None:
        return probability(Q, s, a, policy)
    return float(given[s, a])
