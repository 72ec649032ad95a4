"""The heads' losses and gradients, for a shard of a window's rows. `module` is the reference.

A full softmax is one whose classes have a member each. The choice within a class is not made here.
"""

import numpy as np

from ritornel.core.durations import bins
from ritornel.core.events import Outcomes
from ritornel.core.predictor import Arrays
from ritornel.models.network.design import TIME_GAIN
from ritornel.models.network.heads import Heads
from ritornel.models.network.inputs import Seen
from ritornel.models.network.training.fused_inputs import Terms, summed_by_row
from ritornel.models.network.training.products import add_product, product, transposed_product
from ritornel.models.network.training.softmax_kernels import normalise, to_errors
from ritornel.nn.kernels import repeat
from ritornel.nn.kernels.repeat import LIMIT, UNLIKELY

_IMPOSSIBLE = np.float32(-1e4)  # a logarithm; -inf would give NaN where a target has no weight
_FEWEST_VOTES = 1e-30


def _dense(grads: Arrays) -> Terms:
    return {name: [(None, grad)] for name, grad in grads.items()}


class SymbolLoss:
    """At n positions. The caller adds the log probabilities within the classes to `log_probs`."""

    def __init__(self, heads: Heads, features: np.ndarray, seen: Seen, targets: np.ndarray) -> None:
        self._heads = heads
        self._features = features
        self._classes = heads.classes.of_rows.take(targets, mode="clip")
        self._matrix = heads.weights[f"{heads.class_layer}.weight"]
        logits = product(features, self._matrix.T)
        logits += heads.weights[f"{heads.class_layer}.bias"] + heads.exclusion.clip(min=_IMPOSSIBLE)
        self._chances = logits.copy() if heads.design.repeats else logits
        self.log_probs = np.empty(len(targets), np.float32)  # of the targets, before any votes
        normalise(self._chances, self._classes, self.log_probs)

        outcomes = Outcomes(heads.vocabulary, seen.novel_count)
        self._votes = None
        self.log_votes = np.full(len(targets), -np.inf, np.float32)  # for the targets
        if heads.design.repeats:
            logits += (self.log_probs - logits[np.arange(len(targets)), self._classes])[:, None]
            self._votes = _Votes(heads, features, seen, outcomes, logits, targets)
            np.log(self._votes.hits, out=self.log_votes, where=self._votes.hits > _FEWEST_VOTES)
        self._novelty = None
        if not heads.vocabulary.closed:
            self._novelty = _Novelty(heads, features, seen, targets)
            self.log_probs[self._novelty.positions] += self._novelty.log_shares

    def _mixed(self) -> np.ndarray:
        return np.logaddexp(self.log_probs, self.log_votes) if self._votes else self.log_probs

    def losses(self) -> np.ndarray:
        return np.log1p(self._votes.totals) - self._mixed() if self._votes else -self.log_probs

    def backward(self, weights: np.ndarray, grad_features: np.ndarray) -> Terms:
        """Of the losses times `weights`. It adds to `grad_features`."""
        mixed = self._mixed()
        credits = weights * np.exp(self.log_probs - mixed)  # the softmax's share in each target's probability
        errors = self._chances
        if self._votes:
            to_hits = -weights * np.exp(-mixed, np.zeros_like(mixed), where=self.log_votes > -np.inf)
            to_logits, grads = self._votes.backward(to_hits, weights / (1 + self._votes.totals), grad_features)
            to_logits[np.arange(len(errors)), self._classes] -= credits
            errors *= -(to_logits @ np.ones(errors.shape[1], np.float32))[:, None]
            errors += to_logits
            to_bias = np.ones(len(errors), np.float32) @ errors
        else:
            grads = {}
            to_bias = np.zeros(errors.shape[1], np.float32)
            to_errors(errors, self._classes, credits, to_bias)
        add_product(errors, self._matrix, grad_features)
        grads[f"{self._heads.class_layer}.weight"] = transposed_product(errors, self._features)
        grads[f"{self._heads.class_layer}.bias"] = to_bias
        if self._novelty:
            grads |= self._novelty.backward(credits, grad_features)
        return _dense(grads)


class _Votes:
    """The repeat head's: those for each target, and all of them."""

    def __init__(
        self,
        heads: Heads,
        features: np.ndarray,
        seen: Seen,
        outcomes: Outcomes,
        of_classes: np.ndarray,
        ids: np.ndarray,
    ) -> None:
        self._weights = weights = heads.weights
        self._features = features
        self._ids = ids.astype(np.int32)
        self._levels = np.maximum(of_classes, UNLIKELY, out=of_classes)
        self._scores = product(features, weights["repeat.scores.weight"].T)
        self._scores += weights["repeat.scores.bias"]
        self._of_kinds = self._levels * weights["repeat.kind_scale"]
        self._of_kinds += weights["repeat.kind_bias"]
        self._ballot = heads.ballot(seen, outcomes, self._scores, self._of_kinds)
        self.hits, self.totals = np.empty((2, len(ids)), np.float32)
        repeat.forward(self._ballot, self._ids, self.hits, self.totals)

    def backward(
        self, to_hits: np.ndarray, to_totals: np.ndarray, grad_features: np.ndarray
    ) -> tuple[np.ndarray, Arrays]:
        """The gradient of the classes' log probabilities, and those of its own weights."""
        ballot = self._ballot
        to_lags, to_lengths, to_kinds = map(np.zeros_like, (ballot.by_lag, ballot.by_length, ballot.by_kind))
        repeat.backward(ballot, self._ids, to_hits, to_totals, to_lags, to_lengths, to_kinds)
        to_scores = np.hstack([to_lags, to_lengths])
        for grad, exponents in (to_scores, self._scores), (to_kinds, self._of_kinds):
            if exponents.min(initial=0) < -LIMIT or exponents.max(initial=0) > LIMIT:
                grad[abs(exponents) > LIMIT] = 0
        add_product(to_scores, self._weights["repeat.scores.weight"], grad_features)
        ones = np.ones(len(to_scores), np.float32)
        grads = {
            "repeat.scores.weight": transposed_product(to_scores, self._features),
            "repeat.scores.bias": ones @ to_scores,
            "repeat.kind_bias": ones @ to_kinds,
            "repeat.kind_scale": np.array([np.vdot(to_kinds, self._levels)]),
        }
        to_kinds *= self._weights["repeat.kind_scale"]
        to_kinds[self._levels <= UNLIKELY] = 0
        return to_kinds, grads


class _Novelty:
    """The share of the unknown row that each novel target gets."""

    def __init__(self, heads: Heads, features: np.ndarray, seen: Seen, targets: np.ndarray) -> None:
        self.positions = np.flatnonzero(targets >= len(heads.vocabulary))
        self._weight = heads.weights["novelty.weight"]
        self._features = features[self.positions]
        outcomes = Outcomes(heads.vocabulary, seen.novel_count[self.positions])
        offsets, signs = outcomes.share_terms(targets[self.positions, None])
        log_sigmoids = -np.logaddexp(0, -signs * heads.linear("novelty", self._features))
        self.log_shares = (offsets.clip(min=_IMPOSSIBLE) + abs(signs) * log_sigmoids)[:, 0]
        self._slopes = signs * np.expm1(log_sigmoids)

    def backward(self, weights: np.ndarray, grad_features: np.ndarray) -> Arrays:
        slopes = weights[self.positions, None] * self._slopes
        grad_features[self.positions] += slopes * self._weight
        return {"novelty.weight": slopes.T @ self._features, "novelty.bias": slopes.sum(0)}


class TimeLoss:
    """Of the wait, with and without its event's symbol, and of the remaining time. `seconds` is [n, 2]."""

    def __init__(self, heads: Heads, features: np.ndarray, targets: np.ndarray, seconds: np.ndarray) -> None:
        clock, weights = heads.design.clock, heads.weights
        assert clock
        self._weights = weights
        self._features = features
        self._rows = targets.clip(0, len(heads.vocabulary))
        plain = product(features, weights["time_input.weight"].T) + weights["time_input.bias"]
        told = plain + weights["following"][self._rows]
        self._units = np.maximum(plain, 0), np.maximum(told, 0)
        waits = slice(heads.design.time_bins[0])
        self._histograms = [
            _Histogram(weights, 0, waits, 0.5, clock.waits, seconds[:, 0]),
            _Histogram(weights, 1, waits, 0.5, clock.waits, seconds[:, 0]),
            _Histogram(weights, 0, slice(waits.stop, None), 1.0, clock.remaining, seconds[:, 1]),
        ]
        self.losses = np.sum([histogram.forward(self._units) for histogram in self._histograms], 0)

    def backward(self, weights: np.ndarray, grad_features: np.ndarray) -> Terms:
        """As for `SymbolLoss`."""
        grads = {name: np.zeros_like(self._weights[name]) for name in ("time_output.weight", "time_output.bias")}
        to_plain, to_told = to_units = tuple(map(np.zeros_like, self._units))
        for histogram in self._histograms:
            histogram.backward(weights, self._units, to_units, grads)
        for grad, units in zip(to_units, self._units, strict=True):
            grad *= units > 0
        grads["following"] = summed_by_row(self._weights["following"], self._rows[:, None], to_told)
        to_plain += to_told
        grads["time_input.weight"] = transposed_product(to_plain, self._features)
        grads["time_input.bias"] = to_plain.sum(0)
        add_product(to_plain, self._weights["time_input.weight"], grad_features)
        return _dense(grads)


class _Histogram:
    """A softmax over some `outputs` of the time head, which reads one of its two sets of units."""

    def __init__(
        self, weights: Arrays, source: int, outputs: slice, share: float, edges: list[float], seconds: np.ndarray
    ) -> None:
        self._source = source
        self._outputs = outputs
        self._matrix = TIME_GAIN * weights["time_output.weight"][outputs]
        self._bias = TIME_GAIN * weights["time_output.bias"][outputs]
        self._bins = bins(edges, seconds)
        self._shares = np.where(seconds >= 0, np.float32(share), np.float32(0))  # an unknown time is NaN

    def forward(self, units: tuple[np.ndarray, ...]) -> np.ndarray:
        self._chances = product(units[self._source], self._matrix.T)
        self._chances += self._bias
        log_probs = np.empty(len(self._bins), np.float32)
        normalise(self._chances, self._bins, log_probs)
        return -self._shares * log_probs

    def backward(
        self, weights: np.ndarray, units: tuple[np.ndarray, ...], to_units: tuple[np.ndarray, ...], grads: Arrays
    ) -> None:
        errors = self._chances
        to_bias = np.zeros_like(self._bias)
        to_errors(errors, self._bins, weights * self._shares, to_bias)
        grads["time_output.bias"][self._outputs] += TIME_GAIN * to_bias
        grads["time_output.weight"][self._outputs] += TIME_GAIN * transposed_product(errors, units[self._source])
        add_product(errors, self._matrix, to_units[self._source])
