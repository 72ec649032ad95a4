"""Identity patterns such as ABA, after Marcus et al. (1999) and the RBP paper.

In a pattern, each capital stands for any symbol, different capitals for different ones, and a small letter for
itself: `d e d` is an ABA and `a k k` an aBB. One pattern is a prediction task. Several, as in ABA/ABB, are the
classes of a classification task, and the class `other` is every pattern that is not named.
"""

import functools
import itertools
import math
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, final

import numpy as np

from ritornel.errors import InputError
from ritornel.tasks.task import END, START, Example, Task

OTHER = "other"
FOLDS = 4
_LISTED_UP_TO = 4  # longer patterns have too many alternatives to give each an equal share of `other`

Shape = tuple[int | str, ...]
"""A pattern with its capitals numbered in order of appearance, so that BAB and ABA are the same."""


class Part(NamedTuple):
    ids: np.ndarray  # [sequences, length], places in the task's `symbols`
    labels: np.ndarray  # [sequences], places in its `classes`


class Split(NamedTuple):
    train: Part
    valid: Part
    test: Part


@dataclass(frozen=True)
class _LabelledExample(Example):
    def row(self) -> dict[str, str]:
        return {"text": " ".join(self.inputs), "label": str(self.targets[-1])}


@final
@dataclass(frozen=True)
class PatternTask(Task):
    name: str
    summary: str
    classes: tuple[str, ...]
    vocabulary: int = 12
    split: Literal["vocabulary", "sequence"] = "vocabulary"
    held_out_share: float = 0.5
    """Of the symbols that no pattern names, in a split by vocabulary."""
    examples: int = 1000
    """The most training sequences a class gets; no sequence is drawn twice, so a small vocabulary gives fewer."""

    def __post_init__(self) -> None:
        if len(set(map(len, self._shapes))) > 1:
            raise InputError(f"the patterns of {self.name} must be equally long")
        if len(set(self._shapes)) < len(self._shapes) or self.classes.count(OTHER) > 1:
            raise InputError(f"{self.name} names the same pattern twice")
        if self.is_prediction and not any(self.determined):
            raise InputError(f"no symbol of {self.name} follows from the earlier ones; try {self.name}/{OTHER}")

    @property
    def is_prediction(self) -> bool:
        return len(self.classes) == 1

    @property
    def determined(self) -> list[bool]:
        """For a prediction task, the positions whose symbol the pattern and the earlier symbols fix."""
        return [slot.islower() or slot in self.classes[0][:i] for i, slot in enumerate(self.classes[0])]

    @functools.cached_property
    def symbols(self) -> list[str]:
        """Those that the patterns name come first."""
        names = itertools.chain(string.ascii_lowercase, (f"s{i}" for i in itertools.count(26)))
        free = (name for name in names if name not in self._concrete)
        return [*self._concrete, *itertools.islice(free, max(0, self.vocabulary - len(self._concrete)))]

    def sample(self, rng: np.random.Generator, size: int, *, held_out: bool = False) -> Example:  # noqa: ARG002
        part = self._fixed_split.test if held_out else self._fixed_split.train
        index = rng.integers(len(part.ids))
        symbols = [self.symbols[i] for i in part.ids[index]]
        if self.is_prediction:
            return Example([START, *symbols], [*symbols, END], [*self.determined, False])
        targets = [*[None] * (len(symbols) - 1), self.classes[part.labels[index]]]
        return _LabelledExample(symbols, targets, [target is not None for target in targets])

    def divide(self, seed: int, fold: int = 0) -> Split:
        """Training, validation and test sequences, in equal classes. The folds of a seed rotate one shuffle."""
        rng = np.random.default_rng(seed)
        free = rng.permutation(np.arange(len(self._concrete), len(self.symbols)))
        if self.split == "sequence":
            quarters = [self._quarters(sequences, rng) for sequences in self._draw(free, 2 * self.examples, rng)]
            first, second, valid, test = ([own[(fold + i) % FOLDS] for own in quarters] for i in range(FOLDS))
            train = [a + b for a, b in zip(first, second, strict=True)]
        else:
            free = np.roll(free, fold * len(free) // FOLDS)
            cut = round(len(free) * self.held_out_share)
            train = self._draw(free[cut:], self.examples, rng)
            held_out = self._draw(free[:cut], PatternTask.examples, rng)
            valid, test = ([_shuffled(own, [seed, fold])[i::2] for own in held_out] for i in range(2))
        if min(len(own) for part in (train, valid, test) for own in part) == 0:
            raise InputError(f"a vocabulary of {self.vocabulary} is too small to give {self.name} sequences to test on")
        return Split(*map(_balanced, (train, valid, test)))

    @functools.cached_property
    def _fixed_split(self) -> Split:
        return self.divide(seed=0)

    @functools.cached_property
    def _shapes(self) -> list[Shape]:
        return [_shape(pattern) for pattern in self.classes if pattern != OTHER]

    @functools.cached_property
    def _concrete(self) -> list[str]:
        return sorted({slot for shape in self._shapes for slot in shape if isinstance(slot, str)})

    def _draw(self, pool: np.ndarray, most: int, rng: np.random.Generator) -> list[list[tuple[int, ...]]]:
        """Equally many different sequences for each class, with the capitals taken from `pool`."""

        def possible(shape: Shape) -> int:
            return math.perm(len(pool), _capitals(shape))

        counts = list(map(possible, self._shapes))
        if OTHER in self.classes:
            counts.append(sum(map(possible, self._others)))
        drawn = []
        for name in self.classes:
            shapes = self._others_in_turn(rng) if name == OTHER else itertools.repeat(_shape(name))
            sequences: dict[tuple[int, ...], None] = {}
            used: Counter[Shape] = Counter()
            while len(sequences) < min(most, *counts):
                shape = next(shapes)
                wanted = len(sequences) + (used[shape] < possible(shape))
                used[shape] += 1
                while len(sequences) < wanted:
                    chosen = rng.choice(pool, _capitals(shape), replace=False).tolist()
                    sequences[tuple(chosen[s] if isinstance(s, int) else self._concrete.index(s) for s in shape)] = None
            drawn.append(list(sequences))
        return drawn

    @functools.cached_property
    def _others(self) -> list[Shape]:
        """All the other patterns if they are few; else those that differ from a named one at a single position."""
        length = len(self._shapes[0])
        slots: list[int | str] = [*self._concrete, *range(length)]
        if length <= _LISTED_UP_TO:
            found = map(_shape, itertools.product(slots, repeat=length))
        else:
            changes = itertools.product(self._shapes, range(length), slots)
            found = map(_shape, ((*shape[:i], slot, *shape[i + 1 :]) for shape, i, slot in changes))
        return [shape for shape in dict.fromkeys(found) if shape not in self._shapes and _capitals(shape)]

    def _others_in_turn(self, rng: np.random.Generator) -> Iterator[Shape]:
        """Long patterns alternate near misses with random ones, which alone would be too easy to tell apart."""
        length = len(self._shapes[0])
        slots: list[int | str] = [*self._concrete, *range(length)]
        for listed in itertools.cycle(_shuffled(self._others, rng)):
            yield listed
            if length > _LISTED_UP_TO:
                shape = _shape([slots[i] for i in rng.integers(len(slots), size=length)])
                if shape not in self._shapes and _capitals(shape):
                    yield shape

    def _quarters(self, sequences: list[tuple[int, ...]], rng: np.random.Generator) -> list[list[tuple[int, ...]]]:
        """`d e d` and `e d e` go to opposite quarters, so when one is held out the other is trained on."""
        quarters: list[list[tuple[int, ...]]] = [[] for _ in range(FOLDS)]
        waiting = set(sequences)
        for sequence in _shuffled(sequences, rng):
            free = [i for i in dict.fromkeys(sequence) if i >= len(self._concrete)][:2]
            swap = dict(zip(free, reversed(free), strict=True))
            smallest = min(range(FOLDS), key=lambda quarter: len(quarters[quarter]))
            for offset, member in ((0, sequence), (2, tuple(swap.get(i, i) for i in sequence))):
                if member in waiting:
                    waiting.remove(member)
                    quarters[(smallest + offset) % FOLDS].append(member)
        return quarters


def _shape(slots: Sequence[int | str]) -> Shape:
    numbers: dict[int | str, int] = {}
    return tuple(s if isinstance(s, str) and s.islower() else numbers.setdefault(s, len(numbers)) for s in slots)


def _capitals(shape: Shape) -> int:
    return len({slot for slot in shape if isinstance(slot, int)})


def _shuffled(items: list, seed: np.random.Generator | list[int]) -> list:
    return [items[i] for i in np.random.default_rng(seed).permutation(len(items))]


def _balanced(classes: list[list[tuple[int, ...]]]) -> Part:
    count = min(map(len, classes))
    return Part(np.array([ids for own in classes for ids in own[:count]]), np.repeat(range(len(classes)), count))


def typed_pattern_task(name: str) -> PatternTask | None:
    """The task for a name such as ABCA, aBB, ABA/ABB or ABBA/other; None if the name is no pattern."""
    classes = tuple(re.split("[/,]", name))
    patterns = [pattern for pattern in classes if pattern != OTHER]
    if not patterns or not all(re.fullmatch("[A-Za-z]{2,}", pattern) and not pattern.islower() for pattern in patterns):
        return None
    summary = f"predict the symbols that {name} determines" if len(classes) == 1 else f"tell {' from '.join(classes)}"
    named = {letter for pattern in patterns for letter in pattern if letter.islower()}
    return PatternTask(name, summary, classes, vocabulary=4 * max(3, len(patterns[0])) + len(named))


PATTERN_TASKS = (
    PatternTask("1a", "tell ABA from the other triples, on new symbols", ("ABA", OTHER)),
    PatternTask("1b", "tell ABB from the other triples, on new symbols", ("ABB", OTHER)),
    PatternTask("2", "tell ABA from ABB, on new symbols", ("ABA", "ABB")),
    PatternTask("3", "tell ABC from the other triples, on new symbols", ("ABC", OTHER)),
    PatternTask(
        "ABA-BAB", "tell ABA from the other triples; same symbols, new triples", ("ABA", OTHER), 12, "sequence"
    ),
    PatternTask("ABA", "predict the third symbol of ABA, on new symbols", ("ABA",)),
    PatternTask("ABB", "predict the third symbol of ABB, on new symbols", ("ABB",)),
    PatternTask(
        "mixed",
        "four classes: ABA or ABB, starting with a or b",
        ("aBa", "aBB", "bBb", "bBB"),
        18,
        "vocabulary",
        6 / 16,
    ),
)
