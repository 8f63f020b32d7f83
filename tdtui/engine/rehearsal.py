"""Steps taken for a look: the loop runs uncompiled, with a listener in place of the rule.

So whatever previews, explains or plays a step sees the loop's own, and does not restate it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.types import Agent, Params, Records, Step
from tdtui.engine.arguments import new_log
from tdtui.engine.setup import Setup


class Rehearsal(NamedTuple):
    """The steps that were taken."""

    rows: Records
    """As the log would have them."""
    given_to_rule: list[tuple[Step, Params]]
    """A step at which the simulator failed has none."""


class _EndOfEpisode(Exception):
    """Leaves the loop before it resets the simulator."""


def rehearse(setup: Setup, steps: int, run_loop: Callable[[Setup, Records], object]) -> Rehearsal:
    """Have `run_loop` take up to `steps` steps of one episode, given a set-up and a log."""
    given_to_rule = []

    def listen(agent: Agent[Any], t: Step, p: Params) -> float:
        given_to_rule.append((t, p))
        return 0.0

    def leave(agent: Agent[Any], p: Params) -> bool:
        raise _EndOfEpisode

    listener = replace(setup.method, rule=listen, finish_episode=leave)
    log = new_log(steps, setup.world.raw_size)
    with np.errstate(all="ignore"), suppress(_EndOfEpisode):
        run_loop(replace(setup, method=listener), log)
    rows = log[log["step"] >= 0]
    return Rehearsal(rows[rows["step"].argsort()], given_to_rule)
