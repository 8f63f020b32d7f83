"""Finding a step by what happens there: in the past, or in the future."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.rows import greedy_actions
from tdtui.core.types import NO_ACTION, Flags, Ints
from tdtui.engine import breakpoints
from tdtui.engine.arguments import NEVER, Driver, Status
from tdtui.engine.breakpoints import NO_BREAKPOINT, Breakpoint, StopOn, new_breakpoint_state
from tdtui.engine.group import Goal, RunGroup
from tdtui.engine.setup import Setup, need_steps
from tdtui.timeline.timeline import Timeline
from tdtui.worlds.sampling import sampler_for

Search = Generator[float | None, None, str]
"""Yields the share that is done, or None to have a frame shown. Returns a message."""


class Condition(NamedTuple):
    kind: StopOn
    words: str


CONDITIONS = {
    "reward": Condition(StopOn.REWARD, "a reward above 0"),
    "fall": Condition(StopOn.FALL, "a fall into a hole or off a cliff"),
    "explore": Condition(StopOn.EXPLORING, "an exploratory action"),
    "error": Condition(StopOn.TD_ERROR, "a TD error above a size"),
    "policy": Condition(StopOn.NEW_POLICY, "a change of the greedy policy"),
    "cell": Condition(StopOn.UPDATE, "an update of the selected cell"),
    "optimal": Condition(StopOn.OPTIMAL, "an optimal greedy policy"),
}
_OF_EXPERIENCE = (StopOn.REWARD, StopOn.FALL, StopOn.EXPLORING)


def check_possible(setup: Setup, kind: StopOn) -> None:
    """Raise BadInput if a run could never meet this condition."""
    world = setup.world
    if kind in (StopOn.FALL, StopOn.OPTIMAL):
        world.need_a_model("that")
    of_policy = kind in (StopOn.NEW_POLICY, StopOn.OPTIMAL)
    if kind in _OF_EXPERIENCE:
        need_steps(setup.method, "takes no steps in the world")
    if (kind == StopOn.REWARD and not world.can_pay) or (
        kind == StopOn.FALL and not world.can_fall
    ):
        raise BadInput(f"that cannot happen in {world.name}")
    if of_policy:
        setup.need_a_changing_policy()
    if of_policy and world.n_actions > breakpoints.MOST_ACTIONS:
        raise BadInput(f"that works with {breakpoints.MOST_ACTIONS} actions at most")


def check_any_possible(setups: Sequence[Setup], kind: StopOn) -> None:
    if not any(is_possible(setup, kind) for setup in setups):
        check_possible(setups[0], kind)


def is_possible(setup: Setup, kind: StopOn) -> bool:
    try:
        check_possible(setup, kind)
    except BadInput:
        return False
    return True


def run_until(
    timeline: Timeline, name: str, size: float, state: int, timer: Callable[[], Callable[[], bool]]
) -> Search:
    """Learn flat out, and stop on exactly the first step at which a pane meets a condition."""
    kind, words = CONDITIONS[name]
    panes = [pane for pane in timeline.group.moving if _can_meet(timeline.group, pane, kind)]
    if kind == StopOn.OPTIMAL:
        panes = [pane for pane in panes if not _is_optimal(timeline, pane)]
    if not panes:
        return "The greedy policy is optimal already." if kind == StopOn.OPTIMAL else ""

    def armed() -> Goal:
        each = range(len(timeline.group.runs))
        return Goal(
            stops=[
                arm(timeline, kind, size, state, p) if p in panes else NO_BREAKPOINT for p in each
            ]
        )

    goal = armed()
    while True:
        timeline.advance(NEVER, goal, timer())
        if halt := timeline.group.halt:
            if halt.status != Status.AT_BREAKPOINT:
                return ""
            # The loop cannot tell an optimal policy from one that goes round among ties for ever.
            if kind != StopOn.OPTIMAL or _is_optimal(timeline, halt.pane):
                where = f" in pane {halt.pane + 1}" if len(timeline.group.runs) > 1 else ""
                stopped = f"Stopped on {words.replace('a size', f'{size:g}')}{where}."
                if kind == StopOn.FALL and timeline.group.runs[halt.pane].setup.method.looks_ahead:
                    stopped += " Press b: the update before it already counted this move."
                return stopped
            goal = armed()
        yield None


def _can_meet(group: RunGroup, pane: int, kind: StopOn) -> bool:
    own = group.driver_of(pane, None) != Driver.LEADER or kind not in _OF_EXPERIENCE
    return own and is_possible(group.runs[pane].setup, kind)


def finish_episode(timeline: Timeline, timer: Callable[[], Callable[[], bool]]) -> Search:
    episode, curve_start = timeline.run.episode, timeline.run.at["curve_start"]
    while timeline.focus in timeline.group.moving:
        timeline.advance(NEVER, Goal(timeline.focus, episode + 1), timer())
        run = timeline.run
        if timeline.group.halt or run.episode != episode or run.at["curve_start"] != curve_start:
            break
        yield None
    return ""


def go_to_step(timeline: Timeline, step: int) -> Search:
    yield from timeline.travel(max(0, step))
    first = timeline.checkpoints.first_step
    return f"This run goes back to step {first:,} and no further." if max(0, step) < first else ""


def go_to_opening(timeline: Timeline, step: int) -> Search:
    """Go to where a lesson begins, or confirm that a saved past leads to where the run stands."""
    if timeline.group.step < step:
        yield from timeline.travel(step)
    elif not (yield from timeline.confirm()):
        who = timeline.run.setup.world.environment.stepped_by
        return f"{who} does not repeat that run's past, so going back now starts at this step."
    return ""


def go_to_episode(timeline: Timeline, episode: int) -> Search:
    """Go to the step at which so many episodes are finished."""
    curve_start = int(timeline.run.at["curve_start"])
    earlier = [
        run.step
        for run in (group.runs[timeline.focus] for group in timeline.checkpoints)
        if run.at["curve_start"] == curve_start and run.episode < episode
    ]
    origin = timeline.group.step
    with timeline.undone_if_called_off():
        yield from timeline.travel(max([curve_start, *earlier]))
        first = timeline.run.episode
        while timeline.run.episode < episode and timeline.run.at["curve_start"] == curve_start:
            timeline.stride(NEVER, Goal(timeline.focus, episode))
            group = timeline.group
            if group.step > origin and (group.halt or timeline.focus not in group.moving):
                break
            yield (timeline.run.episode - first) / (episode - first)
        yield from timeline.travel(timeline.group.step)
    return ""


def go_back_an_episode(timeline: Timeline) -> Search:
    """Go to the start of this episode or, from there, to that of the one before."""
    run = timeline.run
    if run.step > run.at["episode_start"]:
        return (yield from go_to_step(timeline, int(run.at["episode_start"])))
    if run.episode == 0:
        return (yield from go_to_step(timeline, run.step - 1))
    return (yield from go_to_episode(timeline, run.episode - 1))


def go_to_last_change(timeline: Timeline, state: int) -> Search:
    """Go to the update that last changed a state's values, replaying ever earlier stretches."""
    now = end = timeline.group.step
    found = 0
    with timeline.undone_if_called_off():
        while end > timeline.checkpoints.first_step and not found:
            timeline.rewind(end - 1)
            start, setup = timeline.group.step, None
            watches = [NO_BREAKPOINT] * len(timeline.group.runs)
            while timeline.group.step < end:
                if timeline.run.setup is not setup:  # Another method may have other tables.
                    setup = timeline.run.setup
                    stop = arm(timeline, StopOn.LAST_CHANGE, 0, state, timeline.focus)
                    watches[timeline.focus] = stop
                timeline.stride(end, Goal(stops=watches))
                found = int(stop.watch.notes[breakpoints.CHANGED_AT]) or found
                yield 1 - end / now
            end = start
        yield from timeline.travel(found or now)
    if found:
        return "This update was the last to change that state."
    return "No update has changed that state yet."


def arm(timeline: Timeline, kind: StopOn, size: float, state: int, pane: int = 0) -> Breakpoint:
    """Return a stop that knows how things stand now."""
    run, update = timeline.group.runs[pane], timeline.update_of(pane)
    Q, method = run.by_state.Q, run.setup.method
    watch = new_breakpoint_state(len(Q), Q.shape[1], float(size), state)
    # It has to be summed just as the loop does it, or a last bit would look like a change.
    features = run.setup.features
    readable = features.coding.by_state(run.agent, features.data)
    watch.values[:] = [method.values.estimate(readable, state, a) for a in range(Q.shape[1])]
    if run.at["action"] != NO_ACTION and update and (chosen := update.next_choice):
        watch.notes[breakpoints.EXPLORED] = chosen.values[chosen.action] < chosen.values.max()
    if kind in (StopOn.NEW_POLICY, StopOn.OPTIMAL):
        watch.greedy[:] = _as_sets(greedy_actions(Q))
        if not run.setup.settings.features.is_a_table:  # Updates spread to where no agent acts.
            watch.greedy[~run.setup.world.reachable] = 0
    if kind == StopOn.OPTIMAL:
        from tdtui.exact.evaluation import Evaluation

        evaluation = Evaluation(run.setup, run.agent, run.params)
        watch = watch._replace(sampler=sampler_for(evaluation.table))
        watch.best[:] = _as_sets(evaluation.optimum.best)
    return Breakpoint(kind, watch)


def _is_optimal(timeline: Timeline, pane: int) -> bool:
    from tdtui.exact.evaluation import Evaluation

    run = timeline.group.runs[pane]
    evaluation = Evaluation(run.setup, run.agent, run.params)
    watch = arm(timeline, StopOn.OPTIMAL, 0, 0, pane).watch
    if not breakpoints.meets_only_best(watch):
        return False
    value, best = evaluation.greedy_value, evaluation.best_value
    return value is not None and best is not None and value >= best - 1e-6 * abs(best)


def _as_sets(actions: Flags) -> Ints:
    sets: Ints = actions @ (1 << np.arange(actions.shape[1]))
    return sets
