"""The one loop. It drives every rule, for a single step and at full speed alike."""

from collections.abc import Callable
from typing import Any

from tdtui.core.kernels import index, uncounted
from tdtui.core.rng import word
from tdtui.core.settings import SCHEDULED
from tdtui.core.types import NO_ACTION, Agent, Records, Step
from tdtui.engine.arguments import (
    BEGINNINGS,
    NEVER,
    Driver,
    LoopSettings,
    Status,
    Stretch,
    by_hand,
    copy_numbers,
    count_visit,
    draw_for_reset,
    lend_visits,
    params_kernel,
    without_softmax,
)
from tdtui.engine.breakpoints import (
    EXPLORED,
    BreakpointState,
    StopOn,
    note_choice,
    step_stops,
    update_stops,
)
from tdtui.engine.choosing import chooser_for
from tdtui.engine.history import LAP, History, record_episode
from tdtui.engine.perceiving import perceiver_for
from tdtui.engine.setup import Setup
from tdtui.engine.sweeps import build_sweeps, first_state_of_a_sweep
from tdtui.methods.method import Task
from tdtui.worlds.simulator import Simulator


def reset_for(setup: Setup, simulator: Simulator) -> Callable[[Any, int], int]:
    """Return the kernel that gives the state in which this set-up's loop begins a round."""
    return first_state_of_a_sweep if setup.plans else simulator.reset


def loop_for(
    setup: Setup, simulator: Simulator, driver: Driver = Driver.AGENT, stop: StopOn = StopOn.NOTHING
) -> Callable[..., int]:
    """Return the loop for this set-up, not yet compiled.

    All that it closes over is a constant to the compiler, which drops the branches not taken.
    """
    method, settings = setup.method, setup.settings_for_the_loop
    if setup.plans:
        return build_sweeps(method, stop)

    rule, finish_episode, estimate = method.rule, method.finish_episode, method.values.estimate
    looks_ahead, local = method.looks_ahead, setup.updates_are_local
    # An average-reward method has no target for a step into a terminal state.
    cannot_terminate = method.task is Task.AVERAGE_REWARD and driver is not Driver.LEADER

    reset, simulate, perceive = simulator.reset, simulator.step, perceiver_for(setup, simulator)
    has_observations, continuing = setup.world.raw_size > 0, setup.world.continuing

    # S is the world's state, and X is the row by which the agent knows it. In a table they are one.
    coding, lends_visits = setup.features.coding, setup.lends_visits
    sized, row_of, by_state = coding.sized, coding.row_of, coding.by_state
    rows_are_reused = coding.encodes

    is_led, is_yoked = driver is not Driver.AGENT, driver is Driver.LEADER
    has_breakpoint, notes_choices = stop != StopOn.NOTHING, stop == StopOn.EXPLORING
    varies_by_step = any(settings[name].by_step for name in SCHEDULED)
    params_at, has_softmax = params_kernel(settings), settings.policy == "softmax"
    # Measured: guessing the greedy action pays only with a table in a deterministic world.
    has_weights = settings.features.has_weights
    predictable = simulator.deterministic and method.predictable and not has_weights
    choose = chooser_for(method.choose, predictable)
    # Summing weights once more takes time, and the TD error diverges when they do.
    watches_the_error = has_weights and method.own is None

    def loop(
        agent: Agent[Any],
        world: Any,
        position: Records,
        loop_settings: LoopSettings,
        history: History,
        log: Records,
        stretch: Stretch,
        watch: BreakpointState,
    ) -> Status:
        agent, at, features = sized(uncounted(agent)), position[0], loop_settings.features
        key, step, episode, began = at["key"], at["step"], at["episode"], at["episode_start"]
        s2, a2, collected = at["state"], at["action"], at["reward"]
        status, bound, delta = Status.GOING, loop_settings.bound, 0.0

        while (
            step < stretch.until_step and episode < stretch.until_episode and status == Status.GOING
        ):
            now, in_range = params_at(loop_settings, step, episode)
            p = acting = now if has_softmax else without_softmax(now)
            deadline = NEVER if is_yoked else began + loop_settings.max_steps
            # The inner loop does nothing but learn, up to the next step that needs attention.
            horizon = min(deadline, stretch.log_from, stretch.until_step)
            if varies_by_step or not in_range:
                horizon = step + 1
            if continuing:
                horizon = min(horizon, (step // LAP + 1) * LAP)
            x2 = row_of(features, s2, step)
            if looks_ahead and a2 == NO_ACTION:
                a2 = choose(agent, x2, acting, word(key, BEGINNINGS + step))
                if notes_choices:
                    note_choice(watch, agent.Q, x2, a2)
            if has_observations and step >= stretch.log_from:
                copy_numbers(world.report[1:], log[step % len(log)]["seen"])

            while True:
                # Choose A, unless it was chosen as the last step's A′ or is given.
                bits = word(key, step)
                s, x = index(s2), index(x2)
                a = index(a2 if looks_ahead or is_led else choose(agent, x, acting, bits))
                if is_led:
                    given = stretch.given[step % len(stretch.given)]
                    a, p = index(given["action"]), by_hand(p)
                    if is_yoked:
                        s = index(given["state"])
                        if has_observations:
                            copy_numbers(given["seen"], world.report[1:])
                            copy_numbers(given["seen"], log[step % len(log)]["seen"])
                        x = perceive(agent, features, world, s, step, True)
                if notes_choices and not looks_ahead:
                    note_choice(watch, agent.Q, x, a)
                explored = notes_choices and watch.notes[EXPLORED] != 0

                # Step, and look at S′.
                transition = simulate(world, s, a, step, bits)
                s2, r, terminated = transition.s2, transition.r, transition.terminated
                step += 1
                if transition.truncated:
                    deadline = step
                if transition.failed or (cannot_terminate and terminated):
                    # Nothing is learnt, and the episode is given up.
                    s2, r, terminated, a2 = s, 0.0, False, NO_ACTION
                    deadline, done, status = step, True, Status.SIMULATOR_FAILED
                    break
                x2 = perceive(agent, features, world, s2, step, not terminated)

                # Choose A′, if the rule's target needs it.
                a2 = NO_ACTION
                if looks_ahead:
                    a2 = choose(agent, x2, acting, bits)
                    if is_led and given["next_action"] != NO_ACTION and not terminated:
                        a2 = given["next_action"]
                    if notes_choices:
                        note_choice(watch, agent.Q, x2, a2)

                # Learn.
                collected += r
                done = terminated or step >= deadline
                discount = 0.0 if terminated else p.gamma
                counted = count_visit(agent, s if rows_are_reused else x, a, p)
                if lends_visits:  # Once more, for the count of S has just gone up.
                    lend_visits(agent.visits, s, x)
                    lend_visits(agent.visits, s2, x2)
                delta = rule(agent, Step(x, a, r, x2, index(a2), discount, done, bits), counted)

                if not abs(delta if watches_the_error else estimate(agent, x, a)) <= bound:
                    break
                if has_breakpoint and (
                    step_stops(stop, transition, explored)
                    or update_stops(
                        stop, local, watch, by_state(agent, features), estimate, s, a, delta, step
                    )
                ):
                    status = Status.AT_BREAKPOINT
                    break
                if terminated or transition.truncated or step >= horizon:
                    break

            # Set in the inner loop, this status would take one of its registers.
            size = delta if watches_the_error else estimate(agent, x, a)
            if status == Status.GOING and not abs(size) <= bound:
                status = Status.DIVERGED
            if status == Status.GOING and not in_range:
                status = Status.OUT_OF_RANGE

            # Record.
            if step > stretch.log_from:
                row = log[(step - 1) % len(log)]
                row["episode"], row["step"], row["state"], row["action"] = episode, step - 1, s, a
                row["reward"], row["next_state"] = r, s2
                row["next_action"] = NO_ACTION if terminated else a2
                row["terminated"], row["truncated"] = terminated, step >= deadline
                row["q_after"] = estimate(agent, x, a)
                if has_observations:
                    copy_numbers(world.report[1:], row["next_seen"])
            if continuing and step % LAP == 0:
                lap = step // LAP - 1 - at["curve_start"] // LAP
                record_episode(history, lap, collected / LAP, step)
                collected = 0.0

            # End the episode, and begin the next.
            if done:
                has_settled = finish_episode(agent, p)
                if has_settled and status in (Status.GOING, Status.AT_BREAKPOINT):
                    status = Status.SETTLED
                if not continuing:
                    record_episode(history, episode, collected, step)
                    collected = 0.0
                episode, began = episode + 1, step
                s2, a2 = reset(world, draw_for_reset(key, step)), NO_ACTION
                if not is_yoked:
                    perceive(agent, features, world, s2, step, True)

        at["step"], at["episode"], at["episode_start"] = step, episode, began
        at["state"], at["action"], at["reward"] = s2, a2, collected
        return status

    return loop
