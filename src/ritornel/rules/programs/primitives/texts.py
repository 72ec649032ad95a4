"""Primitives on texts alone."""

import functools
import html
import re
import unicodedata

from ritornel.rules.programs.primitives.limits import within

_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_WHOLE_WORDS = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_LETTERS = re.compile(r"[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
RUNS = {"digits": _DIGITS, "letters": _LETTERS}
_SPACES = re.compile("[ \t\r\n\xa0]+")
_ACCENTS = re.compile("[\u0300-\u036f]")


def words(text: str) -> tuple[str, ...]:
    return tuple(_LETTERS_AND_DIGITS.findall(text))


def _combining_marks(text: str) -> str:
    """Those that the text has. Python's patterns take them for no part of a word."""
    if text.isascii():
        return ""
    return "".join(sorted({character for character in text if unicodedata.category(character)[0] == "M"}))


def whole_words(text: str) -> tuple[str, ...]:
    """They keep their hyphens, apostrophes and combining marks."""
    marks = _combining_marks(text)
    if not marks:
        return tuple(_WHOLE_WORDS.findall(text))
    run = rf"(?:[^\W_]|[{marks}])+"
    return tuple(re.findall(f"{run}(?:['’-]{run})*", text))


def letters(text: str) -> tuple[str, ...]:
    return tuple(_LETTERS.findall(text))


def capitals(text: str) -> tuple[str, ...]:
    return tuple(character for character in text if unicodedata.category(character) == "Lu")


def strip_accents(text: str) -> str:
    parts = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", parts))


def squeeze(text: str) -> str:
    """With single spaces between its words, and none at either end."""
    return _SPACES.sub(" ", text).strip(" ")


def strip_spaces(text: str) -> str:
    return text.strip(" ")


def part_words(text: str) -> str:
    """Puts a space between words that are run together, as in parseHTMLPage."""
    text = re.sub("([a-z0-9])([A-Z])", r"\1 \2", text)
    return re.sub("([A-Z])([A-Z][a-z])", r"\1 \2", text)


def unescape(text: str) -> str:
    return html.unescape(text)


def pad(text: str, width: int) -> str:
    return text.rjust(within(width))


def ending_in(text: str, mark: str) -> str:
    return text.removesuffix(mark) + mark


def ordinal(number: int) -> str:
    suffix = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:d}{suffix}"


def shape_patterns(shape: str, letter: str) -> tuple[str, str]:
    """The pattern for runs of any length, and that for just this shape, with the pattern for a `letter` given.

    In a shape, 9 is a digit, A a capital from A to Z, and a any run of letters. A mark stands for itself.
    """
    runs = {"9": "[0-9]+", "a": f"{letter}+"}
    exact = {"9": "[0-9]", "A": "[A-Z]", "a": f"{letter}+"}
    layout = re.sub(r"([9a])\1+", r"\1", shape.replace("A", "a"))
    if re.search("a[aA]|Aa", shape):
        raise ValueError(shape)  # matching would try every way to divide a word
    return (
        "".join(runs.get(part) or re.escape(part) for part in layout),
        "".join(exact.get(part) or re.escape(part) for part in shape),
    )


@functools.lru_cache(maxsize=256)
def _compiled_shape(shape: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in shape_patterns(shape, r"[^\W\d_]")]


def laid_out(text: str, shape: str) -> tuple[str, ...]:
    """The parts with the shape's marks, and with runs of letters and of digits where it has them."""
    any_length, _ = _compiled_shape(shape)
    return tuple(any_length.findall(text))


def shaped(text: str, shape: str) -> tuple[str, ...]:
    """The parts that also have as many digits and capitals as the shape."""
    _, exact = _compiled_shape(shape)
    return tuple(filter(exact.fullmatch, laid_out(text, shape)))


def beside(text: str, side: str, occurrence: int, characters: str) -> str:
    """What lies "before", "after", "from" or "through" a run of "digits" or of "letters"."""
    runs = list(RUNS[characters].finditer(text))
    start, end = runs[occurrence - 1 if occurrence > 0 else occurrence].span()
    return {"before": text[:start], "after": text[end:], "from": text[start:], "through": text[:end]}[side]


def proper(text: str) -> str:
    """Each run of letters begins with a capital, as in O'Brien, but for the ends of Ada's and Don't."""
    text = _LETTERS.sub(lambda run: run[0].capitalize(), text)
    for ending in "st":
        text = re.sub(f"([a-zA-Z]['’]){ending.upper()}( |$)", rf"\1{ending}\2", text)
    return text


def translate(text: str, table: dict[str, str]) -> str:
    """Replaces each run of letters that the table has in small letters."""
    return _LETTERS.sub(lambda run: table.get(run[0].lower(), run[0]), text)


def digits(text: str) -> tuple[str, ...]:
    return tuple(_DIGITS.findall(text))


def as_number(text: str) -> int:
    return int(text.strip())


def as_text(number: int) -> str:
    return f"{number:d}"


def made_of(text: str, parts: tuple[str, ...]) -> bool:
    within(len(text) * len(parts))
    reached = {0}
    for place in range(len(text)):
        if place in reached:
            reached.update(place + len(part) for part in parts if text.startswith(part, place))
    return len(text) in reached
