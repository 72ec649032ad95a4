"""A grid with objects and inventories, driven by what the learner says."""

import re
from collections import Counter
from dataclasses import dataclass, field

COMPASS = ("north", "east", "south", "west")
_STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))

Cell = tuple[int, int]


def turned(facing: str, side: str) -> str:
    """The compass direction after a quarter turn to the `side`, "left" or "right"."""
    return COMPASS[(COMPASS.index(facing) + (1 if side == "right" else -1)) % 4]


@dataclass
class World:
    """An unbounded grid on which x grows to the east and y to the south.

    Looking and picking act on the cell in front, and every object blocks the way.

    Args:
        objects: The kind of thing, one word, in each cell (x, y) that holds one.
        position: The learner's cell.
        facing: "north", "east", "south" or "west".
        carried: How many things of each kind the learner has.
        given: How many of each kind it has handed to the teacher.
        wanted: The kinds that the teacher takes.
        fixed: The kinds that cannot be picked up.
    """

    objects: dict[Cell, str] = field(default_factory=dict)
    position: Cell = (0, 0)
    facing: str = "north"
    carried: Counter[str] = field(default_factory=Counter)
    given: Counter[str] = field(default_factory=Counter)
    wanted: frozenset[str] = frozenset()
    fixed: frozenset[str] = frozenset({"wall"})

    def ahead(self, steps: int = 1, towards: str | None = None) -> Cell:
        """A cell in a straight line from the learner.

        Args:
            steps: How many cells away.
            towards: A compass direction; by default the one that the learner faces.
        """
        east, south = _STEPS[COMPASS.index(towards or self.facing)]
        return self.position[0] + steps * east, self.position[1] + steps * south

    def respond(self, sentence: str) -> str | None:
        """Carry out a command and say what happened; None if the sentence is not a command.

        Args:
            sentence: What the learner said, such as "I turn left." or "I pick up the bell."
        """
        if sentence == "I move forward.":
            if self.ahead() in self.objects:
                return "You can't move."
            self.position = self.ahead()
            return "You moved."
        if sentence == "I look.":
            thing = self.objects.get(self.ahead())
            return f"There is a {thing}." if thing else "There is nothing here."
        if found := re.fullmatch(r"I turn (left|right)\.", sentence):
            self.facing = turned(self.facing, found[1])
            return f"You turned {found[1]}, you are now facing {self.facing}."
        if found := re.fullmatch(r"I pick up the (\w+)\.", sentence):
            return self._pick_up(found[1])
        if found := re.fullmatch(r"I give you an? (\w+)\.", sentence):
            return self._give(found[1])
        return None

    def _pick_up(self, thing: str) -> str:
        if self.objects.get(self.ahead()) != thing:
            return f"There is no {thing} here."
        if thing in self.fixed:
            return f"You can't pick up the {thing}."
        del self.objects[self.ahead()]
        self.carried[thing] += 1
        return f"You picked up the {thing}."

    def _give(self, thing: str) -> str:
        if thing not in self.wanted:
            return f"I haven't asked you for a {thing}."
        if not self.carried[thing]:
            return f"You have no {thing}."
        self.carried -= Counter([thing])
        self.given[thing] += 1
        return f"You gave me a {thing}."
