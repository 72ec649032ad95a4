"""Moving about and fetching. These are judged by the state of the world, so any way of getting there is right."""

from collections import Counter

from ritornel.school.lesson import Lesson, Question, teaches
from ritornel.school.lessons.words import COLOURS, NUMBERS, THINGS
from ritornel.school.world import COMPASS, World, turned

_MOVE = "I move forward."
_LOOK = "I look."


def _turns(start: str, end: str) -> list[str]:
    quarters = (COMPASS.index(end) - COMPASS.index(start)) % 4
    return ["I turn left."] if quarters == 3 else ["I turn right."] * quarters


def _empty_world(lesson: Lesson) -> World:
    return World(facing=lesson.rng.choice(COMPASS))


@teaches("navigation", requires=["say-words"])
def turn(lesson: Lesson) -> Question:
    """Turn left or right."""
    world, side = _empty_world(lesson), lesson.rng.choice(("left", "right"))
    goal = turned(world.facing, side)
    return Question(f"Turn {side}.", f"I turn {side}.", accepts=lambda _: world.facing == goal, world=world)


@teaches("navigation", requires=["turn", "repeat-by-digit"])
def walk(lesson: Lesson) -> Question:
    """Walk a number of steps."""
    world, steps = _empty_world(lesson), lesson.rng.randint(2, 7)
    goal = world.ahead(steps)
    return Question(
        f"Walk {steps} steps.", " ".join([_MOVE] * steps), accepts=lambda _: world.position == goal, world=world
    )


@teaches("navigation", requires=["turn"])
def step_aside(lesson: Lesson) -> Question:
    """Move one cell to the left or the right."""
    world, side = _empty_world(lesson), lesson.rng.choice(("left", "right"))
    goal = world.ahead(1, turned(world.facing, side))
    return Question(
        f"Step to the {side}.", f"I turn {side}. {_MOVE}", accepts=lambda _: world.position == goal, world=world
    )


@teaches("navigation", requires=["turn"], facts=12)
def face_compass(lesson: Lesson) -> Question:
    """Turn from one compass direction to another."""
    start, goal = lesson.deal([(a, b) for a in COMPASS for b in COMPASS if a != b])
    world = World(facing=start)
    prompt, answer = f"You face {start}. Now face {goal}.", " ".join(_turns(start, goal))
    return Question(prompt, answer, fact=(start, goal), accepts=lambda _: world.facing == goal, world=world)


@teaches("navigation", requires=["turn"])
def look(lesson: Lesson) -> Question:
    """Look, and report what the world answers."""
    world, thing = _empty_world(lesson), lesson.rng.choice(THINGS)
    world.objects[world.ahead()] = thing
    return Question("What is in front of you?", f"a {thing}.", world=world, steps=(_LOOK,))


@teaches("fetching", requires=["turn"])
def pick_up(lesson: Lesson) -> Question:
    """Pick up what lies in front."""
    world, thing = _empty_world(lesson), lesson.rng.choice(THINGS)
    world.objects[world.ahead()] = thing
    return Question(
        f"Pick up the {thing}.", f"I pick up the {thing}.", accepts=lambda _: thing in world.carried, world=world
    )


@teaches("fetching", requires=["pick-up"])
def give(lesson: Lesson) -> Question:
    """Hand over one of the things carried."""
    things = lesson.rng.sample(THINGS, 3)
    world = World(carried=Counter(things), wanted=frozenset(things[:1]))
    return Question(
        f"Give me your {things[0]}.", f"I give you a {things[0]}.", accepts=lambda _: bool(world.given), world=world
    )


@teaches("fetching", requires=["walk", "give"])
def fetch(lesson: Lesson) -> Question:
    """Walk up to a thing, pick it up and hand it over."""
    world, thing, steps = _empty_world(lesson), lesson.rng.choice(THINGS), lesson.rng.randint(2, 5)
    world.objects[world.ahead(steps + 1)] = thing
    world.wanted = frozenset([thing])
    answer = " ".join([*[_MOVE] * steps, f"I pick up the {thing}.", f"I give you a {thing}."])
    prompt = f"Go {steps} cells on and bring me the {thing}."
    return Question(prompt, answer, accepts=lambda _: bool(world.given), world=world)


@teaches("fetching", requires=["give", "count-one-kind"], facts=5)
def count_carried(lesson: Lesson) -> Question:
    """Keep count of an inventory while things are handed to and fro."""
    count, thing, taken = lesson.deal(range(5)), lesson.rng.choice(THINGS), lesson.rng.randint(1, 3)
    # Descriptions differ in length, so that the length of the story does not give the answer away.
    kinds = [[*lesson.rng.sample(COLOURS, lesson.rng.randint(0, 2)), thing] for _ in range(count + taken)]
    events = [f"Here is a {' '.join(kind)}." for kind in kinds]
    for _ in range(taken):
        events.insert(lesson.rng.randint(taken, len(events)), "I take one back.")
    world = World(carried=Counter({thing: count}))
    return Question(" ".join([*events, "How many do you carry?"]), f"{NUMBERS[count]}.", fact=count, world=world)


@teaches("fetching", requires=["look", "pick-up"])
def search(lesson: Lesson) -> Question:
    """Find which of the four neighbouring cells holds a thing, by turning and looking."""
    world, things = _empty_world(lesson), lesson.rng.sample(THINGS, 4)
    world.objects = {world.ahead(1, side): thing for side, thing in zip(COMPASS, things, strict=True)}
    side, thing = lesson.rng.choice(list(zip(COMPASS, things, strict=True)))
    look_round = " ".join(["I turn right.", _LOOK] * 4)
    return Question(f"On which side of you is the {thing}?", f"{side}.", world=world, steps=(look_round,))


@teaches("navigation", requires=["walk", "face-compass"])
def detour(lesson: Lesson) -> Question:
    """Reach a cell given by its distance east and north, with a wall in the way."""
    east, north = lesson.rng.randint(1, 4), lesson.rng.randint(1, 4)
    world, blocked = _empty_world(lesson), lesson.rng.choice(("north", "east"))
    world.objects[world.ahead(1, blocked)] = "wall"
    legs = [("east", east), ("north", north)][:: 1 if blocked == "north" else -1]
    route, facing = [], world.facing
    for side, steps in legs:
        route += _turns(facing, side) + [_MOVE] * steps
        facing = side
    prompt = f"You look {world.facing}, with a wall to the {blocked}. Get {east} east and {north} north."
    return Question(prompt, " ".join(route), accepts=lambda _: world.position == (east, -north), world=world)
