"""The built-in lessons in the course's order, and which of them the user has finished.

Listing them loads nothing else.
"""

import tomllib
from contextlib import suppress
from pathlib import Path

import platformdirs

_FOLDER = Path(__file__).parents[1] / "lessons"


def lesson_files() -> dict[str, Path]:
    """Return them by name. A number before a file's name puts it in order."""
    return {path.stem.partition("-")[2]: path for path in sorted(_FOLDER.glob("*.toml"))}


def built_in_lessons() -> dict[str, str]:
    """Return the name and the title of each."""
    files = lesson_files().items()
    return {name: tomllib.loads(path.read_text("utf-8"))["title"] for name, path in files}


def marked_titles() -> dict[str, str]:
    """Return the same, with a mark on each title that says whether the lesson is finished."""
    finished = finished_lessons()
    return {
        name: f"{'●' if name in finished else '○'} {title}"
        for name, title in built_in_lessons().items()
    }


def lesson_after(name: str) -> str | None:
    """Return the next lesson of the course, unless this one is the last or is no part of it."""
    names = list(lesson_files())
    return names[names.index(name) + 1] if name in names[:-1] else None


def first_unfinished() -> str | None:
    finished = finished_lessons()
    return next((name for name in lesson_files() if name not in finished), None)


def finished_lessons() -> list[str]:
    try:
        marks = {path.name for path in _marks().iterdir()}
    except OSError:
        return []
    return [name for name in lesson_files() if name in marks]


def mark_finished(name: str) -> None:
    """Remember that a lesson was read to its last page. A full disk is no reason to interrupt."""
    if name in lesson_files():
        with suppress(OSError):
            _marks().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            _marks().mkdir(exist_ok=True)
            (_marks() / name).touch()


def _marks() -> Path:
    """Each finished lesson has an empty file here, so two apps never undo each other's work."""
    return platformdirs.user_state_path("tdtui") / "finished-lessons"
