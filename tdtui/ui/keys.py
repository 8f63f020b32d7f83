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
    Key("b", "b", "back", "back", "Undo one step", 0),
    Key("B", "B", "back_an_episode", "episode back", "Go back to the start of an episode", 9),
    Key("g", "g", "go_to", "go to", "Go to any step or episode by number", 5),
    Key("u", "u", "run_until", "until", "Run until something happens", 2),
    Key("x", "x", "explain", "explain", "Explain the last update in full", 1),
    Key("arrows", "", "", "inspect", "Inspect a state; a click does too", 3),
    Key("j", "j", "last_change", "last change", "Jump to the update that last changed it", 9),
    Key("m", "m", "take_the_wheel", "manual", "Choose the actions by hand, or stop doing so", 4),
    Key("p", "p", "play", "play", "Play the greedy policy, without learning", 4),
    Key("esc", "escape", "leave", "leave", "Stop inspecting, steering, playing or seeking", 9),
    Key("+", "plus,equals_sign", "speed(1)", "faster", "Go faster, up to flat out", 2),
    Key("-", "minus", "speed(-1)", "slower", "Go slower, down to one step a second", 3),
    Key("a", "a", "pick_method", "method", "Swap the method, keeping Q", 1),
    Key("w", "w", "pick_world", "world", "Start in another world", 1),
    Key("tab", "tab", "select(1)", "setting", "Select the next setting", 2),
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

_ARROWS = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}


def bindings() -> list[tuple[str, str]]:
    """Return each key with its action. While steering, the digits choose actions by number."""
    arrows = [(key, f"arrow{move}") for key, move in _ARROWS.items()]
    digits = [(str((action + 1) % 10), f"act({action})") for action in range(10)]
    return [(key.keys, key.action) for key in KEYS if key.keys] + arrows + digits
