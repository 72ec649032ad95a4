"""A rule as a classifier: one label for the sequences that keep it, and the other for those that break it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from ritornel.core.events import Events, Outcomes
from ritornel.core.explanation import Explanation
from ritornel.core.label_prediction import LabelPrediction
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.core.rule import Rule
from ritornel.core.trace import Trace
from ritornel.data.reading import Label, as_given
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.monitor import Monitor

_PRIOR = 0.5  # added to each count, as in Krichevsky and Trofimov's estimate


class RuleClassifier(Storable):
    """`verdicts` [kept and broken, labels] counts the training sequences."""

    stored_as = "rule-classifier"
    counts_only = grows = stackable = True
    rule: Rule

    def __init__(self, vocabulary: Vocabulary, rule: Rule, labels: Sequence[str], verdicts: np.ndarray) -> None:
        super().__init__(vocabulary)
        if verdicts.shape != (2, 2) or len(labels) != 2 or not (verdicts >= 0).all() or rule.valid_label not in labels:
            raise ValueError("its counts do not fit its labels")
        self.rule = rule
        self.labels = list(labels)
        self.verdicts = verdicts
        self.kind = rule.laws[0].kind if rule.laws else "machine"
        self._monitor = Monitor(rule, vocabulary)
        smoothed = verdicts + _PRIOR
        self._log_probs = np.log(smoothed / smoothed.sum(1, keepdims=True))

    def config(self) -> Config:
        return {"rule": self.rule.config(), "labels": [[str(label), as_given(label)] for label in self.labels]}

    def arrays(self) -> Arrays:
        return {"verdicts": self.verdicts}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        labels = [Label.of(*pair) for pair in config["labels"]]
        return cls(vocabulary, Rule.restore(vocabulary, config["rule"]), labels, arrays["verdicts"])

    def explain(self) -> Explanation:
        rule = self.rule.explain()
        (other,) = (label for label in self.labels if label != self.rule.valid_label)
        if self.rule.laws:
            verdict = f"A sequence is “{self.rule.valid_label}” if it keeps the rule, and “{other}” if not."
        else:
            verdict = "Each label has the probability that it had in training."
        return replace(rule, kind=self.kind, summary=[*rule.summary, verdict], accepted=self.rule.valid_label)

    def trace(self, events: Events, inputs: list[str]) -> Trace:
        symbols = self._monitor.symbols(events.ids[0, 1:], next(iter(events.novel), None))
        return self.rule.trace(symbols, inputs, ends=True)

    def initial_state(self, batch: int) -> np.ndarray:
        return self._monitor.initial_state(batch)

    def __call__(self, events: Events, state: np.ndarray) -> tuple[Prediction, np.ndarray]:
        trails, state = self._monitor.follow(events, state)
        lasts = (trail[-1] if trail else None for trail in trails)
        broken = [places is None or self.rule.step(places, END) is None for places in lasts]
        outcomes = Outcomes(self.vocabulary, events.novel_count)
        return LabelPrediction(outcomes, self._log_probs[np.array(broken, int)]), state
