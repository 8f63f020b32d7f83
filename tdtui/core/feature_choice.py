"""The setting `features`: how an agent tells states apart."""

import re
from typing import NamedTuple

from tdtui.core.errors import BadInput, quote
from tdtui.core.kinds import Number

MOST_TILINGS = 64
_GROUPS = Number(1, 10**7, (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000), whole=True)
_TILINGS = Number(1, MOST_TILINGS, whole=True)
_TILES = Number(1, 256, (1, 2, 3, 4, 6, 8, 10, 12, 16, 24, 32), whole=True)
_TWO_NUMBERS = re.compile(r"\s*([^x×*]+)[x×*]([^x×*]+)")


class FeatureChoice(NamedTuple):
    """`kind` is table, bins, groups, tiles or vectors. Bins are a table over a Box's cells."""

    kind: str
    number: int = 0
    """The number of groups, or of tilings."""
    tiles: int = 0
    """The number of tiles along each axis."""

    @property
    def is_a_table(self) -> bool:
        """Whether each of the world's states has values of its own."""
        return self.kind in ("table", "bins")

    @property
    def has_weights(self) -> bool:
        """Whether a value is a sum of weights that other states share in part."""
        return self.kind in ("tiles", "vectors")


TABLE, BINS, VECTORS = map(FeatureChoice, ("table", "bins", "vectors"))
USUAL_TILES = FeatureChoice("tiles", 8, 8)


class FeaturesKind:
    """How a choice of features is typed, shown and nudged."""

    def parse(self, name: str, text: str) -> FeatureChoice:
        kind, colon, sizes = (part.strip() for part in text.lower().partition(":"))
        if not colon and kind in ("table", "bins", "vectors"):
            return FeatureChoice(kind)
        if not colon and kind == "tiles":
            return USUAL_TILES
        if colon and kind == "groups":
            return FeatureChoice(kind, int(_GROUPS.parse("the number of groups", sizes)))
        if kind == "tiles" and (numbers := _TWO_NUMBERS.fullmatch(sizes)):
            tilings = int(_TILINGS.parse("the number of tilings", numbers[1]))
            return FeatureChoice(
                kind, tilings, int(_TILES.parse("the number of tiles", numbers[2]))
            )
        raise BadInput(f"{name} must be {self.describe()}, not {quote(text)}")

    def show(self, value: FeatureChoice) -> str:
        if value.kind == "tiles":
            return f"tiles:{value.number}x{value.tiles}"
        return f"groups:{value.number}" if value.kind == "groups" else value.kind

    def nudge(self, value: FeatureChoice, direction: int) -> FeatureChoice:
        """Make groups or tiles finer or coarser. From any other kind, go to tiles."""
        if value.kind == "groups":
            return value._replace(number=int(_GROUPS.nudge(value.number, direction)))
        if value.kind == "tiles":
            return value._replace(tiles=int(_TILES.nudge(value.tiles, direction)))
        return USUAL_TILES

    def describe(self) -> str:
        return "table, bins, groups:N, tiles:TILINGSxTILES (as in tiles:8x8) or vectors"
