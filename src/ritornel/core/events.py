"""What a predictor is given, and what may come next."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ritornel.core.batches import Batch
from ritornel.data.attributes import unknown
from ritornel.data.vocabulary import END, NovelSymbols, Vocabulary

NOTHING = -1  # the id of a place before the sequence began


class SpelledSymbols(NovelSymbols):
    """The novel symbols of a sequence that a rule reads. They keep their ids and their spellings for good."""

    __slots__ = ("_spellings",)

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary, lasting=True)
        self._spellings: list[str] = []

    def number(self, key: Hashable) -> int:
        index = super().number(key)
        if len(self._spellings) < self.count:
            self._spellings.append(str(key))
        return index

    def spelling(self, index: int) -> str | int:
        """Of a novel id; or the id itself, if no symbol has it yet."""
        number = index - len(self.vocabulary)
        return self._spellings[number] if number < self.count else index

    def copy(self) -> "SpelledSymbols":
        twin = SpelledSymbols(self.vocabulary)
        twin.count = self.count
        twin._ids = self._ids.copy()
        twin._spellings = self._spellings.copy()
        return twin


def novel_symbols(vocabulary: Vocabulary, spelled: bool) -> NovelSymbols:
    """For a new sequence."""
    return SpelledSymbols(vocabulary) if spelled else NovelSymbols(vocabulary)


@dataclass(frozen=True)
class Events:
    """Input symbols, all [batch, time]. A sequence's first input is END. Padding comes last, and ends its row."""

    ids: np.ndarray  # int64, novel symbols with their own ids
    mask: np.ndarray  # False in the padding
    novel_count: np.ndarray  # novel symbols introduced so far, this input included
    attributes: Mapping[str, np.ndarray] = field(default_factory=dict)  # see `unknown`, for those that are not
    novel: Sequence[SpelledSymbols] = ()  # for each row, where a rule reads them and their spellings are known

    @classmethod
    def of(cls, batch: Batch, novel: Sequence[NovelSymbols] = ()) -> "Events":
        """`novel` numbered the rows."""
        spelled = [own for own in novel if isinstance(own, SpelledSymbols)]
        return cls(batch.inputs, batch.mask, batch.novel_count, batch.features, spelled)

    @classmethod
    def one(cls, index: int, novel_count: int, attributes: Mapping[str, float]) -> "Events":
        own = {name: np.full((1, 1), value, unknown(name).dtype) for name, value in attributes.items()}
        return cls(np.full((1, 1), index), np.ones((1, 1), bool), np.full((1, 1), novel_count), own)


class Outcomes:
    """What may follow each position: the vocabulary, the remembered novel symbols, and `<new>`.

    A whole distribution has a column for each: column c < V is id c, and the later ones run from the oldest
    remembered novel id up to `<new>`. Positions with fewer outcomes than the widest have spare columns.
    The positions may have any shape [...]; ids and columns are [..., k].
    """

    def __init__(self, vocabulary: Vocabulary, novel_count: np.ndarray) -> None:
        self.vocabulary = vocabulary
        self.new = novel_count + len(vocabulary)  # the id that stands for <new>
        self.remembered = np.minimum(novel_count, vocabulary.remembered)  # how many
        self.oldest = self.new - self.remembered  # the first id that is still remembered

    @cached_property
    def width(self) -> int:
        return len(self.vocabulary) + (0 if self.vocabulary.closed else int(self.remembered.max()) + 1)

    def ids(self, columns: np.ndarray | None = None) -> np.ndarray:
        """The ids of `columns`, or of every column."""
        size = len(self.vocabulary)
        if columns is None:
            columns = np.arange(self.width)
        return np.where(columns < size, columns, columns + (self.oldest - size)[..., None])

    def columns(self, ids: np.ndarray) -> np.ndarray:
        """The columns of `ids`; an id that is not `possible` gets an arbitrary one."""
        size = len(self.vocabulary)
        return np.where(ids < size, ids, ids - (self.oldest - size)[..., None]).clip(0, self.width - 1)

    def possible(self, ids: np.ndarray) -> np.ndarray:
        """Which of `ids` are outcomes at their position."""
        known = (ids >= (END if self.vocabulary.end else END + 1)) & (ids < len(self.vocabulary))
        if self.vocabulary.closed:
            return known
        return known | ((ids >= self.oldest[..., None]) & (ids <= self.new[..., None]))

    def forgotten(self, ids: np.ndarray) -> np.ndarray:
        """Which of `ids` are novel symbols too old to have a column. Only a model with a rule meets them again."""
        return (ids >= len(self.vocabulary)) & (ids < self.oldest[..., None])

    def share_terms(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log of each id's share of its row is offset + |sign| log sigmoid(sign x), for a network's logit x.

        A known symbol has its row to itself. `<new>` takes sigmoid(x) of the unknown row, or all of it while nothing
        is remembered; the remembered symbols share the rest equally. Returns the offsets and the signs.
        """
        remembered = self.remembered[..., None]
        signs = ((ids >= len(self.vocabulary)) & (remembered > 0)) * np.where(ids == self.new[..., None], 1, -1)
        offsets = (signs < 0) * -np.log(np.maximum(remembered, 1), dtype=np.float32)
        return np.where(self.possible(ids), offsets, np.float32(-np.inf)), signs.astype(np.float32)

    def log_share(self, ids: np.ndarray, new_logit: np.ndarray | float = 0.0) -> np.ndarray:
        """The log of each id's share of its row, and -inf for what cannot come."""
        if ids.size and ids.min() > END and ids.max() < len(self.vocabulary):  # as in most steps of a decoder or stream
            return np.zeros(np.broadcast_shapes(ids.shape, (*self.new.shape, 1)), np.float32)
        offsets, signs = self.share_terms(ids)
        logit = np.asarray(new_logit, np.float32)[..., None]
        return offsets - (signs > 0) * np.logaddexp(0, -logit) - (signs < 0) * np.logaddexp(0, logit)

    def spread(self, rows: np.ndarray, new_logit: np.ndarray | float = 0.0) -> np.ndarray:
        """Log probabilities of the V + 1 rows [..., V + 1] become a whole distribution."""
        size = len(self.vocabulary)
        if self.vocabulary.closed:
            return rows[..., :size]
        novel = self.ids(np.arange(size, self.width))
        return np.concatenate([rows[..., :size], rows[..., size:] + self.log_share(novel, new_logit)], axis=-1)
