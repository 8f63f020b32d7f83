"""`tdtui check`: the first wrong update in the log of somebody's own program."""

from typing import TYPE_CHECKING, Any

import click

from tdtui.cli import completion
from tdtui.cli import options as shared
from tdtui.cli.output import WRONG, echo_json, others_print_aside
from tdtui.core.errors import BadInput, quote

if TYPE_CHECKING:
    from tdtui.core.types import Flags
    from tdtui.homework.reading import Log
    from tdtui.worlds.world import World


@click.command()
@click.argument("file", metavar="LOG.csv", shell_complete=completion.files)
@shared.method_option
@click.option(
    "--world",
    metavar="WORLD",
    shell_complete=completion.worlds,
    help="Take the actions and the defaults from this world.",
)
@shared.json_option
@shared.setting_options
def check(file: str, methods: list[str], world: str | None, as_json: bool, **typed: Any) -> int:
    """Replay a log that your own program wrote, and find the first update that is wrong.

    \b
    The log has a row for each step, with these columns in any order:
      episode,step,state,action,reward,next_state,next_action,terminated,truncated,q_after
    """
    from tdtui.api.arguments import parsed_methods, setups_for
    from tdtui.cli.findings import finding_as_json, finding_as_text
    from tdtui.core.files import existing_file
    from tdtui.core.settings import parse_values
    from tdtui.homework.checking import check_log, check_method
    from tdtui.homework.reading import read_log

    if len(methods) != 1:
        raise BadInput("say which method the log is of, with one -a, such as -a q-learning")
    ((method, own),) = parsed_methods(methods)
    chosen = parse_values({name: text for name, text in typed.items() if text is not None}) | own
    check_method(method, chosen)
    if (path := existing_file(file)) is None:
        raise BadInput(f"there is no file {quote(file)}")
    log, offered = read_log(path), None
    if world is not None:
        with others_print_aside():
            (setup,) = setups_for(world, methods, typed)
        defaults = {name: setup.settings[name] for name in setup.in_use if name != "trace-cutoff"}
        chosen, offered = defaults | chosen, _offered_in(setup.world, log)
    finding = check_log(log, method, chosen, offered)
    if as_json:
        echo_json(finding_as_json(log, finding))
    else:
        click.echo(finding_as_text(log, finding))
    return WRONG * finding.wrong


def _offered_in(world: "World", log: "Log") -> "Flags":
    offered = world.table.offered | world.table.terminal[:, None]
    most = max(log.steps["action"].max(), log.steps["next_action"].max())
    if most >= offered.shape[1]:
        raise BadInput(f"the log has the action {most}, and {world.name} has {offered.shape[1]}")
    if world.live:  # Every state offers every action, so it does not matter what they are called.
        return offered[[0] * len(log.states)]
    for name in log.states:
        if not (name.isascii() and name.isdigit() and int(name) < len(offered)):
            raise BadInput(f"the log has the state {quote(name)}, which {world.name} does not")
    own: Flags = offered[list(map(int, log.states))]
    if not own[log.steps["state"], log.steps["action"]].all():
        raise BadInput(f"the log takes an action where {world.name} does not offer it")
    return own
