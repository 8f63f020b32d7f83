"""How the screen was set, as it goes into a saved file and comes back."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

import msgspec


class Remembered(msgspec.Struct):
    view: str = ""
    zoom: Annotated[int, msgspec.Meta(ge=0, le=9)] = 0
    cursor: Annotated[int, msgspec.Meta(ge=0)] | None = None
    differences: bool = False
    all_panes: bool = True
    speed: Annotated[float, msgspec.Meta(ge=0.01)] | None = None
    """1e12 or more is flat out, for JSON has no infinity."""


def remembered(view: Mapping[str, Any]) -> Remembered:
    with suppress(msgspec.ValidationError):
        return msgspec.convert(view, Remembered)
    return Remembered()
