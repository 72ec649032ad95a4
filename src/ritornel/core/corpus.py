"""Training data as compact integer arrays."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count

import numpy as np

from ritornel.data.attributes import unknown
from ritornel.data.blocks import blocks
from ritornel.data.reading import IN_MEMORY, Reading, Record, Row
from ritornel.data.vocabulary import END, REMEMBERED, Vocabulary
from ritornel.errors import InputError
from ritornel.garbage import uncollected

_LONG_STRETCH = 64  # symbols. From there on a slice for each stretch is quicker than an index for each symbol


@dataclass(frozen=True)
class Corpus:
    """Sequence i is `ids[offsets[i]:offsets[i + 1]]`, with its end symbol if the vocabulary predicts one.

    A `--continuous` file is one sequence with an end symbol at each line end. Ids of V or more name symbols
    outside the vocabulary, the same throughout the corpus; batches renumber them within each sequence.
    """

    vocabulary: Vocabulary
    ids: np.ndarray  # int32
    offsets: np.ndarray  # int64
    features: dict[str, np.ndarray] = field(default_factory=dict)  # beside `ids`; `unknown` at an end symbol
    labels: list[str] | None = None
    # For `place`: each sequence's index among `titles`, and the number that follows the title, or 0.
    origins: np.ndarray | None = None  # int64 [sequences, 2]
    titles: Sequence[str] = ()
    pairs: Sequence[Row] = ()  # with `--input`: the user's rows, in place of sequences

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.ids[self.offsets[index] : self.offsets[index + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def has_whole_lines(self) -> bool:
        """Whether there are sequences, and each is one line with its end."""
        ends = np.flatnonzero(self.ids == END)
        return len(self) > 0 and np.array_equal(ends + 1, self.offsets[1:])

    def features_of(self, index: int) -> dict[str, np.ndarray]:
        return {name: values[self.offsets[index] : self.offsets[index + 1]] for name, values in self.features.items()}

    def place(self, index: int) -> str:
        """Where a sequence begins in the user's data: `train.txt:17`, a melody's name, `row 17` or `sequence 17`."""
        if self.origins is None:
            return f"sequence {index + 1}"
        title, number = self.origins[index]
        return f"{self.titles[title]}{number or ''}"

    def counts(self) -> np.ndarray:
        """Occurrences of each of the V + 1 rows; the last is the unknown row."""
        size = len(self.vocabulary)
        counts = np.zeros(size + 1, np.int64)
        for start in range(0, len(self.ids), 1 << 22):
            counts += np.bincount(np.minimum(self.ids[start : start + (1 << 22)], size), minlength=size + 1)
        return counts

    def holders(self) -> np.ndarray:
        """How many sequences hold each of the V + 1 rows."""
        rows, owners = len(self.vocabulary) + 1, np.repeat(np.arange(len(self)), self.lengths)
        return np.bincount(np.unique(owners * rows + self.ids.clip(max=rows - 1)) % rows, minlength=rows)

    def label_numbers(self, names: Sequence[str]) -> np.ndarray:
        places = {name: index for index, name in enumerate(names)}
        return np.array(list(map(places.__getitem__, self.labels or ())))

    def with_ends(self) -> "Corpus":
        """The same, with an end after each sequence even if the vocabulary predicts none."""
        if self.vocabulary.end:
            return self
        ids, offsets = np.insert(self.ids, self.offsets[1:], END), self.offsets + np.arange(len(self.offsets))
        named = {name: np.insert(values, self.offsets[1:], unknown(name)) for name, values in self.features.items()}
        return replace(self, ids=ids, offsets=offsets, features=named)

    def select(self, indices: Sequence[int] | np.ndarray) -> "Corpus":
        chosen = np.asarray(indices, np.int64)
        starts = self.offsets[chosen]
        lengths = self.offsets[chosen + 1] - starts
        return Corpus(
            self.vocabulary,
            _stretches(self.ids, starts, lengths),
            np.concatenate([[0], np.cumsum(lengths)]),
            {name: _stretches(values, starts, lengths) for name, values in self.features.items()},
            None if self.labels is None else list(map(self.labels.__getitem__, chosen.tolist())),
            None if self.origins is None else self.origins[chosen],
            self.titles,
        )

    def hold_out(self, share: float, rng: np.random.Generator) -> tuple["Corpus", "Corpus"]:
        """Split into training and held-out parts: whole sequences at random, or stretches of a few long streams."""
        wanted = max(1, round(share * len(self.ids)))
        lengths = self.lengths
        if len(self) < 2 or (lengths.max() > max(2 * wanted, 1000) and self.labels is None):
            return self._hold_out_stretches(wanted)
        order = rng.permutation(len(self))
        held = min(int(np.searchsorted(np.cumsum(lengths[order]), wanted)) + 1, len(self) - 1)
        return self.select(np.sort(order[held:])), self.select(np.sort(order[:held]))

    def _hold_out_stretches(self, wanted: int) -> tuple["Corpus", "Corpus"]:
        """They are spread evenly: a file's tail alone is often unlike the rest, as a book's licence or index is."""
        count = int(np.clip(wanted // 300, 1, 16))
        steps = np.arange(count)
        starts = np.round((steps + 0.5) * (len(self.ids) - wanted) / count + steps * wanted / count)
        cuts = np.stack([starts, starts + wanted // count], axis=1).ravel().astype(np.int64)
        for index, cut in enumerate(cuts.tolist()):
            line_ends = np.flatnonzero(self.ids[cut : cut + wanted // count // 2] == END)
            cuts[index] += line_ends[0] + 1 if len(line_ends) else 0
        offsets = np.union1d(self.offsets, cuts)
        whole = np.searchsorted(self.offsets, offsets[:-1], side="right") - 1
        origins = None if self.origins is None else self.origins[whole]
        pieces = replace(self, offsets=offsets, labels=None, origins=origins)
        held = np.searchsorted(cuts, offsets[:-1], side="right") % 2 == 1
        return pieces.select(np.flatnonzero(~held)), pieces.select(np.flatnonzero(held))


def _stretches(values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Those of these `lengths` from these `starts`, joined."""
    if lengths.sum() >= _LONG_STRETCH * len(lengths):
        spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
        return np.concatenate([values[:0], *(values[start:stop] for start, stop in spans)])
    return values[_places(starts, lengths)]


def _places(starts: Sequence[int] | np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """All the indices within stretches of these `lengths` from these `starts`."""
    places = (starts - np.cumsum(lengths) + lengths).repeat(lengths)
    places += np.arange(len(places))
    return places


class Tally:
    """Records read once into provisional ids, from which both a vocabulary and a corpus can be made."""

    def __init__(self, records: Iterable[Record], reading: Reading, end: bool) -> None:
        self._end = end
        self._numbering: dict[str, int] = defaultdict(count(1).__next__)
        self._places = [("", 0)]  # the file and row where each symbol first stands
        self._labels: list[str] = []
        titles: dict[str, int] = defaultdict(count().__next__)
        ids = array("i")
        starts = array("q")
        origins = array("q")
        features: dict[str, tuple[list[int], list[np.ndarray]]] = defaultdict(lambda: ([], []))  # places and values
        with uncollected():
            for block in blocks(records):
                own_ids, own_starts = self._numbered(block, reading)
                for record, start in zip(block, (own_starts + len(ids)).tolist(), strict=True):
                    if not record.follows:
                        starts.append(start)
                        title, number = _origin(record)
                        origins.append(titles[title])
                        origins.append(number)
                        if record.label is not None:
                            self._labels.append(record.label)
                    for name in record.features:
                        features[name][0].append(start)
                        features[name][1].append(record.features[name])
                ids.frombytes(own_ids.tobytes())
        self._symbols = ["", *self._numbering]
        self._origins = np.frombuffer(origins, np.int64).reshape(-1, 2), list(titles)
        self._ids = np.frombuffer(ids, np.int32)
        self._offsets = np.append(np.frombuffer(starts, np.int64), len(ids))
        self._features = {name: laid_out(name, *pieces, len(ids)) for name, pieces in features.items()}

    def _numbered(self, block: list[Record], reading: Reading) -> tuple[np.ndarray, np.ndarray]:
        """The ids of these records with their ends, and where each record starts among them."""
        written = [record.symbols for record in block]
        symbols = reading.fold(list(chain.from_iterable(written)))
        ids = np.fromiter(map(self._numbering.__getitem__, symbols), np.int32, len(symbols))
        lengths = np.fromiter(map(len, written), np.int64, len(block))
        stops = np.cumsum(lengths)

        # Symbols are numbered as they first come, so each new one is the highest so far.
        new_ids = np.arange(len(self._places), len(self._numbering) + 1)
        if len(new_ids):
            first_places = np.searchsorted(np.maximum.accumulate(ids), new_ids)
            holders = np.searchsorted(stops, first_places, side="right").tolist()
            self._places += [(block[index].source, block[index].row) for index in holders]

        ends = np.array([self._end and record.ends for record in block])
        lengths += ends
        return np.insert(ids, stops[ends], END), np.cumsum(lengths) - lengths

    @property
    def distinct(self) -> int:
        return len(self._symbols) - 1

    def vocabulary(self, closed: bool = False, min_count: int = 1, remembered: int = REMEMBERED) -> Vocabulary:
        """The symbols by falling count. A closed vocabulary gains `<unk>` for those under `min_count`."""
        counts = np.bincount(self._ids, minlength=len(self._symbols))
        order = np.argsort(-counts[1:], kind="stable") + 1
        symbols = [self._symbols[index] for index in order if counts[index] >= min_count]
        if not symbols:
            raise InputError(f"no symbol occurs {min_count} times or more; lower min_count")
        if closed and len(symbols) < self.distinct and "<unk>" not in symbols:
            symbols.append("<unk>")
        return Vocabulary(symbols, closed, self._end, remembered)

    def corpus(self, vocabulary: Vocabulary) -> Corpus:
        final = vocabulary.look_up(self._symbols)
        final[0] = END
        outside = np.flatnonzero(final < 0)
        if vocabulary.closed and len(outside):
            final[outside] = [vocabulary.stand_in(self._symbols[index], *self._places[index]) for index in outside]
        else:
            final[outside] = len(vocabulary) + np.arange(len(outside))
        return Corpus(vocabulary, final[self._ids], self._offsets, self._features, self._labels or None, *self._origins)


def laid_out(feature: str, starts: Sequence[int] | np.ndarray, pieces: Sequence[np.ndarray], size: int) -> np.ndarray:
    """An array of `size` that has the pieces from their starts on, and is `unknown` elsewhere."""
    values = np.full(size, unknown(feature))
    values[_places(starts, np.array(list(map(len, pieces))))] = np.concatenate(pieces)
    return values


def _origin(record: Record) -> tuple[str, int]:
    if record.rows:  # a case's id may be an e-mail address, and a stored model lists its exceptions
        return "row " if record.source == IN_MEMORY else f"{record.source}:", record.rows[0]
    if isinstance(record.name, str):
        return record.name, 0
    return "sequence " if record.source == IN_MEMORY else f"{record.source}:", record.row
