"""An interpolated Kneser-Ney model of the characters of words, on arrays so that counting it delays no command.

    Q(c | h) = max(count(hc) - D, 0) / count(h.) + D * kinds(h.) / count(h.) * Q(c | h without its first character)

Below the highest order, an n-gram counts once for each character that came before it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

_ORDER = 5
_DISCOUNT = 0.9
_MOST_WORDS = 50_000  # to count on, which bounds the time
_MOST_CHARACTERS = 1 << 20  # to count on, or to score at a time, which bounds the memory
_EDGE = "\ud800"  # of a word; no text holds a lone surrogate
_CHARACTERS = 0x110000 - 0x800 + 1  # all of Unicode's, and the edge
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)  # an n-gram is known by a 64-bit polynomial hash of its characters


class _Table(NamedTuple):
    """A number for each of some n-grams."""

    keys: np.ndarray  # sorted
    values: np.ndarray

    def get(self, keys: np.ndarray, default: float) -> np.ndarray:
        places = self.keys.searchsorted(keys)
        return np.where(self.keys.take(places, mode="clip") == keys, self.values.take(places, mode="clip"), default)


def _ngrams(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the contexts and of the n-grams, both [order, positions], at each character and end of the words."""
    text = "".join(f"{_EDGE * (_ORDER - 1)}{word}{_EDGE}" for word in words)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
    lengths = [len(word) + 1 for word in words]
    places = np.arange(sum(lengths)) + (_ORDER - 1) * np.repeat(np.arange(1, len(words) + 1), lengths)
    contexts = np.zeros((_ORDER, len(places)), np.uint64)
    for length in range(1, _ORDER):
        contexts[length] = (contexts[length - 1] + codes[places - length]) * _HASH_BASE
    return contexts, contexts + codes[places]


def _parts(words: Sequence[str]) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for word in words:
        part.append(word)
        size += len(word) + _ORDER
        if size >= _MOST_CHARACTERS:
            yield part
            part, size = [], 0
    if part:
        yield part


class CharacterModel:
    """How the strings other than the `known` words divide their probability."""

    def __init__(self, known: Sequence[str]) -> None:
        self._orders: list[tuple[_Table, _Table]] = []  # the discounted shares and the back-off weights, shortest first
        self._log_rest = 0.0  # of the probability that the known words leave
        if not known:
            return
        words = sorted(known)
        stride = 1 + max(len(words) // _MOST_WORDS, sum(map(len, words)) // _MOST_CHARACTERS)
        contexts, ngrams = _ngrams(words[::stride])
        counted = np.arange(ngrams.shape[1])
        for order in reversed(range(_ORDER)):
            keys, firsts, counts = np.unique(ngrams[order, counted], return_index=True, return_counts=True)
            counted = counted[firsts]
            context_keys, owners, kinds = np.unique(contexts[order, counted], return_inverse=True, return_counts=True)
            totals = np.bincount(owners, counts)
            shares = _Table(keys, (counts - _DISCOUNT) / totals[owners])
            self._orders.insert(0, (shares, _Table(context_keys, _DISCOUNT * kinds / totals)))
        self._log_rest = math.log1p(-sum(np.exp(self._log_q(part)).sum() for part in _parts(words)))

    def log_shares(self, words: Sequence[str]) -> list[float]:
        """The log of each word's probability, given that it is none of the known ones."""
        return [share for part in _parts(words) for share in (self._log_q(part) - self._log_rest).tolist()]

    def _log_q(self, words: Sequence[str]) -> np.ndarray:
        contexts, ngrams = _ngrams(words)
        # Many words share an n-gram, which is looked up once.
        _, firsts, inverse = np.unique(ngrams[-1], return_index=True, return_inverse=True)
        chances = np.full(len(firsts), 1 / _CHARACTERS)
        for order, (shares, backoffs) in enumerate(self._orders):
            chances = shares.get(ngrams[order, firsts], 0) + backoffs.get(contexts[order, firsts], 1) * chances
        starts = np.cumsum([0, *(len(word) + 1 for word in words[:-1])])
        return np.add.reduceat(np.log(chances)[inverse], starts)
