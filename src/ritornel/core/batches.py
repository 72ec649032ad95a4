"""Sequences side by side, padded on the right, with inputs one step behind their targets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.attributes import CASE, TIME, unknown
from ritornel.data.vocabulary import END, NovelSymbols, Vocabulary


@dataclass(frozen=True)
class Batch:
    """Every array is [rows, time]. Position t has the symbol before `targets[:, t]` as its input."""

    inputs: np.ndarray  # int64
    targets: np.ndarray  # int64; END in the padding
    mask: np.ndarray  # False in the padding
    novel_count: np.ndarray  # novel symbols introduced so far, the input included
    features: dict[str, np.ndarray]  # those of the input symbol; at the start, only the whole case's are known
    weights: np.ndarray  # float32, each position's weight in the loss; 0 in the padding
    # Targets [rows, time, 2] where events have times: to the next event, and to the last. NaN where there is none.
    seconds: np.ndarray | None = None

    def part(self, rows: slice | np.ndarray = slice(None), time: slice = slice(None)) -> "Batch":
        inputs, targets, mask, novel_count, weights = (
            values[rows, time] for values in (self.inputs, self.targets, self.mask, self.novel_count, self.weights)
        )
        features = {name: values[rows, time] for name, values in self.features.items()}
        seconds = None if self.seconds is None else self.seconds[rows, time]
        return Batch(inputs, targets, mask, novel_count, features, weights, seconds)

    def windows(self, length: int) -> Iterator["Batch"]:
        """Consecutive stretches of about equal length, at most `length`; the caller carries the state across."""
        total = self.inputs.shape[1]
        count = max(1, -(-total // length))
        for index in range(count):
            yield self.part(time=slice(total * index // count, total * (index + 1) // count))


@dataclass(frozen=True, slots=True)
class Before:
    """What a row that carries on an earlier one needs to know of it."""

    symbol: int = END
    novel_count: int = 0
    features: Mapping[str, float] = field(default_factory=dict)


def make_batch(
    sequences: Sequence[np.ndarray],
    vocabulary: Vocabulary,
    features: Sequence[Mapping[str, np.ndarray]] = (),
    before: Sequence[Before] = (),
) -> Batch:
    """Pad sequences of targets whose novel symbols are already numbered within each sequence.

    `before` has an entry for each row, if they carry on earlier ones.
    """
    lengths = np.array([len(sequence) for sequence in sequences])
    times = np.arange(max(1, lengths.max()))
    targets = np.full((len(lengths), len(times)), END, np.int64)
    targets[times < lengths[:, None]] = np.concatenate(sequences)
    padded = {}
    for name in dict.fromkeys(name for named in features for name in named):
        rows = [named.get(name, ()) for named in features]
        padded[name] = np.full(targets.shape, unknown(name))
        padded[name][times < np.array(list(map(len, rows)))[:, None]] = np.concatenate(rows)
    return _with_inputs(targets, lengths, padded, vocabulary, before)


def cut_batch(
    ids: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    vocabulary: Vocabulary,
    features: Mapping[str, np.ndarray],
    before: Sequence[Before] = (),
) -> Batch:
    """As `make_batch`, for stretches of `ids` and of the `features` beside them. It makes no call for each row."""
    times = np.arange(max(1, lengths.max()))
    mask = times < lengths[:, None]
    places = (starts[:, None] + times)[mask]

    def padded(values: np.ndarray, blank: np.generic) -> np.ndarray:
        rows = np.full(mask.shape, blank)
        rows[mask] = values[places]
        return rows

    named = {name: padded(values, unknown(name)) for name, values in features.items()}
    return _with_inputs(padded(ids, np.int64(END)), lengths, named, vocabulary, before)


def _with_inputs(
    targets: np.ndarray,
    lengths: np.ndarray,
    features: Mapping[str, np.ndarray],
    vocabulary: Vocabulary,
    before: Sequence[Before],
) -> Batch:
    """`targets` and their `features` are padded."""
    starts = before or [Before()]
    mask = np.arange(targets.shape[1]) < lengths[:, None]
    inputs = _delayed(targets, [start.symbol for start in starts])
    counts = [[start.novel_count] for start in starts]
    novel_count = np.maximum.accumulate(np.maximum(inputs - len(vocabulary) + 1, counts), axis=1)
    known = {}
    seconds = None
    for name in dict.fromkeys([*features, *(name for start in before for name in start.features)]):
        blank = unknown(name)
        padded = features[name] if name in features else np.full(mask.shape, blank)
        if name.startswith(CASE) and not before:
            known[name] = _delayed(padded, padded[:, 0])
        else:
            known[name] = _delayed(padded, [start.features.get(name, blank) for start in starts])
        if name == TIME:
            complete = (targets[np.arange(len(mask)), lengths - 1] == END) | (not vocabulary.end)
            last = np.where(complete, np.fmax.reduce(padded, 1), np.nan)
            seconds = np.dstack([padded - known[name], last[:, None] - known[name]]).clip(min=0)
            seconds[~mask] = np.nan
    return Batch(inputs, targets, mask, novel_count, known, mask.astype(np.float32), seconds)


def _delayed(values: np.ndarray, firsts: Sequence[float | np.floating] | np.ndarray) -> np.ndarray:
    shifted = np.empty_like(values)
    shifted[:, 0] = firsts
    shifted[:, 1:] = values[:, :-1]
    return shifted


def renumber(ids: np.ndarray, vocabulary: Vocabulary, hidden: np.ndarray | bool = False) -> np.ndarray:
    """Number one sequence's novel symbols in order of appearance; `hidden` marks known ones to treat as novel."""
    novel = (ids >= len(vocabulary)) | hidden
    if not novel.any():
        return ids
    renumbered = ids.copy()
    renumbered[novel] = list(map(NovelSymbols(vocabulary).number, ids[novel].tolist()))
    return renumbered


def gather(corpus: Corpus, spans: np.ndarray, sequences: Sequence[np.ndarray] | None = None) -> Batch:
    """The batch of a corpus's `spans` [rows, 2] (start, stop); `sequences` replaces their ids."""
    if sequences is None:
        batch = cut_batch(corpus.ids, spans[:, 0], spans[:, 1] - spans[:, 0], corpus.vocabulary, corpus.features)
        if batch.targets.max() < len(corpus.vocabulary):
            return batch
        sequences = [renumber(corpus.ids[start:stop], corpus.vocabulary) for start, stop in spans.tolist()]
    places = spans.tolist()
    features = [{name: values[start:stop] for name, values in corpus.features.items()} for start, stop in places]
    return make_batch(sequences, corpus.vocabulary, features)


def group_by_length(
    lengths: np.ndarray, symbols: int, window: int, rng: np.random.Generator | None = None
) -> list[np.ndarray]:
    """Indices in groups of similar length, each with about `symbols` positions in a window; shuffled with `rng`."""
    # Jitter mixes neighbouring lengths, so that no batch teaches that every sequence ends at the same place.
    jitter = 1 if rng is None else rng.uniform(0.8, 1.25, len(lengths))
    order = np.argsort(-lengths * jitter, kind="stable")
    order = order[lengths[order] > 0]
    groups, start = [], 0
    while start < len(order):
        rows = max(1, symbols // min(int(lengths[order[start]]), window))
        groups.append(order[start : start + rows])
        start += rows
    return groups if rng is None else [groups[index] for index in rng.permutation(len(groups))]


def corpus_batches(corpus: Corpus, symbols: int = 4096, window: int = 256) -> Iterator[tuple[np.ndarray, Batch]]:
    """Whole sequences, unchanged, each batch with the indices of its rows."""
    for group in group_by_length(corpus.lengths, symbols, window):
        yield group, gather(corpus, np.stack([corpus.offsets[group], corpus.offsets[group + 1]], axis=1))
