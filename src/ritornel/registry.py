"""Tables name their entries as "module:attribute", so that only what a run uses is imported."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from ritornel.errors import InputError, unknown_name

# What users have registered, by table and name. Worker processes are given it with their jobs.
ADDED: dict[tuple[str, str], object] = {}


class UnregisteredError(InputError):
    """A stored model needs a part that its author registered, and this program has not."""

    def __init__(self, what: str, name: object) -> None:
        super().__init__(f"needs the {what} {name!r}; register it with ritornel.extend before loading the model")


def look_up(table: Mapping[str, object], name: str, what: str) -> Any:
    if name not in table:
        raise unknown_name(what, name, table)
    entry = table[name]
    return resolve_name(entry) if isinstance(entry, str) else entry


def add(entries: Mapping[tuple[str, str], object]) -> None:
    for (table, name), entry in list(entries.items()):
        resolve_name(table)[name] = ADDED[table, name] = entry
