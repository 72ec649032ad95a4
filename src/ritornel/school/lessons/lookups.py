"""Asking the library. The first three lessons work with any documents; the others bring a gazetteer of their own."""

import random
from itertools import pairwise

from ritornel.errors import InputError
from ritornel.school.lesson import Lesson, Question, teaches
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


class _Gazetteer(Lesson):
    def prepare(self) -> None:
        names = _names(self.rng, 600)
        self.rows = list(zip(names[::3], names[1::3], names[2::3], strict=True))
        towns = [f"The town of {town} stands on the {river}." for _, town, river in self.rows]
        self.library = Library(towns + [f"Young {who} lives in {town}." for who, town, _ in self.rows])


@teaches("library", requires=["look"], base=_AnyDocuments)
def ask_library(lesson: _AnyDocuments) -> Question:
    """Ask the library for a word, and say what it answers."""
    word, _, sentence = lesson.rng.choice(lesson.entries)
    return Question(f"What has the library on {word}?", sentence, steps=(query(word),))


@teaches("library", requires=["ask-library"], base=_AnyDocuments)
def word_after(lesson: _AnyDocuments) -> Question:
    """Find which word follows a given one in the documents."""
    word, following, _ = lesson.rng.choice(lesson.entries)
    return Question(f"In the books, what follows {word}?", f"{following}.", steps=(query(word),))


@teaches("library", requires=["ask-library"], yes_no=True, base=_AnyDocuments)
def in_the_books(lesson: _AnyDocuments) -> Question:
    """Say whether the documents have a word."""
    word = lesson.rng.choice([lesson.rng.choice(lesson.entries)[0], _names(lesson.rng, 1)[0]])
    return Question(f"Do the books mention {word}?", verdict(bool(lesson.library.find(word))), steps=(query(word),))


@teaches("library", requires=["ask-library"], base=_Gazetteer)
def where_lives(lesson: _Gazetteer) -> Question:
    """Look up where somebody lives."""
    who, town, _ = lesson.rng.choice(lesson.rows)
    return Question(f"Where does {who} live?", f"in {town}.", steps=(query(who),))


@teaches("library", requires=["where-lives"], base=_Gazetteer)
def two_lookups(lesson: _Gazetteer) -> Question:
    """Look up somebody's town, and then that town's river."""
    who, town, river = lesson.rng.choice(lesson.rows)
    return Question(f"By which river does {who} dwell?", f"the {river}.", steps=(query(who), query(town)))
