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

    Args:
        inputs: The symbols read.
        targets: The answer after each, all trained on; None asks for nothing.
        scored: Which targets count in a test.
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
    """An example in which each next symbol, and then the end, is predicted.

    Args:
        symbols: The whole sequence; a string gives its characters.
        first_scored: The place of the first symbol that is scored. All later ones and the end are scored too.
    """
    return Example([START, *symbols], [*symbols, END], [t >= first_scored for t in range(len(symbols) + 1)])


def transduction(question: Sequence[str], answer: Sequence[str], padding: Sequence[str] = ()) -> Example:
    """An example in which a question is read, and then answered over blanks with no feedback.

    Args:
        question: The symbols read; a string gives its characters.
        answer: The symbols that are scored.
        padding: Further symbols, trained on but not scored, so that the blanks do not give the answer's length away.
    """
    return Example(
        [*question, *[BLANK] * (len(answer) + len(padding))],
        [*[None] * len(question), *answer, *padding],
        [False] * len(question) + [True] * len(answer) + [False] * len(padding),
    )


class Task(ABC):
    """A family of problems with a size. One of your own that is to be learned is a `LengthTask`.

    Attributes:
        name: What it is called in `TASKS` and on the command line.
        summary: Its line in `ritornel task list`.
    """

    name: str
    summary: str

    @abstractmethod
    def sample(self, rng: np.random.Generator, size: int, *, held_out: bool = False) -> Example:
        """One example.

        Args:
            rng: The source of all its randomness.
            size: Its size, in the task's own measure, such as the n of a^n b^n.
            held_out: Use symbols that training never draws, if the vocabulary is open.
        """


@final
@dataclass(frozen=True)
class LengthTask(Task):
    """A problem that is learned on small sizes and tested on large ones. `extend.register_task` adds one.

    Args:
        name: What it is called in `TASKS` and on the command line.
        summary: Its line in `ritornel task list`.
        generate: Makes an `Example` from (rng, size), or from (rng, size, held_out) if the vocabulary is open.
        chance: The share of scored symbols that a uniform guess among the possible answers gets right.
        memory: What `task learn` uses unless told otherwise; None leaves it to the search.
        smallest: The smallest size that holds a problem.
        trained_up_to: The largest size that `task learn` trains and validates on, unless told otherwise.
        hard: Whether it needs the long recipe, with hidden recurrence.
        open_vocabulary: Whether its tests have symbols that training never draws.
        choices: If given, a scored answer is the likeliest of these, because the rest is left to chance.
    """

    name: str
    summary: str
    generate: Callable[..., Example]
    chance: float
    memory: str | None = "stack"
    smallest: int = 1
    trained_up_to: int = 20
    hard: bool = False
    open_vocabulary: bool = False
    choices: tuple[str, ...] = ()

    def sample(self, rng: np.random.Generator, size: int, *, held_out: bool = False) -> Example:
        """One example from `generate`.

        Args:
            rng: The source of all its randomness.
            size: Its size, from `smallest` up.
            held_out: Use symbols that training never draws, if the vocabulary is open.
        """
        return self.generate(rng, size, held_out) if self.open_vocabulary else self.generate(rng, size)
