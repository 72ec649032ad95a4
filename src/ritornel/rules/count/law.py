"""Sentences about how often activities occur, as one law."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Clause, Explanation
from ritornel.core.law import Expected, Law, Symbol, counted
from ritornel.core.predictor import Storable
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.bigrams import bigrams
from ritornel.rules.cases import ONLY_KNOWN, allowing, listed, of_other_symbols
from ritornel.rules.count.sentences import Counts, Equality, Lead, Sentence, Times

_MOST_CACHED = 10_000  # sets of objections, with what each leaves
_FAR = 3  # a network is told no more of a balance than that it is this far off, so that longer cases look familiar


class _Place(NamedTuple):
    counts: Counts  # of each activity that a sentence names
    objections: int  # a bit for each `_Objection` that now stands. A step reviews only those that it may change


class _Objection(NamedTuple):
    """A symbol that a sentence may forbid."""

    bit: int
    sentence: Sentence
    symbol: Symbol


@dataclass(frozen=True, eq=False)
class CountLaw(Law):
    kind = "count"
    counts_keep_to_it = False
    tells_facts = True

    activities: Sequence[str]
    sentences: Sequence[Sentence]
    description_bits: float
    ignores_others: bool = False  # beside a law for each name. Otherwise no other symbol may occur
    uses: Sequence[int] = ()  # for each sentence, the training cases that have one of its activities

    @property
    def has_memory(self) -> bool:
        bounded = {own.activity for own in self.sentences if isinstance(own, Times) and own.bounded}
        return any(not isinstance(own, Times) and bounded.isdisjoint(own.activities) for own in self.sentences)

    @cached_property
    def _objections(self) -> Sequence[_Objection]:
        pairs = [(sentence, symbol) for sentence in self.sentences for symbol in sentence.forbiddable]
        return [_Objection(1 << number, *pair) for number, pair in enumerate(pairs)]

    @cached_property
    def _against(self) -> Mapping[Symbol, int]:
        """The objections to each symbol."""
        symbols: list[Symbol] = [*self.activities, END]
        return {symbol: sum(own.bit for own in self._objections if own.symbol == symbol) for symbol in symbols}

    @cached_property
    def _changed_by(self) -> Mapping[str, Sequence[_Objection]]:
        changed: dict[str, list[_Objection]] = {}
        for objection in self._objections:
            for activity in objection.sentence.activities:
                changed.setdefault(activity, []).append(objection)
        return changed

    @cached_property
    def _start(self) -> _Place:
        return _reviewed(dict.fromkeys(self._changed_by, 0), 0, self._objections)

    def start(self) -> _Place:
        return self._start

    def step(self, place: _Place, symbol: Symbol) -> _Place | None:
        if symbol not in self._against:
            return place if self.ignores_others else None
        if place.objections & self._against[symbol]:
            return None
        if not isinstance(symbol, str):
            return self._start
        if symbol not in place.counts:
            return place
        return _reviewed({**place.counts, symbol: place.counts[symbol] + 1}, place.objections, self._changed_by[symbol])

    def after_all(self, place: _Place, symbols: Iterable[Symbol]) -> _Place | None:
        """Each sentence looks at them all at once."""
        symbols = list(symbols)
        times = Counter(symbols)
        if END in times:
            return super().after_all(place, symbols)
        if not (self.ignores_others or times.keys() <= self._against.keys()):
            return None
        if not all(sentence.allows_all(place.counts, symbols) for sentence in self.sentences):
            return None
        return _reviewed({own: count + times[own] for own, count in place.counts.items()}, 0, self._objections)

    def _forbidding(self, place: _Place, symbol: Symbol) -> list[Sentence]:
        standing = place.objections & self._against[symbol]
        return [own.sentence for own in self._objections if own.bit & standing]

    def broken_lines(self, lines: Corpus) -> np.ndarray | None:
        if not set(self.activities) <= lines.vocabulary.ids.keys():
            return None
        starts = lines.offsets[:-1]
        ids = dict(zip(self.activities, lines.vocabulary.look_up(self.activities).tolist(), strict=True))
        broken = np.zeros(len(lines), bool)
        if not self.ignores_others:
            broken |= np.logical_or.reduceat(~np.isin(lines.ids, [END, *ids.values()]), starts)
        for sentence in self.sentences:
            broken |= sentence.broken_by({own: lines.ids == ids[own] for own in sentence.activities}, starts)
        return broken

    def expected(self, place: _Place) -> Expected:
        at_the_end = self._against[END]
        return self._expected(place.objections | at_the_end if place.objections & at_the_end else place.objections)

    @cached_property
    def _expected(self) -> Callable[[int], Expected]:
        @lru_cache(_MOST_CACHED)
        def expected(objections: int) -> Expected:
            allowed = frozenset(symbol for symbol, own in self._against.items() if not objections & own)
            return allowing(allowed, self.activities, self.ignores_others)

        return expected

    def facts(self, place: _Place) -> frozenset[str]:
        balances = ((sentence.activities, sentence.balance(place.counts)) for sentence in self.sentences)
        return frozenset(f"{named}: {max(-_FAR, min(balance, _FAR))}" for named, balance in balances)

    def debt(self, place: _Place) -> int:
        return sum(abs(sentence.balance(place.counts)) for sentence in self._forbidding(place, END))

    def demand(self, place: _Place, symbol: Symbol) -> str:
        if symbol not in self._against:
            return ONLY_KNOWN
        sentence = self._forbidding(place, symbol)[0]
        so_far = listed([str(place.counts[activity]) for activity in sentence.activities], "and")
        return f"{sentence} ({so_far} so far)"

    @property
    def bits(self) -> float:
        return self.description_bits

    def tallied(self, corpus: Corpus) -> Self:
        owners = np.repeat(np.arange(len(corpus)), corpus.lengths)
        named = (corpus.vocabulary.look_up(sentence.activities) for sentence in self.sentences)
        return replace(self, uses=[len(np.unique(owners[np.isin(corpus.ids, ids)])) for ids in named])

    def counts(self, corpus: Corpus) -> Storable:
        return bigrams(corpus, self.activities, self)

    def explain(self) -> Explanation:
        summary = [
            f"{counted(len(self.sentences), 'rule')} on how often activities occur in a sequence.",
            of_other_symbols(self.activities, self.ignores_others),
        ]
        uses = self.uses or [0] * len(self.sentences)
        return Explanation(self.kind, summary, [Clause(f"{s}.", n) for s, n in zip(self.sentences, uses, strict=True)])

    def config(self) -> dict[str, Any]:
        return {
            "activities": list(self.activities),
            "sentences": [{"form": type(own).__name__.lower()} | asdict(own) for own in self.sentences],
            "bits": self.bits,
            "ignores_others": self.ignores_others,
            "uses": list(self.uses),
        }

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        activities = list(config["activities"])
        sentences = list(map(_restored, config["sentences"]))
        uses = list(map(int, config["uses"]))
        named = {activity for sentence in sentences for activity in sentence.activities}
        if not named <= set(activities) <= vocabulary.ids.keys() or len(uses) not in (0, len(sentences)):
            raise ValueError("its count law does not fit its activities")
        return cls(activities, sentences, float(config["bits"]), bool(config["ignores_others"]), uses)


def _reviewed(counts: Counts, standing: int, objections: Iterable[_Objection]) -> _Place:
    for bit, sentence, symbol in objections:
        standing = standing | bit if sentence.forbids(counts, symbol) else standing & ~bit
    return _Place(counts, standing)


def _restored(stored: dict[str, Any]) -> Sentence:
    if stored["form"] == "times" and stored["allowed"]:
        return Times(stored["activity"], sorted(map(int, stored["allowed"])), bool(stored["bounded"]))
    if stored["form"] == "equality":
        return Equality({own: int(factor) for own, factor in dict(stored["factors"]).items()}, int(stored["total"]))
    if stored["form"] == "lead":
        return Lead(stored["leader"], stored["follower"])
    raise ValueError("a sentence of its count law is damaged")
