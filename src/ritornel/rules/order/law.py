"""Bans as one law.

Its place is a whole number with two bits for each ban, and the ban is in force while both are set. The low bit says
that it has been imposed, and not lifted since. The high bit says that it has not been lifted for good. The
activities that may come first, and those that may come last, are kept as two more bans.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Clause, Explanation, Flow
from ritornel.core.law import Expected, Symbol, counted, quoted, spelled
from ritornel.core.predictor import Storable
from ritornel.core.remembered_steps import FiniteLaw
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.bigrams import bigrams
from ritornel.rules.cases import ONLY_KNOWN, allowing, listed, of_other_symbols
from ritornel.rules.order.bans import Ban, Group, grouped, words

_LEADING = 20  # sentences that an explanation shows
_MOST_CACHED = 10_000  # places, with what each expects


class _Effect(NamedTuple):
    """Of one symbol, each as a set of bans."""

    breaks: int
    lifts: int
    imposes: int


@dataclass(frozen=True, eq=False)
class OrderLaw(FiniteLaw):
    kind = "order"
    counts_keep_to_it = False
    tells_facts = True

    activities: Sequence[str]
    bans: Sequence[Ban]
    description_bits: float
    ignores_others: bool = False  # beside a law for each name. Otherwise no other symbol may occur
    firsts: Sequence[str] = ()  # if any, every sequence starts with one of them
    lasts: Sequence[str] = ()
    # How often one symbol directly followed another in the training cases that keep it. END is also the start.
    follows: Mapping[tuple[Symbol, Symbol], int] = field(default_factory=dict)

    @cached_property
    def _width(self) -> int:
        return len(self.bans) + 2

    @cached_property
    def _at_the_start(self) -> int:
        return 1 << len(self.bans)

    @cached_property
    def _not_at_a_last(self) -> int:
        return self._at_the_start << 1

    @cached_property
    def _effects(self) -> Mapping[Symbol, _Effect]:
        """END imposes what the start does."""
        breaks, lifts, imposes = (defaultdict[Symbol, int](int) for _ in range(3))
        for number, ban in enumerate(self.bans):
            bit = 1 << number
            breaks[ban.banned] |= bit
            imposes[END if ban.after is None else ban.after] |= bit
            lifts[END] |= bit
            for lifter in self.activities if ban.directly else ban.until:
                lifts[lifter] |= bit << self._width if ban.anywhere else bit
        high_bits = ((1 << self._width) - 1) << self._width
        imposes[END] |= high_bits | self._at_the_start
        breaks[END] |= self._not_at_a_last
        symbols: list[Symbol] = [*self.activities, END]
        for symbol in symbols:
            lifts[symbol] |= self._at_the_start | self._not_at_a_last
            if self.firsts and symbol not in self.firsts:
                breaks[symbol] |= self._at_the_start
            if self.lasts and symbol not in self.lasts:
                imposes[symbol] |= self._not_at_a_last
        return {symbol: _Effect(breaks[symbol], lifts[symbol], imposes[symbol]) for symbol in symbols}

    def start(self) -> int:
        return self._effects[END].imposes

    def _in_force(self, place: int) -> int:
        return place & (place >> self._width)

    def step(self, place: int, symbol: Symbol) -> int | None:
        effect = self._effects.get(symbol)
        if effect is None:
            return place if self.ignores_others else None
        if self._in_force(place) & effect.breaks:
            return None
        return (place & ~effect.lifts) | effect.imposes

    def expected(self, place: int) -> Expected:
        return self._expected(self._in_force(place))

    @cached_property
    def _expected(self) -> Callable[[int], Expected]:
        @lru_cache(_MOST_CACHED)
        def expected(in_force: int) -> Expected:
            return allowing(self._allowed(in_force), self.activities, self.ignores_others)

        return expected

    def _allowed(self, in_force: int) -> frozenset[Symbol]:
        return frozenset(symbol for symbol, own in self._effects.items() if not in_force & own.breaks)

    def facts(self, place: int) -> frozenset[str]:
        return self._facts(self._in_force(place))

    @cached_property
    def _facts(self) -> Callable[[int], frozenset[str]]:
        @lru_cache(_MOST_CACHED)
        def facts(in_force: int) -> frozenset[str]:
            allowed = [f"may come: {symbol}" for symbol in self._allowed(in_force)]
            owed = [activity for ban in self._bans_in(in_force & self._effects[END].breaks) for activity in ban.until]
            if in_force & self._not_at_a_last:
                owed += self.lasts
            return frozenset([*allowed, *(f"owed: {activity}" for activity in owed)])

        return facts

    def debt(self, place: int) -> int:
        return (self._in_force(place) & self._effects[END].breaks).bit_count()

    def _bans_in(self, bits: int) -> list[Ban]:
        return [ban for number, ban in enumerate(self.bans) if bits & (1 << number)]

    def demand(self, place: int, symbol: Symbol) -> str:
        if symbol not in self._effects:
            return ONLY_KNOWN
        in_force = self._in_force(place) & self._effects[symbol].breaks
        if in_force & self._at_the_start:
            return self._beginning
        broken = self._bans_in(in_force)
        return words([max(broken, key=lambda ban: ban.worth)]) if broken else self._ending

    @property
    def _beginning(self) -> str:
        return f"Every sequence starts with {listed(map(quoted, self.firsts), 'or')}" if self.firsts else ""

    @property
    def _ending(self) -> str:
        return f"Every sequence ends with {listed(map(quoted, self.lasts), 'or')}" if self.lasts else ""

    @property
    def bits(self) -> float:
        return self.description_bits

    def tallied(self, corpus: Corpus) -> Self:
        follows = Counter[tuple[Symbol, Symbol]]()
        lines = (tuple(spelled(corpus[index], corpus.vocabulary)) for index in range(len(corpus)))
        for line, times in Counter(lines).items():
            if self._keeps(line):
                activities = [symbol for symbol in line if symbol in self._effects]
                for step in zip((END, *activities), activities, strict=False):
                    follows[step] += times
        return replace(self, follows=follows)

    def _keeps(self, line: Sequence[Symbol]) -> bool:
        place = self.start()
        for symbol in line:
            after = self.step(place, symbol)
            if after is None:
                return False
            place = after
        return True

    def counts(self, corpus: Corpus) -> Storable:
        return bigrams(corpus, self.activities, self)

    def explain(self) -> Explanation:
        occurrences = Counter[Symbol]()
        for (_, symbol), times in self.follows.items():
            occurrences[symbol] += times

        def fired(group: Group) -> int:
            """How often it was imposed; or for a ban from the start, how often its activities had waited."""
            subjects = {ban.banned if ban.after is None else ban.after for ban in group.bans}
            return sum(occurrences[symbol] for symbol in subjects)

        clauses = [Clause(f"{own}.", occurrences[END]) for own in (self._beginning, self._ending) if own]
        clauses += [Clause(f"{group.words}.", fired(group)) for group in grouped(self.bans)]
        summary = [
            f"{counted(len(clauses), 'rule')} on the order of activities, of which those that say most come first.",
            "“After” and “followed by” hold at any distance.",
            of_other_symbols(self.activities, self.ignores_others),
        ]
        once = {ban.banned for ban in self.bans if ban.banned == ban.after and not (ban.until or ban.directly)}
        flows = []
        for (one, other), times in self.follows.items():
            is_incidental = (other, one) in self.follows and {one, other} <= once  # or else they may be a loop
            flows.append(Flow(_activity(one), _activity(other), times, is_incidental))
        return Explanation(self.kind, summary, clauses[:_LEADING], further_rules=clauses[_LEADING:], flows=flows)

    def config(self) -> dict[str, Any]:
        """A ban is a list of its fields. The symbol 0 is the end; in `follows`, also the start."""
        return {
            "activities": list(self.activities),
            "bans": [
                [ban.after, ban.banned, list(ban.until), ban.anywhere, ban.worth, ban.directly] for ban in self.bans
            ],
            "bits": self.bits,
            "ignores_others": self.ignores_others,
            "firsts": list(self.firsts),
            "lasts": list(self.lasts),
            "follows": [[*step, times] for step, times in self.follows.items()],
        }

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        activities = list(config["activities"])
        bans = [
            Ban(after, banned, tuple(until), bool(anywhere), float(worth), bool(directly))
            for after, banned, until, anywhere, worth, directly in config["bans"]
        ]
        follows = {(one, other): int(times) for one, other, times in config["follows"]}
        named = {symbol for ban in bans for symbol in (END if ban.after is None else ban.after, ban.banned, *ban.until)}
        firsts, lasts = list(config["firsts"]), list(config["lasts"])
        named.update(firsts, lasts, *follows)
        if not (named <= {*activities, END} and set(activities) <= vocabulary.ids.keys()):
            raise ValueError("its order law does not fit its activities")
        return cls(activities, bans, float(config["bits"]), bool(config["ignores_others"]), firsts, lasts, follows)


def _activity(symbol: Symbol) -> str | None:
    return symbol if isinstance(symbol, str) else None
