"""Setting a page's scene. It starts from step 0 each time, so nothing a student did can linger."""

from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.course.commands import MOST_STEPS, Command, Stage
from tdtui.course.lesson import Page
from tdtui.course.placeholders import Source
from tdtui.course.quantities import Pane, Value
from tdtui.experiments.experiment import Experiment
from tdtui.experiments.study import new_study
from tdtui.timeline.timeline import Timeline

if TYPE_CHECKING:
    from tdtui.experiments.results import Results


class Scene(NamedTuple):
    """A page's runs, and what has been read from them."""

    timeline: Timeline
    selected: int | None
    values: dict[str, Value]
    """Those of the placeholders that are not about the many seeds."""


def set_scene(page: Page) -> Generator[float, None, Scene]:
    """Yield the share that is done every few milliseconds, or raise BadInput."""
    script = page.script
    assert script, "notes have no scene"
    stage = Stage(new_study(script.first_setups).timeline, script.first_setups[0].world.phases)
    try:
        for done, command in enumerate(script.commands):
            for _ in _carried_out(command, stage):
                yield done / len(script.commands)
        timeline = stage.timeline
        timeline.focus = page.look.pane or 0
        values = _read(page, Source.NOW, timeline)
        if page.placeholders_of(Source.NEXT_STEP):
            values |= _read_one_step_on(page, timeline)
        selected = page.look.select(timeline.frame(timeline.focus)) if page.look.select else None
    except (BadInput, GeneratorExit):
        stage.timeline.close()
        raise
    timeline.group.halt = None  # The page says what there is to say about that.
    return Scene(timeline, selected, values)


def scores_for(page: Page, results: "Results") -> dict[str, Value]:
    """Return the values of the placeholders that are about the many seeds."""
    return {text: each.read(results) for text, each in page.placeholders_of(Source.SEEDS).items()}


def question_of(experiment: Experiment) -> tuple[object, ...]:
    """Return what tells a page's experiment from another in the same world."""
    arms = tuple((arm.setup.method.name, arm.setup.settings) for arm in experiment.arms)
    return experiment.world.name, arms, experiment.unit, experiment.length, experiment.metric


def _carried_out(command: Command, stage: Stage) -> Iterator[None]:
    stage.timeline.focus = command.pane
    last = stage.timeline.group.step + MOST_STEPS
    try:
        for _ in command.act(stage):
            if stage.timeline.group.step > last:
                raise BadInput(f"that did not come about in {MOST_STEPS:,} steps")
            yield
    except BadInput as error:
        raise BadInput(f"{quote(command.text)}: {error}") from None


def _read_one_step_on(page: Page, timeline: Timeline) -> dict[str, Value]:
    now = timeline.group.step
    _exhaust(timeline.travel(now + 1))
    values = _read(page, Source.NEXT_STEP, timeline)
    _exhaust(timeline.travel(now))
    return values


def _exhaust(journey: Iterable[object]) -> None:
    for _ in journey:
        pass


def _read(page: Page, source: Source, timeline: Timeline) -> dict[str, Value]:
    panes = [Pane(timeline.frame(pane)) for pane in range(len(timeline.group.runs))]
    values = {}
    for text, placeholder in page.placeholders_of(source).items():
        try:
            with np.errstate(all="ignore"):  # Values that have diverged are read too.
                values[text] = placeholder.read(panes[placeholder.pane])
        except BadInput as error:
            raise BadInput(f"{quote(f'{{{text}}}')}: {error}") from None
    return values
