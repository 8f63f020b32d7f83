"""The latest update on the main screen: that of one run, or those of several side by side."""

from collections.abc import Sequence

from tdtui.engine.setup import Setup, titles_of
from tdtui.explain.step_in_words import step_and_next_action_in_words
from tdtui.explain.words import Section, Text, Words, first_that_fits, wrapped
from tdtui.explain.worked_update import SENTENCE_WIDTH, TARGET_WIDTH, WEIGHTS_WIDTH, WorkedUpdate
from tdtui.methods.display import Holds
from tdtui.timeline.frames import Frame
from tdtui.ui.drawing.canvas import Canvas
from tdtui.ui.drawing.sections import MARGINS, draw_section, write_lines
from tdtui.ui.panels.traces import draw_traces, has_traces
from tdtui.ui.presentation import plane_axes

_MOST_STEP_ROWS = 8
_EPISODE_ROWS = 4
_GAP = 3
_TRACES_WIDTH = 38


def steps_listed(setup: Setup) -> int:
    """Return how many steps the table of an update should have rows for, or 0 if it has none."""
    holds = setup.method.display.holds
    if holds is Holds.EPISODE:
        return _EPISODE_ROWS
    if holds is Holds.N_STEPS and setup.settings.n > 1:
        return min(setup.settings.n, _MOST_STEP_ROWS)
    return 0


def rows_for_update(setup: Setup, width: int) -> tuple[int, int]:
    """Return the least and the ideal number of rows, with the heading."""
    return 4, 1 + _ideal_rows(setup, width - MARGINS)


def rows_for_updates(setups: Sequence[Setup], width: int) -> tuple[int, int]:
    """Return the least and the ideal number of rows, with the heading."""
    column = _column_width(width, len(setups))
    return 4, 2 + max(_ideal_rows(setup, column) for setup in setups)


def _ideal_rows(setup: Setup, width: int) -> int:
    sentences = 2 if width < SENTENCE_WIDTH else 1
    display, extra = setup.method.display, _rows_for_features(setup, width)
    if steps := steps_listed(setup):
        # Besides a header and the sum, there is an estimate or else more to say.
        return steps + 3 + extra + sentences + (1 if width < SENTENCE_WIDTH else 0)
    if display.has_dutch_traces or display.corrects_the_gradient:
        extra += 2
    if setup.predicts and setup.uses_ratios:
        extra += 1
    return 3 + extra + sentences + (1 if width < TARGET_WIDTH else 0)


def _rows_for_features(setup: Setup, width: int) -> int:
    """One row says how weights move. A wide panel lists them too, and has a row more for words."""
    features, is_wide = setup.settings.features, width >= WEIGHTS_WIDTH
    if features.has_weights:
        return 4 if is_wide else 1
    return 1 if is_wide and not features.is_a_table else 0


def draw_update(canvas: Canvas, frame: Frame) -> None:
    if _has_traces_beside_it(frame.setup, canvas.width):
        left = canvas.width - _TRACES_WIDTH
        draw_traces(canvas.part(left, 0, _TRACES_WIDTH, canvas.height), frame)
        canvas = canvas.part(0, 0, left, canvas.height)
    width, height = canvas.width - MARGINS, canvas.height - 1
    if frame.update is None:
        section = Section("Update", [_name(frame, width), *_before_any(frame, width, height - 1)])
    else:
        section = WorkedUpdate(frame.update, frame.setup.world).section(width, height)
    draw_section(canvas, section, action="explain")


def _has_traces_beside_it(setup: Setup, width: int) -> bool:
    """Where the values are an image, the traces have no place beside the map."""
    has_room = width - _TRACES_WIDTH - MARGINS >= WEIGHTS_WIDTH
    return has_room and has_traces(setup) and bool(plane_axes(setup.world))


def draw_updates(canvas: Canvas, frames: Sequence[Frame], yoked: bool) -> None:
    """Draw each pane's latest update in a column of its own, under one heading."""
    yoked = yoked and _show_the_same_step(frames)
    worked_updates = worked_updates_of(frames, yoked)
    heading = Section("The latest update in each pane", [])
    if yoked:
        who = "both" if len(frames) == 2 else "each"
        heading = Section(f"The same step in {who}", [], _in_common(worked_updates))
    inside = draw_section(canvas, heading, action="explain")
    width = _column_width(canvas.width, len(frames))
    for pane, (frame, name) in enumerate(zip(frames, pane_names(frames), strict=True)):
        lines = _column(frame, worked_updates[pane], name, yoked, width, inside.height)
        write_lines(
            inside.part(pane * (canvas.width // len(frames)), 0, width, inside.height), lines, pane
        )


def _show_the_same_step(frames: Sequence[Frame]) -> bool:
    """Panes that are being yoked show their own steps until their past has been replayed."""
    updates = [frame.update for frame in frames if frame.update]
    return len({(u.number, u.states, u.t.a, u.t.r) for u in updates}) <= 1


def worked_updates_of(frames: Sequence[Frame], yoked: bool) -> list[WorkedUpdate | None]:
    leader = frames[0].update if yoked else None
    return [WorkedUpdate(f.update, f.setup.world, leader) if f.update else None for f in frames]


def pane_names(frames: Sequence[Frame]) -> list[str]:
    """Name each pane by its number and its method, and by settings if those must tell it apart."""
    titles = [frame.setup.method.title for frame in frames]
    if len(set(titles)) < len(titles):
        titles = titles_of([frame.setup for frame in frames])
    return [f"{pane + 1} {title}" for pane, title in enumerate(titles)]


def _in_common(worked_updates: Sequence[WorkedUpdate | None]) -> list[str]:
    """Name the earlier move that all update or, if there is none, tell the latest step."""
    first = worked_updates[0]
    if first is None:
        return []
    if (
        first.backup
        and first.main
        and all(each and each.title == first.title for each in worked_updates)
    ):
        return [f"update of {first.subject_with_age}"]
    return step_and_next_action_in_words(first.update, first.world)


def _column_width(width: int, panes: int) -> int:
    return width // panes - _GAP


def _column(
    frame: Frame, worked: WorkedUpdate | None, title: str, yoked: bool, width: int, height: int
) -> list[Text]:
    """The pane's title has a row of its own or, with few rows, begins the sentence."""
    label = Words(title, "pane", True)
    if worked is None:
        return [[label], *_before_any(frame, width, height - 1)]
    if height <= min(_ideal_rows(frame.setup, width), 5 if width < SENTENCE_WIDTH else 4):
        return worked.lines(width, height, labels=[title, title.split()[0]])
    endings = [f"  {worked.subject or worked.title}", ""]
    # Of yoked panes, the heading has told the rest.
    if worked.main and width >= TARGET_WIDTH and not yoked:
        endings.insert(0, f"  {worked.subject_with_age}")
    heading = first_that_fits([[label, Words(ending, "aside")] for ending in endings], width)
    return [heading, *worked.lines(width, height - 1)]


def _name(frame: Frame, width: int) -> Text:
    method = frame.setup.method
    name = [Words(method.title, bold=True), Words(f" ({method.source})", "aside")]
    return first_that_fits([name, name[:1]], width)


def _before_any(frame: Frame, width: int, height: int) -> list[Text]:
    """Return what stands in for an update: as many whole sentences as there is room for."""
    if frame.diverged:
        forms = "Its values have diverged, so it sits out.", "It has diverged."
        return _first_within([wrapped(form, width, "warning") for form in forms], height)
    summary = wrapped(f"{frame.setup.method.summary}.", width)
    invitation = wrapped("Press s to take a step and see it worked here.", width, "aside")
    brief = wrapped("Press s for a step.", width, "aside")
    return _first_within([summary + invitation, summary + brief, summary, brief], height)


def _first_within(choices: Sequence[list[Text]], height: int) -> list[Text]:
    return next((lines for lines in choices if len(lines) <= height), [])
