"""What people did to a group of runs, by step: edits, and actions chosen by hand."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tdtui.engine.arguments import NEVER
from tdtui.engine.group import Steering
from tdtui.engine.setup import Setup
from tdtui.worlds.records import WorldRecord, WorldRecords


class Edit(NamedTuple):
    """A change of one pane's method, settings or world."""

    pane: int
    outline: Setup
    """The new set-up, in the outline of its world."""
    world: WorldRecord
    curve_start: int = -1
    point: int = 0
    """Where it falls on the curve that began at step `curve_start`, if that is known."""
    is_a_phase: bool = False
    """Whether the world changes by itself. The pane then keeps the method and settings it has."""


class EditLog:
    """The edits and the steering of a group, with the phases of its world among the edits."""

    def __init__(self, worlds: WorldRecords | None = None) -> None:
        self.worlds = worlds or WorldRecords()
        self.edits: dict[int, list[Edit]] = {}
        self.steering: dict[int, Steering] = {}
        self._eventful: list[int] = []

    @property
    def is_empty(self) -> bool:
        return not (self.edits or self.steering)

    def edit_to(self, setup: Setup, pane: int) -> Edit:
        """Return the edit that gives a pane this set-up."""
        record = self.worlds.record_of(setup.world)
        return Edit(pane, replace(setup, world=record.outline), record)

    def setup_of(self, edit: Edit) -> Setup:
        return replace(edit.outline, world=self.worlds.world_of(edit.world))

    def setup_after(self, edit: Edit, before: Setup) -> Setup:
        """Return what an edit makes of a pane's set-up."""
        setup = self.setup_of(edit)
        return before.with_edited_world(setup.world) if edit.is_a_phase else setup

    def phases_of(self, pane: int) -> list[tuple[int, Edit]]:
        listed = ((step, edit) for step, edits in self.edits.items() for edit in edits)
        return [(step, edit) for step, edit in listed if edit.is_a_phase and edit.pane == pane]

    def has_a_future(self, step: int) -> bool:
        """Whether anybody has done anything after this step."""
        later = (edit for at, edits in self.edits.items() if at > step for edit in edits)
        return any(at >= step for at in self.steering) or not all(e.is_a_phase for e in later)

    def add_edit(self, step: int, edit: Edit) -> None:
        self.edits.setdefault(step, []).append(edit)
        self._note(step)

    def last_edited(self, pane: int, step: int) -> int:
        """Return the step of a pane's latest edit up to this one, or 0."""
        earlier = (at for at, edits in self.edits.items() if any(e.pane == pane for e in edits))
        return max((at for at in earlier if at <= step), default=0)

    def add_steering(self, step: int, steering: Steering) -> None:
        self.steering[step] = steering
        self._note(step)

    def next_event(self, step: int) -> int:
        """Return the step at which a stretch that begins at this one has to end."""
        if step in self.steering:
            return step + 1
        place = bisect_right(self._eventful, step)
        return self._eventful[place] if place < len(self._eventful) else NEVER

    def drop_after(self, step: int, phases_too: bool = False) -> None:
        self.steering.pop(step, None)
        phases: list[tuple[int, Edit]] = []
        while self._eventful and self._eventful[-1] > step:
            later = self._eventful.pop()
            phases += [(later, edit) for edit in self.edits.pop(later, ()) if edit.is_a_phase]
            self.steering.pop(later, None)
        if not phases_too:
            for later, edit in phases:
                self.add_edit(later, edit)

    def points_edited(self, pane: int, curve_start: int) -> list[int]:
        edits = (edit for listed in self.edits.values() for edit in listed)
        return [e.point for e in edits if e.pane == pane and e.curve_start == curve_start]

    def for_panes(self, panes: Sequence[int]) -> "EditLog":
        """Return the log of a group whose panes have the pasts of these."""
        edit_log = EditLog(self.worlds)
        for step in self._eventful:
            for edit in self.edits.get(step, ()):
                for new in _places_of([edit.pane], panes):
                    edit_log.add_edit(step, edit._replace(pane=new))
            steering = self.steering.get(step)
            if steering and (steered := _places_of(steering.panes, panes)):
                edit_log.add_steering(step, steering._replace(panes=steered))
        return edit_log

    def _note(self, step: int) -> None:
        place = bisect_right(self._eventful, step)
        if place == 0 or self._eventful[place - 1] != step:
            self._eventful.insert(place, step)


def edits_for_phases(panes: Sequence[Mapping[int, Setup]]) -> EditLog:
    """Return the log that changes each pane's world, given its set-ups by their first steps."""
    edit_log = EditLog()
    for step in sorted(panes[0].keys() - {0}):
        for pane, setups in enumerate(panes):
            edit_log.add_edit(step, edit_log.edit_to(setups[step], pane)._replace(is_a_phase=True))
    return edit_log


def _places_of(old: Sequence[int], panes: Sequence[int]) -> tuple[int, ...]:
    return tuple(place for place, pane in enumerate(panes) if pane in old)
