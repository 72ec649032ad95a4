"""A set of rows as one number, with a byte for each row, so that `&`, `|` and `~` work on all of them at once."""

from collections.abc import Iterable

Rows = int


def rows_where(truths: Iterable[object]) -> Rows:
    return int.from_bytes(bytes(map(bool, truths)), "little")


def members(rows: Rows) -> list[int]:
    return [row for row, byte in enumerate(rows.to_bytes(rows.bit_length() // 8 + 1, "little")) if byte]
