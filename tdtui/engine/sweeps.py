"""The loop's counterpart for planning: it goes through the states in order, and never acts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tdtui.core.kernels import index, kernel
from tdtui.core.types import NO_ACTION, Agent, Records, Step
from tdtui.engine.arguments import LoopSettings, Status, Stretch
from tdtui.engine.breakpoints import BreakpointState, StopOn, update_stops
from tdtui.engine.history import History, record_episode
from tdtui.methods.method import Method
from tdtui.worlds.sampling import Sampler


@kernel
def first_state_of_a_sweep(world: Sampler, draw: int) -> int:
    return int(world.states[0])


def build_sweeps(method: Method, stop: StopOn) -> Callable[..., int]:
    rule, finish_sweep, estimate = method.rule, method.finish_episode, method.values.estimate

    def sweeps(
        agent: Agent[Any],
        world: Sampler,
        position: Records,
        loop_settings: LoopSettings,
        history: History,
        log: Records,
        stretch: Stretch,
        watch: BreakpointState,
    ) -> Status:
        at, V, status = position[0], agent.memory.V, Status.GOING
        step, sweep, began = at["step"], at["episode"], at["episode_start"]
        p = loop_settings.params
        while (
            step < stretch.until_step and sweep < stretch.until_episode and status == Status.GOING
        ):
            s = index(world.states[step - began])
            done = step + 1 - began == len(world.states)
            delta = rule(agent, Step(s, 0, 0.0, s, 0, p.gamma, done, np.uint64(0)), p)
            if step >= stretch.log_from:
                row = log[step % len(log)]
                row["episode"], row["step"], row["state"], row["action"] = sweep, step, s, 0
                row["reward"], row["next_state"], row["next_action"] = 0.0, s, NO_ACTION
                row["terminated"], row["truncated"], row["q_after"] = 0, done, V[s, 0]
            step += 1
            if stop != StopOn.NOTHING and update_stops(
                stop, True, watch, agent, estimate, s, NO_ACTION, delta, step
            ):
                status = Status.AT_BREAKPOINT
            if done:
                if finish_sweep(agent, p):
                    status = Status.SETTLED
                start_value = 0.0
                for start in world.starts:
                    start_value += start["chance"] * V[start["state"], 0]
                record_episode(history, sweep, start_value, step)
                sweep, began = sweep + 1, step
            if not abs(V[s, 0]) <= loop_settings.bound:
                status = Status.DIVERGED
        at["step"], at["episode"], at["episode_start"] = step, sweep, began
        at["state"] = world.states[step - began]
        return status

    return sweeps
