"""`tdtui check`: the first wrong update in the log of somebody's own program."""

from pathlib import Path
from typing import Any

import click

from tdtui.cli import completion
from tdtui.cli import options as shared
from tdtui.cli.output import WRONG, echo_json, others_print_aside
from tdtui.core.errors import BadInput, quote

_CANNOT_TELL = 2


@click.command()
@click.argument("file", metavar="LOG.csv", shell_complete=completion.files)
@shared.method_option
@click.option(
    "--world",
    metavar="WORLD",
    shell_complete=completion.worlds,
    help="Take the actions, terminal states and defaults from this world.",
)
@shared.json_option
@shared.setting_options
def check(file: str, methods: list[str], world: str | None, as_json: bool, **typed: Any) -> int:
    """Replay a log that your own program wrote, and find the first update that is wrong.

    \b
    The log has a row for each step, with these columns in any order:
      episode,step,state,action,reward,next_state,next_action,terminated,truncated,q_after
    One column done may stand for terminated and truncated. If α or ε changes, add
    a column alpha or epsilon. If Q does not start at one number, save it with
    np.save and give --initial-q FILE.npy: state s is its row s, action a its
    column a, and names count in the order in which they first appear in the log.

    The exit status is 0 if every row is right, 1 if one is wrong, and 2 if it cannot tell.
    """
    from tdtui.api.arguments import parsed_methods, setups_for
    from tdtui.cli.findings import finding_as_json, finding_as_text
    from tdtui.core.settings import parse_values
    from tdtui.logcheck.checking import check_log
    from tdtui.logcheck.finding import Verdict
    from tdtui.logcheck.first_values import read_first_table
    from tdtui.logcheck.from_world import with_endings_from
    from tdtui.logcheck.reading import read_log
    from tdtui.logcheck.stating import check_method, schedules_of, stated_hypothesis

    if len(methods) != 1:
        raise BadInput("say which method the log is of, with one -a, such as -a q-learning")
    ((method, own),), registry = parsed_methods(methods)
    table_file = typed.pop("initial_q") if _names_a_file(typed["initial_q"]) else None
    given = {name: text for name, text in typed.items() if text is not None}
    chosen = parse_values(given, registry.settings) | own
    check_method(method, chosen)
    log = read_log(_path_of(file), schedules_of(method))
    first_table = None
    if table_file is not None:
        first_table = read_first_table(_path_of(table_file), log, method)
    loaded_world = None
    if world is not None:
        with others_print_aside():
            (setup,), _ = setups_for(world, methods, typed)
        # A log is of a table, whatever features the world has by default.
        used = (name for name in setup.in_use if name not in ("trace-cutoff", "features"))
        defaults = {name: setup.settings[name] for name in used}
        chosen, loaded_world = defaults | chosen, setup.world
        log = with_endings_from(loaded_world, log)
    stated = stated_hypothesis(log, method, chosen, loaded_world, first_table)
    finding = check_log(log, stated, knows_actions=world is not None)
    if as_json:
        echo_json(finding_as_json(log, finding))
    else:
        click.echo(finding_as_text(log, finding))
    return {Verdict.RIGHT: 0, Verdict.WRONG: WRONG, Verdict.CANNOT_TELL: _CANNOT_TELL}[
        finding.verdict
    ]


def _names_a_file(text: str | None) -> bool:
    """Whether the value of --initial-q ends in an extension, which a number does not."""
    return text is not None and Path(text).suffix[1:].isalpha()


def _path_of(name: str) -> Path:
    from tdtui.core.files import existing_file

    path = existing_file(name)
    if path is None:
        raise BadInput(f"there is no file {quote(name)}")
    return path
