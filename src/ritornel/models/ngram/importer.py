"""Telling an ARPA file from a model file. Every command that opens a model asks, so this imports no kernel."""

from pkgutil import resolve_name

from ritornel.core.predictor import Storable
from ritornel.data.decoding import Source, open_binary, plain_suffix
from ritornel.data.reading import Reading

REMARK = b"# ritornel "  # the first line of a file that we wrote begins so

_ARPA_FILE = "ritornel.models.ngram.arpa_file"


def recognises(path: Source) -> bool:
    """Whether a file, compressed or not, is named as ARPA or has its `\\data\\` mark near the top."""
    with open_binary(path) as stream:
        top = stream.read(1 << 16)
    if top[8:9] == b"{":  # the header of a model file, whose vocabulary may hold any word
        return False
    return plain_suffix(path) == ".arpa" or top.startswith(REMARK) or b"\\data\\" in top.replace(b"\0", b"")


def read(path: Source) -> Storable:
    return resolve_name(_ARPA_FILE).read(path)


def reading(path: Source) -> Reading:
    return resolve_name(_ARPA_FILE).reading(path)
