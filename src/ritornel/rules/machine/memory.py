"""Stacks and queues that never change, so that a step costs the same at any depth, and a caller may branch freely.

Both are linked lists. A queue keeps its newest symbols apart, in reverse, until the older ones have gone (Burton 1982).
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from ritornel.core.law import Symbol

_List: TypeAlias = "tuple[Symbol, int, _List] | None"  # a symbol, its class and the rest


class Filled(NamedTuple):
    top: Symbol  # the next to be taken
    top_class: int
    below: _List
    newest: _List  # of a queue


Memory = Filled | None


def pushed(stack: Memory, symbol: Symbol, symbol_class: int) -> Memory:
    return Filled(symbol, symbol_class, None if stack is None else stack[:3], None)


def enqueued(queue: Memory, symbol: Symbol, symbol_class: int) -> Memory:
    if queue is None:
        return Filled(symbol, symbol_class, None, None)
    return Filled(queue.top, queue.top_class, queue.below, (symbol, symbol_class, queue.newest))


def popped(memory: Memory) -> Memory:
    if memory is None:
        return None
    if memory.below is not None:
        return Filled(*memory.below, memory.newest)
    oldest_first = _reversed(memory.newest)
    return None if oldest_first is None else Filled(*oldest_first, None)


def _reversed(items: _List) -> _List:
    result: _List = None
    while items is not None:
        symbol, symbol_class, items = items
        result = (symbol, symbol_class, result)
    return result


def contents(memory: Memory) -> Iterator[Symbol]:
    """In the order in which they would be taken."""
    while memory is not None:
        yield memory.top
        memory = popped(memory)
