"""What a page can `do`: the things that a student could do with the keys, in words.

A command is checked against the panes when the file is opened, and carried out later.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tdtui.core.errors import BadInput, quote, unknown
from tdtui.core.kinds import Number
from tdtui.course.places import fixed_action, state_named
from tdtui.engine.breakpoints import StopOn
from tdtui.engine.group import MOST_PANES, check_yoking
from tdtui.engine.setup import Setup, need_steps
from tdtui.methods.registry import METHODS
from tdtui.timeline import searches
from tdtui.timeline.regrouping import regroup
from tdtui.timeline.timeline import Timeline
from tdtui.worlds import editing
from tdtui.worlds.world import Phase

MOST_STEPS = 5_000_000
"""No command goes further than this, so that a wait for what never happens comes to an end."""

_COUNT = Number(0, MOST_STEPS, whole=True)
_SIZE = Number(0, 1e15)
_IN_A_PANE = re.compile(r"pane (\d{1,9}) ?: ?(.*)", re.IGNORECASE)
_STRIDES_BETWEEN_LOOKS = 4
_TILES = {"wall": "#", "hole": "H", "goal": "G"}


class Panes(NamedTuple):
    """What is known of the panes without running them."""

    setups: list[Setup]
    yoked: bool = False


class Stage:
    """The runs that commands work on. Yoking puts others in their place."""

    def __init__(self, timeline: Timeline, phases: Sequence[Phase]) -> None:
        self.timeline = timeline
        self.phases = phases

    def restore_phases(self) -> None:
        """An edit drops the future, but a world that is going to change still has to."""
        now, edit_log = self.timeline.group.step, self.timeline.edit_log
        edit_log.drop_after(now)
        for at, world in self.phases:
            for pane, run in enumerate(self.timeline.group.runs if at > now else ()):
                edit_log.add_edit(at, edit_log.edit_to(run.setup.with_edited_world(world), pane))


Act = Callable[[Stage], Iterable[object]]
"""It yields every few milliseconds, so that it can be called off."""


class Command(NamedTuple):
    text: str
    pane: int
    """The one whose episodes count, or which is steered."""
    act: Act
    panes: Panes
    """As they are afterwards."""
    ends_on_an_update: bool
    """Whether it is about the very step that it ends on, and not about what has been learnt."""


class _Request(NamedTuple):
    """What follows a command's name, and the panes that it is given to."""

    words: str
    panes: Panes
    named_pane: int | None

    @property
    def pane(self) -> int:
        return self.named_pane or 0

    @property
    def setup(self) -> Setup:
        return self.panes.setups[self.pane]

    def count(self, usual: str = "") -> int:
        return int(_COUNT.parse("its number", self.words.replace(",", "") or usual))

    def need_no_words(self) -> None:
        if self.words:
            raise BadInput(f"{quote(self.words)} is too much")


_Parsed = tuple[Act, Panes]


def parse_command(text: str, panes: Panes) -> Command:
    """Return the command, or raise BadInput if it could never be carried out in these panes."""
    words, pane = " ".join(text.split()), None
    if found := _IN_A_PANE.fullmatch(words):
        words, pane = found[2], pane_numbered(int(found[1]), panes.setups)
    name = next((name for name in _COMMANDS if f"{words.lower()} ".startswith(f"{name} ")), None)
    if name is None:
        raise unknown("command", words, _COMMANDS)
    try:
        act, after = _COMMANDS[name](_Request(words[len(name) :].strip(), panes, pane))
        if after.yoked:
            check_yoking(after.setups)
    except BadInput as error:
        raise BadInput(f"{quote(text)}: {error}") from None
    return Command(text, pane or 0, act, after, name in _OF_AN_UPDATE)


def pane_numbered(number: int, setups: Sequence[Setup]) -> int:
    if not 1 <= number <= len(setups):
        raise BadInput(f"there is no pane {number}")
    return number - 1


# Moving through time


def _step(request: _Request) -> _Parsed:
    count = request.count("1")
    return lambda stage: _travel(stage, stage.timeline.group.step + count), request.panes


def _back(request: _Request) -> _Parsed:
    count = request.count("1")
    return lambda stage: _travel(stage, stage.timeline.group.step - count), request.panes


def _go_to_step(request: _Request) -> _Parsed:
    step = request.count()
    return lambda stage: _travel(stage, step), request.panes


def _travel(stage: Stage, step: int) -> Iterable[object]:
    """Go on past a step at which some pane diverges or settles, as long as another can move."""
    timeline, step = stage.timeline, max(0, step)
    yield from timeline.travel(step)
    while timeline.group.step < step and timeline.group.moving:
        yield from timeline.retrace(step)


def _episode(request: _Request) -> _Parsed:
    count = _count_of_episodes(request, "1")
    return lambda stage: _to_episode(stage, stage.timeline.run.episode + count), request.panes


def _go_to_episode(request: _Request) -> _Parsed:
    episode = _count_of_episodes(request)
    return lambda stage: _to_episode(stage, episode), request.panes


def _count_of_episodes(request: _Request, usual: str = "") -> int:
    if not request.setup.has_episodes:
        raise BadInput(f"no episode of {request.setup.world.name} ends")
    return request.count(usual)


def _to_episode(stage: Stage, episode: int) -> Iterable[object]:
    timeline = stage.timeline
    yield from searches.go_to_episode(timeline, episode)
    while timeline.run.episode < episode and not timeline.run.stopped and timeline.group.halt:
        yield from searches.go_to_episode(timeline, episode)  # It was another pane that stopped.
        yield None


def _until(request: _Request) -> _Parsed:
    name, _, rest = request.words.partition(" ")
    name = name.lower()
    if name not in searches.CONDITIONS:
        raise unknown("condition", name, searches.CONDITIONS)
    kind = searches.CONDITIONS[name].kind
    searches.check_any_possible(request.panes.setups, kind)
    size = _SIZE.parse("the size", rest or "0") if kind == StopOn.TD_ERROR else 0.0
    cell = state_named(request.setup.world, rest) if kind == StopOn.UPDATE else None
    if kind not in (StopOn.TD_ERROR, StopOn.UPDATE):
        request._replace(words=rest).need_no_words()

    def act(stage: Stage) -> Iterable[object]:
        state = cell(stage.timeline.frame(request.pane)) if cell else 0
        if not (yield from searches.run_until(stage.timeline, name, size, state, _a_few_strides)):
            raise BadInput("the run stopped before that happened")

    return act, request.panes


def _a_few_strides() -> Callable[[], bool]:
    answers = iter([False] * (_STRIDES_BETWEEN_LOOKS - 1))
    return lambda: next(answers, True)


def _act(request: _Request) -> _Parsed:
    need_steps(request.setup.method, "takes no actions")
    actions = [fixed_action(request.setup.world, name) for name in request.words.split()]
    if not actions:
        raise BadInput("it needs one action or more")
    if request.panes.yoked and request.pane:
        raise BadInput("of yoked panes, only the first acts")

    def act(stage: Stage) -> Iterable[object]:
        timeline = stage.timeline
        for action, next_action in zip(actions, [*actions[1:], actions[-1]], strict=True):
            if not timeline.run.offers(int(timeline.run.at["state"]), action):
                raise BadInput(f"an action is not on offer at step {timeline.group.step:,}")
            stage.restore_phases()
            timeline.steer(action, next_action, request.pane)
            yield None
        stage.restore_phases()

    return act, request.panes


# Changing the panes


def _yoke(request: _Request, yoked: bool = True) -> _Parsed:
    request.need_no_words()
    if len(request.panes.setups) == 1:
        raise BadInput("that takes two panes")

    def act(stage: Stage) -> Iterable[object]:
        old = stage.timeline
        stage.timeline = regroup(old, range(len(old.group.runs)), yoked)
        yield from stage.timeline.retrace(old.group.step)

    return act, request.panes._replace(yoked=yoked)


def _fork(request: _Request) -> _Parsed:
    request.need_no_words()
    setups = request.panes.setups
    if len(setups) == MOST_PANES:
        raise BadInput(f"there is room for {MOST_PANES} panes")

    def act(stage: Stage) -> Iterable[object]:
        stage.timeline.keep_panes([*range(len(setups)), request.pane])
        yield None

    return act, request.panes._replace(setups=[*setups, request.setup])


def _set(request: _Request) -> _Parsed:
    setups = request.panes.setups
    if "=" not in request.words:
        raise BadInput("expected SETTING=VALUE")
    _, values = METHODS.parse(f"{request.setup.method.name}:{request.words}")
    for name in values:
        if METHODS.settings[name].at_restart:
            raise BadInput(f"{name} is read at the start, so give it in the page's settings")
    panes = range(len(setups)) if request.named_pane is None else [request.pane]
    return _edit(request, panes, lambda setup: setup.with_values(values))


def _method(request: _Request) -> _Parsed:
    method, values = METHODS.parse(request.words)
    return _edit(request, [request.pane], lambda setup: setup.with_method(method, values))


def _put(request: _Request) -> _Parsed:
    thing, _, where = request.words.lower().partition(" ")
    if thing not in (*_TILES, "start"):
        raise unknown("thing to put down", thing, (*_TILES, "start"))
    world = request.setup.world
    if world.phases:
        raise BadInput(f"{world.name} has changes of its own")
    editing.rules_of(world)
    cell = editing.cell_named(world, where)
    if thing == "start":
        edited = editing.with_start(world, cell)
    else:
        edited = editing.with_tile(world, cell, _TILES[thing])
    panes = range(len(request.panes.setups))
    return _edit(request, panes, lambda setup: setup.with_edited_world(edited))


def _edit(request: _Request, panes: Sequence[int], changed: Callable[[Setup], Setup]) -> _Parsed:
    def act(stage: Stage) -> Iterable[object]:
        for pane in panes:
            stage.timeline.change(changed(stage.timeline.group.runs[pane].setup), pane)
        stage.restore_phases()
        yield None

    before = enumerate(request.panes.setups)
    after = [changed(setup) if pane in panes else setup for pane, setup in before]
    return act, request.panes._replace(setups=after)


_COMMANDS: dict[str, Callable[[_Request], _Parsed]] = {
    "step": _step,
    "back": _back,
    "episode": _episode,
    "go to step": _go_to_step,
    "go to episode": _go_to_episode,
    "until": _until,
    "act": _act,
    "yoke": _yoke,
    "unyoke": lambda request: _yoke(request, yoked=False),
    "fork": _fork,
    "set": _set,
    "method": _method,
    "put": _put,
}
_OF_AN_UPDATE = ("step", "back", "until", "act")
