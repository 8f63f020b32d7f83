"""Saving all that is on the screen, and opening it again."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdtui.core.errors import BadInput, printable, unknown
from tdtui.core.settings import SETTINGS, parse_values
from tdtui.experiments.experiment import Design, Move, design_from
from tdtui.experiments.lessons import Notes
from tdtui.experiments.metrics import METRICS
from tdtui.experiments.study import Study
from tdtui.methods.own import is_absent, stand_in
from tdtui.methods.registry import METHODS
from tdtui.storage import format as saved
from tdtui.storage.archive import Archive, Arrays, insist, open_archive, write_archive
from tdtui.storage.runs import pack_run, unpack_run
from tdtui.storage.worlds import Code, pack_world, typed, unpack_world
from tdtui.training.past.script import Edit, Script
from tdtui.training.past.timeline import Timeline
from tdtui.training.race import Race, Steering
from tdtui.training.setup import Setup, set_up, titles_of
from tdtui.worlds.world import World

SUFFIX = ".tdtui"
_MOST_OUTCOMES = 100_000_000
"""In all the worlds of one file: an edit of the map or the slip makes a world."""


class Snapshot(NamedTuple):
    """A study ready to be written. Training can go on meanwhile."""

    description: saved.SavedStudy
    arrays: Arrays

    def write(self, path: Path) -> None:
        write_archive(path, self.description, self.arrays)


def snapshot_of(study: Study) -> Snapshot:
    timeline, design, arrays = study.timeline, study.design, Arrays()
    worlds, setups = dict[World, int](), dict[Setup, int]()

    def number(thing: Any, among: dict[Any, int]) -> int:
        return among.setdefault(thing, len(among))

    kept = timeline.checkpoints.worth_saving(timeline.race.step, saved.MOST_CHECKPOINTS)
    races = [
        saved.SavedRace(
            race.step,
            [
                pack_run(run, number(run.setup, setups), f"races/{i}/{pane}", arrays)
                for pane, run in enumerate(race.runs)
            ],
        )
        for i, race in enumerate([*kept, timeline.race.copy()])
    ]
    edits = [
        saved.SavedEdit(step, edit.pane, number(edit.setup, setups), edit.curve_start, edit.point)
        for step, listed in timeline.script.edits.items()
        for edit in listed
    ]
    steering = [
        saved.SavedSteering(step, list(panes), action, next_action)
        for step, (panes, action, next_action) in timeline.script.steering.items()
    ]
    packed_setups = [
        saved.SavedSetup(
            number(setup.world, worlds),
            setup.method.name,
            {name: setup.settings.show(name) for name in SETTINGS},
            list(setup.chosen),
            (setup.method.looks_ahead, list(setup.method.settings)) if setup.method.own else None,
        )
        for setup in setups
    ]
    move = design.move
    packed_design = saved.SavedDesign(
        design.episodes,
        design.steps,
        design.runs,
        None if design.metric is None else METRICS[design.metric].name,
        {name: [typed({name: v})[name] for v in values] for name, values in design.sweep.items()},
        (move.at, number(move.before, worlds), number(move.after, worlds)) if move else None,
    )
    description = saved.SavedStudy(
        saved.NAME,
        saved.VERSION,
        summary_of(timeline.race),
        worlds=[pack_world(world, f"worlds/{i}", arrays) for world, i in worlds.items()],
        setups=packed_setups,
        races=races,
        yoked=timeline.race.shared,
        edits=edits,
        steering=steering,
        design=packed_design,
        notes=(study.notes.title, study.notes.paragraphs) if study.notes else None,
        view={**study.view, "pane": timeline.focus},
    )
    return Snapshot(description, arrays)


def summary_of(race: Race) -> str:
    setups = [run.setup for run in race.runs]
    return f"{setups[0].world.name} · {', '.join(titles_of(setups))} · step {race.step:,}"


def read_summary(path: Path) -> str:
    with open_archive(path) as archive:
        return printable(archive.description(saved.Heading).summary)


def open_study(path: Path, code: Code | None = None) -> Study:
    """Return the study in a saved file, or raise BadInput that names the file and the fault."""
    with open_archive(path) as archive:
        file = archive.description(saved.SavedStudy)
        worlds = _worlds(file.worlds, archive, code)
        setups = [_setup(setup, worlds) for setup in file.setups]
        *checkpoints, present = (_race(file, i, setups, archive) for i in range(len(file.races)))
        insist(all(a.step < b.step for a, b in pairwise(checkpoints)), "checkpoints out of order")
        insist(not checkpoints or checkpoints[0].step <= present.step, "no checkpoint is early")
        timeline = Timeline.restored(checkpoints, present, _script(file, setups))
        focus = file.view.get("pane")
        timeline.focus = focus if isinstance(focus, int) and 0 <= focus < len(present.runs) else 0
        notes = file.notes and Notes(printable(file.notes[0]), list(map(printable, file.notes[1])))
        design = _design(file.design, worlds)
        return Study(timeline, design, notes, present.step, file.view, _missing(setups))


def _missing(setups: list[Setup]) -> str:
    live, needs = setups[0].world.live, []
    if live and not live.read:
        as_object = "its environment, as tdtui.watch(env, saved=FILE)"
        needs.append(
            f"its environment ({live.env_id}) after the file" if live.env_id else as_object
        )
    if rules := {setup.method.name for setup in setups if is_absent(setup.method)}:
        needs.append(f"--rule and the file of {', '.join(sorted(rules))}")
    return f"This run is for viewing. To go on, open it with {' and '.join(needs)}." * bool(needs)


def _entry(things: Sequence[Any], number: int) -> Any:
    insist(number < len(things), "it refers to a part that it does not have")
    return things[number]


def _worlds(files: list[saved.SavedWorld], archive: Archive, code: Code | None) -> list[World]:
    worlds: list[World] = []
    for i, file in enumerate(files):
        worlds.append(world := unpack_world(file, f"worlds/{i}", archive, code))
        alike = np.array_equal(world.table.offered, worlds[0].table.offered)
        insist(alike and world.layout.shape == worlds[0].layout.shape, "its worlds differ in shape")
        if len(files) * world.table.chance.size > _MOST_OUTCOMES:
            raise BadInput(
                f"it is too large: its worlds may have {_MOST_OUTCOMES:,} outcomes in all"
            )
    return worlds


def _setup(file: saved.SavedSetup, worlds: list[World]) -> Setup:
    method = METHODS.get(file.method)
    if file.own and not (method and method.own):
        insist(set(file.own[1]) <= SETTINGS.keys(), "a rule has an unknown setting")
        method = stand_in(printable(file.method)[:60], file.own[0], tuple(file.own[1]))
    if method is None:
        raise unknown("method", file.method, METHODS)
    world, values = _entry(worlds, file.world), parse_values(file.settings)
    chosen = {name: value for name, value in values.items() if name in file.chosen}
    # A default that has changed since must not change the run.
    usual = Setup(world, method, chosen).settings
    chosen |= {name: value for name, value in values.items() if usual[name] != value}
    return set_up(world, method, chosen)


def _race(file: saved.SavedStudy, i: int, setups: list[Setup], archive: Archive) -> Race:
    race = file.races[i]
    insist(len(race.runs) == len(file.races[-1].runs), "the number of panes changes")
    runs = [
        unpack_run(run, race.step, _entry(setups, run.setup), f"races/{i}/{pane}", archive)
        for pane, run in enumerate(race.runs)
    ]
    return Race(runs, file.yoked and len(runs) > 1)


def _script(file: saved.SavedStudy, setups: list[Setup]) -> Script:
    script, panes = Script(), len(file.races[-1].runs)
    insist(not (file.yoked and any(setup.plans for setup in setups)), "a planner is yoked")
    events: list[saved.SavedEdit | saved.SavedSteering] = [*file.edits, *file.steering]
    for event in sorted(events, key=lambda event: event.step):
        if isinstance(event, saved.SavedEdit):
            insist(event.pane < panes, "an edit is of no pane")
            setup = _entry(setups, event.setup)
            script.add_edit(event.step, Edit(event.pane, setup, event.curve_start, event.point))
        else:
            actions = event.action, event.next_action
            insist(max(actions) < setups[0].world.table.n_actions, "an action does not exist")
            script.add_steering(event.step, Steering(tuple(event.panes), *actions))
    return script


def _design(file: saved.SavedDesign, worlds: list[World]) -> Design:
    counts = {"episodes": file.episodes, "steps": file.steps, "runs": file.runs}
    design = design_from(counts, file.metric, file.sweep)
    if file.move is None:
        return design
    at, before, after = file.move
    return replace(design, move=Move(at, _entry(worlds, before), _entry(worlds, after)))
