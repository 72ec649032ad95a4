"""Building a mixture: making vocabularies agree, and fitting weights and caches on held-out data."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ritornel.core.batches import Batch, corpus_batches
from ritornel.core.corpus import Corpus
from ritornel.core.events import Events, Outcomes
from ritornel.core.predictor import Predictor, adapting
from ritornel.core.states import State
from ritornel.data.vocabulary import UNKNOWN_SYMBOL, Vocabulary
from ritornel.errors import InputError, unknown_name
from ritornel.models.mixture.cache import CACHES, Cache
from ritornel.models.mixture.predictor import MixedPrediction, Mixture
from ritornel.models.mixture.weights import fit_geometric, fit_linear, mean_log_prob

_HALF_LIVES = (120, 10, 40, 400)  # symbols; the search starts from the first of each
_SHARPNESSES = (10, 5, 20, 40)
_NEURAL_HALF_LIFE = 300
_DOUBT_QUANTILES = (0.5, 0.01, 0.9, 0.99)
_GEOMETRIC_CELLS = 1 << 25  # of whole distributions held for each member: 128 MB
_WINDOW = 128


def share_vocabulary(members: Sequence[Predictor], names: Sequence[str]) -> tuple[Vocabulary, list[Predictor]]:
    """The vocabulary of the first member that is no ARPA file, and the members ready to be mixed over it."""
    first = min(range(len(members)), key=lambda index: members[index].foreign)
    vocabulary = members[first].vocabulary
    for member, name in zip(members, names, strict=True):
        own, imported = member.vocabulary, member.foreign
        odd = sorted((own.ids.keys() ^ vocabulary.ids.keys()) - ({UNKNOWN_SYMBOL} if imported else set()))
        pair = f"{names[first]} and {name}"
        if odd:
            raise InputError(
                f"{pair} differ in {len(odd):,} symbol(s), such as {odd[0]!r}; "
                f"train one of them with --alphabet and the other, as in --alphabet {name}"
            )
        if own.end != vocabulary.end:
            raise InputError(f"only one of {pair} predicts an end symbol; train both with --no-end, or neither")
        if not imported and own.closed != vocabulary.closed:
            raise InputError(f"only one of {pair} has a closed vocabulary; train both with --closed, or neither")
        if not imported and own.remembered != vocabulary.remembered:
            raise InputError(f"{pair} remember different numbers of novel symbols; train both with one `remembered`")
    return vocabulary, [member.over(vocabulary) if member.foreign else member for member in members]


def _batches(mixture: Predictor, corpus: Corpus, symbols: int = 2048) -> Iterator[Batch]:
    if mixture.online_window:  # one sequence at a time, in order
        return (next(corpus_batches(corpus.select([i])))[1] for i in np.flatnonzero(corpus.lengths).tolist())
    return (batch for _, batch in corpus_batches(corpus, symbols, _WINDOW))


def _predictions(
    mixture: Predictor, batch: Batch, window: int = _WINDOW
) -> Iterator[tuple[Batch, np.ndarray, MixedPrediction]]:
    """Each window of the batch, with its targets [batch, time, 1] and its prediction."""
    for part, prediction in mixture.run(batch, mixture.online_window or window):
        assert isinstance(prediction, MixedPrediction)
        yield part, part.targets[..., None], prediction
        if mixture.online_window:
            mixture.learn(prediction, part.targets)


def _geometric_weights(mixture: Predictor, corpus: Corpus) -> np.ndarray:
    size = len(corpus.vocabulary)
    share = min(1.0, max(_GEOMETRIC_CELLS / size, 500) / len(corpus.ids))
    rng = np.random.default_rng(0)
    blocks, columns = [], []
    symbols = int(np.clip((1 << 23) // size, 16, 2048))
    for batch in _batches(mixture, corpus, symbols):
        for part, targets, prediction in _predictions(mixture, batch, min(symbols, _WINDOW)):
            chosen = part.mask & (rng.random(part.mask.shape) < share)
            blocks.append(np.stack([member.distribution()[chosen] for member in prediction.members], axis=1))
            columns.append(prediction.outcomes.columns(targets)[chosen][:, 0])
    log_probs = np.full((sum(map(len, blocks)), blocks[0].shape[1], max(b.shape[2] for b in blocks)), -np.inf, "f4")
    start = 0
    for block in blocks:
        log_probs[start : start + len(block), :, : block.shape[2]] = block
        start += len(block)
    return fit_geometric(log_probs, np.concatenate(columns))


class _Tally(NamedTuple):
    """A cache's votes [n] for the symbol that came, and in all."""

    cache: Cache
    right: np.ndarray
    total: np.ndarray


def _candidates(kinds: Sequence[str]) -> list[list[Cache]]:
    """For each cache of the mixture, the settings to choose from."""
    for kind in kinds:
        if kind not in CACHES:
            raise unknown_name("--cache", kind, CACHES)
    orders = (1, 2, 3) if "ngram" in kinds else (1,) if "unigram" in kinds else ()
    choices = [
        [Cache(kind="ngram" if order > 1 else "unigram", order=order, half_life=life) for life in _HALF_LIVES]
        for order in orders
    ]
    if "neural" in kinds:
        choices.append([Cache(kind="neural", half_life=_NEURAL_HALF_LIFE, sharpness=s) for s in _SHARPNESSES])
    return choices


def _gather(mixture: Predictor, corpus: Corpus, caches: Sequence[Cache]) -> tuple[np.ndarray, dict[Cache, _Tally]]:
    """In one pass: the members' log probabilities [n, members] of the corpus, and every candidate cache's votes."""
    log_probs, blocks = [], []
    needs_hidden = any(cache.kind == "neural" for cache in caches)
    for batch in _batches(mixture, corpus):
        states = [cache.initial_state(len(batch.inputs)) for cache in caches]
        hidden, start, stop = [], 0, 0
        for part, targets, prediction in _predictions(mixture, batch):
            log_probs.append(np.dstack([member.log_prob(targets) for member in prediction.members])[part.mask])
            if needs_hidden:
                if prediction.hidden is None:
                    raise InputError("--cache neural reads a network's hidden states, and none of these models has any")
                hidden.append(prediction.hidden)
            stop += targets.shape[1]
            # Adaptation takes short steps, and the caches are far quicker on long ones.
            if caches and (stop - start >= _WINDOW or stop == batch.inputs.shape[1]):
                stretch = batch.part(time=slice(start, stop))
                blocks.append(_count_votes(corpus.vocabulary, stretch, hidden, caches, states))
                hidden, start = [], stop
    table = np.concatenate(blocks, dtype=np.float64).T if caches else np.zeros(0)
    tallies = map(_Tally, caches, table[::2], table[1::2])
    return np.concatenate(log_probs, dtype=float), {tally.cache: tally for tally in tallies}


def _count_votes(
    vocabulary: Vocabulary, batch: Batch, hidden: list[np.ndarray], caches: Sequence[Cache], states: list[State]
) -> np.ndarray:
    """[symbols, 2 * caches]: each cache's votes for the target, and in all. `states` move on in place."""
    events, targets, columns = Events.of(batch), batch.targets[..., None], []
    outcomes, joined = Outcomes(vocabulary, events.novel_count), np.hstack(hidden) if hidden else None
    for index, cache in enumerate(caches):
        votes, states[index] = cache.votes(events, outcomes, joined, states[index])
        columns += [votes.for_ids(targets), votes.total]
    return np.dstack(columns)[batch.mask]


def _with_doubts(tally: _Tally) -> list[_Tally]:
    totals = tally.total[tally.total > 0]
    doubts = np.quantile(totals, _DOUBT_QUANTILES) if len(totals) else [1.0]
    return [tally._replace(cache=tally.cache.model_copy(update={"doubt": float(f"{d:.3g}")})) for d in doubts]


def _fit(probability: np.ndarray, tallies: Sequence[_Tally], tolerance: float) -> tuple[float, np.ndarray]:
    """The best mean log probability with these caches, and its weights."""
    cached = [tally.right / np.maximum(tally.total, 1e-300) for tally in tallies]
    present = [tally.total / (tally.total + tally.cache.doubt) for tally in tallies]
    parts = np.column_stack([probability, *cached]), np.column_stack([np.ones_like(probability), *present])
    weights = fit_linear(*parts, tolerance)
    return mean_log_prob(weights, *parts), weights


def fit_mixture(
    vocabulary: Vocabulary,
    members: Sequence[Predictor],
    corpus: Corpus,
    *,
    caches: Sequence[str] = (),
    geometric: bool = False,
    adapt: bool = False,
) -> tuple[Mixture, list[float], float]:
    """Fit a mixture on `corpus`; also return the bits a symbol there of each member, and of the mixture.

    With `adapt`, the weights are those that suit the members as they go on learning. A geometric mixture with
    caches is the only member of a linear one.
    """
    choices = _candidates(caches)

    def ready(parts: Sequence[Predictor]) -> Predictor:
        even = Mixture(vocabulary, parts, [1.0] * len(parts))
        return adapting(even) if adapt else even

    parts = list(members)
    if geometric:
        exponents = _geometric_weights(ready(members), corpus).tolist()
        parts = [Mixture(vocabulary, members, exponents, geometric=True)]
    log_probs, tallies = _gather(ready(parts), corpus, [cache for options in choices for cache in options])
    alone = _gather(ready(members), corpus, [])[0] if geometric else log_probs
    probability = np.exp(np.maximum(log_probs, -600))
    options = [[variant for cache in group for variant in _with_doubts(tallies[cache])] for group in choices]
    chosen = [group[0] for group in options]
    for index, group in enumerate(options):  # one round of coordinate search; the caches hardly interact
        others = chosen[:index] + chosen[index + 1 :]
        chosen[index] = group[np.argmax([_fit(probability, [*others, tally], 1e-5)[0] for tally in group])]
    likelihood, weights = _fit(probability, chosen, 1e-8)
    mixture = Mixture(vocabulary, parts, weights.tolist(), [tally.cache for tally in chosen])
    if not chosen and isinstance(parts[0], Mixture) and geometric:
        mixture = parts[0]
    return mixture, (-alone.mean(axis=0) / np.log(2)).tolist(), -likelihood / np.log(2)
