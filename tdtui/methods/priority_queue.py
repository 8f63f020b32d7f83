"""A queue of numbered items, the highest priority first, which holds each item at most once."""

from typing import NamedTuple

import numpy as np

from tdtui.core.kernels import kernel
from tdtui.core.types import Floats, Ints, within

NONE = -1


class PriorityQueue(NamedTuple):
    """A binary heap: the children of place i are at 2i + 1 and 2i + 2."""

    items: Ints
    priorities: Floats
    """By place in the heap."""
    places: Ints
    """For each item, its place in the heap, or NONE."""
    size: Ints


def new_queue(n_items: int) -> PriorityQueue:
    items, size = np.zeros(n_items, np.int64), np.zeros(1, np.int64)
    return PriorityQueue(items, np.zeros(n_items), np.full(n_items, NONE), size)


def queue_is_sound(queue: PriorityQueue) -> bool:
    size = int(queue.size[0])
    waiting = queue.items[:size]
    return (
        size == len(waiting) == np.count_nonzero(queue.places != NONE)
        and within(waiting, len(queue.items))
        and np.array_equal(queue.places[waiting], np.arange(size))
    )


@kernel
def insert(queue: PriorityQueue, item: int, priority: float) -> None:
    """Add an item. One that already waits keeps the higher of its two priorities."""
    place = queue.places[item]
    if place == NONE:
        place = queue.size[0]
        queue.size[0] += 1
    elif priority <= queue.priorities[place]:
        return
    while place > 0 and queue.priorities[(place - 1) >> 1] < priority:
        parent = (place - 1) >> 1
        _put(queue, place, queue.items[parent], queue.priorities[parent])
        place = parent
    _put(queue, place, item, priority)


@kernel
def take_first(queue: PriorityQueue) -> int:
    """Remove the item with the highest priority, and return it. There has to be one."""
    first, size, priorities = queue.items[0], queue.size[0] - 1, queue.priorities
    last, priority, place = queue.items[size], priorities[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and priorities[child + 1] > priorities[child]:
            child += 1
        if priorities[child] <= priority:
            break
        _put(queue, place, queue.items[child], priorities[child])
        place = child
    _put(queue, place, last, priority)
    queue.places[first], queue.size[0] = NONE, size
    return int(first)


@kernel
def _put(queue: PriorityQueue, place: int, item: int, priority: float) -> None:
    queue.items[place], queue.priorities[place], queue.places[item] = item, priority, place
