"""Reversing, joining and comparing. "Micro-task" numbers are the General AI Challenge's."""

from collections.abc import Callable
from typing import ClassVar

from ritornel.school.lesson import Lesson, Question
from ritornel.school.lessons.words import invent, verdict


def _weave(first: str, second: str) -> str:
    return "".join(a + b for a, b in zip(first, second, strict=True))


class ReverseLetters(Lesson):
    """Say a word backwards."""

    family = "reverse"
    requires = ("spell-word",)

    def ask(self) -> Question:
        word = self.word()
        return Question(f"What is {word} backwards?", f"{word[::-1]}.")

    def correct(self, answer: str, reply: str) -> str:
        return f'You said "{reply}", but it is "{answer}".'


class ReverseWords(Lesson):
    """Say words in the opposite order (micro-task 11)."""

    family = "reverse"
    requires = ("say-words",)

    def ask(self) -> Question:
        words = invent(self, 2, 5)
        return Question(f"reverse: {' '.join(words)}.", " ".join(reversed(words)) + ".")


class Concatenate(Lesson):
    """Join two words into one (micro-task 11)."""

    family = "join"
    requires = ("say-words",)

    def ask(self) -> Question:
        first, second = invent(self, 2)
        return Question(f"concatenate: {first} {second}.", f"{first}{second}.")


class Weave(Lesson):
    """Take letters from two words in turn (micro-task 11)."""

    family = "join"
    requires = ("concatenate",)

    def ask(self) -> Question:
        first, second = invent(self, 2)
        first, second = first[: len(second)], second[: len(first)]
        return Question(f"weave: {first} {second}.", _weave(first, second) + ".")


class Union(Lesson):
    """Add a word to a list unless it is there (micro-task 12)."""

    family = "join"
    requires = ("concatenate",)

    def ask(self) -> Question:
        words = invent(self, 2, 4)
        extra = self.rng.choice([self.word(), self.rng.choice(words)])
        return Question(f"union: {' '.join(words)} with {extra}.", " ".join(dict.fromkeys([*words, extra])) + ".")


class Exclude(Lesson):
    """Leave a word out of a list (micro-task 12)."""

    family = "join"
    requires = ("union",)

    def ask(self) -> Question:
        words = invent(self, 3, 5)
        unwanted = self.rng.choice(words)
        kept = " ".join(word for word in words if word != unwanted)
        return Question(f"exclude: {unwanted} from {' '.join(words)}.", f"{kept}.")


class SameOrDifferent(Lesson):
    """Say whether two new words are the same."""

    family = "identity"
    requires = ("say-words",)
    yes_no = True

    def ask(self) -> Question:
        first, other = invent(self, 2)
        second = self.rng.choice([first, other])
        return Question(f"Is {first} the same as {second}?", verdict(first == second))


class NameThePattern(Lesson):
    """Say which of ABA, ABB, AAB and ABC three new words follow."""

    family = "identity"
    requires = ("same-or-different",)
    facts = 4

    def ask(self) -> Question:
        pattern = self.deal(("ABA", "ABB", "AAB", "ABC"))
        words = dict(zip("ABC", invent(self, 3), strict=True))
        return Question(f"Which pattern is {' '.join(words[role] for role in pattern)}?", f"{pattern}.", fact=pattern)


class OddOneOut(Lesson):
    """Find the word that differs from the rest."""

    family = "identity"
    requires = ("same-or-different",)

    def ask(self) -> Question:
        odd, usual = invent(self, 2)
        words = [odd] + [usual] * self.rng.randint(2, 4)
        self.rng.shuffle(words)
        return Question(f"Odd one out: {', '.join(words)}?", f"{odd}.")


_OPERATIONS: dict[str, Callable[[str, str], str]] = {
    "say": lambda first, second: f"{first} {second}",
    "reverse": lambda first, second: f"{second} {first}",
    "concatenate": lambda first, second: first + second,
}


class MixedCommands(Lesson):
    """Commands from earlier lessons, in any order (micro-task 16)."""

    family = "compose"
    requires: ClassVar[tuple[str, ...]] = ("reverse-words", "concatenate")
    facts = 3

    def prepare(self) -> None:
        self.commands = dict(_OPERATIONS)

    def ask(self) -> Question:
        command, (first, second) = self.deal(list(self.commands)), invent(self, 2)
        return Question(f"{command}: {first} {second}.", self.commands[command](first, second) + ".", fact=command)


class Synonyms(MixedCommands):
    """The same commands under two new names each (micro-task 19)."""

    requires = ("mixed-commands",)
    facts = 6

    def prepare(self) -> None:
        self.commands = dict(zip(invent(self, 6), [*_OPERATIONS.values()] * 2, strict=True))


class DefinedSynonyms(Lesson):
    """A command's new name is defined inside the question (micro-task 20)."""

    family = "compose"
    requires = ("mixed-commands",)
    facts = 3

    def ask(self) -> Question:
        command, (name, first, second) = self.deal(list(_OPERATIONS)), invent(self, 3)
        answer = _OPERATIONS[command](first, second)
        return Question(f"{name} means {command}; {name}: {first} {second}.", f"{answer}.", fact=command)


class ReverseEach(Lesson):
    """Say each word of a phrase backwards."""

    family = "compose"
    requires = ("reverse-letters",)

    def ask(self) -> Question:
        words = invent(self, 2, 4)
        return Question(f"Mirror each of {' '.join(words)}.", " ".join(word[::-1] for word in words) + ".")


class InitialsOfMirrors(Lesson):
    """Say each word backwards, take the initials, and spell them: three earlier rules in one."""

    family = "compose"
    requires = ("reverse-each", "initials", "spell-word")

    def ask(self) -> Question:
        words = invent(self, 2, 4)
        return Question(f"Spell the mirrored initials of {' '.join(words)}.", " ".join(w[-1] for w in words) + ".")


class TwoCommands(Lesson):
    """Carry out two commands that the question itself chains, out of 25 pairs."""

    family = "compose"
    requires = ("mixed-commands", "reverse-letters")
    facts = 5

    def prepare(self) -> None:
        self.commands: dict[str, Callable[[str], str]] = {
            "mirror": lambda word: word[::-1],
            "double": lambda word: word * 2,
            "rotate": lambda word: word[1:] + word[0],
            "behead": lambda word: word[1:],
            "curtail": lambda word: word[:-1],
        }

    def ask(self) -> Question:
        first, second, word = self.deal(list(self.commands)), self.rng.choice(list(self.commands)), self.word()
        answer = self.commands[second](self.commands[first](word))
        return Question(f"Take {word}, {first} it, then {second} it.", f"{answer}.", fact=first)
