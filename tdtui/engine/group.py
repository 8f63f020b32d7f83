"""Runs in lock step: one for each pane. Between calls, all have taken the same number of steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tdtui.core.errors import BadInput
from tdtui.core.loops import Loop
from tdtui.core.types import NO_ACTION, Records
from tdtui.engine.arguments import NEVER, TAKEN, Driver, Status
from tdtui.engine.breakpoints import NO_BREAKPOINT, Breakpoint
from tdtui.engine.run import ALONE, Lead, Run, led_by_hand
from tdtui.engine.setup import Setup, need_steps

MOST_PANES = 4
_TAPE_BYTES = 2**15 * TAKEN.itemsize


class Steering(NamedTuple):
    """A and A′ as a person chose them for one pane, and so for its later forks."""

    panes: tuple[int, ...]
    action: int
    next_action: int


class Goal(NamedTuple):
    """What may end a stretch early: one pane's count of episodes, or any pane's condition."""

    pane: int = 0
    episode: int = NEVER
    stops: Sequence[Breakpoint] = ()

    def stop_for(self, pane: int) -> Breakpoint:
        return self.stops[pane] if self.stops else NO_BREAKPOINT


NO_GOAL = Goal()


class Halt(NamedTuple):
    """A pane whose last step gave a reason not to go on, and that reason."""

    pane: int
    status: Status


@dataclass(eq=False)
class RunGroup:
    """A run that has diverged sits out until it is edited, so that the others can go on."""

    runs: list[Run]
    yoked: bool = False
    """Whether all learn from the first one's steps."""
    halt: Halt | None = None

    @property
    def step(self) -> int:
        return self.runs[0].step

    @property
    def moving(self) -> list[int]:
        """The panes that the next step will move."""
        if self.yoked and self.runs[0].diverged:
            return []
        return [pane for pane, run in enumerate(self.runs) if not run.diverged]

    def is_broken(self, pane: int) -> bool:
        """Whether its last step was one that the environment failed at."""
        return self.runs[0 if self.yoked else pane].broken

    def driver_of(self, pane: int, steering: Steering | None) -> Driver:
        if self.yoked and pane > 0:
            return Driver.LEADER
        return Driver.PERSON if steering and pane in steering.panes else Driver.AGENT

    def copy(self) -> "RunGroup":
        return replace(self, runs=[run.copy() for run in self.runs])

    def prepare(self, goal: Goal = NO_GOAL, steering: Steering | None = None) -> list[Loop]:
        """Return the loops, each compiled if that has come to pay, so that `advance` need not."""
        return [
            self.runs[pane].prepare(goal.stop_for(pane).kind, self.driver_of(pane, steering))
            for pane in self.moving
        ]

    def advance(self, steps: int, goal: Goal = NO_GOAL, steering: Steering | None = None) -> None:
        """Take up to `steps` steps. All end on the first step at which any has a reason to."""
        first, moving = self.step, self.moving
        row_type = self.runs[0].row_type
        steps = min(steps, _TAPE_BYTES // row_type.itemsize) if self.yoked else steps
        tape = np.empty(steps if self.yoked else 0, row_type)
        learning = not all(run.has_settled or run.diverged for run in self.runs)
        counting = 0 if self.yoked else goal.pane
        order = sorted(moving, key=lambda pane: pane != counting)
        # A pane may turn out to have gone further than a later one, and then has to go again.
        before = {pane: self.runs[pane].copy() for pane in order[:-1] if steps > 1}

        def move(pane: int, until: int, goal: Goal) -> None:
            run, lead = self.runs[pane], self._lead(pane, steering, tape)
            until_episode = goal.episode if pane == counting else NEVER
            recorded = tape if self.yoked and pane == 0 else None
            while run.step < until and run.episode < until_episode:
                known = run.has_settled
                run.advance(
                    until - run.step,
                    until_episode,
                    run.trail_length,
                    goal.stop_for(pane),
                    lead,
                    recorded,
                )
                if run.stopped and not (known and run.settled and learning):
                    halts.append((run.step, Halt(pane, run.status)))
                    break
            if recorded is not None:
                _fill_in_next_actions(recorded, run)

        until, halts = first + steps, list[tuple[int, Halt]]()
        for pane in order:
            move(pane, until, goal)
            until = self.runs[pane].step
        self.halt = next((halt for step, halt in halts if step == until), None)
        for pane, run in enumerate(self.runs):
            if run.step > until:
                self.runs[pane] = before[pane]
                move(pane, until, NO_GOAL)
            elif pane not in moving:
                run.sit_out(until - first)

    def _lead(self, pane: int, steering: Steering | None, tape: Records) -> Lead:
        driver = self.driver_of(pane, steering)
        if driver is Driver.LEADER:
            return Lead(driver, tape)
        if steering is None or driver is Driver.AGENT:
            return ALONE
        return led_by_hand(steering.action, steering.next_action)


def new_group(setups: Sequence[Setup], yoked: bool = False) -> RunGroup:
    return RunGroup([Run(setup) for setup in setups], yoked and len(setups) > 1)


def check_yoking(setups: Sequence[Setup]) -> None:
    """Raise BadInput unless all of these can learn rightly from the first one's steps."""
    for pane, setup in enumerate(setups):
        need_steps(setup.method, "takes no steps, so it cannot share any")
        known = "given" if setup.settings.policy == "given" else "random"
        if pane and setup.uses_ratios and setups[0].settings.policy != known:
            raise BadInput(
                f"{setup.method.title} must know the chance of each action that it is shown: "
                f"give pane 1 the policy {known}, or stop sharing"
            )


def _fill_in_next_actions(tape: Records, leader: Run) -> None:
    """Give each step the action that followed it, even if the leader chose that afterwards."""
    if leader.setup.method.looks_ahead:
        return
    tape["next_action"] = np.roll(tape["action"], -1)
    tape["next_action"][(leader.step - 1) % len(tape)] = leader.next_action()
    tape["next_action"][(tape["terminated"] | tape["truncated"]) != 0] = NO_ACTION
