"""A Gymnasium environment that is stepped as the agent goes, for want of a table.

Each episode has a seed of its own, so an environment is put back where it was by resetting it and
repeating the episode's actions. Its latest answers are kept, so going back seldom has to ask it.
"""

import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.core.errors import BadInput, blame
from tdtui.core.kernels import as_callback, call_back, kernel
from tdtui.core.types import Flags, Floats, Ints, within
from tdtui.worlds.environment import Benchmark, Environment, Workload
from tdtui.worlds.gym import protocol
from tdtui.worlds.numbering import Numbering, Reading
from tdtui.worlds.simulator import ReadArray, Simulator, Transition

WINDOW = 100_000
"""How many steps a run can go back."""
RESET = -1
TERMINATED, TRUNCATED, FAILED = 1, 2, 4
FLAG_BITS = 3
"""An answer is the next state, shifted left past those flags."""

UNSEEN = -1
"""In place of the forbidden actions of a state that no run has reached."""

Turn = tuple[int, int, float, Any]
"""An action or RESET, the answer, the reward, and the raw numbers or else what went wrong."""
_SAVED_TURN = np.dtype([("action", "i8"), ("answer", "i8"), ("reward", "f8")])

# It needs the interpreter, of which there is one, and no run may inherit another's object.
_WORKLOAD = Workload(
    effort=2000, most_threads=1, most_runs_in_a_block=1, most_steps_between_looks=10
)

_WHOLE_NUMBERS = int, np.integer


class EnvInstance:
    """One environment object, and the episode that it is in."""

    def __init__(self, env: Any) -> None:
        self.env, self.lock = env, threading.RLock()
        self.track: list[Turn] | None = None
        self.turns = 0


class Interface(NamedTuple):
    """What it takes to talk to an environment."""

    first_action: int
    n_actions: int
    heeds_masks: bool
    flatten: Callable[[Any], Sequence[float]]
    """Lists the numbers of an observation, or raises ApiSlip if it is not in its space."""
    space: str
    """The observation space, as messages name it."""

    def forbidden_actions(self, info: Any) -> int:
        return protocol.forbidden_actions(info, self.n_actions) if self.heeds_masks else 0

    def mask_of(self, forbidden: int) -> list[int]:
        return [1 - (forbidden >> action & 1) for action in range(self.n_actions)]

    def outside_its_space(self, observation: Any) -> protocol.ApiSlip:
        return protocol.ApiSlip(
            f"it returned the observation {protocol.shown(observation)}, "
            f"which is not in its observation space, {self.space}"
        )


@dataclass(eq=False)
class LiveEnvironment(Environment):
    """A kind of environment: how to make one, and how its observations become states."""

    env_id: str
    """Empty for an object that came from Python."""
    env_args: dict[str, Any]
    numbering: Numbering
    n_actions: int
    possible: Flags | None = None
    """The states in which an agent can have to act, if it is known that not all are such."""
    interface: Interface | None = None
    """None if a saved run names code that has not been given again."""
    make: Callable[[], Any] | None = None
    """None for an object that cannot be copied. All runs then take turns on that."""
    given: EnvInstance | None = None
    """The user's own object, until a run has taken it. It is never closed."""
    may_be_endless: bool = False
    seems_endless: bool = False
    benchmark: Benchmark | None = None
    shows_masks: bool = False
    is_live = True
    shows_observations = may_show_masks = True

    def new_simulation(self) -> "LiveSimulation":
        return LiveSimulation(EpisodeCache(self))

    @property
    def reachable(self) -> Flags:
        return super().reachable if self.possible is None else self.possible

    @property
    def workload(self) -> Workload:
        if self.make:
            return _WORKLOAD
        notice = "the environment cannot be copied, so all runs take turns on one object"
        return _WORKLOAD._replace(notice=notice)

    @property
    def missing(self) -> str:
        if self.interface:
            return ""
        if self.env_id:
            return f"its environment ({self.env_id}) after the file"
        return "its environment, as tdtui.watch(env, saved=FILE)"

    @property
    def stepped_by(self) -> str:
        return "The environment"

    @cached_property
    def forbidden(self) -> Ints:
        """For each state, the actions that its mask rules out, as bits; or UNSEEN."""
        return np.full(self.numbering.n_states, UNSEEN, np.int64)

    def for_one_of_many_runs(self) -> "LiveEnvironment":
        """Return this kind of environment with nothing left over from any other run."""
        given = None if self.make else self.given
        return replace(self, numbering=self.numbering.afresh(), given=given)

    def observe(self, observation: Any, info: Any, terminated: bool) -> Reading:
        """Return the state that a run has reached, and note which actions it offers."""
        assert self.interface
        if terminated:  # Nobody acts there, so its mask means nothing.
            return self._read(observation, 0, True)
        forbidden = self.interface.forbidden_actions(info)
        if not isinstance(observation, _WHOLE_NUMBERS) or self.numbering.met is not None:
            return self._read_with_its_mask(observation, forbidden)
        # Checking a state again would take a quarter as long as a toy environment's own step.
        reading = self._checked.get((observation, forbidden))
        if reading is None:
            reading = self._read_with_its_mask(observation, forbidden)
            self._checked[observation, forbidden] = reading
        return reading

    @cached_property
    def _checked(self) -> dict[tuple[Any, int], Reading]:
        """The readings of the whole numbers that have been observed, each with its mask."""
        return {}

    def _read_with_its_mask(self, observation: Any, forbidden: int) -> Reading:
        reading = self._read(observation, forbidden, True)
        known = self.forbidden.item(reading[0])
        if known == UNSEEN:
            self.forbidden[reading[0]] = forbidden
        elif known != forbidden:
            raise BadInput(
                f"it gave two action masks for the state of {protocol.shown(observation)}; "
                "put what decides the mask into the observation"
            )
        return reading

    def _read(self, observation: Any, forbidden: int, may_be_new: bool) -> Reading:
        assert self.interface
        numbers = self.interface.flatten(observation)
        if self.numbering.with_mask:
            numbers = [*numbers, *self.interface.mask_of(forbidden)]
        try:
            return self.numbering.read(numbers, may_be_new)
        except BadInput:
            raise
        except (TypeError, ValueError, OverflowError):
            raise self.interface.outside_its_space(observation) from None


def close_quietly(env: Any) -> None:
    """Close an environment that we made. Its work is done, so an error of its own is no news."""
    with suppress(Exception):
        env.close()


class EpisodeCache:
    """One run's environment object, and its latest episodes by their seeds."""

    def __init__(self, environment: LiveEnvironment, window: int = WINDOW) -> None:
        self.environment, self.tracks = environment, dict[int, list[Turn]]()
        self._room, self._turns = 2 * window, 0
        self._instance: EnvInstance | None = None
        self._close: Callable[[], object] | None = None

    @property
    def instance(self) -> EnvInstance:
        """The user's own object if no other run has it, or else a fresh one."""
        environment = self.environment
        if self._instance is None:
            if environment.make is None:
                self._instance = environment.given
            elif environment.given:
                self._instance, environment.given = environment.given, None
            else:
                self._instance = EnvInstance(environment.make())
                self._close = weakref.finalize(self, close_quietly, self._instance.env)
        assert self._instance
        return self._instance

    def close(self) -> None:
        """Close the object if we made it. A run that goes on after all gets another."""
        if self._close:
            self._close()
            self._instance = self._close = None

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

    def twin(self) -> "EpisodeCache":
        twin = EpisodeCache(self.environment, self._room // 2)
        twin.tracks = dict(self.tracks)
        return twin


class _Connection(NamedTuple):
    """How compiled code reaches an environment: it calls `ask`, and then reads `report`."""

    ask: int
    """The address of `LiveSimulation.ask`."""
    report: Floats
    forbidden: Ints


@kernel
def _reset(connection: _Connection, draw: int) -> int:
    return call_back(connection.ask, RESET, draw) >> FLAG_BITS


@kernel
def _step(connection: _Connection, s: int, a: int, number: int, bits: np.uint64) -> Transition:
    answer = call_back(connection.ask, a, 0)
    return Transition(
        s2=answer >> FLAG_BITS,
        r=connection.report[0],
        terminated=answer & TERMINATED != 0,
        truncated=answer & TRUNCATED != 0,
        fell=False,
        failed=answer & FAILED != 0,
    )


@kernel
def _forbidden(connection: _Connection, s: int) -> int:
    return max(0, int(connection.forbidden[s]))


class LiveSimulation:
    """A run's place in its environment."""

    simulator = Simulator(_reset, _step, _forbidden)

    def __init__(self, episode_cache: EpisodeCache) -> None:
        self.episode_cache = episode_cache
        self.seed, self.track, self.turns = 0, list[Turn](), 0
        """Tracks only ever grow, so a copy can share one."""
        self.report = np.zeros(1 + episode_cache.environment.numbering.raw_size)
        """The latest reward, and the raw numbers of the latest observation."""
        self.fault = ""
        self._callback: tuple[object, int] | None = None

    @property
    def data(self) -> _Connection:
        self._callback = self._callback or as_callback(weakref.proxy(self), LiveSimulation.ask)
        return _Connection(self._callback[1], self.report, self.episode_cache.environment.forbidden)

    @property
    def window(self) -> int:
        return WINDOW

    def copy(self, sharing: "LiveSimulation | None" = None) -> "LiveSimulation":
        twin = copy(self)
        twin.report, twin._callback = self.report.copy(), None
        twin.episode_cache = (sharing or self).episode_cache
        return twin

    def forked(self) -> "LiveSimulation":
        return self.copy(sharing=LiveSimulation(self.episode_cache.twin()))

    def for_one_of_many_runs(self) -> "LiveSimulation":
        environment = self.episode_cache.environment.for_one_of_many_runs()
        return LiveSimulation(EpisodeCache(environment, window=0))

    def close(self) -> None:
        self.episode_cache.close()

    def saved(self) -> Mapping[str, NDArray[Any]]:
        turns = np.array([turn[:3] for turn in self.track[: self.turns]], _SAVED_TURN)
        return {"episode_seed": np.array([self.seed]), "episode": turns, "report": self.report}

    def restore(self, read: ReadArray) -> bool:
        environment, turns = self.episode_cache.environment, read("episode", _SAVED_TURN, (None,))
        self.seed, self.turns = read("episode_seed", np.int64, (1,)).item(), len(turns)
        self.track = [(action, answer, reward, "") for action, answer, reward in turns.tolist()]
        self.report[:] = read("report", float, self.report.shape)
        return (
            self.seed >= 0
            and turns["action"][:1].tolist() == [RESET]
            and within(turns["action"][1:], environment.n_actions)
            and within(turns["answer"] >> FLAG_BITS, environment.numbering.n_states)
        )

    def ask(self, action: int, seed: int) -> int:
        """Take an action, or RESET with this seed, and return the answer. It never raises."""
        if action == RESET:
            self.episode_cache.make_room(self.turns)
            self.seed, self.turns = seed, 0
            self.track = self.episode_cache.tracks.setdefault(seed, [])
        track, turn = self.track, self.turns
        if turn == len(track) or track[turn][0] != action:
            if turn < len(track):
                track = self.track = self.episode_cache.tracks[self.seed] = track[:turn]
            track.append(self._play(action))
        self.turns = turn + 1
        _, answer, self.report[0], seen = track[turn]
        if answer & FAILED:
            self.fault = seen
        elif seen:
            self.report[1:] = seen
        return answer

    def _play(self, action: int) -> Turn:
        track = self.track
        if track and track[-1][1] & FAILED:  # The reset failed.
            return action, FAILED, 0.0, track[-1][3]
        try:
            instance = self.episode_cache.instance
            with instance.lock:
                if instance.track is not track or instance.turns != len(track):
                    instance.track = None
                    if any(self._turn(instance.env, turn[0])[1:3] != turn[1:3] for turn in track):
                        return action, FAILED, 0.0, "it did not repeat itself from the same seed"
                instance.track = None
                turn = self._turn(instance.env, action)
                instance.track, instance.turns = track, len(track) + 1
                return turn
        except BadInput as error:
            return action, FAILED, 0.0, str(error)
        except BaseException as error:  # It is somebody else's code, called from compiled code.
            return action, FAILED, 0.0, blame(error)

    def _turn(self, env: Any, action: int) -> Turn:
        environment = self.episode_cache.environment
        assert environment.interface
        if action == RESET:
            observation, info = protocol.reset(env, self.seed)
            state, seen = environment.observe(observation, info, terminated=False)
            return action, state << FLAG_BITS, 0.0, seen
        taken = action + environment.interface.first_action
        observation, reward, terminated, truncated, info = protocol.step(env, taken)
        state, seen = environment.observe(observation, info, terminated)
        flags = TERMINATED * terminated | TRUNCATED * truncated
        return action, state << FLAG_BITS | flags, reward, seen
