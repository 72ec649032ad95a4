"""What the learner remembers of one turn, and what it assumes of language: that it has words, numbers and marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
#: Stands between the messages of one exchange, so that a later turn can draw on all that was heard before it.
NEXT_TURN = "\x01"


@dataclass(frozen=True)
class Tokens:
    """The words and marks of a text, and where each starts and ends."""

    items: tuple[str, ...]
    starts: tuple[int, ...]
    ends: tuple[int, ...]
    distinct: frozenset[str]


@lru_cache(maxsize=16384)
def tokenise(text: str) -> Tokens:
    found = list(_TOKEN.finditer(text))
    items = tuple(token[0] for token in found)
    starts = tuple(token.start() for token in found)
    ends = tuple(token.end() for token in found)
    return Tokens(items, starts, ends, frozenset(items))


def _shared_start(sequences: Sequence[Sequence[str]]) -> int:
    """How many items all the sequences begin with."""
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*sequences, strict=False)))


def shared_ends(sequences: Sequence[Sequence[str]]) -> tuple[int, int]:
    """How many items all the sequences begin with, and how many of the rest they all end with."""
    head = _shared_start(sequences)
    return head, _shared_start([sequence[head:][::-1] for sequence in sequences])


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Jaccard's similarity."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0


@dataclass(eq=False)
class Example:
    """One turn: what was heard, what was said, and how that went.

    `number` is its place in the learner's life. `surprise` marks the end of a long run of right answers or of like
    questions: the learner's only clues that the subject has changed. `mentions` gives for each word the last earlier
    message with it, and for "" the last message of all.
    """

    heard: str
    number: int
    mentions: dict[str, str]
    said: str = ""
    right: bool = False
    comment: str = ""
    surprise: bool = False
    #: No rule was found that fitted all the recent examples like this one.
    stumped: bool = False
    tokens: Tokens = field(init=False)

    def __post_init__(self) -> None:
        self.tokens = tokenise(self.heard)

    @property
    def turn(self) -> int:
        """How many replies came before this one in its exchange."""
        return self.heard.count(NEXT_TURN)

    @property
    def is_corrected(self) -> bool:
        return bool(self.comment) and not self.right


def since_surprise(examples: list[Example]) -> list[Example]:
    """Of examples listed newest first, those back to the latest surprise."""
    for count, example in enumerate(examples, 1):
        if example.surprise:
            return examples[:count]
    return examples
