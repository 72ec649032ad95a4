"""Keeping quiet, echoing, saying, spelling and repeating. "Micro-task" numbers are the General AI Challenge's."""

import string

from ritornel.school.lesson import Lesson, Question, teaches
from ritornel.school.lessons.words import NUMBERS, invent


@teaches("quiet")
def silence(lesson: Lesson) -> Question:
    """Say nothing when told to be quiet."""
    return Question(f"Be quiet while {lesson.word()} sleeps.", "")


@teaches("echo", correct=lambda _lesson, answer, _reply: answer)
def echo_character(lesson: Lesson) -> Question:
    """Echo a character (micro-task 4)."""
    character = lesson.rng.choice(string.ascii_letters)
    return Question(character, character)


@teaches("echo", requires=["echo-character"])
def echo_phrase(lesson: Lesson) -> Question:
    """Echo a phrase."""
    phrase = " ".join(invent(lesson, 1, 3)) + "!"
    return Question(phrase, phrase)


@teaches("say", requires=["echo-phrase"])
def say_words(lesson: Lesson) -> Question:
    """Say a letter, a word or two words (micro-tasks 7.1 to 7.3)."""
    words = lesson.rng.choice([lesson.word()[0], lesson.word(), " ".join(invent(lesson, 2))])
    return Question(f"say: {words}.", f"{words}.")


@teaches("say", requires=["say-words"])
def say_tidily(lesson: Lesson) -> Question:
    """Say words, squeezing the runs of spaces between them (micro-task 8)."""
    words = invent(lesson, 2, 4)
    spaced = "".join(" " * lesson.rng.randint(1, 3) + word for word in words)
    return Question(f"say:{spaced}.", " ".join(words) + ".")


@teaches("say", requires=["say-words"])
def say_clauses(lesson: Lesson) -> Question:
    """Obey two or three `say:` clauses at once (micro-task 10)."""
    words = invent(lesson, 2, 3)
    return Question(" ".join(f"say: {word}" for word in words) + ".", " ".join(words) + ".")


@teaches("say", requires=["say-words"])
def say_either(lesson: Lesson) -> Question:
    """Say either of two words (micro-task 13.1)."""
    first, second = invent(lesson, 2)
    answers = (f"{first}.", f"{second}.")
    return Question(f"say: {first} or {second}.", lesson.rng.choice(answers), accepts=answers.__contains__)


@teaches("say", requires=["say-either"])
def say_but_not(lesson: Lesson) -> Question:
    """Say the one of two words that is not forbidden (micro-task 13.2)."""
    words = invent(lesson, 2)
    wanted, forbidden = lesson.rng.sample(words, 2)
    return Question(f"say: {words[0]} or {words[1]} but not {forbidden}.", f"{wanted}.")


@teaches("quiet", requires=["silence", "say-words"])
def silence_or_speech(lesson: Lesson) -> Question:
    """Tell "do say" from "do not say"."""
    word = lesson.word()
    if lesson.rng.random() < 0.5:
        return Question(f"Do say {word}.", f"{word}.")
    return Question(f"Do not say {word}.", "")


@teaches("spell", requires=["say-words"])
def spell_word(lesson: Lesson) -> Question:
    """Spell a word (micro-tasks 9.1 and 9.2)."""
    word = lesson.word()
    return Question(f"spell: {word}.", " ".join(word) + ".")


@teaches("spell", requires=["spell-word"])
def spell_with(lesson: Lesson) -> Question:
    """Put a given character between the letters of a word (micro-task 9.3)."""
    word, between = lesson.word(), lesson.rng.choice("-+*/xq")
    return Question(f"interleave: {word} by {between}.", between.join(word) + ".")


def _sigh(lesson: Lesson, answer: str, _reply: str) -> str:
    return f"{lesson.rng.choice(['Wrong', 'Not quite', 'Oh dear'])}, they are {answer}"


@teaches("spell", requires=["spell-word"], correct=_sigh)
def initials(lesson: Lesson) -> Question:
    """Give the first letter of each word."""
    words = invent(lesson, 2, 5)
    return Question(f"What are the initials of {' '.join(words)}?", "".join(word[0] for word in words) + ".")


@teaches("repeat", requires=["say-words"])
def repeat_twice(lesson: Lesson) -> Question:
    """Say a phrase twice, with "and" between, whichever verb asks for it."""
    phrase = " ".join(invent(lesson, 1, 2))
    return Question(f"{lesson.rng.choice(['Say', 'Repeat'])} {phrase} twice.", f"{phrase} and {phrase}.")


@teaches("repeat", requires=["repeat-twice"])
def repeat_by_digit(lesson: Lesson) -> Question:
    """Repeat a word as often as a digit says, with commas between."""
    word, times = lesson.word(), lesson.rng.randint(2, 6)
    return Question(f"Repeat {word} {times} times.", ", ".join([word] * times) + ".")


@teaches("repeat", requires=["repeat-twice"], facts=3)
def repeat_by_word(lesson: Lesson) -> Question:
    """Repeat a word as often as a number word says."""
    word, times = lesson.word(), lesson.deal((2, 3, 4))
    return Question(f"Chant {word} {NUMBERS[times]} times over.", " ".join([word] * times) + ".", fact=times)
