"""What a lesson is: a source of questions, and the words that follow a right or a wrong answer."""

import random
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from ritornel.school.library import Library
from ritornel.school.world import World

T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    """One thing to ask.

    `answer` is shown after a mistake, and the reply must equal it (spaces at either end aside) unless `accepts` judges
    instead. Commands to the `world` and queries to the library are carried out, and are not part of the reply.
    `steps` are the turns of commands that lead to the answer: a mistake shows the first one not taken instead.
    `fact` names the secret that this question reveals, if it reveals one.
    """

    prompt: str
    answer: str
    fact: Hashable = None
    accepts: Callable[[str], bool] | None = None
    world: World | None = None
    steps: tuple[str, ...] = ()


class Lesson:
    """Subclass this and write `ask`. Draw everything from `self.rng`, so that a seed fixes the lesson."""

    #: By default the class's name in lower case with hyphens.
    name: ClassVar[str]
    family: ClassVar[str] = "custom"
    #: The lessons to pass first, under the curriculum by prerequisites.
    requires: ClassVar[tuple[str, ...]] = ()
    #: Where there are only two answers, a pass takes twenty in a row instead of ten.
    yes_no: ClassVar[bool] = False
    #: A question that was asked before is drawn again. Turn this off if `ask` relies on what it asked earlier.
    fresh: ClassVar[bool] = True
    #: How many different `Question.fact`s must have been shown before the learner has all that it needs.
    facts: int = 0
    #: Where no answer is ever shown: the most questions that finding the secret by elimination could take.
    trials: int = 0

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    def __init__(self, rng: random.Random, library: Library, seed: int) -> None:
        self.rng = rng
        #: The course's seed, for secrets that several lessons share.
        self.seed = seed
        self.library = library
        self.__deck: list[int] = []
        self.prepare()

    def prepare(self) -> None:
        """Draw the lesson's secrets. Called once, so a second pass meets the same ones."""

    def ask(self) -> Question:
        """A new question."""
        raise NotImplementedError

    def correct(self, answer: str, reply: str) -> str:
        """What the teacher says after the wrong `reply`."""
        return f"No: {answer}" if answer else "Hush."

    def praise(self, answer: str) -> str:
        """What the teacher says after a right reply."""
        return "Good."

    def word(self) -> str:
        """An invented word of three to six letters."""
        letters = ("bdfghjklmnprstvwz", "aeiou")
        return "".join(self.rng.choice(letters[place % 2]) for place in range(self.rng.randint(3, 6)))

    def deal(self, items: Sequence[T]) -> T:
        """One of `items`, in a shuffled order that gives each once before any comes again. A lesson has one deck."""
        if not self.__deck:
            self.__deck = self.rng.sample(range(len(items)), len(items))
        return items[self.__deck.pop()]


def teaches(
    family: str, *, requires: Sequence[str] = (), yes_no: bool = False, facts: int = 0
) -> Callable[[Callable[[Lesson], Question]], type[Lesson]]:
    """Make a function the `ask` of a lesson with its name and docstring: short for a class with no other method."""

    def define(ask: Callable[[Lesson], Question]) -> type[Lesson]:
        identity = {"name": ask.__name__.replace("_", "-"), "__doc__": ask.__doc__, "__module__": ask.__module__}
        settings = {"family": family, "requires": tuple(requires), "yes_no": yes_no, "facts": facts}
        return type(ask.__name__, (Lesson,), {"ask": ask, **identity, **settings})

    return define
