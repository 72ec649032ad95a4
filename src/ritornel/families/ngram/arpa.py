"""The ARPA text format of back-off n-gram models, read as other toolkits write it."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ritornel.errors import InputError
from ritornel.families.ngram.table import NEVER, NgramTable, from_lists

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
_LN_10 = float(np.log(10))
_LOG10_WITHOUT_UNKNOWN = -7.0
_SPACE = "▁"
# A mark stands alone on its line: the preamble of the CMU toolkit quotes every one of them.
_MARK = re.compile(rb"\n[ \t]*\\(data\\|end\\|\d+-grams:)[ \t\r]*(?=\n)")
_LINES_A_BLOCK = 100_000


class _Section(NamedTuple):
    mark: str
    line: int  # of the mark
    body: bytes  # from the end of the mark's line


class Arpa(NamedTuple):
    """`words` name the table's rows, from `</s>` on. `unknown` is the file's spelling of `<unk>`, if it has one."""

    words: list[str]
    table: NgramTable
    unknown: str | None


def _sections(text: str, source: object) -> list[_Section]:
    data = f"\n{text}\n".encode()
    marks = list(_MARK.finditer(data))
    names = [mark[1].decode() for mark in marks]
    if "data\\" not in names:
        raise InputError("is not an ARPA file: it has no \\data\\ line", source)
    first = names.index("data\\")
    if "end\\" not in names[first:]:
        raise InputError("is cut short: it has no \\end\\ line", source)
    sections = []
    line = data.count(b"\n", 0, marks[first].end())
    for at in range(first, names.index("end\\", first)):
        sections.append(_Section(names[at], line, data[marks[at].end() : marks[at + 1].start()]))
        line += data.count(b"\n", marks[at].end(), marks[at + 1].end())
    return sections


def _entries(section: _Section) -> Iterator[tuple[int, list[bytes]]]:
    for line, text in enumerate(section.body.split(b"\n"), section.line):
        if fields := text.split():
            yield line, fields


def _explain(section: _Section, order: int, words: Sequence[str] | None, source: object) -> InputError:
    """Find the line that the fast reader stumbled on."""
    known = None if words is None else {word.encode() for word in words}
    for line, fields in _entries(section):
        if len(fields) not in (order + 1, order + 2):
            cause = f"a {order}-gram is a log probability, {order} word(s) and perhaps a back-off weight"
            return InputError(f"{cause}, but this line has {len(fields)} field(s)", source, line)
        for field in (fields[0], *fields[order + 1 :]):
            if not pd.to_numeric(field.decode(), errors="coerce") < np.inf:
                return InputError(f"expected a number, found {field.decode()!r}", source, line)
        for word in fields[1 : order + 1]:
            if known is not None and word not in known:
                return InputError(f"{word.decode()!r} is not among the 1-grams", source, line)
    return InputError(f"the {order}-grams cannot be read", source, section.line)


def _parse(section: _Section, order: int, source: object) -> pd.DataFrame:
    """Columns 0 (log10 probability), 1 to `order` (words) and `order + 1` (log10 back-off weight, or NaN)."""
    types = dict.fromkeys(range(1, order + 1), object) | {0: float, order + 1: float}
    # A full-width first line makes pandas reject wider lines, instead of taking their first field for an index.
    header = b" ".join(b"%d" % column for column in range(order + 2))
    blank_is_missing: Any = {order + 1: [""]}
    try:
        frame = pd.read_csv(
            io.BytesIO(header + section.body),
            sep=r"\s+",
            header=None,
            dtype=types,
            quoting=csv.QUOTE_NONE,
            keep_default_na=False,
            na_values=blank_is_missing,
        ).iloc[1:]
    except ValueError:
        raise _explain(section, order, None, source) from None
    if (frame[order] == "").any() or (frame[[0, order + 1]] == np.inf).any(axis=None):
        raise _explain(section, order, None, source)
    return frame


def _checked_frames(sections: list[_Section], source: object) -> Iterator[tuple[_Section, pd.DataFrame]]:
    header, *rest = sections
    declared = {int(k): int(count) for k, count in re.findall(rb"ngram\s+(\d+)\s*=\s*(\d+)", header.body)}
    if not declared.get(1):
        raise InputError("\\data\\ must be followed by the counts, starting with 'ngram 1=...'", source, header.line)
    for order, section in enumerate(rest, 1):
        if section.mark != f"{order}-grams:":
            raise InputError(f"expected \\{order}-grams:, found \\{section.mark}", source, section.line)
        frame = _parse(section, order, source)
        if len(frame) != (count := declared.pop(order, 0)):
            raise InputError(
                f"the header promises {count} {order}-grams, but {len(frame)} follow", source, section.line
            )
        yield section, frame
    for order, count in declared.items():
        if count:
            raise InputError(f"the header promises {count} {order}-grams, but none follow", source, header.line)


def _nats(column: pd.Series) -> np.ndarray:
    return np.maximum(np.nan_to_num(column.to_numpy(), neginf=-99) * _LN_10, NEVER).astype(np.float32)


def _as_spelled(mark: str, words: pd.Series) -> str:
    """Some toolkits write a mark in capitals. Beside the usual spelling, that is a word like any other."""
    return mark.upper() if words.eq(mark.upper()).any() and not words.eq(mark).any() else mark


def parse_arpa(text: str, source: object) -> Arpa:
    """Read an ARPA file's text, keeping its probabilities as written.

    The unknown row has the probability of `<unk>`, which is also a word. Without one it has 1e-7, or that of the
    rarest word if this is less. N-grams that run across a sentence boundary can never be asked for, and are dropped.
    """
    words: list[str] = []
    lists: list[Any] = []
    for order, (section, frame) in enumerate(_checked_frames(_sections(text, source), source), 1):
        if order == 1:
            likeliest_first = frame[1].iloc[np.argsort(-frame[0].to_numpy(), kind="stable")]
            start, end, unknown = (_as_spelled(mark, frame[1]) for mark in (START, END, UNKNOWN))
            words = list(dict.fromkeys([end, *likeliest_first[likeliest_first != start]]))
            index = pd.Index([*words, start], dtype=object)
        columns = (pd.Index(frame[k], dtype=object) for k in range(1, order + 1))
        grams = np.stack([index.get_indexer(column) for column in columns], axis=1, dtype=np.int32)
        if (grams < 0).any():
            raise _explain(section, order, index.tolist(), source)
        log_prob, backoff = _nats(frame[0]), _nats(frame[order + 1])
        is_start = grams == len(words)
        if order == 1:  # one node stands for both: the end's probability with the start's back-off weight
            is_end = grams[:, 0] == 0
            both = (np.zeros((1, 1), np.int32), [log_prob[is_end].max(initial=NEVER)], [backoff[is_start[:, 0]].sum()])
            kept = ~(is_end | is_start[:, 0])
            parts = zip(both, (grams, log_prob, backoff), strict=True)
            lists.append(tuple(np.concatenate([head, part[kept]]) for head, part in parts))
        else:
            kept = ~(is_start[:, 1:].any(axis=1) | (grams[:, :-1] == 0).any(axis=1))
            lists.append((np.where(is_start, 0, grams)[kept], log_prob[kept], backoff[kept]))
    table = from_lists(len(words) + 1, lists)
    listed = table.log_prob[: len(words)]
    fallback = listed[listed > 0.9 * NEVER].min(initial=_LOG10_WITHOUT_UNKNOWN * _LN_10)
    table.log_prob[len(words)] = listed[words.index(unknown)] if unknown in words else fallback
    return Arpa(words, table, unknown if unknown in words else None)


def _spellings(words: Sequence[str | None]) -> np.ndarray:
    named = [word for word in words if word is not None]
    spelled = [re.sub(r"[ \t\n\r\f\v]", _SPACE, word) for word in named]
    for reserved in {START, END}.intersection(spelled[1:]):
        raise InputError(f"ARPA reserves {reserved}, which this model has as a symbol; train on text without it")
    if len(set(spelled)) < len(spelled):
        raise InputError(f"ARPA words hold no white space, and writing it as {_SPACE} would merge two of the symbols")
    if spelled != named:
        logging.getLogger("ritornel").warning("ARPA words hold no white space; it is written as %s.", _SPACE)
    names = np.array(words, dtype=object)
    names[pd.notna(names)] = spelled
    return names


def _block(log_prob: np.ndarray, grams: np.ndarray, backoff: np.ndarray) -> str:
    tails = [f"\t{weight:.7g}\n" if weight else "\n" for weight in (backoff / _LN_10).tolist()]
    lines = zip((np.minimum(log_prob, 0) / _LN_10).tolist(), grams.tolist(), tails, strict=True)
    return "".join([f"{probability:.7g}\t{' '.join(gram)}{tail}" for probability, gram, tail in lines])


def format_arpa(words: Sequence[str | None], table: NgramTable) -> Iterator[str]:
    """The text of an ARPA file, in blocks. `words` name the rows, from `</s>` on; None leaves a row's n-grams out."""
    names = _spellings(words)
    named = pd.notna(names)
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
        for block in np.array_split(np.flatnonzero(kept[k - 1]), 1 + len(grams) // _LINES_A_BLOCK):
            spelled = names[grams[block]]
            spelled[grams[block, 0] == 0, 0] = START
            yield _block(table.log_prob[nodes][block], spelled, backoff[nodes][block])
    yield ("" if orders else "\n\\2-grams:\n") + "\n\\end\\\n"
