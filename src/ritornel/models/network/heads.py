"""From a network's features to probabilities, on plain arrays. `module` is the reference.

A softmax gives P. Each source of votes, first the repeat head and then a symbol memory's tops, makes it
(P(w) + the votes for w) / (1 + all votes). Coming last, a memory can overrule all else, and so stay exact.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Protocol

import numpy as np

from ritornel.core.durations import Durations
from ritornel.core.events import Outcomes
from ritornel.core.logarithms import log, log_add, log_softmax
from ritornel.core.prediction import TIE, Prediction
from ritornel.core.predictor import Arrays
from ritornel.data.vocabulary import Vocabulary
from ritornel.errors import InputError
from ritornel.memories.network import GATE_LIMIT
from ritornel.models.network import step_kernels as step
from ritornel.models.network import vote_kernels as votes
from ritornel.models.network.design import TIME_GAIN, Design, excluded_rows
from ritornel.models.network.inputs import Seen
from ritornel.nn.kernels import class_softmax, repeat

_FEW = 128  # candidates a position, beyond which the whole distribution is quicker
_ROUNDING = 1e-5  # the target's own figure comes by another route than its rivals'


class Heads:
    """It keeps no copy of a weight, so that adaptation can change them."""

    def __init__(self, vocabulary: Vocabulary, design: Design, weights: Arrays) -> None:
        self.vocabulary, self.design, self.weights, excluded = vocabulary, design, weights, excluded_rows(vocabulary)
        self.classes = class_softmax.Classes.of(design.row_classes or range(len(vocabulary) + 1), excluded)
        if len(self.classes.of_rows) != len(vocabulary) + 1:
            raise ValueError("there must be a class for each row")
        self.class_layer = "softmax.class_layer" if design.row_classes else "softmax"
        self.exclusion = np.zeros(len(self.classes.sizes), np.float32)
        self.exclusion[self.classes.of_rows[excluded]] = -np.inf

    def linear(self, name: str, features: np.ndarray) -> np.ndarray:
        logits = features @ self.weights[f"{name}.weight"].T
        logits += self.weights[f"{name}.bias"]
        return logits

    def ballot(self, seen: Seen, outcomes: Outcomes, scores: np.ndarray, of_kinds: np.ndarray) -> repeat.Ballot:
        """The repeat head's at n positions, given the terms of its votes' exponents."""
        spans = repeat.lag_spans(self.design.reach)[0]
        exponents = scores[:, : len(spans)], scores[:, len(spans) :], of_kinds
        weights = (np.exp(own.clip(-repeat.LIMIT, repeat.LIMIT)) for own in exponents)
        kinds = self.classes.of_rows.astype(np.uint32).take(seen.history, mode="clip")
        oldest = outcomes.oldest.astype(np.int32)
        ends = seen.ends.copy()
        return repeat.Ballot(seen.history, kinds, ends, seen.lengths, spans, len(self.vocabulary), oldest, *weights)


class Base(Protocol):
    """The log probabilities at n positions, before any votes."""

    of_classes: np.ndarray  # [n, classes]; in a full softmax every row is a class

    def log_prob(self, ids: np.ndarray) -> np.ndarray: ...

    def distribution(self) -> np.ndarray: ...


class Softmaxed:
    def __init__(self, heads: Heads, outcomes: Outcomes, features: np.ndarray) -> None:
        self._classes, self._outcomes, self._features = heads.classes, outcomes, features
        self._table = [heads.weights[f"softmax.{part}"] for part in ("weight", "bias") if heads.design.row_classes]
        logits = heads.linear(heads.class_layer, features) + heads.exclusion
        logits[:, heads.classes.of_rows[-1]] -= heads.design.novel_cost * (outcomes.remembered == 0)
        self.of_classes = log_softmax(logits)
        self.new_logit = 0.0 if heads.vocabulary.closed else heads.linear("novelty", features)[:, 0]

    def log_prob(self, ids: np.ndarray) -> np.ndarray:
        """`ids` are [n], or [n, k]."""
        classes, rows = self._classes, (each := ids.reshape(len(ids), -1)).clip(0, len(self._outcomes.vocabulary))
        own = classes.of_rows[rows]
        log_probs = self.of_classes[np.arange(len(ids))[:, None], own] + self._outcomes.log_share(each, self.new_logit)
        if self._table:
            step.add_within(self._features, *self._table, classes.member_starts, own, classes.places[rows], log_probs)
        return log_probs.reshape(ids.shape)

    def distribution(self) -> np.ndarray:
        rows = self.of_classes
        if self._table:
            logits = self._features @ self._table[0].T
            logits += self._table[1]
            class_softmax.all_rows(logits, self.of_classes, self._classes, rows := np.empty_like(logits))
        return self._outcomes.spread(rows, self.new_logit)


class SymbolPrediction(Prediction):
    """`seen` and `features` are [batch, time, ...]. A rare structure brings its own `base`."""

    def __init__(self, heads: Heads, seen: Seen, features: np.ndarray, base: Base | None = None) -> None:
        super().__init__(Outcomes(heads.vocabulary, seen.novel_count))
        self._heads, self._seen, self._own_base, self.hidden = heads, seen.flat(), base, features
        self._shape, self._features = seen.ends.shape, features.reshape(seen.ends.size, -1)
        self._flat = Outcomes(heads.vocabulary, self._seen.novel_count)

    @cached_property
    def _base(self) -> Base:
        return self._own_base or Softmaxed(self._heads, self._flat, self._features)

    @cached_property
    def _ballot(self) -> repeat.Ballot:
        heads = self._heads
        of_kinds = np.maximum(self._base.of_classes, repeat.UNLIKELY) * heads.weights["repeat.kind_scale"]
        of_kinds += heads.weights["repeat.kind_bias"]
        return heads.ballot(self._seen, self._flat, heads.linear("repeat.scores", self._features), of_kinds)

    def repeat_votes(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids in each position's window and their votes, [positions, reach], oldest first."""
        voted, weights = (np.zeros(self._seen.lengths.shape, kind) for kind in (np.int64, np.float32))
        repeat.each(self._ballot, voted, weights)
        return voted, weights

    def _memory_votes(self) -> tuple[np.ndarray, np.ndarray]:
        """These make the mixture that `MemoryNetwork` defines."""
        tops, held = self._seen.tops, self._flat.possible(self._seen.tops)
        odds = np.exp(np.minimum(self._heads.linear("gates", self._seen.controller), GATE_LIMIT))
        return tops * held, odds * held / (1 + (odds * ~held).sum(1, keepdims=True))

    def _sources(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if self._heads.design.repeats:
            yield self.repeat_votes()
        if self._heads.design.gates:
            yield self._memory_votes()

    def log_prob(self, candidates: np.ndarray) -> np.ndarray:
        count, design = candidates.shape[-1], self._heads.design
        if count > 1 and (self._own_base or count > _FEW):
            return super().log_prob(candidates)
        ids = np.broadcast_to(candidates, (*self._shape, count)).reshape(-1, count)
        log_probs = self._base.log_prob(ids if count > 1 else ids[:, 0]).reshape(ids.shape)
        if design.repeats:
            hits, total = np.empty(ids.shape[::-1], np.float32), np.empty(len(ids), np.float32)
            for column, hit in zip(ids.T.astype(np.int32, order="C"), hits, strict=True):
                repeat.forward(self._ballot, column, hit, total)
            log_probs = log_add(log_probs, log(hits.T)) - np.log1p(total)[:, None]
        if design.gates:
            voted, weights = (values[:, None] for values in self._memory_votes())
            cast = (weights * (voted == ids[..., None])).sum(-1)
            log_probs = log_add(log_probs, log(cast)) - np.log1p(weights.sum(-1))
        return log_probs.reshape(*self._shape, count)

    def distribution(self) -> np.ndarray:
        return self._distribution

    @cached_property
    def _distribution(self) -> np.ndarray:
        log_probs = self._base.distribution()
        for voted, weights in self._sources():
            votes.add(log_probs := log_probs.copy(), self._flat.columns(voted), weights)
        return log_probs.reshape(*self._shape, -1)

    def durations(self, following: np.ndarray | None = None) -> tuple[Durations, Durations]:
        heads, clock = self._heads, self._heads.design.clock
        assert clock
        units = heads.linear("time_input", self._features)
        if following is not None:
            units += heads.weights["following"].take(following.ravel(), 0, mode="clip")
        logits = TIME_GAIN * heads.linear("time_output", units.clip(min=0)).reshape(*self._shape, -1).astype(float)
        wait, rest = (np.exp(log_softmax(part)) for part in np.split(logits, heads.design.time_bins[:1], -1))
        return Durations(clock.waits, wait), Durations(clock.remaining, rest)

    def credit(self, targets: np.ndarray) -> np.ndarray:
        base, heads, outcomes = self._base, self._heads, self._flat
        if not isinstance(base, Softmaxed) or "_distribution" in vars(self):
            return super().credit(targets)
        voted, weights = np.empty((targets.size, 0), np.int64), np.empty((targets.size, 0), np.float32)
        for ids, more in self._sources():  # a later source's votes stand against all that came before
            voted, weights = np.hstack([voted, ids]), np.hstack([weights, more * (1 + weights.sum(1, keepdims=True))])
        level = np.exp(self.log_prob(targets[..., None]).reshape(-1, 1), dtype=float) * (
            1 + weights.sum(1, keepdims=True)
        )
        shares = np.exp(outcomes.log_share(np.stack([outcomes.oldest, outcomes.new], 1), base.new_logit))
        table = heads.weights["softmax.weight"], heads.weights["softmax.bias"], heads.classes, np.exp(base.of_classes)
        novel = np.stack([outcomes.oldest, outcomes.remembered], 1)
        levels = level * (1 + (TIE + _ROUNDING) * np.array([-1, 1]))
        credits = np.empty(targets.size)
        votes.credit(self._features, *table, novel, shares, voted, weights, targets.flatten(), levels, credits)
        return credits.reshape(targets.shape)


class LabelPrediction(Prediction):
    """P(label) = softmax(W [the last features; the maximum of each feature over time] + b + the symbols' evidence)."""

    def __init__(self, heads: Heads, seen: Seen, features: np.ndarray, earlier: tuple[np.ndarray, ...] | None) -> None:
        """`pooled` is what a later call gets as `earlier`."""
        super().__init__(Outcomes(heads.vocabulary, seen.novel_count))
        real, evidence, (peak, summed) = seen.ids >= 0, heads.weights["evidence"], earlier or (-np.inf, 0)
        self._heads, self.hidden, self._last = heads, features, features[np.arange(len(real)), real.sum(1) - 1]
        counted = np.array(
            [evidence.take(ids[ids > 0], 0, mode="clip").sum(0) for ids in seen.ids * heads.design.bayes]
        )
        self.pooled = np.maximum(peak, features.max(1, where=real[..., None], initial=-np.inf)), summed + counted

    def labels(self) -> np.ndarray:
        return log_softmax(self._heads.linear("output", np.hstack([self._last, self.pooled[0]])) + self.pooled[1])

    def distribution(self) -> np.ndarray:
        raise InputError("this model is a classifier, and gives no scores for symbols; use classify or evaluate")
