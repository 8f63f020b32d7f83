"""The folder that keeps machine code from one launch to the next: a file for each loop.

It only saves time, so whatever goes wrong with it is passed over.
"""

import os
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

MOST_BYTES = 50 * 2**20
"""That is room for several hundred loops. Those that were used longest ago make way."""

_SUFFIX = ".loop"
_TROUBLES = OSError, RuntimeError  # The second is raised where there is no home folder.


def folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or Path.home() / ".cache", "tdtui")


def read(name: str) -> bytes | None:
    try:
        path = folder() / (name + _SUFFIX)
        with suppress(OSError):
            os.utime(path)
        return path.read_bytes()
    except _TROUBLES:
        return None


def write(name: str, code: bytes) -> None:
    with suppress(*_TROUBLES):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        # No other process ever reads half a file. A draft that is left behind ages like the rest.
        draft = folder() / f"draft-{uuid4().hex}{_SUFFIX}"
        draft.write_bytes(code)
        draft.replace(folder() / (name + _SUFFIX))
    with suppress(*_TROUBLES):
        _make_room()


def _make_room() -> None:
    files = {path: path.stat() for path in folder().glob(f"*{_SUFFIX}")}
    total = 0
    for path in sorted(files, key=lambda path: files[path].st_mtime, reverse=True):
        total += files[path].st_size
        if total > MOST_BYTES:
            path.unlink()
