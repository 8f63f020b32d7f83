"""A run: one agent learning in one world. All of its state is in arrays."""

from copy import copy, deepcopy
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.loops import Loop, shared_loop
from tdtui.core.rng import key_for, word
from tdtui.core.schedules import Timetable, value_at
from tdtui.core.settings import SCHEDULED
from tdtui.core.types import NO_ACTION, UNAVAILABLE, Agent, Params, Records
from tdtui.engine.arguments import (
    NEVER,
    POSITION,
    TAKEN,
    Driver,
    Status,
    Stretch,
    begin_episode,
    loop_settings_for,
    new_log,
    params_at,
)
from tdtui.engine.breakpoints import NO_BREAKPOINT, Breakpoint, StopOn
from tdtui.engine.choosing import chooser_for
from tdtui.engine.history import LAP, Curve, History, Measure, curve_of, new_history
from tdtui.engine.loop import loop_for, reset_for
from tdtui.engine.perceiving import perceiver_for
from tdtui.engine.progress import Progress
from tdtui.engine.rehearsal import Rehearsal, rehearse
from tdtui.engine.setup import Setup
from tdtui.engine.yoking import Tape, yoked_simulator
from tdtui.values.first_values import with_first_values
from tdtui.worlds.sampling import start_records
from tdtui.worlds.simulator import Simulation, Simulator

TRAIL = 64
"""This many of the latest steps are always in the log."""
_TRAJECTORY = 256
"""The same where observations are numbers, which are drawn as a trajectory."""

# No true value comes near this many times the largest reward, and floats go far beyond it.
_DIVERGENCE_FACTOR = 1e7


class Lead(NamedTuple):
    """Who chooses a run's actions, and the steps that they give it."""

    driver: Driver
    given: Records


ALONE = Lead(Driver.AGENT, np.zeros(1, TAKEN))


def led_by_hand(action: int, next_action: int) -> Lead:
    given = np.zeros(1, TAKEN)
    given["action"], given["next_action"] = action, next_action
    return Lead(Driver.PERSON, given)


def new_agent(setup: Setup) -> Agent[Any]:
    Q = setup.features.new_values(setup.world.offered, setup.settings.initial_q)
    blank = Agent(Q, np.zeros(Q.shape, np.int64), None)
    if setup.world.first_values is not None and setup.settings.features.is_a_table:
        blank = with_first_values(blank, setup.world, setup.predicts)
    return setup.method.take_over(blank, setup.world, setup.settings)


def _bound_for(setup: Setup) -> float:
    """Return the size beyond which a value has diverged."""
    largest = max(setup.world.environment.largest_reward, abs(setup.settings.initial_q), 1.0)
    if vectors := setup.world.vectors:
        largest = max(largest, float(np.abs(vectors.x @ vectors.first_weights).max()))
    return _DIVERGENCE_FACTOR * largest


class Run:
    """An agent, its simulation, where they stand, and the record of how they got there."""

    def __init__(
        self,
        setup: Setup,
        log_size: int = TRAIL,
        seed: int | None = None,
        *,
        sharing: Simulation | None = None,
        one_of_many: bool = False,
    ) -> None:
        """In a live world it gets an environment of its own, unless it is `sharing` another's."""
        settings = setup.settings
        self.setup, self.agent = setup, new_agent(setup)
        self.seed = settings.seed if seed is None else seed
        """The one that it began with."""
        self.history = new_history()
        self.status = Status.GOING
        self.has_settled = False
        """Whether it has settled at any time since the last edit."""
        self.loop_settings = loop_settings_for(
            setup.settings_for_the_loop, _bound_for(setup), setup.features.data
        )
        self.trail_length = _TRAJECTORY if setup.world.raw_size else TRAIL
        self._log = new_log(max(log_size, self.trail_length), setup.world.raw_size)
        self._starts = start_records(setup.world.environment.starts)
        self.simulation = setup.world.environment.new_simulation().copy(sharing)
        if one_of_many:
            self.simulation = self.simulation.for_one_of_many_runs()
        self._position = np.zeros(1, POSITION)
        self._loops: dict[tuple[StopOn, Driver], Loop] = {}
        with np.errstate(over="ignore"):
            self.at["key"] = key_for(self.seed)
        self._begin_episode()

    @property
    def arrays(self) -> tuple[Agent[Any], Records, History, Records]:
        """All that a step changes."""
        return self.agent, self._position, self.history, self._log

    @property
    def by_state(self) -> Agent[Any]:
        """The agent with its values and visits as tables over the world's states."""
        return self.setup.by_state(self.agent)

    @property
    def row_type(self) -> np.dtype[np.void]:
        """That of its log."""
        return self._log.dtype

    @property
    def row(self) -> int:
        """The row by which the agent knows the state that it is in."""
        return self.row_of(int(self.at["state"]), self.step)

    def row_of(self, state: int, step: int) -> int:
        """Return the row by which the agent knows the state that it reached after so many steps."""
        features = self.setup.features
        return features.coding.row_of(features.data, state, step)

    @property
    def at(self) -> np.void:
        position: np.void = self._position[0]
        return position

    @property
    def luck(self) -> np.uint64:
        """The random bits of the next step."""
        with np.errstate(over="ignore"):
            return word(self.at["key"], self.step)

    @property
    def diverged(self) -> bool:
        return self.status == Status.DIVERGED

    @property
    def broken(self) -> bool:
        return self.status == Status.SIMULATOR_FAILED

    @property
    def failed(self) -> bool:
        """Whether somebody's environment, rule or formula went wrong at the last step."""
        is_out_of_range = self.status == Status.OUT_OF_RANGE
        return (
            self.broken or is_out_of_range or bool(self.setup.method.fault(self.agent, self.params))
        )

    @property
    def settled(self) -> bool:
        return self.status == Status.SETTLED

    @property
    def step(self) -> int:
        """The number of steps taken."""
        return int(self.at["step"])

    @property
    def episode(self) -> int:
        """The number of episodes finished."""
        return int(self.at["episode"])

    @property
    def stopped(self) -> bool:
        """Whether the last step gave a reason not to go on."""
        return self.status != Status.GOING

    @property
    def params(self) -> Params:
        """The settings that the next step will use."""
        return params_at(self.loop_settings, self.step, self.episode)

    @property
    def scheduled(self) -> dict[str, float]:
        """Where each schedule stands, in its range or not."""
        return {name: value_at(self.timetable(name), self.step, self.episode) for name in SCHEDULED}

    def timetable(self, name: str) -> Timetable:
        timetable: Timetable = getattr(self.loop_settings, name)
        return timetable

    def prepare(
        self, stop: StopOn = StopOn.NOTHING, driver: Driver = Driver.AGENT, steps: int = 0
    ) -> Loop:
        """Return the loop, compiled if that pays with at least so many `steps` to come."""
        method = self.setup.method
        if (stop, driver) not in self._loops:
            python = loop_for(self.setup, self._simulator(driver), driver, stop)
            given = self._log if driver is Driver.LEADER else ALONE.given
            example = self._arguments(driver, Stretch(0, 0, 0, given), NO_BREAKPOINT, self._log)
            loop = shared_loop(python, method.rule.__name__, example, own=bool(method.own))
            self._loops[stop, driver] = loop
        loop = self._loops[stop, driver]
        if not loop.is_compiled:
            loop.expect(steps * method.effort(self.setup.settings))
        return loop

    def advance(
        self,
        steps: int,
        until_episode: int = NEVER,
        logged: int = 0,
        stop: Breakpoint = NO_BREAKPOINT,
        lead: Lead = ALONE,
        tape: Records | None = None,
    ) -> None:
        """Take `steps` steps, the last `logged` of them into the log, and all onto any `tape`.

        It ends sooner if `until_episode` episodes are finished, or for a reason left in `status`.
        """
        first, until_step = self.step, min(self.step + steps, NEVER)
        log, log_from = (self._log, until_step - logged) if tape is None else (tape, first)
        may_end_sooner = until_episode != NEVER or stop.kind != StopOn.NOTHING or self.setup.plans
        loop = self.prepare(stop.kind, lead.driver, 0 if may_end_sooner else steps)
        for until in loop.pieces(first, until_step):
            stretch = Stretch(until, until_episode, log_from, lead.given)
            self.status = Status(loop(*self._arguments(lead.driver, stretch, stop, log)))
            if self.stopped or self.episode >= until_episode:
                break
        self.has_settled |= self.settled
        if tape is not None:
            latest = np.arange(max(first, self.step - len(self._log)), self.step)
            self.write_log(tape[latest % len(tape)])

    def write_log(self, rows: Records) -> None:
        self._log[rows["step"] % len(self._log)] = rows

    def next_action(self) -> int:
        """Return the action that the agent is about to take."""
        if self.at["action"] != NO_ACTION:
            return int(self.at["action"])
        return self.action_in(self.row)

    def action_in(self, row: int) -> int:
        """Return the action that the next step would choose in a state, given its row."""
        own_way = self.setup.method.choose
        agent = deepcopy(self.agent) if own_way else self.agent  # It may write to its memory.
        with np.errstate(all="ignore"):
            return chooser_for(own_way, False)(agent, row, self.params, self.luck)

    def rehearse(self, steps: int, lead: Lead = ALONE) -> Rehearsal:
        """Take up to `steps` steps of this episode, and learn nothing. It uses the run up.

        After one step the agent is as the rule would have found it.
        """

        def run_loop(setup: Setup, log: Records) -> None:
            loop = loop_for(setup, self._simulator(lead.driver), lead.driver)
            stretch = Stretch(self.step + steps, NEVER, self.step, lead.given)
            loop(*self._arguments(lead.driver, stretch, NO_BREAKPOINT, log))

        self.loop_settings = self.loop_settings._replace(bound=np.inf)
        return rehearse(self.setup, steps, run_loop)

    def foresee(self, action: int) -> np.void:
        """Return the log row that the next step would have with this action, without taking it."""
        foreseen: np.void = self.copy().rehearse(1, led_by_hand(action, NO_ACTION)).rows[0]
        foreseen["next_action"] = NO_ACTION  # The person has yet to choose it.
        return foreseen

    def sit_out(self, steps: int) -> None:
        """Let the count of steps go on, and do nothing."""
        self.at["step"] += steps
        self.at["episode_start"] += steps

    def change(self, setup: Setup) -> None:
        """Go on with other settings or another method, keeping Q."""
        self.status, self.has_settled = Status.GOING, False
        old, self.setup = self.setup, setup
        if setup.world.environment is not old.world.environment:
            self._starts = start_records(setup.world.environment.starts)
            self.simulation = setup.world.environment.new_simulation()
        if not setup.has_the_features_of(old):
            self._swap_features(old)
        elif setup.method is not old.method:
            self._swap_method()
        else:
            self._keep_method(old)
        same_unit = setup.measure.unit == old.measure.unit
        if not same_unit:
            # Sweeps, episodes and laps have nothing in common, so the curve starts again.
            self.history, self._log["step"] = new_history(), -1
            self.at["episode"], self.at["curve_start"], self.at["reward"] = 0, self.step, 0.0
        if not setup.continues_the_round_of(old):
            self._begin_episode()
        since = dict.fromkeys(SCHEDULED, (self.step, self.episode))
        for name in SCHEDULED:
            if same_unit and setup.settings[name] == old.settings[name]:
                since[name] = self.timetable(name).step, self.timetable(name).episode
        bound = self.loop_settings.bound
        # An edit may have put down a larger reward, and other features may start from a larger Q₀.
        if setup.world is not old.world or not setup.has_the_features_of(old):
            bound = max(bound, _bound_for(setup))
        self.loop_settings = loop_settings_for(
            setup.settings_for_the_loop, bound, setup.features.data, since
        )
        self._loops = {}

    def close(self) -> None:
        """Close its environment, if it has one that we made."""
        self.simulation.close()

    def offers(self, state: int, action: int) -> bool:
        """Whether an action can be taken in a state that the run is in, or has foreseen."""
        if forbidden := self.simulation.simulator.forbidden(self.simulation.data, state):
            return not forbidden >> action & 1
        return bool(self.by_state.Q[state, action] != UNAVAILABLE)

    def copy(self, sharing: Simulation | None = None) -> "Run":
        """Return a run that goes on from here exactly as this one would."""
        twin = copy(self)
        twin.agent, twin._position, twin.history, twin._log = deepcopy(self.arrays)
        twin.simulation = self.simulation.copy(sharing)
        return twin

    def equals(self, other: "Run") -> bool:
        """Whether the two stand at the same place and have learnt the same, to the bit."""
        mine, theirs = (run.setup.tables_of(run.agent) for run in (self, other))
        tables = all(np.array_equal(mine[name], theirs.get(name, ())) for name in mine)
        visits = np.array_equal(self.agent.visits, other.agent.visits)
        return tables and visits and self.at.item() == other.at.item()

    def logged(self, count: int) -> Records:
        """Return a copy of the last `count` steps, or of as many as are in the log, in order."""
        steps = np.arange(max(0, self.step - count), self.step)
        rows = self._log[steps % len(self._log)]
        missing = np.flatnonzero(rows["step"] != steps)
        return rows[missing[-1] + 1 :] if missing.size else rows

    def curve(self) -> Curve:
        return curve_of(self.history, self.points, self.setup.measure, int(self.at["curve_start"]))

    def progress(self) -> Progress:
        """Return how far it has come, taking it that it was never edited."""
        return Progress(self.setup, self.agent, self.params, self.curve(), self.step, self.step)

    @property
    def points(self) -> int:
        """How many points the curve has."""
        laps = self.step // LAP - int(self.at["curve_start"]) // LAP
        return laps if self.setup.measure is Measure.REWARD_RATE else self.episode

    def _simulator(self, driver: Driver) -> Simulator:
        simulator = self.simulation.simulator
        if driver is Driver.LEADER:
            return yoked_simulator(simulator, self.setup.world.raw_size > 0)
        return simulator

    def _arguments(
        self, driver: Driver, stretch: Stretch, stop: Breakpoint, log: Records
    ) -> tuple[Any, ...]:
        agent, position, history, _ = self.arrays
        world = self.simulation.data
        if driver is Driver.LEADER:
            world = Tape(
                stretch.given, self._starts, world, np.zeros(1 + self.setup.world.raw_size)
            )
        return agent, world, position, self.loop_settings, history, log, stretch, stop.watch

    def _begin_episode(self) -> None:
        reset = reset_for(self.setup, self.simulation.simulator)
        with np.errstate(over="ignore"):
            begin_episode(self.at, reset, self.simulation.data)
        self.perceive()

    def perceive(self) -> None:
        """Show the agent the mask and the observation of the state that it is in."""
        perceive = perceiver_for(self.setup, self.simulation.simulator)
        features, state = self.setup.features.data, int(self.at["state"])
        perceive(self.agent, features, self.simulation.data, state, self.step, True)

    def _keep_method(self, old: Setup) -> None:
        setup, method = self.setup, self.setup.method
        self.agent = method.values.in_world(self.agent, setup.world, setup.settings)
        if setup.world is not old.world:
            self.agent = self.agent._replace(memory=method.in_world(self.agent.memory, setup.world))
        if setup.features.coding.encodes:  # Its row has moved on if it has sat out some steps.
            self.perceive()

    def _swap_features(self, old: Setup) -> None:
        """A table can hold whatever was learnt. Other features start afresh."""
        if self.setup.settings.features.is_a_table:
            self.agent = deepcopy(old.by_state(self.agent))
        else:
            self.agent = new_agent(self.setup)
        self._swap_method()

    def _swap_method(self) -> None:
        setup, method = self.setup, self.setup.method
        self.agent = method.take_over(self.agent, setup.world, setup.settings)
        self.perceive()
        if not method.looks_ahead:
            self.at["action"] = NO_ACTION
