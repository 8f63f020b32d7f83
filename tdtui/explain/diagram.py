"""A backup diagram in the book's manner, from what the rule read and wrote.

Time runs down the page. A state is ○, an action ● and the end of an episode ■.
"""

from collections.abc import Sequence
from itertools import product

from tdtui.explain.assignments import Term
from tdtui.explain.fan import ACTION, STATE, TERMINAL, Outcomes, fan_of
from tdtui.explain.main_update import MainUpdate
from tdtui.explain.multi_step import BackupStep, MultiStep, values_read
from tdtui.explain.remark import Event
from tdtui.explain.step_in_words import terminal_name
from tdtui.explain.step_table import estimate_name, folded
from tdtui.explain.words import (
    Role,
    Section,
    Text,
    Words,
    counted,
    entry_name,
    first_that_fits,
    length,
    move_name,
    number,
)
from tdtui.explain.worked_update import WorkedUpdate

_SPINE, _NARROW_SPINE = 15, 13
"""The column of the nodes, where there are branches to their left."""
_ROOMY = 48
_MOST_SIDE_LEAVES = 3


def backup_diagram(worked: WorkedUpdate, width: int, height: int) -> Section:
    """Return the diagram in as much detail as there is room for."""
    legend = [f"{STATE} state  {ACTION} action", f"{STATE} state"]
    lines = _Diagram(worked, width).lines(height)
    has_actions = any(ACTION in words.text for line in lines for words in line)
    return Section("Backup diagram", lines, legend[:1] if has_actions else legend[1:])


class _Diagram:
    """The nodes of one update, on a spine with their labels to its right."""

    def __init__(self, worked: WorkedUpdate, width: int) -> None:
        self._worked, self._width = worked, width
        self._update, self._names = worked.update, worked.names.within(width // 2 + 1)
        self._read = values_read(worked.main, worked.backup)
        # The spine stays where it is from step to step, even where the last state has no branches.
        may_branch = self._update.method.off_policy and not self._update.setup.predicts
        branches = may_branch or any(term.parts for term in self._read)
        branches &= len(self._read) < 2
        self._spine = 2
        if branches:
            self._spine = _SPINE if width >= _ROOMY else _NARROW_SPINE

    def lines(self, height: int) -> list[Text]:
        main, backup = self._worked.main, self._worked.backup
        if backup:
            return self._of_steps(backup, height)
        if main and not self._worked.is_of_the_steps:
            return self._of_a_state(main, height)
        return self._of_one_step(main, height)

    def _node(self, glyph: str, role: Role, *labels: Text | str, left: Text | None = None) -> Text:
        """Return a row of the spine, with the first of the labels that fits beside it."""
        left = left or []
        choices = [[Words(x, role)] if isinstance(x, str) else x for x in labels or [""]]
        label = first_that_fits(choices, self._width - self._spine - 3)
        return [Words(" " * (self._spine - length(left))), *left, Words(f"{glyph}  ", role), *label]

    def _root(self, main: MainUpdate, prefix: str = "") -> Text:
        name = prefix + entry_name(main.written, self._names)
        old, new = number(main.old), number(main.new)
        labels = [f"{name} goes from {old} to {new}", f"{name} becomes {new}", f"{name} is updated"]
        if old == new:
            labels[:2] = [f"{name} stays at {new}"]
        glyph = STATE if main.written.action is None else ACTION
        if self._update.names.points is not None:  # An observation's name is long.
            briefly = f"{prefix}{main.written.table} goes from {old} to {new}"
            labels[-1:] = [briefly] if old != new else []
        return self._node(glyph, "written", *labels, name)

    def _reward(self, r: float, role: Role = "aside") -> Text:
        return self._node("┊" if role == "faint" else "│", role, f"R {number(r)}")

    def _of_one_step(self, main: MainUpdate | None, height: int) -> list[Text]:
        t = self._update.t
        if main is None:
            a = None if self._update.of_states else t.a
            name = move_name(t.s, a, self._names)
            labels = [name] if self._update.values_changed else [f"{name} is not updated yet", name]
            top = self._node(STATE if a is None else ACTION, "sharing", *labels)
            return [top, self._reward(t.r), *self._ending(t.s2, height - 2)]
        lines = [self._root(main), self._reward(t.r), *self._ending(t.s2, height - 2)]
        if any(remark.event is Event.TRACES_CUT for remark in self._worked.remarks):
            why = "ρ = 0" if self._update.ratio else "A′ explores"
            lines.append([Words(f"The traces end here: {why}.", "warning")])
        if self._update.method.imagines_steps and self._update.p.n:
            planned = counted(self._update.p.n, "planned backup")
            # With no change of its own, the step only joins a queue, which may run empty.
            words = f"and then {planned} like it" if main.change else f"up to {planned} follow"
            lines.append([Words(words, "aside")])
        return [*self._earlier(height - len(lines)), *lines]

    def _earlier(self, height: int) -> list[Text]:
        """Let the spine fade into the past. Traces keep no order, so it names no pair."""
        count = self._update.others_with_traces
        if not count or height < 1:
            return []
        earlier = counted(count, self._update.other_with_a_trace)
        share, traces = ("shares", "its trace") if count == 1 else ("share", "their traces")
        labels = f"{earlier} {share} δ by {traces}", f"{earlier} {share} δ", f"{count:,} {share} δ"
        lines = [self._node("┊", "faint"), self._node("┊", "sharing", *labels)]
        return lines[-height:]

    def _of_a_state(self, main: MainUpdate, height: int) -> list[Text]:
        """A backup from a model, or from all experience, follows no one step."""
        lines = [self._root(main)]
        if not self._read or not self._read[0].parts:
            return lines + self._listed(self._read)
        outcomes = {
            line.result.entry.a: line.terms[0].parts
            for line in self._update.first_lines
            if line.result.entry and line.result.entry.table == "Q" and line.terms
        }
        return lines + self._fan(self._read[0], height - 1, outcomes)

    def _of_steps(self, backup: MultiStep, height: int) -> list[Text]:
        """Each step takes three rows, or else two. Only after that do steps share a row."""
        if len(backup.steps) <= height:
            apart: list[Sequence[BackupStep]] = [[step] for step in backup.steps]
            for rewards_apart, ending_rows in product((True, False), (height, 1)):
                lines = self._chain(backup, apart, rewards_apart, ending_rows)
                if len(lines) <= height:
                    return lines
        for rows in range(max(1, min(height, len(backup.steps))), 0, -1):
            lines = self._chain(backup, folded(backup, rows, self._worked.main is None), False, 1)
            if len(lines) <= height:
                break
        return lines

    def _chain(
        self,
        backup: MultiStep,
        groups: list[Sequence[BackupStep]],
        rewards_apart: bool,
        ending_rows: int,
    ) -> list[Text]:
        lines, last = [], backup.counting[-1]
        is_cut = last is not backup.steps[-1]
        for step, *others in groups:
            if others:
                lines.append(self._gap(backup, step, others[-1]))
                continue
            lines.append(self._step(backup, step, unused=step.number > last.number))
            if step.number > last.number:
                continue
            ends = step is last and not is_cut
            said = f"R {number(step.r)}, to "
            if rewards_apart or step.a is None or (ends and self._update.terminated):
                lines.append(self._reward(step.r))
                said = ""
            if ends:
                return lines + self._ending(step.s2, ending_rows, said)
            if step.a is not None:
                lines.append(self._arrival(backup, step, said))
        return lines if is_cut else lines + self._ending(last.s2, ending_rows)

    def _gap(self, backup: MultiStep, first: BackupStep, last: BackupStep) -> Text:
        count, cut = counted(last.number - first.number + 1, "more step"), backup.cut
        if cut and first.number <= cut.number <= last.number:
            return self._node("┊", "warning", f"{count}, cut at step {cut.number}", count)
        return self._node("┊", "faint", count)

    def _step(self, backup: MultiStep, step: BackupStep, unused: bool) -> Text:
        main, prefix = self._worked.main, f"{step.number}  "
        if main and step.number == 1:
            return self._root(main, prefix)
        name = prefix + move_name(step.s, step.a, self._names)
        if step.a is None:
            ratio = "" if step.c is None else f"  ρ = {number(step.c, 3)}"
            return self._node(STATE, "warning" if step.c == 0 else "sharing", name + ratio, name)
        taken = prefix + self._names.actions[step.a].glyph
        if step is backup.cut and backup.cut_is_greedy_now:
            then = f"{taken} was not greedy then"
            briefly = f"{then}: cut", then, f"{taken} not greedy then", f"{taken} cut"
            return self._node("×", "warning", f"{then}: the backup stops", *briefly)
        if step is backup.cut:
            why = "was not greedy" if step.pi == 0 else "has c = 0"
            stops = f"{taken} {why}: the backup stops", f"{taken} {why}: cut"
            return self._node("×", "warning", *stops, f"{taken} {why.removeprefix('was ')}")
        if unused:
            return self._node("┊", "faint", f"{name} is not used", f"{prefix}not used")
        if step.c is None:
            return self._node(ACTION, "sharing", name)
        share = f"{'c' if backup.sums_errors else 'ρ'} = {number(step.c, 3)}"
        labels = f"{taken} goes on with {share}", f"{name}  {share.replace(' = ', ' ')}", name
        if self._update.p.pi.epsilon == 0 and step.pi:
            why = "was greedy" if step.pi == 1 else "was tied"
            return self._node(
                ACTION,
                "sharing",
                f"{taken} {why}: on with {share}",
                f"{taken} {why}: {share}",
                *labels,
            )
        return self._node(ACTION, "sharing", *labels)

    def _arrival(self, backup: MultiStep, step: BackupStep, reward: str) -> Text:
        """Return the state between two steps, with the actions not taken as leaves on its left."""
        name = self._names.name(step.s2)
        start = [Words(reward + name, "aside")]
        if step.onward is None:
            return self._node(STATE, "aside", start)
        if step is backup.counting[-1]:
            value = f"{number(step.onward.value)} {ACTION}───"
            leaf = self._leaf_of(step.onward, has_changed=backup.cut_is_greedy_now)
            labels = [[*start, Words(f"  {words}", "read")] for words in leaf]
            return self._node(STATE, "read", *labels, start, left=[Words(value, "read")])
        taken = backup.steps[step.number].a
        others = [part for part in step.onward.parts if part.action != taken]
        leaves = [
            Words(f"{ACTION} ", "read") if part.weight else Words("· ", "faint")
            for part in sorted(others, key=lambda part: part.weight or 0)[-_MOST_SIDE_LEAVES:]
        ]
        return self._node(
            STATE, "aside", start, left=[*leaves, Words("───", "faint")] if others else []
        )

    def _leaf_of(self, term: Term, has_changed: bool = False) -> list[str]:
        """Say where a state's value comes from, ever more briefly."""
        used = [part.action for part in term.parts if part.weight and part.action is not None]
        if len(used := used or term.picked) != 1:
            return ["its expected value is the leaf", "V is the leaf"]
        glyph = self._names.actions[used[0]].glyph
        if has_changed:
            return [f"now {glyph} is greedy: the leaf", f"now {glyph} is greedy", f"leaf {glyph}"]
        return [f"its greedy {glyph} is the leaf", f"{glyph} is the leaf", f"leaf {glyph}"]

    def _ending(self, s2: int, height: int, reward: str = "") -> list[Text]:
        """Return the last state, and what the target takes it to be worth."""
        name, read = self._names.name(s2), self._read
        if end := terminal_name(self._update, self._worked.world):
            worthless = f"{end} is terminal: worth 0", f"{end} is worth 0"
            return [self._node(TERMINAL, "plain", *worthless, end)]
        if self._update.terminated:
            ends = "the episode ends: nothing follows", "the episode ends", "the end"
            return [self._node(TERMINAL, "plain", *ends)]
        state = self._node(STATE, "aside", reward + name, name)
        if not read:
            return [state]
        term, entry = read[0], read[0].entry
        if len(read) > 1 or entry is None or entry.s != s2:
            return [state, *self._listed(read)]
        worth = f"{estimate_name(term, self._names)} = {number(term.value)}"
        briefly = f"{entry.table} = {number(term.value)}"
        if entry.table == "V":
            return [self._node(STATE, "read", f"{worth}, an estimate", worth, briefly)]
        if not term.parts:
            taken = self._node(ACTION, "read", f"{worth}, the action taken next", worth, briefly)
            return [state, self._node("│", "faint"), taken] if height > 2 else [state, taken]
        if height < 5:
            left = [Words(f"{number(term.value)} {ACTION}───", "read")]
            start = Words(reward + name, "aside")
            labels = [[start, Words(f"  {words}", "read")] for words in self._leaf_of(term)]
            return [self._node(STATE, "read", *labels, [start], name, left=left)]
        return [state, *self._fan(term, height - 1, {})]

    def _listed(self, read: Sequence[Term]) -> list[Text]:
        """A rule that reads several values gets one plain branch for each."""
        lines = []
        for term in read:
            joint = "└" if term is read[-1] else "├"
            label = f"{term.symbol} = {number(term.value)}"
            lines.append(self._node(f"{joint}─{ACTION}", "read", label))
        return lines

    def _fan(self, term: Term, height: int, outcomes: Outcomes) -> list[Text]:
        lines, left_out = fan_of(term, outcomes, self._names, self._spine, self._width)
        return [*lines[: height - 1], self._caption(term, left_out)]

    def _caption(self, term: Term, left_out: int) -> Text:
        value = number(term.value)
        labels = [f"{term.symbol} = {value}"]
        if "argmax" in term.symbol and term.entry and self._worked.main:
            picker, judge = self._worked.main.written.table, term.entry.table
            labels = [f"{picker} picks among these, and {judge} says {value}"]
            labels.append(f"{picker} picks, and {judge} says {value}")
        more = [f"  ({left_out} more not shown)", f"  (+{left_out} more)"] if left_out else []
        choices = [
            [Words(label, "read"), Words(note, "faint")] for note in [*more, ""] for label in labels
        ]
        line = first_that_fits(choices, self._width)
        return [Words(" " * max(0, self._spine - length(line) // 2)), *line]
