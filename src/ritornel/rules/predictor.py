"""A model with a rule: the rule says what never happens, and a predictor how often the allowed things do.

    p(x) = (1 - leak) * p(x | x is allowed) + leak * p(x)

The leak keeps the score of a sequence that breaks the rule finite. After a break, the rest of the line is unrestricted.
A network is also told what the laws know, as it is told attributes.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from ritornel.core.durations import Durations
from ritornel.core.events import Events
from ritornel.core.explanation import Explanation
from ritornel.core.facts import has_facts
from ritornel.core.family import predictor_class
from ritornel.core.logarithms import log_add, log_softmax
from ritornel.core.prediction import DensePrediction, Prediction
from ritornel.core.predictor import Arrays, Config, Predictor, Storable
from ritornel.core.rule import Rule
from ritornel.core.states import State
from ritornel.core.trace import Trace
from ritornel.data.vocabulary import Vocabulary
from ritornel.rules.monitor import Monitor, Trail

UNRESTRICTED = 1.0  # the leak of a predictor that keeps to the rule by itself, and of a classifier


class RuledPredictor(Storable):
    stored_as = "ruled"
    rule: Rule
    haste = 0.0  # in a sample, the nats by which a symbol is less likely for each symbol that is owed after it

    def __init__(self, rule: Rule, predictor: Predictor, leak: float) -> None:
        super().__init__(predictor.vocabulary)
        if not 0 <= leak <= 1:
            raise ValueError("the leak of a rule is a share")
        self.rule = rule
        self.predictor = predictor
        self.leak = leak
        self.monitor = Monitor(rule, predictor.vocabulary)
        self.labels = predictor.labels
        read_by_laws = [column for law in rule.laws for column in law.columns]
        self.attributes = list(dict.fromkeys([*predictor.attributes, *read_by_laws]))
        self.tells_facts = has_facts(rule) and not (predictor.counts_only or predictor.labels)
        self.online_window = predictor.online_window
        self.long_windows = predictor.long_windows
        self.stackable = predictor.stackable
        self.counts_only = predictor.counts_only
        self.sparse_credit = predictor.sparse_credit and leak == UNRESTRICTED
        if isinstance(predictor, Storable):
            self.kind = predictor.kind
            self.grows = predictor.grows

    @property
    def stored(self) -> Storable:
        """The predictor. Only a copy that goes on learning cannot be stored."""
        assert isinstance(self.predictor, Storable)
        return self.predictor

    def hurried(self, haste: float) -> Self:
        """The same, but that its samples make for the end."""
        twin = copy.copy(self)
        twin.haste = haste
        return twin

    def config(self) -> Config:
        predictor = {"kind": self.stored.stored_as or self.kind, "config": self.stored.config()}
        return {"rule": self.rule.config(), "predictor": predictor, "leak": self.leak}

    def arrays(self) -> Arrays:
        return self.stored.arrays()

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        stored = config["predictor"]
        predictor = predictor_class(stored["kind"]).restore(vocabulary, stored["config"], arrays)
        return cls(Rule.restore(vocabulary, config["rule"]), predictor, float(config["leak"]))

    def explain(self) -> Explanation:
        rule = self.rule.explain()
        summary = list(rule.summary)
        if self.labels:
            summary.append(f"The rule describes the sequences labelled “{self.rule.valid_label}”.")
        if not self.counts_only:
            task = "the labels" if self.labels else "the probabilities of the allowed symbols"
            summary.append(f"For {task}: {' '.join(self.stored.explain().summary)}")
        return replace(rule, kind=self.kind, summary=summary, accepted=self.rule.valid_label)

    def without(self) -> Iterator[tuple[str, Storable]]:
        for name, rest in self.stored.without():
            yield name, RuledPredictor(self.rule, rest, self.leak)

    def trace(self, events: Events, inputs: list[str]) -> Trace:
        ends = self.vocabulary.end or bool(self.labels)
        own = self.rule.trace(self.monitor.symbols(events.ids[0, 1:], next(iter(events.novel), None)), inputs, ends)
        if self.tells_facts:
            events = self.monitor.with_facts(events, self.monitor.follow(events, self.monitor.initial_state(1))[0])
        inner = self.predictor.trace(events, inputs)
        return replace(own, hidden=inner.hidden, votes=inner.votes, memory=inner.memory)

    def initial_state(self, batch: int) -> State:
        return self.monitor.initial_state(batch), self.predictor.initial_state(batch)

    def __call__(self, events: Events, state: State) -> tuple[Prediction, State]:
        trails, places = self.monitor.follow(events, state[0])
        if self.tells_facts:
            events = self.monitor.with_facts(events, trails)
        free, inner = self.predictor(events, state[1])
        return RestrictedPrediction(self, trails, free), (places, inner)

    def adapting(self) -> Predictor:
        return RuledPredictor(self.rule, self.predictor.adapting(), self.leak)

    def learn(self, prediction: Prediction, targets: np.ndarray) -> None:
        assert isinstance(prediction, RestrictedPrediction)
        self.predictor.learn(prediction.free, targets)


class RestrictedPrediction(Prediction):
    """`free` is the predictor's own."""

    def __init__(self, model: RuledPredictor, trails: Sequence[Trail], free: Prediction) -> None:
        super().__init__(free.outcomes)
        self.free = free
        self.hidden = free.hidden
        self._monitor = model.monitor
        self._leak = model.leak
        self._haste = model.haste
        self._trails = trails

    @cached_property
    def _confined(self) -> np.ndarray:
        """The distribution of the allowed outcomes alone. Where the rule allows none, it is the free one."""
        free = self.free.distribution()
        allowed = np.isfinite(free) & self._monitor.masks(self._trails, self.outcomes)
        allowed |= ~allowed.any(-1, keepdims=True)
        return log_softmax(np.where(allowed, free, -np.inf))

    @cached_property
    def _whole(self) -> np.ndarray:
        if self._leak == 0:
            return self._confined
        return log_add(self._confined + math.log1p(-self._leak), self.free.distribution() + math.log(self._leak))

    def distribution(self) -> np.ndarray:
        return self.free.distribution() if self._leak == UNRESTRICTED else self._whole

    def log_prob(self, candidates: np.ndarray) -> np.ndarray:
        return self.free.log_prob(candidates) if self._leak == UNRESTRICTED else super().log_prob(candidates)

    def credit(self, targets: np.ndarray) -> np.ndarray:
        return self.free.credit(targets) if self._leak == UNRESTRICTED else super().credit(targets)

    def allowed(self, candidates: np.ndarray) -> np.ndarray:
        return self._monitor.allowed(self._trails, candidates)

    def sample(self, rng: np.random.Generator, temperature: float = 1.0) -> np.ndarray:
        """Nothing leaks here."""
        log_probs = self._confined
        if self._haste:
            log_probs = log_softmax(log_probs - self._haste * self._monitor.debts(self._trails, self.outcomes))
        return DensePrediction(self.outcomes, log_probs).sample(rng, temperature)

    def labels(self) -> np.ndarray:
        return self.free.labels()

    def durations(self, following: np.ndarray | None = None) -> tuple[Durations, Durations]:
        return self.free.durations(following)
