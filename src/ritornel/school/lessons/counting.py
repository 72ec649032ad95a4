"""Counting, and telling whether something is there at all."""

from ritornel.school.lesson import Lesson, Question, teaches
from ritornel.school.lessons.words import NUMBERS, THINGS, invent, verdict


@teaches("counting", requires=["same-or-different"], yes_no=True)
def is_it_there(lesson: Lesson) -> Question:
    """Say whether an object is in a spoken list."""
    absent, *things = lesson.rng.sample(THINGS, lesson.rng.randint(3, 6))
    asked = lesson.rng.choice([absent, lesson.rng.choice(things)])
    return Question(f"I have a {', a '.join(things)}. Have I a {asked}?", verdict(asked != absent))


@teaches("counting", requires=["spell-word"])
def count_letters(lesson: Lesson) -> Question:
    """Count a word's letters, in digits."""
    word = "".join(invent(lesson, 1, 2))
    return Question(f"How many letters has {word}?", f"{len(word)}.")


@teaches("counting", requires=["count-letters"], facts=6)
def count_words(lesson: Lesson) -> Question:
    """Count words, and answer with a number word."""
    count = lesson.deal(range(1, 7))
    return Question(f"Count these: {' '.join(invent(lesson, count))}.", f"{NUMBERS[count]}.", fact=count)


@teaches("counting", requires=["count-words", "is-it-there"], facts=5)
def count_one_kind(lesson: Lesson) -> Question:
    """Count the objects of one kind in a spoken list."""
    count, (kind, *others) = lesson.deal(range(5)), lesson.rng.sample(THINGS, 3)
    things = [kind] * count + lesson.rng.choices(others, k=lesson.rng.randint(2, 4))
    lesson.rng.shuffle(things)
    return Question(f"I see {', '.join(things)}. How often did I say {kind}?", f"{NUMBERS[count]}.", fact=count)


@teaches("counting", requires=["count-letters"])
def add_up(lesson: Lesson) -> Question:
    """Add two numbers."""
    first, second = lesson.rng.randrange(100), lesson.rng.randrange(100)
    return Question(f"{first} + {second} =", str(first + second))


@teaches("counting", requires=["count-one-kind"], yes_no=True)
def brackets(lesson: Lesson) -> Question:
    """Say whether brackets are balanced."""
    wanted, pairs = lesson.rng.random() < 0.5, lesson.rng.randint(4, 8)
    while True:
        text = "(" + "".join(lesson.rng.sample("()" * pairs, 2 * pairs)) + ")"
        if wanted == all(text.count(")", 0, end) * 2 <= end for end in range(len(text))):
            return Question(f"Is {text} balanced?", verdict(wanted))
