"""All that the app opens on: panes with their past, the experiment below them, and any lesson."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from tdtui.engine.group import new_group
from tdtui.engine.setup import Setup
from tdtui.experiments.experiment import Design
from tdtui.methods.registry import METHODS, Registry
from tdtui.timeline.edits import edits_for_phases
from tdtui.timeline.timeline import Timeline

if TYPE_CHECKING:
    from tdtui.course.lesson import Bookmark


@dataclass(frozen=True)
class Study:
    """The panes with their past, and all that goes with them."""

    timeline: Timeline
    design: Design = field(default_factory=Design)
    bookmark: "Bookmark | None" = None
    """The lesson that is open, and its page."""
    opening_step: int = 0
    """Where the timeline is to go before the user takes over."""
    view: Mapping[str, Any] = field(default_factory=dict)
    """How the screen was set. It may come from a file, and hold anything."""
    missing: str = ""
    """If it needs code of the user's that was not given, what to tell them."""
    methods: Registry = field(default_factory=lambda: METHODS)
    """Those that can be named, with any rules that the user has given."""


def new_study(setups: Sequence[Setup], design: Design | None = None, yoked: bool = False) -> Study:
    """The panes get any phases of their world as edits, and the experiment gets the world whole."""
    panes, design = [setup.phase_by_phase() for setup in setups], design or Design()
    if setups[0].world.phases:
        design = replace(design, world=setups[0].world)
    group = new_group([phases[0] for phases in panes], yoked)
    return Study(Timeline(group, edits_for_phases(panes)), design)
