"""`tdtui completion`: the shell completes commands, options, worlds, methods and lessons."""

import os
from collections.abc import Callable, Iterable, Mapping

import click
from click.shell_completion import CompletionItem, get_completion_class

VARIABLE = "_TDTUI_COMPLETE"
_SHELLS = ("bash", "zsh", "fish")

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


@click.command()
@click.argument("shell", type=click.Choice(_SHELLS))
def completion(shell: str) -> None:
    """Print the script that completes tdtui's commands: eval "$(tdtui completion bash)"."""
    kind = get_completion_class(shell)
    assert kind
    click.echo(kind(completion, {}, "tdtui", VARIABLE).source())


def complete(live: click.Command, commands: Mapping[str, click.Command]) -> int:
    """Answer the shell. The trainer has no command name, so click's own groups cannot."""
    kind = get_completion_class(os.environ[VARIABLE].partition("_")[0])
    if kind is None:
        return 1
    words, begun = (shell := kind(live, {}, "tdtui", VARIABLE)).get_completion_args()
    if words and words[0] in commands:
        shell.cli = commands[words.pop(0)]
    first_word = [name for name in commands if name.startswith(begun)] * (
        shell.cli is live and not words
    )
    items = [*map(CompletionItem, first_word), *shell.get_completions(words, begun)]
    named = [item for item in items if item.type == "plain"]
    click.echo("\n".join(map(shell.format_completion, named or items)))
    return 0


def names_or_files(names: Callable[[], Iterable[str]]) -> Completer:
    def items(
        context: click.Context, parameter: click.Parameter, begun: str
    ) -> list[CompletionItem]:
        found = [CompletionItem(name) for name in names() if name.startswith(begun)]
        return found or [CompletionItem(begun, type="file")]

    return items


def _worlds() -> Iterable[str]:
    from tdtui.worlds.catalogue import built_in_worlds

    return built_in_worlds()


def _methods() -> Iterable[str]:
    from tdtui.methods.registry import METHODS

    return METHODS


def _lessons() -> Iterable[str]:
    from tdtui.course.catalogue import built_in_lessons

    return built_in_lessons()


worlds, methods, lessons = map(names_or_files, (_worlds, _methods, _lessons))
files = names_or_files(list)
