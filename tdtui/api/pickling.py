"""An agent as plain data for pickle: its saved file, and the ways back to the user's code."""

import pickle
import sys
from contextlib import suppress
from typing import NamedTuple

from tdtui.api.arguments import parsed_methods
from tdtui.core.types import Floats
from tdtui.storage.agents import KeptAgent, study_as_bytes, study_from_bytes


class PickledAgent(NamedTuple):
    """Code that cannot be found again is left out. The agent can act without it."""

    study: bytes
    returns: Floats
    environment: bytes | None
    """The pickle of its environment's name or object, with any arguments."""
    rule: tuple[str, str] | None
    """The module and the name of a user's rule."""


def pickled(kept: KeptAgent) -> PickledAgent:
    environment, own = None, kept.study.timeline.run.setup.method.own
    with suppress(Exception):  # It is somebody else's object, and may hold anything.
        environment = pickle.dumps(kept.code)
    rule = None if own is None else (own.__module__, own.__name__)
    return PickledAgent(study_as_bytes(kept.study), kept.returns, environment, rule)


def unpickled(agent: PickledAgent) -> KeptAgent:
    code = None if agent.environment is None else pickle.loads(agent.environment)
    rule = agent.rule and getattr(sys.modules.get(agent.rule[0]), agent.rule[1], None)
    _, methods = parsed_methods([rule] if rule else [])
    return KeptAgent(study_from_bytes(agent.study, code, methods), agent.returns)
