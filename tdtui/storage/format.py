"""What `run.json` holds in a saved file. docs/saving.md describes it.

Every later release must read what these classes wrote: add fields with defaults, or else raise
VERSION and migrate.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from tdtui.worlds.numbering import MOST_WHOLE_NUMBERS
from tdtui.worlds.schema import GridFile

NAME, VERSION = "tdtui", 2
MOST_CHECKPOINTS = 8

Count = Annotated[int, Meta(ge=0, le=2**55)]
Pane = Annotated[int, Meta(ge=0, le=3)]
Typed = dict[str, str]
"""Settings as a user would type them."""
Place = tuple[Count, Count]


class Heading(Struct):
    """What can be read of a file of any version."""

    format: str
    version: int
    summary: str = ""


class SavedSlice(Struct):
    caption: str
    passenger: Place | None
    destination: Place | None


class SavedLayout(Struct):
    drawing: Literal["grid", "graph", "queue", "chart"]
    names: list[str]
    wind: list[int]
    row_labels: list[str]
    column_labels: list[str]
    caption: str
    slices: list[SavedSlice]
    column_groups: list[str] = field(default_factory=list)


class SavedLive(Struct):
    env_id: str
    env_args: dict[str, Any] | None
    """None if JSON cannot hold them."""
    axes: Annotated[
        list[tuple[str, Annotated[int, Meta(ge=1)], float, float, bool, list[str]]],
        Meta(min_length=1, max_length=MOST_WHOLE_NUMBERS + 64),
    ]
    """For each number observed: its name, size, low, high, whether it is binned, and any words."""
    with_mask: bool = False
    leaves_out: bool = False
    room: Count = 0
    """If observations are numbered as they are met, how many can be. Otherwise 0."""
    may_be_endless: bool = False
    seems_endless: bool = False


class SavedSimulator(Struct):
    """An environment that is neither a table nor Gymnasium's: its class's name, and its fields."""

    kind: str
    fields: dict[str, Any]


class SavedWorld(Struct):
    name: str
    rules: str
    slip: Annotated[float, Meta(ge=0, le=1)]
    defaults: Typed
    defaults_by_method: dict[str, Typed]
    caveats: dict[str, str]
    method: str | None
    episodes: Annotated[int, Meta(ge=1, le=10**6)]
    actions: Annotated[list[tuple[str, str, tuple[int, int] | None]], Meta(min_length=1)]
    rows: Annotated[list[str], Meta(min_length=1)]
    grid: GridFile | None
    layout: SavedLayout | None
    """None if `rows` and `grid` tell the whole story. Otherwise any table is among the arrays."""
    live: SavedLive | None
    endless: bool = False
    steps: Annotated[int, Meta(ge=1, le=10**15)] | None = None
    simulator: SavedSimulator | None = None


class SavedMapEdit(Struct):
    """A world as its difference from an earlier one. Their numbers follow those of `worlds`."""

    before: Count
    letters: dict[Count, Annotated[str, Meta(min_length=1, max_length=1)]]
    grid: GridFile
    slip: Annotated[float, Meta(ge=0, le=1)]
    rules: str | None
    """None if they are as before."""


class SavedDeclaration(Struct):
    """What a user's rule was declared with."""

    settings: dict[str, bool | int | float]
    memory: dict[str, tuple[str, tuple[Count, ...]]]
    """The type and shape of each array."""
    chooses: bool


class SavedSetup(Struct):
    world: Count
    method: str
    settings: Typed
    chosen: list[str]
    own: tuple[bool, list[str]] | None
    """For a user's rule: whether it looks ahead, and the settings that it uses."""
    declared: SavedDeclaration | None = None


class SavedRun(Struct):
    setup: Count
    episode: Count
    episode_start: Count
    curve_start: Count
    state: Count
    action: Annotated[int, Meta(ge=-1)]
    reward: float
    seed: Annotated[int, Meta(ge=0, le=10**15)]
    alpha_since: Place
    epsilon_since: Place
    bound: Annotated[float, Meta(gt=0, le=1e30)]
    status: Literal["going", "diverged", "settled", "out-of-range"]
    has_settled: bool
    episode_seed: Count = 0
    """In a live world, if it is not among the arrays, as in version 1."""
    temperature_since: Place = (0, 0)


class SavedGroup(Struct):
    step: Count
    runs: Annotated[list[SavedRun], Meta(min_length=1, max_length=4)]


class SavedEdit(Struct):
    step: Count
    pane: Pane
    setup: Count
    curve_start: int
    point: Count
    is_a_phase: bool = False


class SavedSteering(Struct):
    step: Count
    panes: list[Pane]
    action: Count
    next_action: Count


class SavedDesign(Struct):
    episodes: int | None
    steps: int | None
    runs: int | None
    metric: str | None
    sweep: dict[str, list[str]]
    move: tuple[Count, Count, Count] | None
    """Earlier files have this for `phases`: a step, and the worlds before and after it."""
    phases: list[tuple[Count, Count]] = field(default_factory=list)
    """If the experiment has a world of its own: each phase's first step, and its world."""


class SavedLesson(Struct):
    """A lesson's file with its maps, and the page that was open."""

    name: str
    text: str
    maps: dict[str, str]
    page: Annotated[int, Meta(ge=1)]
    numbers: dict[str, str]
    """The page's placeholders, as they were shown."""
    at_its_scene: bool


class SavedStudy(Heading, kw_only=True):
    worlds: list[SavedWorld]
    setups: list[SavedSetup]
    groups: Annotated[list[SavedGroup], Meta(min_length=1, max_length=MOST_CHECKPOINTS + 1)] = (
        field(name="races")
    )
    """Checkpoints in the order of their steps, and last of all the present."""
    yoked: bool
    edits: list[SavedEdit]
    steering: list[SavedSteering]
    design: SavedDesign
    notes: tuple[str, list[str]] | None
    """A title and paragraphs, for a lesson whose file is not known."""
    view: dict[str, Any]
    map_edits: list[SavedMapEdit] = field(default_factory=list)
    lesson: SavedLesson | None = None
