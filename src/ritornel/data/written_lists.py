"""Lines that may be lists of words in some notation. Its brackets and commas are symbols in many a language."""

import re

from ritornel.data.faults import warn
from ritornel.errors import InputError

_QUOTED_WORD = r"""(?:'\w[^'"]*'|"\w[^'"]*")"""
_QUOTED_LIST = re.compile(rf"(?:\[|c?\(|\{{) ?{_QUOTED_WORD}(?:(?:, ?| ){_QUOTED_WORD})*,? ?[])}}],?")
_EMPTY_LISTS = ("[]", "()", "{}")
_WORD = r"\w(?:[\w.]|-(?!-?>))*"  # its hyphen begins no arrow
_JOINED_WORDS = re.compile(
    rf"(?P<bracket>[\[{{])?{_WORD}(?P<mark>[,;|→>]|--?>|=>){_WORD}(?:(?P=mark){_WORD})*(?P=mark)?[]}}]?"
)
_NAMES = {",": "commas", ";": "semicolons", "|": "bars"}


def refuse_quoted_lists(lines: list[str], source: str) -> None:
    """If every line is a flat list of quoted words, as a program prints one. Other JSON or code is text to learn."""
    filled = [line for line in lines if line not in _EMPTY_LISTS]
    if filled and all(map(_QUOTED_LIST.fullmatch, filled)):
        cause = f"each line may be a list of symbols or a text, as {filled[0][:40]} may"
        remedy = r'--tokens "regex:(?<=[\x22\x27])\w[^\x22\x27]*" reads the items, and --tokens chars the whole line'
        raise InputError(f"{cause}; {remedy}", source)


def point_out_joined_words(lines: list[str], source: str) -> None:
    """Say how to split lines without spaces, if most of them are words with one mark between them."""
    joined = [match for line in lines if (match := _JOINED_WORDS.fullmatch(line))]
    if 2 * len(joined) < len(lines):
        return
    mark = joined[0]["mark"]
    pattern = f"[^{mark}]+" if mark in _NAMES and not joined[0]["bracket"] else r"\w+([.-]\w+)*"
    remedy = f'to split them at their {_NAMES.get(mark, "arrows")}, give --tokens "regex:{pattern}"'
    warn(f"the lines have no spaces, and are read as characters; {remedy}", source)
