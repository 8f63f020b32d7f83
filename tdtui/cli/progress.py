"""A progress bar on standard error, and a Ctrl+C that loses nothing."""

import signal
import sys
from collections.abc import Callable, Iterator

import click

INTERRUPTED = 130
_BAR_UNITS = 1000


def announce_compiling() -> None:
    if sys.stderr.isatty():
        click.echo("Compiling, once…", err=True)


def follow(
    shares: Iterator[float], hidden: bool = False, call_off: Callable[[], None] = lambda: None
) -> bool:
    """Show work that yields its progress. Return False if Ctrl+C ended it, between two yields."""
    interrupts: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        call_off()

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        hidden = hidden or not sys.stderr.isatty()
        with click.progressbar(length=_BAR_UNITS, file=sys.stderr, hidden=hidden) as bar:
            for share in shares:
                bar.update(int(share * _BAR_UNITS) - bar.pos)
                if interrupts:
                    break
        return not interrupts
    finally:
        signal.signal(signal.SIGINT, usual)
