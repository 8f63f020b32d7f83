"""Watching one step of a run closely enough to explain it afterwards."""

from copy import deepcopy
from typing import Any

import numpy as np

from tdtui.core.types import NO_ACTION, UNAVAILABLE, Agent, Floats
from tdtui.engine.arguments import Driver
from tdtui.engine.run import Lead, Run
from tdtui.explain.update import Choice, Update

_OF_A_STEP = ["state", "action", "reward", "next_state", "next_action", "terminated"]


class StepRecorder:
    """Make one before the step, and ask it for the update after.

    It rehearses the step on a copy of the run, to learn what the rule was given.
    """

    def __init__(self, run: Run, driver: Driver, previous: Update | None) -> None:
        self._twin, self._driver = run.copy(), driver
        chosen_earlier = run.at["action"] != NO_ACTION and driver == Driver.AGENT
        self._choice = previous.next_choice if previous and chosen_earlier else None

    def update(self, run: Run) -> Update | None:
        """Return None if the simulator fails when it is asked for the step again."""
        before, after, logged = self._twin.agent, deepcopy(run.agent), run.logged(1)
        state, a, r, next_state, a2, terminated = logged[0][_OF_A_STEP].item()
        s, s2 = run.row_of(state, run.step - 1), run.row_of(next_state, run.step)
        # A mask that is first seen at the next episode's start is no part of this update either.
        if run.simulation.simulator.has_masks and run.setup.settings.features.is_a_table:
            for masked, action in np.argwhere((after.Q == UNAVAILABLE) & (before.Q > UNAVAILABLE)):
                run.setup.method.forbid(before, masked, action)
        policy = self._twin.params.b if self._driver == Driver.AGENT else None
        yoked = self._driver == Driver.LEADER
        values_in_s = before.Q[s].copy()

        rehearsal = self._twin.rehearse(1, Lead(self._driver, logged))
        if not rehearsal.given_to_rule:
            return None
        t, p = rehearsal.given_to_rule[0]
        if yoked and run.setup.features.coding.encodes:  # It has only now been shown S.
            values_in_s = before.Q[s].copy()
        choice = self._choice or Choice(a, values_in_s, policy, yoked, _given(before, s))

        # Other methods' targets are shown beside this one's, so every step needs an A′.
        # After an episode's last step, the next start has taken over an observation's row.
        row_is_gone = t.done and run.setup.features.coding.encodes
        if terminated or (row_is_gone and a2 == NO_ACTION):  # The rule has not used one.
            a2, next_choice = int(before.Q[s2].argmax()), None
        elif a2 == NO_ACTION:
            a2 = run.action_in(s2)
            next_choice = Choice(a2, after.Q[s2].copy(), run.params.b, given=_given(after, s2))
        else:
            next_choice = Choice(a2, before.Q[s2].copy(), policy, yoked)
        return Update(
            number=run.step,
            method=run.setup.method,
            before=before,
            after=after,
            # The loop's numbers are NumPy's, and the log's are Python's.
            t=t._replace(s=s, a=a, r=r, s2=s2, a2=a2, done=bool(t.done)),
            p=p,
            terminated=bool(terminated),
            choice=choice,
            next_choice=next_choice,
            setup=run.setup,
            states=(state, next_state),
            trail=run.logged(run.trail_length),
        )


def _given(agent: Agent[Any], row: int) -> Floats | None:
    """Return the chance of each action, if the behaviour does not follow from Q."""
    values = agent.state_values
    return None if values is None or values.b is None else values.b[row]
