"""Whole processes: how soon each command is done, and what ten times the job costs."""

import statistics
import sys
import tempfile
from pathlib import Path

from tests.bench.measuring import heading, row, whole_process

PYTHON = sys.executable, "-c"


def main():
    heading("whole process, warm", ["seconds", "MB"])
    for line in ("--help", "list", "solve cliff", "train cliff --steps 1000"):
        row(
            f"tdtui {line}",
            map(
                statistics.median,
                zip(*(whole_process(*line.split()) for _ in range(5)), strict=True),
            ),
            2,
        )
    row(
        "tdtui.train from Python",
        whole_process("import tdtui; tdtui.train(steps=9)", command=PYTHON),
        2,
    )
    with tempfile.TemporaryDirectory() as folder:
        log, saved = Path(folder, "log.csv"), Path(folder, "run")
        jobs = {
            "train taxi --steps {}": (10**8, 10**9),
            "compare cliff --runs {}": (10_000, 100_000),
            "compare cliff --runs 100 --episodes {}": (50_000, 500_000),
            "train random:{} --slip 0.2 --steps 1e6 --json": (162, 512),
            "solve random:{} --slip 0.2 --json": (162, 512),
            f"train random:{{}} --steps 1e6 --save {saved} --overwrite": (162, 512),
            f"train taxi --steps {{}} --log {log}{{}}": (100_000, 1_000_000),
            f"check {log}{{}} -a q-learning": (100_000, 1_000_000),
        }
        heading("a job, and ten times that job", ["seconds", "MB", "seconds", "MB"])
        for line, (small, large) in jobs.items():
            _, *costs = (whole_process(*line.format(n, n).split()) for n in (small, small, large))
            row(line.replace(f"{folder}/", "")[:42], [*costs[0], *costs[1]], 1)
