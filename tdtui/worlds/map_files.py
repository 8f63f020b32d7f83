"""Reading a world from a file."""

from pathlib import Path

from tdtui.core.errors import BadInput, printable
from tdtui.worlds.grid import TILES, grid_world
from tdtui.worlds.map_text import parse_rows
from tdtui.worlds.world import World

MAX_BYTES = 4_000_000


def read_map(path: Path) -> World:
    """Return the world in a map file, or raise BadInput that names the file and the fault."""
    try:
        return grid_world(printable(path.stem), parse_rows(_read_text(path), TILES))
    except BadInput as error:
        raise BadInput(f"{printable(str(path))}: {error}") from None


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadInput(f"a map file may have {MAX_BYTES:,} bytes at most")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise BadInput(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput("it is not UTF-8 text; save it as that") from None
