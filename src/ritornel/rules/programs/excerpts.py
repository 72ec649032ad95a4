"""Where every target is a stretch of an input: how it is cut out, and the rows that are cut otherwise."""

import re
import zlib
from collections.abc import Iterable
from typing import Literal, Self

from ritornel.options import Options
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Column
from ritornel.rules.programs.primitives.limits import Value

Side = Literal["before", "after"]

_LETTER = r"[^\W\d_]"
_INSIDE_A_WORD = re.compile(rf"(?<=[^\W_])[^\W_]|(?<={_LETTER}-){_LETTER}|(?<={_LETTER})-{_LETTER}")
_WORD = re.compile(r"[^\W_]+")
_SIDES: tuple[Side, ...] = "before", "after"
_CHECKSUM_VALUES = 1 << 16  # so few that a checksum does not give a word away


class Excerpt(Options):
    """No target begins or ends within a word.

    Attributes:
        input: Its number.
        neighbours: Checksums of the words next to the targets, on a side where these differ and yet all recur, as
            `www` and `https` do before a host. The user may have meant to leave out just those.
    """

    input: int
    neighbours: dict[Side, list[int]] = {}  # noqa: RUF012 - pydantic copies it

    @classmethod
    def of(cls, numbers: Iterable[int], examples: Examples) -> Self | None:
        """For the first of these inputs that holds every target."""
        for number in numbers:
            pairs = list(zip(examples.inputs[number], examples.targets, strict=True))
            if all(_holds(*pair) and not _cuts_a_word(*pair) for pair in pairs):
                literals = {side: _literals(pairs, side) for side in _SIDES}
                return cls(input=number, neighbours={side: own for side, own in literals.items() if own})
        return None

    def in_a_word(self, column: Column, answers: Column) -> list[int]:
        pairs = enumerate(zip(column, answers, strict=True))
        return [row for row, pair in pairs if _holds(*pair) and _cuts_a_word(*pair)]

    def beside_other_words(self, column: Column, answers: Column) -> list[int]:
        return [
            row
            for side, known in self.neighbours.items()
            for row, (cell, answer) in enumerate(zip(column, answers, strict=True))
            if _holds(cell, answer) and (word := _neighbour(cell, answer, side)) and _checksum(word) not in known
        ]


def _holds(cell: Value, answer: Value) -> bool:
    return isinstance(cell, str) and isinstance(answer, str) and answer in cell


def _cuts_a_word(cell: str, answer: str) -> bool:
    """Wherever the answer stands in the cell."""
    start = cell.find(answer)
    while start >= 0:
        if not (_INSIDE_A_WORD.match(cell, start) or _INSIDE_A_WORD.match(cell, start + len(answer))):
            return False
        start = cell.find(answer, start + 1)
    return True


def _neighbour(cell: str, answer: str, side: Side) -> str:
    """Empty at an end of the cell."""
    start = cell.find(answer)
    words = _WORD.findall(cell[:start])[-1:] if side == "before" else _WORD.findall(cell[start + len(answer) :])[:1]
    return "".join(words).lower()


def _literals(pairs: list[tuple[str, str]], side: Side) -> list[int]:
    neighbours = {_neighbour(cell, target, side) for cell, target in pairs}
    words = [set(_WORD.findall(cell.lower())) for cell, _ in pairs]
    all_recur = all(word.isalpha() and sum(word in own for own in words) > 1 for word in neighbours - {""})
    return sorted(map(_checksum, neighbours - {""})) if len(neighbours) > 1 and all_recur else []


def _checksum(word: str) -> int:
    return zlib.crc32(ascii(word).encode()) % _CHECKSUM_VALUES
