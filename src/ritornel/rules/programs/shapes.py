"""The shape of a cell: its letters and digits replaced by `a` and `9`. It tells an unfamiliar cell, and quotes none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, Self

from ritornel.options import Options
from ritornel.rules.programs.language import Column

Detail = Literal["lengths", "layout", "numerals", "punctuation", "characters", "filled"]
Trait = Literal["start", "end", "spaces", "digits", "thousands"]

_MOST_UNSEEN = 0.1  # the share of cells whose shape may be expected to be new, by the Good-Turing estimate
_MOST_SHAPES = 200
_RUN = re.compile(r"([a9])\1+")
_WORD = re.compile(r"a(?:['’-]?a)*")
_NUMERAL = re.compile(r"(?:9{1,3}(?:,999)+(?!9)|9+)(?:[.]9+)?")
_PHRASE = re.compile(r"a(?: +a)+")


class _Classes(dict[int, str]):
    """For `str.translate`."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))[0]
        self[code] = {"L": "a", "M": "a", "N": "9"}.get(category, chr(code))
        return self[code]


_CLASSES = _Classes()


def outlines(column: Column) -> list[str]:
    """A class for each character. Of a list, it only says whether that has items."""
    if set(map(type, column)) == {str}:
        together = "\0".join(column).translate(_CLASSES).split("\0")  # one call is much quicker than one a cell
        if len(together) == len(column):
            return together
    return [value.translate(_CLASSES) if isinstance(value, str) else "a" if value else "" for value in column]


def _lengths(outline: str) -> str:
    return _WORD.sub("a", outline)


def layout(outline: str) -> str:
    return _RUN.sub(r"\1", _lengths(outline))


def _numerals(outline: str) -> str:
    return layout(_NUMERAL.sub("9", outline))


def _punctuation(outline: str) -> str:
    return _PHRASE.sub("a", layout(outline))


def _characters(outline: str) -> str:
    return "".join(sorted(set(layout(outline))))


#: From the finest: the lengths of the numbers, the order of words and marks, that of the marks, and which there are.
#: In `numerals`, 7, 7.5 and 1,250.00 are alike. In `filled`, all cells are alike but blank ones.
_SHAPE: dict[Detail, Callable[[str], str]] = {
    "numerals": _numerals,
    "lengths": _lengths,
    "layout": layout,
    "punctuation": _punctuation,
    "characters": _characters,
    "filled": lambda outline: "a" if outline.strip() else "",
}


#: The details that are tried in turn, from the finest that matters.
_COARSENINGS: dict[Detail, tuple[Detail, ...]] = {
    "lengths": ("lengths", "layout", "punctuation", "characters"),
    "layout": ("layout", "punctuation", "characters"),
    "numerals": ("numerals", "characters"),
    "filled": ("filled",),
}

#: What cells of different shapes may still have in common, from the outline.
_TRAITS: dict[Trait, Callable[[str], str]] = {
    "start": lambda outline: outline[:1],
    "end": lambda outline: outline[-1:],
    "spaces": lambda outline: str(outline.count(" ")),
    "digits": lambda outline: str("9" in outline),
    "thousands": lambda outline: str("9,999" in outline),
}


_USUAL_TRAITS: tuple[Trait, ...] = "start", "end", "spaces", "digits"


class Shapes(Options):
    """The shapes of a column's examples, in the finest detail at which they recur, and the traits that all share."""

    detail: Detail
    seen: list[str]
    traits: dict[Trait, str] = {}  # noqa: RUF012 - pydantic copies it

    @classmethod
    def of(cls, column: Column, finest: Detail = "lengths", kept: Iterable[Trait] = _USUAL_TRAITS) -> Self:
        cells = outlines(column)
        fewest = 2 if finest == "numerals" else 1  # an amount has a shape for each sign
        for detail in _COARSENINGS[finest]:
            counts = Counter(map(_SHAPE[detail], cells))
            lone = list(counts.values()).count(1)
            if len(counts) <= _MOST_SHAPES and (lone <= _MOST_UNSEEN * len(cells) or len(counts) <= fewest):
                break
        values = {name: {_TRAITS[name](cell) for cell in cells if cell} for name in kept}
        traits = {name: own.pop() for name, own in values.items() if len(own) == 1}
        return cls(detail=detail, seen=sorted(counts), traits=traits)

    def unfamiliar(self, column: Column) -> list[int]:
        """The rows whose cell has none of these shapes."""
        cells = outlines(column)
        strange = {outline for outline in set(cells) if not self._covers(outline)}
        return [row for row, outline in enumerate(cells) if outline in strange] if strange else []

    def _covers(self, outline: str) -> bool:
        if outline and any(_TRAITS[name](outline) != value for name, value in self.traits.items()):
            return False
        shape = _SHAPE[self.detail](outline)
        if self.detail == "characters" and shape:
            return set(shape) <= set("".join(self.seen))
        return shape in self.seen
