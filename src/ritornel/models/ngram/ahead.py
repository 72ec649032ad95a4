"""Working ahead on other cores. Kernels and NumPy release the interpreter, so threads will do."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def mapped_ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """As `map`, with errors in the same order too. It holds only one more item than there are `threads`."""
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    rest = iter(items)
    with ThreadPoolExecutor(threads) as pool:
        while True:
            try:
                pending.append(pool.submit(function, next(rest)))
            except StopIteration:
                break
            except Exception:
                yield from (future.result() for future in pending)
                raise
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
