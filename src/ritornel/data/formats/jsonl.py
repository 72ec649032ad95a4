"""JSON Lines: an object per line. A list in the text column is taken as the symbols themselves."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ritornel.data import tables
from ritornel.data.decoding import read_lines
from ritornel.data.limits import DEEPEST
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read(path: str, reading: Reading) -> Iterator[Record]:
    return tables.sequences(_rows(path, reading), reading, path)


def _rows(path: str, reading: Reading) -> Iterator[tables.Row]:
    for number, line in enumerate(read_lines(path, reading.encoding), 1):
        if not line.strip() or tables.FENCE.fullmatch(line):
            continue
        try:
            cells = json.loads(line)
            if line.count("[") + line.count("{") > DEEPEST and _depth(cells) > DEEPEST:
                raise RecursionError
        except RecursionError:
            raise InputError(f"the JSON is nested over {DEEPEST} deep", path, number) from None
        except ValueError as error:
            raise InputError(f"not JSON: {getattr(error, 'msg', error)}", path, number) from None
        if not isinstance(cells, dict):
            raise InputError('each line must be an object, such as {"text": "wo fe wo"}', path, number)
        if _SURROGATE.search(line):  # half a pair, as a text cut inside an emoji has, can be stored in no format
            cells = json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(cells, ensure_ascii=False)))
        yield number, cells


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth
