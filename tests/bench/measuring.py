"""What the benchmarks share."""

import os
import re
import subprocess
import time
from pathlib import Path

from tests.terminal import TDTUI

WORLDS = {"frozenlake8x8": "FrozenLake8x8-v1", "cliff": "CliffWalking-v1", "taxi": "Taxi-v4"}


def heading(title, columns):
    print(f"\n{title:<42}", *(f"{column:>14}" for column in columns))


def row(name, values, digits=0):
    print(f"{name:<42}", *(f"{value:>14.{digits}f}" for value in values), flush=True)


def whole_process(*arguments, command=TDTUI):
    """Return a command's seconds, and the most megabytes that it held."""
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen([*command, *map(str, arguments)], stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def cpu_seconds(stat):
    fields = Path(stat).read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def megabytes(terminal):
    status = Path(f"/proc/{terminal.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1000
