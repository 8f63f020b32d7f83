"""What the user has chosen to look at, and the part of it that goes into a saved file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from tdtui.course.lesson import Bookmark, Whereabouts
from tdtui.experiments.experiment import Design
from tdtui.timeline.frames import Frame
from tdtui.ui.panels.explanation_beside import ExplanationBeside
from tdtui.ui.panels.heatmap import Heatmap
from tdtui.ui.presentation import changeable_in, settings_in_use
from tdtui.ui.workers.pace import FLAT_OUT, Pace
from tdtui.ui.workers.trainer import Trainer

_SAVED_FLAT_OUT = 1e12
"""A saved speed of this or more is flat out, for JSON has no infinity."""


class _SavedView(msgspec.Struct):
    """The `view` of a saved study. The names of its fields are part of the format."""

    view: str = ""
    zoom: Annotated[int, msgspec.Meta(ge=0, le=9)] = 0
    cursor: Annotated[int, msgspec.Meta(ge=0)] | None = None
    differences: bool = False
    all_panes: bool = True
    speed: Annotated[float, msgspec.Meta(ge=0.01)] | None = None


@dataclass
class ViewState:
    """All that the picture depends on besides the runs. Actions set it; the painter reads it."""

    selected_setting: str
    bookmark: Bookmark | None = None
    """The lesson that is open, and its page."""
    awaited_page: int | None = None
    """The index of the page whose scene is being set."""
    heatmap: Heatmap = field(default_factory=Heatmap)
    cursor: int | None = None
    """The state that is being inspected."""
    all_panes: bool = True
    """Whether the keys change a setting in every pane, or in the trainer's focus alone."""
    differences: bool = False
    """Whether the other panes show how they differ from the focused one."""
    explanation: ExplanationBeside | None = None
    """It is open while this is set, and shown while the screen is wide."""
    steering: bool = False
    playback: list[Frame] = field(default_factory=list)
    """Shown in place of the runs while the greedy policy plays."""
    plays: int = 0
    """How often the greedy policy has played. It seeds the next play."""
    message: str = ""
    message_is_trouble: bool = False

    def frames(self, trainer: Trainer) -> list[Frame]:
        """Return the frames to show, one for each pane."""
        return self.playback or trainer.frames

    def focused_pane(self, trainer: Trainer) -> int:
        """Return the trainer's focus, unless that pane has yet to appear."""
        return min(trainer.focus, len(self.frames(trainer)) - 1)

    def frame(self, trainer: Trainer) -> Frame:
        """Return the frame that the focused pane shows."""
        return self.frames(trainer)[self.focused_pane(trainer)]

    @property
    def is_in_a_scene(self) -> bool:
        """Whether the runs are as a lesson's page has set them."""
        bookmark = self.bookmark
        return bool(
            bookmark and bookmark.page.script and bookmark.whereabouts is not Whereabouts.AWAY
        )

    def side_by_side(self, trainer: Trainer, design: Design) -> bool:
        """Say whether the screen shows panes above the many seeds, and not one run in full."""
        for_the_page = self.bookmark is not None and self.bookmark.page.look.shows_seeds
        return len(self.frames(trainer)) > 1 or for_the_page or bool(design.sweep)

    def panes_by_setting(self, trainer: Trainer) -> dict[str, list[int]]:
        """Return the settings that can be changed, each with the panes that a change reaches."""
        panes = [trainer.focus]
        if self.all_panes:
            panes += [pane for pane in range(len(trainer.setups)) if pane != trainer.focus]
        return {
            name: [pane for pane in panes if name in changeable_in(trainer.setups[pane])]
            for name in settings_in_use([trainer.setups[pane] for pane in panes])
        }

    def saved(self, pace: Pace) -> dict[str, Any]:
        """Return the `view` to save with a study."""
        saved = _SavedView(
            view=self.heatmap.view,
            zoom=self.heatmap.zoom,
            cursor=self.cursor,
            differences=self.differences,
            all_panes=self.all_panes,
            speed=None if pace.chosen is None else min(pace.chosen, _SAVED_FLAT_OUT),
        )
        return msgspec.structs.asdict(saved)

    def restore(self, view: Mapping[str, Any], pace: Pace) -> None:
        """Set the screen and the pace as a study's `view` says, or afresh if that is unsound."""
        try:
            saved = msgspec.convert(view, _SavedView)
        except msgspec.ValidationError:
            saved = _SavedView()
        self.heatmap = Heatmap(saved.view, saved.zoom)
        self.cursor = saved.cursor
        self.differences = saved.differences
        self.all_panes = saved.all_panes
        if saved.speed:
            pace.chosen = FLAT_OUT if saved.speed >= _SAVED_FLAT_OUT else saved.speed
