"""The patterns, such as `d mmm yyyy`, in which dates or times stand in the targets."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ritornel.rules.programs.language import Found
from ritornel.rules.programs.proposals.pieces import UNUSUAL, Targets, step

_MARKS = re.compile(r"[\W_]{0,3}")
_MOST_FIELDS = 5
_WRITING = 0.1  # the cost, beside that of the fields
_STAMP = re.compile("(?<![0-9])[12][0-9]{7}(?=[0-9]{4}(?:[0-9]{2})?(?![0-9]))")  # the date in 20210304174502
_NAMES = "mmmmm", "mmmm", "mmm", "dddd", "ddd", "DD", "dth", "qth", "AM", "A.M.", "A/P"

#: Turns English with capitals into what the targets have.
Spelling = Callable[[Found], Found]
SPELLINGS: tuple[Spelling, ...] = (
    lambda text: text,
    lambda text: step("upper", UNUSUAL, text),
    lambda text: step("lower", UNUSUAL, text),
)


class Field(NamedTuple):
    says: str  # a pattern says each thing once
    cost: float


class Writer:
    """`primitive` writes a value in a pattern of `fields`. `style` gives a small cost that breaks ties."""

    def __init__(
        self,
        primitive: str,
        fields: Mapping[str, Field],
        style: Callable[[Sequence[str]], float],
        targets: Targets,
        spellings: Sequence[Spelling] = SPELLINGS,
    ) -> None:
        self._primitive = primitive
        self._fields = fields
        self._style = style
        self._targets = targets
        self._spellings = spellings

    def pieces(self, value: Found) -> Iterator[Found]:
        """Each way of writing it that begins and ends where a word or a number of a target does."""
        for spelling in self._spellings:
            texts = {name: self._written(value, (name,), spelling)[0] for name in self._fields}
            patterns: dict[tuple[str, ...], None] = {}
            for row in self._targets.leads(value[0]):
                target = self._targets.column[row]
                own = {name: column[row] for name, column in texts.items() if column[row]}
                for start in range(len(target)):
                    if _is_boundary(target, start):
                        patterns |= dict.fromkeys(self._patterns(target, start, own, ()))
            for pattern in patterns:
                if spelling is self._spellings[0] or any(part in _NAMES for part in pattern):
                    piece = self._written(value, pattern, spelling)
                    if self._targets.have(piece[0]):
                        yield piece

    def _patterns(
        self, target: str, start: int, texts: Mapping[str, str], so_far: tuple[str, ...]
    ) -> Iterator[tuple[str, ...]]:
        """Those that go on from `so_far` at this place. A pattern is fields and marks in turn."""
        said = {self._fields[name].says for name in so_far[::2]}
        for name, text in texts.items():
            if target.startswith(text, start) and self._fields[name].says not in said:
                end = start + len(text)
                if _is_boundary(target, end):
                    yield (*so_far, name)
                if len(said) + 1 < _MOST_FIELDS:
                    marks = _MARKS.findall(target, end)[0]
                    yield from self._patterns(target, end + len(marks), texts, (*so_far, name, marks))

    def _written(self, value: Found, pattern: tuple[str, ...], spelling: Spelling) -> Found:
        names = pattern[::2]
        cost = _WRITING + sum(self._fields[name].cost for name in names) + self._style(names)
        return spelling(step(self._primitive, cost, value, "".join(pattern)))


def _is_boundary(text: str, place: int) -> bool:
    pair = text[max(place - 1, 0) : place + 1]
    if pair.isdigit() and any(date.end() == place for date in _STAMP.finditer(text)):
        return True
    return len(pair) < 2 or not (pair.isdigit() or pair.isalpha())
