"""Counts of what followed each node of a grammar, as a predictor. It has no weights.

    p(character) = p(its move | node, kind of the latest character, latest keyword)
                   p(character | its token, the latest character)

Characters that the same states read are one move. The second factor is shared by all uses of a token, so that a sample
has the structure of the examples, and none of their long words.
"""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.events import Events, Outcomes
from ritornel.core.law import Symbol, spelled
from ritornel.core.logarithms import log
from ritornel.core.prediction import DensePrediction, Prediction
from ritornel.core.predictor import Arrays, Config, Storable
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.export.expressions import Characters, Name, Text
from ritornel.rules.grammar.classes import damped
from ritornel.rules.grammar.enclosures import STRING
from ritornel.rules.grammar.habits import Habits
from ritornel.rules.grammar.recogniser import UNKNOWN, Node, Read, Recogniser, Threads, may_end
from ritornel.rules.grammar.syntax import GAP, OPENING, Syntax
from ritornel.rules.grammar.tokens import WORD

_FULL_WEIGHT = 500  # characters. A longer example counts for no more than one of this length
# The counts that a context leaves to the shorter one. Moves have next to none, since the grammar is wider than the data
# on purpose, and samples should be like the data.
_DOUBT_OF_MOVES = (0.002, 0.02, 0.02)
_DOUBT_OF_CHARACTERS = (0.01, 2.0)
_LEAK = 1e-7  # keeps the score of a sequence that breaks the grammar finite
_NEXT_TO_NOTHING = 1e-6
# What fewer than this share of the files do is their own affair, and is discounted, by the cube of the shortfall.
_SHARED = 0.15
_SHORTEST_ATTRIBUTE = 4  # characters of an invented name. Shorter ones would often come twice in one tag
_MOST_EXAMPLES = 2_000
_CACHED_CELLS = 1 << 23

Nodes = tuple[Node, ...]
_BareStep = tuple[Nodes, str, int, int]  # a `_Step`, which is quicker to make
_Place = tuple[Threads, str] | None  # with the latest keyword; None once the line has broken the grammar


class _Moves(NamedTuple):
    """Of one set of nodes."""

    place: int  # the key of the nodes
    of_column: list[int]  # for each of the V + 1 columns, its move
    keys: list[int]  # for each move
    tokens: list[Name | None]
    keywords: list[str]  # that which it completes, or an empty string

    def go_on_with(self, token: Name) -> np.ndarray:
        """For each column, whether it would be a part of that token."""
        return np.array([own == token for own in self.tokens])[self.of_column]


class _Step(NamedTuple):
    nodes: Nodes
    keyword: str  # the latest
    latest: int  # column
    column: int


@lru_cache(1 << 16)
def _key(*parts: Hashable) -> int:
    """A number for a context or a move, which is the same in every run."""
    return zlib.crc32(ascii(parts).encode())


def _contexts(place: int, keyword: str, latest: str) -> list[int]:
    """The shortest first."""
    kind = "a" if latest.isalpha() else "0" if latest.isdigit() else latest
    return [_key(place), _key(place, keyword), _key(place, kind, keyword)]


class GrammarCounts(Storable):
    """`counts` has a row for each context and outcome, both as keys, and `weights` says how often it came."""

    kind = "grammar"
    counts_only = grows = stackable = True

    def __init__(
        self,
        vocabulary: Vocabulary,
        recogniser: Recogniser,
        counts: np.ndarray,
        weights: np.ndarray,
        habits: Habits | None = None,
    ) -> None:
        super().__init__(vocabulary)
        self._habits = habits
        if counts.shape != (len(weights), 2) or weights.ndim != 1 or not (np.isfinite(weights) & (weights > 0)).all():
            raise ValueError("its counts are not a table")
        self._recogniser = recogniser
        self._arrays = {"counts": counts, "weights": weights}
        self._followers: dict[int, dict[int, float]] = defaultdict(dict)
        for (context, outcome), weight in zip(counts.tolist(), weights.tolist(), strict=True):
            self._followers[context][outcome] = weight
        self._characters = ["", *vocabulary.symbols[1:], UNKNOWN]  # by column
        self._character_keys = [_key(character) for character in self._characters]
        self._columns: dict[Symbol, int] = {END: END}
        self._columns.update(vocabulary.ids.items())
        self._moves: dict[Nodes, _Moves] = {}
        self._members: dict[Characters, list[int]] = {}
        self._spellings: dict[Hashable, np.ndarray] = {}
        self._cache: dict[Hashable, np.ndarray] = {}

    @classmethod
    def of(cls, recogniser: Recogniser, corpus: Corpus, habits: Habits | None) -> Self:
        blank = cls(corpus.vocabulary, recogniser, np.zeros((0, 2), np.int64), np.zeros(0, np.float32))
        examples = [blank._steps_in(corpus[index]) for index in range(min(len(corpus), _MOST_EXAMPLES))]
        trust = blank._trust(examples)
        weights: dict[tuple[int, int], float] = defaultdict(float)
        for steps in examples:
            scale = min(1, _FULL_WEIGHT / max(sum(steps.values()), 1))
            characters = Counter[tuple[Name, int, int]]()
            for (nodes, keyword, latest, column), times in steps.items():
                place, move, token = blank._parts(nodes, column)
                for context in _contexts(place, keyword, blank._characters[latest]):
                    weights[context, move] += trust[place, move] * scale * times
                if token is not None:
                    characters[token, latest, column] += times
            for (token, latest, column), times in characters.items():
                contexts = [_key(token.name), _key(token.name, blank._characters[latest])]
                if token == WORD and OPENING.name in recogniser.syntax.rules:  # or two attributes would often be alike
                    contexts.pop()
                for context in contexts:
                    weights[context, blank._character_keys[column]] += trust[token, column] * damped(times)
        counts = np.array(list(weights), np.int64).reshape(-1, 2)
        return cls(corpus.vocabulary, recogniser, counts, np.array(list(weights.values()), np.float32), habits)

    def _trust(self, examples: Sequence[dict[_Step, int]]) -> dict[Hashable, float]:
        """How much each move counts in its place, and each character in its token."""
        holders = Counter[tuple[Hashable, int]]()
        for steps in examples:
            parts = [(self._parts(nodes, column), column) for nodes, column in {(s.nodes, s.column) for s in steps}]
            holders.update({(place, move) for (place, move, _), _ in parts})
            holders.update({(token, column) for (_, _, token), column in parts})
        enough = _SHARED * len(examples) if GAP.name in self._recogniser.syntax.rules else 1
        return {key: min(1, times / enough) ** 3 for key, times in holders.items()}

    def _steps_in(self, ids: np.ndarray) -> dict[_Step, int]:
        """A line counts up to its first break."""
        steps: list[_BareStep] = []
        outside = []  # the numbers of the steps before which no bracket is open
        place: _Place = self._recogniser.start, ""
        latest = END
        columns = ids.clip(max=len(self.vocabulary)).tolist()
        for symbol, column in zip(spelled(ids, self.vocabulary), columns, strict=True):
            after = self._after(place, symbol, column)
            if place and after and (symbol != END or may_end(place[0])):
                if place[0][0][1] is None and len(place[0]) == 1:
                    outside.append(len(steps))
                steps.append((_nodes(place[0]), place[1], latest, column))
            place = after
            latest = column
        if OPENING.name in self._recogniser.syntax.rules:
            steps = [step for start, end in pairwise([*outside, None]) for step in self._unless_free(steps[start:end])]
        return {_Step(*step): times for step, times in Counter(steps).items()}

    def _unless_free(self, steps: list[_BareStep]) -> list[_BareStep]:
        """No steps for a declaration that has free names or strings. They mean something, and invented ones do not."""
        tokens = set()
        for nodes, _, _, column in steps:
            tokens.add(self._parts(nodes, column)[2])
            if OPENING in tokens:
                return steps
        return [] if tokens & {WORD, Name(STRING)} else steps

    def _after(self, place: _Place, symbol: Symbol, column: int) -> _Place:
        if symbol == END:
            return self._recogniser.start, ""
        if place is None:
            return None
        threads, keyword = place
        after = self._recogniser.after(threads, symbol)
        if after is None:
            return None
        moves = self._moves_of(_nodes(threads))
        has_begun = " " if self._characters[column].isspace() else ""  # some things stand only at the very start
        return after, moves.keywords[moves.of_column[column]] or keyword or has_begun

    def _parts(self, nodes: Nodes, column: int) -> tuple[int, int, Name | None]:
        """The keys of the place and of the move, and the token of the character."""
        moves = self._moves_of(nodes)
        move = moves.of_column[column]
        return moves.place, moves.keys[move], moves.tokens[move]

    def _moves_of(self, nodes: Nodes) -> _Moves:
        if nodes not in self._moves:
            reads = [read for node in nodes for _, read in node.reads]
            moves = _Moves(
                _key(*sorted({state for node in nodes for state in node.states})), [0], [_key(END)], [None], [""]
            )
            numbers: dict[tuple[int, ...], int] = {}
            by_column: list[list[Read]] = [[] for _ in self._characters]
            for read in reads:
                for column in self._columns_in(read.characters):
                    by_column[column].append(read)
            for readers in by_column[1:]:
                targets = tuple(sorted({read.target for read in readers})) if readers else ()
                if targets not in numbers:
                    numbers[targets] = len(moves.keys)
                    moves.keys.append(_key(targets))
                    moves.tokens.append(next((read.token for read in readers if isinstance(read.token, Name)), None))
                    keywords = (read.token for read in readers if read.ends_keyword)
                    moves.keywords.append(next((own.text for own in keywords if isinstance(own, Text)), ""))
                moves.of_column.append(numbers[targets])
            self._moves[nodes] = moves
        return self._moves[nodes]

    def _columns_in(self, characters: Characters) -> list[int]:
        if characters not in self._members:
            listed = enumerate(self._characters[1:], 1)
            self._members[characters] = [column for column, character in listed if character in characters]
        return self._members[characters]

    def config(self) -> Config:
        return {"syntax": self._recogniser.syntax.config(), "habits": self._habits and self._habits.config()}

    def arrays(self) -> Arrays:
        return self._arrays

    @classmethod
    def restore(cls, vocabulary: Vocabulary, config: Config, arrays: Arrays) -> Self:
        recogniser = Recogniser(Syntax.restore(config["syntax"]))
        habits = Habits.restore(config["habits"]) if config.get("habits") else None
        return cls(vocabulary, recogniser, arrays["counts"], arrays["weights"], habits)

    def initial_state(self, batch: int) -> np.ndarray:
        return np.full(batch, None, object)

    def __call__(self, events: Events, state: np.ndarray) -> tuple[Prediction, np.ndarray]:
        size = len(self.vocabulary)
        rows = np.full((*events.ids.shape, size + 1), log(self._evenly()), np.float32)
        state = state.copy()
        for row, length in enumerate(events.mask.sum(1).tolist()):
            ids = events.ids[row, :length]
            for time, (index, symbol) in enumerate(zip(ids.tolist(), spelled(ids, self.vocabulary), strict=True)):
                if index >= size and events.novel:
                    symbol = events.novel[row].spelling(index)
                column = min(index, size)
                state[row] = self._after(state[row], symbol, column)
                if state[row]:
                    threads, keyword = state[row]
                    rows[row, time] = self._log_probs(threads, keyword, self._characters[column])
        outcomes = Outcomes(self.vocabulary, events.novel_count)
        return DensePrediction(outcomes, outcomes.spread(rows)), state

    def drawn(self, prefix: Sequence[str], length: int, temperature: float, rng: np.random.Generator) -> list[str]:
        """A sample's further characters. A whole file has too many to draw them through a `Stream`."""
        if self._habits is not None and temperature == 1 and not prefix:
            return list(self._habits.drawn(length, rng))[:length]
        unknown = len(self.vocabulary)
        columns = [END, *(self.vocabulary.ids.get(character, unknown) for character in prefix)]
        place: _Place = None
        symbols: list[Symbol] = [END, *prefix]
        for symbol, column in zip(symbols, columns, strict=True):
            place = self._after(place, symbol, column)
        column = columns[-1]
        characters: list[str] = []
        in_name = 0  # characters so far
        has_attributes = OPENING.name in self._recogniser.syntax.rules
        while place is not None and len(characters) < length:
            log_probs = self._log_probs(*place, self._characters[column])[:unknown]
            moves = self._moves_of(_nodes(place[0]))
            if has_attributes:
                log_probs = log_probs + np.where(self._unwise(moves, in_name)[:unknown], math.log(_NEXT_TO_NOTHING), 0)
            column = int((log_probs + temperature * rng.gumbel(size=unknown)).argmax())
            in_name = in_name + 1 if moves.tokens[moves.of_column[column]] == WORD else 0
            if column == END:
                break
            characters.append(self._characters[column])
            place = self._after(place, characters[-1], column)
        return characters

    def _unwise(self, moves: _Moves, in_name: int) -> np.ndarray:
        """For each column, whether it would end an invented name that is still short, or put a mark into one.

        Such a mark, as the colon of a namespace, tends to mean something that a grammar does not know.
        """
        marks = (moves.go_on_with(WORD) | moves.go_on_with(OPENING)) & self._is_mark
        return marks | ~moves.go_on_with(WORD) if 0 < in_name < _SHORTEST_ATTRIBUTE else marks

    @cached_property
    def _is_mark(self) -> np.ndarray:
        return np.array([not character.isalnum() for character in self._characters])

    def _evenly(self) -> np.ndarray:
        possible = np.ones(len(self._characters))
        possible[END] = self.vocabulary.end
        possible[-1] = not self.vocabulary.closed
        return possible / possible.sum()

    def _log_probs(self, threads: Threads, keyword: str, latest: str) -> np.ndarray:
        """[V + 1]."""
        expected = self._recogniser.expected(threads)
        key = _nodes(threads), id(expected), keyword, latest
        if key not in self._cache:
            if len(self._cache) * len(self._characters) > _CACHED_CELLS:
                self._cache.clear()
            evenly = self._evenly()
            allowed = expected.mask(self._columns) & (evenly > 0)
            chances = self._chances(self._moves_of(key[0]), allowed, keyword, latest) if allowed.any() else evenly
            self._cache[key] = log((1 - _LEAK) * chances + _LEAK * evenly).astype(np.float32)
        return self._cache[key]

    def _chances(self, moves: _Moves, allowed: np.ndarray, keyword: str, latest: str) -> np.ndarray:
        of_column = np.array(moves.of_column)
        of_moves = self._smoothed(moves.keys, _contexts(moves.place, keyword, latest), _DOUBT_OF_MOVES)
        chances = np.zeros(len(allowed))
        for move in np.unique(of_column[allowed]).tolist():
            within = self._spelling(moves.tokens[move], latest) * (allowed & (of_column == move))
            chances += of_moves[move] * within / within.sum()
        return chances / chances.sum()

    def _spelling(self, token: Name | None, latest: str) -> np.ndarray:
        name = token and token.name
        if (name, latest) not in self._spellings:
            contexts = _key(name), _key(name, latest)
            self._spellings[name, latest] = self._smoothed(self._character_keys, contexts, _DOUBT_OF_CHARACTERS)
        return self._spellings[name, latest]

    def _smoothed(self, outcomes: list[int], contexts: Sequence[int], doubts: Sequence[float]) -> np.ndarray:
        chances = np.full(len(outcomes), 1 / len(outcomes))
        for context, doubt in zip(contexts, doubts, strict=True):
            followers = self._followers.get(context, {})
            trusted = min(1, sum(followers.values()) or 1)  # what was seldom reached still shows how to go on from it
            chances = trusted * doubt * chances + [followers.get(outcome, 0) for outcome in outcomes]
            chances /= chances.sum()
        return chances


def _nodes(threads: Threads) -> Nodes:
    return (threads[0][0],) if len(threads) == 1 else tuple(thread[0] for thread in threads)
