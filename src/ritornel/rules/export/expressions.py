"""A plain description of a language of characters, from which each notation is written."""

import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

START = "start"  # the name of a grammar's first rule


@dataclass(frozen=True)
class Text:
    """Just these characters, which may be none."""

    text: str


@dataclass(frozen=True)
class Characters:
    """Any one character of a set. Its ranges of code points include both ends, rise, and do not touch."""

    ranges: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, characters: Iterable[str]) -> Self:
        return cls.within((ord(character), ord(character)) for character in characters)

    @classmethod
    def within(cls, ranges: Iterable[tuple[int, int]]) -> Self:
        """From ranges in any order, which may overlap."""
        joined: list[tuple[int, int]] = []
        for first, last in sorted(ranges):
            if joined and first <= joined[-1][1] + 1:
                joined[-1] = joined[-1][0], max(last, joined[-1][1])
            else:
                joined.append((first, last))
        return cls(tuple(joined))

    def __contains__(self, character: str) -> bool:
        code = ord(character)
        index = bisect_right(self.ranges, (code, sys.maxunicode))
        return index > 0 and code <= self.ranges[index - 1][1]

    def __len__(self) -> int:
        return sum(last - first + 1 for first, last in self.ranges)

    def __or__(self, other: "Characters") -> "Characters":
        return Characters.within(self.ranges + other.ranges)

    def __and__(self, other: "Characters") -> "Characters":
        return ~(~self | ~other)

    def __sub__(self, other: "Characters") -> "Characters":
        return ~(~self | other)

    def __invert__(self) -> "Characters":
        """All other characters."""
        firsts = [0, *(last + 1 for _, last in self.ranges)]
        lasts = [*(first - 1 for first, _ in self.ranges), sys.maxunicode]
        return Characters(tuple((first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last))


@dataclass(frozen=True)
class Name:
    """Another rule of the grammar."""

    name: str


@dataclass(frozen=True)
class Series:
    """One part after another."""

    parts: tuple["Expression", ...]


@dataclass(frozen=True)
class Choice:
    options: tuple["Expression", ...]


@dataclass(frozen=True)
class Repeat:
    part: "Expression"
    least: int = 0
    most: int | None = None  # None is no limit


Expression = Text | Characters | Name | Series | Choice | Repeat
# Rules by name, START among them. A name is words of small ASCII letters and digits, joined by `_`, and begins with a
# letter. No rule may begin with itself, which llama.cpp refuses.
Grammar = Mapping[str, Expression]

NOTHING = Text("")
NO_CHARACTER = Characters(())


def series(*parts: Expression) -> Expression:
    """In its simplest form: flat, and with neighbouring texts joined."""
    flat: list[Expression] = []
    for part in parts:
        for own in part.parts if isinstance(part, Series) else [part]:
            if flat and isinstance(own, Text) and isinstance(flat[-1], Text):
                flat[-1] = Text(flat[-1].text + own.text)
            elif own != NOTHING:
                flat.append(own)
    if len(flat) > 1:
        return Series(tuple(flat))
    return flat[0] if flat else NOTHING


def choice(*options: Expression) -> Expression:
    """Of one or more, in its simplest form: flat, with no option twice, and optional if one is NOTHING."""
    flat = [own for option in options for own in (option.options if isinstance(option, Choice) else [option])]
    some = tuple(dict.fromkeys(option for option in flat if option != NOTHING))
    if not some:
        return NOTHING
    whole = Choice(some) if len(some) > 1 else some[0]
    return repeat(whole, 0, 1) if NOTHING in flat else whole


def repeat(part: Expression, least: int = 0, most: int | None = None) -> Expression:
    """In its simplest form."""
    if most == 0 or part == NOTHING:
        return NOTHING
    if least == most == 1:
        return part
    if (least, most) == (0, 1) and isinstance(part, Repeat) and part.least <= 1:
        return Repeat(part.part, 0, part.most)
    return Repeat(part, least, most)


def leaves(expression: Expression) -> Iterator[Text | Characters | Name]:
    match expression:
        case Series(parts) | Choice(parts):
            for part in parts:
                yield from leaves(part)
        case Repeat(part):
            yield from leaves(part)
        case _:
            yield expression


def replaced(expression: Expression, replacements: Mapping[Expression, Expression]) -> Expression:
    if expression in replacements:
        return replacements[expression]
    match expression:
        case Series(parts):
            return series(*(replaced(part, replacements) for part in parts))
        case Choice(options):
            return choice(*(replaced(option, replacements) for option in options))
        case Repeat(part, least, most):
            return repeat(replaced(part, replacements), least, most)
    return expression
