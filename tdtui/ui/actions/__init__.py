"""All that the user can do, a file for each concept.

An action is a function of the `Context`, declared together with its keys. Other code can call it
as the keys do, directly or by its name through `Context.perform`.
"""

from tdtui.ui.actions import changing, comparing, editing, files, general, lessons, looking, running
from tdtui.ui.keymap import Keymap

# The footer, the help and the palette list the keys in this order.
KEYMAP = Keymap(
    running.GROUP,
    looking.GROUP,
    changing.GROUP,
    editing.GROUP,
    comparing.GROUP,
    lessons.GROUP,
    files.GROUP,
    general.GROUP,
)
