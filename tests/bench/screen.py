"""The live trainer in a real pseudo-terminal, on Linux: python -m tests.bench.screen"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.bench.engine import random_map
from tests.terminal import Terminal

KEY_PRESSES = 200


def start_up(env=None):
    with Terminal(env=env) as terminal:
        terminal.listen(30, until=b"RUNNING")
        first_frame = time.monotonic() - terminal.started
        terminal.listen(30, until=b"target")
        return first_frame, time.monotonic() - terminal.started


def steps_a_second(terminal):
    """Let a paused run go for five seconds. Return its steps, their rate and the bytes sent."""
    began = time.monotonic()
    terminal.press(" ")
    sent = terminal.listen(5)
    terminal.press(" ")
    seconds = time.monotonic() - began
    terminal.listen(1)
    steps = int(terminal.wait_for(r"step ([\d,]+)")[1].replace(",", ""))
    return steps, steps / seconds, sent


def cpu_seconds(terminal):
    fields = Path(f"/proc/{terminal.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def megabytes(terminal):
    status = Path(f"/proc/{terminal.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1000


def headless_speed(world, steps):
    command = [sys.executable, "-m", "tdtui", "train", world, "--json", "--steps", str(steps)]
    return steps / json.loads(subprocess.check_output(command))["seconds"]


def flat_out(world, size):
    headless_speed(world, 1)  # This fills numba's cache.
    with Terminal(world, "--paused", "--speed", "max", size=size) as terminal:
        terminal.wait_for("best")
        steps, rate, sent = steps_a_second(terminal)
        terminal.press(" ")
        delays, jitter = [], random.Random(0)
        for press in range(KEY_PRESSES):
            terminal.listen(jitter.uniform(0.02, 0.12))
            pressed = time.monotonic()
            terminal.press(" ")
            terminal.listen(5, until=b"RUNNING" if press % 2 else b"PAUSED")
            delays.append(1000 * (time.monotonic() - pressed))
        terminal.press(" ")
        terminal.listen(3)
        busy, paused_bytes = cpu_seconds(terminal), terminal.listen(3)
        busy, memory = (cpu_seconds(terminal) - busy) / 3, megabytes(terminal)
    share = rate / headless_speed(world, steps)
    print(
        f"{Path(world).stem:<14}{'{}×{}'.format(*size):>7}: {share:.2f} of headless, "
        f"keys {np.percentile(delays, 50):.0f} ms (p99 {np.percentile(delays, 99):.0f}), "
        f"{sent / 5000:.0f} kB/s, {memory:.0f} MB; paused {paused_bytes} B, {busy:.1%} of a core",
        flush=True,
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        cold, *warm = (start_up({"NUMBA_CACHE_DIR": folder}) for _ in range(6))
        print("first launch: first frame {:.2f} s, first update {:.2f} s".format(*cold))
        medians = map(statistics.median, zip(*warm, strict=True))
        print("later:        first frame {:.2f} s, first update {:.2f} s".format(*medians))
        for world in ("frozenlake8x8", "cliff", random_map(folder, 256, "#", 0.15)):
            for size in ((80, 24), (160, 48)):
                flat_out(world, size)


if __name__ == "__main__":
    main()
