"""The real command in a real pseudo-terminal, with an emulator to read its screen."""

import os
import re
import select
import signal
import sys
import time
from contextlib import suppress

import pyte
from ptyprocess import PtyProcess

# Keyboard-protocol requests and mode queries, which pyte would print.
_NOT_EMULATED = re.compile(rb"\x1b\[(?:[<>=][\d;]*[a-z]|\?\d+(?:\$p|n))")
_NOT_INHERITED = re.compile("COLUMNS|LINES|NO_COLOR|COLORTERM|TMUX|STY|LC_|TDTUI_")
QUESTION = b"\x1b[6n"
TDTUI = sys.executable, "-m", "tdtui"


class Terminal:
    def __init__(self, *arguments, size=(80, 24), env=None, command=TDTUI, answers=True):
        """If it `answers`, it says where its cursor is when asked, as nearly all terminals do."""
        inherited = {k: v for k, v in os.environ.items() if not _NOT_INHERITED.match(k)}
        self._answers, self._searched = answers, 0
        self.screen = pyte.Screen(*size)
        self.output = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self._emulated = 0
        self.started = time.monotonic()
        self.process = PtyProcess.spawn(
            [*command, *arguments],
            env=inherited | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | (env or {}),
            dimensions=size[::-1],
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.isalive():
            self.process.kill(signal.SIGKILL)
        self.process.close(force=True)

    def press(self, keys):
        self.process.write(keys.encode())

    def resize(self, columns, rows):
        self.text()
        self.screen.resize(rows, columns)
        self.process.setwinsize(rows, columns)

    def listen(self, seconds, until=None):
        """Collect output for a while, or until some bytes are in it. Return how many came."""
        deadline, first = time.monotonic() + seconds, len(self.output)
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.process.fd], [], [], left)[0]:
                try:
                    self.output += self.process.read(1 << 16)
                except EOFError:
                    break
                questions = self.output.count(QUESTION, self._searched)
                self._searched = max(0, len(self.output) - len(QUESTION) + 1)
                with suppress(OSError):
                    os.write(self.process.fd, b"\x1b[1;1R" * questions * self._answers)
                if until and until in self.output[first:]:
                    break
        return len(self.output) - first

    def text(self):
        self._stream.feed(_NOT_EMULATED.sub(b"", bytes(self.output[self._emulated :])))
        self._emulated = len(self.output)
        return "\n".join(self.screen.display)

    def wait_for(self, pattern, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := re.search(pattern, self.text())):
            assert time.monotonic() < deadline, f"no {pattern!r} in\n{self.text()}"
            self.listen(0.02)
        return found

    def settle(self):
        """Wait until nothing more comes."""
        while self.listen(0.4):
            pass
        return self.text()

    def restored(self):
        """Whether it echoes again, and every mode that was set has been unset."""
        modes = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", self.output))
        wanted = dict.fromkeys(modes, b"l") | {b"25": b"h", b"7": b"h"}  # The cursor; wrapping.
        return modes == wanted and self.process.getecho()

    def exit_status(self):
        self.listen(60)
        return self.process.wait()

    def hang_up(self):
        """Close the line, and return once the command has ended by itself."""
        self.process.fileobj.close()
        return self.process.wait()
