"""A label for a whole sequence."""

import math
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag, pad

from ritornel.data.batches import Batch, gather, group_by_length
from ritornel.data.corpus import Corpus
from ritornel.data.reading import Label, as_given
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.prediction import as_tensor
from ritornel.models.predictor import Storable, load_checked
from ritornel.models.relation_encoder import RelationEncoder, Shape

_EXACT_LAGS, _LAG_KINDS = 32, 44
_POSITIONS, _WINDOW = 8192, 512  # in one call of the encoder, and in one row of it


def repeat_lags(ids: Tensor) -> Tensor:
    """How far back each of [batch, time] ids last occurred, or 0. Lags beyond 32 are told apart by octave only.

    Up to 32 positions, these say exactly which symbols are equal, as DRp does, with one number a position.
    """
    ordered, places = ids.sort(dim=1, stable=True)
    steps = pad(places.diff(dim=1) * (ordered.diff(dim=1) == 0), (1, 0))
    lags = torch.empty_like(places).scatter_(1, places, steps)
    octaves = (lags.clamp(min=_EXACT_LAGS) / _EXACT_LAGS).log2().ceil().long()
    return (lags.clamp(max=_EXACT_LAGS) + octaves).clamp(max=_LAG_KINDS - 1)


class Classifier(Storable):
    """P(label) = softmax(W [last features; the maximum of each feature over time] + b + the symbols' evidence).

    With the relations `repeat`, the core is told at each position how far back its symbol last occurred.
    With `bayes`, each known symbol adds its row of `evidence`, which is counted and not trained.
    """

    kind = "classifier"

    def __init__(
        self, vocabulary: Vocabulary, labels: list[str], core: str, relations: str, shape: Shape, bayes: bool
    ) -> None:
        super().__init__(vocabulary)
        self.labels, self.core_name, self.relations, self.shape = labels, core, relations, shape
        self.encoder = RelationEncoder(len(vocabulary), core, relations, shape)
        self.by_lag = nn.Parameter(0.3 * torch.randn(_LAG_KINDS, shape.embedding)) if relations == "repeat" else None
        self.output = nn.Linear(2 * self.encoder.output_size, len(labels))
        self.bayes = bayes
        self.evidence = nn.Buffer(torch.zeros(len(vocabulary) + 1 if bayes else 1, len(labels)))

    def config(self) -> dict[str, Any]:
        shape = self.shape.model_dump(include=set(Shape.model_fields))
        choices = {"core": self.core_name, "relations": self.relations, "bayes": self.bayes}
        given = list(map(as_given, self.labels))
        typed = {} if given == self.labels else {"given": given}
        return {"labels": list(map(str, self.labels)), "shape": shape, **choices, **typed}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        labels = config["labels"]
        if not isinstance(labels, list) or set(map(type, labels)) != {str} or len(set(labels)) < len(labels):
            raise ValueError("its labels are not a list of distinct names")
        arguments: dict[str, Any] = config | {"shape": Shape.parse(config["shape"])}
        arguments["labels"] = [Label.of(*pair) for pair in zip(labels, arguments.pop("given", labels), strict=True)]
        return load_checked(lambda: cls(vocabulary, **arguments), tensors)

    def forward(self, batch: Batch) -> Tensor:
        """Log probabilities [rows, labels] of the sequences in `batch.targets`, each read after a start symbol."""
        symbols = as_tensor(batch.targets, self.device)
        ids, lengths = pad(symbols, (1, 0), value=END), (symbols != END).sum(1, keepdim=True)
        lags = None if self.by_lag is None else repeat_lags(ids)
        state = self.encoder.initial_state(len(ids))
        last = ids.new_zeros(len(ids), self.encoder.output_size, dtype=torch.float)
        peak = last - math.inf
        for start in range(0, int(lengths.max()) + 1, _WINDOW):
            span = slice(start, start + _WINDOW)
            added = None if lags is None or self.by_lag is None else embedding(lags[:, span], self.by_lag)
            (features, _), state = self.encoder(ids[:, span], state, added)
            past_end = (start + torch.arange(features.shape[1], device=self.device) - lengths)[..., None]
            last = last + (features * (past_end == 0)).sum(1)
            peak = peak.maximum(features.masked_fill(past_end > 0, -math.inf).max(1).values)
        evidence = embedding_bag(ids.clamp(max=len(self.evidence) - 1), self.evidence, mode="sum")
        return (self.output(torch.cat([last, peak], -1)) + evidence).log_softmax(-1)

    def numbers(self, corpus: Corpus) -> np.ndarray:
        """The column of each sequence's true label."""
        places = {label: index for index, label in enumerate(self.labels)}
        return np.array([places[label] for label in corpus.labels or ()])

    @torch.no_grad()
    def log_probabilities(self, corpus: Corpus) -> np.ndarray:
        """[sequences, labels]"""
        self.eval()
        result = np.empty((len(corpus), len(self.labels)))
        for group in group_by_length(corpus.lengths + 1, _POSITIONS, _WINDOW):
            result[group] = self(gather(corpus, spans_of(corpus, group))).cpu().numpy()
        return result


def spans_of(corpus: Corpus, sequences: np.ndarray) -> np.ndarray:
    return np.stack([corpus.offsets[sequences], corpus.offsets[sequences + 1]], axis=1)
