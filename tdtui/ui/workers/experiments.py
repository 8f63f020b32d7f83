"""The experiment behind the panes: it runs in the background, and starts again after an edit."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from tdtui.core.compilers import is_any_helper_compiling
from tdtui.core.compiling import ON_COMPILE
from tdtui.core.errors import BadInput
from tdtui.engine.setup import Setup
from tdtui.experiments.experiment import Design, Experiment
from tdtui.ui.workers.background import BackgroundThread, post

if TYPE_CHECKING:
    from tdtui.experiments.chart import Chart
    from tdtui.experiments.comparison import Comparison
    from tdtui.experiments.results import Results
    from tdtui.experiments.standings import Ranking
    from tdtui.experiments.verdict import Verdict

_SECONDS_TO_SETTLE = 0.15
"""Keys that nudge a setting come in runs, and only the last is worth an experiment."""
_SECONDS_BETWEEN_REPORTS = 0.3


@dataclass(frozen=True, eq=False)
class Report:
    """Results, ready to be drawn."""

    results: "Results"
    chart: "Chart"
    rankings: list["Ranking"]
    basis: str
    troubles: list[str]
    worst_trouble: str
    verdict: "Verdict"


class ExperimentRunner:
    """Runs the panes' settings from many seeds in a thread, and holds the latest report."""

    def __init__(self, design: Design, on_change: Callable[[], None]) -> None:
        self.design = design
        self.experiment: Experiment | None = None
        self.report: Report | None = None
        self.fault = ""
        """Why there is no experiment."""
        self._on_change = on_change
        self._thread = BackgroundThread("experiments")
        self._compiling = False
        self._question: object = None
        self._comparison: Comparison | None = None
        self._asked = asyncio.Event()
        self._idle = asyncio.Event()
        self._idle.set()

    def consider(self, setups: Sequence[Setup]) -> None:
        """Run these from many seeds, unless that is under way or done. With none, rest."""
        question = self.design, [(s.method, s.settings, s.world.environment) for s in setups]
        if question == self._question:
            return
        self._question = question
        self.experiment = self.report = None
        self.fault = ""
        self._cancel()
        if not setups:
            return
        try:
            self.experiment = Experiment(setups, self.design)
        except BadInput as error:
            self.fault = f"{error}."
        else:
            self._idle.clear()
            self._asked.set()

    @property
    def status(self) -> str:
        """Why there is no report."""
        if self.fault:
            return self.fault
        if self._compiling or is_any_helper_compiling():
            return "Compiling for this machine, once: a few seconds…"
        return "Working them out…"

    async def settled(self) -> None:
        await self._idle.wait()

    async def work(self) -> None:
        """Run experiments until cancelled."""
        loop = asyncio.get_running_loop()
        try:
            while await self._asked.wait():
                await asyncio.sleep(_SECONDS_TO_SETTLE)
                self._asked.clear()
                if self.experiment:
                    await self._thread.run(partial(self._run, self.experiment, loop))
                if not self._asked.is_set():
                    self._idle.set()
        finally:
            self.experiment = None
            self._cancel()

    def _run(self, experiment: Experiment, loop: asyncio.AbstractEventLoop) -> None:
        """In the thread, run an experiment and send reports on it to the event loop."""
        from tdtui.experiments.comparison import Comparison  # It imports SciPy.

        def send_report() -> None:
            post(loop, partial(self._receive, _report(comparison.results())))

        ON_COMPILE.set(lambda: post(loop, self._announce_compiling))
        comparison = self._comparison = Comparison(experiment)
        report_due = time.monotonic()
        if self.experiment is experiment:  # An edit may have come before it could be cancelled.
            for _ in comparison.progress():
                if time.monotonic() > report_due:
                    send_report()
                    report_due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        send_report()

    def _announce_compiling(self) -> None:
        self._compiling = True
        self._on_change()

    def _receive(self, report: Report) -> None:
        self._compiling = False
        if report.results.experiment is self.experiment and report.results.runs:
            self.report = report
            self._on_change()

    def _cancel(self) -> None:
        if self._comparison:
            self._comparison.call_off()


def _report(results: "Results") -> Report:
    from tdtui.experiments import standings
    from tdtui.experiments.charting import chart_of
    from tdtui.experiments.verdict import verdict_on

    return Report(
        results=results,
        chart=chart_of(results),
        rankings=standings.rankings(results, brief=True),
        basis=standings.basis(results),
        troubles=standings.troubles(results),
        worst_trouble=standings.troubles_in_brief(results),
        verdict=verdict_on(results),
    )
