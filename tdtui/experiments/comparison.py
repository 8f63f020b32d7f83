"""An experiment under way, on all cores.

Nothing in the results depends on the clock or on the number of threads: blocks are sized by the
steps that the first run took, and added up in the order of their seeds.
"""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice

import numpy as np

from tdtui.core.loops import all_cores, compile_together
from tdtui.experiments.blocks import Runner
from tdtui.experiments.experiment import Experiment
from tdtui.experiments.results import Results, result_of
from tdtui.experiments.tally import Tally, add_block

_USUAL_RUNS = (1000, 500, 200, 100, 50, 20, 10)
_QUICK_WORK = 1.2e9
"""About so many one-step updates take five seconds on two cores."""
_WORK_OF_A_BLOCK = 2e6
_WORK_OF_A_START = 500
_BLOCKS_AHEAD = 8
_SECONDS_BETWEEN_LOOKS = 0.05

Block = tuple[int, int, int]
"""An arm, its first run, and the number of runs."""


class Comparison:
    """An experiment under way: it hands blocks of seeds to threads, and adds up their tallies."""

    def __init__(self, experiment: Experiment, jobs: int | None = None) -> None:
        self.experiment = experiment
        self._workload = experiment.world.environment.workload
        self._cores = jobs or all_cores()
        self._jobs = self._workload.most_threads or self._cores
        self.runs = experiment.design.runs or _USUAL_RUNS[0]
        """How many each arm is to have. If none was asked for, the first runs settle it."""
        self.seconds = 0.0
        """The time spent on the runs, without solving or compiling."""
        self._runners: list[Runner] = []
        self._tallies: list[Tally] = []
        self._done = [0] * len(experiment.arms)
        self._called_off = np.zeros(1, np.int64)
        self._lock = threading.Lock()

    def call_off(self) -> None:
        """Make `progress` end at once, from any thread. What is finished is kept."""
        self._called_off[0] = 1

    def prepare(self) -> None:
        """Solve for the exact answers, and compile the loops that have enough to do."""
        for arm in self.experiment.arms[len(self._runners) :]:
            if not self._called_off[0]:
                runner = Runner(self.experiment, arm)
                with self._lock:
                    self._runners.append(runner)
                    self._tallies.append(runner.new_tally(self.runs))
        if not self._called_off[0]:
            loops = [each.loop for each in self._runners if each.is_worth_compiling(self.runs)]
            compile_together(loops, self._cores)

    def progress(self) -> Iterator[float]:
        """Do the runs, yielding now and then the share that is done."""
        self.prepare()
        began = time.perf_counter()
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                for blocks in (self._first_runs, self._the_rest):
                    for _ in self._work_through(pool, blocks()):
                        self.seconds = time.perf_counter() - began
                        yield sum(self._done) / (self.runs * len(self._done))
            finally:
                self.call_off()

    def results(self) -> Results:
        """Return a copy of what is known so far."""
        with self._lock:
            arms = zip(self.experiment.arms, self._runners, self._tallies, self._done, strict=False)
            known = [
                result_of(self.experiment, arm, runner.aim, tally, done)
                for arm, runner, tally, done in arms
                if done
            ]
        fault = next((runner.fault for runner in self._runners if runner.fault), "")
        return Results(self.experiment, known, self.runs, self.seconds, fault)

    def _first_runs(self) -> list[Block]:
        return [(arm, 0, 1) for arm in range(len(self._done))]

    def _the_rest(self) -> Iterator[Block]:
        """Take the arms in turn, so that their bands fill in together."""
        if self._called_off[0]:
            return
        setups = [arm.setup for arm in self.experiment.arms]
        efforts = [s.method.effort(s.settings) + self._workload.effort for s in setups]
        work = [
            _WORK_OF_A_START + tally.steps @ [effort, 0.5]
            for effort, tally in zip(efforts, self._tallies, strict=True)
        ]
        if self.experiment.design.runs is None:
            self.runs = next((n for n in _USUAL_RUNS if n * sum(work) <= _QUICK_WORK), 10)
        sizes = [max(1, min(int(_WORK_OF_A_BLOCK / each), self.runs // 8)) for each in work]
        for arm, setup in enumerate(setups):
            # The runs of a block share their first memory.
            most = 1 if setup.method.seeded else self._workload.most_runs_in_a_block
            sizes[arm] = min(sizes[arm], most or self.runs)
        given = np.ones(len(setups), int)
        while (first := int(given[arm := int(given.argmin())])) < self.runs:
            given[arm] += (count := min(sizes[arm], self.runs - first))
            yield arm, first, count

    def _work_through(self, pool: ThreadPoolExecutor, blocks: Iterable[Block]) -> Iterator[None]:
        waiting = iter(blocks)
        running = deque[tuple[int, int, Future[Tally | None]]]()
        while not self._called_off[0]:
            for arm, first, count in islice(waiting, _BLOCKS_AHEAD * self._jobs - len(running)):
                future = pool.submit(self._runners[arm].run, first, count, self._called_off)
                running.append((arm, first, future))
            if not running:
                return
            # Waiting for half of them wakes this thread less often than waiting for each.
            wait([running[(len(running) - 1) // 2][2]], _SECONDS_BETWEEN_LOOKS)
            wait([running[0][2]], _SECONDS_BETWEEN_LOOKS)
            while running and running[0][2].done() and (block := running[0][2].result()):
                arm, first, _ = running.popleft()
                with self._lock:
                    add_block(self._tallies[arm], block, first)
                    self._done[arm] += len(block.fates)
            yield
