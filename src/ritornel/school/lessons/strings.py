"""Reversing, joining and comparing. "Micro-task" numbers are the General AI Challenge's."""

from collections.abc import Callable
from typing import ClassVar

from ritornel.school.lesson import Lesson, Question, teaches
from ritornel.school.lessons.words import invent, verdict

_OPERATIONS: dict[str, Callable[[str, str], str]] = {
    "say": lambda first, second: f"{first} {second}",
    "reverse": lambda first, second: f"{second} {first}",
    "concatenate": lambda first, second: first + second,
}
_CHANGES: dict[str, Callable[[str], str]] = {
    "mirror": lambda word: word[::-1],
    "double": lambda word: word * 2,
    "rotate": lambda word: word[1:] + word[0],
    "behead": lambda word: word[1:],
    "curtail": lambda word: word[:-1],
}


@teaches("reverse", requires=["spell-word"], correct=lambda _, right, said: f'You said "{said}", but it is "{right}".')
def reverse_letters(lesson: Lesson) -> Question:
    """Say a word backwards."""
    word = lesson.word()
    return Question(f"What is {word} backwards?", f"{word[::-1]}.")


@teaches("reverse", requires=["say-words"])
def reverse_words(lesson: Lesson) -> Question:
    """Say words in the opposite order (micro-task 11)."""
    words = invent(lesson, 2, 5)
    return Question(f"reverse: {' '.join(words)}.", " ".join(reversed(words)) + ".")


@teaches("join", requires=["say-words"])
def concatenate(lesson: Lesson) -> Question:
    """Join two words into one (micro-task 11)."""
    first, second = invent(lesson, 2)
    return Question(f"concatenate: {first} {second}.", f"{first}{second}.")


@teaches("join", requires=["concatenate"])
def weave(lesson: Lesson) -> Question:
    """Take letters from two words in turn (micro-task 11)."""
    first, second = invent(lesson, 2)
    first, second = first[: len(second)], second[: len(first)]
    return Question(f"weave: {first} {second}.", "".join(a + b for a, b in zip(first, second, strict=True)) + ".")


@teaches("join", requires=["concatenate"])
def union(lesson: Lesson) -> Question:
    """Add a word to a list unless it is there (micro-task 12)."""
    words = invent(lesson, 2, 4)
    extra = lesson.rng.choice([lesson.word(), lesson.rng.choice(words)])
    return Question(f"union: {' '.join(words)} with {extra}.", " ".join(dict.fromkeys([*words, extra])) + ".")


@teaches("join", requires=["union"])
def exclude(lesson: Lesson) -> Question:
    """Leave a word out of a list (micro-task 12)."""
    words = invent(lesson, 3, 5)
    unwanted = lesson.rng.choice(words)
    kept = " ".join(word for word in words if word != unwanted)
    return Question(f"exclude: {unwanted} from {' '.join(words)}.", f"{kept}.")


@teaches("identity", requires=["say-words"], yes_no=True)
def same_or_different(lesson: Lesson) -> Question:
    """Say whether two new words are the same."""
    first, other = invent(lesson, 2)
    second = lesson.rng.choice([first, other])
    return Question(f"Is {first} the same as {second}?", verdict(first == second))


@teaches("identity", requires=["same-or-different"], facts=4)
def name_the_pattern(lesson: Lesson) -> Question:
    """Say which of ABA, ABB, AAB and ABC three new words follow."""
    pattern = lesson.deal(("ABA", "ABB", "AAB", "ABC"))
    words = dict(zip("ABC", invent(lesson, 3), strict=True))
    return Question(f"Which pattern is {' '.join(words[role] for role in pattern)}?", f"{pattern}.", fact=pattern)


@teaches("identity", requires=["same-or-different"])
def odd_one_out(lesson: Lesson) -> Question:
    """Find the word that differs from the rest."""
    odd, usual = invent(lesson, 2)
    words = [odd] + [usual] * lesson.rng.randint(2, 4)
    lesson.rng.shuffle(words)
    return Question(f"Odd one out: {', '.join(words)}?", f"{odd}.")


class MixedCommands(Lesson):
    """Commands from earlier lessons, in any order (micro-task 16)."""

    family = "compose"
    requires: ClassVar[tuple[str, ...]] = ("reverse-words", "concatenate")
    facts = 3
    commands = _OPERATIONS

    def ask(self) -> Question:
        command, (first, second) = self.deal(list(self.commands)), invent(self, 2)
        return Question(f"{command}: {first} {second}.", self.commands[command](first, second) + ".", fact=command)


class Synonyms(MixedCommands):
    """The same commands under two new names each (micro-task 19)."""

    requires = ("mixed-commands",)
    facts = 6

    def prepare(self) -> None:
        self.commands = dict(zip(invent(self, 6), [*_OPERATIONS.values()] * 2, strict=True))


@teaches("compose", requires=["mixed-commands"], facts=3)
def defined_synonyms(lesson: Lesson) -> Question:
    """A command's new name is defined inside the question (micro-task 20)."""
    command, (name, first, second) = lesson.deal(list(_OPERATIONS)), invent(lesson, 3)
    answer = _OPERATIONS[command](first, second)
    return Question(f"{name} means {command}; {name}: {first} {second}.", f"{answer}.", fact=command)


@teaches("compose", requires=["reverse-letters"])
def reverse_each(lesson: Lesson) -> Question:
    """Say each word of a phrase backwards."""
    words = invent(lesson, 2, 4)
    return Question(f"Mirror each of {' '.join(words)}.", " ".join(word[::-1] for word in words) + ".")


@teaches("compose", requires=["reverse-each", "initials", "spell-word"])
def initials_of_mirrors(lesson: Lesson) -> Question:
    """Say each word backwards, take the initials, and spell them: three earlier rules in one."""
    words = invent(lesson, 2, 4)
    return Question(f"Spell the mirrored initials of {' '.join(words)}.", " ".join(w[-1] for w in words) + ".")


@teaches("compose", requires=["mixed-commands", "reverse-letters"], facts=5)
def two_commands(lesson: Lesson) -> Question:
    """Carry out two commands that the question itself chains, out of 25 pairs."""
    first, second, word = lesson.deal(list(_CHANGES)), lesson.rng.choice(list(_CHANGES)), lesson.word()
    answer = _CHANGES[second](_CHANGES[first](word))
    return Question(f"Take {word}, {first} it, then {second} it.", f"{answer}.", fact=first)
