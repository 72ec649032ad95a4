"""Users' text on a terminal."""

import re

_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out control codes, which a terminal would otherwise obey."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
