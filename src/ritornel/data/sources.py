"""Whatever a user passes as data becomes one stream of records."""

import csv
import logging
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ritornel.data import folders, limits, tables
from ritornel.data.columns import Column, items_of
from ritornel.data.decoding import STANDARD_INPUT, check_expansion, plain_suffix
from ritornel.data.faults import skippable, warn
from ritornel.data.folders import data_files
from ritornel.data.formats import BY_SUFFIX, FORMATS, Format
from ritornel.data.formats.signatures import head, recognise
from ritornel.data.reading import IN_MEMORY, Reading, Record
from ritornel.data.shared_ids import across_tables
from ritornel.errors import InputError
from ritornel.files import check_input

Data = Any  # a column; or a path, a DataFrame, a sequence of symbols inside a list, a Record, or a list of these

_MARKUP = ("HTML", "XML", "JSON", "JSON Lines")  # on which models of characters are often trained
_DOCUMENT = re.compile(r'(<[?!][^>]*>\s*)*<([\w:.-]++).*(</\2>|/>)|\[.*\]|\{.*\}|".*"|[\w.+-]+')
_TEXT = FORMATS["text"]
_FEWEST_VALUES = 3  # to train on. Fewer strings are more likely paths that were mistyped


class Sources:
    """Data with its paths checked, so that a mistake shows before any work is done.

    Which of a folder's files are data depends on the reading, so folders are listed when that is first given.
    """

    def __init__(self, data: Data, held_out: "Sources | None" = None) -> None:
        """The files of `held_out` are left out, under whatever name, link or folder they are reached, as are copies."""
        if isinstance(data, str | os.PathLike | Record) or _is_frame(data):
            data = [data]
        elif isinstance(data, Iterable):
            data = items_of(data)
        if not isinstance(data, Iterable | Sources):
            raise InputError(f"data must be paths, a DataFrame or lists of symbols, not {type(data).__name__}")
        self._given: list[Any] = data._given if isinstance(data, Sources) else list(map(_checked, data))
        self._held_out: Sources | None = held_out or (data._held_out if isinstance(data, Sources) else None)
        self._listings: dict[bool, list[Any]] = {}
        if not self._given:
            raise InputError("no data was given")

    def __str__(self) -> str:
        names = dict.fromkeys(
            item if isinstance(item, str) else item.source if isinstance(item, Record) else IN_MEMORY
            for item in self._given
        )
        return ", ".join(list(names)[:3]) + (", ..." if len(names) > 3 else "")

    @property
    def already_read(self) -> bool:
        """Whether these are records, on which the reading options have had their effect."""
        return isinstance(self._given[0], Record)

    def without(self, held_out: "Sources") -> "Sources":
        return Sources(self, held_out)

    def _items(self, reading: Reading) -> list[Any]:
        """What was given, with files in place of each folder."""
        if reading.per_file not in self._listings:
            items = [own for item in self._given for own in _listed(item, reading)]
            self._listings[reading.per_file] = self._not_held_out(items, reading)
        return self._listings[reading.per_file]

    def _paths(self, reading: Reading) -> list[str]:
        return [item for item in self._items(reading) if isinstance(item, str)]

    def _not_held_out(self, items: list[Any], reading: Reading) -> list[Any]:
        if self._held_out is None:
            return items
        held = {_identity(path) for path in self._held_out._paths(reading)}
        paths = [item for item in items if isinstance(item, str)]
        copies = set(folders.copies_among(paths, self._held_out._paths(reading)))
        shared = [path for path in paths if path in copies or _identity(path) in held]
        if len(shared) == len(items):
            cause = "is held out too, or a copy of it is, which leaves nothing to train on"
            raise InputError(f"{cause}; hold out other data", self)
        if shared:
            logging.getLogger("ritornel").info(f"Not training on {len(shared)} held-out file(s), such as {shared[0]}.")
        return [item for item in items if not (isinstance(item, str) and item in shared)]

    def melodic(self, reading: Reading) -> bool:
        of_notes = any(isinstance(item, Record) and "onset" in item.features for item in self._given)
        return reading.tokens == "pitch" or of_notes or any(format.melodic for format in self._formats(reading))

    def lone_text(self, reading: Reading) -> str | None:
        """The path, if the data is one file of plain text."""
        paths = self._paths(reading)
        if len(self._items(reading)) == len(paths) == 1 and _format(paths[0], reading) is _TEXT:
            self._check_options(reading)
            return paths[0]
        return None

    def read(self, reading: Reading, held: bool = False) -> Iterator[Record]:
        """`held` says that the caller keeps it all, so that a compressed file may not expand without bound."""
        self._check_options(reading)
        items = enumerate(self._items(reading), 1)
        records = chain.from_iterable(self._read_item(item, number, reading, held) for number, item in items)
        empty = True
        for record in across_tables(records, reading, str(self)) if self._may_share_ids(reading) else records:
            empty = False
            yield record
        if empty and reading.skip_bad:
            raise InputError("nothing is left once the bad files are skipped", self)

    def examples(self, reading: Reading) -> Iterator[Record]:
        """What training learns from. Only a classifier learns from strings that lie outside the language."""
        if isinstance(column := self._given[0], Column) and len(column.cells) < _FEWEST_VALUES:
            _as_paths(column)
        left_out = 0
        for record in self.read(reading, held=True):
            if record.counterexample and reading.label is None:
                left_out += 1
            else:
                yield record
        if left_out:
            warn(f"left out {left_out:,} string(s) whose label is not 1; --label label learns to tell them apart", self)

    def _may_share_ids(self, reading: Reading) -> bool:
        """Whether the data is a log in several files or sheets."""
        paths = self._paths(reading)
        if not reading.symbol or len(paths) < len(self._items(reading)):
            return False
        return len(paths) > 1 or plain_suffix(paths[0]) == ".xlsx"

    def _formats(self, reading: Reading) -> set[Format]:
        return {format for path in self._paths(reading) if isinstance(format := _format(path, reading), Format)}

    def _check_options(self, reading: Reading) -> None:
        formats = self._formats(reading)
        if reading.columns_named and reading.sort_by and not reading.symbol and formats != {FORMATS["xes"]}:
            raise InputError("a table with a symbol per row needs both --sequence COLUMN and --symbol COLUMN", self)
        formats |= {FORMATS["parquet"] if _is_frame(item) else _TEXT for item in self._given if type(item) is not str}
        used = {"lowercase", "trim", "skip_bad", "label", "input", "target", "per_file"}
        used |= {name for format in formats for name in format.options.split()}
        if not (reading.sort_by or reading.time or reading.attributes or FORMATS["xes"] in formats):
            used -= {"date_format", "time_zone"}
        if not reading.time:
            used -= {"time_unit"}
        is_cut = reading.split_cells or reading.cuts_symbols
        used -= {"tokens"} if reading.symbol and not is_cut and _TEXT not in formats else set()
        used |= {"tokens", "attributes"} if reading.tokens == "pitch" else set()
        idle = [f"--{name.replace('_', '-')}" for name in reading.changed if name not in used]
        if idle and formats and not self.already_read:
            warn(f"{' and '.join(idle)} can have no effect on this data", self)

    def _read_item(self, item: Any, number: int, reading: Reading, held: bool) -> Iterable[Record]:
        if isinstance(item, Record):
            return [item]
        if isinstance(item, str):
            return self._read_file(item, reading, held)
        if isinstance(item, Column):
            return item.records(reading)
        if _is_frame(item):
            frame = item.to_pandas() if hasattr(type(item), "to_pandas") else item
            return tables.sequences(tables.frame_rows(frame, IN_MEMORY), reading, IN_MEMORY)
        if not isinstance(item := tables.plain(item), Iterable):
            raise InputError(f"a sequence must be a list of symbols, not {item!r}", IN_MEMORY, number)
        symbols = tables.as_symbols(item, reading, IN_MEMORY, number)
        return [Record(symbols, IN_MEMORY, number, number, follows=reading.continuous and number > 1)]

    def _read_file(self, path: str, reading: Reading, held: bool) -> Iterator[Record]:
        with skippable("file", reading.skip_bad, len(self._items(reading))):
            if (format := _format(path, reading)) in _MARKUP and reading.tokens == "chars":
                warn(f"the format is {format}, and its markup is read too; --as-text says it is meant", path)
                format = _TEXT
            if isinstance(format, str):
                remedy = "name its columns" if format == "JSON Lines" else "save it as a sequence per line or a table"
                raise InputError(f"the format is {format}; {remedy}, or give --as-text to read it as it stands", path)
            if held or reading.skip_bad or not format.streamed or (reading.symbol and format is not _TEXT):
                check_expansion(path, limits.LARGEST_MELODY if format.melodic else None)
            records = resolve_name(format.reader)(path, reading)
            yield from list(records) if reading.skip_bad else records  # a file is skipped whole or not at all


def _identity(path: str) -> object:
    if path == STANDARD_INPUT:
        return path
    status = Path(path).stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)  # some drives number no files


def _is_frame(data: Data) -> bool:
    """Of pandas, Polars or Arrow."""
    return hasattr(data, "columns")


def _format(path: str, reading: Reading) -> Format | str:
    """The file's format, or the name of one that Ritornel does not read."""
    if reading.per_file:
        return FORMATS["whole"]
    suffix = plain_suffix(path)
    format = BY_SUFFIX.get(suffix, _TEXT)
    if format is FORMATS["delimited"] and reading.as_text and not reading.columns_named:
        return _TEXT
    if format is not _TEXT and suffix != ".xml":
        return format
    start = head(path)
    name, fewest = None if reading.as_text else recognise(start), 2 if reading.symbol else 1
    if reading.text or reading.input or reading.symbol:  # named or remembered, these show a table under any name
        lines = start.lstrip().split("\n")[: tables.HEADER_SEARCH if reading.symbol else 1]
        grid = (next(csv.reader([line], delimiter=separator)) for line in lines for separator in ",\t;|")
        if name == "JSON Lines" or any(tables.header_score(row, reading) for row in grid if len(row) >= fewest):
            return FORMATS["jsonl" if name == "JSON Lines" else "delimited"]
    may_be_lines = name in _MARKUP and suffix in _TEXT.suffixes and not reading.columns_named
    if may_be_lines and _has_a_document_per_line(start, fewest=1 if reading.tokens == "chars" else 2):
        return _TEXT
    if name is not None and (name, suffix) != ("XML", ".xml"):
        return FORMATS.get(name.lower(), name)
    return _TEXT if reading.as_text else FORMATS["delimited"] if reading.columns_named and format is _TEXT else format


def _has_a_document_per_line(start: str, fewest: int) -> bool:
    """The last line of a file's start may be cut short."""
    lines = [line.strip() for line in start.split("\n")[:-1] if line.strip()]
    whole = [bool(_DOCUMENT.fullmatch(line)) for line in lines]
    return len(lines) >= fewest and whole[0] and 2 * sum(whole) > len(lines)


def _checked(item: Any) -> Any:
    """The item, with a path as a string."""
    if not isinstance(item, str | os.PathLike):
        return item
    path = str(os.fspath(item))
    if path != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110 - Path raises on a name that is too long
        hint = "; a string by itself is a path, and values go in a list" if " " in path and type(item) is str else ""
        raise InputError(f"no such file or folder{hint}", path[:200])
    if not _is_folder(path):
        check_input(path)
    return path


def _is_folder(item: Any) -> bool:
    return isinstance(item, str) and item != STANDARD_INPUT and Path(item).is_dir()


def _as_paths(column: Column) -> list[Any]:
    return list(map(_checked, column.cells))


def _listed(item: Any, reading: Reading) -> list[Any]:
    """The item itself, or the files of a folder."""
    if isinstance(item, Column) and reading.per_file:
        return [file for path in _as_paths(item) for file in _listed(path, reading)]
    if not _is_folder(item):
        return [item]
    files = folders.whole_files(item) if reading.per_file else data_files(item)
    for file in files:
        check_input(file)
    return files
