"""`tdtui open`: a saved run."""

from typing import Any

import click

from tdtui.cli.screen import open_app, screen_options
from tdtui.core.errors import BadInput, quote


@click.command("open")
@click.argument("file")
@screen_options
def open_command(file: str, **options: Any) -> int:
    """Open a run that was saved with S or with 'train --save', paused at its step."""
    from tdtui.core.files import existing_file
    from tdtui.storage.studies import open_study

    if (path := existing_file(file)) is None:
        raise BadInput(f"there is no file {quote(file)}")
    return open_app(open_study(path), options | {"paused": True}, path)
