"""The app's life as a process: however it ends, the run is kept and the terminal restored."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from tdtui.core.loops import compiling_in_background
from tdtui.ui.start import Start
from tdtui.ui.terminal.requirements import check_terminal

if TYPE_CHECKING:
    from tdtui.ui.app import TrainerApp

_SWITCH_SECONDS = 0.0005
_M_MMAP_THRESHOLD = -3
_SECONDS_TO_RESTORE = 4


def run_app(start: Start) -> int:
    """Show the trainer until the user quits, and return the exit status."""
    check_terminal()
    # Textual makes each repaint wait for its next tick, 60 a second. Frames here pace themselves.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    from tdtui.ui.app import TrainerApp

    # The trainer's thread needs the interpreter for a moment between chunks, and the screen needs
    # it while a loop runs as Python. Python's usual 5 ms would make each wait long for the other.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # glibc would keep the room of every large table that a thread has freed: 50 MB on a large map.
    with suppress(AttributeError, TypeError):
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**20)
    no_colour = os.environ.pop("NO_COLOR", None)  # `start.look` has heard; Textual must not.
    app = TrainerApp(start)
    if no_colour is not None:
        os.environ["NO_COLOR"] = no_colour
    with compiling_in_background(), _ending_on_signals(app) as signalled:
        app.run()
        if hasattr(app, "context"):
            farewell = app.context.autosaver.finish(by_choice=not (signalled or app.return_code))
            if farewell:
                with suppress(OSError):
                    print(farewell, file=sys.stderr, flush=True)
    if signalled:
        return 128 + signalled[0]
    return app.return_code or 0


@contextmanager
def _ending_on_signals(app: "TrainerApp") -> Iterator[list[int]]:
    """End the app on a signal. The list that this yields then holds the signal's number."""
    signalled: list[int] = []
    ended = threading.Event()

    def end(number: int) -> None:
        """This has a thread of its own, for with no terminal the app may never come to an end."""
        try:
            if number != signal.SIGHUP and app.exit_from_any_thread():
                ended.wait(_SECONDS_TO_RESTORE)
            if not ended.is_set():
                app.context.autosaver.finish(by_choice=False)
        finally:
            if number == signal.SIGHUP or not ended.is_set():
                os._exit(128 + number)

    def handle(number: int, frame: object) -> None:
        if not signalled:
            signalled.append(number)
            threading.Thread(target=end, args=[number], daemon=True).start()

    endings = signal.SIGHUP, signal.SIGTERM, signal.SIGINT
    taken_by_textual = signal.SIGTSTP, signal.SIGCONT
    usual = {number: signal.signal(number, handle) for number in endings}
    usual |= {number: signal.getsignal(number) for number in taken_by_textual}
    try:
        yield signalled
    finally:
        ended.set()
        for number, handler in usual.items():
            signal.signal(number, handler)
