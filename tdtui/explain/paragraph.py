"""Remarks run on as one paragraph, in the fullest wording that there is room for."""

from collections.abc import Iterator, Sequence

from tdtui.explain.remark import Remark
from tdtui.explain.words import Text, Words, first_that_fits, length, wrapped

_LONGEST_LINE = 120


def paragraph(
    remarks: Sequence[Remark], subject: str, width: int, height: int, labels: Sequence[str] = ()
) -> list[Text]:
    """`subject` stands in for an opening "It". With `labels`, the first that fits opens it."""
    if height < 1:
        return []
    width = min(width, _LONGEST_LINE)
    for label in labels or [""]:
        for parts in _wordings(remarks):
            parts = _opened(parts, subject, label)
            if sum(length([part]) for part in parts) > width * height:
                continue
            # Each remark begins a line of its own, if that takes no more rows than there are.
            apart = [] if label else [line for part in parts for line in _flowed([part], width)]
            if 0 < len(apart) <= height:
                return apart
            if len(lines := _flowed(parts, width)) <= height:
                return lines
    return [first_that_fits([[Words(x, "pane", True)] for x in labels], width)] if labels else []


def _wordings(remarks: Sequence[Remark]) -> Iterator[list[Words]]:
    """Yield ever less: first briefer wordings, and then fewer remarks."""
    events = sum(remark.event is not None for remark in remarks)
    for count in range(len(remarks), 0, -1):
        kept = remarks[:count]
        brevities = max(len(remark.wordings) for remark in kept)
        # An event is not told more briefly just to make room for what holds at any step.
        if events and count > events:
            brevities = 1
        for brevity in range(brevities):
            # Nor does the first remark come down to its barest wording for the sake of others.
            levels = [min(brevity, len(remark.wordings) - 1) for remark in kept]
            if count > 1:
                levels[0] = min(levels[0], max(0, len(kept[0].wordings) - 2))
            yield [Words(r.wordings[level], r.role) for r, level in zip(kept, levels, strict=True)]


def _opened(parts: list[Words], subject: str, label: str) -> list[Words]:
    first, *rest = parts
    predicate = first.text.removeprefix("It ")
    if not label:
        return _with_subject(parts, subject)
    if label.isdigit():  # The colon keeps a pane's number from being read as a count.
        return [Words(f"{label}:", "pane", True), *parts]
    label += ":" if predicate == first.text else ""
    return [Words(label, "pane", True), first._replace(text=predicate), *rest]


def _with_subject(parts: list[Words], subject: str) -> list[Words]:
    """Name the subject in the first remark that opens with "It"."""
    for i, part in enumerate(parts):
        if part.text.startswith("It "):
            named = part._replace(text=subject + part.text.removeprefix("It"))
            return [*parts[:i], named, *parts[i + 1 :]]
    return parts


def _flowed(parts: list[Words], width: int) -> list[Text]:
    """Wrap the parts as one text, in which each keeps its role."""
    whole = " ".join(part.text for part in parts)
    lines, end = [], 0
    for (words,) in wrapped(whole, width):
        start = whole.index(words.text, end)
        end, line, offset = start + len(words.text), [], 0
        for part in parts:
            after = offset + len(part.text) + 1
            if text := whole[max(start, offset) : min(end, after)]:
                line.append(part._replace(text=text))
            offset = after
        lines.append(line)
    return lines
