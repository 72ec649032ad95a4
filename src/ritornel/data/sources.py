"""Whatever a user passes as data becomes one stream of records."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ritornel.data import limits, tables
from ritornel.data.decoding import STANDARD_INPUT, check_expansion, plain_suffix
from ritornel.data.formats import FORMATS, Format
from ritornel.data.reading import Reading, Record
from ritornel.data.tokenisers import compose
from ritornel.errors import InputError

Data = Any  # a path, a DataFrame, a sequence of symbols inside a list, a Record, or a list of any of these

_BY_SUFFIX = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}
_IN_MEMORY = "<data>"


class Sources:
    """Data with its folders listed and its paths checked, so that a mistake shows before any work is done."""

    def __init__(self, data: Data) -> None:
        if isinstance(data, Sources):
            self._items: list[Any] = data._items
            return
        if isinstance(data, str | os.PathLike | Record) or _is_frame(data):
            data = [data]
        if not isinstance(data, Iterable):
            raise InputError(f"data must be paths, a DataFrame or lists of symbols, not {type(data).__name__}")
        self._items = []
        for item in data:
            self._items += _files(os.fspath(item)) if isinstance(item, str | os.PathLike) else [item]
        if not self._items:
            raise InputError("no data was given")

    def __str__(self) -> str:
        names = dict.fromkeys(
            item if isinstance(item, str) else getattr(item, "source", _IN_MEMORY) for item in self._items
        )
        return ", ".join(list(names)[:3]) + (", ..." if len(names) > 3 else "")

    def melodic(self, reading: Reading) -> bool:
        return reading.tokens == "pitch" or any(
            _format(item, reading).melodic
            if isinstance(item, str)
            else isinstance(item, Record) and "onset" in item.features
            for item in self._items
        )

    def lone_text(self, reading: Reading) -> str | None:
        """The path, if the data is one file of plain text."""
        first = self._items[0]
        is_text = len(self._items) == 1 and isinstance(first, str) and _format(first, reading) is FORMATS["text"]
        return first if is_text else None

    def read(self, reading: Reading, held: bool = False) -> Iterator[Record]:
        """`held` says that the caller keeps it all, so that a compressed file may not expand without bound."""
        only_xes = all(isinstance(item, str) and _format(item, reading) is FORMATS["xes"] for item in self._items)
        if reading.columns_named and reading.sort_by and not reading.symbol and not only_xes:
            raise InputError("a table with a symbol per row needs both --sequence COLUMN and --symbol COLUMN", self)
        empty = True
        for record in self._records(reading, held):
            empty = False
            yield record
        if empty and reading.skip_bad:
            raise InputError("nothing is left once the bad files are skipped", self)

    def _read_file(self, path: str, reading: Reading, held: bool) -> Iterator[Record]:
        format = _format(path, reading)
        try:
            if held or reading.skip_bad or not format.streamed or (reading.symbol and format is not FORMATS["text"]):
                check_expansion(path, limits.LARGEST_MELODY if format.melodic else None)
            records = resolve_name(format.reader)(path, reading)
            yield from list(records) if reading.skip_bad else records  # a file is skipped whole or not at all
        except InputError as error:
            if reading.skip_bad:
                logging.getLogger("ritornel").warning(f"skipped {error}")
            elif len(self._items) > 1 and "--skip-bad" not in str(error):
                raise InputError(f"{error}; --skip-bad goes on without this file") from None
            else:
                raise

    def _records(self, reading: Reading, held: bool) -> Iterator[Record]:
        for number, item in enumerate(self._items, 1):
            if isinstance(item, Record):
                yield item
            elif isinstance(item, str):
                yield from self._read_file(item, reading, held)
            elif _is_frame(item):
                cells = item.astype(object).where(item.notna(), None).rename(columns=str).to_dict("records")
                yield from tables.sequences(enumerate(cells, 1), reading, _IN_MEMORY)
            elif isinstance(item, Iterable):
                symbols = as_symbols(item, reading, _IN_MEMORY, number)
                yield Record(symbols, _IN_MEMORY, number, number, follows=reading.continuous and number > 1)
            else:
                raise InputError(f"a sequence must be a list of symbols, not {item!r}", _IN_MEMORY, number)


def as_symbols(
    sequence: str | Iterable[Any], reading: Reading, source: object = None, line: int | None = None
) -> list[str]:
    """A string is tokenised; the items of anything else are the symbols."""
    if isinstance(sequence, str):
        return reading.split(sequence, source, line)
    symbols = [compose(tables.cell_text(symbol)) for symbol in sequence]
    return reading.split(" ".join(symbols), source, line) if reading.tokens == "pitch" else symbols


def _is_frame(data: Data) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def _format(path: str, reading: Reading) -> Format:
    format = _BY_SUFFIX.get(plain_suffix(path), FORMATS["text"])
    return FORMATS["delimited"] if format is FORMATS["text"] and reading.columns_named else format


def _files(path: str) -> list[str]:
    if path == STANDARD_INPUT:
        return [path]
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
        hint = "; a string is a path, and a sequence is a list of symbols in a list" if " " in path else ""
        raise InputError(f"no such file or folder{hint}", path[:200])
    if not Path(path).is_dir():
        return [path]
    visible = (file for file in sorted(Path(path).rglob("*")) if not _hidden(file.relative_to(path)))
    files = [str(file) for file in visible if file.is_file()]
    known = [file for file in files if plain_suffix(file) in _BY_SUFFIX]
    # Notes and indexes often lie beside melodies, and are not melodies.
    chosen = [file for file in known if _BY_SUFFIX[plain_suffix(file)].melodic] or known
    if not chosen:
        raise InputError(f"the folder has no file of a known kind ({' '.join(_BY_SUFFIX)})", path)
    if left := sorted(set(files) - set(chosen)):
        logging.getLogger("ritornel").info(f"{path}: left out {len(left)} file(s) of other kinds, such as {left[0]}")
    return chosen


def _hidden(path: Path) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
