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

    Args:
        prompt: What the teacher says.
        answer: What a correction shows. Unless `accepts` judges, the reply must equal it, spaces at either end aside.
        fact: Any hashable name for the secret that this question reveals, if it reveals one.
        accepts: Judges the reply, where there are several right ones or the state of the world decides.
        world: Carries out the learner's commands. Like queries to the library, they are not part of the reply.
        steps: The turns of commands that lead to the answer. A correction shows the first one not taken instead.
    """

    prompt: str
    answer: str
    fact: Hashable = None
    accepts: Callable[[str], bool] | None = None
    world: World | None = None
    steps: tuple[str, ...] = ()


class Lesson:
    """Subclass this and write `ask`. Draw everything from `self.rng`, so that a seed fixes the lesson.

    Args:
        rng: The lesson's own random numbers. The teacher gives all three arguments, and they are kept as attributes.
        library: The documents that the learner can query; `find(words)` gives the first sentence with those words.
        seed: The course's seed, for secrets that several lessons share.

    Attributes:
        name: By default the class's name in lower case with hyphens.
        family: The group under which the lesson is counted.
        requires: The lessons to pass first, under the curriculum by prerequisites.
        yes_no: Where there are only two answers, a pass takes twenty in a row instead of ten.
        fresh: A question that was asked before is drawn again. Turn this off if `ask` relies on what it asked earlier.
        facts: How many different `Question.fact`s must have been shown before the learner has all that it needs.
        trials: Where no answer is ever shown: the most questions that finding the secret by elimination could take.
    """

    name: ClassVar[str]
    family: ClassVar[str] = "custom"
    requires: ClassVar[tuple[str, ...]] = ()
    yes_no: ClassVar[bool] = False
    fresh: ClassVar[bool] = True
    facts: int = 0
    trials: int = 0

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    def __init__(self, rng: random.Random, library: Library, seed: int) -> None:
        self.rng = rng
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
        """What the teacher says after a mistake.

        Args:
            answer: The right answer, or the first of the question's `steps` that was not taken.
            reply: What the learner said.
        """
        return f"No: {answer}" if answer else "Hush."

    def praise(self, answer: str) -> str:
        """What the teacher says after a right reply.

        Args:
            answer: The question's answer.
        """
        return "Good."

    def word(self) -> str:
        """An invented word of three to six letters."""
        letters = ("bdfghjklmnprstvwz", "aeiou")
        return "".join(self.rng.choice(letters[place % 2]) for place in range(self.rng.randint(3, 6)))

    def deal(self, items: Sequence[T]) -> T:
        """The next item in a shuffled order that gives each once before any comes again.

        Args:
            items: What to choose from. A lesson has one deck, so give equally many on every call.
        """
        if not self.__deck:
            self.__deck = self.rng.sample(range(len(items)), len(items))
        return items[self.__deck.pop()]


def teaches(
    family: str,
    *,
    requires: Sequence[str] = (),
    yes_no: bool = False,
    facts: int = 0,
    correct: Callable[[Lesson, str, str], str] | None = None,
    base: type[Lesson] = Lesson,
) -> Callable[[Callable[..., Question]], type[Lesson]]:
    """Make a function the `ask` of a subclass of `base`, which gets its name and docstring."""

    def define(ask: Callable[..., Question]) -> type[Lesson]:
        identity = {"name": ask.__name__.replace("_", "-"), "__doc__": ask.__doc__, "__module__": ask.__module__}
        settings = {"family": family, "requires": tuple(requires), "yes_no": yes_no, "facts": facts}
        return type(ask.__name__, (base,), {"ask": ask, "correct": correct or base.correct, **identity, **settings})

    return define
