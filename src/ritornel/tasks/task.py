"""What every generated problem provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import final

import numpy as np

START = "<s>"
END = "</s>"
BLANK = "_"


@dataclass(frozen=True)
class Example:
    """One problem. A model reads `inputs[t]` and then answers `targets[t]`; the three lists are equally long.

    A target of None asks for nothing. Every other target is trained on, and those marked in `scored` are tested.
    """

    inputs: list[str]
    targets: list[str | None]
    scored: list[bool]

    def row(self) -> dict[str, str]:
        """The example as `task sample` writes it: `text` alone, or with the `answer` where that is not the text."""
        if self.inputs[0] == START:
            return {"text": " ".join(self.inputs[1:])}
        answer = [target for target in self.targets if target is not None]
        return {"text": " ".join(symbol for symbol in self.inputs if symbol != BLANK), "answer": " ".join(answer)}


def continuation(symbols: Sequence[str], first_scored: int) -> Example:
    """Predict each next symbol and the end; `symbols[first_scored:]` and the end are scored."""
    return Example([START, *symbols], [*symbols, END], [t >= first_scored for t in range(len(symbols) + 1)])


def transduction(question: Sequence[str], answer: Sequence[str], padding: Sequence[str] = ()) -> Example:
    """Read the question, then answer over blanks with no feedback; the padding is trained on but not scored."""
    return Example(
        [*question, *[BLANK] * (len(answer) + len(padding))],
        [*[None] * len(question), *answer, *padding],
        [False] * len(question) + [True] * len(answer) + [False] * len(padding),
    )


class Task(ABC):
    """A family of problems with a size."""

    name: str
    summary: str

    @abstractmethod
    def sample(self, rng: np.random.Generator, size: int, *, held_out: bool = False) -> Example:
        """One example. With `held_out`, a task over an open vocabulary uses symbols that training never draws."""


@final
@dataclass(frozen=True)
class LengthTask(Task):
    """A problem that is learned on small sizes and tested on large ones."""

    name: str
    summary: str
    generate: Callable[..., Example]
    """Called with (rng, size), and with `held_out` too if the vocabulary is open."""
    chance: float
    """The share of scored symbols that a uniform guess among the possible answers gets right."""
    memory: str | None = "stack"
    """What `task learn` uses unless told otherwise; None leaves it to the search."""
    smallest: int = 1
    trained_up_to: int = 20
    hard: bool = False
    """Whether it needs the long recipe, with hidden recurrence."""
    open_vocabulary: bool = False
    choices: tuple[str, ...] = ()
    """If given, a scored answer is the likeliest of these, because the rest of the prediction is left to chance."""

    def sample(self, rng: np.random.Generator, size: int, *, held_out: bool = False) -> Example:
        return self.generate(rng, size, held_out) if self.open_vocabulary else self.generate(rng, size)
