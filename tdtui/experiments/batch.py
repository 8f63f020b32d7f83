"""The compiled loop around the loop: many runs, one after another, with no return to Python."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdtui.core.kernels import call_back, kernel
from tdtui.core.rng import key_for
from tdtui.core.types import Agent, Floats, Ints, Records
from tdtui.engine.arguments import (
    NEVER,
    LoopSettings,
    Status,
    Stretch,
    begin_episode,
    params_kernel,
)
from tdtui.engine.breakpoints import BreakpointState
from tdtui.engine.history import LAP, RECENT, History
from tdtui.engine.perceiving import perceiver_for
from tdtui.engine.setup import Setup
from tdtui.exact.horizon import follow_greedily
from tdtui.experiments import metrics, tally
from tdtui.experiments.measuring import error_of, wrong_start
from tdtui.experiments.tally import Tally, add_episode, add_point
from tdtui.experiments.trials import CALLED_OFF, NO_TRIALS, TrialCall
from tdtui.methods.method import Task
from tdtui.worlds.simulator import Simulator


class Schedule(NamedTuple):
    """When a run is measured, and how."""

    points: Ints
    by_steps: bool
    weights: Floats
    metric: int
    """The one that is wanted at every point."""
    horizon: int
    phases: Ints
    """For each point, the phase of the world in which the run comes up to it."""
    longest_episode: int
    between_looks: int
    """The most steps that are taken before a call to stop is heard."""


class Workspace(NamedTuple):
    """One thread's working memory. The agent's arrays lie end to end in `arena`."""

    agent: Agent[Any]
    arena: NDArray[np.uint64]
    fresh: NDArray[np.uint64]
    """The arena as a run begins."""
    position: Records
    history: History
    log: Records
    watch: BreakpointState
    spread: Any
    """Room for following the greedy policy, if that is measured."""
    values: Floats
    trials: TrialCall = NO_TRIALS


def build_batch(
    setup: Setup, simulator: Simulator, loop: Callable[..., int], measured: Sequence[int]
) -> Callable[..., int]:
    """Return the loop over runs, not yet compiled. It has no code for a metric not `measured`."""
    estimate, by_state = setup.method.values.estimate, setup.features.coding.by_state
    has_error, has_model = metrics.ERROR in measured, setup.world.model is not None
    has_greedy = metrics.GREEDY in measured and has_model
    has_trials = metrics.GREEDY in measured and not has_model
    continuing = setup.world.continuing
    reset, perceive = simulator.reset, perceiver_for(setup, simulator)
    params_at = params_kernel(setup.settings_for_the_loop)
    free = setup.method.task is Task.AVERAGE_REWARD

    def batch(
        workspace: Workspace,
        worlds: tuple[Any, ...],
        solved_worlds: tuple[Any, ...],
        loop_settings: LoopSettings,
        schedule: Schedule,
        block: Tally,
        first_seed: int,
        called_off: Ints,
    ) -> int:
        """Fill the block with runs. Return how many are done: all, unless it is called off.

        `solved_worlds` holds a SolvedWorld for each of `worlds`, if any metric needs one.
        """
        agent, at, values, recent = (
            workspace.agent,
            workspace.position[0],
            workspace.values,
            workspace.history[0],
        )
        shown = by_state(agent, loop_settings.features)
        for run in range(len(block.fates)):
            for i in range(len(workspace.arena)):
                workspace.arena[i] = workspace.fresh[i]
            at["key"], at["step"], at["episode"] = key_for(first_seed + run), 0, 0
            begin_episode(at, reset, worlds[0])
            perceive(agent, loop_settings.features, worlds[0], at["state"], 0, True)
            fate, counted, ended_at, worst, longest = tally.WHOLE, 0, 0, math.inf, 0
            measured_at, measured_reward, collected = 0, 0.0, 0.0

            for point in range(len(schedule.points)):
                until = schedule.points[point]
                phase = schedule.phases[point]
                world, solved_world = worlds[phase], solved_worlds[phase]
                first, first_step, rewards = counted, ended_at, 0.0
                until_step, until_episode = until, NEVER
                if not schedule.by_steps:
                    until_step, until_episode = NEVER, until
                while not fate and at["step"] < until_step and at["episode"] < until_episode:
                    stretch = Stretch(
                        min(until_step, at["step"] + schedule.between_looks),
                        min(until_episode, at["episode"] + RECENT),
                        NEVER,
                        workspace.log,
                    )
                    status = loop(
                        agent,
                        world,
                        workspace.position,
                        loop_settings,
                        workspace.history,
                        workspace.log,
                        stretch,
                        workspace.watch,
                    )
                    while counted < (at["step"] // LAP if continuing else at["episode"]):
                        episode = recent[counted & (RECENT - 1)]
                        add_episode(block, counted, episode["reward"])
                        rewards += episode["reward"]
                        worst = min(worst, episode["reward"])
                        longest = max(longest, episode["end"] - ended_at)
                        counted, ended_at = counted + 1, episode["end"]
                    if status == Status.DIVERGED:
                        fate = tally.DIVERGED
                    elif status == Status.SIMULATOR_FAILED:
                        fate = tally.BROKEN
                    elif status == Status.OUT_OF_RANGE:
                        fate = tally.OUT_OF_RANGE
                    elif at["step"] - ended_at > schedule.longest_episode:
                        fate = tally.STUCK
                    if called_off[0]:
                        return run

                steps = ended_at - first_step
                if fate or counted == 0:  # The episode that is under way has to stand in.
                    unfinished = at["reward"] / (LAP if continuing else 1)
                    values[metrics.RETURN] = min(worst, unfinished)
                    values[metrics.LENGTH] = max(longest, at["step"] - ended_at)
                while fate and not schedule.by_steps and counted < until:
                    add_episode(block, counted, values[metrics.RETURN])
                    rewards += values[metrics.RETURN]
                    counted, steps = counted + 1, steps + int(values[metrics.LENGTH])
                if counted > first:
                    values[metrics.RETURN] = rewards / (counted - first)
                    values[metrics.LENGTH] = steps / (counted - first)
                if continuing and not fate:  # Laps need not end where points lie.
                    collected += rewards * LAP
                    earned = collected + at["reward"] - measured_reward
                    values[metrics.RETURN] = earned / (until - measured_at)
                    measured_at, measured_reward = until, collected + at["reward"]
                values[metrics.EPISODES] = at["episode"]

                last, wanted = point == len(schedule.points) - 1, schedule.metric
                if has_error and (last or wanted == metrics.ERROR):
                    values[metrics.ERROR] = error_of(shown, estimate, solved_world.exact, free)
                if has_greedy and (last or wanted == metrics.WRONG_START):
                    b = params_at(loop_settings, at["step"], at["episode"])[0].b
                    starts = solved_world.sampler.starts
                    values[metrics.WRONG_START] = wrong_start(
                        shown.Q, starts, solved_world.optimal, b
                    )
                if has_greedy and (last or wanted == metrics.GREEDY or wanted == metrics.FINISHES):
                    earned, values[metrics.FINISHES], work = follow_greedily(
                        shown.Q,
                        solved_world.dynamics,
                        solved_world.sampler.starts,
                        schedule.horizon,
                        workspace.spread,
                        called_off,
                    )
                    values[metrics.GREEDY] = earned / (schedule.horizon if continuing else 1)
                    block.steps[1] += work
                if has_trials and (last or wanted == metrics.GREEDY):
                    steps_played = schedule.horizon if continuing else 1
                    # If the environment fails at once, the return while training stands in.
                    workspace.trials.mean[0] = values[metrics.RETURN] * steps_played
                    updates = call_back(workspace.trials.ask, first_seed + run, 0)
                    if updates == CALLED_OFF:
                        return run
                    values[metrics.GREEDY] = workspace.trials.mean[0] / steps_played
                    block.steps[1] += 2 * updates
                add_point(block, run, point, values, schedule.weights)

            block.fates[run] = fate
            block.steps[0] += at["step"]
        return len(block.fates)

    kernel(loop)
    return batch


def packed(agent: Agent[Any]) -> tuple[Agent[Any], NDArray[np.uint64]]:
    """Return a copy of the agent whose arrays lie end to end, and the memory that they lie in."""
    arrays = _arrays_in(agent)
    ends = np.cumsum([0, *(-(-array.nbytes // 64) * 8 for array in arrays)]).tolist()
    arena = np.zeros(ends[-1], np.uint64)
    places = iter(ends)

    def moved(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            twin = np.ndarray(part.shape, part.dtype, arena, 8 * next(places))
            twin[...] = part
            return twin
        return part if part is None else type(part)(*map(moved, part))

    return moved(agent), arena


def _arrays_in(part: Any) -> list[NDArray[Any]]:
    if isinstance(part, np.ndarray):
        return [part]
    return [array for inner in part or () for array in _arrays_in(inner)]
