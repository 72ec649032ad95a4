"""How training cuts text when `--tokens` does not say: at spaces, into words and punctuation, or into characters.

The choice is made once, from the start of the data. The model stores it, and never chooses again.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain
from typing import Any

from ritornel.data import written_lists
from ritornel.data.reading import Reading, Record
from ritornel.data.spelling import MARKS, is_unspaced_script, without_end_marks

Lines = list[list[str]]  # each is cut at its spaces, and none is empty

_SAMPLE = 30_000  # symbols; enough to see punctuation on one word in hundreds
_NEARLY_ALL = 0.9  # of the lines; the rest may be titles or damage
_PUNCTUATED = 0.005  # of the words. Books have over 0.1, and the Treebank's abbreviations come to under 0.002
_STOPS = tuple(".!?…।؟")
_COMMAS = tuple(",،")
_QUOTES = "\"'“”„‘’«»"
_PUNCTUATION = "".join(_STOPS + _COMMAS) + _QUOTES + ";:¿¡"
_SPLIT_OFF = (".", ",", "n't", "'s", "<unk>")  # these stand alone only in text that was tokenised


def choose(
    records: Iterable[Record],
    reading: Reading,
    tokens_given: bool,
    alphabet: Collection[str] = (),
    needs_characters: Callable[[list[Record], Reading], bool] | None = None,
) -> tuple[Iterator[Record], dict[str, Any]]:
    """The changes to `reading` that its `records` call for, after those records as the changes would have read them.

    Where the lines look like words, `needs_characters` has the last say, given the first records and their reading.
    """
    rest = iter(records)
    sample = sample_of(rest)
    changes: dict[str, Any] = {}
    lines = [record.symbols if record.text is None else record.text.split() for record in sample]
    if _has_own_marks([line for line in lines if line]):
        changes["trim"] = True
        lines = [without_end_marks(line) for line in lines]
    texts = [line for line, record in zip(lines, sample, strict=True) if line and record.text is not None]
    if texts and not tokens_given:
        written_lists.refuse_quoted_lists([" ".join(line) for line in texts], sample[0].source)
    tokens = "whitespace" if tokens_given or not texts else _tokens_for(texts)
    lacks_spaces = tokens == "chars"
    may_be_overruled = texts and not (tokens_given or lacks_spaces or alphabet or changes)
    if may_be_overruled and needs_characters and needs_characters(sample, reading.updated({"tokens": tokens})):
        tokens = "chars"
    if tokens != "whitespace" and not _is_declared(texts, reading, tokens, alphabet):
        changes["tokens"] = tokens
        if tokens == "chars":
            changes["trim"] = True
        if lacks_spaces:
            written_lists.point_out_joined_words([line[0] for line in texts], sample[0].source)
    everything = chain(sample, rest)
    return (_cut_again(everything, reading.updated(changes)) if changes else everything), changes


def sample_of(records: Iterator[Record]) -> list[Record]:
    """The first of them, which this takes."""
    sample = []
    size = 0
    for record in records:
        sample.append(record)
        size += len(record.symbols)
        if size >= _SAMPLE:
            break
    return sample


def _cut_again(records: Iterable[Record], reading: Reading) -> Iterator[Record]:
    for record in records:
        if record.text is not None:
            record.symbols = reading.split(record.text, record.source, record.row)
        elif reading.trim and record.rows is None:
            record.symbols = without_end_marks(record.symbols)
        yield record


def _has_own_marks(lines: Lines) -> bool:
    """Whether `<s>` or `</s>` stands round the lines. Inside one, it is a symbol like any other, such as HTML's tag."""
    marked = sum(line[0] in MARKS or line[-1] in MARKS for line in lines)
    if not lines or marked < _NEARLY_ALL * len(lines):
        return False
    return not any(symbol in MARKS for line in lines for symbol in without_end_marks(line))


def _tokens_for(lines: Lines) -> str:
    counts = Counter(chain.from_iterable(lines))
    if is_unspaced_script(counts) or _lacks_spaces(lines, counts):
        return "chars"
    return "words" if _is_prose(lines, counts) else "whitespace"


def _lacks_spaces(lines: Lines, counts: Counter[str]) -> bool:
    spaced = [line for line in lines if len(line) > 1]
    if len(lines) - len(spaced) < _NEARLY_ALL * len(lines) or max(map(len, counts)) == 1:
        return False
    # Sessions of one event may outnumber the longer ones. Those then consist of symbols that recur.
    recurs = [counts[symbol] > 1 for line in spaced for symbol in line]
    return 2 * sum(recurs) <= len(recurs)


def _is_prose(lines: Lines, counts: Counter[str]) -> bool:
    """Whether punctuation clings to words, other than as a part of them, as in `inc.`, `ERROR:` or `send!`."""
    last_in_line = Counter(line[-1] for line in lines)
    all_marked = all(symbol.endswith(_STOPS) for symbol in counts)  # as a protocol's messages are
    clinging = 0
    for symbol, count in counts.items():
        word = symbol.strip(_PUNCTUATION + "()")
        if word == symbol.strip("()") or not _is_word(word):
            continue
        ending = symbol.rstrip(_QUOTES + ")")
        if word in counts or ending.endswith(_COMMAS):
            clinging += count
        elif ending.endswith(_STOPS) and not all_marked:
            clinging += last_in_line[symbol]
    return clinging > max(_PUNCTUATED * counts.total(), sum(counts[symbol] for symbol in _SPLIT_OFF))


def _is_word(text: str) -> bool:
    """Whether it ends in a letter or a vowel sign, and is neither an initial nor an abbreviation such as `u.s`."""
    return len(text) > 1 and "." not in text and unicodedata.category(text[-1])[0] in "LM"


def _is_declared(lines: Lines, reading: Reading, tokens: str, alphabet: Collection[str]) -> bool:
    """Whether an alphabet was given that suits the text as it is cut at spaces, no worse than under `tokens`."""
    if not alphabet:
        return False
    known = set(alphabet)

    def share_known(way: Reading) -> float:
        symbols = way.fold([symbol for line in lines for symbol in way.split(" ".join(line))])
        return sum(symbol in known for symbol in symbols) / len(symbols)

    return share_known(reading) >= share_known(reading.updated({"tokens": tokens}))
