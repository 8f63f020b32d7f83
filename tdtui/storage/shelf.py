"""The runs that are kept without asking: a file for each, in the user's folder for state.

An open app holds a lock beside its file, so no other writes there, and a kill frees it.
"""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import platformdirs

from tdtui.core.errors import BadInput
from tdtui.core.files import writing
from tdtui.storage.studies import SUFFIX, Snapshot, read_summary

MOST_KEPT = 50


class Kept(NamedTuple):
    path: Path
    summary: str
    age: str
    in_use: bool


class Slot:
    """One app's place on the shelf. It takes over that of a resumed run, if that is free."""

    def __init__(self, resumed: Path | None = None) -> None:
        self._lock = resumed and _lock_of(resumed)
        fresh = _folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}{SUFFIX}"
        self.path = resumed if resumed and self._lock else fresh

    def write(self, snapshot: Snapshot) -> None:
        with writing(str(self.path)):
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            first = not self.path.exists()
            self._lock = self._lock or _lock_of(self.path)
            if self._lock is None:  # It was released, and another app has resumed it.
                self.path = Slot().path
                self._lock = _lock_of(self.path)
        snapshot.write(self.path)
        if first:
            _clear_out()

    def release(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None


def kept_runs(most: int = MOST_KEPT) -> list[Kept]:
    """Return the latest first, but those that are still open somewhere last."""
    kept: list[Kept] = []
    for path, in_use in sorted(((path, _in_use(path)) for path in _files()), key=lambda p: p[1]):
        with suppress(BadInput, OSError):
            if len(kept) < most:
                kept.append(Kept(path, read_summary(path), _age(path), in_use))
    return kept


def latest() -> Path | None:
    """Return the file of the run that was last left or cut off, even if it is damaged."""
    return min(_files(), key=_in_use, default=None)


def is_kept(path: Path) -> bool:
    return path.parent == _folder()


def _folder() -> Path:
    return platformdirs.user_state_path("tdtui")


def _files() -> list[Path]:
    times = {}
    for path in _folder().glob(f"*{SUFFIX}") if os.access(_folder(), os.R_OK) else ():
        with suppress(OSError):  # Another app may be clearing out.
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


def _lock_of(path: Path) -> IO[str] | None:
    """Return the lock, or None if another has it or this is not ours to lock."""
    try:
        file = path.with_suffix(".lock").open("a")
    except OSError:
        return None
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    except OSError:  # Some network file systems have no locks.
        pass
    return file


def _in_use(path: Path) -> bool:
    if lock := _lock_of(path):
        lock.close()
    return lock is None


def _clear_out() -> None:
    """Drop the oldest runs, and the drafts of saves that were killed."""
    with suppress(OSError):
        for path in _files()[MOST_KEPT:]:
            if not _in_use(path):
                path.unlink()
                path.with_suffix(".lock").unlink()
        for draft in _folder().glob(".*.part"):
            if not _in_use(draft.with_name(draft.name[1:].rsplit(".", 2)[0])):
                draft.unlink()


def _age(path: Path) -> str:
    seconds = time.time() - path.stat().st_mtime
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if (count := int(seconds // size)) > 0:
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "just now"
