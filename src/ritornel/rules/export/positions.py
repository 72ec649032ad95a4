"""The position automaton of a pattern (Glushkov 1961), and what it shows of ambiguity."""

from collections.abc import Iterable
from functools import reduce
from itertools import combinations, product
from operator import or_
from typing import NamedTuple

from ritornel.rules.export.expressions import NO_CHARACTER, Characters, Choice, Expression, Repeat, Series, Text

Positions = frozenset[int]  # those at which the latest character may have matched

START: Positions = frozenset([0])  # position 0 stands before the text
MOST_POSITIONS = 200_000


class _Ends(NamedTuple):
    """Of a part of the pattern."""

    first: set[int]
    last: set[int]
    may_be_empty: bool


class PositionAutomaton:
    """It has a position for each character or class of the pattern, with counts written out."""

    def __init__(self, pattern: Expression) -> None:
        self.classes = [NO_CHARACTER]
        self.follow: list[set[int]] = [set()]
        self._looping: set[int] = set()  # the positions within a repeat that has no limit
        whole = self._add(pattern)
        self.follow[0] = whole.first
        self.final = frozenset(whole.last | START if whole.may_be_empty else whole.last)

    @property
    def size(self) -> int:
        return len(self.classes) - 1

    def following(self, positions: Positions) -> set[int]:
        return set().union(*(self.follow[position] for position in positions))

    def class_of(self, positions: Iterable[int]) -> Characters:
        return reduce(or_, {self.classes[position] for position in positions}, NO_CHARACTER)

    def literal_at(self, position: int, longest: int) -> str:
        """The characters that must come from a position on. It is empty where that has a class."""
        literal = ""
        while len(self.classes[position]) == 1 and len(literal) < longest:
            literal += chr(self.classes[position].ranges[0][0])
            if len(self.follow[position]) != 1 or position in self.final:
                break
            (position,) = self.follow[position]
        return literal

    def _add(self, pattern: Expression) -> _Ends:
        match pattern:
            case Characters():
                return self._position(pattern)
            case Text(text):
                return self._chained(self._position(Characters.of(character)) for character in text)
            case Series(parts):
                return self._chained(map(self._add, parts))
            case Choice(options):
                firsts, lasts, empties = zip(*map(self._add, options), strict=True)
                return _Ends(set().union(*firsts), set().union(*lasts), any(empties))
            case Repeat():
                return self._repeated(pattern)
        raise ValueError("a pattern has no names")

    def _position(self, characters: Characters) -> _Ends:
        position = len(self.classes)
        if position > MOST_POSITIONS:
            raise ValueError("its pattern is too long")
        self.classes.append(characters)
        self.follow.append(set())
        return _Ends({position}, {position}, may_be_empty=False)

    def _link(self, last: set[int], first: set[int]) -> None:
        for position in last:
            self.follow[position] |= first

    def _chained(self, parts: Iterable[_Ends]) -> _Ends:
        whole = _Ends(set(), set(), may_be_empty=True)
        for part in parts:
            self._link(whole.last, part.first)
            first = whole.first | part.first if whole.may_be_empty else whole.first
            last = whole.last | part.last if part.may_be_empty else part.last
            whole = _Ends(first, last, whole.may_be_empty and part.may_be_empty)
        return whole

    def _repeated(self, pattern: Repeat) -> _Ends:
        if pattern.most is None:
            copies = [self._add(pattern.part) for _ in range(pattern.least - 1)]
            before = len(self.classes)
            loop = self._add(pattern.part)
            self._link(loop.last, loop.first)
            self._looping.update(range(before, len(self.classes)))
            return self._chained([*copies, loop._replace(may_be_empty=loop.may_be_empty or pattern.least == 0)])
        # x{1,3} is x(x(x)?)?, so that each character has one position.
        rest = self._chained([])
        for _ in range(pattern.most - pattern.least):
            rest = self._chained([self._add(pattern.part), rest])._replace(may_be_empty=True)
        return self._chained([*(self._add(pattern.part) for _ in range(pattern.least)), rest])

    def is_linear(self) -> bool:
        """Whether a matcher that backtracks takes linear time: two paths that part within a loop never meet again."""
        parted = {pair for position in self._looping for pair in combinations(sorted(self.follow[position]), 2)}
        waiting = list(parted)
        while waiting:
            one, other = waiting.pop()
            if not self.classes[one] & self.classes[other]:
                continue
            if one == other:
                return False
            following = set(product(self.follow[one], self.follow[other])) - parted
            parted |= following
            waiting += following
        return True


def parts_cleanly(head: Expression, tail: Expression) -> bool:
    """Whether a character always shows where the one ends and the other begins."""
    before = PositionAutomaton(head)
    after = PositionAutomaton(tail)
    return not before.class_of(before.following(before.final)) & after.class_of(after.follow[0])


def may_be_empty(expression: Expression) -> bool:
    return bool(START & PositionAutomaton(expression).final)


def start_differently(one: Expression, other: Expression) -> bool:
    automata = PositionAutomaton(one), PositionAutomaton(other)
    first, second = (automaton.class_of(automaton.follow[0]) for automaton in automata)
    return not first & second
