"""Totals and other facts on standard output."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ritornel.terminal import printable


def print_facts(facts: Mapping[str, Any], as_json: bool) -> None:
    """One JSON object, or TSV with a name and a value on each line."""
    if as_json:
        print(json.dumps(facts))
        return
    print("name\tvalue")
    for name, value in _flattened("", facts):
        print(f"{printable(name)}\t{printable(value)}")


def print_totals(totals: Mapping[str, Any], as_json: bool) -> None:
    """As `print_facts`; a classifier's confusion table follows after a blank line, with a row per true label.

    A table that leaves out its zeros has a row for each pair of labels instead.
    """
    from ritornel.data.tables import cell_text

    confusion = None if as_json else totals.get("confusion")
    print_facts({**totals, "confusion": None} if confusion else totals, as_json)
    if not confusion:
        return
    columns = list(next(iter(confusion.values())))
    if all(list(counts) == columns for counts in confusion.values()):
        rows = [["true/predicted", *columns], *([true, *counts.values()] for true, counts in confusion.items())]
    else:
        rows = [["true", "predicted", "sequences"]]
        rows += [[true, *pair] for true, counts in confusion.items() for pair in counts.items()]
    print("\n" + "\n".join("\t".join(printable(cell_text(cell)) for cell in row) for row in rows))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        value = {str(item.get("seed", index)): item for index, item in enumerate(value, 1)}
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flattened(f"{name}.{_text(key)}" if name else key, item)
    elif value is not None:
        yield name, _text(value)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_text, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else str(value)
