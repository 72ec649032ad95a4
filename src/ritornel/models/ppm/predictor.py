"""Prediction by partial match, with the variants and the long- and short-term models of IDyOM (Pearce 2005).

Distributions are merged by a geometric mean with weights entropy^-bias: first the viewpoints within each model, then
the two models. Unlike IDyOM, an updated model forgets each sequence afterwards, so that their order does not matter.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import scipy  # which loads `special` only when it is used
from pydantic import BeforeValidator, Field

from ritornel.core.attributes import TIMED, TIMING_SOURCES, Heard, heard, note_classes
from ritornel.core.contexts import ESCAPES, NO_NOVELTY, ROOT, START, count_contexts, partial_match, with_room
from ritornel.core.events import Events, Outcomes
from ritornel.core.explanation import Explanation
from ritornel.core.prediction import DensePrediction, Prediction
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.core.sequences import unpack, unpack_classes
from ritornel.core.viewpoints import Names, Notes, as_pitches, classes_read, viewpoint
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.options import Options

Order = Annotated[int, Field(ge=0, le=1 << 30)] | Literal["unbounded"]
Escape = Annotated[Literal["a", "b", "c", "d", "x"], BeforeValidator(lambda name: str(name).lower())]

METHOD_SETTINGS = ("order", "escape", "interpolate", "update_exclusion")  # each after `long_` and `short_`
_HALVINGS, _DECAYING_ORDER = 20, 10  # after which a count is dropped; and the bound, where there is no other
_REPLAYED = 1024  # a state holds up to so many symbols, to be counted again, before it takes counts of its own


class Ppm(Options):
    """The defaults are IDyOM's."""

    # long-term, short-term or both
    models: Literal["long", "updated", "short", "both", "both-updated"] = "both-updated"
    long_order: Order = "unbounded"  # the longest context of the long-term model
    long_escape: Escape = "c"  # its escape method
    long_interpolate: bool = True  # False backs off
    long_update_exclusion: bool = False  # count a symbol in a shorter context only if it was new in the longer
    short_order: Order = "unbounded"  # the longest context of the short-term model
    short_escape: Escape = "x"  # its escape method
    short_interpolate: bool = True  # False backs off
    short_update_exclusion: bool = True  # as for the long-term model
    bias: float = Field(7, ge=0, le=100)  # the two models merge with weights entropy^-bias
    viewpoints: Names = Field(("pitch",), min_length=1)  # what of a melody is counted, as with --attributes
    half_life: float | None = Field(None, gt=0)  # symbols after which a count of the short-term model has halved
    viewpoint_bias: float = Field(2, ge=0, le=100)  # as `bias`, for merging viewpoints
    idyom_sums: bool = False  # leave a distribution that sums to between 0.999 and 1 as it is

    @property
    def terms(self) -> list[str]:
        """The prefixes of the settings that are in use."""
        return {"long": ["long"], "updated": ["long"], "short": ["short"]}.get(self.models, ["long", "short"])


class _Counts(NamedTuple):
    """An automaton, and the context that a sequence has reached in it."""

    cells: np.ndarray
    last: int = ROOT
    matched: int = 0


@dataclass(frozen=True)
class _Cursor:
    """Where one model stands in one viewpoint of a sequence: at `shared`, and then `length` symbols of `since` on.

    The first caller to go on takes the counts in `spare` and adds to them. Any other branch counts `since` again.
    """

    shared: _Counts
    since: list[int] = field(default_factory=list)
    length: int = 0
    spare: list[_Counts] = field(default_factory=list)

    def learn(self, symbols: np.ndarray, match: Callable[..., tuple[int, int]]) -> "_Cursor":
        """`match` takes the counts' three fields and symbols, counts them, and returns the context after them."""
        try:
            (cells, *context), since, owned = self.spare.pop(), self.since, True
        except IndexError:
            (cells, *context), since, owned = self.shared, self.since[: self.length], False
        uncounted = symbols if owned else np.append(np.array(since, np.int32), symbols)
        cells = with_room(cells, len(uncounted), copy=not owned)
        counts = _Counts(cells, *match(cells, *context, uncounted))
        if not owned and len(since) >= _REPLAYED:  # where one branch began, others are likely to
            return _Cursor(counts)
        since += symbols.tolist()
        return _Cursor(self.shared, since, len(since), [counts] if len(since) >= _REPLAYED else [])


class _Row(NamedTuple):
    heard: Heard | None  # emptied, unless viewpoints or decay look back
    cursors: tuple[tuple[_Cursor, ...], ...]  # by model and viewpoint


def _decaying(symbols: np.ndarray, priors: np.ndarray, bound: int, half_life: float) -> Iterator[np.ndarray]:
    """PPM-Decay (Harrison et al. 2020) without its buffer and noise, as `partial_match` gives it."""
    for place, prior in enumerate(priors, len(symbols) + 1 - len(priors)):
        masses, voters = prior / prior.sum(), np.arange(int(max(0, place - _HALVINGS * half_life)), place)
        voters = voters[(symbols[voters] >= 0) & (prior[symbols[voters]] > 0)]
        for order in range(min(place, 1 + (bound if bound >= 0 else _DECAYING_ORDER))):
            counts = np.bincount(symbols[voters], 0.5 ** ((place - 1 - voters) / half_life), len(prior))
            masses = (counts + masses) / (counts.sum() + 1)
            voters = voters[(voters > order) & (symbols[(voters - order - 1).clip(0)] == symbols[place - order - 1])]
        yield masses


class PpmPredictor(Storable):
    """It stores its training sequences, and counts them when it is loaded."""

    kind, grows = "ppm", True

    def __init__(self, vocabulary: Vocabulary, settings: Ppm, training: Arrays) -> None:
        """`training` has the packed sequences."""
        super().__init__(vocabulary)
        self.settings, self._read = settings, classes_read(settings.viewpoints)
        self.training = {name: array[:0] if settings.models == "short" else array for name, array in training.items()}
        self.sequences = unpack(self.training["text"], len(vocabulary))
        self.attributes = TIMING_SOURCES * bool(TIMED.keys() & self._read)
        if settings.half_life and not vocabulary.closed:
            raise ValueError("half_life needs a closed vocabulary")
        self._pitches = np.empty(0, np.int64)  # by id
        if settings.viewpoints != ("pitch",) or vocabulary.seen < len(vocabulary) - 1:
            self._pitches = np.append(0, as_pitches(vocabulary.symbols[1:]))
        if settings.viewpoints != ("pitch",) and (vocabulary.end or not vocabulary.closed):
            raise ValueError("viewpoints need a closed vocabulary of pitches")
        self._prior = self._order_minus_one()
        self._models: list[tuple[bool, Any, float | None]] = []  # whether it learns, its method, its half-life
        cursors = []
        for term in settings.terms:
            order, escape, *flags = (getattr(settings, f"{term}_{name}") for name in METHOD_SETTINGS)
            method = -1 if order == "unbounded" else order, ESCAPES.index(escape), *flags
            self._models.append(
                (
                    term == "short" or "updated" in settings.models,
                    method,
                    settings.half_life if term == "short" else None,
                )
            )
            known = list(zip(self.sequences, unpack_classes(self.training, self._read), strict=True)) * (term == "long")
            views = ([self._view(name, *own) for own in known] for name in settings.viewpoints)
            cursors.append(tuple(_Cursor(_Counts(count_contexts(view))) for view in views))
        self._start = _Row(None, tuple(cursors))

    def config(self) -> Config:
        return self.settings.model_dump()

    def arrays(self) -> Arrays:
        return self.training

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        return cls(vocabulary, Ppm.parse(config), arrays)

    def explain(self) -> Explanation:
        counted = {"long": f"{len(self.sequences):,} training sequences", "short": "the sequence so far"}
        where = " and in ".join(counted[term] for term in self.settings.terms)
        return Explanation(self.kind, [f"Prediction by partial match, which counts contexts in {where}."])

    def without(self) -> Iterator[tuple[str, Storable]]:
        changes: dict[str, Config] = {"all contexts": {"long_order": 0, "short_order": 0}}
        views = self.settings.viewpoints
        if len(self.settings.terms) > 1:
            changes["the long-term model"] = {"models": "short"}
            changes["the short-term model"] = {"models": "long" if self.settings.models == "both" else "updated"}
        for view in views * (len(set(views)) > 1):
            changes[f"the viewpoint {view}"] = {"viewpoints": tuple(other for other in views if other != view)}
        for name, change in changes.items():
            yield name, PpmPredictor(self.vocabulary, self.settings.model_copy(update=change), self.training)

    def initial_state(self, batch: int) -> tuple[_Row, ...]:
        return (self._start,) * batch

    def __call__(self, events: Events, state: tuple[_Row, ...]) -> tuple[Prediction, tuple[_Row, ...]]:
        outcomes, size = Outcomes(self.vocabulary, events.novel_count), len(self.vocabulary)
        log_probs = np.zeros((*events.ids.shape, outcomes.width), np.float32)
        rows = list(state)
        for index, length in enumerate(events.mask.sum(1).tolist()):
            if not length:
                continue
            first, last = outcomes.oldest[index, :length, None], outcomes.new[index, :length, None]
            novel = np.arange(first.min(), size if self.vocabulary.closed else last.max() + 1)
            prior = np.hstack([np.tile(self._prior, (length, 1)), (first <= novel) & (novel <= last)])
            now = heard(rows[index].heard, events, index)
            probabilities, rows[index] = self._predict(rows[index], now, prior, int(first.min()))
            if first.max() > size:  # forgotten symbols have no column
                columns = np.minimum(first + np.arange(outcomes.width - size), last + 1) - first.min() + size
                remembered = np.take_along_axis(np.pad(probabilities, ((0, 0), (0, 1))), columns, 1)
                probabilities = np.hstack([probabilities[:, :size], remembered])
            log_probs[index, :length] = -np.inf
            np.log(probabilities, out=log_probs[index, :length, : probabilities.shape[1]], where=probabilities > 0)
        return DensePrediction(outcomes, log_probs), tuple(rows)

    def _order_minus_one(self) -> np.ndarray:
        """Every symbol counts once, but the pitches that training never had count once together, the nearest most."""
        prior = np.ones(len(self.vocabulary))
        prior[END] = self.vocabulary.end
        unseen = np.arange(len(prior)) > self.vocabulary.seen
        unseen[self.training["text"].clip(min=END)] = False
        if unseen.any():
            seen = self._pitches[1:][~unseen[1:]]
            nearness = (1.0 + abs(self._pitches[unseen, None] - seen).min(1)) ** -2
            prior[unseen] = nearness / nearness.sum()
        return prior

    def _view(self, name: str, ids: np.ndarray, notes: Notes) -> np.ndarray:
        if name != "pitch":
            return viewpoint(name).of(self._pitches[ids], notes)[1:]
        # Where the end is predicted, so is the beginning. IDyOM has neither.
        return np.append(START, ids).astype(np.int32) if self.vocabulary.end else ids.astype(np.int32)

    def _predict(self, row: _Row, now: Heard, prior: np.ndarray, oldest: int) -> tuple[np.ndarray, _Row]:
        notes = note_classes(self._pitches[now.ids], now.attributes, self._read) if self._read else {}
        models, moved = [], []
        for model, cursors in zip(self._models, row.cursors, strict=True):
            names = self.settings.viewpoints
            results = [
                self._in_view(name, Heard(now.ids, notes), prior, oldest, cursor, model)
                for name, cursor in zip(names, cursors, strict=True)
            ]
            merged = self._merge([masses for masses, _ in results], self.settings.viewpoint_bias)
            if row.heard is None and "pitch" in names:  # no other viewpoint has a value at the first note
                merged[0] = results[names.index("pitch")][0][0]
            models.append(merged)
            moved.append(tuple(cursor for _, cursor in results))
        kept = now if self.settings.viewpoints != ("pitch",) or self.settings.half_life else Heard(now.ids[:0], {})
        return self._merge(models, self.settings.bias), _Row(kept, tuple(moved))

    def _in_view(
        self, name: str, now: Heard, prior: np.ndarray, oldest: int, cursor: _Cursor, model: Any
    ) -> tuple[np.ndarray, _Cursor]:
        (learn, method, half_life), novelty = model, (len(self.vocabulary), self.vocabulary.remembered)
        symbols, own_prior = (history := self._view(name, *now))[-len(prior) :], prior
        if name != "pitch":
            novelty = NO_NOVELTY
            choices = viewpoint(name).next(self._pitches[now.ids], now.attributes, self._pitches, len(prior))
            places = np.arange(len(prior))[:, None], choices
            shares = np.zeros((len(prior), viewpoint(name).size))
            np.add.at(shares, places, prior)
            own_prior = shares.clip(max=1)
        masses = np.zeros(own_prior.shape)
        skipped = max(0, len(prior) - len(symbols) - 1)  # the first note, in a relative viewpoint
        masses[:skipped] = own_prior[:skipped]

        def match(*where: Any) -> tuple[int, int]:
            return partial_match(*where, learn, method, novelty, oldest, own_prior[skipped:], masses[skipped:])

        if half_life:
            masses[skipped:] = list(_decaying(history, own_prior[skipped:], method[0], half_life))
        elif learn:
            cursor = cursor.learn(symbols, match)
        else:
            cursor = _Cursor(_Counts(cursor.shared.cells, *match(*cursor.shared, symbols)))
        if name != "pitch":  # pitches that share a symbol share its mass
            masses = masses[places] * prior / shares[places].clip(min=1e-300)
        return self._normalise(masses), cursor

    def _normalise(self, masses: np.ndarray) -> np.ndarray:
        total = masses.sum(1, keepdims=True)
        if self.settings.idyom_sums:
            total[(total > 0.999) & (total < 1)] = 1
        return masses / total

    def _merge(self, distributions: list[np.ndarray], bias: float) -> np.ndarray:
        if len(distributions) == 1:
            return distributions[0]
        stack = np.stack(distributions)
        entropies = scipy.special.entr(stack).sum(-1, keepdims=True).clip(min=1e-12)
        weights = (entropies.min(0) / entropies) ** bias
        return self._normalise((stack ** (weights / weights.sum(0))).prod(0))
