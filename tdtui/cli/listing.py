"""`tdtui list`: what there is to choose from."""

import click

Sections = dict[str, dict[str, str]]


@click.command("list")
def list_command() -> None:
    """List the built-in worlds, the methods and the lessons."""
    from tdtui.methods.registry import METHODS
    from tdtui.worlds.catalogue import built_in_worlds

    sections = {
        "Worlds (or give a map file, random:SIZE or a Gymnasium id)": built_in_worlds(),
        "Methods (for -a)": {name: method.summary for name, method in METHODS.items()},
    }
    write_sections(sections | lesson_list())


def lesson_list() -> Sections:
    from tdtui.course.catalogue import marked_titles

    return {"Lessons (for tdtui lesson; ● is finished)": marked_titles()}


def write_sections(sections: Sections) -> None:
    formatter = click.HelpFormatter(max_width=100)
    for title, entries in sections.items():
        with formatter.section(title):
            formatter.write_dl(list(entries.items()))
    click.echo(formatter.getvalue(), nl=False)
