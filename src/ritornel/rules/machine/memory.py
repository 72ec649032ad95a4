"""Stacks and queues that never change, so that a step costs the same at any depth, and a caller may branch freely.

Both are linked lists. A queue keeps its newest symbols apart, in reverse, until the older ones have gone (Burton 1982).
They are plain tuples, which take a fifth of the time of named ones to make.
"""

from collections.abc import Callable, Iterator
from typing import Final, TypeAlias

from ritornel.core.law import Symbol

_List: TypeAlias = "tuple[Symbol, int, _List] | None"  # a symbol, its class and the rest
# None if it is empty. Otherwise the next symbol to be taken, its class, those after it, and a queue's newest.
Memory: TypeAlias = "tuple[Symbol, int, _List, _List] | None"
TOP: Final = 0
TOP_CLASS: Final = 1
Action = Callable[[Memory, Symbol, int], Memory]  # it is given the symbol that was read, and its class


def pushed(stack: Memory, symbol: Symbol, symbol_class: int) -> Memory:
    return symbol, symbol_class, None if stack is None else stack[:3], None


def enqueued(queue: Memory, symbol: Symbol, symbol_class: int) -> Memory:
    if queue is None:
        return symbol, symbol_class, None, None
    top, top_class, older, newest = queue
    return top, top_class, older, (symbol, symbol_class, newest)


def kept_last(_: Memory, symbol: Symbol, symbol_class: int) -> Memory:
    return symbol, symbol_class, None, None


def kept_first(queue: Memory, symbol: Symbol, symbol_class: int) -> Memory:
    return queue or kept_last(queue, symbol, symbol_class)


def popped(memory: Memory, *_: object) -> Memory:
    if memory is None:
        return None
    _top, _class, older, newest = memory
    if older is not None:
        return (*older, newest)
    oldest_first = _reversed(newest)
    return None if oldest_first is None else (*oldest_first, None)


def _reversed(items: _List) -> _List:
    result: _List = None
    while items is not None:
        symbol, symbol_class, items = items
        result = (symbol, symbol_class, result)
    return result


def contents(memory: Memory) -> Iterator[Symbol]:
    """In the order in which they would be taken."""
    while memory is not None:
        yield memory[TOP]
        memory = popped(memory)
