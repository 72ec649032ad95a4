"""What an unknown word pays for its spelling, which makes a model of words a distribution over all strings.

    P(unknown word w) = (P(<new>) + P(<unk>)) * Q(w) / (1 - Q(the known words))  +  P(w as a remembered symbol)

Q is an interpolated Kneser-Ney model of characters, counted on the vocabulary with each word once. `<unk>` is no known
word here: its probability is the unknown words'. Where a text has `<unk>`, it says that some unknown word stood there
without saying which, so it has no spelling to pay for.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ritornel.core.characters import CharacterModel
from ritornel.core.events import Outcomes
from ritornel.data.vocabulary import UNKNOWN_SYMBOL, Vocabulary

_UNKNOWN_MARKS = UNKNOWN_SYMBOL, "<UNK>"  # the second is some ARPA files'
_MOST_RECENT = 20_000  # words whose shares are kept

LogProb = Callable[[np.ndarray], np.ndarray]  # a model's own log probabilities of ids [..., k]


class Speller:
    """A `foreign` model gives `<new>`, `<unk>` and each remembered symbol one and the same probability, in whole."""

    def __init__(self, vocabulary: Vocabulary, foreign: bool) -> None:
        self._vocabulary = vocabulary
        self._foreign = foreign
        self.stand_in = next((vocabulary.ids[mark] for mark in _UNKNOWN_MARKS if mark in vocabulary.ids), None)
        self.spells_marks = False  # `<unk>` pays like any unknown word
        self._recent: dict[str, float] = {}  # log shares; a decoder asks for the same words again and again

    @cached_property
    def strict(self) -> "Speller":
        """A speller under which `<unk>` pays too, for a choice among rivals that `<unk>` must not win."""
        twin = Speller(self._vocabulary, self._foreign)
        twin.spells_marks = True
        return twin

    @cached_property
    def _characters(self) -> CharacterModel:
        """Counted only when the first unknown word comes."""
        return CharacterModel([word for word, index in self._vocabulary.ids.items() if index != self.stand_in])

    def _pays(self, word: str) -> bool:
        if word in _UNKNOWN_MARKS and not self.spells_marks:
            return False
        return self._vocabulary.ids.get(word, self.stand_in) == self.stand_in

    def log_shares(self, words: Sequence[str]) -> np.ndarray:
        """The log of each word's share among all unknown words; -inf for one that has no spelling to pay for."""
        if len(self._recent) > _MOST_RECENT:
            self._recent = {}
        shares = self._recent
        if paying := [word for word in dict.fromkeys(words) if word not in shares and self._pays(word)]:
            shares.update(zip(paying, self._characters.log_shares(paying), strict=True))
        return np.array([shares.get(word, -math.inf) for word in words], float)

    def log_prob(self, unspelled: LogProb, ids: np.ndarray, outcomes: Outcomes, shares: np.ndarray) -> np.ndarray:
        """Of the words that have the `ids` and the log `shares`, both [..., k]."""
        pays = shares > -np.inf
        if not pays.any():
            return unspelled(ids)
        new = outcomes.new[..., None]
        pooled = [] if self._vocabulary.closed else [new]
        if self.stand_in and not self._foreign:
            pooled.append(np.full_like(new, self.stand_in))
        own, unknown = np.split(unspelled(np.concatenate([ids, *pooled], -1)), [ids.shape[-1]], -1)
        unknown = np.logaddexp.reduce(unknown, -1, keepdims=True)

        repeated = (len(self._vocabulary) <= ids) & (ids < new)
        if not self._foreign:
            as_repeat = np.where(repeated, own, -np.inf)
        elif self.stand_in:  # as a closed vocabulary, which tells no novel words apart
            as_repeat = np.full(ids.shape, -np.inf)
        else:  # divided between new and repeated words as an n-gram of our own divides it
            as_repeat = np.where(repeated, own + outcomes.log_share(ids), -np.inf)
            unknown = unknown + outcomes.log_share(new)
        return np.where(pays, np.logaddexp(as_repeat, unknown + shares), own)
