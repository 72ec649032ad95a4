"""Secrets that are drawn afresh for each seed. "Micro-task" numbers are the General AI Challenge's."""

import string
from collections.abc import Sequence
from itertools import pairwise

from ritornel.school.lesson import Lesson, Question
from ritornel.school.lessons.words import NUMBERS, invent

_ECHOED = {",": ",", ";": ";"}


class _Table(Lesson):
    """A table of secrets, by default of digits. In the forms, {} stands for the key or the value."""

    family = "mapping"
    facts = 10
    key_digits, value_digits, noise_digits = (1, 1), (1, 1), (0, 0)  # the fewest and the most
    prompt_form, answer_form, comment_form = "{}.", "{}.", "{};"

    def digits(self, lengths: tuple[int, int]) -> str:
        return "".join(self.rng.choices(string.digits, k=self.rng.randint(*lengths)))

    def permutation(self, keys: Sequence[str]) -> dict[str, str]:
        return dict(zip(keys, self.rng.sample(keys, len(keys)), strict=True))

    def prepare(self) -> None:
        self.table: dict[str, str] = {}
        while len(self.table) < self.facts:
            self.table[self.digits(self.key_digits)] = self.digits(self.value_digits)

    def ask(self) -> Question:
        key = self.deal(list(self.table))
        return Question(self.prompt_form.format(key), self.answer_form.format(self.table[key]), fact=key)

    def correct(self, answer: str, reply: str) -> str:
        return self.digits(self.noise_digits) + self.comment_form.format(answer)

    def praise(self, answer: str) -> str:
        return self.correct(answer, answer)


class _RewardOnly(_Table):
    family = "reward-only"
    facts = 0
    prompt_form = answer_form = "{}"

    def correct(self, answer: str, reply: str) -> str:
        return ""


class SecretCharacter(_RewardOnly):
    """One of the ten characters that the teacher says is always right; nothing is shown (micro-task 1)."""

    trials = 10

    def prepare(self) -> None:
        characters = self.rng.sample(string.ascii_letters, 10)
        self.table = dict.fromkeys(characters, characters[0])


class SecretLetter(_RewardOnly):
    """Four letters all map to one of them, and punctuation is echoed; nothing is shown (micro-task 2)."""

    trials = 8

    def prepare(self) -> None:
        letters = self.rng.sample(string.ascii_lowercase, 4)
        self.table = dict.fromkeys(letters, letters[0]) | _ECHOED


class SecretPermutation(_RewardOnly):
    """A permutation of four letters, and punctuation is echoed; nothing is shown (micro-task 3)."""

    requires = ("secret-letter",)
    trials = 24

    def prepare(self) -> None:
        self.table = self.permutation(self.rng.sample(string.ascii_lowercase, 4)) | _ECHOED


class DigitMap(_Table):
    """A permutation of the digits; the right digit follows as feedback (micro-task 5.1)."""

    prompt_form = answer_form = comment_form = "{}"

    def prepare(self) -> None:
        self.table = self.permutation(string.digits)


class DigitMapMarked(DigitMap):
    """Another permutation; questions end in a full stop and feedback in a semicolon (micro-tasks 5.2 and 5.3)."""

    requires = ("digit-map",)
    prompt_form, comment_form = "{}.", "{};"


class LongAnswers(_Table):
    """The same questions, but other answers, of one to five digits and a stop (micro-tasks 5.4 to 5.7, 5.12, 5.15)."""

    requires = ("digit-map-marked",)
    value_digits = (1, 5)


class LongKeys(_Table):
    """Ten keys of two to five digits (micro-tasks 5.8, 5.9, 5.13 and 5.16)."""

    requires = ("long-answers",)
    key_digits = (2, 5)


class NoisyFeedback(_Table):
    """Up to four digits of noise come before the right answer (micro-tasks 5.10, 5.11 and 5.14)."""

    requires = ("long-keys",)
    key_digits, noise_digits = (2, 2), (0, 4)


class LongKeysAndAnswers(_Table):
    """Keys and answers of up to ten digits (micro-tasks 5.17 and 5.18)."""

    requires = ("long-keys",)
    key_digits = value_digits = (1, 10)


class WordMap(_Table):
    """A secret map over eight words (micro-task 6)."""

    requires = ("digit-map",)
    facts = 8
    prompt_form, comment_form = "password for {}?", "Wrong! {} That was it."

    def prepare(self) -> None:
        self.table = self.permutation(invent(self, 8))

    def praise(self, answer: str) -> str:
        return "Right!"


class NextLetter(_Table):
    """The next letter of the alphabet (micro-task 14)."""

    family = "series"
    facts = 25
    prompt_form, comment_form = "letter after: {}.", "It is {}"

    def prepare(self) -> None:
        self.table = dict(pairwise(string.ascii_lowercase))


class NextNumber(_Table):
    """The next number word, counting up or down as the seed decides (micro-task 15)."""

    family = "series"
    facts = 9
    prompt_form, comment_form = "next after: {}.", "It is {}"

    def prepare(self) -> None:
        series = NUMBERS[:: self.rng.choice((1, -1))]
        self.table = dict(pairwise(series))


class Translate(Lesson):
    """Translate phrases word by word, with a secret dictionary of six words."""

    family = "mapping"
    requires = ("word-map",)
    facts = 6

    def prepare(self) -> None:
        words = invent(self, 12)
        self.table = dict(zip(words[:6], words[6:], strict=True))

    def ask(self) -> Question:
        words = [self.deal(list(self.table)), *self.rng.choices(list(self.table), k=self.rng.randint(1, 4))]
        answer = " ".join(self.table[word] for word in words)
        return Question(f"Translate '{' '.join(words)}'.", f"{answer}.", fact=words[0])
