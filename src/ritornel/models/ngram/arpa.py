"""The ARPA text format of back-off n-gram models, read as other toolkits write it."""

import logging
import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ritornel import progress
from ritornel.data.decoding import Source, open_binary, read_blocks
from ritornel.data.tokenisers import compose
from ritornel.errors import InputError
from ritornel.jit.compile import interpreted
from ritornel.models.ngram import word_kernels as kernels
from ritornel.models.ngram.ahead import mapped_ahead
from ritornel.models.ngram.table import NEVER, Listed, NgramTable, Order, assemble, enter
from ritornel.threads import thread_count

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
_LN_10 = float(np.log(10))
_LOG10_WITHOUT_UNKNOWN = -7.0
_LARGEST = 1e9  # of a logarithm; sums and squares of such are finite in single precision
_ROUNDING = 1e-4  # of a log probability of 0, which some toolkits leave a hair above it
_SPACE = "▁"
# A mark stands alone on its line: the preamble of the CMU toolkit quotes every one of them.
_MARK = re.compile(rb"[ \t]*\\(data\\|end\\|\d+-grams:)[ \t]*\n")
_BLOCK = 1 << 18  # characters that are read at a time
_SHORT = 100_000  # bytes, which Python reads in about the time that it takes to load the kernels
_LINES_A_BLOCK = 100_000  # that are written


class _Piece(NamedTuple):
    """Whole lines of one section."""

    section: tuple[str, int]  # its mark, and the line of that
    line: int
    body: bytes


class _Entries(NamedTuple):
    """The n-grams of a piece."""

    text: np.ndarray
    spans: np.ndarray  # [order * n, 2]: all the first words, then all the second, ...
    lines: np.ndarray
    weights: np.ndarray  # [2, n]: the log10 of the probability and of the back-off weight


class Arpa(NamedTuple):
    """`words` name the table's rows, from `</s>` on. `unknown` is the file's spelling of `<unk>`, if it has one."""

    words: list[str]
    table: NgramTable
    unknown: str | None


def _pieces(path: Source) -> Iterator[_Piece]:
    """What stands between `\\data\\` and `\\end\\`. Every section has a piece, if only an empty one."""
    section, blocks = None, read_blocks(path, _BLOCK)
    for line, text in blocks:
        if line == 1 and text.lstrip().startswith(("iARPA", "qARPA")):
            kind = text.lstrip()[:5]
            raise InputError(f"is IRSTLM's {kind}, not ARPA; convert it with: compile-lm --text=yes IN OUT", path)
        data, start, at = text.encode(), 0, 0
        while (at := data.find(b"\\", at)) >= 0:  # far quicker than a search for the pattern
            mark, at = _MARK.match(data, data.rfind(b"\n", 0, at) + 1), data.index(b"\n", at)
            if mark and (section or mark[1] == b"data\\"):
                yield from [_Piece(section, line, data[start : mark.start()])] if section else ()
                if mark[1] == b"end\\":
                    deque(blocks, 0)  # a compressed file's checksum comes last
                    return
                line, start = line + data.count(b"\n", start, mark.end()), mark.end()
                section = mark[1].decode(), line - 1
        if section:
            yield _Piece(section, line, data[start:])
    cause = "is cut short: it has no \\end\\ line" if section else "is not an ARPA file: it has no \\data\\ line"
    raise InputError(cause, path)


def _number(field: bytes, path: Source, line: int) -> float:
    """For what the kernel leaves: exponents, infinity and mistakes."""
    try:
        if (value := float(field)) < _LARGEST and b"_" not in field:
            return value
    except ValueError:
        pass
    raise InputError(f"expected a number, found {field.decode()!r}", path, line)


def _entries(piece: _Piece, order: int, path: Source) -> _Entries:
    text, spans, stops = kernels.split(piece.body, b" \t\n")
    widths = np.diff(stops, prepend=0) - 1
    filled = np.flatnonzero(widths)
    lines, widths, firsts = piece.line + filled, widths[filled], (stops - widths - 1)[filled]
    for at in np.flatnonzero((widths <= order) | (widths > order + 2))[:1]:
        _entries(piece._replace(body=piece.body[: spans[firsts[at], 0]]), order, path)  # an earlier mistake comes first
        cause = f"a {order}-gram is a log probability, {order} word(s) and perhaps a back-off weight"
        raise InputError(f"{cause}, but this line has {widths[at]} field(s)", path, int(lines[at]))
    # Where a line has no back-off weight, the empty word at its end stands for 0.
    numbers = spans.take(np.append(firsts, firsts + order + 1), axis=0)
    weights = kernels.decimals(text, numbers)
    if len(left := np.flatnonzero(~(weights < _LARGEST))):
        fields = zip(kernels.cut(text, numbers[left]), lines.take(left, mode="wrap").tolist(), strict=True)
        weights[left] = [_number(field, path, line) for field, line in fields]
    for at in np.flatnonzero(weights[: len(lines)] > _ROUNDING)[:1]:
        cause = f"the log probability {weights[at]:g} is positive, so this is no model of probabilities"
        raise InputError(f"{cause}; if lmplz wrote it, leave out --collapse_values", path, int(lines[at]))
    words = spans.take(firsts + np.arange(1, order + 1)[:, None], axis=0)
    return _Entries(text, words.reshape(-1, 2), lines, weights.reshape(2, -1))


def _sections(pieces: Iterable[_Piece], path: Source, threads: int) -> Iterator[Iterator[_Entries]]:
    """The entries of each order, held against the counts that the header promises."""
    sections = groupby(pieces, lambda piece: piece.section)
    (_, header_line), header = next(sections)
    counts = re.findall(rb"ngram\s+(\d{1,19})\s*=\s*(\d{1,19})", b"".join(piece.body for piece in header))
    declared = {int(order): int(count) for order, count in counts}
    if not declared.get(1):
        raise InputError("\\data\\ must be followed by the counts, starting with 'ngram 1=...'", path, header_line)

    def counted(own: Iterable[_Piece], order: int, line: int) -> Iterator[_Entries]:
        found = 0
        for entries in mapped_ahead(lambda piece: _entries(piece, order, path), own, threads):
            yield entries
            found += len(entries.lines)
        if found != (count := declared.pop(order, 0)):
            raise InputError(f"the header promises {count} {order}-grams, but {found} follow", path, line)

    for order, ((mark, line), own) in enumerate(sections, 1):
        if mark != f"{order}-grams:":
            raise InputError(f"expected \\{order}-grams:, found \\{mark}", path, line)
        yield counted(own, order, line)
    for order, count in declared.items():
        if count:
            raise InputError(f"the header promises {count} {order}-grams, but none follow", path, header_line)


def _nats(log10: np.ndarray) -> np.ndarray:
    return (np.maximum(log10, -99) * _LN_10).astype(np.float32)


def _unigrams(section: Iterable[_Entries]) -> tuple[list[str], str | None, Order]:
    """The words from `</s>` to the least likely and then `<s>`, the spelling of `<unk>`, and the first order."""
    parts = list(section)
    listed = [word.decode() for part in parts for word in kernels.cut(part.text, part.spans)]
    unlisted = np.array([[-math.inf], [0]])
    weights = np.hstack([*(part.weights for part in parts), unlisted])
    places = {word: place for place, word in enumerate(listed)}
    # Some toolkits write a mark in capitals. Beside the usual spelling, that is a word like any other.
    start, end, unknown = (m.upper() if m.upper() in places and m not in places else m for m in (START, END, UNKNOWN))
    likeliest_first = (listed[place] for place in np.argsort(-weights[0, :-1], kind="stable").tolist())
    words = [word for word in dict.fromkeys([end, *likeliest_first]) if word != start] + [start]
    log_prob, backoff = (_nats(own[[places.get(word, -1) for word in words]]) for own in weights)
    # Row 0 has the end's probability and the start's back-off weight. The start's own row becomes the unknown one.
    backoff[0], backoff[-1], known = backoff[-1], 0, log_prob[:-1]
    fallback = known[known > 0.9 * NEVER].min(initial=_LOG10_WITHOUT_UNKNOWN * _LN_10)
    log_prob[-1] = log_prob[words.index(unknown)] if unknown in places else fallback
    rows = np.arange(len(words), dtype=np.int32)
    return words, unknown if unknown in places else None, Order(rows, rows[:0], log_prob, backoff)


def _ngrams(entries: _Entries, order: int, index: kernels.Index, path: Source) -> Listed:
    text, spans, lines, weights = entries
    start = len(index) - 1
    grams = index.look_up(text, spans).reshape(order, -1)
    if grams.min(initial=0) < 0:
        at, k = np.argwhere(grams.T < 0)[0]
        word = kernels.cut(text, spans[[k * len(lines) + at]])[0].decode()
        raise InputError(f"{word!r} is not among the 1-grams", path, int(lines[at]))
    kept = (grams[1:] != start).all(axis=0) & grams[:-1].all(axis=0)
    grams[0, grams[0] == start] = 0
    if not kept.all():
        grams = grams.compress(kept, axis=1)
        weights = weights.compress(kept, axis=1)
    return grams, _nats(weights[0]), _nats(weights[1])


def read_arpa(path: Source) -> Arpa:
    """Read an ARPA file, keeping its probabilities as written.

    The unknown row has the probability of `<unk>`, which is also a word. Without one it has 1e-7, or that of the
    rarest word if this is less. N-grams that run across a sentence boundary can never be asked for, and are dropped.
    """
    with open_binary(path) as stream:
        is_short = len(stream.read(_SHORT)) < _SHORT
    with interpreted(is_short), np.errstate(over="ignore"):  # hashing overflows by design
        return _read(path, 1 if is_short else thread_count(None))


def _read(path: Source, threads: int) -> Arpa:
    pieces = _pieces(path)
    try:
        sections = _sections(pieces, path, threads)
        words, unknown, unigrams = _unigrams(next(sections))
        orders, index = [unigrams], kernels.Index(words)
        for order, section in enumerate(sections, 2):
            enter(orders, order, mapped_ahead(partial(_ngrams, order=order, index=index, path=path), section, threads))
    except InputError:
        deque(pieces, 0)  # if the file is cut short, that is the cause
        raise
    return Arpa(_composed(words[:-1]), assemble(orders), unknown)


def _composed(words: list[str]) -> list[str]:
    """Text is read with its accents composed. Of several spellings of a word, the first and likeliest stands for it.

    The others keep spellings that no such text has.
    """
    names = list(words)
    places = {word: place for place, word in enumerate(words)}
    for place, word in enumerate(words):
        if not word.isascii() and (form := compose(word)) != word and places.get(form, len(words)) > place:
            if form in places:
                names[places[form]] = word
            names[place] = form
            places[form] = place
    return names


def written(word: str) -> str:
    """ARPA words hold no white space."""
    return re.sub(r"[ \t\n\r\f\v]", _SPACE, word)


def _spellings(words: Sequence[str | None]) -> np.ndarray:
    named = [word for word in words if word is not None]
    spelled = list(map(written, named))
    for reserved in {START, END}.intersection(spelled[1:]):
        raise InputError(f"ARPA reserves {reserved}, which this model has as a symbol; train on text without it")
    if len(set(spelled)) < len(spelled):
        raise InputError(f"ARPA words hold no white space, and writing it as {_SPACE} would merge two of the symbols")
    if spelled != named:
        logging.getLogger("ritornel").warning("ARPA words hold no white space; it is written as %s.", _SPACE)
    names = np.array(words, dtype=object)
    names[[word is not None for word in words]] = spelled
    return names


def _block(log_prob: np.ndarray, grams: np.ndarray, backoff: np.ndarray) -> str:
    tails = [f"\t{weight:.7g}\n" if weight else "\n" for weight in (backoff / _LN_10).tolist()]
    lines = zip((np.minimum(log_prob, 0) / _LN_10).tolist(), grams.tolist(), tails, strict=True)
    return "".join([f"{probability:.7g}\t{' '.join(gram)}{tail}" for probability, gram, tail in lines])


def format_arpa(words: Sequence[str | None], table: NgramTable) -> Iterator[str]:
    """The text of an ARPA file, in blocks. `words` name the rows, from `</s>` on; None leaves a row's n-grams out."""
    names = _spellings(words)
    named = np.array([word is not None for word in words])
    orders = list(table.orders())[1:]
    kept = [named]
    for nodes, parents in orders:
        kept.append(kept[-1][parents] & named[table.symbol[nodes]])
    counts = [int(mask.sum()) for mask in kept]
    counts[0] += 1  # <s>
    counts += [0] * (2 - len(counts))  # KenLM refuses a file without bigrams
    yield "\\data\\\n" + "".join(f"ngram {k}={count}\n" for k, count in enumerate(counts, 1))

    backoff = np.zeros(len(table.symbol), np.float32)
    backoff[: len(table.backoff)] = table.backoff
    yield "\n\\1-grams:\n" + _block(np.array([NEVER]), np.array([[START]]), backoff[:1])
    backoff[0] = 0
    yield _block(table.log_prob[: table.rows][named], names[named, None], backoff[: table.rows][named])

    grams = np.arange(table.rows, dtype=np.int32)[:, None]
    for k, (nodes, parents) in enumerate(orders, 2):
        yield f"\n\\{k}-grams:\n"
        grams = np.column_stack([grams[parents], table.symbol[nodes]])
        blocks = np.array_split(np.flatnonzero(kept[k - 1]), 1 + len(grams) // _LINES_A_BLOCK)
        for block in progress.counted(blocks, len(blocks), f"blocks of {k}-grams"):
            spelled = names[grams[block]]
            spelled[grams[block, 0] == 0, 0] = START
            yield _block(table.log_prob[nodes][block], spelled, backoff[nodes][block])
    yield ("" if orders else "\n\\2-grams:\n") + "\n\\end\\\n"
