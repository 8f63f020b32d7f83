"""A lesson's page. It has rows of its own above the panels, and can point at one of them."""

from functools import lru_cache

from tdtui.course.catalogue import lesson_after
from tdtui.course.lesson import Bookmark, Lesson, Whereabouts
from tdtui.course.prose import Line, Piece, Role, lines_of, usual_height
from tdtui.ui.drawing import palette
from tdtui.ui.drawing.canvas import BG, CHAR, FG, SPACE, Canvas, Span, shortened, width_of
from tdtui.ui.panels.arrangement import Box, Boxes

_LEFT, _WIDEST_TEXT = 2, 100
_ROWS_LEFT_FOR_THE_REST = 15
_ROOMY_HEIGHT = 36
_WIDTH_FOR_DOTS = 110
_COLOURS = {
    Role.WORDS: palette.TEXT,
    Role.QUESTION: palette.WARNING,
    Role.KEY: palette.ACCENT,
    Role.NUMBER: palette.BRIGHT,
}
_BOXES = {"map": ("heatmap",), "update": ("update", "updates"), "curve": ("returns",)}
"""The boxes of those panels that a lesson knows by another name."""


def page_height(bookmark: Bookmark, width: int, height: int) -> int:
    """All pages get the room of the longest, so that the panels stay put as they are turned."""
    lines = max(_most_lines(bookmark.lesson, _text_width(width)), len(_lines(bookmark, width)))
    margins = 3 if height >= _ROOMY_HEIGHT else 0
    return min(1 + lines + margins, height - _ROWS_LEFT_FOR_THE_REST)


def with_room_for_a_page(boxes: Boxes, width: int, rows: int) -> Boxes:
    """Given the boxes of a screen that is so many rows lower, put a page below its status line."""
    moved = {name: box._replace(y=box.y + rows) if box.y else box for name, box in boxes.items()}
    return moved | {"page": Box(0, 1, width, rows)}


def draw_page(canvas: Canvas, bookmark: Bookmark) -> None:
    lines = _lines(bookmark, canvas.width)
    is_roomy = canvas.height >= _most_lines(bookmark.lesson, _text_width(canvas.width)) + 4
    canvas.cells[..., BG] = palette.PAGE
    for y in range(canvas.height):
        canvas.write(0, y, Span("┃", palette.WARNING))
    top = 1 if is_roomy else 0
    _draw_heading(canvas.part(_LEFT, top, canvas.width - _LEFT - 1, 1), bookmark)
    first = 3 if is_roomy else 1
    if len(lines) > (room := canvas.height - first):
        lines[room - 1 :] = [
            [
                Piece("… ", Role.WORDS),
                Piece("?", Role.KEY),
                Piece(" shows the whole page.", Role.WORDS),
            ]
        ]
    for y, line in enumerate(lines, first):
        spans = (
            Span(text, _COLOURS[role], bold=role in (Role.KEY, Role.NUMBER)) for text, role in line
        )
        canvas.write(_LEFT, y, *spans)


def draw_seeds_withheld(canvas: Canvas) -> None:
    """Their results could give away the answer to this page's question, or to a later one."""
    note = "The results of many runs are hidden on this page. t shows them."
    canvas.write_centred((canvas.height - 1) // 2, Span(note, palette.FAINT))


def boxes_pointed_at(bookmark: Bookmark, boxes: Boxes, inspecting: bool) -> list[Box]:
    look = bookmark.page.look
    names = _BOXES.get(look.point, (look.point,))
    if look.point == "map":
        names += tuple(name for name in boxes if name.startswith("pane "))
        names = names if look.pane is None else ("heatmap", f"pane {look.pane}")
    elif look.point in ("inspector", "seeds"):  # Below panes, the two take turns in one box.
        names = ("inspector", "seeds") if inspecting == (look.point == "inspector") else ()
    return [boxes[name] for name in names if name in boxes]


def point_at(canvas: Canvas) -> None:
    """Give a panel the page's own edge, in the column that it leaves free, and colour its rule."""
    heading = canvas.cells[0]
    heading[(heading[:, CHAR] == ord("─")) & (heading[:, FG] == palette.BORDER), FG] = (
        palette.WARNING
    )
    for y in range(canvas.height):
        if canvas.cells[y, 0, CHAR] == SPACE:
            canvas.write(0, y, Span("┃", palette.WARNING))


def _draw_heading(canvas: Canvas, bookmark: Bookmark) -> None:
    position = [Span(f"  {bookmark.position}", palette.MUTED)]
    if canvas.width >= _WIDTH_FOR_DOTS:
        read, count = bookmark.index + 1, len(bookmark.lesson.pages)
        position += [
            Span(f"  {'●' * read}", palette.WARNING),
            Span("○" * (count - read), palette.FAINT),
        ]
    keys = _keys(bookmark)
    if canvas.width >= _WIDTH_FOR_DOTS:
        keys += _key("L", "leave", "leave_lesson")
    room = canvas.write_right(0, *keys) - width_of(position)
    title = Span(
        shortened(bookmark.lesson.title, room), palette.BRIGHT, bold=True, action="pick_lesson"
    )
    canvas.write(0, 0, title, *position)


def _keys(bookmark: Bookmark) -> list[Span]:
    source, onward = bookmark.lesson.source, "answer" if bookmark.page.asks else "next"
    if bookmark.is_on_the_last_page:
        onward = "next lesson" if source and lesson_after(source.name) else "lessons"
    keys = _key("n", onward, "next_page")
    if bookmark.whereabouts is Whereabouts.AWAY:
        return keys + _key("N", "reset page", "previous_page")
    return keys + (_key("N", "previous", "previous_page") if bookmark.index else [])


def _key(key: str, label: str, action: str) -> list[Span]:
    return [
        Span(f"  {key} ", palette.ACCENT, bold=True, action=action),
        Span(label, palette.MUTED, action=action),
    ]


def _text_width(width: int) -> int:
    return min(width - _LEFT - 1, _WIDEST_TEXT)


def _lines(bookmark: Bookmark, width: int) -> list[Line]:
    return lines_of(bookmark.page.blocks, bookmark.numbers, _text_width(width))


@lru_cache(maxsize=2)
def _most_lines(lesson: Lesson, width: int) -> int:
    return max(usual_height(page.blocks, width) for page in lesson.pages)
