"""Plain text: a sequence per line, or per file."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

from ritornel.data.decoding import Piece, in_lines, read_stretches
from ritornel.data.limits import check_symbols
from ritornel.data.reading import Reading, Record
from ritornel.data.tokenisers import compose


def read(path: str, reading: Reading) -> Iterator[Record]:
    return records(in_lines(read_stretches(path, reading.encoding)), path, reading)


def read_whole(path: str, reading: Reading) -> Iterator[Record]:
    """The file as one sequence of characters, in pieces. Each piece has the row at which it starts."""
    if Path(path).is_file() and not Path(path).stat().st_size:
        yield Record([], path, path, 1)
        return
    stretches = chain(read_stretches(path, reading.encoding), [None])
    follows = False
    for stretch, following in pairwise(stretches):
        assert stretch is not None
        line, text, _ = stretch
        yield Record(reading.split(text, path, line), path, path, line, ends=following is None, follows=follows)
        follows = True


def records(pieces: Iterable[Piece], path: str, reading: Reading) -> Iterator[Record]:
    carried, follows = "", False
    for line, piece, ended in pieces:
        text, carried = carried + piece.rstrip("\n"), ""
        symbols = reading.split(text, path, line)
        if not ended and symbols:
            # The last symbol may go on in the next piece, and so may the one before it: "don" "'" "t".
            text = compose(text)
            cut = len(text)
            for symbol in reversed(symbols[-2:]):
                cut = text.rfind(symbol, 0, cut)
            text, carried = text[:cut], text[cut:]
            symbols = symbols[:-2]
            check_symbols([carried], path, line)
        yield Record(symbols, path, line, line, ends=ended, follows=follows, text=text)
        follows = reading.continuous or not ended
