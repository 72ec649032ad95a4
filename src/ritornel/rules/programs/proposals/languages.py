"""The names of months and days in other languages, from Babel. A program keeps its own copy of those that it uses."""

import re
from collections.abc import Iterator
from functools import cache, partial

from babel.dates import get_day_names, get_month_names

from ritornel.rules.programs.language import Column, Found, Program
from ritornel.rules.programs.primitives.dates import MONTHS, WEEKDAYS
from ritornel.rules.programs.primitives.texts import letters
from ritornel.rules.programs.proposals.patterns import Spelling
from ritornel.rules.programs.proposals.pieces import UNUSUAL, step

#: The languages that write these names as single words.
_LANGUAGES = "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "ro", "hu", "tr", "id", "ru", "uk"
_SHORTEST_NAME = 2
_ENGLISH = {form.lower() for name in (*MONTHS, *WEEKDAYS) for form in (name, name[:3])}


@cache
def _months(language: str) -> dict[str, str]:
    """The English for each form of a month's name, in small letters."""
    table = {}
    for context in "format", "stand-alone":
        for width in "wide", "abbreviated":
            for number, name in get_month_names(width, context, language).items():
                table[name.lower().rstrip(".")] = MONTHS[number - 1]
    return table


@cache
def _names(language: str, short: bool) -> dict[str, str]:
    """The language's name for each English month and day, in full or short. English spells May alike in both."""
    width = "abbreviated" if short else "wide"
    months = get_month_names(width, "format", language)  # type: ignore[arg-type]
    days = get_day_names(width, "format", language)  # type: ignore[arg-type]
    table = {name: months[number] for number, name in enumerate(MONTHS, 1)}
    table |= {name: days[number] for number, name in enumerate(WEEKDAYS)}
    return {(english[:3] if short else english).lower(): name.rstrip(".") for english, name in table.items()}


def _foreign_words(column: Column) -> set[str]:
    return {word for cell in column for word in letters(cell.lower()) if len(word) >= _SHORTEST_NAME} - _ENGLISH


def into_english(text: Found) -> Iterator[Found]:
    """For each language in which most cells name a month."""
    # Babel takes a while to load each language, so names and prose are not looked up.
    may_be_dates = all(re.search("[0-9]", cell) or len(letters(cell)) <= 1 for cell in text[0])
    foreign = _foreign_words(text[0]) if may_be_dates else set()
    for language in _LANGUAGES if foreign else ():
        table = _months(language)
        naming = sum(not table.keys().isdisjoint(letters(cell.lower())) for cell in text[0])
        if not foreign.isdisjoint(table) and 2 * naming > len(text[0]):
            yield step("translate", UNUSUAL, text, Program("table", (), table))


def spellings(targets: Column) -> Iterator[Spelling]:
    """For each language of which the targets have a month's or a day's name."""
    foreign = _foreign_words(targets)
    for language in _LANGUAGES if foreign else ():
        for short in False, True:
            table = _names(language, short)
            if any(name.lower() in foreign for name in table.values()):
                capitalised = {english: name.capitalize() for english, name in table.items()}
                yield partial(_translated, table)
                yield partial(_translated, capitalised)


def _translated(table: dict[str, str], text: Found) -> Found:
    return step("translate", UNUSUAL, text, Program("table", (), table))
