"""Counting, and telling whether something is there at all."""

from ritornel.school.lesson import Lesson, Question
from ritornel.school.lessons.words import NUMBERS, THINGS, invent, verdict


class IsItThere(Lesson):
    """Say whether an object is in a spoken list."""

    family = "counting"
    requires = ("same-or-different",)
    yes_no = True

    def ask(self) -> Question:
        absent, *things = self.rng.sample(THINGS, self.rng.randint(3, 6))
        asked = self.rng.choice([absent, self.rng.choice(things)])
        return Question(f"I have a {', a '.join(things)}. Have I a {asked}?", verdict(asked != absent))


class CountLetters(Lesson):
    """Count a word's letters, in digits."""

    family = "counting"
    requires = ("spell-word",)

    def ask(self) -> Question:
        word = "".join(invent(self, 1, 2))
        return Question(f"How many letters has {word}?", f"{len(word)}.")


class CountWords(Lesson):
    """Count words, and answer with a number word."""

    family = "counting"
    requires = ("count-letters",)
    facts = 6

    def ask(self) -> Question:
        count = self.deal(range(1, 7))
        return Question(f"Count these: {' '.join(invent(self, count))}.", f"{NUMBERS[count]}.", fact=count)


class CountOneKind(Lesson):
    """Count the objects of one kind in a spoken list."""

    family = "counting"
    requires = ("count-words", "is-it-there")
    facts = 5

    def ask(self) -> Question:
        count, (kind, *others) = self.deal(range(5)), self.rng.sample(THINGS, 3)
        things = [kind] * count + self.rng.choices(others, k=self.rng.randint(2, 4))
        self.rng.shuffle(things)
        return Question(f"I see {', '.join(things)}. How often did I say {kind}?", f"{NUMBERS[count]}.", fact=count)


class AddUp(Lesson):
    """Add two numbers."""

    family = "counting"
    requires = ("count-letters",)

    def ask(self) -> Question:
        first, second = self.rng.randrange(100), self.rng.randrange(100)
        return Question(f"{first} + {second} =", str(first + second))


class Brackets(Lesson):
    """Say whether brackets are balanced."""

    family = "counting"
    requires = ("count-one-kind",)
    yes_no = True

    def ask(self) -> Question:
        wanted, pairs = self.rng.random() < 0.5, self.rng.randint(4, 8)
        while True:
            text = "(" + "".join(self.rng.sample("()" * pairs, 2 * pairs)) + ")"
            if wanted == all(text.count(")", 0, end) * 2 <= end for end in range(len(text))):
                return Question(f"Is {text} balanced?", verdict(wanted))
