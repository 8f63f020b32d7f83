"""What `evaluate` does and returns."""

from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from tdtui.api.arguments import Listener
from tdtui.core.errors import BadInput
from tdtui.core.kinds import Number
from tdtui.core.numbers import precise
from tdtui.core.settings import SETTINGS
from tdtui.core.types import Floats, Ints
from tdtui.engine.greedy import MOST_STEPS, GreedyRun, apart_from, limit_for, need_a_policy
from tdtui.engine.run import Run

EPISODES = Number(1, 10_000_000, whole=True)
_LIMIT = Number(1, MOST_STEPS, whole=True)


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """The undiscounted returns of greedy episodes."""

    returns: Floats = field(repr=False)
    lengths: Ints = field(repr=False)
    cut_off: int
    """How many of the episodes ended by a time-out."""
    max_steps: int

    @property
    def episodes(self) -> int:
        return len(self.returns)

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def std(self) -> float:
        """The standard deviation of the returns themselves, and not that of their mean."""
        return float(self.returns.std())

    def as_json(self) -> dict[str, Any]:
        names = "episodes", "mean", "std", "cut_off", "max_steps"
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        return f"Score({', '.join(f'{k}={v:.7g}' for k, v in self.as_json().items())})"

    def __str__(self) -> str:
        episodes = "1 episode" if self.episodes == 1 else f"{self.episodes:,} episodes"
        text = f"mean {precise(self.mean)}, standard deviation {precise(self.std)}, in {episodes}"
        if not self.cut_off:
            return text
        by_itself = self.lengths.max() < self.max_steps
        where = "by the environment" if by_itself else f"at {self.max_steps:,} steps"
        return f"{text}; {self.cut_off:,} cut off {where}"


def score_of(
    run: Run, episodes: object, seed: object, max_steps: object, listener: Listener
) -> Score | None:
    """Play a run's greedy policy, and leave the run as it is. None if that is interrupted."""
    setup = run.setup
    need_a_policy(setup)
    if setup.world.environment.missing:
        raise BadInput(f"evaluating needs the environment of {setup.world.name}; load it with env=")
    count = int(EPISODES.parse("episodes", str(episodes)))
    limit = limit_for(setup) if max_steps is None else _LIMIT.parse("max_steps", str(max_steps))
    own_seed = run.seed if seed is None else SETTINGS["seed"].parse(str(seed))
    with closing(GreedyRun(setup, count, int(limit), apart_from(run.simulation))) as greedy:
        finished = listener.follow(greedy.play(run.agent, own_seed), lambda: None)
    if greedy.broken:
        where = f"in greedy episode {len(greedy.played) + 1:,}"
        raise BadInput(f"the environment failed {where}: {greedy.simulation.fault}")
    if not finished:
        return None
    played = greedy.played
    cut_off = int(played["cut_off"].sum())
    return Score(played["reward"].copy(), played["steps"].copy(), cut_off, int(limit))
