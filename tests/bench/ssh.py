"""The app flat out through a real sshd and a slow line, on Linux."""

import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.bench.measuring import cpu_seconds
from tests.ssh import slow_line, ssh_command, sshd
from tests.terminal import TDTUI, Terminal

ROUND_TRIP, KEY_PRESSES = 0.05, 150
ONE = ["frozenlake8x8"]
FOUR = [*ONE, *(f"-a{name}" for name in ("sarsa", "q-learning", "expected-sarsa", "double-q"))]
LINES = [(32_000, False), (32_000, True), (8000, False)]
"""Bytes a second, and whether the app runs inside tmux."""


def drawing_seconds(folder):
    """Return the processor time of the app's main thread, which does all of the drawing."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            ours = str(folder).encode() in (process / "environ").read_bytes()
            if ours and (process / "comm").read_text().startswith("python"):
                return cpu_seconds(process / "task" / process.name / "stat")
        except OSError:
            continue
    raise LookupError("the app is not running")


def key_delays(terminal, presses):
    """Tab moves the brackets among the settings, and leaves the run flat out."""
    delays, jitter = [], random.Random(0)
    for press in range(presses):
        terminal.listen(jitter.uniform(0.05, 0.15))
        pressed, first = time.monotonic(), len(terminal.output)
        terminal.press("\x1b[Z" if press % 2 else "\t")
        while not re.search(rb"size:" if press % 2 else rb"Discount", terminal.output[first:]):
            terminal.listen(0.002)
            assert time.monotonic() < pressed + 20
        delays.append(1000 * (time.monotonic() - pressed - ROUND_TRIP))
    return delays


def measure(folder, port, rate, tmux, arguments, size):
    before = ["tmux", "-u", "-S", f"{folder}/tmux", "-f", "/dev/null", "new"] * tmux
    with slow_line(port, rate, ROUND_TRIP) as slow:
        start = ["sh", "-c", 'echo BEGUN; exec "$@"', "sh", *before]
        command = ssh_command(folder, slow, *arguments, "--speed", "max", before=start)
        with Terminal(command=command, size=size) as terminal:
            terminal.listen(30, until=b"BEGUN")
            began = time.monotonic()
            terminal.listen(30, until=b"help")
            first_screen = time.monotonic() - began
            terminal.listen(6)
            busy, sent = drawing_seconds(folder), terminal.listen(5) / 5000
            busy = (drawing_seconds(folder) - busy) / 5
            delays = key_delays(terminal, KEY_PRESSES if rate > 8000 else KEY_PRESSES // 4)
            terminal.press(" ")
            terminal.listen(2 if rate > 8000 else 6)
            terminal.settle()
            paused = terminal.listen(3)
            terminal.press("q")
            terminal.exit_status()
    print(
        f"{rate // 1000:>3} kB/s {'in tmux' * tmux:<7} {'{}×{}'.format(*size):>6}, "
        f"{max(1, len(arguments) - 1)} pane: first screen {first_screen:.2f} s, keys "
        f"{np.percentile(delays, 50):.0f} ms (p99 {np.percentile(delays, 99):.0f}) past the round "
        f"trip, {sent:.0f} kB/s, drawing {busy:.0%} of a core, paused {paused} B",
        flush=True,
    )


def main():
    with tempfile.TemporaryDirectory() as name, sshd(folder := Path(name)) as port:
        for method in FOUR[1:]:  # This fills numba's cache.
            for command in ("train", "compare"):
                arguments = [command, *ONE, method, "--steps", "9"]
                subprocess.run([*TDTUI, *arguments], capture_output=True, check=True)
        for rate, tmux in LINES:
            measure(folder, port, rate, tmux, ONE, (80, 24))
            measure(folder, port, rate, tmux, FOUR, (160, 48))
