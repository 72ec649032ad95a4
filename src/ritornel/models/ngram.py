"""A back-off n-gram table as a predictor, whether estimated here or read from an ARPA file."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ritornel.data.vocabulary import END, Vocabulary
from ritornel.kernels import ngram as kernels
from ritornel.models.ngram_table import NgramTable
from ritornel.models.prediction import Events, Outcomes, Prediction
from ritornel.models.predictor import Predictor, State


class NgramPredictor(Predictor):
    """The state is one node of the table for each sequence. An end symbol starts a fresh context.

    `rows` [V + 1] gives the table's row for each id and for the novel symbols. With `as_written`, every novel symbol
    gets the whole probability of its row, as other toolkits score an ARPA file; otherwise they divide it.
    """

    kind = "ngram"
    long_windows = sparse_credit = True

    def __init__(
        self, vocabulary: Vocabulary, table: NgramTable, rows: np.ndarray | None = None, as_written: bool = False
    ) -> None:
        super().__init__(vocabulary)
        self.table = table
        self.rows = np.arange(len(vocabulary) + 1) if rows is None else rows
        self.as_written = as_written
        for name, values in (table._asdict() | {"rows": self.rows}).items():
            self.register_buffer(f"table_{name}", torch.from_numpy(values))

    def config(self) -> dict[str, Any]:
        return {"ngrams": np.diff(self.table.bounds()).tolist(), "as_written": self.as_written}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        table = NgramTable(*(tensors[f"table_{name}"].numpy() for name in NgramTable._fields))
        table.check()
        rows = tensors["table_rows"].numpy().astype(np.int64)
        if rows.shape != (len(vocabulary) + 1,) or rows.min() < 0 or rows.max() >= table.rows:
            raise ValueError("the n-gram table does not fit the vocabulary")
        return cls(vocabulary, table, rows, bool(config["as_written"]))

    def initial_state(self, batch: int) -> State:
        return np.zeros(batch, np.int64)

    def forward(self, events: Events, state: State) -> tuple[Prediction, State]:
        rows = np.where(events.mask.cpu().numpy(), self.rows_of(events.ids), -1)
        nodes, scores = kernels.walk(*self.table, rows, state)
        return _NgramPrediction(self, Outcomes(self.vocabulary, events), rows, nodes, scores), nodes[:, -1].copy()

    def rows_of(self, ids: Tensor) -> np.ndarray:
        return self.rows.take(ids.cpu().numpy(), mode="clip")

    @cached_property
    def log_shares(self) -> np.ndarray:
        """[V + 1], each id's share of its row: a literal `<unk>` and the novel symbols may have to halve one."""
        if self.as_written or self.vocabulary.closed:
            return np.zeros(len(self.rows), np.float32)
        return -np.log(np.bincount(self.rows)[self.rows], dtype=np.float32)

    def over(self, vocabulary: Vocabulary) -> "NgramPredictor":
        """The same table for a vocabulary that has the same words, in any order, with or without `<unk>`."""
        ids = [END, *self.vocabulary.look_up(vocabulary.symbols[1:]), -1]
        return NgramPredictor(vocabulary, self.table, self.rows[ids])


class _NgramPrediction(Prediction):
    def __init__(
        self, model: NgramPredictor, outcomes: Outcomes, inputs: np.ndarray, nodes: np.ndarray, scores: np.ndarray
    ) -> None:
        super().__init__(outcomes)
        self._model, self._inputs, self._nodes, self._scores = model, inputs, nodes[:, 1:], scores

    def log_prob(self, candidates: Tensor) -> Tensor:
        rows = self._model.rows_of(candidates)
        # A candidate is nearly always the next input, which the walk has scored already.
        scores, open_ = np.empty(rows.shape, np.float32), np.ones(rows.shape, bool)
        scores[:, :-1] = self._scores[:, 1:, None]
        open_[:, :-1] = rows[:, :-1] != self._inputs[:, 1:, None]
        nodes = np.broadcast_to(self._nodes[..., None], rows.shape)
        scores[open_] = kernels.look_up(*self._model.table, nodes[open_], rows[open_])[1]
        scores += self._model.log_shares.take(candidates.cpu().numpy(), mode="clip")
        return torch.from_numpy(scores).to(candidates.device) + self._log_share(candidates)

    def distribution(self) -> Tensor:
        model, size = self._model, len(self._model.vocabulary)
        scores = np.empty((self._nodes.size, model.table.rows), np.float32)
        kernels.distributions(*model.table, self._nodes.flatten(), scores)
        ids = np.minimum(np.arange(self.outcomes.width), size)
        scores = scores.take(model.rows[ids], axis=1)
        scores += model.log_shares[ids]
        whole = torch.from_numpy(scores).view(*self._nodes.shape, -1).to(self.outcomes.new.device)
        whole[..., size:] += self._log_share(self.outcomes.ids(torch.arange(size, len(ids), device=whole.device)))
        if not model.vocabulary.end:
            whole[..., END] = -math.inf
        return whole

    def credit(self, targets: Tensor, tie: float) -> Tensor:
        """1/k where the target is one of the k likeliest outcomes, and otherwise 0; no whole distribution is made."""
        model, outcomes = self._model, self.outcomes
        own = self.log_prob(targets[..., None]).double()
        offsets = np.full(model.table.rows, -np.inf)
        known = slice(0 if model.vocabulary.end else 1, -1)
        offsets[model.rows[known]] = model.log_shares[known]
        # Scores are rounded to float32, and the kernel's sums are not.
        slack = tie + 1e-6
        counts = kernels.count_rivals(*model.table, self._nodes.flatten(), offsets, own.cpu().numpy().ravel(), slack)
        ties = torch.from_numpy(counts).view(targets.shape).to(targets.device)
        novel = self.log_prob(torch.stack([outcomes.new, outcomes.oldest], dim=-1))
        numbers = torch.stack([torch.ones_like(outcomes.new), outcomes.remembered], dim=-1)
        beaten = (ties < 0) | (novel > own + tie).any(-1)
        return ~beaten / (ties + (numbers * (novel >= own - tie)).sum(-1)).clamp(min=1).double()

    def _log_share(self, ids: Tensor) -> Tensor:
        if self._model.as_written or self._model.vocabulary.closed:
            return torch.where(self.outcomes.possible(ids), 0.0, -math.inf)
        return self.outcomes.log_share(ids)
