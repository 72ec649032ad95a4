"""Moving about and fetching. These are judged by the state of the world, so any way of getting there is right."""

from collections import Counter

from ritornel.school.lesson import Lesson, Question
from ritornel.school.lessons.words import COLOURS, NUMBERS, THINGS
from ritornel.school.world import COMPASS, World

_MOVE = "I move forward."
_LOOK = "I look."


def _turns(start: str, end: str) -> list[str]:
    quarters = (COMPASS.index(end) - COMPASS.index(start)) % 4
    return ["I turn left."] if quarters == 3 else ["I turn right."] * quarters


class _Outdoors(Lesson):
    family = "navigation"

    def world(self) -> World:
        return World(facing=self.rng.choice(COMPASS))


class Turn(_Outdoors):
    """Turn left or right."""

    requires = ("say-words",)

    def ask(self) -> Question:
        world, side = self.world(), self.rng.choice(("left", "right"))
        goal = COMPASS[(COMPASS.index(world.facing) + (1 if side == "right" else -1)) % 4]
        return Question(f"Turn {side}.", f"I turn {side}.", accepts=lambda _: world.facing == goal, world=world)


class Walk(_Outdoors):
    """Walk a number of steps."""

    requires = ("turn", "repeat-by-digit")

    def ask(self) -> Question:
        world, steps = self.world(), self.rng.randint(2, 7)
        goal = world.ahead(steps)
        return Question(
            f"Walk {steps} steps.", " ".join([_MOVE] * steps), accepts=lambda _: world.position == goal, world=world
        )


class StepAside(_Outdoors):
    """Move one cell to the left or the right."""

    requires = ("turn",)

    def ask(self) -> Question:
        world, side = self.world(), self.rng.choice(("left", "right"))
        goal = world.ahead(1, COMPASS[(COMPASS.index(world.facing) + (1 if side == "right" else -1)) % 4])
        return Question(
            f"Step to the {side}.", f"I turn {side}. {_MOVE}", accepts=lambda _: world.position == goal, world=world
        )


class FaceCompass(_Outdoors):
    """Turn from one compass direction to another."""

    requires = ("turn",)
    facts = 12

    def ask(self) -> Question:
        start, goal = self.deal([(a, b) for a in COMPASS for b in COMPASS if a != b])
        world = World(facing=start)
        prompt, answer = f"You face {start}. Now face {goal}.", " ".join(_turns(start, goal))
        return Question(prompt, answer, fact=(start, goal), accepts=lambda _: world.facing == goal, world=world)


class Look(_Outdoors):
    """Look, and report what the world answers."""

    requires = ("turn",)

    def ask(self) -> Question:
        world, thing = self.world(), self.rng.choice(THINGS)
        world.objects[world.ahead()] = thing
        return Question("What is in front of you?", f"a {thing}.", world=world, steps=(_LOOK,))


class PickUp(_Outdoors):
    """Pick up what lies in front."""

    family = "fetching"
    requires = ("turn",)

    def ask(self) -> Question:
        world, thing = self.world(), self.rng.choice(THINGS)
        world.objects[world.ahead()] = thing
        return Question(
            f"Pick up the {thing}.", f"I pick up the {thing}.", accepts=lambda _: thing in world.carried, world=world
        )


class Give(_Outdoors):
    """Hand over one of the things carried."""

    family = "fetching"
    requires = ("pick-up",)

    def ask(self) -> Question:
        things = self.rng.sample(THINGS, 3)
        world = World(carried=Counter(things), wanted=frozenset(things[:1]))
        return Question(
            f"Give me your {things[0]}.", f"I give you a {things[0]}.", accepts=lambda _: bool(world.given), world=world
        )


class Fetch(_Outdoors):
    """Walk up to a thing, pick it up and hand it over."""

    family = "fetching"
    requires = ("walk", "give")

    def ask(self) -> Question:
        world, thing, steps = self.world(), self.rng.choice(THINGS), self.rng.randint(2, 5)
        world.objects[world.ahead(steps + 1)] = thing
        world.wanted = frozenset([thing])
        answer = " ".join([*[_MOVE] * steps, f"I pick up the {thing}.", f"I give you a {thing}."])
        prompt = f"Go {steps} cells on and bring me the {thing}."
        return Question(prompt, answer, accepts=lambda _: bool(world.given), world=world)


class CountCarried(_Outdoors):
    """Keep count of an inventory while things are handed to and fro."""

    family = "fetching"
    requires = ("give", "count-one-kind")
    facts = 5

    def ask(self) -> Question:
        count, thing, taken = self.deal(range(5)), self.rng.choice(THINGS), self.rng.randint(1, 3)
        # Descriptions differ in length, so that the length of the story does not give the answer away.
        kinds = [[*self.rng.sample(COLOURS, self.rng.randint(0, 2)), thing] for _ in range(count + taken)]
        events = [f"Here is a {' '.join(kind)}." for kind in kinds]
        for _ in range(taken):
            events.insert(self.rng.randint(taken, len(events)), "I take one back.")
        world = World(carried=Counter({thing: count}))
        return Question(" ".join([*events, "How many do you carry?"]), f"{NUMBERS[count]}.", fact=count, world=world)


class Search(_Outdoors):
    """Find which of the four neighbouring cells holds a thing, by turning and looking."""

    family = "fetching"
    requires = ("look", "pick-up")

    def ask(self) -> Question:
        world, things = self.world(), self.rng.sample(THINGS, 4)
        world.objects = {world.ahead(1, side): thing for side, thing in zip(COMPASS, things, strict=True)}
        side, thing = self.rng.choice(list(zip(COMPASS, things, strict=True)))
        return Question(
            f"On which side of you is the {thing}?",
            f"{side}.",
            world=world,
            steps=(" ".join(["I turn right.", _LOOK] * 4),),
        )


class Detour(_Outdoors):
    """Reach a cell given by its distance east and north, with a wall in the way."""

    requires = ("walk", "face-compass")

    def ask(self) -> Question:
        east, north = self.rng.randint(1, 4), self.rng.randint(1, 4)
        world, blocked = self.world(), self.rng.choice(("north", "east"))
        world.objects[world.ahead(1, blocked)] = "wall"
        legs = [("east", east), ("north", north)][:: 1 if blocked == "north" else -1]
        route, facing = [], world.facing
        for side, steps in legs:
            route += _turns(facing, side) + [_MOVE] * steps
            facing = side
        prompt = f"You look {world.facing}, with a wall to the {blocked}. Get {east} east and {north} north."
        return Question(prompt, " ".join(route), accepts=lambda _: world.position == (east, -north), world=world)
