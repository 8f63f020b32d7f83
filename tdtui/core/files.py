"""Reading the files that users write."""

import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tdtui.core.errors import BadInput, printable, unknown
from tdtui.core.settings import SETTINGS

S = TypeVar("S", bound=msgspec.Struct)

_MOST_BYTES = 4_000_000


class Section(
    msgspec.Struct, frozen=True, kw_only=True, rename="kebab", forbid_unknown_fields=True
):
    """A table in a TOML file."""


def existing_file(name: str, folder: Path = Path()) -> Path | None:
    try:
        path = folder / Path(name).expanduser()
        return path if name and path.exists() else None
    except (OSError, RuntimeError, ValueError):  # Too long for a path, or the home of nobody.
        return None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put a file's name before any complaint about it."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{printable(str(path))}: {error}") from None
    except OSError as error:
        raise BadInput(f"{printable(str(path))}: cannot read it: {error.strerror}") from None


def read_text(path: Path, most_bytes: int = _MOST_BYTES) -> str:
    """Return the text of a user's file, saved as UTF-8, as UTF-16 or in Windows' own encoding."""
    from bs4 import UnicodeDammit  # It takes 80 ms, which the built-in worlds are spared.

    with path.open("rb") as file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise BadInput(f"it may have {most_bytes:,} bytes at most")
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def parse_toml(text: str, verbatim: Collection[str] = ()) -> dict[str, Any]:
    """The keys inside the `verbatim` tables are the user's own names, and stay as they are."""
    try:
        typed = tomllib.loads("\n".join(text.splitlines()))
        content: dict[str, Any] = _with_plain_keys(typed, verbatim)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not valid TOML: {printable(str(error))}") from None
    return content


def checked(content: dict[str, Any], kind: type[S]) -> S:
    keys = [field.encode_name for field in msgspec.structs.fields(kind)]
    for key in content:
        if key in SETTINGS and key not in keys:
            raise BadInput(f"{key} belongs under [settings]")
        if key not in keys:
            raise unknown("key", key, keys)
    try:
        return msgspec.convert(content, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(printable(str(error).replace("`$.", "`").replace("Object ", ""))) from None


def _with_plain_keys(value: Any, verbatim: Collection[str] = ()) -> Any:
    """Let keys be written in any case, and with _ for -. One-letter keys are tiles."""
    if isinstance(value, list):
        return list(map(_with_plain_keys, value))
    if not isinstance(value, dict):
        return value
    keys = [key.lower().replace("_", "-") if len(key) > 1 else key for key in value]
    if len(set(keys)) < len(keys):
        raise ValueError(f"the key {max(keys, key=keys.count)} is given twice")
    pairs = zip(keys, value.values(), strict=True)
    return {key: inner if key in verbatim else _with_plain_keys(inner) for key, inner in pairs}
