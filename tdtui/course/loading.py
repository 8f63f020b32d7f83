"""Reading a lesson's file. Whatever can be found wrong without running it is found here."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from msgspec import structs

from tdtui.core.errors import BadInput, printable, quote, unknown
from tdtui.core.files import checked, existing_file, naming, parse_toml, read_text
from tdtui.core.settings import parse_values
from tdtui.course import prose
from tdtui.course.catalogue import lesson_files
from tdtui.course.claims import parse_claim
from tdtui.course.commands import Panes, pane_numbered, parse_command
from tdtui.course.lesson import PANELS, Lesson, LessonSource, Look, Page, Script
from tdtui.course.placeholders import Source, parse_placeholder
from tdtui.course.places import state_named
from tdtui.course.schema import LessonFile, PageFile, Runs, listed
from tdtui.engine.run import Run
from tdtui.engine.setup import Setup, TakesNoSteps, set_up
from tdtui.experiments.experiment import Design, Experiment, design_from
from tdtui.methods.registry import METHODS
from tdtui.worlds.catalogue import load_world_for_file, map_file_named
from tdtui.worlds.editing import cell_named, with_start
from tdtui.worlds.map_files import parse_map
from tdtui.worlds.world import Phase, World

_VIEWS = ("Q", "V", "policy", "error", "wrong", "exact", "visits")

_Worlds = Callable[[str], World]


def load_lesson(name: str, runs: int | None = None) -> Lesson:
    """Return the lesson with this built-in name or in this file. `runs` overrides its own."""
    built_in = lesson_files().get(name.lower())
    path = built_in or existing_file(name)
    if path is None and ("/" in name or "." in name):
        raise BadInput(f"there is no lesson file {quote(name)}")
    if path is None:
        raise unknown("lesson", name, lesson_files())
    with naming(path):
        if built_in:
            return lesson_from(LessonSource(name.lower(), path.read_text("utf-8"), {}), None, runs)
        return lesson_from(LessonSource("", read_text(path), {}), path.parent, runs)


def lesson_from(
    source: LessonSource, folder: Path | None = None, runs: int | None = None
) -> Lesson:
    """The maps that it names are looked for in `folder`, and become part of its source."""
    maps = dict(source.maps)

    @cache
    def world_named(name: str) -> World:
        if folder and name not in maps and (path := map_file_named(name, folder)):
            with naming(path):
                maps[name] = read_text(path)
        if name in maps:
            with naming(Path(name)):
                world = parse_map(Path(name), maps[name])
        else:
            world = load_world_for_file(name, folder or Path())
        METHODS.check_names_in(world)
        return world

    spec = checked(parse_toml(source.text), LessonFile)
    setups = _setups(spec, world_named)
    design = _design(spec, setups, runs)
    with suppress(TakesNoSteps):  # A lesson about planning has no experiment.
        Experiment(setups, design)  # It finds whatever does not go together.
    pages = _pages_of_plain_text(spec.text, setups, design) if spec.text or not spec.page else []
    pages += _pages(spec, world_named, runs, first_number=len(pages) + 1)
    title = printable(" ".join(spec.title.split()))
    return Lesson(title, pages, setups, design, source._replace(maps=maps))


def _pages_of_plain_text(text: str, setups: list[Setup], design: Design) -> list[Page]:
    """In a world that changes, these pages stand just after the first change."""
    changes = [phase.at for phase in setups[0].world.phases[:1]]
    commands = [parse_command(f"go to step {step}", Panes(setups)) for step in changes]
    script, blocks = Script(setups, commands, design), prose.parse_text(text, literal=True)
    return [Page(part, script, Look(shows_seeds=True)) for part in prose.in_pages(blocks)]


def _pages(
    spec: LessonFile, worlds: _Worlds, runs: int | None, first_number: int
) -> Iterator[Page]:
    """A page goes on with the runs of the one before, unless it says what to run."""
    running: Runs = spec
    script = Script(_setups(spec, worlds), [], Design())
    for number, content in enumerate(spec.page, first_number):
        with on_page(number):
            page = checked(content, PageFile)
            if (page.world, page.methods, page.settings, page.move_start) != (None,) * 4:
                running = _overridden(spec, page)
                script = Script(_setups(running, worlds), [], Design())
            commands = list(script.commands)
            for text in listed(page.do):
                panes = commands[-1].panes if commands else Panes(script.first_setups)
                commands.append(parse_command(text, panes))
            script = script._replace(commands=commands)
            design = _design(_overridden(running, page), script.setups, runs)
            yield _page(page, script._replace(design=design))


@contextmanager
def on_page(number: int) -> Iterator[None]:
    """Put a page's number before any complaint about it."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"page {number}: {error}") from None


def _overridden(usual: Runs, page: Runs) -> Runs:
    keys = {name: getattr(usual, name) for name in Runs.__struct_fields__}
    own = {name: value for name in keys if (value := getattr(page, name)) is not None}
    if own.keys() & {"episodes", "steps"}:
        keys |= {"episodes": None, "steps": None}
    if "world" in own:
        keys["move_start"] = None
    settings = (usual.settings or {}) | (page.settings or {})
    return structs.replace(Runs(**keys | own), settings=settings)


def _setups(spec: Runs, worlds: _Worlds) -> list[Setup]:
    world, shared = worlds(spec.world or ""), parse_values(spec.settings or {}, METHODS.settings)
    methods = map(METHODS.parse, listed(spec.methods))
    setups = [set_up(world, method, shared | own) for method, own in methods]
    if moved := spec.move_start:
        if not moved.after < (spec.steps or 0):
            raise BadInput("move-start counts steps, so the lesson needs more steps than that")
        later = with_start(world, cell_named(world, moved.to))
        world = replace(world, phases=(Phase(moved.after, later),))
        setups = [setup.with_edited_world(world) for setup in setups]
    return setups


def _design(spec: Runs, setups: list[Setup], runs: int | None) -> Design:
    counts = {"episodes": spec.episodes, "steps": spec.steps, "runs": runs or spec.runs}
    design, world = design_from(counts, spec.metric, spec.sweep or {}), setups[0].world
    return replace(design, world=world if world.phases else None)


def _page(spec: PageFile, script: Script) -> Page:
    blocks = prose.parse_text(spec.text) + prose.parse_text(spec.ask, prose.Role.QUESTION)
    if not blocks:
        raise BadInput("it has no text")
    if (height := prose.usual_height(blocks, prose.COLUMNS)) > prose.MOST_LINES:
        raise BadInput(
            f"its text takes {height} lines of {prose.COLUMNS} characters, and a small screen has "
            f"room for {prose.MOST_LINES}; shorten it, or make two pages of it"
        )
    claims = list(map(parse_claim, listed(spec.check)))
    look = _look(spec, script)
    experiment = cache(partial(Experiment, script.setups, script.design))
    texts = prose.placeholders_in(blocks) + [
        text for claim in claims for text in claim.placeholders
    ]
    placeholders = {
        text: parse_placeholder(text, script.setups, look.pane or 0, experiment) for text in texts
    }
    in_the_text = (placeholders[text] for text in prose.placeholders_in(blocks))
    if look.point == "seeds" or any(each.source is Source.SEEDS for each in in_the_text):
        experiment()
        look = look._replace(shows_seeds=True)
    return Page(blocks, script, look, "?" in spec.ask, placeholders, claims)


def _look(spec: PageFile, script: Script) -> Look:
    setups, point, select = script.setups, spec.point.lower(), str(spec.select).lower()
    pane = None if spec.pane is None else pane_numbered(spec.pane, setups)
    if point and point not in PANELS:
        raise unknown("panel", spec.point, PANELS)
    if point == "inspector" and not select:
        raise BadInput("the inspector shows a state, so select one")
    if point == "seeds" and select:
        raise BadInput("a selected state takes the place of the many seeds")
    if point in ("world", "backup", "traces", "curve") and (len(setups) > 1 or script.design.sweep):
        raise BadInput(f"only a single run, with no sweep, has the panel {point}")
    if spec.differences and len(setups) == 1:
        raise BadInput("differences take two panes")
    return Look(
        point=point,
        view=_view_named(spec.view, setups[pane or 0]) if spec.view else "",
        zoom=spec.zoom,
        select=state_named(setups[0].world, select) if select else None,
        pane=pane,
        differences=spec.differences,
        shows_spread=bool(spec.do) and script.commands[-1].ends_on_an_update,
    )


def _view_named(name: str, setup: Setup) -> str:
    with closing(Run(setup)) as run:
        views = {view.lower(): view for view in (*_VIEWS, *setup.method.all_tables(run.agent))}
    if name.lower() not in views:
        raise unknown("view", name, views.values())
    return views[name.lower()]
