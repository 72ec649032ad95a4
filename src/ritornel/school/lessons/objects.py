"""Objects and their properties, which must be remembered from one question, and one lesson, to the next."""

import random

from ritornel.school.lesson import Lesson, Question, teaches
from ritornel.school.lessons.words import COLOURS, THINGS, invent, verdict

_OWNERS = ("Ada", "Bo", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana")


def _possession(lesson: Lesson) -> tuple[str, str, str]:
    """The next of eight owners, with their thing and its colour: the same eight in every lesson of a course."""
    shared = random.Random(f"{lesson.seed} household")
    return lesson.deal(list(zip(_OWNERS, shared.sample(THINGS, 8), shared.sample(COLOURS, 8), strict=True)))


@teaches("objects", requires=["say-words"])
def stated_colour(lesson: Lesson) -> Question:
    """Pick a property out of the statements just made."""
    count = lesson.rng.randint(2, 4)
    pairs = list(zip(lesson.rng.sample(THINGS, count), lesson.rng.sample(COLOURS, count), strict=True))
    thing, colour = lesson.rng.choice(pairs)
    statements = " ".join(f"This {one} is {its}." for one, its in pairs)
    return Question(f"{statements} So how is this {thing}?", f"{colour}.")


@teaches("objects", requires=["stated-colour"], facts=8)
def colour_of(lesson: Lesson) -> Question:
    """Remember the colour of each thing."""
    _, thing, colour = _possession(lesson)
    return Question(f"What colour is the {thing}?", f"{colour}.", fact=thing)


@teaches("objects", requires=["colour-of"], facts=8)
def owned_by(lesson: Lesson) -> Question:
    """Remember what each person owns."""
    owner, thing, _ = _possession(lesson)
    return Question(f"What does {owner} own?", f"a {thing}.", fact=owner)


@teaches("objects", requires=["colour-of"], facts=8)
def which_thing(lesson: Lesson) -> Question:
    """Name the thing that has a colour: earlier facts, asked the other way round."""
    _, thing, colour = _possession(lesson)
    return Question(f"Which thing is {colour}?", f"the {thing}.", fact=thing)


@teaches("objects", requires=["colour-of", "same-or-different"], facts=8, yes_no=True)
def verify_colour(lesson: Lesson) -> Question:
    """Say whether a thing has a colour."""
    _, thing, colour = _possession(lesson)
    asked = lesson.rng.choice([colour, lesson.rng.choice([other for other in COLOURS if other != colour])])
    return Question(f"Is the {thing} {asked}?", verdict(asked == colour), fact=thing if asked == colour else None)


@teaches("objects", requires=["colour-of", "owned-by"], facts=8)
def colour_of_owned(lesson: Lesson) -> Question:
    """Give the colour of what a person owns: two earlier facts, chained."""
    owner, _, colour = _possession(lesson)
    return Question(f"{owner} owns something of which colour?", f"{colour}.", fact=owner)


@teaches("compose", requires=["colour-of", "spell-word"], facts=8)
def spell_the_colour(lesson: Lesson) -> Question:
    """Spell the colour of a thing: an earlier fact and an earlier rule."""
    _, thing, colour = _possession(lesson)
    return Question(f"Spell the colour of the {thing}.", " ".join(colour) + ".", fact=thing)


class ToldEarlier(Lesson):
    """Listen in silence to where something is, and say it when asked a few questions later."""

    family = "objects"
    requires = ("silence", "stated-colour")
    fresh = False

    def prepare(self) -> None:
        self.told: list[list[str]] = []

    def ask(self) -> Question:
        if len(self.told) > 2 or (len(self.told) == 2 and self.rng.random() < 0.5):
            thing, place = self.told.pop(self.rng.randrange(len(self.told)))
            return Question(f"Where is {thing} hidden?", f"in {place}.")
        self.told.append(invent(self, 2))
        return Question("Remember that {} lies in {}.".format(*self.told[-1]), "")


@teaches("objects", requires=["stated-colour"])
def list_by_colour(lesson: Lesson) -> Question:
    """List everything in a description that has a given colour."""
    colours = lesson.rng.sample(COLOURS, 2)
    pairs = [(lesson.rng.choice(colours), thing) for thing in lesson.rng.sample(THINGS, lesson.rng.randint(4, 7))]
    asked = lesson.rng.choice(pairs)[0]
    described = ", ".join(f"a {colour} {thing}" for colour, thing in pairs)
    answer = " ".join(thing for colour, thing in pairs if colour == asked)
    return Question(f"Here is {described}. List the {asked} ones.", f"{answer}.")
