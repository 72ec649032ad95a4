"""The five sets of CommAI-mini (Baroni et al. 2017): a description of a language, and a string to verify or produce."""

import re
import string
from dataclasses import dataclass

from ritornel.school.lesson import Lesson, Question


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


class _Verify(Lesson):
    family = "mini"
    yes_no = True

    def describe(self) -> _Description:
        raise NotImplementedError

    def grams(self, count: int) -> list[str]:
        """N-grams of one to three letters that share no letter, so that no description contradicts itself."""
        letters = self.rng.sample(string.ascii_uppercase, 3 * count)
        return ["".join(letters[3 * place :][: self.rng.randint(1, 3)]) for place in range(count)]

    def sample(self, description: _Description, wanted: bool) -> str:
        """A string that is accepted or not, as wanted. Both kinds are made alike, so most misses are near ones."""
        while True:
            pieces = self.rng.choices([*description.grams, *description.forbidden], k=self.rng.randint(1, 6))
            if self.rng.random() < 0.5:
                stray = self.rng.choice([*"".join(description.grams), self.rng.choice(string.ascii_uppercase)])
                pieces.insert(self.rng.randint(0, len(pieces)), stray)
            if description.accepts("".join(pieces)) == wanted:
                return "".join(pieces)

    def ask(self) -> Question:
        description, wanted = self.describe(), self.rng.random() < 0.5
        text = self.sample(description, wanted)
        return Question(f"description: {description}; verify: {text}.", "true." if wanted else "false.")


class MiniRepeat(_Verify):
    """Set 1: is the string one n-gram, repeated? (Also the Challenge's mini-task 0.)"""

    requires = ("same-or-different",)

    def describe(self) -> _Description:
        return _Description(self.grams(1))


class MiniOr(_Verify):
    """Set 2: is the string made of the listed n-grams?"""

    requires = ("mini-repeat",)
    facts = 1

    def describe(self) -> _Description:
        return _Description(self.grams(self.rng.randint(2, 3)))

    def ask(self) -> Question:
        if self.rng.random() < 0.2:
            return Question(f"description: anything; verify: {''.join(self.grams(3))}.", "true.", "anything")
        return super().ask()


class MiniAnd(_Verify):
    """Set 3: has the string every n-gram, and nothing else unless `anything` is allowed?"""

    requires = ("mini-or",)

    def describe(self) -> _Description:
        return _Description(self.grams(self.rng.randint(2, 3)), "and", anything=self.rng.random() < 0.5)


class MiniNot(_Verify):
    """Set 4: has the string every n-gram that is wanted, and none that is not?"""

    requires = ("mini-and",)

    def describe(self) -> _Description:
        grams = self.grams(self.rng.randint(2, 3))
        wanted = self.rng.randint(1, len(grams) - 1)
        return _Description(grams[:wanted], "and", anything=True, forbidden=tuple(grams[wanted:]))


class MiniProduce(_Verify):
    """Set 5: produce a string that fits a description from any of the other sets."""

    requires = ("mini-not",)
    yes_no = False

    def prepare(self) -> None:
        self.sets = [kind(self.rng, self.library, self.seed) for kind in (MiniRepeat, MiniOr, MiniAnd, MiniNot)]

    def ask(self) -> Question:
        description = self.rng.choice(self.sets).describe()
        return Question(
            f"description: {description}; produce.",
            self.sample(description, True) + ".",
            accepts=lambda reply: reply.endswith(".") and description.accepts(reply[:-1]),
        )
