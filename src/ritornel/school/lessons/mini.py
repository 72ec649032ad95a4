"""The five sets of CommAI-mini (Baroni et al. 2017): a description of a language, and a string to verify or produce."""

import random
import re
import string
from dataclasses import dataclass

from ritornel.school.lesson import Lesson, Question, teaches


@dataclass(frozen=True)
class _Description:
    grams: list[str]
    joiner: str = "or"
    anything: bool = False
    forbidden: tuple[str, ...] = ()

    def __str__(self) -> str:
        terms = [*self.grams, *(f"not {gram}" for gram in self.forbidden), *["anything"] * self.anything]
        return f" {self.joiner} ".join(terms)

    def accepts(self, text: str) -> bool:
        if not re.fullmatch("[A-Z]+" if self.anything else f"(?:{'|'.join(self.grams)})+", text):
            return False
        needed = self.grams if self.joiner == "and" else []
        return all(gram in text for gram in needed) and not any(gram in text for gram in self.forbidden)

    def sample(self, rng: random.Random, wanted: bool) -> str:
        """A string that is accepted or not, as wanted. Both kinds are made alike, so most misses are near ones."""
        while True:
            pieces = rng.choices([*self.grams, *self.forbidden], k=rng.randint(1, 6))
            if rng.random() < 0.5:
                stray = rng.choice([*"".join(self.grams), rng.choice(string.ascii_uppercase)])
                pieces.insert(rng.randint(0, len(pieces)), stray)
            if self.accepts("".join(pieces)) == wanted:
                return "".join(pieces)


def _grams(rng: random.Random, count: int) -> list[str]:
    """N-grams of one to three letters that share no letter, so that no description contradicts itself."""
    letters = rng.sample(string.ascii_uppercase, 3 * count)
    return ["".join(letters[3 * place :][: rng.randint(1, 3)]) for place in range(count)]


def _describe(rng: random.Random, kind: str) -> _Description:
    grams = _grams(rng, 1 if kind == "repeat" else rng.randint(2, 3))
    if kind == "and":
        return _Description(grams, "and", anything=rng.random() < 0.5)
    if kind == "not":
        wanted = rng.randint(1, len(grams) - 1)
        return _Description(grams[:wanted], "and", anything=True, forbidden=tuple(grams[wanted:]))
    return _Description(grams)


def _verify(rng: random.Random, kind: str) -> Question:
    description, wanted = _describe(rng, kind), rng.random() < 0.5
    text = description.sample(rng, wanted)
    return Question(f"description: {description}; verify: {text}.", "true." if wanted else "false.")


@teaches("mini", requires=["same-or-different"], yes_no=True)
def mini_repeat(lesson: Lesson) -> Question:
    """Set 1: is the string one n-gram, repeated? (Also the Challenge's mini-task 0.)"""
    return _verify(lesson.rng, "repeat")


@teaches("mini", requires=["mini-repeat"], yes_no=True, facts=1)
def mini_or(lesson: Lesson) -> Question:
    """Set 2: is the string made of the listed n-grams?"""
    if lesson.rng.random() < 0.2:
        return Question(f"description: anything; verify: {''.join(_grams(lesson.rng, 3))}.", "true.", fact="anything")
    return _verify(lesson.rng, "or")


@teaches("mini", requires=["mini-or"], yes_no=True)
def mini_and(lesson: Lesson) -> Question:
    """Set 3: has the string every n-gram, and nothing else unless `anything` is allowed?"""
    return _verify(lesson.rng, "and")


@teaches("mini", requires=["mini-and"], yes_no=True)
def mini_not(lesson: Lesson) -> Question:
    """Set 4: has the string every n-gram that is wanted, and none that is not?"""
    return _verify(lesson.rng, "not")


@teaches("mini", requires=["mini-not"])
def mini_produce(lesson: Lesson) -> Question:
    """Set 5: produce a string that fits a description from any of the other sets."""
    description = _describe(lesson.rng, lesson.rng.choice(("repeat", "or", "and", "not")))
    return Question(
        f"description: {description}; produce.",
        description.sample(lesson.rng, True) + ".",
        accepts=lambda reply: reply.endswith(".") and description.accepts(reply[:-1]),
    )
