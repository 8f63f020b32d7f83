"""The latest update in the few rows that the main screen has for it."""

from collections.abc import Sequence

from tdtui.explain.assignments import Term
from tdtui.explain.main_update import MainUpdate, main_update_of
from tdtui.explain.multi_step import MultiStep, multi_step_of
from tdtui.explain.paragraph import paragraph
from tdtui.explain.remarks import remarks_on
from tdtui.explain.rows import Row, aligned, one_step_rows, row_of, weights_row
from tdtui.explain.step_in_words import arrival_in_words, kind_of, step_in_words
from tdtui.explain.step_table import StepTable
from tdtui.explain.update import Choice, Update
from tdtui.explain.weight_tables import weights_side_by_side
from tdtui.explain.words import Section, Text, Words, entry_name, first_that_fits, length, plain
from tdtui.explain.working import in_room
from tdtui.values.features import Groups
from tdtui.worlds.world import World

TARGET_WIDTH = 56
"""In fewer columns a target takes two rows, and so does a sum."""
SENTENCE_WIDTH = 72
"""In fewer columns a sentence takes two rows."""
WEIGHTS_WIDTH = 100
"""In fewer columns a sum of weights is not worked in full."""


class WorkedUpdate:
    """One update, ready to be set out in any room."""

    def __init__(self, update: Update, world: World, leader: Update | None = None) -> None:
        """`leader` is the first pane's update of the same step, if this one is yoked to it."""
        self.update, self.world, self.names = update, world, update.names
        self.main = main_update_of(update)
        self.backup = multi_step_of(update, self.main)
        self.following = _following(update, leader)
        self.remarks = remarks_on(update, self.main, self.backup, self.following, world)

    @property
    def title(self) -> str:
        """Name the pair that is updated, and say how long ago it was tried."""
        if self.main is None:
            if self.backup:
                return "No update yet"
            return "Update" if self.update.values_changed else "No update"
        return f"Update of {self.subject_with_age}"

    @property
    def subject(self) -> str:
        """The entry that is updated, if any."""
        return entry_name(self.main.written, self.names) if self.main else ""

    @property
    def subject_with_age(self) -> str:
        if self.main is None or not self.is_of_the_steps:
            return self.subject
        noun, verb = ("state", "left") if self.update.of_states else ("move", "made")
        if self.update.of_states and isinstance(self.update.setup.features, Groups):
            noun, verb = "group of the state", "left"
        age = len(self.backup.steps) if self.backup else 1
        when = f"just {verb}" if age == 1 else f"{verb} {age:,} steps ago"
        return f"{self.subject}, the {noun} {when}"

    @property
    def is_of_the_steps(self) -> bool:
        """Whether the pair is one that was just tried or is held, and not one that is replayed."""
        if self.update.plans:
            return False
        if self.main is None or self.backup:
            return True
        written, t = self.main.written, self.update.t
        replayed = any(term.entry is None for term in self.main.read)
        return written.s == t.s and written.action in (None, t.a) and not replayed

    @property
    def notes(self) -> list[str]:
        """What the heading may end with: how steps are weighted, or else what happened."""
        if self.update.plans:
            return ["worked out from the world's model", "from the model"]
        if following := self._updates_to_follow:
            more = "1 more follows" if following == 1 else f"{following:,} more follow"
            return [f"{more}; {self.weighting}", more] if self.weighting else [more]
        if self.weighting:
            return [self.weighting]
        if (self.backup and self.main) or not self.is_of_the_steps:
            return []
        notes = step_in_words(self.update, self.world)
        if self.world.has_bins:  # Its names are long, and the title has that of S.
            arrival = arrival_in_words(self.update, self.world)
            notes[1:] = [f"{arrival}, {kind_of(self.update.choice)}", arrival]
        return notes

    @property
    def weighting(self) -> str:
        """The rule's formula for c or ρ, if it has one."""
        if self.backup is None or self.backup.coefficient is None:
            return ""
        row = row_of(self.backup.coefficient, None)
        return plain([row.name, row.sign, *row.symbols])

    @property
    def _updates_to_follow(self) -> int:
        """When an episode ends, an n-step method updates all the steps that it holds."""
        if self.backup is None or self.backup.whole_episode or not self.update.t.done:
            return 0
        return len(self.backup.steps) - 1

    @property
    def choices(self) -> list[Choice]:
        """The actions that were chosen: A and, if the target could use one, A′."""
        if self.update.plans:
            return []
        if self.following and not self.update.of_states:
            return [self.update.choice, self.following]
        return [self.update.choice]

    @property
    def is_shown_line_by_line(self) -> bool:
        """Whether its rule has no single target and error that would stand for the rest."""
        return bool(self.update.method.own) or self.update.plans

    def section(self, width: int, height: int) -> Section:
        return Section(self.title, self.lines(width, height), self.notes)

    def lines(self, width: int, height: int, labels: Sequence[str] = ()) -> list[Text]:
        """Return the working and then the sentences, which begin with one of any `labels`."""
        working = self._working(width, self._rows_for_working(width, height, bool(labels)))
        if self.main and self.main.writes and width >= SENTENCE_WIDTH:
            strip = weights_side_by_side(self.update, self.main, width)
            if len(working) + len(strip) < height:
                working += strip
        subject, rows_left = self.update.method.title, height - len(working)
        return working + paragraph(self.remarks, subject, width, rows_left, labels)

    def _rows_for_working(self, width: int, height: int, has_label: bool) -> int:
        """Share the rows between the arithmetic, which has two at least, and the sentences."""
        in_full = self._rows_in_full()
        sums_errors = self.backup is not None and self.backup.sums_errors
        has_more_to_say = sums_errors and height > in_full + 1
        sentences = 2 if width < SENTENCE_WIDTH or has_more_to_say else 1
        rows = max(height - sentences, min(height, 2))
        is_news = self.main is None or any(remark.event for remark in self.remarks)
        if is_news or (has_label and width < TARGET_WIDTH):
            return rows
        # The arithmetic comes before what holds at every step, though a label keeps its row.
        available = height - 1 if has_label else height
        return max(rows, min(available, in_full))

    def _rows_in_full(self) -> int:
        if self.backup:
            return StepTable(self.backup, self.main, self.names).height + 1
        return 4 if self.update.method.display.corrects_the_gradient else 3

    def _working(self, width: int, height: int) -> list[Text]:
        if self.backup:
            return self._of_steps(self.backup, width, height)
        return self._of_one_step(self.main, width, height) if self.main else []

    def _of_steps(self, backup: MultiStep, width: int, height: int) -> list[Text]:
        table = StepTable(backup, self.main, self.names.within(width // 3))
        if self.main is None:
            return table.lines(width, height) if height > 1 else []
        if self.main.change and self.main.writes and height > table.height + 2:
            moved = first_that_fits(_ever_briefer(weights_row(self.main.change)), width)
            return [*self._table_and_sums(table, backup, width, height - 1), moved]
        return self._table_and_sums(table, backup, width, height)

    def _table_and_sums(
        self, table: StepTable, backup: MultiStep, width: int, height: int
    ) -> list[Text]:
        sums = table.sums(width, 2 if width < TARGET_WIDTH or height > table.height + 1 else 1)
        room = height - len(sums)
        if room < table.least_height:
            brief = table.weights(width)
            if not backup.sums_errors:
                brief = first_that_fits(table.returns(), width)
            # δ and the change matter most, so they take the brief line's row if they need it.
            rows = height - 1 if table.has_one_line_for_sums(width) else height
            return [brief, *table.sums(width, rows)][-height:]
        lines = table.lines(width, room)
        if backup.sums_errors:
            return lines + sums
        if room > len(lines):
            return [*lines, first_that_fits(table.returns(), width), *sums]
        return table.with_return(lines, width) + sums

    def _of_one_step(self, main: MainUpdate, width: int, height: int) -> list[Text]:
        rows = one_step_rows(
            self.update, main, height - (width < TARGET_WIDTH), briefly=width < WEIGHTS_WIDTH
        )
        if self.update.plans and main.read:  # With no step size, δ plays no part.
            rows = [*self._best_action(main.read[0]), rows[0], rows[-1]][-height:]
        change = rows[-1]
        if len(rows) > height:
            rows = [*rows[: height - 1], change][-height:] if height > 0 else []
        if not rows:
            return []
        return aligned(rows, width) or _squeezed(rows, width, height)

    def _best_action(self, over_actions: Term) -> list[Row]:
        """Work the value of one action from the model, as all of them were."""
        best = max(over_actions.parts, key=lambda part: (part.weight or 0, part.value)).action
        lines = self.update.first_lines
        line = next(line for line in lines if line.result.entry and line.result.entry.a == best)
        assert best is not None
        name = Words(f"Q(S,{self.names.actions[best].glyph})", "read")
        row = row_of(line, None)
        return [row._replace(name=name, result=row.result._replace(role="read"))]


def _following(update: Update, leader: Update | None) -> Choice | None:
    """Return the action that really comes next. A yoked pane is told only if it looks ahead."""
    if update.method.looks_ahead or not update.choice.yoked:
        return update.next_choice
    if leader is None or leader.next_choice is None:
        return None
    return Choice(leader.next_choice.action, update.before.Q[update.t.s2], None, yoked=True)


def _ever_briefer(row: Row) -> list[Text]:
    unnamed = row._replace(name=row.name._replace(text=row.name.text.partition("(")[0]))
    if row.result.text.startswith(f"{row.name.text} "):  # The result of weights has numbers too.
        return [row.in_full, row.in_symbols, row.in_brief]
    return [row.in_full, row.in_numbers, unnamed.in_numbers, row.in_brief, unnamed.in_brief]


def _fit_in_two(lines: list[Text], width: int) -> bool:
    return len(lines) <= 2 and all(length(line) <= width for line in lines)


def _squeezed(rows: list[Row], width: int, height: int) -> list[Text]:
    """The target keeps its symbols, which tell methods apart. The other rows keep numbers."""
    first, *rest = rows
    lines = [first_that_fits(_ever_briefer(row), width) for row in rest]
    if length(first.in_full) <= width:
        change = in_room(rows[-1], width)
        if height > len(rows) and rest and _fit_in_two(change, width):
            lines[-1:] = change
        return [first.in_full, *lines]
    two = first.in_lines(width)
    if height >= min(3, len(rows) + 1) and _fit_in_two(two, width):
        return two + lines[max(0, len(lines) + len(two) - height) :]
    return [first_that_fits([first.in_symbols, first.in_numbers, first.in_brief], width), *lines]
