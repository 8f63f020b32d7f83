"""Frozen pictures of a run, for whoever shows it. Looking at one cannot disturb the run."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tdtui.core.rng import word
from tdtui.core.types import NO_ACTION, Agent, Params, Records, Step
from tdtui.methods.method import Credit, Method
from tdtui.training.chunks import Chunker
from tdtui.training.explanation import Entry, Explanation, explain
from tdtui.training.history import Curve
from tdtui.training.plan import NEVER, for_pair
from tdtui.training.run import TRAIL, Run
from tdtui.training.setup import Setup

_CHUNK_SECONDS = 0.005


@dataclass(frozen=True, eq=False, repr=False)
class Update:
    """One step of learning, with all that is needed to do it again."""

    method: Method
    before: Agent[Any]
    after: Agent[Any]
    t: Step
    p: Params
    terminated: bool

    @cached_property
    def explanation(self) -> Explanation:
        return explain(self.method, self.before, self.t, self.p)

    @cached_property
    def credits(self) -> list[Credit]:
        listing = self.method.credits
        return listing.of(self.before, self.after, self.t, self.p) if listing else []

    def others_changed(self, entry: Entry) -> int:
        """Count the entries that changed, besides this one, in its table."""
        old, new = (
            self.method.all_tables(agent)[entry.table] for agent in (self.before, self.after)
        )
        return int(np.count_nonzero(old != new) - (old[entry.s, entry.a] != new[entry.s, entry.a]))


@dataclass(frozen=True, eq=False, repr=False)
class Frame:
    setup: Setup
    step: int
    episode: int
    state: int
    agent: Agent[Any]
    params: Params
    scheduled: dict[str, float]
    """Where the schedules of α and ε stand."""
    trail: Records
    """The latest steps, oldest first."""
    curve: Curve
    update: Update | None

    @property
    def shown_state(self) -> int:
        """Where to draw the agent: after an episode's last step, still where that step led."""
        return int(self.trail[-1]["next_state"]) if len(self.trail) else self.state


class Watcher:
    """Advances a run so that its last step can always be explained, and takes its picture."""

    def __init__(self, setup: Setup) -> None:
        self.run = Run(setup)
        self._chunker = Chunker(_CHUNK_SECONDS)
        self._update: Update | None = None

    def change(self, setup: Setup) -> None:
        if setup.method is not self.run.setup.method:
            self._update = None
        self.run.change(setup)
        self._chunker = Chunker(_CHUNK_SECONDS)

    def advance(
        self, steps: int, until_episode: int = NEVER, enough: Callable[[], bool] = lambda: False
    ) -> None:
        """Take at least one step and at most `steps`. `enough` is asked every few milliseconds."""
        run = self.run
        if steps > 1:
            start, first = run.checkpoint(), run.step
            for _ in self._chunker.advance(
                run, min(first + steps - 1, NEVER), until_episode, TRAIL
            ):
                if enough():
                    break
            if run.stopped or run.episode >= until_episode:
                # The step just taken turned out to be the last. Come up to it again, to watch it.
                last = run.step
                run.restore(start)
                run.advance(last - 1 - first, logged=TRAIL)
        self._take_watched_step()

    def frame(self) -> Frame:
        run = self.run
        return Frame(
            run.setup,
            run.step,
            run.episode,
            int(run.at["state"]),
            self._update.after if self._update else deepcopy(run.agent),
            run.params,
            run.scheduled,
            run.logged(TRAIL),
            run.curve(),
            self._update,
        )

    def _take_watched_step(self) -> None:
        run = self.run
        before, p = deepcopy(run.agent), run.params
        with np.errstate(over="ignore"):
            luck = word(run.at["key"], run.step)
        run.advance(1, logged=1)
        _, _, s, a, r, s2, a2, terminated, truncated, _ = run.logged(1)[0].item()
        before.visits[s, a] += not run.setup.plans  # The loop counts a visit before the rule runs.
        # No A′ is logged at a terminal state. Any that it offers will do, for the discount is 0.
        discount, done = 0.0 if terminated else p.gamma, bool(terminated or truncated)
        t = Step(
            s, a, r, s2, a2 if a2 != NO_ACTION else int(before.Q[s2].argmax()), discount, done, luck
        )
        p = p if run.setup.plans else for_pair(p, before, s, a)
        self._update = Update(run.setup.method, before, deepcopy(run.agent), t, p, bool(terminated))
