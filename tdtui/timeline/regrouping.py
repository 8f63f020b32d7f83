"""The same past with other panes, or with experience shared or not. Each starts again at step 0."""

from collections.abc import Sequence
from dataclasses import replace

from tdtui.engine.group import RunGroup, check_yoking
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup
from tdtui.timeline.timeline import Timeline


def regroup(
    timeline: Timeline, panes: Sequence[int], yoked: bool, newcomer: Setup | None = None
) -> Timeline:
    """Return a timeline with the pasts of these panes, and any newcomer after them."""
    origin, edit_log = timeline.checkpoints.before(0), timeline.edit_log.for_panes(panes)
    runs = [origin.runs[pane].copy() for pane in panes]
    if newcomer:
        if phases := timeline.edit_log.phases_of(0):
            newcomer = newcomer.with_edited_world(origin.runs[0].setup.world)
        for step, edit in phases:
            edit_log.add_edit(step, edit._replace(pane=len(runs)))
        runs.append(Run(newcomer))
        runs[-1].sit_out(origin.step)  # A past that could not be replayed begins later than 0.
    group: RunGroup = replace(origin, runs=runs, yoked=yoked and len(runs) > 1)
    if group.yoked:
        setups = [run.setup for run in runs]
        check_yoking(setups)
        for edits in edit_log.edits.values():
            for edit in edits:
                if not edit.is_a_phase:
                    setups[edit.pane] = edit.outline
            check_yoking(setups)
    return Timeline(group, edit_log)
