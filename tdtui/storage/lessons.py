"""A lesson in a saved run: the text of its file, and the student's place in it."""

from tdtui.core.errors import BadInput, printable
from tdtui.course.lesson import Bookmark, LessonSource, Whereabouts, lesson_of_notes
from tdtui.course.loading import lesson_from
from tdtui.course.prose import paragraphs_of
from tdtui.storage import format as saved
from tdtui.storage.archive import insist


def pack_lesson(bookmark: Bookmark | None) -> saved.SavedLesson | None:
    if bookmark is None or bookmark.lesson.source is None:
        return None
    source, is_there = bookmark.lesson.source, bookmark.whereabouts is Whereabouts.THERE
    return saved.SavedLesson(*source, bookmark.index + 1, dict(bookmark.numbers), is_there)


def pack_notes(bookmark: Bookmark | None) -> tuple[str, list[str]] | None:
    if bookmark is None or bookmark.lesson.source:
        return None
    blocks = [block for page in bookmark.lesson.pages for block in page.blocks]
    return bookmark.lesson.title, paragraphs_of(blocks, {})


def unpack_bookmark(file: saved.SavedStudy) -> Bookmark | None:
    """The page's numbers are in the file, so nothing has to be run to show it."""
    if file.lesson is None:
        if file.notes is None:
            return None
        lesson = lesson_of_notes(printable(file.notes[0]), file.notes[1])
        return Bookmark(lesson, whereabouts=Whereabouts.THERE)
    kept = file.lesson
    try:
        lesson = lesson_from(LessonSource(kept.name, kept.text, kept.maps))
    except BadInput as error:
        raise BadInput(f"its lesson: {error}") from None
    insist(kept.page <= len(lesson.pages), "its lesson has no such page")
    numbers = {text: printable(number[:200]) for text, number in kept.numbers.items()}
    whereabouts = Whereabouts.THERE if kept.at_its_scene else Whereabouts.AWAY
    return Bookmark(lesson, kept.page - 1, numbers, whereabouts)
