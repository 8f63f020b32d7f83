"""What `compare` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tdtui.api import notebooks
from tdtui.core.errors import BadInput, unknown
from tdtui.core.types import Floats, Ints
from tdtui.experiments import exports, standings, tally
from tdtui.experiments.chart import Chart, capitalised
from tdtui.experiments.charting import chart_of
from tdtui.experiments.defaults import defaults_note
from tdtui.experiments.metrics import METRICS
from tdtui.experiments.results import Band, Result, Results
from tdtui.experiments.tally import FINAL, OVERALL
from tdtui.experiments.verdict import verdict_on
from tdtui.figures.curves import draw_on

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SPANS = {"overall": OVERALL, "final": FINAL}
_FATES = {
    tally.WHOLE: "whole",
    tally.DIVERGED: "diverged",
    tally.STUCK: "stuck",
    tally.BROKEN: "broken",
    tally.OUT_OF_RANGE: "broken",
}


@dataclass(frozen=True, eq=False)
class Entry:
    """One method, with one value of any swept setting. The dictionaries are by metric."""

    method: str
    label: str
    """Its title, with the settings that tell it from the others."""
    settings: dict[str, Any]
    runs: int
    troubles: dict[str, int]
    mean: Floats = field(repr=False)
    """The return of each episode, with `low` and `high` for its 95% interval."""
    low: Floats = field(repr=False)
    high: Floats = field(repr=False)
    curves: dict[str, Band] = field(repr=False)
    final: dict[str, Floats] = field(repr=False)
    """A number for each run."""
    overall: dict[str, Floats] = field(repr=False)
    fates: Ints = field(repr=False)

    @classmethod
    def of(cls, result: Result) -> "Entry":
        final, overall = (
            {METRICS[m].name: runs for (m, of), runs in result.scores.items() if of == span}
            for span in (FINAL, OVERALL)
        )
        return cls(
            method=result.arm.setup.method.name,
            label=result.arm.title,
            settings=exports.settings_of(result.arm.setup),
            runs=result.runs,
            troubles=result.troubles,
            **result.returns._asdict(),
            curves={METRICS[metric].name: band for metric, band in result.curves.items()},
            final=final,
            overall=overall,
            fates=result.fates,
        )


@dataclass(frozen=True, eq=False)
class Compared:
    """The scores and curves of each method, over its seeds."""

    results: list[Entry]
    seconds: float
    finished: bool
    points: Ints = field(repr=False)
    """The episodes, or steps, at which `curves` are taken."""
    details: Results = field(repr=False)
    """It holds the methods and the world themselves, and so is left out of a pickle."""

    def table(self) -> list[dict[str, Any]]:
        """Return a row for each run, as `pandas.DataFrame` takes them. All have the same keys."""
        names = dict.fromkeys(name for entry in self.results for name in entry.settings)
        names.pop("seed", None)
        scores = [_scores_of(entry) for entry in self.results]
        columns = dict.fromkeys(column for each in scores for column in each)
        rows = []
        for entry, scored in zip(self.results, scores, strict=True):
            shared: dict[str, Any] = {"method": entry.method, "label": entry.label}
            shared |= {_as_a_keyword(name): entry.settings.get(name) for name in names}
            for run, fate in enumerate(entry.fates.tolist()):
                own = {"run": run, "seed": entry.settings["seed"] + run, "fate": _FATES[fate]}
                own |= {name: scored[name][run] if name in scored else None for name in columns}
                rows.append(shared | own)
        return rows

    def plot(self, ax: "Axes | None" = None, *, score: str = "overall") -> "Axes":
        """Draw the curves with their bands, labels and legend. `score="final"` is for a sweep."""
        if score not in _SPANS:
            raise unknown("score", str(score), _SPANS)
        if score not in self._charts:
            raise BadInput("score is for a sweep; these curves show the whole of each run")
        return draw_on(ax, self._charts[score])

    @cached_property
    def verdict(self) -> str:
        """The sentence that says who is ahead."""
        return verdict_on(self.details).full

    def as_json(self) -> dict[str, Any]:
        """Return what `tdtui compare --json` prints."""
        return self._json

    def _repr_html_(self) -> str:
        return self._html

    def __getstate__(self) -> dict[str, Any]:
        derived = {name: getattr(self, name) for name in ("verdict", "_charts", "_json", "_html")}
        return vars(self) | derived | {"details": None}

    @cached_property
    def _charts(self) -> dict[str, Chart]:
        scores = _SPANS if self.details.experiment.design.sweep else ["overall"]
        return {score: chart_of(self.details, _SPANS[score]) for score in scores}

    @cached_property
    def _json(self) -> dict[str, Any]:
        return exports.as_json(self.details)

    @cached_property
    def _html(self) -> str:
        results, experiment = self.details, self.details.experiment
        rankings = standings.rankings(results)
        rows: dict[tuple[object, str], list[str]] = {}
        for column, ranking in enumerate(rankings):
            for row in ranking.rows:
                cells = rows.setdefault((row.mark, row.title), [""] * len(rankings))
                cells[column] = str(row.score)
        head = ["", *(capitalised(ranking.heading) for ranking in rankings)]
        notes = [self.verdict, *standings.troubles(results)]
        if note := defaults_note([arm.setup for arm in experiment.arms]):
            notes.append(f"{note}.")
        return (
            notebooks.paragraph(f"{experiment.world.name} · {standings.basis(results)}", bold=True)
            + notebooks.table(([title, *cells] for (_, title), cells in rows.items()), head)
            + "".join(map(notebooks.paragraph, notes))
        )


def _scores_of(entry: Entry) -> dict[str, list[float]]:
    return {
        f"{span}_{_as_a_keyword(metric)}": runs.tolist()
        for span, scores in (("overall", entry.overall), ("final", entry.final))
        for metric, runs in scores.items()
    }


def _as_a_keyword(name: str) -> str:
    return "lam" if name == "lambda" else name.replace("-", "_")
