"""The law that each symbol of a sequence's first half has its partner in the second, as in a palindrome."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Clause, Explanation
from ritornel.core.law import Expected, Law, Symbol, either, quoted
from ritornel.core.predictor import Storable
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.evidence import broken_lines

EVEN, ODD = 0, 1
_FORM_BITS = 6  # for the kind of law, its order and its lengths


class _Read(NamedTuple):
    """The first `length` of these `symbols`. Places share a list that only grows, so that a step copies nothing."""

    symbols: list[Symbol]
    length: int

    def then(self, symbol: Symbol) -> "_Read":
        symbols = self.symbols
        if len(symbols) == self.length:
            symbols.append(symbol)
        elif symbols[self.length] != symbol:  # another place has gone on from here
            symbols = [*symbols[: self.length], symbol]
        return _Read(symbols, self.length + 1)


def partnered(length: int, mirrored: bool) -> tuple[range, range]:
    """The positions of the second half, and that of the partner of each. A middle symbol has none."""
    half = length // 2
    return range(length - half, length), range(half - 1, -1, -1) if mirrored else range(half)


@dataclass(frozen=True, eq=False)
class HalvesLaw(Law):
    """Nothing shows where the middle is until the sequence ends. So it is the end that this law allows or not."""

    kind = "halves"
    counts_keep_to_it = False

    mirrored: bool  # or else repeated
    pairs: frozenset[tuple[str, str]] | None  # the earlier and the later symbol. None means that any two equal ones do
    parities: tuple[int, ...]  # of the lengths
    may_be_empty: bool
    uses: int = 0  # the training lines that keep it

    @property
    def has_memory(self) -> bool:
        return True

    @property
    def compares_names(self) -> bool:
        return self.pairs is None

    @cached_property
    def _alphabet(self) -> frozenset[str]:
        return frozenset(symbol for pair in self.pairs or () for symbol in pair)

    @cached_property
    def _are_equal(self) -> bool:
        """Whether each symbol is its own partner and no other's."""
        return self.pairs is None or all(operator.eq(*pair) for pair in self.pairs)

    @property
    def bits(self) -> float:
        if self.pairs is None or self._are_equal:
            return _FORM_BITS
        return _FORM_BITS + len(self.pairs) * math.log2(len(self._alphabet))

    def start(self) -> _Read:
        return _Read([], 0)

    def step(self, place: _Read, symbol: Symbol) -> _Read | None:
        if symbol == END:
            return self.start() if self._may_end_at(place.length, place) else None
        return place.then(symbol) if self.pairs is None or symbol in self._alphabet else None

    def _may_end_at(self, length: int, read: _Read) -> bool:
        """As far as what has been read shows."""
        has_its_length = length % 2 in self.parities and (length > 0 or self.may_be_empty)
        return has_its_length and next(self._mismatches(length, read), None) is None

    def _mismatches(self, length: int, read: _Read) -> Iterator[tuple[int, int]]:
        """The positions of the earlier and the later symbol, were the sequence to have this length."""
        laters, earliers = partnered(length, self.mirrored)
        for later, earlier in zip(range(laters.start, read.length), earliers, strict=False):
            pair = read.symbols[earlier], read.symbols[later]
            if pair[0] != pair[1] if self.pairs is None else pair not in self.pairs:
                yield earlier, later

    def debt(self, place: _Read) -> int:
        return next(more for more in count() if self._may_end_at(place.length + more, place))

    def expected(self, place: _Read) -> Expected:
        return self._expected[self._may_end_at(place.length, place)]

    @cached_property
    def _expected(self) -> dict[bool, Expected]:
        """Where the sequence may end, and where not."""
        end = frozenset[Symbol]([END])
        if self.pairs is None:
            return {True: Expected(frozenset(), all_but=True), False: Expected(end, all_but=True)}
        return {True: Expected(end | self._alphabet), False: Expected(frozenset[Symbol](self._alphabet))}

    def demand(self, place: _Read, symbol: Symbol) -> str:
        if symbol != END:
            return f"Each symbol is {self._alphabet_words}"
        if not place.length:
            return f"{self._sentence}, and neither is empty"
        if place.length % 2 not in self.parities:
            return f"{self._sentence}, and the length is {self._parity_words}"
        earlier, later = next(self._mismatches(place.length, place))
        first, second = (f"{own + 1:,} ({quoted(place.symbols[own])})" for own in (earlier, later))
        return f"{self._sentence}. Symbol {second} does not match symbol {first}, so more must follow"

    @property
    def _sentence(self) -> str:
        if self._are_equal:
            return f"The second half {'mirrors' if self.mirrored else 'repeats'} the first"
        return f"The second half pairs up with the first, in {'reverse' if self.mirrored else 'the same'} order"

    @property
    def _alphabet_words(self) -> str:
        return either(map(quoted, sorted(self._alphabet)))

    @property
    def _parity_words(self) -> str:
        return either("even" if parity == EVEN else "odd" for parity in self.parities)

    def explain(self) -> Explanation:
        middle = "; the middle symbol has no partner" if ODD in self.parities else ""
        summary = [f"{self._sentence}.", f"The length is {self._parity_words}{middle}."]
        if self._are_equal and self.pairs is not None:
            summary.append(f"Each symbol is {self._alphabet_words}.")
        elif self.pairs is not None:
            for earlier in sorted({earlier for earlier, _ in self.pairs}):
                partners = either(quoted(later) for own, later in sorted(self.pairs) if own == earlier)
                summary.append(f"The partner of {quoted(earlier)} is {partners}.")
        return Explanation(self.kind, summary, [Clause(f"{self._sentence}.", self.uses)])

    def tallied(self, corpus: Corpus) -> Self:
        return replace(self, uses=int((~broken_lines(Rule([self]), corpus.with_ends())).sum()))

    def counts(self, corpus: Corpus) -> Storable:
        """Of each symbol, in a single state."""
        times = corpus.counts()
        rows = np.flatnonzero(times)
        arcs = np.column_stack([rows, np.zeros((len(rows), 2))]).astype(np.int32)
        return Automaton(corpus.vocabulary, arcs, times[rows].astype(np.float32), np.ones(1, np.float32), self.bits)

    def config(self) -> dict[str, Any]:
        return {
            "mirrored": self.mirrored,
            "pairs": None if self.pairs is None else sorted(map(list, self.pairs)),
            "parities": list(self.parities),
            "may_be_empty": self.may_be_empty,
            "uses": self.uses,
        }

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        stored: Sequence[Sequence[str]] | None = config["pairs"]
        pairs = None if stored is None else frozenset((earlier, later) for earlier, later in stored)
        parities = tuple(map(int, config["parities"]))
        law = cls(bool(config["mirrored"]), pairs, parities, bool(config["may_be_empty"]), int(config["uses"]))
        if not (parities and set(parities) <= {EVEN, ODD} and vocabulary.ids.keys() >= law._alphabet):
            raise ValueError("the lengths or the symbols of its law of halves are out of range")
        return law
