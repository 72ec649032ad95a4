"""Mixtures of predictors over one vocabulary.

linear      p = (sum_m w_m p_m + sum_c w_c a_c p_c) / (sum_m w_m + sum_c w_c a_c),  a = a cache's presence
geometric   p proportional to prod_m p_m^w_m
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from ritornel.core.durations import Durations
from ritornel.core.events import Events, Outcomes
from ritornel.core.explanation import Explanation
from ritornel.core.family import predictor_class
from ritornel.core.logarithms import log, log_add, log_softmax
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Arrays, Config, Cursor, Predictor, Storable, within
from ritornel.core.states import State
from ritornel.core.trace import Trace
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.models.mixture.cache import Cache, Votes


class Mixture(Storable):
    """`weights` are those of the members and then of the caches. A member may number the same symbols differently."""

    kind = "mixture"

    def __init__(
        self,
        vocabulary: Vocabulary,
        members: Sequence[Predictor],
        weights: Sequence[float],
        caches: Sequence[Cache] = (),
        geometric: bool = False,
    ) -> None:
        super().__init__(vocabulary)
        if not members or len(weights) != len(members) + len(caches) or (geometric and caches):
            raise ValueError("a mixture needs a member and a weight for each part, and only a linear one has caches")
        if not all(0 < weight < math.inf for weight in weights):
            raise ValueError("the weights of a mixture must be positive")
        self.members, self.stored = list(members), [member for member in members if isinstance(member, Storable)]
        self.weights, self.caches, self.geometric = [float(weight) for weight in weights], list(caches), geometric
        self._numberings = [_numbering(vocabulary, member.vocabulary) for member in members]
        self.online_window = min((member.online_window for member in members if member.online_window), default=None)
        self.stackable = all(member.stackable for member in members)
        self.attributes = sorted({name for member in members for name in member.attributes})

    def config(self) -> Config:
        members = [
            {"kind": member.stored_as or member.kind, "config": member.config()}
            | ({} if numbering is None else {"symbols": member.vocabulary.symbols[1:]})
            for member, numbering in zip(self.stored, self._numberings, strict=True)
        ]
        caches = [cache.model_dump() for cache in self.caches]
        return {"geometric": self.geometric, "weights": self.weights, "members": members, "caches": caches}

    def arrays(self) -> Arrays:
        return {f"members.{i}.{name}": a for i, member in enumerate(self.stored) for name, a in member.arrays().items()}

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        members = []
        for index, member in enumerate(config["members"]):
            words, own = vocabulary, within(f"members.{index}.", arrays)
            if "symbols" in member:
                words = Vocabulary(**vocabulary.describe() | {"symbols": member["symbols"]})
                _numbering(vocabulary, words)  # refuses other symbols, before a member is built on them
            members.append(predictor_class(member["kind"]).restore(words, member["config"], own))
        caches = [Cache.parse(cache) for cache in config["caches"]]
        if any(member.labels for member in members):
            raise ValueError("a classifier cannot be part of a mixture")
        if not sum(config["weights"]) < 1e30:
            raise ValueError("the weights of its mixture are out of range")
        return cls(vocabulary, members, config["weights"], caches, bool(config["geometric"]))

    def explain(self) -> Explanation:
        shares = (
            f"{name} at {own / sum(self.weights):.0%}" for name, own in zip(self._names, self.weights, strict=True)
        )
        summary = f"A {'geometric' if self.geometric else 'linear'} mixture of {', '.join(shares)}."
        return Explanation(self.kind, [summary], members=[member.explain() for member in self.stored])

    def trace(self, events: Events, inputs: list[str]) -> Trace:
        """That of its first machine, if it has one."""
        for member, numbering in zip(self.members, self._numberings, strict=True):
            own = events if numbering is None else replace(events, ids=_renumber(events.ids, numbering))
            if (trace := member.trace(own, inputs)).states is not None:
                return trace
        return super().trace(events, inputs)

    @property
    def _names(self) -> list[str]:
        names = [f"member {number} ({member.kind})" for number, member in enumerate(self.stored, 1)]
        return names + [f"the {cache.name}" for cache in self.caches]

    def without(self) -> Iterator[tuple[str, Storable]]:
        """A part stays, with next to no weight, because a neural cache may compare its states. The others share it."""
        for index, name in list(enumerate(self._names))[len(self.members) == 1 :]:
            weights = np.where(np.arange(len(self.weights)) == index, 1e-12, self.weights)
            weights *= sum(self.weights) / weights.sum()
            yield name, Mixture(self.vocabulary, self.members, weights.tolist(), self.caches, self.geometric)

    def initial_state(self, batch: int) -> State:
        parts: list[Predictor | Cache] = [*self.members, *self.caches]
        return tuple(part.initial_state(batch) for part in parts)

    def __call__(self, events: Events, state: State) -> tuple[Prediction, State]:
        outcomes = Outcomes(self.vocabulary, events.novel_count)
        predictions, votes, states = [], [], []
        for member, numbering, before in zip(self.members, self._numberings, state, strict=False):
            if numbering is None:
                prediction, after = member(events, before)
            else:
                prediction, after = member(replace(events, ids=_renumber(events.ids, numbering)), before)
                prediction = _Renumbered(outcomes, prediction, numbering)
            predictions.append(prediction)
            states.append(after)
        hidden = next((found.hidden for found in predictions if found.hidden is not None), None)
        for cache, before in zip(self.caches, state[len(predictions) :], strict=True):
            cast, after = cache.votes(events, outcomes, hidden, before)
            votes.append(cast)
            states.append(after)
        kind = _Geometric if self.geometric else _Linear
        return kind(self, outcomes, predictions, votes, hidden), tuple(states)

    def cursor(self, state: State, index: int, novel_count: int, attributes: Mapping[str, float]) -> Cursor:
        if self.caches or self.geometric or any(own is not None for own in self._numberings):
            return super().cursor(state, index, novel_count, attributes)
        pairs = zip(self.members, state, strict=True)
        return _LinearCursor(self, [member.cursor(own, index, novel_count, attributes) for member, own in pairs])

    def adapting(self) -> Predictor:
        members = [member.adapting() for member in self.members]
        return Mixture(self.vocabulary, members, self.weights, self.caches, self.geometric)

    def learn(self, prediction: Prediction, targets: np.ndarray) -> None:
        assert isinstance(prediction, MixedPrediction)
        for member, own in zip(self.members, prediction.members, strict=True):
            if member.online_window and isinstance(own, _Renumbered):
                member.learn(own.original, _renumber(targets, own.numbering))
            elif member.online_window:
                member.learn(own, targets)


def _numbering(ours: Vocabulary, theirs: Vocabulary) -> np.ndarray | None:
    """A member's id for each of our known ids, or None if they are the same."""
    if ours == theirs:
        return None
    if ours.ids.keys() != theirs.ids.keys() or (ours.closed, ours.end) != (theirs.closed, theirs.end):
        raise ValueError("the members of a mixture must share their vocabulary")
    return np.append(END, theirs.look_up(ours.symbols[1:]))


def _renumber(ids: np.ndarray, numbering: np.ndarray) -> np.ndarray:
    known = (ids >= 0) & (ids < len(numbering))
    return np.where(known, numbering[ids * known], ids)


class _Renumbered(Prediction):
    def __init__(self, outcomes: Outcomes, original: Prediction, numbering: np.ndarray) -> None:
        super().__init__(outcomes)
        self.hidden, self.original, self.numbering = original.hidden, original, numbering

    def log_prob(self, candidates: np.ndarray) -> np.ndarray:
        return self.original.log_prob(_renumber(candidates, self.numbering))

    def durations(self, following: np.ndarray | None = None) -> tuple[Durations, Durations]:
        return self.original.durations(None if following is None else _renumber(following, self.numbering))

    def distribution(self) -> np.ndarray:
        whole = self.original.distribution()
        return whole[..., _renumber(np.arange(whole.shape[-1]), self.numbering)]


class MixedPrediction(Prediction):
    """`members` are the members' own predictions, in the mixture's ids."""

    def __init__(
        self,
        mixture: Mixture,
        outcomes: Outcomes,
        members: list[Prediction],
        votes: list[Votes],
        hidden: np.ndarray | None,
    ) -> None:
        super().__init__(outcomes)
        self.members, self.hidden, self._mixture, self._votes = members, hidden, mixture, votes

    def durations(self, following: np.ndarray | None = None) -> tuple[Durations, Durations]:
        """Those of the first member that has any."""
        return self.members[[member.timed for member in self._mixture.members].index(True)].durations(following)


class _Linear(MixedPrediction):
    def log_prob(self, candidates: np.ndarray) -> np.ndarray:
        members = (member.log_prob(candidates) for member in self.members)
        return self._mix(members, (votes.for_ids(candidates) for votes in self._votes))

    def distribution(self) -> np.ndarray:
        return self._mix((member.distribution() for member in self.members), (v.for_all() for v in self._votes))

    def _mix(self, log_probs: Iterator[np.ndarray], tallies: Iterator[np.ndarray]) -> np.ndarray:
        """Both are iterators, so that only one part's whole distribution is in memory at a time."""
        weights, count = self._mixture.weights, len(self.members)
        mixed = next(log_probs) + math.log(weights[0])
        for weight, log_prob in zip(weights[1:count], log_probs, strict=True):
            mixed = log_add(mixed, log_prob + math.log(weight))
        present, cached = np.array(sum(weights[:count]), np.float32), np.zeros((), np.float32)
        for weight, cache, votes, tally in zip(
            weights[count:], self._mixture.caches, self._votes, tallies, strict=True
        ):
            scale = weight / (votes.total + cache.doubt)
            present, cached = present + scale * votes.total, cached + scale * tally
        return (log_add(mixed, log(cached)) if self._votes else mixed) - np.log(present)


class _LinearCursor(Cursor):
    """The members' own cursors, which may be far quicker than the general one."""

    def __init__(self, mixture: Mixture, cursors: list[Cursor]) -> None:
        self._mixture, self._cursors = mixture, cursors

    def prediction(self) -> Prediction:
        members = [cursor.prediction() for cursor in self._cursors]
        return _Linear(self._mixture, members[0].outcomes, members, [], None)

    def log_prob(self, index: int) -> float:
        weights, own = self._mixture.weights, [cursor.log_prob(index) for cursor in self._cursors]
        if (top := max(own)) == -math.inf:
            return top
        return top + math.log(sum(w * math.exp(one - top) for w, one in zip(weights, own, strict=True)) / sum(weights))

    def after(self, index: int, novel_count: int, attributes: Mapping[str, float]) -> Cursor:
        return _LinearCursor(self._mixture, [cursor.after(index, novel_count, attributes) for cursor in self._cursors])


class _Geometric(MixedPrediction):
    @cached_property
    def _whole(self) -> np.ndarray:
        parts = (w * member.distribution() for w, member in zip(self._mixture.weights, self.members, strict=True))
        return log_softmax(sum(parts, next(parts)))

    def distribution(self) -> np.ndarray:
        return self._whole
