"""States and actions as a lesson names them: as the screen does, or by their part in a step."""

from collections.abc import Callable

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.types import NO_ACTION
from tdtui.timeline.frames import Frame
from tdtui.worlds.editing import cell_named
from tdtui.worlds.world import World

Place = Callable[[Frame], int]
"""Finds a state or an action, given a pane as it stands."""

_EXAMPLES = 4


def latest_step(frame: Frame, column: str) -> float:
    """Return one column of the log's last row."""
    if not len(frame.trail):
        raise BadInput("no step has been taken yet")
    return float(frame.trail[-1][column])


def next_action(frame: Frame) -> int:
    """Return A′: the one that the method learnt from, or else the one that it is about to take."""
    choice = frame.update.next_choice if frame.update else None
    action = choice.action if choice else int(latest_step(frame, "next_action"))
    if action == NO_ACTION:
        raise BadInput("the latest step has no next action")
    return action


_STATES: dict[str, Place] = {
    "start": lambda frame: frame.setup.world.usual_starts[0],
    "from": lambda frame: int(latest_step(frame, "state")),
    "to": lambda frame: int(latest_step(frame, "next_state")),
}
_ACTIONS: dict[str, Place] = {
    "action": lambda frame: int(latest_step(frame, "action")),
    "next-action": next_action,
}


def state_named(world: World, name: str) -> Place:
    if name in _STATES:
        return _STATES[name]
    state = _fixed_state(world, name)
    return lambda frame: state


def action_named(world: World, name: str) -> Place:
    if name in _ACTIONS:
        return _ACTIONS[name]
    action = fixed_action(world, name)
    return lambda frame: action


def fixed_action(world: World, name: str) -> int:
    actions = world.layout.actions
    for number, action in enumerate(actions):
        if _plain(name) in (_plain(action.name), _plain(action.glyph)):
            return number
    raise unknown("action", name, [_plain(action.name) for action in actions])


def _fixed_state(world: World, name: str) -> int:
    layout = world.layout
    if not layout.names:
        state = int(layout.states[cell_named(world, name)])
        if state >= 0:
            return state
    for state, its_name in enumerate(layout.names or ()):
        if _plain(its_name) == _plain(name):
            return state
    examples = [_plain(layout.name(s)) for s in range(min(_EXAMPLES, world.n_states))]
    raise BadInput(
        f"{world.name} has no state {quote(name)}; use {', '.join(_STATES)} "
        f"or a name such as {' or '.join(examples)}"
    )


def _plain(name: str) -> str:
    """Spaces part a placeholder's words, so a name is written without them."""
    return name.lower().replace(" ", "").replace("−", "-")
