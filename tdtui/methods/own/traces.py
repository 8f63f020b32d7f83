"""Eligibility traces as a user's rule has them. They work with a table and with weights."""

from typing import Any

from tdtui.core.kernels import kernel
from tdtui.core.types import Agent, Params, Step
from tdtui.methods.own.policies import check_pair
from tdtui.values import traces


@kernel
def make_eligible(agent: Agent[Any], t: Step, p: Params) -> None:
    """Raise the trace of S and A: by 1, or to 1 if the setting `trace` is replacing."""
    check_pair(agent.Q, t.s, t.a)
    traces.make_eligible(with_its_traces(agent), t, p, False)


@kernel
def update_eligible(agent: Agent[Any], delta: float, decay: float, p: Params) -> None:
    """Add α·delta·z to every value, and then multiply every trace z by `decay`."""
    traces.update_eligible(with_its_traces(agent), float(delta), float(decay), p)


@kernel
def finish_episode(agent: Agent[Any], p: Params) -> bool:
    return traces.clear_traces(with_its_traces(agent), p)


@kernel
def with_its_traces(agent: Agent[Any]) -> Agent[traces.Traces]:
    return Agent(agent.Q, agent.visits, agent.memory.eligibility, None)
