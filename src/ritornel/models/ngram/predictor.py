"""A back-off n-gram table as a predictor, whether estimated here or read from an ARPA file."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from ritornel.core.events import Events, Outcomes
from ritornel.core.explanation import Explanation
from ritornel.core.mapped import MAPPED
from ritornel.core.prediction import TIE, Prediction
from ritornel.core.predictor import Arrays, Config, Part, Storable, Tabulate
from ritornel.core.speller import Speller
from ritornel.core.states import State
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.jit.first_work import FirstWork
from ritornel.models.ngram import table_kernels as kernels
from ritornel.models.ngram.sentences import SentenceScorer, is_short
from ritornel.models.ngram.table import NgramTable

# What the kernels take as Python, in microseconds.
_WALK = 25  # for a symbol
_LOOK_UP = 8
_OUTCOME = 1  # of a whole distribution
_RIVALS_SKIPPED = 10  # for each that is looked at, since a likelier one is mostly found at once


class NgramPredictor(Storable):
    """The state is a context of the table for each sequence. An end symbol starts a fresh one.

    `rows` [V + 1] gives the table's row for each id and for the novel symbols. If it is `foreign`, every novel symbol
    gets the whole probability of its row, as other toolkits score an ARPA file; otherwise they divide it.
    """

    kind = "ngram"
    long_windows = sparse_credit = stackable = True

    def __init__(
        self, vocabulary: Vocabulary, table: NgramTable, rows: np.ndarray | None = None, foreign: bool = False
    ) -> None:
        super().__init__(vocabulary)
        self.table = table
        self.rows = (np.arange(len(vocabulary) + 1) if rows is None else rows).astype(np.int32)
        self.foreign = foreign
        self.first_work = FirstWork()

    def config(self) -> Config:
        return {"ngrams": np.diff(self.table.bounds()).tolist(), "as_written": self.foreign}

    def arrays(self) -> Arrays:
        named = zip((*NgramTable._fields, "rows"), (*self.table.plain(), self.rows), strict=True)
        return {MAPPED + name: values for name, values in named}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        table = NgramTable(*(arrays[MAPPED + name] for name in NgramTable._fields))
        table.check()
        rows = arrays[MAPPED + "rows"]
        if rows.shape != (len(vocabulary) + 1,) or not 0 <= rows.min() <= rows.max() < table.rows:
            raise ValueError("the n-gram table does not fit the vocabulary")
        return cls(vocabulary, table, rows, bool(config["as_written"]))

    def explain(self) -> Explanation:
        counts = [f"{count:,} {order}-grams" for order, count in enumerate(np.diff(self.table.bounds()), 1)]
        return Explanation(self.kind, [f"An n-gram model that holds {', '.join(counts)}."])

    def without(self) -> Iterator[tuple[str, Storable]]:
        for order, (contexts, nodes) in enumerate(pairwise(self.table.bounds()[:-1]), 2):
            sizes = nodes, contexts + 1, nodes, contexts
            table = NgramTable(*(values[:size] for values, size in zip(self.table, sizes, strict=True)))
            yield f"the {order}-grams and any longer", NgramPredictor(self.vocabulary, table, self.rows, self.foreign)

    def initial_state(self, batch: int) -> State:
        return self.table.start(batch)

    def __call__(self, events: Events, state: State) -> tuple[Prediction, State]:
        rows = self.rows.take(events.ids, mode="clip")
        with self.first_work.taking(_WALK * rows.size):
            contexts, scores = kernels.walk(self.table.plain(), rows, state)
        outcomes = Outcomes(self.vocabulary, events.novel_count)
        return _NgramPrediction(self, outcomes, rows, contexts, scores), contexts[:, -1].copy()

    def line_totals(
        self, sources: Sources, reading: Reading, speller: Speller | None, general: Tabulate, threads: int
    ) -> Iterator[Part]:
        plain = reading.tokens == "whitespace" and not (reading.continuous or reading.skip_bad or reading.phrases)
        path = sources.lone_text(reading) if plain and self.vocabulary.end else None
        if path is None or is_short(path):
            return general(sources.read(reading))
        parts = self.table, self.rows, self.log_shares
        return SentenceScorer(self, parts, reading, speller, general).tables(path, threads)

    @cached_property
    def log_shares(self) -> np.ndarray:
        """[V + 1], each id's share of its row: a literal `<unk>` and the novel symbols may have to halve one."""
        if self.foreign or self.vocabulary.closed:
            return np.zeros(len(self.rows), np.float32)
        return -np.log(np.bincount(self.rows)[self.rows], dtype=np.float32)

    @cached_property
    def layout(self) -> tuple[np.ndarray, np.ndarray]:
        """The id of each of the table's rows, or -1 where it has none; and each id's unigram."""
        ids = np.full(self.table.rows, -1, np.int32)
        ids[self.rows[:-1]] = np.arange(len(self.vocabulary))
        return ids, self.table.log_prob[self.rows[:-1]]

    def over(self, vocabulary: Vocabulary) -> Self:
        """The same table for a vocabulary that has the same words, in any order, with or without `<unk>`."""
        ids = [END, *self.vocabulary.look_up(vocabulary.symbols[1:]), -1]
        return type(self)(vocabulary, self.table, self.rows[ids])


class _NgramPrediction(Prediction):
    def __init__(
        self, model: NgramPredictor, outcomes: Outcomes, inputs: np.ndarray, contexts: np.ndarray, scores: np.ndarray
    ) -> None:
        super().__init__(outcomes)
        self._model, self._inputs, self._scores = model, inputs, scores
        self._contexts = contexts.reshape(inputs.size, -1)

    def log_prob(self, candidates: np.ndarray) -> np.ndarray:
        rows = self._model.rows.take(candidates, mode="clip")
        # A candidate is nearly always the next input, which the walk has scored already.
        scores, open_ = np.empty(rows.shape, np.float32), np.ones(rows.shape, bool)
        scores[:, :-1] = self._scores[:, 1:, None]
        open_[:, :-1] = rows[:, :-1] != self._inputs[:, 1:, None]
        places = np.flatnonzero(open_) // rows.shape[-1]
        with self._model.first_work.taking(_LOOK_UP * len(places)):
            scores[open_] = kernels.look_up(self._model.table.plain(), self._contexts, places, rows[open_])
        scores += self._model.log_shares.take(candidates, mode="clip")
        return scores + self._log_share(candidates)

    def distribution(self) -> np.ndarray:
        model, size = self._model, len(self._model.vocabulary)
        whole = np.empty((*self._inputs.shape, self.outcomes.width), np.float32)
        flat = whole.reshape(self._inputs.size, -1)
        with model.first_work.taking(_OUTCOME * flat.size):
            kernels.distributions(model.table.plain(), self._contexts, *model.layout, flat)
        # Only the novel symbols' row can be shared, among them and with a literal `<unk>`.
        shared = np.append(np.flatnonzero(model.rows[:-1] == model.rows[-1]), np.arange(size, self.outcomes.width))
        if len(shared):
            whole[..., shared] = self.log_prob(self.outcomes.ids(shared))
        if not model.vocabulary.end:
            whole[..., END] = -np.inf
        return whole

    def credit(self, targets: np.ndarray) -> np.ndarray:
        model, outcomes = self._model, self.outcomes
        own = self.log_prob(targets[..., None]).astype(float)
        offsets = np.full(model.table.rows, -np.inf)
        known = slice(0 if model.vocabulary.end else 1, -1)
        offsets[model.rows[known]] = model.log_shares[known]
        # Scores are rounded to float32, and the kernel's sums are not.
        slack = TIE + 1e-6
        with model.first_work.taking(_OUTCOME * targets.size * model.table.rows // _RIVALS_SKIPPED):
            counts = kernels.count_rivals(model.table.plain(), self._contexts, offsets, own.ravel(), slack)
        ties = counts.reshape(targets.shape)
        novel = self.log_prob(np.stack([outcomes.new, outcomes.oldest], axis=-1))
        numbers = np.stack([np.ones_like(outcomes.new), outcomes.remembered], axis=-1)
        beaten = (ties < 0) | (novel > own + TIE).any(-1)
        return ~beaten / (ties + (numbers * (novel >= own - TIE)).sum(-1)).clip(min=1)

    def _log_share(self, ids: np.ndarray) -> np.ndarray:
        if self._model.foreign or self._model.vocabulary.closed:
            return np.where(self.outcomes.possible(ids), np.float32(0), -np.inf)
        return self.outcomes.log_share(ids)
