"""What is to be compared, for how long, and by what measure."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.errors import BadInput, quote
from tdtui.core.kinds import Number
from tdtui.core.settings import Declarations, setting_named
from tdtui.core.types import Ints
from tdtui.engine.history import Measure
from tdtui.engine.setup import Setup, need_steps, titles_of
from tdtui.experiments import metrics
from tdtui.experiments.metrics import METRICS
from tdtui.methods.registry import METHODS
from tdtui.worlds.world import World

MOST_ARMS = 400
RUNS = Number(1, 1_000_000, whole=True)
EPISODES = Number(1, 1_000_000, whole=True)
STEPS = Number(1, 10**10, whole=True)
_MOST_KEPT = 5_000_000
"""Of runs, and of episodes, summed over all that is compared."""
_USUAL_STEPS = 100_000
_POINTS, _POINTS_WITH_TRIALS, _POINTS_OF_A_SWEEP = 100, 20, 5
_HORIZONS = 100, 1000

Sweep = Mapping[str, Sequence[Any]]
"""The values to try for one or two settings. The first goes along the axis of a plot."""


@dataclass(frozen=True)
class Design:
    """All of an experiment but the methods. What is None is chosen to suit them."""

    episodes: int | None = None
    steps: int | None = None
    runs: int | None = None
    metric: int | None = None
    sweep: Sweep = field(default_factory=dict)
    world: World | None = None
    """A world with phases, to be run from its first in place of the one that the panes are in."""


class Arm(NamedTuple):
    """One method with one value for every setting."""

    setup: Setup
    title: str
    line: str
    """Its title without the setting that goes along a sweep's axis."""
    family: str
    """Its title without any setting that is swept."""


class Mark(NamedTuple):
    """What tells one curve from the others."""

    colour: int
    label: str


def pane_mark(pane: int) -> Mark:
    return Mark(pane, str(pane + 1))


class Experiment:
    """Run i of every arm has the seed `seed` + i, so differences can be taken run by run."""

    def __init__(self, setups: Sequence[Setup], design: Design) -> None:
        if design.world:
            setups = [setup.with_edited_world(design.world) for setup in setups]
        if any(setup.world.endless for setup in setups):  # All have to be measured alike.
            setups = [setup.with_edited_world(setup.world.as_endless) for setup in setups]
        self.design, self.world, self._setups = design, setups[0].world, setups
        self.arms = _arms(setups, design.sweep)
        self.by_steps, self.length = _budget(self.world, setups, design)
        self.metric = self._usual_metric if design.metric is None else design.metric
        if self.metric not in self.metrics:
            if self.metric in metrics.OF_THE_TABLE and self.metric != metrics.GREEDY:
                self.world.need_a_model(METRICS[self.metric].name)
            choices = ", ".join(METRICS[metric].name for metric in self.metrics)
            raise BadInput(f"{METRICS[self.metric].name} cannot be measured here; use {choices}")
        longest = max(design.runs or 0, 0 if self.by_steps else self.length)
        if longest * len(self.arms) > _MOST_KEPT:
            raise BadInput(
                f"{len(self.arms)} set-ups may have {_MOST_KEPT // len(self.arms):,} runs, "
                "and as many episodes, at most"
            )

    @property
    def unit(self) -> str:
        return "steps" if self.by_steps else "episodes"

    @cached_property
    def lines(self) -> list[str]:
        """The titles of a chart's lines."""
        titles = [arm.line for arm in self.arms]
        return list(dict.fromkeys(titles)) if self.design.sweep else titles

    def mark_of(self, arm: Arm) -> Mark:
        """An arm has the number of its pane. The lines of a sweep have letters."""
        if self.design.sweep:
            line = self.lines.index(arm.line)
            return Mark(self._colours_of_lines[arm.line], chr(ord("a") + line % 26))
        return pane_mark(next(place for place, other in enumerate(self.arms) if other is arm))

    @cached_property
    def _colours_of_lines(self) -> dict[str, int]:
        """A sweep's line has the colour of the pane that lies on it, or else one of no pane."""
        name, (first, *_) = next(iter(self.design.sweep.items()))
        line_of = {(arm.setup.method, arm.setup.settings): arm.line for arm in self.arms}
        colours: dict[str, int] = {}
        for pane, setup in enumerate(self._setups):
            if line := line_of.get((setup.method, setup.settings.with_values({name: first}))):
                colours.setdefault(line, pane)
        others = [line for line in self.lines if line not in colours]
        return colours | {line: colour for colour, line in enumerate(others, len(self._setups))}

    @property
    def changes(self) -> list[int]:
        """The steps at which the world enters a new phase."""
        return [phase.at for phase in self.world.phases]

    @cached_property
    def points(self) -> Ints:
        """The counts of steps, or of episodes, at which a run is measured."""
        count = _POINTS
        if self.design.sweep and self.metric in metrics.OF_EPISODES:
            count = _POINTS_OF_A_SWEEP
        elif self.metric == metrics.GREEDY and self.world.model is None:
            count = _POINTS_WITH_TRIALS
        even = np.linspace(0, self.length, count + 1)
        points = np.unique(np.append(np.ceil(even), self.changes)).astype(np.int64)
        return points[(points > 0) & (points <= self.length)]

    @cached_property
    def late(self) -> int:
        """The count after which the last fifth begins."""
        earlier = self.points[:-1]
        return int(earlier[earlier <= math.ceil(0.8 * self.length)].max(initial=0))

    @cached_property
    def horizon(self) -> int:
        """The steps over which the greedy policy's return is added up."""
        if self.world.continuing:
            return _HORIZONS[1]
        limits = {arm.setup.settings.max_steps for arm in self.arms}
        usual = max(_HORIZONS[0], 2 * self.world.n_states // 100 * 100)
        if self.world.model is None:  # Its number of states says nothing about its episodes.
            usual = _HORIZONS[1]
        return min(usual if 0 in limits else min(limits), _HORIZONS[1])

    @cached_property
    def metrics(self) -> list[int]:
        """Those that some arm has."""
        return sorted({metric for arm in self.arms for metric in self.metrics_of(arm)})

    def metrics_of(self, arm: Arm) -> list[int]:
        absent = set() if self.by_steps else {metrics.EPISODES}
        if self.world.continuing:
            absent |= {metrics.LENGTH, metrics.EPISODES, metrics.FINISHES, metrics.WRONG_START}
        if self.world.model is None:
            absent |= set(metrics.OF_THE_TABLE) - {metrics.GREEDY}
        if arm.setup.predicts:
            absent |= {metrics.GREEDY, metrics.FINISHES, metrics.WRONG_START}
        return [metric for metric in range(len(METRICS)) if metric not in absent]

    def direction(self, metric: int) -> int:
        """Return +1 if more of a metric is better here, −1 if less is, and 0 if that is unknown."""
        if metric in metrics.OF_ENDING and not self.world.sooner_is_better:
            return 0
        return METRICS[metric].sign

    def label(self, metric: int) -> str:
        label = METRICS[metric].label
        if self.world.continuing:
            label = label.replace("return", "reward per step")
        if metric in (metrics.GREEDY, metrics.FINISHES):
            return f"{label} in {self.horizon:,} steps"
        return label

    @property
    def _usual_metric(self) -> int:
        if all(arm.setup.predicts for arm in self.arms) and metrics.ERROR in self.metrics:
            return metrics.ERROR
        if self.world.phases and self.world.sooner_is_better:
            return metrics.EPISODES  # An agent that a change has stranded ends none to measure.
        return metrics.LENGTH if self.arms[0].setup.measure is Measure.LENGTH else metrics.RETURN


def parse_sweep(texts: Mapping[str, Sequence[object]], declared: Declarations) -> Sweep:
    """Check the values of a sweep, as they were typed or as numbers."""
    if len(texts) > 2:
        raise BadInput("a sweep varies one setting or two")
    sweep = {}
    for name, values in texts.items():
        setting = setting_named(name, declared)
        if setting.name in sweep:
            raise BadInput(f"{quote(name)} is swept twice")
        sweep[setting.name] = list(dict.fromkeys(setting.parse(str(v).strip()) for v in values))
        if not len(values):
            raise BadInput(f"the sweep of {quote(name)} has no values")
    return sweep


def design_from(
    typed: Mapping[str, object],
    metric: str | None,
    sweep: Mapping[str, Sequence[object]],
    declared: Declarations = METHODS.settings,
) -> Design:
    """Check `episodes`, `steps` and `runs` as they were typed, any of them None."""
    kinds = {"episodes": EPISODES, "steps": STEPS, "runs": RUNS}
    counts: dict[str, Any] = {
        name: kinds[name].parse(name, str(text)) for name, text in typed.items() if text is not None
    }
    if {"episodes", "steps"} <= counts.keys():
        raise BadInput("give a number of steps or of episodes, not both")
    chosen = None if metric is None else metrics.metric_named(metric)
    return Design(**counts, metric=chosen, sweep=parse_sweep(sweep, declared))


def _arms(setups: Sequence[Setup], sweep: Sweep) -> list[Arm]:
    if len(setups) * math.prod(map(len, sweep.values())) > MOST_ARMS:
        raise BadInput(f"methods × swept values may come to {MOST_ARMS} at most")
    for setup in setups:
        need_steps(setup.method, "takes no random steps, so seeds do not differ")
    choices = [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]
    varied = [setup.with_values(choice) for setup in setups for choice in choices]
    for name in sweep:
        if not any(name in setup.in_use for setup in varied):
            raise BadInput(f"none of these methods uses {name}, so a sweep of it shows nothing")
    if sweep:  # Panes that differ only in what is swept are the same here.
        varied = list({(setup.method, setup.settings): setup for setup in varied}.values())
    titles, lines = titles_of(varied), titles_of(varied, without=list(sweep)[:1])
    if len(sweep) == 2 and len({setup.method for setup in varied}) == 1:
        method = f"{varied[0].method.title} "
        titles, lines = ([text.removeprefix(method) for text in each] for each in (titles, lines))
    return list(map(Arm, varied, titles, lines, titles_of(varied, without=list(sweep))))


def _budget(world: World, setups: Sequence[Setup], design: Design) -> tuple[bool, int]:
    endless = world.continuing or not all(setup.has_episodes for setup in setups)
    if endless and design.episodes:
        limit = "" if world.model else "; or give --max-steps"
        raise BadInput(
            f"{world.name} has no end, so give a number of steps, not of episodes{limit}"
        )
    if world.phases and design.episodes:
        raise BadInput(f"{world.name} changes at given steps, so give a number of steps")
    if endless or world.phases or design.steps:
        return True, design.steps or (world.steps if world.model else None) or _USUAL_STEPS
    return False, design.episodes or world.episodes
