"""A law says that something never happens. It is a small monitor, which reads a sequence a symbol at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Explanation
from ritornel.core.trace import Trace
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.errors import InputError, unknown_name

# The kinds of law, the plainest and cheapest first. Each is a folder of `rules/`, whose `law.py` has the class named
# here, and whose `find.py` has its finder (see `rules/finding.py`). Model files store the names.
KINDS = {
    "function": "FunctionLaw",  # it gives up at once without a marker, and other kinds would memorise its answers
    "halves": "HalvesLaw",  # to a pattern, a palindrome is any run of letters
    "grammar": "GrammarLaw",  # it asks for brackets that nest, which no pattern can say
    "pattern": "PatternLaw",
    "names": "NamesLaw",
    "automaton": "AutomatonLaw",
    "order": "OrderLaw",
    "count": "CountLaw",
    "machine": "MachineLaw",
}

# A symbol as the user spells it; or END; or the id of a novel symbol, where only its identity is known.
Symbol = str | int
# Where a law stands in a sequence: any value but None. It never changes, so a caller may branch from it.
Place = Any

_MOST_LISTED = 8  # symbols in one phrase


class Event(str):
    """A symbol of a log, with the cells that a law asked for, as numbers. To any other law it is just the symbol."""

    __slots__ = ("attributes", "number", "rows")
    attributes: Mapping[str, float]
    rows: Sequence[Mapping[str, Any]]  # of its case, if they were kept. Each is slow to make, and seldom needed
    number: int  # among them

    @property
    def row(self) -> Mapping[str, Any]:
        """Its cells as the user wrote them, for a reason to quote."""
        return self.rows[self.number] if self.rows else {}


@dataclass(frozen=True)
class Expected:
    """What a law allows next: these symbols, or with `all_but`, any except these. The end is the symbol END."""

    symbols: frozenset[Symbol]
    all_but: bool = False

    def __contains__(self, symbol: Symbol) -> bool:
        return (symbol in self.symbols) != self.all_but

    def mask(self, columns: Mapping[Symbol, int]) -> np.ndarray:
        """Whether each symbol of `columns` is allowed; and last, whether any other is."""
        allowed = np.full(len(columns) + 1, self.all_but)
        allowed[[columns[symbol] for symbol in self.symbols if symbol in columns]] = not self.all_but
        return allowed


class Law(ABC):
    """One monitor. A sequence keeps the law if `step` takes all its symbols, and then END."""

    kind: ClassVar[str]  # its name in `KINDS`
    # Whether it knows classes of characters, such as digits. It is then also sought in the characters of lines that
    # have spaces, and may be a rule by its alphabet and lengths alone.
    reads_text: ClassVar[bool] = False
    counts_keep_to_it: ClassVar[bool] = True  # or else `counts` knows less than the law, and must be restricted
    tells_facts: ClassVar[bool] = False  # whether it has `facts` for a network

    @property
    def suffices(self) -> bool:
        """Whether it leaves so little to learn that no later kind of law is sought, and its `counts` predict."""
        return False

    @property
    def has_memory(self) -> bool:
        """Whether a long enough sequence takes it to a place that no shorter one does, as a counter or a stack can."""
        return False

    @property
    def compares_names(self) -> bool:
        """Whether it tells some symbols apart only by comparing them with earlier ones."""
        return False

    @property
    def columns(self) -> Collection[str]:
        """The features that it reads. Wherever they are known, a symbol comes to it as an `Event`."""
        return ()

    @abstractmethod
    def start(self) -> Place:
        """The place before a sequence."""

    @abstractmethod
    def step(self, place: Place, symbol: Symbol) -> Place | None:
        """The place after `symbol`, or None if that breaks the law. After END, a continuous stream goes on."""

    def after_all(self, place: Place, symbols: Iterable[Symbol]) -> Place | None:
        """As `step` for each in turn. A law may have a quicker way."""
        for symbol in symbols:
            place = self.step(place, symbol)
            if place is None:
                break
        return place

    def broken_lines(self, lines: Corpus) -> np.ndarray | None:  # noqa: ARG002
        """Whether each of these whole lines breaks it; or None, if it knows no quicker way than `step`."""
        return None

    @abstractmethod
    def expected(self, place: Place) -> Expected:
        """Just the symbols that `step` takes."""

    def facts(self, place: Place) -> frozenset[str]:  # noqa: ARG002
        """What it knows here, such as what is open and what is owed, as phrases from a limited set."""
        return frozenset()

    @abstractmethod
    def demand(self, place: Place, symbol: Symbol) -> str:
        """Which law `symbol` breaks, and what it expects: the start of a sentence that goes on ", but ..."."""

    def came(self, place: Place, symbol: Symbol, position: int) -> str:  # noqa: ARG002
        """The rest of that sentence. `position` counts from 1."""
        if symbol != END:
            return f"symbol {position:,} is {quoted(symbol)}"
        if position == 1:
            return "the sequence is empty"
        return f"the sequence ends after {counted(position - 1, 'symbol')}"

    @property
    @abstractmethod
    def bits(self) -> float:
        """The length of its description, which the evidence for it must outweigh."""

    @abstractmethod
    def explain(self) -> Explanation:
        """In words. The first sentence of the summary says what it is."""

    @abstractmethod
    def config(self) -> dict[str, Any]:
        """All that `restore` needs, as JSON values."""

    @classmethod
    @abstractmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        """Raises ValueError if `config` is damaged. The vocabulary may have grown since."""

    def exported(self, suffix: str) -> str:
        """The text of a `.regex`, `.lark` or `.gbnf` file that accepts just the sequences that keep it."""
        raise InputError(f"this cannot be said exactly as {suffix}: {self.explain().summary[0]}")

    def tallied(self, corpus: Corpus) -> Self:  # noqa: ARG002
        """The same law, which tells in its explanation how often `corpus` used each of its parts."""
        return self

    def counts(self, corpus: Corpus) -> Any:  # noqa: ARG002
        """A `Storable` that counts what followed each of its own states in `corpus`; or None."""
        return None

    def trace(self, symbols: Sequence[Symbol], inputs: list[str]) -> Trace:  # noqa: ARG002
        """Its states, before the `symbols` and after each. `inputs` spells the start, and then the symbols."""
        return Trace(inputs)


def law_class(kind: str) -> type[Law]:
    if kind not in KINDS:
        raise unknown_name("kind of law", kind, KINDS)
    return resolve_name(f"ritornel.rules.{kind}.law:{KINDS[kind]}")


def spelled(ids: np.ndarray, vocabulary: Vocabulary) -> list[Symbol]:
    """The symbols that have these ids."""
    known, size = vocabulary.symbols, len(vocabulary)
    return [known[index] if END < index < size else index for index in ids.tolist()]


def quoted(symbol: Symbol) -> str:
    """A symbol as a sentence names it."""
    if isinstance(symbol, str):
        return f"“{symbol}”"
    return "the end" if symbol == END else "a rare symbol"


def either(options: Iterable[str]) -> str:
    """`a, b or c`."""
    listed = list(options) or ["nothing"]
    if len(listed) > _MOST_LISTED:
        listed = [*listed[: _MOST_LISTED - 1], f"one of {len(listed) - _MOST_LISTED + 1:,} others"]
    *others, last = listed
    return f"{', '.join(others)} or {last}" if others else last


def counted(number: int, noun: str) -> str:
    """`1 state`, `2 states`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
