"""Tables name their entries as "module:attribute", so that only what a run uses is imported."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from ritornel.errors import unknown_name


def look_up(table: Mapping[str, str], name: str, what: str) -> Any:
    if name not in table:
        raise unknown_name(what, name, table)
    return resolve_name(table[name])
