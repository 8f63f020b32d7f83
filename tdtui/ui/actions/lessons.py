"""Lessons: opening one, turning its pages, and leaving it."""

import asyncio
from functools import partial

from tdtui.course.catalogue import first_unfinished, lesson_after, marked_titles
from tdtui.course.lesson import Bookmark, Whereabouts, study_of
from tdtui.course.loading import load_lesson
from tdtui.ui.context import Context
from tdtui.ui.dialogs.prompts import Entry, Picker
from tdtui.ui.keymap import ActionGroup, Key, WhileBusy

GROUP = ActionGroup("Lessons")

_NO_LESSON = "No lesson is open: press l for the list."


@GROUP.action(Key("l", "lessons", "Open a lesson of the course, or a file", ranks=(0, 2)))
async def pick_lesson(context: Context) -> None:
    picker = Picker(
        "Lesson",
        hint="Pick with ↓ ↑, or type the path of a lesson's file. ● is finished.",
        accept=partial(open_lesson, context),
        entries=[Entry(name, title, name) for name, title in marked_titles().items()],
        current=first_unfinished() or "",
    )
    await context.host.open_dialog(picker)


async def open_lesson(context: Context, name: str) -> None:
    """Start a lesson, given its name or its path, or raise BadInput."""
    context.trainer.pause()
    context.open_study(await asyncio.to_thread(lambda: study_of(load_lesson(name))))


@GROUP.action(
    Key("n", "next", "Turn to the next page, or lesson", while_busy=WhileBusy.LOOKS),
)
async def next_page(context: Context) -> None:
    bookmark = context.pages.heading_for
    if bookmark and not bookmark.is_on_the_last_page:
        _turn(context, bookmark, 1)
        return
    if bookmark is not context.view.bookmark:  # The last page has yet to be seen.
        return
    following = first_unfinished()
    if bookmark:
        following = lesson_after(bookmark.lesson.source.name) if bookmark.lesson.source else None
    if following:
        await open_lesson(context, following)
    else:
        await pick_lesson(context)


@GROUP.action(
    Key("N", "previous", "Set this page's scene again, or turn back", while_busy=WhileBusy.LOOKS),
)
def previous_page(context: Context) -> None:
    context.pages.catch_up()
    bookmark = context.pages.heading_for
    if bookmark is None:
        context.say(_NO_LESSON)
    else:
        _turn(context, bookmark, -1 if bookmark.whereabouts is Whereabouts.THERE else 0)


@GROUP.action(Key("L", "leave", "Close the lesson, and keep its runs"))
def leave_lesson(context: Context) -> None:
    message = "" if context.view.bookmark else _NO_LESSON
    context.pages.close()
    context.say(message)
    context.painter.paint()


def _turn(context: Context, bookmark: Bookmark, pages: int) -> None:
    if bookmark.page.script and context.pages.has_own_work:
        context.leave_the_run()
    context.pages.turn_to(bookmark.lesson, max(0, bookmark.index + pages))
    context.acknowledge()
    context.painter.paint_soon()
