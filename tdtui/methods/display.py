"""What a method tells the screen and the explanations. None of it bears on what is learnt."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from tdtui.core.types import Agent, Floats, Ints, Params, Step


class Credit(NamedTuple):
    """A pair that shares in a TD error, with its trace as the weight."""

    s: int
    a: int
    weight: float


class Holds(Enum):
    """The steps that a method keeps until it can learn from them."""

    NOTHING = auto()
    N_STEPS = auto()
    EPISODE = auto()


class Coefficient(Enum):
    """How far a multi-step method lets an action count as evidence about π."""

    CHANCE = auto()
    """π"""
    RATIO = auto()
    """π/b"""
    CAPPED_RATIO = auto()
    """λ·min(1, π/b)"""
    MIXTURE = auto()
    """σ·π/b + (1 − σ)·π"""


def _both_tables(before: Agent[Any], after: Agent[Any]) -> tuple[Floats, Floats]:
    return before.Q, after.Q


@dataclass(frozen=True)
class Display:
    """What sets a method apart, as far as the arithmetic of its rule does not show it."""

    holds: Holds = Holds.NOTHING
    coefficient: Coefficient | None = None
    credits: Callable[[Agent[Any], Step, Params], list[Credit]] | None = None
    """For a method with traces: lists them as a step uses them, given the agent before it."""
    has_dutch_traces: bool = False
    tosses_a_coin: bool = False
    """Whether chance decides which of two tables learns."""
    fits_a_network: bool = False
    corrects_the_gradient: bool = False
    """Whether a step also moves V(S′), by an estimate H of the error that is to be expected."""
    side_estimates: Callable[[Agent[Any]], dict[str, Floats]] = lambda agent: {}
    """Names what it learns for each state besides its values, in the same form as those."""
    learnt_values: Callable[[Agent[Any], Agent[Any]], tuple[Floats, Floats]] = _both_tables
    """Returns Q before and after a step, given the agent then, differing by what was learnt."""
    values_at: Callable[[Any, Floats, Ints], Floats] | None = None
    """If it tells observations apart itself: their Q, given its memory, them and their states."""
    status: Callable[[Any, Params], str] = lambda memory, p: ""
    """Says in a few words where its memory stands."""
    remark: Callable[[Agent[Any], Agent[Any], Step, Params], list[str]] | None = None
    """Says what a step did, given the agent before and after it, in ever shorter wordings."""
    why_settled: Callable[[int, Params], str] = lambda episodes, p: "There is no more to learn."
    """Says why `finish_episode` ended the run, given the number of episodes."""
    on_arrival: str = ""
    """What to add about Q when a run swaps to it."""
    on_leaving: str = ""
    """What is lost when a run swaps away from it."""
