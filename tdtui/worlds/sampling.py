"""The simulator of a world with a table: it draws starts and outcomes, in compiled code."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tdtui.core.kernels import index, kernel, with_size
from tdtui.core.rng import SPAN, below, low, normal, word
from tdtui.core.types import Flags, Floats, Indices, Records
from tdtui.worlds.environment import Environment
from tdtui.worlds.numbering import Numbering, counted_axis
from tdtui.worlds.simulator import CompiledSimulation, Simulator, Transition
from tdtui.worlds.table import Table

# One packed record holds all that a step needs, so it costs one line of the processor's cache.
_OUTCOME = np.dtype(
    [
        ("upto", "u4"),
        ("next", "u4"),
        ("reward", "f8"),
        ("ends", "u1"),
        ("falls", "u1"),
        ("noise", "f4"),
    ],
    align=True,
)
_START = np.dtype([("upto", "u4"), ("state", "u4"), ("chance", "f8")], align=True)
_MOST_COUNTED = 48
"""Among more outcomes than this, a search is quicker than a count."""


class Sampler(NamedTuple):
    """A table with its chances as thresholds: a draw picks the first entry it does not exceed."""

    outcomes: Records
    starts: Records
    states: Indices
    """Those in which an agent can have to act."""


NO_SAMPLER = Sampler(np.zeros((0, 0, 0), _OUTCOME), np.zeros(0, _START), np.zeros(0, np.uint32))

_samplers = WeakKeyDictionary[Table, Sampler]()


class TableEnvironment(Environment):
    """An environment whose table tells the whole story."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.numbering = Numbering([counted_axis("state", table.n_states)])
        self.n_actions = table.n_actions

    def new_simulation(self) -> CompiledSimulation:
        sampler = sampler_for(self.model)
        _, n_actions, n_outcomes = sampler.outcomes.shape
        simulator = _simulator(n_actions, n_outcomes, self.model.noise is not None)
        return CompiledSimulation(simulator, sampler)

    @property
    def model(self) -> Table:
        return self._table

    @property
    def reachable(self) -> Flags:
        return self.model.reachable

    @property
    def terminal(self) -> Flags:
        return self.model.terminal

    @property
    def offered(self) -> Flags:
        return self.model.offered

    @property
    def starts(self) -> Floats:
        return self.model.starts

    @property
    def can_end(self) -> bool:
        return self.model.can_end

    @property
    def largest_reward(self) -> float:
        return self.model.largest_reward

    def state_of(self, observation: Any, info: Mapping[str, Any] | None) -> int:
        return int(np.asarray(observation))


@cache
def _simulator(n_actions: int, n_outcomes: int, noisy: bool) -> Simulator:
    """The sizes are compiled in, so that the loop over the outcomes unrolls."""

    @kernel
    def step(sampler: Sampler, s: int, a: int, number: int, bits: np.uint64) -> Transition:
        outcomes = with_size(with_size(sampler.outcomes, 1, n_actions), 2, n_outcomes)
        outcome = draw_outcome(outcomes, s, a, low(bits))
        r = outcome["reward"]
        if noisy:
            r += np.float64(outcome["noise"]) * normal(word(bits, 0))
        terminated, fell = outcome["ends"] != 0, outcome["falls"] != 0
        return Transition(outcome["next"], r, terminated, truncated=False, fell=fell, failed=False)

    return Simulator(_reset, step, deterministic=n_outcomes == 1)


@kernel
def _reset(sampler: Sampler, draw: int) -> int:
    return draw_start(sampler.starts, draw)


def sampler_for(table: Table) -> Sampler:
    """Return the sampler of a table. All who ask while the table lives get the same one."""
    if table not in _samplers:
        _samplers[table] = _new_sampler(table)
    return _samplers[table]


def _new_sampler(table: Table) -> Sampler:
    # Likely outcomes go first, which leaves those of chance 0 where no draw reaches them.
    order = np.argsort(-table.chance, axis=2, kind="stable")
    order = order[:, :, : table.possible.sum(axis=2).max()]
    outcomes = np.zeros(order.shape, _OUTCOME)
    outcomes["upto"] = _thresholds(np.take_along_axis(table.chance, order, 2))
    for name in ("next", "reward", "ends", "falls", "noise"):
        if (values := getattr(table, name)) is not None:
            outcomes[name] = np.take_along_axis(values, order, 2)
    states = np.flatnonzero(table.reachable).astype(np.uint32)
    return Sampler(outcomes, start_records(table.starts), states)


def start_records(chances: Floats) -> Records:
    """Return each state's chance of being the first, in the form that `draw_start` reads."""
    starts = np.zeros(np.count_nonzero(chances), _START)
    starts["state"] = np.flatnonzero(chances)
    starts["chance"] = chances[starts["state"]]
    starts["upto"] = _thresholds(starts["chance"])
    return starts


def _thresholds(chances: Floats) -> Indices:
    total = chances.cumsum(axis=-1)
    last_draws: Floats = np.round(total / total[..., -1:].clip(min=1e-300) * SPAN) - 1
    return last_draws.clip(min=0).astype(np.uint32)


@kernel
def draw_outcome(outcomes: Records, s: int, a: int, draw: int) -> Any:
    """Return the record of what happens when action `a` is taken in state `s`."""
    if outcomes.shape[2] > _MOST_COUNTED:
        return outcomes[s, a, _search(outcomes, s, a, draw)]
    # Counting has no branch for the processor to guess wrong.
    k = 0
    for j in range(outcomes.shape[2] - 1):
        k += draw > outcomes[s, a, j]["upto"]
    return outcomes[s, a, k]


@kernel
def _search(outcomes: Records, s: int, a: int, draw: int) -> int:
    """Return the place of the first outcome whose threshold the draw does not exceed."""
    count = outcomes.shape[2]
    k = below(draw, count)  # Already right when all outcomes are equally likely.
    if k > 0 and outcomes[s, a, k - 1]["upto"] < draw <= outcomes[s, a, k]["upto"]:
        return index(k)
    first = 0
    while count > 1:
        half = count // 2
        first += half * (draw > outcomes[s, a, index(first + half - 1)]["upto"])
        count -= half
    return index(first)


@kernel
def draw_start(starts: Records, draw: int) -> int:
    """Return the state in which an episode starts."""
    i = below(draw, len(starts))  # Already right when all starts are equally likely.
    while draw > starts[i]["upto"]:
        i += 1
    while i > 0 and draw <= starts[i - 1]["upto"]:
        i -= 1
    return int(starts[i]["state"])
