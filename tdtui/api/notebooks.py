"""The pieces of HTML in which Jupyter shows a result. Users' text stays text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

_LEFT = ' style="text-align: left"'


def paragraph(text: str, bold: bool = False) -> str:
    return f"<p><b>{escape(text)}</b></p>" if bold else f"<p>{escape(text)}</p>"


def table(rows: Iterable[Sequence[str]], head: Sequence[str] = ()) -> str:
    """The first cell of each row names it."""

    def row(cells: Sequence[str], tag: str) -> str:
        first, *rest = map(escape, cells)
        others = "".join(f"<{tag}{_LEFT}>{cell}</{tag}>" for cell in rest)
        return f"<tr><th{_LEFT}>{first}</th>{others}</tr>"

    top = f"<thead>{row(head, 'th')}</thead>" if head else ""
    return f"<table>{top}<tbody>{''.join(row(cells, 'td') for cells in rows)}</tbody></table>"


def facts(title: str, values: Mapping[str, str | None]) -> str:
    """Return a title above a row for each value that there is."""
    return paragraph(title, bold=True) + table((k, v) for k, v in values.items() if v)
