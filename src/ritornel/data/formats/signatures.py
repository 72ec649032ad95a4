"""The formats that a file shows by its first bytes, whatever its name. None of them is a sequence per line."""

import os
import re
import sys
from contextlib import suppress

from ritornel.data.decoding import STANDARD_INPUT, open_binary
from ritornel.data.formats.abbadingo import HEADER, fitting
from ritornel.errors import InputError

_HEAD = 1 << 14  # bytes
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_TAGGED = r"(?![BI]-|O\s)\S++(?:[ \t]++\S++){0,3}[ \t]++"  # a word, and the columns before its tag
# The first that matches counts. Each is tried on `head`, so it has no zero bytes.
_SIGNATURES = {
    "Parquet": r"PAR1\x15",
    "PDF": r"%PDF-\d",
    "ZIP (such as DOCX, xlsx, npz or PyTorch)": r"PK\x03\x04",
    "RTF or old Office (doc, xls)": r"\{\\rtf\d|\x11\u0871\x1a",
    "NumPy": r"NUMPY[\x01-\x03]",
    "pickle": r"[\x02-\x05][^\n]*[\x01-\x08]",
    "SQLite": r"SQLite format 3[\x01-\x08\x10]",
    "HDF5, MATLAB or Arrow": r"HDF\n\x1a|MATLAB \d\.\d MAT-file|ARROW1",
    "MusicXML": r"(?s)\s*<.*<score-(part|time)wise\b",
    "XES": r"(?s)\s*(?=<).*?<log\b(?:.*<trace\b|[^<>]*xes)",
    "HTML": r"(?is)\s*(<[?!].*?)?<(!doctype html|html[ >])",
    "XML": r"\s*(<\?xml\s|<!DOCTYPE\s|<(?!s>)\w[^<>]*+>(\n\s*)?<(?!s>)(\w++)[^<>]*(/>|>[\s\S]*?</\3>))",
    "JSON Lines": rf"\s*\{{ *{_STRING} *:.*(\}} *\n|\Z)",
    "JSON": rf"[\s[]*+\{{\s*{_STRING}\s*:|\s*\[[\s[]*+({_STRING}|-?[\d.]++)\s*,(?!.*\] +\[)({_STRING}|[-\d.,[\] ])*+\n",
    "ARPA": r"(?ms).*^\\data\\\s+ngram +1 *=",
    "ARFF": r"(?is)(%[^\n]*\n|\s)*+@relation\s.*@attribute\s",
    "SPMF": r"([@#%].*\n|\n)*+((<\d+> )?(\d++ ++)+-1 ++)++-2\s",
    "CoNLL-U": r"(#.*\n|\n)*+(1-\d.*\n)?1\t\S+\t(?!\d+\t)([^\t\n]*\t){7}",
    "CoNLL (BIO tags)": rf"-DOCSTART-\s|({_TAGGED}O\n+)*+{_TAGGED}[BI]-\S+\n+({_TAGGED}(O|[BI]-\S+)\n|\Z)",
    "FASTA or FASTQ": r"(;.*\n)*+>.+\n([A-Z*-]++|[ACGTUNacgtun-]++)\n(>|[A-Za-z*-]++\n|\s*\Z)|@.+\n[ACGTN]+\n\+",
    "CHAT, TextGrid or subtitles": r'@(UTF8|Begin)\n|File type = "ooTextFile|WEBVTT\s|1\n[\d:,]+ --> ',
}


def head(path: str) -> str:
    """The start of a file, less its zero bytes (so that UTF-16 matches) and whatever is not UTF-8."""
    start = b""
    with suppress(InputError):  # the reader will say what is wrong
        if path == STANDARD_INPUT and hasattr(sys.stdin.buffer, "peek"):
            start = sys.stdin.buffer.peek(_HEAD)
        elif os.path.isfile(path):  # noqa: PTH113 - any other pipe can be opened only once
            with open_binary(path) as stream:
                start = stream.read(_HEAD)
    return re.sub("\r\n?", "\n", start.replace(b"\0", b"").decode("utf-8-sig", "ignore"))


def recognise(start: str) -> str | None:
    """The name of the format of a file whose `head` is `start`."""
    found = (name for name, signature in _SIGNATURES.items() if re.match(signature, start + "\n"))
    return next(found, "Abbadingo" if _counts_itself(start) else None)


def _counts_itself(start: str) -> bool:
    """Whether the lines below a first one of two counts give their own lengths, with or without a label before."""
    if not (header := HEADER.match(start)):
        return False
    rows = [line.split() for line in start[header.end() :].splitlines() if line.strip()]
    fits = max(sum(fitting(rows, lead)) for lead in (1, 2))
    if len(start) > _HEAD // 5 or len(rows) > 10:  # the last may be cut, and the reader names any other that is wrong
        return fits >= max(0.9 * (len(rows) - 1), 1)
    if len(rows) == int(header[1]):
        return fits == len(rows) > 1 or fits == len(rows) - 1 > 2
    # A line may have been added or deleted by hand. The count of symbols must then bear the format out.
    size = int(header[2])
    for lead in 1, 2:
        symbols = {symbol.partition(":")[0] for row in rows for symbol in row[lead:]}
        in_range = all(int(symbol) < size for symbol in symbols if symbol.isdecimal() and len(symbol) < 10)
        if len(rows) > 1 and all(fitting(rows, lead)) and len(symbols) <= size and in_range:
            return True
    return False
