"""Runs that are watched step by step."""

from tdtui.explain.words import plain
from tdtui.explain.worked_update import WorkedUpdate
from tdtui.timeline.timeline import Timeline
from tests.support import setup_for


def worked_updates(world, method, steps, after=0, Q=None, **settings):
    timeline = Timeline.of(setup_for(world, method, **settings))
    if Q is not None:
        timeline.run.agent.Q[:] = Q
    if after:
        timeline.advance(after)
    for _ in range(steps):
        timeline.advance(1)
        yield WorkedUpdate(timeline.update, timeline.run.setup.world)


def text_of(lines):
    return "\n".join(plain(line).rstrip() for line in lines)
