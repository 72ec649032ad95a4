"""Records in blocks, so that each step of the work is one call for many symbols, and memory stays bounded."""

from collections.abc import Iterable, Iterator

from ritornel.data.reading import Record

BLOCK = 1 << 16  # symbols, each record's end included


def blocks(records: Iterable[Record], enough: float = BLOCK) -> Iterator[list[Record]]:
    """A block closes with the record that brings it to `enough` symbols."""
    block = []
    size = 0
    for record in records:
        block.append(record)
        size += len(record.symbols) + 1
        if size >= enough:
            yield block
            block = []
            size = 0
    if block:
        yield block
