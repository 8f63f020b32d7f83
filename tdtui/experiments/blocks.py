"""Running one arm of an experiment, a block of seeds at a time, from any thread."""

import threading
import time
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from tdtui.core.loops import Loop, shared_loop
from tdtui.core.types import Floats, Ints
from tdtui.engine.arguments import NEVER, POSITION, new_log
from tdtui.engine.breakpoints import NO_BREAKPOINT
from tdtui.engine.history import LAP, RECENT, new_history
from tdtui.engine.loop import loop_for
from tdtui.engine.run import Run, new_agent
from tdtui.engine.setup import Setup
from tdtui.engine.stopping import why_it_stopped
from tdtui.exact.horizon import Spread, new_spread
from tdtui.experiments import metrics
from tdtui.experiments.batch import Schedule, Workspace, build_batch, packed
from tdtui.experiments.experiment import Arm, Experiment
from tdtui.experiments.measuring import NO_AIM, solved_world_for
from tdtui.experiments.tally import BROKEN, DIVERGED, FINAL, OUT_OF_RANGE, OVERALL, Tally, new_tally
from tdtui.experiments.trials import Trials, prepare_trials
from tdtui.worlds.simulator import Simulation

LONGEST_EPISODE = 1_000_000
"""With 200 more for each pair. A run whose episode is longer, and has no limit, is stuck."""
_MOST_EPISODES_OF_STEPS = 100_000
_STEPS_BETWEEN_LOOKS = (RECENT - 1) * LAP
"""So few that the history still has every lap, and that a call to stop is soon heard."""
_STEPS_BETWEEN_LOOKS_AS_PYTHON = 200
_SECONDS_BETWEEN_LOOKS = 0.05
_PAIRS_FOR_AN_UPDATE = 20
_SHORT_EPISODE = 10

_threads = threading.local()


class _Timer:
    """Takes the place of `called_off` in uncompiled runs, and also stops them for machine code."""

    def __init__(self, called_off: Ints, loop: Loop) -> None:
        self._called_off, self._loop = called_off, loop
        self._deadline = time.thread_time() + loop.seconds_left
        self.has_run_out = False

    def __getitem__(self, index: int) -> bool:
        self.has_run_out = time.thread_time() > self._deadline and not self._loop.is_on_its_way
        return self.has_run_out or bool(self._called_off[index])


class Runner:
    """One arm, ready to run any block of its seeds."""

    def __init__(self, experiment: Experiment, arm: Arm) -> None:
        self._experiment, self._setup = experiment, arm.setup
        runs = [Run(setup, one_of_many=True) for setup in arm.setup.phase_by_phase().values()]
        for each in runs:
            each.close()
        run = runs[0]
        self._measured = experiment.metrics_of(arm)
        self._solved_worlds: tuple[Any, ...] = (None,) * len(runs)
        self.aim = NO_AIM
        if metrics.ERROR in self._measured:
            self._solved_worlds, aims = zip(*map(solved_world_for, runs), strict=True)
            self.aim = aims[0]
        elif metrics.GREEDY in self._measured:
            in_a_run = len(experiment.points) if experiment.metric == metrics.GREEDY else 1
            trials = experiment.design.runs and experiment.design.runs * in_a_run
            prepare_trials(arm.setup, experiment.horizon, trials, run.simulation)
        self._simulations = [each.simulation for each in runs]
        self._loop_settings, self.fault = run.loop_settings, ""
        unlimited = not (experiment.by_steps or arm.setup.settings.max_steps)
        self._schedule = Schedule(
            experiment.points,
            experiment.by_steps,
            _weights(experiment),
            experiment.metric,
            experiment.horizon,
            np.searchsorted(experiment.changes, experiment.points),
            LONGEST_EPISODE + 200 * run.setup.world.offered.size if unlimited else NEVER,
            arm.setup.world.environment.workload.most_steps_between_looks or _STEPS_BETWEEN_LOOKS,
        )
        method, simulator = arm.setup.method, run.simulation.simulator
        batch = build_batch(arm.setup, simulator, loop_for(arm.setup, simulator), self._measured)
        example = self._arguments(0, self.new_tally(0), np.zeros(1, np.int64), run.simulation)
        name = f"{method.rule.__name__}_many"
        self.loop = shared_loop(batch, name, example, own=bool(method.own))

    def is_worth_compiling(self, runs: int) -> bool:
        effort = self._setup.method.effort(self._setup.settings)
        # Starting afresh and measuring go through the whole table.
        work_of_a_table = self._setup.world.offered.size / _PAIRS_FOR_AN_UPDATE
        steps = self._experiment.length * (1 if self._experiment.by_steps else self._likely_episode)
        return self.loop.is_worth_compiling(runs * (steps * effort + work_of_a_table))

    @property
    def _likely_episode(self) -> int:
        """The steps of an episode. In the compiled control tasks, many last until the limit."""
        world = self._setup.world
        if world.model or world.environment.is_live:
            return _SHORT_EPISODE
        return self._setup.step_limit or _SHORT_EPISODE

    def new_tally(self, runs: int) -> Tally:
        experiment, episodes = self._experiment, self._experiment.length
        if experiment.by_steps:
            room = _MOST_EPISODES_OF_STEPS // len(experiment.arms)
            episodes = min(episodes // (LAP if experiment.world.continuing else 1), room)
        return new_tally(len(experiment.points), episodes, runs)

    def run(self, first: int, count: int, called_off: Ints) -> Tally | None:
        """Return the tally of so many runs from number `first`, or None if it was called off."""
        while not called_off[0]:
            self.loop.expect()
            if self.loop.is_compiled:
                block = self._take_runs(first, count, called_off)
                return None if called_off[0] else block
            if self.loop.is_on_its_way and first > 0:  # The first run gives something to look at.
                self.loop.wait(_SECONDS_BETWEEN_LOOKS)
                continue
            # Nobody knows how long an episode is. If Python is too slow, the block starts again.
            timer = _Timer(called_off, self.loop)
            block = self._take_runs(first, count, timer)
            if not (timer.has_run_out or called_off[0]):
                return block
        return None

    def _take_runs(self, first: int, count: int, called_off: Ints | _Timer) -> Tally:
        block = self.new_tally(count)
        with closing(self._simulations[0].for_one_of_many_runs()) as simulation:
            workspace, *others = self._arguments(first, block, called_off, simulation)
            horizon = self._experiment.horizon
            trials = Trials(self._setup, horizon, workspace.agent, simulation, called_off)
            loop = self.loop.as_python if isinstance(called_off, _Timer) else self.loop
            with closing(trials):
                loop(workspace._replace(trials=trials.call), *others)
        suspects = [BROKEN, OUT_OF_RANGE, *([DIVERGED] if self._setup.method.own else [])]
        if fault := simulation.fault or trials.fault:
            self.fault = f"The environment failed: {fault}."
        elif not self.fault and (failed := np.isin(block.fates, suspects)).any():
            self._find_fault(first + int(np.argmax(failed)))
        return block

    def _find_fault(self, run_number: int) -> None:
        """Take a run again, to learn whether a rule or a formula went wrong in it, and how."""
        seed, length = self._setup.settings.seed + run_number, self._experiment.length
        with closing(Run(self._setup, seed=seed, one_of_many=True)) as run:
            run.advance(*((length,) if self._experiment.by_steps else (NEVER, length)))
        self.fault = why_it_stopped(run) if run.failed else self.fault

    def _arguments(
        self, first: int, block: Tally, called_off: Ints | _Timer, simulation: Simulation
    ) -> tuple[Any, ...]:
        seed, setup = self._setup.settings.seed + first, self._setup
        if setup.method.seeded:
            setup = replace(setup, chosen={**setup.chosen, "seed": seed})
        worlds = simulation.data, *(later.copy().data for later in self._simulations[1:])
        spread = None
        if metrics.GREEDY in self._measured and setup.world.model:
            spread = new_spread(self._solved_worlds[0].dynamics)
        schedule = self._schedule
        if isinstance(called_off, _Timer):
            between_looks = min(schedule.between_looks, _STEPS_BETWEEN_LOOKS_AS_PYTHON)
            schedule = schedule._replace(between_looks=between_looks)
        return (
            _workspace(setup, spread),
            worlds,
            self._solved_worlds,
            self._loop_settings,
            schedule,
            block,
            seed,
            called_off,
        )


def _workspace(setup: Setup, spread: Spread | None) -> Workspace:
    if not hasattr(_threads, "history"):  # It is large, and each run overwrites what is read.
        _threads.history = new_history()
    agent, arena = packed(new_agent(setup))
    return Workspace(
        agent,
        arena,
        arena.copy(),
        np.zeros(1, POSITION),
        _threads.history,
        new_log(1, setup.world.raw_size),
        NO_BREAKPOINT.watch,
        spread,
        np.zeros(metrics.N_METRICS),
    )


def _weights(experiment: Experiment) -> Floats:
    """Return what each point adds to a run's two scores."""
    points = experiment.points
    spans = np.diff(points, prepend=0)
    late = spans * (points > experiment.late)
    weights = np.zeros((len(points), 2, metrics.N_METRICS))
    weights[:, OVERALL] = (spans / spans.sum())[:, None]
    weights[-1, FINAL] = 1
    weights[:, FINAL, metrics.OF_EPISODES] = (late / late.sum())[:, None]
    return weights
