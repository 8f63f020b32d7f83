"""What a new user waits for: each figure is taken with nothing in the cache, and then again."""

import os
import statistics
import tempfile
import time
from functools import partial
from unittest import mock

from tests.bench.measuring import heading, row, whole_process
from tests.bench.screen import SCREENS, delays
from tests.terminal import Terminal

# For each: the arguments, the keys that lead up to it, its last key, and what shows the answer.
ANSWERS = {
    "the first step": (["cliff", "--paused"], "", "s", r"step 1 "),
    "a swap while learning": (["cliff"], "aretrace", "\r", "· Retrace"),
    "a step after a swap": (["cliff", "--paused"], "aretrace\r", "s", r"step 1 "),
    "the end of an episode": (["frozenlake", "--paused"], "", "e", r"episode 1 "),
    "a run until a fall": (["cliff", "--paused"], "ufall", "\r", r"step [1-9]"),
    "a move by hand": (["cliff", "--paused"], "m", "\x1b[A", r"step 1 "),
}


def seconds_until(pattern, *arguments):
    with Terminal(*arguments, size=(120, 36)) as terminal:
        terminal.wait_for(pattern)
        return time.monotonic() - terminal.started


def seconds_of(line):
    return whole_process(*line.split())[0]


def answer(arguments, before, key, shown):
    with Terminal(*arguments) as terminal:
        terminal.wait_for("greedy policy")
        terminal.press(before)
        terminal.listen(0.5)
        terminal.text()
        pressed = time.monotonic()
        terminal.press(key)
        terminal.wait_for(shown)  # It looks every 20 ms.
        return 1000 * (time.monotonic() - pressed)


def slowest_key_while_compiling():
    with Terminal("cliff", "--speed", "max") as terminal:
        terminal.wait_for("RUNNING")
        return max(delays(terminal, SCREENS["main"][1], 40))


def empty_then_full(measure, repeats=3):
    def pair():
        with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ):
            os.environ["NUMBA_CACHE_DIR"] = cache
            return measure(), measure()

    return map(statistics.median, zip(*(pair() for _ in range(repeats)), strict=True))


def main():
    seconds = {
        "learning is visible": partial(seconds_until, "target ="),
        "full speed": partial(seconds_until, r"step \d+,\d+,", "cliff", "--speed", "max"),
        "the cliff lesson's first curves": partial(
            seconds_until, r"\d+ of [\d,]+ runs|95% bands", "lesson", "cliff", "--page", "3"
        ),
        "train cliff --steps 1000": partial(seconds_of, "train cliff --steps 1000"),
        "train cliff --steps 1e6": partial(seconds_of, "train cliff --steps 1e6"),
        "the cliff comparison": partial(seconds_of, "compare cliff -a sarsa -a q-learning"),
    }
    heading("seconds from launch", ["empty cache", "next launch"])
    for name, measure in seconds.items():
        row(name, empty_then_full(measure), 2)
    heading("milliseconds from a key", ["empty cache", "next launch"])
    for name, case in ANSWERS.items():
        row(name, empty_then_full(partial(answer, *case)))
    row("the slowest key, flat out from launch", empty_then_full(slowest_key_while_compiling))
