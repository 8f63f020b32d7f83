"""A Gymnasium environment that is stepped as the agent goes, for want of a table.

Each episode has a seed of its own, so an environment is put back where it was by resetting it and
repeating the episode's actions. Its latest answers are kept, so going back seldom has to ask it.
"""

import math
import threading
import weakref
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.errors import blame
from tdtui.core.kernels import as_callback
from tdtui.worlds.table import MAX_REWARD

WINDOW = 100_000
"""How many steps a run can go back."""
RESET = -1
TERMINATED, TRUNCATED, FAILED = 1, 2, 4
FLAG_BITS = 3
"""An answer is the next state, shifted left past those flags."""

Reading = tuple[int, Sequence[float]]
Turn = tuple[int, int, float, Any]
"""An action or RESET, the answer, the reward, and the raw numbers or else what went wrong."""


class Axis(NamedTuple):
    """One number of an observation, cut into `size` equal parts from `low` to `high`."""

    name: str
    size: int
    low: float
    high: float
    binned: bool
    words: Sequence[str] = ()
    """What to call each value, where its number would not do."""

    def label(self, place: int) -> str:
        if self.words:
            return self.words[place]
        value = self.low + (place + self.binned / 2) * (self.high - self.low) / self.size
        return f"{round(value, 12) + 0.0:.2g}" if self.binned else str(round(value))


class Stage:
    """One environment object, and the episode that it is in."""

    def __init__(self, env: Any) -> None:
        self.env, self.lock = env, threading.RLock()
        self.track: list[Turn] | None = None
        self.turns = 0


@dataclass(eq=False)
class Environment:
    env_id: str
    """Empty for an object that came from Python."""
    env_args: dict[str, Any]
    axes: list[Axis]
    first_action: int = 0
    read: Callable[[Any], Reading] | None = None
    """None if a saved run names code that has not been given again."""
    make: Callable[[], Any] | None = None
    spare: list[Stage] = field(default_factory=list)

    @property
    def raw_size(self) -> int:
        return len(self.axes) * any(axis.binned for axis in self.axes)

    def stage_for(self, user: object) -> Stage:
        """An environment that cannot be copied has one stage, which all take turns on."""
        if self.make is None:
            return self.spare[0]
        stage = self.spare.pop() if self.spare else Stage(self.make())
        weakref.finalize(user, self.spare.append, stage)
        return stage


class Journal:
    """One pane's latest episodes, by their seeds."""

    def __init__(self, environment: Environment, window: int) -> None:
        self.environment, self.tracks = environment, dict[int, list[Turn]]()
        self._room, self._stage = 2 * window, list[Stage]()
        self._turns = 0

    @property
    def stage(self) -> Stage:
        self._stage = self._stage or [self.environment.stage_for(self)]
        return self._stage[0]

    def make_room(self, turns: int) -> None:
        """Count an episode that has ended, and now and then forget the oldest."""
        self._turns += turns
        if self._turns > 1.25 * self._room:
            self._turns, kept = 0, []
            for seed, track in reversed(self.tracks.items()):
                if self._turns < self._room:
                    self._turns += len(track)
                    kept.append((seed, track))
            self.tracks = dict(reversed(kept))

    def twin(self) -> "Journal":
        twin = Journal(self.environment, self._room // 2)
        twin.tracks = dict(self.tracks)
        return twin


class Player:
    """A run's place in its environment. Compiled code calls `ask`, and then reads `report`."""

    def __init__(self, environment: Environment, window: int = WINDOW) -> None:
        self.journal = Journal(environment, window)
        self.seed, self.track, self.turns = 0, list[Turn](), 0
        """Tracks only ever grow, so a copy can share one."""
        self.report = np.zeros(1 + environment.raw_size)
        """The latest reward, and the raw numbers of the latest observation."""
        self.fault = ""
        self.last_seen: Sequence[float] = ()
        """The raw numbers that the latest step led to, even if a reset has followed."""
        self._callback: tuple[object, int] | None = None

    def copy(self) -> "Player":
        twin = copy(self)
        twin.report, twin._callback = self.report.copy(), None
        return twin

    def take_up(self, seed: int, track: list[Turn]) -> None:
        """Stand at the end of an episode so far, which came from a file."""
        self.seed, self.track, self.turns = seed, track, len(track)

    @property
    def address(self) -> int:
        self._callback = self._callback or as_callback(weakref.proxy(self), Player.ask)
        return self._callback[1]

    def ask(self, action: int, seed: int) -> int:
        """Take an action, or RESET with this seed, and return the answer. It never raises."""
        if action == RESET:
            self.journal.make_room(self.turns)
            self.seed, self.turns = seed, 0
            self.track = self.journal.tracks.setdefault(seed, [])
        track, turn = self.track, self.turns
        if turn == len(track) or track[turn][0] != action:
            if turn < len(track):
                track = self.track = self.journal.tracks[self.seed] = track[:turn]
            track.append(self._play(action))
        self.turns = turn + 1
        _, answer, self.report[0], seen = track[turn]
        if answer & FAILED:
            self.fault = seen
        elif seen:
            self.report[1:] = seen
            self.last_seen = self.last_seen if action == RESET else seen
        return answer

    def _play(self, action: int) -> Turn:
        track = self.track
        if track and track[-1][1] & FAILED:  # The reset failed.
            return action, FAILED, 0.0, track[-1][3]
        try:
            stage = self.journal.stage
            with stage.lock:
                if stage.track is not track or stage.turns != len(track):
                    stage.track = None
                    if any(self._turn(stage.env, turn[0])[1:3] != turn[1:3] for turn in track):
                        return action, FAILED, 0.0, "it did not repeat itself from the same seed"
                stage.track = None
                turn = self._turn(stage.env, action)
                stage.track, stage.turns = track, len(track) + 1
                return turn
        except BaseException as error:  # It is somebody else's code, called from compiled code.
            return action, FAILED, 0.0, blame(error)

    def _turn(self, env: Any, action: int) -> Turn:
        environment = self.journal.environment
        assert environment.read
        if action == RESET:
            state, seen = environment.read(env.reset(seed=self.seed)[0])
            return action, state << FLAG_BITS, 0.0, seen
        if len(outcome := env.step(action + environment.first_action)) != 5:
            raise ValueError("step must return observation, reward, terminated, truncated, info")
        observation, reward, ends, cut, _ = outcome
        state, seen = environment.read(observation)
        if not abs(reward := float(reward)) <= MAX_REWARD:
            raise ValueError(f"the reward {reward} is not within ±{MAX_REWARD:g}")
        return action, state << FLAG_BITS | bool(ends) | bool(cut) << 1, reward, seen


def n_states_of(axes: Sequence[Axis]) -> int:
    return math.prod(axis.size for axis in axes)
