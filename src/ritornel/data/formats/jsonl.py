"""JSON Lines: an object per line. A list in the text column is taken as the symbols themselves."""

import re
from collections.abc import Iterable, Iterator

from pydantic_core import from_json

from ritornel.data import tables
from ritornel.data.decoding import read_lines
from ritornel.data.reading import Reading, Record, Row
from ritornel.errors import InputError

# Half a surrogate pair, as a text cut inside an emoji has, can be stored in no format. The group is what stays.
_HALF_PAIR = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def read(path: str, reading: Reading) -> Iterator[Record]:
    return tables.sequences(rows(read_lines(path, reading.encoding), path), reading, path)


def rows(lines: Iterable[str], path: str, first: int = 1) -> Iterator[Row]:
    for number, line in enumerate(lines, first):
        if not line.strip() or tables.FENCE.fullmatch(line):
            continue
        try:
            cells = from_json(_HALF_PAIR.sub(lambda match: match[1] or "\ufffd", line))
        except ValueError as error:
            cause = str(error).partition(" at line")[0].replace("recursion limit exceeded", "nested over 200 deep")
            raise InputError(f"not JSON: {cause}", path, number) from None
        if not isinstance(cells, dict):
            raise InputError('each line must be an object, such as {"text": "wo fe wo"}', path, number)
        yield Row(cells, path, number)
