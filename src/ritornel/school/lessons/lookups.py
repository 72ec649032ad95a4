"""Asking the library. The first three lessons work with any documents; the others bring a gazetteer of their own."""

import random
from itertools import pairwise

from ritornel.errors import InputError
from ritornel.school.lesson import Lesson, Question
from ritornel.school.lessons.words import verdict
from ritornel.school.library import WORD, Library, query

_VERBS = ("lives in", "was born in", "trades with", "sings about")


def _names(rng: random.Random, count: int) -> list[str]:
    syllables = [consonant + vowel for consonant in "bdgklmnprstvz" for vowel in "aeiou"]
    size = len(syllables)
    codes = rng.sample(range(size**3), count)
    return [syllables[code % size] + syllables[code // size % size] + syllables[code // size**2] for code in codes]


def invent_library(seed: int) -> Library:
    """The library of a course that was given no folder: 300 sentences about invented people and places."""
    rng = random.Random(f"{seed} library")
    names = _names(rng, 600)
    return Library(
        f"Old {who} {rng.choice(_VERBS)} {where}." for who, where in zip(names[::2], names[1::2], strict=True)
    )


class _AnyDocuments(Lesson):
    family = "library"

    def prepare(self) -> None:
        #: For words that name a sentence and do not end it: the word as written, the next word, the sentence.
        self.entries = []
        rare = self.library.rare_words()
        for word in self.rng.sample(rare, min(len(rare), 400)):
            sentence = self.library.find(word) or ""
            words = WORD.findall(sentence)
            self.entries += [(a, b, sentence) for a, b in pairwise(words) if a.lower() == word]
        if len(self.entries) < 20:
            raise InputError(
                f"lesson {self.name} needs a library with 20 words that occur once and do not end a sentence; "
                f"this one has {len(self.entries)}"
            )


class AskLibrary(_AnyDocuments):
    """Ask the library for a word, and say what it answers."""

    requires = ("look",)

    def ask(self) -> Question:
        word, _, sentence = self.rng.choice(self.entries)
        return Question(f"What has the library on {word}?", sentence, steps=(query(word),))


class WordAfter(_AnyDocuments):
    """Find which word follows a given one in the documents."""

    requires = ("ask-library",)

    def ask(self) -> Question:
        word, following, _ = self.rng.choice(self.entries)
        return Question(f"In the books, what follows {word}?", f"{following}.", steps=(query(word),))


class InTheBooks(_AnyDocuments):
    """Say whether the documents have a word."""

    requires = ("ask-library",)
    yes_no = True

    def ask(self) -> Question:
        word = self.rng.choice([self.rng.choice(self.entries)[0], _names(self.rng, 1)[0]])
        return Question(f"Do the books mention {word}?", verdict(bool(self.library.find(word))), steps=(query(word),))


class WhereLives(Lesson):
    """Look up where somebody lives."""

    family = "library"
    requires = ("ask-library",)

    def prepare(self) -> None:
        names = _names(self.rng, 600)
        self.rows = list(zip(names[::3], names[1::3], names[2::3], strict=True))
        towns = [f"The town of {town} stands on the {river}." for _, town, river in self.rows]
        self.library = Library(towns + [f"Young {who} lives in {town}." for who, town, _ in self.rows])

    def ask(self) -> Question:
        who, town, _ = self.rng.choice(self.rows)
        return Question(f"Where does {who} live?", f"in {town}.", steps=(query(who),))


class TwoLookups(WhereLives):
    """Look up somebody's town, and then that town's river."""

    requires = ("where-lives",)

    def ask(self) -> Question:
        who, town, river = self.rng.choice(self.rows)
        return Question(f"By which river does {who} dwell?", f"the {river}.", steps=(query(who), query(town)))
