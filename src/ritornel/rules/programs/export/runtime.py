"""What an exported Python function needs beside the primitives. Its source is copied into the file."""

import functools
import operator
import unicodedata
from collections.abc import Callable

from ritornel.rules.programs.cells import without_noise
from ritornel.rules.programs.language import LOOP_INPUTS
from ritornel.rules.programs.primitives.limits import FAULTS, Value


def blank_on_fault(function: Callable[..., Value]) -> Callable[..., Value]:
    """A step that does not apply gives None."""

    @functools.wraps(function)
    def attempt(*arguments: Value) -> Value:
        try:
            return function(*arguments)
        except FAULTS:
            return None

    return attempt


def text_of(cell: object) -> str:
    """Numbers and dates are read as their text."""
    if cell is None or cell != cell:  # NaN is a gap
        return ""
    cell = without_noise(cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return unicodedata.normalize("NFC", str(cell))


def concat(*pieces: Value) -> Value:
    return functools.reduce(operator.add, pieces)


class Position:
    """One turn of a loop: its `item` and `place`, and the items `earlier`, `later` and `around`."""

    def __init__(self, sequence: Value, index: int) -> None:
        self._sequence = sequence
        self._index = index

    def __getattr__(self, name: str) -> Value:
        return LOOP_INPUTS[name](self._sequence, self._index)


def loop(gather: Callable[..., Value], sequence: Value, body: Callable[[Position], Value]) -> Value:
    return gather(sequence, tuple(body(Position(sequence, index)) for index in range(len(sequence))))
