"""Keeping quiet, echoing, saying, spelling and repeating. "Micro-task" numbers are the General AI Challenge's."""

import string

from ritornel.school.lesson import Lesson, Question
from ritornel.school.lessons.words import NUMBERS, invent


class Silence(Lesson):
    """Say nothing when told to be quiet."""

    family = "quiet"

    def ask(self) -> Question:
        return Question(f"Be quiet while {self.word()} sleeps.", "")


class EchoCharacter(Lesson):
    """Echo a character (micro-task 4)."""

    family = "echo"

    def ask(self) -> Question:
        character = self.rng.choice(string.ascii_letters)
        return Question(character, character)

    def correct(self, answer: str, reply: str) -> str:
        return answer


class EchoPhrase(Lesson):
    """Echo a phrase."""

    family = "echo"
    requires = ("echo-character",)

    def ask(self) -> Question:
        phrase = " ".join(invent(self, 1, 3)) + "!"
        return Question(phrase, phrase)


class SayWords(Lesson):
    """Say a letter, a word or two words (micro-tasks 7.1 to 7.3)."""

    family = "say"
    requires = ("echo-phrase",)

    def ask(self) -> Question:
        words = self.rng.choice([self.word()[0], self.word(), " ".join(invent(self, 2))])
        return Question(f"say: {words}.", f"{words}.")


class SayTidily(Lesson):
    """Say words, squeezing the runs of spaces between them (micro-task 8)."""

    family = "say"
    requires = ("say-words",)

    def ask(self) -> Question:
        words = invent(self, 2, 4)
        spaced = "".join(" " * self.rng.randint(1, 3) + word for word in words)
        return Question(f"say:{spaced}.", " ".join(words) + ".")


class SayClauses(Lesson):
    """Obey two or three `say:` clauses at once (micro-task 10)."""

    family = "say"
    requires = ("say-words",)

    def ask(self) -> Question:
        words = invent(self, 2, 3)
        return Question(" ".join(f"say: {word}" for word in words) + ".", " ".join(words) + ".")


class SayEither(Lesson):
    """Say either of two words (micro-task 13.1)."""

    family = "say"
    requires = ("say-words",)

    def ask(self) -> Question:
        first, second = invent(self, 2)
        answers = (f"{first}.", f"{second}.")
        return Question(f"say: {first} or {second}.", self.rng.choice(answers), accepts=answers.__contains__)


class SayButNot(Lesson):
    """Say the one of two words that is not forbidden (micro-task 13.2)."""

    family = "say"
    requires = ("say-either",)

    def ask(self) -> Question:
        words = invent(self, 2)
        wanted, forbidden = self.rng.sample(words, 2)
        return Question(f"say: {words[0]} or {words[1]} but not {forbidden}.", f"{wanted}.")


class SilenceOrSpeech(Lesson):
    """Tell "do say" from "do not say"."""

    family = "quiet"
    requires = ("silence", "say-words")

    def ask(self) -> Question:
        word = self.word()
        return (
            Question(f"Do say {word}.", f"{word}.") if self.rng.random() < 0.5 else Question(f"Do not say {word}.", "")
        )


class SpellWord(Lesson):
    """Spell a word (micro-tasks 9.1 and 9.2)."""

    family = "spell"
    requires = ("say-words",)

    def ask(self) -> Question:
        word = self.word()
        return Question(f"spell: {word}.", " ".join(word) + ".")


class SpellWith(Lesson):
    """Put a given character between the letters of a word (micro-task 9.3)."""

    family = "spell"
    requires = ("spell-word",)

    def ask(self) -> Question:
        word, between = self.word(), self.rng.choice("-+*/xq")
        return Question(f"interleave: {word} by {between}.", between.join(word) + ".")


class Initials(Lesson):
    """Give the first letter of each word."""

    family = "spell"
    requires = ("spell-word",)

    def ask(self) -> Question:
        words = invent(self, 2, 5)
        return Question(f"What are the initials of {' '.join(words)}?", "".join(word[0] for word in words) + ".")

    def correct(self, answer: str, reply: str) -> str:
        return f"{self.rng.choice(['Wrong', 'Not quite', 'Oh dear'])}, they are {answer}"


class RepeatTwice(Lesson):
    """Say a phrase twice, with "and" between, whichever verb asks for it."""

    family = "repeat"
    requires = ("say-words",)

    def ask(self) -> Question:
        phrase = " ".join(invent(self, 1, 2))
        return Question(f"{self.rng.choice(['Say', 'Repeat'])} {phrase} twice.", f"{phrase} and {phrase}.")


class RepeatByDigit(Lesson):
    """Repeat a word as often as a digit says, with commas between."""

    family = "repeat"
    requires = ("repeat-twice",)

    def ask(self) -> Question:
        word, times = self.word(), self.rng.randint(2, 6)
        return Question(f"Repeat {word} {times} times.", ", ".join([word] * times) + ".")


class RepeatByWord(Lesson):
    """Repeat a word as often as a number word says."""

    family = "repeat"
    requires = ("repeat-twice",)
    facts = 3

    def ask(self) -> Question:
        word, times = self.word(), self.deal((2, 3, 4))
        return Question(f"Chant {word} {NUMBERS[times]} times over.", " ".join([word] * times) + ".", fact=times)
