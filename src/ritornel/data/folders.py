"""Which of a folder's files are its data."""

import filecmp
import re
from collections import defaultdict
from itertools import filterfalse
from pathlib import Path

from ritornel.data.decoding import STANDARD_INPUT, plain_name, plain_suffix
from ritornel.data.faults import warn
from ritornel.data.formats import BY_SUFFIX, FORMATS
from ritornel.data.formats.signatures import head, recognise
from ritornel.errors import InputError
from ritornel.files import is_output

_ABOUT_THE_DATA = re.compile(r"(read[ _-]?me|licen[cs]e|copying|changelog)(\.(txt|text|md|rst))?", re.IGNORECASE)
_BINARY = re.compile('[\x01-\x08\x0e-\x19]|^.{0,4}{"__metadata__')  # control characters, or one of our models
_FAR_LARGER = 10  # times; an index of melodies may well be larger than they are


def data_files(folder: str) -> list[str]:
    """Those of known kinds, in sorted order; melodies alone if there are any. What is left out must be the lesser."""
    files = [file for file in _listed(folder) if not _ABOUT_THE_DATA.fullmatch(plain_name(file).name)]
    known = [file for file in files if _is_of_known_kind(file)]
    chosen = [file for file in known if BY_SUFFIX[plain_suffix(file)].melodic] or _without_notes(_without_copies(known))
    if not chosen:
        remedy = "to read others, name the files, or a pattern such as *.log"
        raise InputError(f"the folder has no file of a known kind ({' '.join(BY_SUFFIX)}); {remedy}", folder)
    if left := sorted(set(files) - set(chosen)):
        _refuse_if_outweighed(chosen, left, folder)
        warn(f"left out {len(left):,} file(s) of other kinds, such as {left[0]}", folder)
    return chosen


def whole_files(folder: str) -> list[str]:
    """All of them, whatever their suffixes, but for those that tell about the others."""
    files = [file for file in _listed(folder) if not _ABOUT_THE_DATA.fullmatch(Path(file).name)]
    if not files:
        raise InputError("the folder has no files", folder)
    return files


def copies_among(files: list[str], originals: list[str]) -> list[str]:
    """Those `files` that hold the same bytes as one of the `originals`. A pipe is not read."""
    by_size = defaultdict(list)
    for original in filter(_is_stored, originals):
        by_size[_size([original])].append(original)
    return [
        file
        for file in filter(_is_stored, files)
        if any(filecmp.cmp(file, original, shallow=False) for original in by_size[_size([file])])
    ]


def _is_stored(file: str) -> bool:
    return file != STANDARD_INPUT and Path(file).is_file()


def _listed(folder: str) -> list[str]:
    files = []
    for path in sorted(Path(folder).rglob("*")):
        if any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts):
            continue
        if path.is_file():
            files.append(str(path))
        elif path.is_symlink():
            warn("this link is not followed; to read what it leads to, name it too", path)
    return files


def _is_of_known_kind(file: str) -> bool:
    suffix = plain_suffix(file)
    return recognise(head(file)) == "MusicXML" if suffix == ".xml" else suffix in BY_SUFFIX


def _without_copies(files: list[str]) -> list[str]:
    """A Parquet file often lies beside the table of the same name that it was made from."""
    parquet = {file for file in files if BY_SUFFIX[plain_suffix(file)] is FORMATS["parquet"]}
    others = {plain_name(file).stem for file in files if file not in parquet}
    return [file for file in files if file not in parquet or plain_name(file).stem not in others]


def _without_notes(files: list[str]) -> list[str]:
    """Plain text beside XES logs is about them."""
    if any(BY_SUFFIX[plain_suffix(file)] is FORMATS["xes"] for file in files):
        return [file for file in files if BY_SUFFIX[plain_suffix(file)] is not FORMATS["text"]]
    return files


def _refuse_if_outweighed(chosen: list[str], left: list[str], folder: str) -> None:
    """A stray file of a known kind must not stand in for the text that the folder is full of."""
    by_suffix = defaultdict(list)
    for file in filterfalse(is_output, left):
        by_suffix[plain_suffix(file)].append(file)
    for suffix, files in by_suffix.items():
        more = len(files) > len(chosen) or _size(files) > _FAR_LARGER * _size(chosen)
        if more and not _BINARY.search(head(files[0])):
            cause = f"it is not clear whether {len(files):,} file(s) such as {files[0]} are the data"
            patterns = f"*{suffix} or *{plain_suffix(chosen[0])}"
            remedy = f"name the files that are meant, or a pattern such as {patterns}"
            raise InputError(f"{cause}, or {len(chosen):,} such as {chosen[0]}; {remedy}", folder)


def _size(files: list[str]) -> int:
    return sum(Path(file).stat().st_size for file in files)
