"""Column names as names in source code."""

import re
from collections.abc import Iterable

from ritornel.rules.programs.primitives.texts import strip_accents
from ritornel.rules.programs.steps import unused_name

_LONGEST = 40


def identifiers(columns: Iterable[str], reserved: Iterable[str]) -> list[str]:
    """Distinct names in small ASCII letters, digits and underscores."""
    taken = set(reserved)
    names = []
    for column in columns:
        name = "_".join(re.findall("[a-z0-9]+", strip_accents(column).lower()))[:_LONGEST]
        if not name[:1].isalpha() or name in taken:
            name = f"column_{name}".rstrip("_")
        names.append(unused_name(name, taken))
        taken.add(names[-1])
    return names
