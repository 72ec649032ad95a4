"""JSON Lines: an object per line. A list in the text column is taken as the symbols themselves."""

import json
from collections.abc import Iterator

from ritornel.data import tables
from ritornel.data.decoding import read_lines
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError


def read(path: str, reading: Reading) -> Iterator[Record]:
    return tables.sequences(_rows(path, reading), reading, path)


def _rows(path: str, reading: Reading) -> Iterator[tables.Row]:
    for number, line in enumerate(read_lines(path, reading.encoding), 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not JSON: {getattr(error, 'msg', error)}", path, number) from None
        if not isinstance(cells, dict):
            raise InputError('each line must be an object, such as {"text": "wo fe wo"}', path, number)
        yield number, cells
