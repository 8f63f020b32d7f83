"""What the user has asked for about the way in which a Box's observations are cut up."""

from typing import NamedTuple

from tdtui.core.feature_choice import FeatureChoice


class Binning(NamedTuple):
    """As typed: `20` or `20,12`, and `-1:1,-2:2`. One entry stands for all of a Box's numbers."""

    bins: str | None = None
    ranges: str | None = None
    features: FeatureChoice | None = None

    @property
    def asks_for_bins(self) -> bool:
        """Whether a table is wanted. Beside tiles, `bins` only sets the grid that shows them."""
        return self.features.is_a_table if self.features else self.bins is not None

    @property
    def asks_to_cut_up(self) -> bool:
        """Whether the numbers are meant as measurements, even if only whole ones are seen."""
        kind = self.features.kind if self.features else None
        return bool(self.bins or self.ranges) or kind in ("bins", "tiles")
