"""`tdtui list`: what there is to choose from."""

import click


@click.command("list")
def list_command() -> None:
    """List the built-in worlds and the methods."""
    from tdtui.methods.registry import METHODS
    from tdtui.worlds.catalogue import built_in_worlds

    sections = {
        "Worlds (or give a map file or a Gymnasium id)": built_in_worlds(),
        "Methods (for -a)": {name: method.summary for name, method in METHODS.items()},
    }
    formatter = click.HelpFormatter(max_width=100)
    for title, entries in sections.items():
        with formatter.section(title):
            formatter.write_dl(list(entries.items()))
    click.echo(formatter.getvalue(), nl=False)
