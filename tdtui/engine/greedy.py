"""Episodes of an agent's greedy policy: the one loop, with a rule that only keeps the score."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.kernels import kernel
from tdtui.core.rng import key_for
from tdtui.core.settings import parse_values
from tdtui.core.types import Agent, Floats, Ints, Params, Records, Step
from tdtui.engine.arguments import NEVER, Status
from tdtui.engine.chunks import Chunker
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup
from tdtui.methods.method import Method
from tdtui.values.stores import OfActions
from tdtui.values.weights import Weights, true_weights
from tdtui.worlds.live import EpisodeCache, LiveSimulation
from tdtui.worlds.simulator import Simulation

MOST_STEPS = 1_000_000
"""No greedy episode is longer, whatever the step limit of the training was."""
_STEPS_WITH_NO_LIMIT, _STEPS_WITH_NO_END = 10_000, 1000

_OWN_SEEDS = 2**52
"""Added to a seed, it gives one that no run can have."""
_CHUNK_SECONDS = 0.05
_EPISODE = np.dtype([("reward", "f8"), ("steps", "i8"), ("cut_off", "?")])
# With γ 1, a discount of 0 tells a terminal state from a time-out.
_GREEDY_SETTINGS = {"policy": "epsilon-greedy", "epsilon": 0, "alpha": 0, "gamma": 1}


class _Scores(NamedTuple):
    episodes: Records
    finished: Ints
    network: Any
    """The memory of a method that needs it to look at an observation."""


@kernel
def keep_score(agent: Agent[_Scores], t: Step, p: Params) -> float:
    scores = agent.memory
    episode = scores.episodes[scores.finished[0]]
    episode["reward"] += t.r
    episode["steps"] += 1
    if t.done:
        episode["cut_off"] = t.discount != 0
        scores.finished[0] += 1
    return 0.0


@kernel
def _nothing_to_watch(agent: Agent[Any], s: int, a: int) -> float:
    return 0.0


_PLAYER = Method(
    "greedy",
    "The greedy policy",
    "Plays, and learns nothing",
    "",
    keep_score,
    values=OfActions(estimate=_nothing_to_watch),
    settings=(),
)


@cache
def _on_the_network(function: Callable[..., None]) -> Callable[..., None]:
    @kernel
    def call(agent: Agent[_Scores], s: int, other: Any) -> None:
        function(Agent(agent.Q, agent.visits, agent.memory.network, None), s, other)

    return call


class GreedyRun(Run):
    """Plays so many episodes with the values of any agent that has learnt in a set-up.

    Tied actions share equally. All methods with the same features share one compiled loop.
    """

    def __init__(self, setup: Setup, episodes: int, limit: int, simulation: Simulation) -> None:
        """In a live world it steps the environment of `simulation`, which no other run may use."""
        learner, self._episodes = setup.method, np.zeros(episodes, _EPISODE)
        self._has_a_network = learner.perceives and setup.world.raw_size > 0

        def new_memory(Q: Floats, *others: Any) -> _Scores:
            network = learner.new_memory(Q, *others) if self._has_a_network else None
            return _Scores(self._episodes, np.zeros(1, np.int64), network)

        player = replace(_PLAYER, new_memory=new_memory)
        if self._has_a_network:
            perceive, forbid = map(_on_the_network, (learner.perceive, learner.forbid))
            player = replace(player, perceive=perceive, forbid=forbid)
        chosen = parse_values({**_GREEDY_SETTINGS, "max-steps": limit})
        chosen["features"] = setup.settings.features
        super().__init__(Setup(setup.world, player, chosen), sharing=simulation)

    @property
    def played(self) -> Records:
        """The `reward`, the `steps` and whether it was `cut_off`, of each finished episode."""
        return self._episodes[: self.agent.memory.finished[0]]

    def play(self, agent: Agent[Any], seed: int) -> Iterator[float]:
        """Play the episodes, yielding the share that is done. An environment's error ends it."""
        self._take_the_values_of(agent)
        self._episodes[:], self.agent.memory.finished[0] = 0, 0
        self.status, self.at["step"], self.at["episode"] = Status.GOING, 0, 0
        with np.errstate(over="ignore"):
            self.at["key"] = key_for(_OWN_SEEDS + seed)
        self._begin_episode()

        episodes, chunker = len(self._episodes), Chunker(_CHUNK_SECONDS)
        advance = partial(self.advance, until_episode=episodes)
        if not self.setup.world.environment.is_live:  # Its steps take no time to speak of.
            chunker = Chunker(_CHUNK_SECONDS, first_size=_STEPS_WITH_NO_LIMIT)
        self.prepare(steps=episodes)
        while self.episode < episodes and not self.stopped:
            chunker.take(NEVER, advance)
            yield self.episode / episodes

    def _take_the_values_of(self, agent: Agent[Any]) -> None:
        """Looking at an observation or at a mask writes to the agent, so it plays on its own."""
        Q: Any = self.agent.Q
        if isinstance(agent.Q, Weights):
            Q = Q._replace(w=true_weights(agent.Q))
        else:
            Q[:] = agent.Q
        network = deepcopy(agent.memory) if self._has_a_network else None
        self.agent = self.agent._replace(Q=Q, memory=self.agent.memory._replace(network=network))


def need_a_policy(setup: Setup) -> None:
    """Raise BadInput if the set-up learns nothing to be greedy on."""
    if setup.predicts:
        raise BadInput(f"{setup.method.title} predicts V, and learns no policy to play")


def limit_for(setup: Setup) -> int:
    """Return the steps after which a greedy episode is cut off, for it may go round for ever."""
    if setup.settings.max_steps:
        return min(setup.settings.max_steps, MOST_STEPS)
    return _STEPS_WITH_NO_END if setup.world.continuing else _STEPS_WITH_NO_LIMIT


def apart_from(simulation: Simulation) -> Simulation:
    """Return a simulation with the same states, whose steps leave no mark on this one."""
    if not isinstance(simulation, LiveSimulation):
        return simulation.forked()
    environment = simulation.episode_cache.environment
    twin = environment.for_one_of_many_runs()
    if twin.numbering.met is not None:
        twin.numbering.met.update(environment.numbering.met or {})
    return LiveSimulation(EpisodeCache(twin, window=0))
