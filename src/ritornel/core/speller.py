"""What an unknown word pays for its spelling, which makes a model of words a distribution over all strings.

    P(unknown word w) = (P(<new>) + P(<unk>)) * Q(w) / (1 - Q(the known words))  +  P(w as a remembered symbol)

Q is an interpolated Kneser-Ney model of characters, counted on the vocabulary with each word once. `<unk>` is no known
word here: its probability is the unknown words', and where a text has it, it is spelled like one of them.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from ritornel.data.vocabulary import UNKNOWN_SYMBOL, Vocabulary
from ritornel.errors import InputError

_ORDER, _DISCOUNT = 5, 0.9
_MOST_WORDS = 50_000  # to count on, which bounds the time and the memory
_EDGE = "\ud800"  # of a word; no text holds a lone surrogate
_CHARACTERS = 0x110000 - 0x800 + 1  # all of Unicode's, and the edge


def _grams(word: str) -> Iterator[str]:
    padded = _EDGE * (_ORDER - 1) + word + _EDGE
    return (padded[start : start + _ORDER] for start in range(len(word) + 1))


class Speller:
    """A `foreign` model gives `<new>`, `<unk>` and each remembered symbol one and the same probability, in whole."""

    def __init__(self, vocabulary: Vocabulary, foreign: bool) -> None:
        self._vocabulary, self._foreign = vocabulary, foreign
        self.stand_in = vocabulary.ids.get(UNKNOWN_SYMBOL) or vocabulary.ids.get("<UNK>")  # as some ARPA files have it
        if not vocabulary.takes_any:
            raise InputError("--spell is for unknown words, and this model's closed vocabulary has no room for any")
        words = sorted(word for word, index in vocabulary.ids.items() if index != self.stand_in)
        orders = [Counter(gram for word in words[:: len(words) // _MOST_WORDS + 1] for gram in _grams(word))]
        while len(orders) < _ORDER:
            orders.append(Counter(gram[1:] for gram in orders[-1]))
        self._chances, self._backoffs = {"": 1 / _CHARACTERS}, dict[str, float]()
        for counts in reversed(orders):
            totals, kinds = Counter[str](), Counter(gram[:-1] for gram in counts)
            for gram, count in counts.items():
                totals[gram[:-1]] += count
            self._backoffs |= {context: _DISCOUNT * kinds[context] / total for context, total in totals.items()}
            for gram, count in counts.items():
                shorter = self._backoffs[gram[:-1]] * self._chances[gram[1:]]
                self._chances[gram] = (count - _DISCOUNT) / totals[gram[:-1]] + shorter
        self._log_rest = math.log1p(-math.fsum(math.exp(self._log_q(word)) for word in words))

    def _log_q(self, word: str) -> float:
        total = 0.0
        for gram in _grams(word):
            weight = 1.0
            while gram not in self._chances:
                weight, gram = weight * self._backoffs.get(gram[:-1], 1.0), gram[1:]
            total += math.log(weight * self._chances[gram])
        return total

    def log_share(self, word: str) -> float:
        """The log of its share among all unknown words; -inf for a known one."""
        known = self._vocabulary.ids.get(word, self.stand_in) != self.stand_in
        return -math.inf if known else self._log_q(word) - self._log_rest

    def log_prob(
        self, unspelled: Callable[[np.ndarray], np.ndarray], ids: np.ndarray, new: np.ndarray, shares: np.ndarray
    ) -> np.ndarray:
        """Of the words that have the `ids` and the log `shares`, both [..., k].

        `unspelled` gives the model's log probabilities of ids, and `new` [...] is the id of `<new>` at each position.
        """
        if (known := shares == -np.inf).all():
            return unspelled(ids)
        size, new = len(self._vocabulary), new[..., None]
        pooled = [new] * (not self._vocabulary.closed)
        pooled += [np.full_like(new, self.stand_in)] if self.stand_in and not self._foreign else []
        own, unknown = np.split(unspelled(np.concatenate([ids, *pooled], -1)), [ids.shape[-1]], -1)
        remembered = (size <= ids) & (ids < new) & (not self._foreign)
        spelled = np.logaddexp.reduce(unknown, -1, keepdims=True) + shares
        return np.logaddexp(np.where(known | remembered, own, -np.inf), spelled)
