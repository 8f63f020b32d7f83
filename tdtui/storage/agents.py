"""One agent in a saved file: a study of one pane, with the return of each of its episodes."""

from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

from tdtui.core.errors import BadInput
from tdtui.core.outputs import Output
from tdtui.core.types import NO_ACTION, Floats
from tdtui.engine.group import RunGroup
from tdtui.experiments.study import Study
from tdtui.methods.registry import Registry
from tdtui.storage.archive import Archive, archive_bytes, insist, read_archive
from tdtui.storage.environments import Code
from tdtui.storage.studies import snapshot_of, study_in
from tdtui.timeline.edits import EditLog
from tdtui.timeline.returns import MOST_RETURNS, latest_returns
from tdtui.timeline.timeline import Timeline
from tdtui.worlds.live import LiveEnvironment

_RETURNS = "returns"


class KeptAgent(NamedTuple):
    """All that is needed to go on with a run, or to go back in it."""

    study: Study
    returns: Floats

    def write(self, output: Output) -> None:
        snapshot = snapshot_of(self.study)
        snapshot.arrays[_RETURNS] = self.returns
        snapshot.write(output)

    @property
    def code(self) -> Code | None:
        """Its environment by name or as an object, if it is a live one and is at hand."""
        environment = self.study.timeline.run.setup.world.environment
        if not (isinstance(environment, LiveEnvironment) and environment.interface):
            return None
        if environment.env_id:
            return environment.env_id, environment.env_args
        if environment.make:
            return environment.make(), None
        assert environment.given
        return environment.given.env, None


def study_as_bytes(study: Study) -> bytes:
    return archive_bytes(*snapshot_of(study))


def study_from_bytes(content: bytes, code: Code | None, methods: Registry) -> Study:
    with read_archive(BytesIO(content)) as archive:
        return study_in(archive, code, methods)


def agent_in(archive: Archive, pane: int | None, code: Code | None, methods: Registry) -> KeptAgent:
    """Return the agent of a pane, counted from 1, or else that of the pane that was selected."""
    study = study_in(archive, code, methods)
    timeline, panes = study.timeline, len(study.timeline.group.runs)
    if pane is not None and pane > panes:
        raise BadInput(f"it has no pane {pane}, for it has {panes}")
    place = timeline.focus if pane is None else pane - 1
    if timeline.group.yoked and place > 0:  # Its past was another pane's doing.
        timeline = _by_itself(timeline, place)
    elif panes > 1:
        timeline.keep_panes([place])
    returns = latest_returns(timeline.run)
    if _RETURNS in archive:
        returns = archive.array(_RETURNS, float, (None,))
        insist(len(returns) <= min(timeline.run.points, MOST_RETURNS), "it has too many returns")
    return KeptAgent(replace(study, timeline=timeline), returns)


def _by_itself(yoked: Timeline, pane: int) -> Timeline:
    """Return a timeline in which a yoked pane goes on from where its leader has brought it."""
    leader, run = yoked.group.runs[0], yoked.group.runs[pane]
    run.simulation = leader.simulation.forked()
    if run.at["state"] != leader.at["state"]:  # Between two episodes it waits in any start.
        run.at["state"], run.at["action"] = leader.at["state"], NO_ACTION
    run.perceive()
    edit_log = EditLog(yoked.edit_log.worlds)
    for step, edit in yoked.edit_log.phases_of(pane):
        if step > run.step:
            edit_log.add_edit(step, edit._replace(pane=0))
    return Timeline(RunGroup([run]), edit_log)
