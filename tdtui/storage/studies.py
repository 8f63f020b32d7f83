"""Saving all that is on the screen, and opening it again."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from tdtui.core.errors import printable, unknown
from tdtui.core.outputs import Output
from tdtui.core.settings import parse_values
from tdtui.engine.group import RunGroup, Steering
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup, need_steps, set_up, titles_of
from tdtui.experiments.experiment import Design, design_from
from tdtui.experiments.metrics import METRICS
from tdtui.experiments.study import Study
from tdtui.methods.own import is_absent
from tdtui.methods.registry import METHODS, Registry
from tdtui.storage import format as saved
from tdtui.storage.archive import Archive, Arrays, insist, open_archive, write_archive
from tdtui.storage.environments import Code
from tdtui.storage.lessons import pack_lesson, pack_notes, unpack_bookmark
from tdtui.storage.own_methods import declaration_of, declarations_in, method_of_saved
from tdtui.storage.runs import pack_run, restore_run
from tdtui.storage.worlds import pack_worlds, typed, unpack_worlds
from tdtui.timeline.edits import Edit, EditLog
from tdtui.timeline.timeline import Timeline
from tdtui.worlds.records import WorldRecord, WorldRecords
from tdtui.worlds.world import Phase

SUFFIX = ".tdtui"


class Snapshot(NamedTuple):
    """A study ready to be written. Training can go on meanwhile."""

    description: saved.SavedStudy
    arrays: Arrays

    def write(self, output: Output) -> None:
        write_archive(output, self.description, self.arrays)


class _StoredSetup(NamedTuple):
    """A set-up in the outline of its world, and the record of that world."""

    outline: Setup
    world: WorldRecord


def snapshot_of(study: Study) -> Snapshot:
    timeline, design, arrays = study.timeline, study.design, Arrays()
    records, setups = timeline.edit_log.worlds, dict[_StoredSetup, int]()

    def number_of(setup: Setup, world: WorldRecord) -> int:
        return setups.setdefault(_StoredSetup(setup, world), len(setups))

    def packed(run: Run, folder: str) -> saved.SavedRun:
        number = number_of(run.setup, records.record_of(run.setup.world))
        return pack_run(run, number, folder, arrays)

    kept = timeline.checkpoints.worth_saving(timeline.group.step, saved.MOST_CHECKPOINTS)
    groups = [
        saved.SavedGroup(
            group.step, [packed(run, f"races/{i}/{pane}") for pane, run in enumerate(group.runs)]
        )
        for i, group in enumerate([*kept, timeline.group.copy()])
    ]
    edits = [
        saved.SavedEdit(
            step, e.pane, number_of(e.outline, e.world), e.curve_start, e.point, e.is_a_phase
        )
        for step, listed in timeline.edit_log.edits.items()
        for e in listed
    ]
    phases = [(0, design.world), *design.world.phases] if design.world else []
    of_phases = {step: records.record_of(world) for step, world in phases}
    in_use = [*(world for _, world in setups), *of_phases.values()]
    worlds, map_edits, numbers = pack_worlds(in_use, arrays)
    steering = [
        saved.SavedSteering(step, list(panes), action, next_action)
        for step, (panes, action, next_action) in timeline.edit_log.steering.items()
    ]
    declared = declarations_in(setup for setup, _ in setups)
    packed_setups = [
        saved.SavedSetup(
            numbers[world],
            setup.method.name,
            {name: setup.settings.show(name) for name in setup.settings.declarations}
            | typed(setup.chosen, {**declared, **setup.settings.declarations}),
            list(setup.chosen),
            (setup.method.looks_ahead, list(setup.method.settings)) if setup.method.own else None,
            declaration_of(setup),
        )
        for setup, world in setups
    ]
    packed_design = saved.SavedDesign(
        design.episodes,
        design.steps,
        design.runs,
        None if design.metric is None else METRICS[design.metric].name,
        {
            name: list(map(declared[name].kind.show, values))
            for name, values in design.sweep.items()
            if name in declared
        },
        move=None,
        phases=[(step, numbers[record]) for step, record in of_phases.items()],
    )
    description = saved.SavedStudy(
        saved.NAME,
        saved.VERSION,
        summary_of(timeline.group),
        worlds=worlds,
        map_edits=map_edits,
        setups=packed_setups,
        groups=groups,
        yoked=timeline.group.yoked,
        edits=edits,
        steering=steering,
        design=packed_design,
        notes=pack_notes(study.bookmark),
        lesson=pack_lesson(study.bookmark),
        view={**study.view, "pane": timeline.focus},
    )
    return Snapshot(description, arrays)


def summary_of(group: RunGroup) -> str:
    setups = [run.setup for run in group.runs]
    return f"{setups[0].world.name} · {', '.join(titles_of(setups))} · step {group.step:,}"


def read_summary(path: Path) -> str:
    with open_archive(path) as archive:
        return printable(archive.description(saved.Heading).summary)


def open_study(path: Path, code: Code | None = None, methods: Registry = METHODS) -> Study:
    """Return the study in a saved file, or raise BadInput that names the file and the fault."""
    with open_archive(path) as archive:
        return study_in(archive, code, methods)


def study_in(archive: Archive, code: Code | None, methods: Registry) -> Study:
    file = archive.description(saved.SavedStudy)
    worlds = unpack_worlds(file.worlds, file.map_edits, archive, code)
    in_file = methods.including(filter(None, (method_of_saved(s, methods) for s in file.setups)))
    setups = [_setup(setup, worlds, in_file, file.version) for setup in file.setups]
    edit_log = _edit_log(file, setups)
    *checkpoints, present = _groups(file, setups, edit_log.worlds, archive)
    insist(all(a.step < b.step for a, b in pairwise(checkpoints)), "checkpoints out of order")
    insist(not checkpoints or checkpoints[0].step <= present.step, "no checkpoint is early")
    timeline = Timeline.restored(checkpoints, present, edit_log)
    focus = file.view.get("pane")
    timeline.focus = focus if isinstance(focus, int) and 0 <= focus < len(present.runs) else 0
    design = _design(file.design, worlds, edit_log.worlds, in_file)
    missing = _missing([setup.outline for setup in setups])
    return Study(timeline, design, unpack_bookmark(file), present.step, file.view, missing, methods)


def _missing(setups: list[Setup]) -> str:
    needs = []
    if environment := setups[0].world.environment.missing:
        needs.append(environment)
    if rules := {setup.method.name for setup in setups if is_absent(setup.method)}:
        needs.append(f"--rule and the file of {', '.join(sorted(rules))}")
    if not needs:
        return ""
    return f"This run is for viewing. To go on, open it with {' and '.join(needs)}."


def _entry(things: Sequence[Any], number: int) -> Any:
    insist(number < len(things), "it refers to a part that it does not have")
    return things[number]


def _setup(
    file: saved.SavedSetup, worlds: list[WorldRecord], methods: Registry, version: int
) -> _StoredSetup:
    method = methods.get(file.method)
    if method is None:
        raise unknown("method", file.method, methods)
    record, values = _entry(worlds, file.world), parse_values(file.settings, methods.settings)
    world = record.outline
    values["slip"] = world.slip
    if version == 1 and method.name == "td":  # It had no off-policy form, and ignored this setting.
        values["target"] = "behaviour"
    chosen = {name: value for name, value in values.items() if name in file.chosen}
    # A default that has changed since must not change the run.
    usual = Setup(world, method, chosen).settings
    for name in usual.declarations.keys() & values.keys():
        if usual[name] != values[name]:
            chosen[name] = values[name]
    return _StoredSetup(set_up(world, method, chosen), record)


def _groups(
    file: saved.SavedStudy, setups: list[_StoredSetup], records: WorldRecords, archive: Archive
) -> list[RunGroup]:
    """Return the checkpoints and then the present. All of one pane's share its environment."""
    panes, groups = len(file.groups[-1].runs), list[RunGroup]()
    for number, group in enumerate(file.groups):
        insist(len(group.runs) == panes, "the number of panes changes")
        runs = []
        for pane, saved_run in enumerate(group.runs):
            outline, world = _entry(setups, saved_run.setup)
            setup = replace(outline, world=records.world_of(world))
            sharing = groups[0].runs[pane].simulation if groups else None
            run = Run(setup, seed=saved_run.seed, sharing=sharing)
            restore_run(run, saved_run, group.step, f"races/{number}/{pane}", archive, file.version)
            runs.append(run)
        groups.append(RunGroup(runs, file.yoked and panes > 1))
    return groups


def _edit_log(file: saved.SavedStudy, setups: list[_StoredSetup]) -> EditLog:
    edit_log, panes = EditLog(), len(file.groups[-1].runs)
    if file.yoked:
        for setup in setups:
            need_steps(setup.outline.method, "takes no steps, so it cannot share any")
    events: list[saved.SavedEdit | saved.SavedSteering] = [*file.edits, *file.steering]
    for event in sorted(events, key=lambda event: event.step):
        if isinstance(event, saved.SavedEdit):
            insist(event.pane < panes, "an edit is of no pane")
            outline, world = _entry(setups, event.setup)
            edit = Edit(
                event.pane, outline, world, event.curve_start, event.point, event.is_a_phase
            )
            edit_log.add_edit(event.step, edit)
        else:
            actions = event.action, event.next_action
            n_actions = _entry(setups, 0).outline.world.n_actions
            insist(max(actions) < n_actions, "an action does not exist")
            edit_log.add_steering(event.step, Steering(tuple(event.panes), *actions))
    return edit_log


def _design(
    file: saved.SavedDesign, worlds: list[WorldRecord], records: WorldRecords, methods: Registry
) -> Design:
    counts = {"episodes": file.episodes, "steps": file.steps, "runs": file.runs}
    design = design_from(counts, file.metric, file.sweep, methods.settings)
    numbered = [(0, file.move[1]), (file.move[0], file.move[2])] if file.move else file.phases
    if not numbered:
        return design
    first, *later = (Phase(at, records.world_of(_entry(worlds, world))) for at, world in numbered)
    insist(all(a.at < b.at for a, b in pairwise([first, *later])), "phases out of order")
    return replace(design, world=replace(first.world, phases=tuple(later)))
