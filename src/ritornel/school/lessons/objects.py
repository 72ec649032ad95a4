"""Objects and their properties, which must be remembered from one question, and one lesson, to the next."""

import random

from ritornel.school.lesson import Lesson, Question
from ritornel.school.lessons.words import COLOURS, THINGS, invent, verdict

_OWNERS = ("Ada", "Bo", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hana")


class _Household(Lesson):
    """Eight people each own one thing, and each thing has one colour: the same in every lesson of a course."""

    family = "objects"
    facts = 8

    def prepare(self) -> None:
        shared = random.Random(f"{self.seed} household")
        self.rows = list(zip(_OWNERS, shared.sample(THINGS, 8), shared.sample(COLOURS, 8), strict=True))


class StatedColour(Lesson):
    """Pick a property out of the statements just made."""

    family = "objects"
    requires = ("say-words",)

    def ask(self) -> Question:
        count = self.rng.randint(2, 4)
        pairs = list(zip(self.rng.sample(THINGS, count), self.rng.sample(COLOURS, count), strict=True))
        thing, colour = self.rng.choice(pairs)
        statements = " ".join(f"This {one} is {its}." for one, its in pairs)
        return Question(f"{statements} So how is this {thing}?", f"{colour}.")


class ColourOf(_Household):
    """Remember the colour of each thing."""

    requires = ("stated-colour",)

    def ask(self) -> Question:
        _, thing, colour = self.deal(self.rows)
        return Question(f"What colour is the {thing}?", f"{colour}.", fact=thing)


class OwnedBy(_Household):
    """Remember what each person owns."""

    requires = ("colour-of",)

    def ask(self) -> Question:
        owner, thing, _ = self.deal(self.rows)
        return Question(f"What does {owner} own?", f"a {thing}.", fact=owner)


class WhichThing(_Household):
    """Name the thing that has a colour: earlier facts, asked the other way round."""

    requires = ("colour-of",)

    def ask(self) -> Question:
        _, thing, colour = self.deal(self.rows)
        return Question(f"Which thing is {colour}?", f"the {thing}.", fact=thing)


class VerifyColour(_Household):
    """Say whether a thing has a colour."""

    requires = ("colour-of", "same-or-different")
    yes_no = True

    def ask(self) -> Question:
        _, thing, colour = self.deal(self.rows)
        asked = self.rng.choice([colour, self.rng.choice([other for other in COLOURS if other != colour])])
        return Question(f"Is the {thing} {asked}?", verdict(asked == colour), fact=thing if asked == colour else None)


class ColourOfOwned(_Household):
    """Give the colour of what a person owns: two earlier facts, chained."""

    requires = ("colour-of", "owned-by")

    def ask(self) -> Question:
        owner, _, colour = self.deal(self.rows)
        return Question(f"{owner} owns something of which colour?", f"{colour}.", fact=owner)


class SpellTheColour(_Household):
    """Spell the colour of a thing: an earlier fact and an earlier rule."""

    family = "compose"
    requires = ("colour-of", "spell-word")

    def ask(self) -> Question:
        _, thing, colour = self.deal(self.rows)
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


class ListByColour(Lesson):
    """List everything in a description that has a given colour."""

    family = "objects"
    requires = ("stated-colour",)

    def ask(self) -> Question:
        colours = self.rng.sample(COLOURS, 2)
        pairs = [(self.rng.choice(colours), thing) for thing in self.rng.sample(THINGS, self.rng.randint(4, 7))]
        asked = self.rng.choice(pairs)[0]
        described = ", ".join(f"a {colour} {thing}" for colour, thing in pairs)
        answer = " ".join(thing for colour, thing in pairs if colour == asked)
        return Question(f"Here is {described}. List the {asked} ones.", f"{answer}.")
