"""Primitives on texts alone."""

import re

from ritornel.rules.programs.primitives.limits import within

_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")


def words(text: str) -> tuple[str, ...]:
    return tuple(_LETTERS_AND_DIGITS.findall(text))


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
