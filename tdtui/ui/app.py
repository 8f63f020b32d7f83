"""The Textual application."""

import ctypes
import sys
from contextlib import suppress
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.theme import Theme

from tdtui.experiments.study import Study
from tdtui.ui.dashboard import Dashboard

# The dialogs' colours: those of `palette`, as Textual wants them.
_THEME = Theme(
    "tdtui",
    primary="#87d7d7",
    warning="#ffaf5f",
    foreground="#dadada",
    background="#121212",
    surface="#262626",
    panel="#444444",
    variables={"scrollbar": "#87d7d7", "scrollbar-background": "#444444"},
)
_SWITCH_SECONDS = 0.0005
_M_MMAP_THRESHOLD = -3


class TrainerApp(App[None]):
    TITLE = "tdtui"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, study: Study, paused: bool = False, speed: float | None = None) -> None:
        super().__init__()
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.animation_level = "none"
        self._start = study, paused, speed

    def get_default_screen(self) -> Dashboard:
        self.dashboard = Dashboard(*self._start)
        return self.dashboard


def run_app(study: Study, paused: bool, speed: float | None) -> int:
    """Show the trainer until the user quits, and return the exit status."""
    # The trainer's thread needs the interpreter for a moment between chunks, and the screen needs
    # it while numba compiles. Python's usual 5 ms would make each wait long for the other.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc would keep the room of every large table that a thread has freed: 50 MB on a large map.
    with suppress(AttributeError, TypeError):
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**20)
    app = TrainerApp(study, paused, speed)
    app.run()
    return app.return_code or 0
