"""What a predictor is given, what may come next, and the distribution that it returns."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ritornel.data.batches import Batch
from ritornel.data.vocabulary import END, Vocabulary


@dataclass(frozen=True)
class Events:
    """Input symbols, all [batch, time]. A sequence's first input is END. Padding comes last, and ends its row."""

    ids: Tensor  # int64, novel symbols with their own ids
    mask: Tensor  # False in the padding
    novel_count: Tensor  # novel symbols introduced so far, this input included
    features: dict[str, Tensor] = field(default_factory=dict)  # float32, of the input symbols

    @classmethod
    def of(cls, batch: Batch, device: torch.device | str = "cpu") -> "Events":
        features = {name: as_tensor(values, device) for name, values in batch.features.items()}
        ids, mask, novel_count = (as_tensor(values, device) for values in (batch.inputs, batch.mask, batch.novel_count))
        return cls(ids, mask, novel_count, features)


def as_tensor(values: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values)).to(device)


class Outcomes:
    """What may follow each position: the vocabulary, the remembered novel symbols, and `<new>`.

    A whole distribution has a column for each: column c < V is id c, and the later ones run from the oldest
    remembered novel id up to `<new>`. Positions with fewer outcomes than the widest have spare columns.
    """

    def __init__(self, vocabulary: Vocabulary, events: Events) -> None:
        self.vocabulary = vocabulary
        self.new = events.novel_count + len(vocabulary)  # [batch, time], the id that stands for <new>
        self.remembered = events.novel_count.clamp(max=vocabulary.remembered)  # [batch, time], how many
        self.oldest = self.new - self.remembered  # [batch, time], the first id that is still remembered

    @cached_property
    def width(self) -> int:
        return len(self.vocabulary) + (0 if self.vocabulary.closed else int(self.remembered.max()) + 1)

    def ids(self, columns: Tensor | None = None) -> Tensor:
        """The ids of `columns` [batch, time, k], or of every column."""
        size = len(self.vocabulary)
        if columns is None:
            columns = torch.arange(self.width, device=self.new.device)
        return torch.where(columns < size, columns, columns + (self.oldest - size)[..., None])

    def columns(self, ids: Tensor) -> Tensor:
        """The columns of `ids` [batch, time, k]; an id that is not `possible` gets an arbitrary one."""
        size = len(self.vocabulary)
        return torch.where(ids < size, ids, ids - (self.oldest - size)[..., None]).clamp(0, self.width - 1)

    def possible(self, ids: Tensor) -> Tensor:
        """Which of `ids` [batch, time, k] are outcomes at their position."""
        known = (ids >= (END if self.vocabulary.end else END + 1)) & (ids < len(self.vocabulary))
        if self.vocabulary.closed:
            return known
        return known | ((ids >= self.oldest[..., None]) & (ids <= self.new[..., None]))

    def log_share(self, ids: Tensor, new_logit: Tensor | float = 0.0) -> Tensor:
        """The log of each id's share of its row: 0 for a known symbol, and -inf for what cannot come.

        `<new>` takes sigmoid(`new_logit` [batch, time]) of the unknown row, or all of it while nothing is
        remembered; the remembered symbols share the rest equally.
        """
        logit = torch.as_tensor(new_logit, device=ids.device).expand(self.new.shape)
        new = torch.where(self.remembered > 0, logsigmoid(logit), 0.0)
        old = logsigmoid(-logit) - self.remembered.clamp(min=1).log()
        share = torch.where(ids == self.new[..., None], new[..., None], old[..., None])
        return torch.where(ids < len(self.vocabulary), 0.0, share).masked_fill(~self.possible(ids), -math.inf)

    def spread(self, rows: Tensor, new_logit: Tensor | float = 0.0) -> Tensor:
        """Log probabilities of the V + 1 rows [batch, time, V + 1] become a whole distribution."""
        size = len(self.vocabulary)
        if self.vocabulary.closed:
            return rows[..., :size]
        novel = self.ids(torch.arange(size, self.width, device=rows.device))
        return torch.cat([rows[..., :size], rows[..., size:] + self.log_share(novel, new_logit)], dim=-1)


class Prediction(ABC):
    """A distribution over the next symbol at each of [batch, time] positions, computed only as far as it is asked.

    All figures are natural logarithms. What it gives for a padded position is arbitrary.
    """

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes

    @abstractmethod
    def log_prob(self, candidates: Tensor) -> Tensor:
        """[batch, time, k] ids to their log probabilities; -inf for an id that is not a possible outcome."""

    def distribution(self) -> Tensor:
        """Log probabilities [batch, time, outcomes.width]. Override it where there is a faster way."""
        return self.log_prob(self.outcomes.ids())

    def entropy(self) -> Tensor:
        return torch.special.entr(self.distribution().exp()).sum(-1)

    def credit(self, targets: Tensor, tie: float) -> Tensor:
        """1/k where the target [batch, time] is one of k likeliest outcomes, within `tie`, and otherwise 0."""
        log_probs = self.distribution()
        own = log_probs.gather(-1, self.outcomes.columns(targets[..., None]))[..., 0]
        right = own >= log_probs.amax(-1) - tie
        credit = right.double()
        credit[right] = 1 / (log_probs[right] >= own[right][:, None] - tie).sum(-1).double()
        return credit

    def top(self, count: int) -> tuple[Tensor, Tensor]:
        """The log probabilities and ids [batch, time, count] of the likeliest outcomes; ties keep the order of ids."""
        values, columns = self.distribution().sort(dim=-1, descending=True, stable=True)
        return values[..., :count], self.outcomes.ids(columns[..., :count])

    def sample(self, generator: torch.Generator, temperature: float = 1.0) -> Tensor:
        """Ids [batch, time], other than `<new>`. Temperature 0 takes the likeliest."""
        ids = self.outcomes.ids()
        log_probs = self.distribution().double().masked_fill(ids == self.outcomes.new[..., None], -math.inf)
        noise = torch.empty(log_probs.shape, dtype=torch.float64).exponential_(generator=generator).log()
        return ids.gather(-1, (log_probs - temperature * noise.to(ids.device)).argmax(-1, keepdim=True))[..., 0]


class DensePrediction(Prediction):
    """For a predictor that computes every outcome at once: `log_probs` is [batch, time, outcomes.width]."""

    def __init__(self, outcomes: Outcomes, log_probs: Tensor) -> None:
        super().__init__(outcomes)
        self._log_probs = log_probs

    def log_prob(self, candidates: Tensor) -> Tensor:
        chosen = self._log_probs.gather(-1, self.outcomes.columns(candidates))
        return chosen.masked_fill(~self.outcomes.possible(candidates), -math.inf)

    def distribution(self) -> Tensor:
        return self._log_probs
