"""Notices and a progress bar on standard error, and a Ctrl+C that loses nothing."""

import signal
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import click

from tdtui.api.arguments import Listener

_BAR_UNITS = 1000


@dataclass
class Progress(Listener):
    hidden: bool = False

    def notice(self, message: str) -> None:
        click.echo(f"tdtui: {message}", err=True)

    def follow(self, shares: Iterator[float], call_off: Callable[[], None]) -> bool:
        """Ctrl+C ends the work between two of its yields."""
        interrupts: list[int] = []

        def interrupt(number: int, frame: object) -> None:
            interrupts.append(number)
            call_off()

        usual = signal.signal(signal.SIGINT, interrupt)
        try:
            hidden = self.hidden or not sys.stderr.isatty()
            with click.progressbar(length=_BAR_UNITS, file=sys.stderr, hidden=hidden) as bar:
                for share in shares:
                    bar.update(int(share * _BAR_UNITS) - bar.pos)
                    if interrupts:
                        break
            return not interrupts
        finally:
            signal.signal(signal.SIGINT, usual)
