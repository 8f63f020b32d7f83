"""Every key, declared once. Bindings, footer, help and command palette all come from here."""

from typing import NamedTuple


class Key(NamedTuple):
    shown: str
    keys: str
    """Textual's names for the keys."""
    action: str
    label: str
    help: str
    rank: int
    """Where the footer has no room for all, the lowest ranks stay."""


# fmt: off
KEYS = (
    Key("space", "space", "toggle_pause", "pause", "Pause or run", 0),
    Key("s", "s", "step", "step", "Take one step", 0),
    Key("e", "e", "finish_episode", "episode", "Go to the end of the episode, or sweep", 2),
    Key("+", "plus,equals_sign", "speed(1)", "faster", "Go faster, up to flat out", 1),
    Key("-", "minus", "speed(-1)", "slower", "Go slower, down to one step a second", 3),
    Key("a", "a", "pick_method", "method", "Swap the method, keeping Q", 1),
    Key("w", "w", "pick_world", "world", "Start in another world", 1),
    Key("tab", "tab", "select(1)", "setting", "Select the next setting", 1),
    Key("shift+tab", "shift+tab", "select(-1)", "previous", "Select the previous setting", 9),
    Key("[", "left_square_bracket", "nudge(-1)", "lower", "Lower the selected setting", 4),
    Key("]", "right_square_bracket", "nudge(1)", "raise", "Raise the selected setting", 4),
    Key("enter", "enter", "type_setting", "type", "Type a value or a schedule for it", 5),
    Key("v", "v", "next_view", "view", "Next heatmap: Q, V, error, wrong, exact, visits", 2),
    Key("z", "z", "zoom", "zoom", "Zoom the heatmap in, and out again", 3),
    Key("r", "r", "restart", "restart", "Restart with these settings", 2),
    Key(":", "colon,ctrl+p", "palette", "commands", "Search all commands and settings", 6),
    Key("?", "question_mark", "help", "help", "Show the keys and how to read the screen", 0),
    Key("q", "q", "app.quit", "quit", "Quit (ctrl+c works everywhere)", 0),
)
# fmt: on
