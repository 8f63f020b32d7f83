"""The one loop. It drives every rule, for a single step and at full speed alike."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.kernels import compile_loop, index, kernel, with_size
from tdtui.core.policies import SOFTMAX, choose, policy_of
from tdtui.core.rng import high, low, word
from tdtui.core.schedules import VISITS, Schedule, step_size, value_after
from tdtui.core.types import NO_ACTION, Agent, Params, Policy, Records, Step
from tdtui.methods.method import Method
from tdtui.training.history import History, record_episode
from tdtui.worlds.sampling import Sampler, draw_outcome, draw_start

NEVER = 2**62
FINISHED, DIVERGED = range(2)

POSITION = np.dtype(
    [
        ("key", "u8"),
        ("step", "i8"),
        ("episode", "i8"),  # The number finished, which is the current one's number from 0.
        ("episode_start", "i8"),
        ("state", "i8"),
        ("action", "i8"),  # Chosen and not yet taken, or NO_ACTION.
        ("reward", "f8"),  # Collected in this episode so far.
    ]
)
"""Where a run stands between two steps."""

TAKEN = np.dtype(
    [
        *[(name, "i8") for name in ("episode", "step", "state", "action")],
        ("reward", "f8"),
        *[(name, "i8") for name in ("next_state", "next_action", "terminated", "truncated")],
        ("q_after", "f8"),
    ]
)
"""A step that was taken: a row of the log."""


class Timed(NamedTuple):
    """A schedule, and the step and episode at which it was set."""

    schedule: Schedule
    step: int
    episode: int


class Plan(NamedTuple):
    """The settings, in the form that the loop reads."""

    alpha: Timed
    epsilon: Timed
    behaviour: int
    target: int
    temperature: float
    max_steps: int
    bound: float
    """A value beyond this has diverged."""
    fixed: tuple[Any, ...]
    """The fields of Params that do not change from step to step."""


class Stretch(NamedTuple):
    """How far one call goes, and from which step on it fills the log."""

    until_step: int
    until_episode: int
    log_from: int


@kernel
def params_at(plan: Plan, step: int, episode: int) -> Params:
    """Return the settings with each schedule at its value for this moment."""
    alpha, epsilon = value_at(plan.alpha, step, episode), value_at(plan.epsilon, step, episode)
    b = policy_of(plan.behaviour, epsilon, plan.temperature)
    pi = policy_of(plan.target, epsilon, plan.temperature)
    return _params((alpha, b, pi), plan.fixed)


@kernel
def for_pair(p: Params, agent: Agent[Any], s: int, a: int) -> Params:
    """Return the settings with the step size of one pair."""
    alpha = step_size(agent.visits, s, a, p.alpha, p.visit_power)
    return _params((alpha,), p[1:])


@kernel
def value_at(timed: Timed, step: int, episode: int) -> float:
    return value_after(timed.schedule, step - timed.step, episode - timed.episode)


@kernel
def _without_options(p: Params) -> Params:
    """Return `p` with constant zeros, so that the code for softmax and 1/visits drops out."""
    return _params((p.alpha, Policy(p.b.epsilon, 0.0), Policy(p.pi.epsilon, 0.0), 0.0), p[4:])


@kernel
def _params(first: tuple[Any, ...], rest: tuple[Any, ...]) -> Params:
    return Params(*(first + rest))


def _build(method: Method, n_actions: int, n_outcomes: int, plain: bool) -> Callable[..., int]:
    rule, finish_episode, looks_ahead = method.rule, method.finish_episode, method.looks_ahead
    # Measured: guessing pays only if the world is deterministic and the rule has no loop.
    predictable = n_outcomes == 1 and method.credit is None

    def loop(
        agent: Agent[Any],
        world: Sampler,
        position: Records,
        plan: Plan,
        history: History,
        log: Records,
        stretch: Stretch,
    ) -> int:
        Q, visits = with_size(agent.Q, 1, n_actions), with_size(agent.visits, 1, n_actions)
        outcomes = with_size(with_size(world.outcomes, 1, n_actions), 2, n_outcomes)
        agent, at = Agent(Q, visits, agent.memory), position[0]
        key, step, episode, began = at["key"], at["step"], at["episode"], at["episode_start"]
        s2, a2, collected = at["state"], at["action"], at["reward"]
        by_step = plan.alpha.schedule.by_step or plan.epsilon.schedule.by_step
        status = FINISHED

        while step < stretch.until_step and episode < stretch.until_episode and status == FINISHED:
            p = params_at(plan, step, episode)
            if plain:
                p = _without_options(p)
            deadline = began + plan.max_steps
            # The inner loop does nothing but learn, up to the next step that needs attention.
            horizon = step + 1 if by_step else min(deadline, stretch.log_from, stretch.until_step)
            if looks_ahead and a2 == NO_ACTION:
                a2 = choose(Q, s2, p.b, high(word(key, -step - 1)), predictable)
            while True:
                bits = word(key, step)
                s = index(s2)
                a = index(a2 if looks_ahead else choose(Q, s, p.b, high(bits), predictable))
                outcome = draw_outcome(outcomes, s, a, low(bits))
                s2, r, terminated = outcome["next"], outcome["reward"], outcome["ends"] != 0
                a2 = choose(Q, s2, p.b, high(bits), predictable) if looks_ahead else NO_ACTION
                step += 1
                collected += r
                visits[s, a] += 1
                done = terminated or step >= deadline
                discount = 0.0 if terminated else p.gamma
                t = Step(s, a, r, index(s2), index(a2), discount, done, bits)
                rule(agent, t, for_pair(p, agent, s, a))
                if not abs(Q[s, a]) <= plan.bound:
                    status = DIVERGED
                    break
                if terminated or step >= horizon:
                    break
            if done:
                finish_episode(agent, p)
            if step > stretch.log_from:
                row = log[(step - 1) % len(log)]
                row["episode"], row["step"], row["state"], row["action"] = episode, step - 1, s, a
                row["reward"], row["next_state"] = r, s2
                row["next_action"] = NO_ACTION if terminated else a2
                row["terminated"], row["truncated"] = terminated, step >= deadline
                row["q_after"] = Q[s, a]
            if done:
                record_episode(history, episode, collected, step)
                episode, began, collected = episode + 1, step, 0.0
                s2, a2 = draw_start(world.starts, low(word(key, -step - 1))), NO_ACTION

        at["step"], at["episode"], at["episode_start"] = step, episode, began
        at["state"], at["action"], at["reward"] = s2, a2, collected
        return status

    return loop


_compiled: dict[str, Callable[..., int]] = {}


def compiled_loop(
    method: Method, arguments: tuple[Any, ...], on_compile: Callable[[], None]
) -> Callable[..., int]:
    """Return the loop for this method and for arguments like these."""
    _, world, _, plan, *_ = arguments
    _, n_actions, n_outcomes = world.outcomes.shape
    plain = plan.alpha.schedule.kind != VISITS and plan.behaviour != SOFTMAX
    variant = f"{method.rule.__name__}_{n_actions}x{n_outcomes}{'_plain' * plain}"
    if variant not in _compiled:
        loop = _build(method, n_actions, n_outcomes, plain)
        _compiled[variant] = compile_loop(loop, variant, arguments, on_compile)
    return _compiled[variant]
