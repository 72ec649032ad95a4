"""Sentences about how often activities occur, as one law. Its place is the count of each activity that they name."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Clause, Explanation
from ritornel.core.law import Expected, Law, Symbol, counted
from ritornel.core.predictor import Storable
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.bigrams import bigrams
from ritornel.rules.cases import ONLY_KNOWN, allowing, listed, of_other_symbols
from ritornel.rules.count.sentences import Counts, Equality, Lead, Sentence, Times

_MOST_CACHED = 10_000  # places, with what each expects
_FAR = 3  # a network is told no more of a balance than that it is this far off, so that longer cases look familiar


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
    def _concerning(self) -> Mapping[Symbol, Sequence[Sentence]]:
        """The sentences that may forbid each symbol."""
        concerning: dict[Symbol, Sequence[Sentence]] = {END: self.sentences}
        for activity in self.activities:
            named_in = (own for own in self.sentences if activity in own.activities)
            concerning[activity] = [own for own in named_in if not isinstance(own, Equality)]
        return concerning

    @cached_property
    def _nothing_yet(self) -> Counts:
        return {activity: 0 for sentence in self.sentences for activity in sentence.activities}

    def start(self) -> Counts:
        return self._nothing_yet

    def _broken(self, place: Counts, symbol: Symbol) -> Sentence | None:
        for sentence in self._concerning[symbol]:
            if sentence.forbids(place, symbol):
                return sentence
        return None

    def step(self, place: Counts, symbol: Symbol) -> Counts | None:
        if symbol not in self._concerning:
            return place if self.ignores_others else None
        if self._broken(place, symbol):
            return None
        if not isinstance(symbol, str):
            return self.start()
        return {**place, symbol: place[symbol] + 1} if symbol in place else place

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

    def expected(self, place: Counts) -> Expected:
        counts = tuple(place.values())
        if counts not in self._expected:
            if len(self._expected) > _MOST_CACHED:
                self._expected.clear()
            allowed = frozenset(symbol for symbol in self._concerning if not self._broken(place, symbol))
            self._expected[counts] = allowing(allowed, self.activities, self.ignores_others)
        return self._expected[counts]

    @cached_property
    def _expected(self) -> dict[tuple[int, ...], Expected]:
        return {}

    def facts(self, place: Counts) -> frozenset[str]:
        balances = ((sentence.activities, sentence.balance(place)) for sentence in self.sentences)
        return frozenset(f"{named}: {max(-_FAR, min(balance, _FAR))}" for named, balance in balances)

    def debt(self, place: Counts) -> int:
        return sum(abs(own.balance(place)) for own in self.sentences if own.forbids(place, END))

    def demand(self, place: Counts, symbol: Symbol) -> str:
        sentence = self._broken(place, symbol) if symbol in self._concerning else None
        if sentence is None:
            return ONLY_KNOWN
        so_far = listed([str(place[activity]) for activity in sentence.activities], "and")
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


def _restored(stored: dict[str, Any]) -> Sentence:
    if stored["form"] == "times" and stored["allowed"]:
        return Times(stored["activity"], sorted(map(int, stored["allowed"])), bool(stored["bounded"]))
    if stored["form"] == "equality":
        return Equality({own: int(factor) for own, factor in dict(stored["factors"]).items()}, int(stored["total"]))
    if stored["form"] == "lead":
        return Lead(stored["leader"], stored["follower"])
    raise ValueError("a sentence of its count law is damaged")
