"""Exit statuses, and keeping standard output for the result alone."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

import click

WRONG, BAD_INPUT, INTERRUPTED = 1, 2, 130


@contextmanager
def others_print_aside() -> Iterator[TextIO]:
    """Send what an environment or a rule prints to standard error. Yield the real output."""
    real = sys.stdout
    with redirect_stdout(sys.stderr):
        yield real


def echo_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(result, allow_nan=False))
