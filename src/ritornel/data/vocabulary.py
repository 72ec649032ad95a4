"""Symbols and their ids, novel symbols included.

Id 0 is the end symbol, which is also the input before a sequence's first symbol. Known symbols have the ids
1 to V - 1. Within a sequence, novel symbols get V, V + 1, ... as they first appear, so the id that the next
novel symbol would get stands for the outcome `<new>`. Weight tables clamp them all to one unknown row, V.
"""

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from ritornel.errors import InputError

END = 0
END_SYMBOL = "</s>"
NEW_SYMBOL = "<new>"
UNKNOWN_SYMBOL = "<unk>"
OTHER_LENGTH = "other"  # of a note: any that training never had
REMEMBERED = 4096


class Vocabulary:
    """`symbols` are the known ones, without the end; a user's own `</s>` is an ordinary symbol among them."""

    def __init__(
        self,
        symbols: Sequence[str],
        closed: bool = False,
        end: bool = True,
        remembered: int = REMEMBERED,
        seen: int | None = None,
    ) -> None:
        self.symbols = [END_SYMBOL, *symbols]
        self.ids = {symbol: index for index, symbol in enumerate(symbols, 1)}
        self.closed = closed  # no probability is kept for novel symbols
        self.end = end  # the end symbol is an outcome
        self.remembered = remembered  # how many of its latest novel symbols a sequence tells apart
        self.seen = len(symbols) if seen is None else seen  # later ids are outcomes, but are reported as novel
        if len(self.ids) != len(symbols) or remembered < 1:
            raise ValueError("a vocabulary needs distinct symbols and room for a novel one")

    def __len__(self) -> int:
        """V: the known symbols and the end."""
        return len(self.symbols)

    def __eq__(self, other: object) -> bool:
        """Whether both give the same ids to the same outcomes."""
        return isinstance(other, Vocabulary) and self.describe() | {"seen": 0} == other.describe() | {"seen": 0}

    def describe(self) -> dict[str, Any]:
        """The constructor's arguments, as JSON values."""
        flags = {name: getattr(self, name) for name in ("closed", "end", "remembered", "seen")}
        return {"symbols": self.symbols[1:], **flags}

    @property
    def takes_any(self) -> bool:
        """Whether it has an id for a symbol outside it."""
        return not self.closed or UNKNOWN_SYMBOL in self.ids

    def stand_in(self, symbol: str, source: object = None, line: int | None = None) -> int:
        """The id that a closed vocabulary gives a symbol outside it."""
        if self.seen < len(self.ids):  # only a vocabulary of all pitches has symbols that were not seen
            if ":" in symbol and (index := self.ids.get(f"{symbol.partition(':')[0]}:{OTHER_LENGTH}")):
                return index
            raise InputError(f"{symbol[:40]!r} is not a MIDI pitch, and this is a model of melodies", source, line)
        if UNKNOWN_SYMBOL not in self.ids:
            cause = f"{symbol[:40]!r} is outside the closed vocabulary, which has no {UNKNOWN_SYMBOL}"
            raise InputError(f"{cause}; train without --closed, or declare it with --alphabet", source, line)
        return self.ids[UNKNOWN_SYMBOL]

    def look_up(self, symbols: Sequence[str]) -> np.ndarray:
        """Ids of known symbols, and -1 for the others."""
        return np.fromiter(map(self.ids.get, symbols, repeat(-1)), np.int32, len(symbols))


class NovelSymbols:
    """Numbers the novel symbols of one sequence. Once it is full, the oldest is forgotten and would be new again.

    `lasting` ids never change, because a rule may compare any two names of a sequence.
    """

    __slots__ = ("_ids", "count", "lasting", "vocabulary")  # a live log has one for each case

    def __init__(self, vocabulary: Vocabulary, lasting: bool = False) -> None:
        self.vocabulary = vocabulary
        self.lasting = lasting
        self.count = 0
        self._ids = OrderedDict[Hashable, int]()

    def number(self, key: Hashable) -> int:
        if key not in self._ids:
            self._ids[key] = len(self.vocabulary) + self.count
            self.count += 1
            if self.count > self.vocabulary.remembered and not self.lasting:
                self._ids.popitem(last=False)
        return self._ids[key]

    def find(self, key: Hashable) -> int:
        """The id that `number` would give."""
        return self._ids.get(key, len(self.vocabulary) + self.count)

    def spellings(self) -> dict[int, str]:
        return {index: str(key) for key, index in self._ids.items()}

    def copy(self) -> "NovelSymbols":
        twin = NovelSymbols(self.vocabulary, self.lasting)
        twin.count, twin._ids = self.count, self._ids.copy()
        return twin
