"""Words and phrasings that several lessons share."""

from ritornel.school.lesson import Lesson

THINGS = (
    "bell", "book", "boot", "bowl", "brush", "candle", "chair", "clock", "coin", "comb", "cup", "drum", "flag", "flute",
    "fork", "glove", "hammer", "harp", "hat", "jar", "kettle", "key", "kite", "ladder", "lamp", "map", "mask", "nail",
    "pen", "pipe", "plate", "ring", "rope", "saw", "scarf", "shell", "sock", "spoon", "tent", "wheel",
)  # fmt: skip
COLOURS = ("red", "green", "blue", "white", "black", "yellow", "pink", "grey", "brown")
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def invent(lesson: Lesson, fewest: int, most: int | None = None) -> list[str]:
    """Some different invented words."""
    count = lesson.rng.randint(fewest, most or fewest)
    words: dict[str, None] = {}
    while len(words) < count:
        words[lesson.word()] = None
    return list(words)


def verdict(truth: bool) -> str:
    return "yes." if truth else "no."
