"""Primitives on texts alone."""

import re
import unicodedata

from ritornel.rules.programs.primitives.limits import within

_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_WHOLE_WORDS = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_LETTERS = re.compile(r"[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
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


def pad(text: str, width: int) -> str:
    return text.rjust(within(width))


def proper(text: str) -> str:
    """Each run of letters begins with a capital, as in a spreadsheet."""
    return _LETTERS.sub(lambda run: run[0].capitalize(), text)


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
