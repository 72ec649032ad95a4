"""A rule is a list of laws. A sequence is valid if it breaks none."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.explanation import Explanation
from ritornel.core.law import Event, Law, Place, Symbol, counted, law_class, spelled
from ritornel.core.trace import Trace
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.errors import InputError

NO_RULE = "No rule found."
NO_RULE_IN_TIME = "No rule found before the time limit, which cut the search short."

Places = tuple[Place, ...]  # one for each law. None in its stead means that the line has broken the rule


class HeldOut(NamedTuple):
    """How the rule did on sequences that its search had not seen."""

    sequences: int
    wrong: int  # those that broke it; or with labels, those on which it disagrees with the label


@dataclass(frozen=True)
class Rule:
    laws: Sequence[Law]
    valid_label: str | None = None  # in a classifier, the label of the sequences that keep the rule
    held_out: HeldOut = HeldOut(0, 0)  # noqa: RUF009 - a tuple
    exceptions: Sequence[str] = ()  # the training sequences that it gets wrong: where each stands, and why

    @property
    def has_memory(self) -> bool:
        return any(law.has_memory for law in self.laws)

    def as_events(
        self, symbols: Sequence[Symbol], features: Mapping[str, np.ndarray], rows: Sequence[Mapping[str, Any]] = ()
    ) -> Sequence[Symbol]:
        """The symbols, with those of the `features` beside them that a law reads, and their `rows` if each has one."""
        read = {name: features[name].tolist() for law in self.laws for name in law.columns if name in features}
        if not read:
            return symbols
        events = [Event(symbol) if isinstance(symbol, str) else symbol for symbol in symbols]
        for index, event in enumerate(events):
            if isinstance(event, Event):
                event.attributes = {name: cells[index] for name, cells in read.items()}
                event.rows = rows if len(rows) == len(symbols) else ()
                event.number = index
        return events

    def sequence(self, corpus: Corpus, index: int) -> Sequence[Symbol]:
        """As the laws read it."""
        return self.as_events(spelled(corpus[index], corpus.vocabulary), corpus.features_of(index))

    def key(self, corpus: Corpus, index: int) -> Hashable:
        """It is equal for sequences that the laws cannot tell apart."""
        return index if any(law.columns for law in self.laws) else corpus[index].tobytes()

    def start(self) -> Places:
        return tuple(law.start() for law in self.laws)

    def step(self, places: Places, symbol: Symbol) -> Places | None:
        """None if `symbol` breaks a law."""
        if len(places) == 1:  # as in most rules, and a loop would double the time of a step
            place = self.laws[0].step(places[0], symbol)
            return None if place is None else (place,)
        after = []
        for law, place in zip(self.laws, places, strict=False):
            place = law.step(place, symbol)
            if place is None:
                return None
            after.append(place)
        return tuple(after)

    def after_all(self, places: Places, symbols: Sequence[Symbol]) -> Places | None:
        """As `step` for each in turn."""
        after = []
        for index, law in enumerate(self.laws):
            place = law.after_all(places[index], symbols)
            if place is None:
                return None
            after.append(place)
        return tuple(after)

    def follow(self, places: Places | None, symbols: Sequence[Symbol]) -> Iterator[tuple[Places | None, bool]]:
        """After each symbol: the places, and whether it was the first of its line to break the rule.

        Once a line has broken the rule, nothing is asked of the rest of it, and the next line starts afresh.
        """
        for symbol in symbols:
            broke = False
            if places is not None:
                places = self.step(places, symbol)
                broke = places is None
            if places is None and symbol == END:
                places = self.start()
            yield places, broke

    def reason(self, places: Places, symbol: Symbol, position: int) -> str:
        """Why `symbol`, at `position` from 1, breaks the rule: which law, what was expected, and what came."""
        law, place = next(pair for pair in zip(self.laws, places, strict=True) if pair[0].step(pair[1], symbol) is None)
        return f"{law.demand(place, symbol)}, but {law.came(place, symbol, position)}."

    @property
    def headline(self) -> str:
        """How far it can be trusted."""
        sequences, wrong = self.held_out
        if not self.laws:
            return NO_RULE
        if not sequences:
            return "The rule is untested: no sequences were held out."
        tested = counted(sequences, "held-out sequence")
        if wrong:
            return f"The rule is approximate: it failed on {wrong:,} of {tested} ({100 * wrong / sequences:.3g}%)."
        if self.exceptions:
            return f"The rule is exact on {tested}, and has {counted(len(self.exceptions), 'exception')} in training."
        return f"The rule is exact on {tested}."

    def explain(self) -> Explanation:
        """A single law speaks for itself, and several are its members."""
        laws = [law.explain() for law in self.laws]
        if len(laws) == 1:
            whole = laws[0]
        else:
            whole = Explanation("rule", [f"A sequence must keep {len(laws)} laws."] if laws else [], members=laws)
        return replace(whole, uncovered=self.exceptions)

    def exported(self, suffix: str) -> str:
        if len(self.laws) != 1:
            raise InputError(f"only a rule of one law can be written as {suffix}, and this has {len(self.laws)}")
        return self.laws[0].exported(suffix)

    def trace(self, symbols: Sequence[Symbol], inputs: list[str], ends: bool) -> Trace:
        """That of the first law with states. With `ends`, the sequence must also be able to end after `symbols`."""
        traces = (law.trace(symbols, inputs) for law in self.laws)
        trace = next((trace for trace in traces if trace.states is not None), Trace(inputs))
        broken = np.array([broke for _, broke in self.follow(self.start(), [*symbols, END])])
        broken[-1] &= ends
        return replace(trace, broken=broken)

    def config(self) -> dict[str, Any]:
        return {
            "laws": [{"kind": law.kind, "config": law.config()} for law in self.laws],
            "valid_label": self.valid_label,
            "held_out": list(self.held_out),
            "exceptions": list(self.exceptions),
        }

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any]) -> Self:
        laws = [law_class(law["kind"]).restore(vocabulary, law["config"]) for law in config["laws"]]
        held_out = HeldOut(*map(int, config["held_out"]))
        return cls(laws, config["valid_label"], held_out, list(map(str, config["exceptions"])))
