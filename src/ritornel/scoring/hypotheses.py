"""The step for decoders: many sequences in progress, which are scored and advanced together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ritornel.core.events import Events, Outcomes, SpelledSymbols, novel_symbols
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Predictor
from ritornel.core.speller import Speller
from ritornel.core.states import State, picked, stacked
from ritornel.data.reading import Reading
from ritornel.data.tables import as_symbols
from ritornel.data.vocabulary import END, NovelSymbols
from ritornel.errors import InputError
from ritornel.scoring.spelling import symbol_log_probs

Symbol = str | int | None  # None is the end of the sequence
_THE_END = np.array(None)


@dataclass(eq=False, repr=False)
class Hypotheses:
    """Sequences in progress, for a decoder. Get them from `Model.hypotheses()`. They never change.

    `hypotheses[rows]` keeps, reorders and repeats them, by a list of numbers, a mask, a slice or one number. `len`
    counts them. A symbol is a string, a number that stands for its text, or `None` for the end of the sequence.
    """

    _predictor: Predictor
    _reading: Reading
    _speller: Speller | None
    _novel: list[NovelSymbols]  # shared among branches, and so copied before a change
    _inputs: np.ndarray  # the latest id of each, which goes through the model only when something is asked
    # The states before those inputs and, if known, after them: one for all rows if it is stackable, or else one each.
    _before: list[State]
    _after: list[State] | None = None

    def __len__(self) -> int:
        return len(self._inputs)

    def __repr__(self) -> str:
        return f"<ritornel.Hypotheses: {len(self):,}>"

    def __getitem__(self, rows: int | slice | Sequence[int] | np.ndarray) -> "Hypotheses":
        chosen = np.arange(len(self))[rows].reshape(-1)

        def pick(states: list[State]) -> list[State]:
            if self._predictor.stackable and len(chosen):
                return [picked(states[0], chosen)]
            return [states[row] for row in chosen.tolist()]

        novel, after = [self._novel[row] for row in chosen.tolist()], self._after and pick(self._after)
        return replace(self, _novel=novel, _inputs=self._inputs[chosen], _before=pick(self._before), _after=after)

    @staticmethod
    def join(parts: Iterable["Hypotheses"]) -> "Hypotheses":
        """All the hypotheses of `parts`, in order. They must be one model's, and may be of any lengths."""
        parts = list(parts)
        if len({(part._predictor, part._speller) for part in parts}) != 1:
            raise InputError("join takes one or more sets of hypotheses, all of one model and with the same `spell`")

        def join(states: list[State]) -> list[State]:
            return [stacked(states)] if parts[0]._predictor.stackable and states else states

        stepped = all(part._after for part in parts)
        return replace(
            parts[0],
            _novel=[novel for part in parts for novel in part._novel],
            _inputs=np.concatenate([part._inputs for part in parts]),
            _before=join([state for part in parts for state in part._before]),
            _after=join([state for part in parts for state in part._after or ()]) if stepped else None,
        )

    def advance(self, symbols: Sequence[Symbol]) -> "Hypotheses":
        """The hypotheses after one more of the `symbols` each. After `None` comes the next sequence, as in a stream."""
        (words, known), vocabulary = self._read(symbols), self._predictor.vocabulary
        if words.shape != (len(self),):
            raise InputError(f"advance takes a list with one symbol for each of the {len(self)} hypotheses")
        ids, novel = self._numbered(words[:, None], known[:, None])[:, 0], list(self._novel)
        for row in np.flatnonzero(ids >= len(vocabulary)).tolist():
            novel[row] = novel[row].copy()
            novel[row].number(words[row])
        moved = replace(self, _novel=novel, _inputs=ids, _before=self._after or self._forward[1], _after=None)
        if END not in ids or (self._reading.continuous and vocabulary.end):
            return moved
        ended = self if self._reading.continuous else beginning(self._predictor, self._reading, self._speller, len(ids))
        return self.join([moved, ended])[np.arange(len(ids)) + len(ids) * (ids == END)]

    def log_probabilities(self, candidates: Sequence[Symbol] | Sequence[Sequence[Symbol]] | None = None) -> np.ndarray:
        """Natural logarithms of the probabilities of next symbols, with a row for each hypothesis.

        Args:
            candidates: A list of symbols for all the hypotheses, or equally long lists, one for each. Without any, the
                columns are the end, each symbol of `Model.vocabulary`, and all other symbols together.
        """
        if candidates is None:
            return self._distributions()
        words, known = self._read(candidates)
        if words.ndim == 0 or words.shape[:-1] not in ((), (len(self),)):
            raise InputError(f"candidates are a list of symbols, or such a list for each of the {len(self)} hypotheses")
        if not (ids := self._numbered(words, known)).size:
            return np.zeros(ids.shape, np.float32)
        shares = np.full(words.shape, -np.inf)
        if self._speller:
            outside = (known < 0) | (known == self._speller.stand_in)
            shares[outside] = self._speller.log_shares(words[outside].tolist())
        outcomes = Outcomes(self._predictor.vocabulary, self._novel_counts)
        found = symbol_log_probs(self._unspelled, ids, outcomes, self._speller, shares)
        return np.minimum(found, 0, dtype=np.float32)

    def _read(self, symbols: object) -> tuple[np.ndarray, np.ndarray]:
        """In arrays of their own shape: as the vocabulary spells them, and their ids, with -1 for novel ones."""
        words, vocabulary = np.array(symbols, object), self._predictor.vocabulary
        if any(issubclass(kind, list | tuple | dict | set | np.ndarray) for kind in set(map(type, words.flat))):
            raise InputError("symbols come in a list, and several such lists must be equally long")
        flat = words.reshape(-1)
        ids = np.where(flat == _THE_END, END, vocabulary.look_up(flat.tolist())).astype(np.int64)
        unsure = ids != END if self._reading.lowercase else ids < 0  # reading would leave the others as they are
        if unsure.any():
            flat[unsure] = folded = self._reading.fold(as_symbols(flat[unsure].tolist(), self._reading))
            ids[unsure] = vocabulary.look_up(folded)
        return words, ids.reshape(words.shape)

    def _numbered(self, words: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The ids [hypotheses, k] of what `_read` gave, as [k] or that shape. What is new to one is its `<new>`."""
        ids, vocabulary = np.empty((len(self), known.shape[-1]), np.int64), self._predictor.vocabulary
        ids[:] = known
        if (novel := ids < 0).any():
            pairs = zip(np.nonzero(novel)[0].tolist(), np.broadcast_to(words, ids.shape)[novel], strict=True)
            ids[novel] = [vocabulary.stand_in(w) if vocabulary.closed else self._novel[row].find(w) for row, w in pairs]
        return ids

    @cached_property
    def _novel_counts(self) -> np.ndarray:
        return np.array([novel.count for novel in self._novel])

    @cached_property
    def _forward(self) -> tuple[list[Prediction], list[State]]:
        events = map(self._events, self._parted(np.arange(len(self))))
        stepped = list(map(self._predictor, events, self._before))
        self._after = [state for _, state in stepped]
        return [prediction for prediction, _ in stepped], self._after

    def _events(self, rows: np.ndarray) -> Events:
        ids = self._inputs[rows, None]
        novel = [self._novel[row] for row in rows.tolist()] if self._predictor.rule else []
        spelled = [own for own in novel if isinstance(own, SpelledSymbols)]
        return Events(ids, np.ones(ids.shape, bool), self._novel_counts[rows, None], novel=spelled)

    def _parted(self, rows: np.ndarray) -> Sequence[np.ndarray]:
        """The rows that go with each state."""
        return [rows] if len(self._before) == 1 else list(rows[:, None])

    def _unspelled(self, ids: np.ndarray) -> np.ndarray:
        pairs = zip(self._forward[0], self._parted(ids[:, None]), strict=True)
        found = np.concatenate([prediction.log_prob(own)[:, 0] for prediction, own in pairs])
        return found if self._predictor.vocabulary.end else np.where(ids == END, np.float32(0), found)

    def _distributions(self) -> np.ndarray:
        size, speller = len(self._predictor.vocabulary), self._speller
        found = np.empty((len(self), size + 1), np.float32)
        together = np.maximum if self._predictor.foreign else np.logaddexp  # an ARPA file gives each of them all
        for prediction, own in zip(self._forward[0], self._parted(found), strict=True):
            whole = prediction.distribution()[:, 0]
            own[:, :size], own[:, size] = whole[:, :size], together.reduce(whole[:, size:], -1, initial=-np.inf)
        if speller and speller.spells_marks and speller.stand_in:
            column = speller.stand_in
            found[:, size] = together(found[:, size], found[:, column])
            found[:, [column]] = self.log_probabilities([self._predictor.vocabulary.symbols[column]])
        return found


def beginning(predictor: Predictor, reading: Reading, speller: Speller | None, count: int) -> Hypotheses:
    novel = [novel_symbols(predictor.vocabulary, spelled=predictor.rule is not None)]
    inputs = np.full(1, END)
    return Hypotheses(predictor, reading, speller, novel, inputs, [predictor.initial_state(1)])[[0] * count]
