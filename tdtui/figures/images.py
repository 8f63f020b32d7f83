"""Values and policies over a continuous space, as images with the agent's trajectory."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdtui.core.outputs import Output
from tdtui.core.types import Floats, Ints
from tdtui.figures import style
from tdtui.figures.files import figure_for
from tdtui.figures.maps import range_of_colours
from tdtui.worlds.numbering import Axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap, Normalize

_SIDE, _HEAD, _BESIDE = 3.6, 0.9, 1.9
"""In inches: an image with its labels, the title above all, and the keys at their right."""


class Picture(NamedTuple):
    """What one run has learnt. Its arrays are indexed by row and column, from the top left."""

    title: str
    colour: int
    values: Floats
    """NaN where nothing has been learnt."""
    choices: Ints | None
    """The greedy action, or −1 where there is not just one. Prediction has none at all."""
    moves: Floats
    """The latest steps, indexed [step, its start or its end, across or up]."""
    diverged: bool


class Space(NamedTuple):
    """What all the pictures share."""

    across: Axis
    up: Axis
    actions: Sequence[str]
    quantity: str
    """What the colours of the values stand for."""


def write_images(
    pictures: Sequence[Picture], space: Space, output: Output, title: str, subtitle: str
) -> None:
    """Draw one run's values beside its policy, or several runs' values above their policies."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
    from matplotlib.patches import Patch

    kinds = 2 if any(picture.choices is not None for picture in pictures) else 1
    rows, columns = (1, kinds) if len(pictures) == 1 else (kinds, len(pictures))
    size = max(2, columns) * (_SIDE + 0.4) + _BESIDE, rows * _SIDE + _HEAD
    sound = [picture for picture in pictures if not picture.diverged] or pictures
    values = np.concatenate([picture.values[np.isfinite(picture.values)] for picture in sound])
    scale = Normalize(*range_of_colours(values))
    blues = LinearSegmentedColormap.from_list("", style.BLUES_OF_AN_IMAGE)
    tints = style.of_actions(len(space.actions))
    with figure_for(output, size) as figure:
        figure.set_layout_engine("constrained", rect=(0.01, 0.01, 0.98, 0.99 - _HEAD / size[1]))
        inches = figure.dpi_scale_trans
        figure.text(0.25, size[1] - 0.42, title, transform=inches, size=17, weight="bold")
        figure.text(0.25, size[1] - 0.68, subtitle, transform=inches, size=10, color=style.MUTED)
        grid = figure.subplots(rows, columns, squeeze=False).reshape(kinds, len(pictures))
        for picture, of_run in zip(pictures, grid.T, strict=True):
            _draw(of_run[0], picture, space, picture.values, (blues, scale))
            colour = style.series(picture.colour)
            of_run[0].set_title(picture.title, color=colour, size=13, weight="bold")
            if picture.choices is not None:
                choices = np.where(picture.choices < 0, np.nan, picture.choices)
                by_action = ListedColormap(tints), Normalize(-0.5, len(tints) - 0.5)
                _draw(of_run[1], picture, space, choices, by_action)
                of_run[1].set_title("greedy policy", color=style.MUTED, size=12)
            elif kinds == 2:
                of_run[1].set_axis_off()
        bar = figure.colorbar(ScalarMappable(scale, blues), ax=grid[0, -1])
        bar.ax.set_title(space.quantity, color=style.MUTED, size=11)
        bar.outline.set_linewidth(0)
        if kinds == 2:
            key = [Patch(color=c, label=name) for c, name in zip(tints, space.actions, strict=True)]
            grid[1, -1].legend(handles=key, loc="upper left", bbox_to_anchor=(1, 1), fontsize=11)


def _draw(
    axes: "Axes",
    picture: Picture,
    space: Space,
    image: Floats,
    colours: tuple["Colormap", "Normalize"],
) -> None:
    from matplotlib.collections import LineCollection

    across, up = space.across, space.up
    extent = across.low, across.high, up.low, up.high
    axes.set(facecolor=style.UNLEARNT, xlabel=across.name, ylabel=up.name)
    axes.imshow(image, *colours, aspect="auto", interpolation="nearest", extent=extent)
    if len(picture.moves):
        axes.add_collection(LineCollection(list(picture.moves), colors=style.INK, linewidths=1.3))
        axes.plot(*picture.moves[-1, 1], "o", color=style.series(0), markeredgecolor=style.INK)
    axes.set(xlim=extent[:2], ylim=extent[2:])
    axes.locator_params(nbins=5)
    axes.tick_params(labelsize=9.5, length=2)
    axes.spines[:].set_visible(False)
