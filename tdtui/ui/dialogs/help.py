"""The help screen: the keys, how to read each panel, and the settings."""

from collections.abc import Iterable
from typing import ClassVar

from rich.table import Table
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static
from typing_extensions import override

from tdtui.course.lesson import Bookmark
from tdtui.engine.setup import Setup
from tdtui.ui.dialogs.dialog import Dialog
from tdtui.ui.keymap import Keymap
from tdtui.ui.presentation import setting_named

_PANELS = {
    "Map": "States are named row,column. @ is the agent. The line is the route that the greedy "
    "policy takes from the start; where moves can slip, it is the likeliest way to finish. It ends "
    "in ↺ if it goes round in a loop, and in ✕ if it falls.",
    "Heatmap": "A cell's colour is the value of its best action, as the legend says. Grey cells "
    "have learnt nothing yet. The arrow is the greedy action, and + is a tie. Large cells have a "
    "number for each action, on the side that it moves to: · was never tried, and ≈0 is too small "
    "to show. ≤ and ≥ in the legend say that a few values lie beyond the scale.",
    "Marks": "Pink is the value just written, and pale blue what its target read. A deeper pink is "
    "a trace, or a numbered step of a longer backup. Grey steps come after a cut.",
    "World": "Arrows are the agent's latest moves. An orange one was a slip: the agent chose one "
    "way and went another.",
    "Views": "v goes through V, the size of the error, the states whose greedy action is wrong, "
    "the exact values and the visits. All are held against what this method aims at. The typical "
    "error is the root mean square.",
    "Traces": "The earlier pairs that share in this update. Each moves by its trace z times as "
    "much as a pair with no trace would.",
    "Update": "The target is a better guess at Q(S,A), and δ is the TD error: how far off the "
    "old value was. Q(S,A) moves a share α of the way. x defines every symbol.",
    "Backup": "What the update rests on, from the updated pair down. ○ is a state, ● an action.",
    "Inspector": "One state's values beside the exact ones. Their history is sampled ever more "
    "rarely as the run grows, and chance is the probability of taking each action.",
    "Return": "The sum of an episode's rewards, smoothed, over the whole run. Beside it is the "
    "exact value of the greedy policy and the best possible. The dotted line is the most that an "
    "agent which explores this much can expect. Pink marks an edit.",
    "Panes": "Runs from one seed, in lock step and on one colour scale. Each has its own count of "
    "episodes, and its route has the colour of its curve.",
    "Seeds": "Each pane's present settings, run afresh from many seeds. A line is their mean and "
    "its shading the 95% interval, often thinner than the line. No run is left out of a mean.",
}


class Help(Dialog):
    """One scrolling page of help, below the page of any lesson."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "close", priority=True)]
    DEFAULT_CSS = """
    Help > VerticalScroll.box { width: 100; scrollbar-size-vertical: 1; }
    Help .heading { color: $primary; text-style: bold; }
    Help .section { margin-bottom: 1; }
    """

    def __init__(self, keymap: Keymap, setup: Setup, bookmark: Bookmark | None) -> None:
        super().__init__()
        self._keymap = keymap
        self._setup = setup
        self._bookmark = bookmark

    @override
    def compose(self) -> ComposeResult:
        method = self._setup.method
        settings = [setting_named(name, [self._setup]) for name in self._setup.in_use]
        sections = {
            heading: [(key.shown, key.help) for key in keys]
            for heading, keys in self._keymap.by_heading.items()
        }
        sections |= {
            "Reading the screen": list(_PANELS.items()),
            "This method": [(method.title, f"{method.summary} ({method.source}).")],
            "Its settings": [(setting.symbol, setting.help) for setting in settings],
        }
        with VerticalScroll(classes="box") as box:
            box.border_title, box.border_subtitle = "Help", "↓ ↑ scroll · esc close"
            if self._bookmark:
                yield Static(self._bookmark.lesson.title, classes="heading", markup=False)
                yield Static(
                    "\n\n".join(self._bookmark.paragraphs), classes="section", markup=False
                )
            for heading, rows in sections.items():
                yield Static(heading, classes="heading")
                yield Static(_two_columns(rows), classes="section")


def _two_columns(rows: Iterable[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", min_width=9, no_wrap=True)
    table.add_column()
    for row in rows:
        table.add_row(*row)
    return table
