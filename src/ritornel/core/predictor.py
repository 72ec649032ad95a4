"""The interface that networks, n-grams, caches and mixtures share."""

from __future__ import annotations

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from ritornel import lazy_pandas as pd
from ritornel.core.batches import Batch, corpus_batches
from ritornel.core.corpus import Corpus
from ritornel.core.events import Events
from ritornel.core.explanation import Explanation
from ritornel.core.prediction import Prediction
from ritornel.core.rule import Rule
from ritornel.core.speller import Speller
from ritornel.core.states import State
from ritornel.core.trace import Trace
from ritornel.data.attributes import TIME
from ritornel.data.reading import Record
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError

Config = dict[str, Any]  # JSON values
Arrays = dict[str, np.ndarray]
# Some rows of a table. Plain columns of our own figures can be written as text without pandas.
Part: TypeAlias = "pd.DataFrame | dict[str, Any]"
Tabulate = Callable[[Iterable[Record]], Iterator[Part]]


class Predictor(ABC):
    """Gives the distribution of the next symbol after each input, or of a label. The caller owns the state."""

    labels: Sequence[str] = ()  # a classifier's
    attributes: Sequence[str] = ()  # those of the events that it reads
    # An online predictor learns from what it scores. It gets sequences one at a time and in order, at most
    # `online_window` symbols a call, and `learn` is called after each.
    online_window: int | None = None
    long_windows = False  # its cost is linear in the length of a call, and it is not online
    sparse_credit = False  # its predictions give `credit` without whole distributions
    stackable = False  # the rows of its state can part and meet, by `core/states.py`
    counts_only = False  # it counts what followed the states of a machine or an automaton, and has no weights
    rule: Rule | None = None  # what never happens
    foreign = False  # it is another toolkit's, whose file says neither how text was read nor what is novel

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary

    @property
    def ruled(self) -> bool:
        """Whether its predictions say what is `allowed`."""
        return self.rule is not None and not self.labels

    @property
    def compares_names(self) -> bool:
        """Whether its rule tells names apart only by comparing them, so that one novel name is as good as another."""
        return self.rule is not None and any(law.compares_names for law in self.rule.laws)

    @property
    def timed(self) -> bool:
        """Whether its predictions give `durations`."""
        return TIME in self.attributes and not self.labels

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.vocabulary, self.foreign)

    @abstractmethod
    def initial_state(self, batch: int) -> State:
        """The state before `batch` sequences."""

    @abstractmethod
    def __call__(self, events: Events, state: State) -> tuple[Prediction, State]:
        """Never changes `state` in place, so that a caller can branch from it."""

    def adapting(self) -> Predictor:
        """An online copy in which every network goes on learning; or itself, if it has none."""
        return self

    def learn(self, prediction: Prediction, targets: np.ndarray) -> None:
        """Tell an online predictor the symbols [1, time] that followed its latest prediction."""
        raise NotImplementedError

    def over(self, vocabulary: Vocabulary) -> Self:
        """A foreign predictor for a vocabulary that has the same words."""
        raise NotImplementedError

    def cursor(self, state: State, index: int, novel_count: int, attributes: Mapping[str, float]) -> Cursor:
        """The place after one more input. A predictor may have a quicker kind of cursor."""
        return Cursor(self, state, index, novel_count, attributes)

    def trace(self, events: Events, inputs: list[str]) -> Trace:
        """What goes on inside it over one sequence, whose inputs are spelled `inputs`."""
        hidden = self(events, self.initial_state(1))[0].hidden
        return Trace(inputs, None if hidden is None else hidden[0])

    def run(self, batch: Batch, window: int = 256) -> Iterator[tuple[Batch, Prediction]]:
        """Predictions for fresh sequences, a window at a time."""
        state = self.initial_state(len(batch.inputs))
        for part in batch.windows(window):
            prediction, state = self(Events.of(part), state)
            yield part, prediction

    def surprisals(self, corpus: Corpus) -> np.ndarray:
        """In bits, of the corpus's symbols in the order of its batches; or for a classifier, of its labels."""
        if self.labels:
            own = np.arange(len(corpus)), corpus.label_numbers(self.labels)
            return -self.label_log_probs(corpus.with_ends())[own] / math.log(2)
        runs = (pair for _, batch in corpus_batches(corpus) for pair in self.run(batch))
        nats = [-found.log_prob(part.targets[..., None])[part.mask][:, 0] for part, found in runs]
        return np.concatenate(nats, dtype=float) / math.log(2)

    def bits(self, corpus: Corpus) -> float:
        return float(self.surprisals(corpus).mean())

    def label_log_probs(self, corpus: Corpus) -> np.ndarray:
        """A classifier's, [sequences, labels]. Each must have its end, which is where its last symbol is read."""
        found = np.empty((len(corpus), len(self.labels)))
        for group, batch in corpus_batches(corpus):
            for part, prediction in self.run(batch):
                found[group[part.mask[:, 0]]] = prediction.labels()[part.mask[:, 0]]
        return found


class Storable(Predictor):
    """A predictor that a model file can hold: a kind, a vocabulary, JSON settings and plain arrays."""

    kind: str  # as users see it. Model files store it, and its family lists it, ...
    stored_as: str | None = None  # ... unless they have this instead
    grows = False  # as --init, it takes a vocabulary with further symbols at the end

    @abstractmethod
    def config(self) -> Config:
        """What `restore` needs beside the arrays."""

    @abstractmethod
    def arrays(self) -> Arrays:
        """They may be its own, and must not be changed."""

    def explain(self) -> Explanation:
        """Its rules; or, if it has none to show, its parts."""
        return Explanation(self.kind, [f"It holds {sum(array.size for array in self.arrays().values()):,} numbers."])

    def exported(self, suffix: str) -> str:
        """What it learned, as the text of a file for another program. `suffix` has its dot."""
        if self.rule is None:
            raise InputError(f"this model has no rule to write as {suffix}")
        return self.rule.exported(suffix)

    def without(self) -> Iterator[tuple[str, Storable]]:
        """The name of each part that can be switched off, and a copy in which it is."""
        return iter(())

    @classmethod
    @abstractmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        """Rebuild from a file, raising ValueError for any shape or index that a kernel could not trust."""


def adapting(predictor: Predictor) -> Predictor:
    if (online := predictor.adapting()).online_window:
        return online
    if predictor.counts_only:
        logging.getLogger("ritornel").warning("--adapt does nothing here: this model is a rule, and has no network")
        return predictor  # a program that was written for a network must go on working
    raise InputError("--adapt trains a network as it scores, and this model has none; try `ritornel mix --cache`")


def check_weights(arrays: Arrays, shapes: Mapping[str, tuple[int, ...]]) -> None:
    if shapes != {name: array.shape for name, array in arrays.items()}:
        raise ValueError("its weights do not fit its settings")
    if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("a weight is not a finite number")


def within(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays of one part, by their names in it."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


class Cursor:
    """A place in one sequence: what it predicts, and the place that a symbol leads to. Cursors never change."""

    def __init__(
        self, predictor: Predictor, state: State, index: int, novel_count: int, attributes: Mapping[str, float]
    ) -> None:
        """After the input `index`, which came to `state`."""
        self._predictor, self._state, self._input = predictor, state, (index, novel_count, attributes)

    @cached_property
    def _forward(self) -> tuple[Prediction, State]:
        return self._predictor(Events.one(*self._input), self._state)

    def prediction(self) -> Prediction:
        return self._forward[0]

    def log_prob(self, index: int) -> float:
        return self.prediction().log_prob(np.full((1, 1, 1), index)).item()

    def after(self, index: int, novel_count: int, attributes: Mapping[str, float]) -> Cursor:
        return Cursor(self._predictor, self._forward[1], index, novel_count, attributes)
