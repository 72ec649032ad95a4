"""What is no column of values: prose, nested text, and the strings of a formal language."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import mean, median

from ritornel.data.spelling import is_unspaced_script
from ritornel.rules.pattern.classes import marks_in

_OPENING, _CLOSING = "([{<", ")]}>"
_PLAIN_WORD = re.compile(r"(?<= )[^\W\d_]+")

_SOME = 0.1  # of the texts
_SENTENCE = 3  # words
_LONG_NAME = 5  # words; texts of more, with no numbers, are sentences even where a script has no case
_CLAUSE = 8  # characters of a script without spaces
_FEW_BRACKET_COUNTS = 3
_LOG_LINE = 5  # words
_SHORT_VALUE = 60  # characters
_FORMAL_ALPHABET = 7  # characters, or fewer
_FORBIDDING = 0.55  # texts with no more than this share of the pairs of letters that chance gives forbid some
_WORD_LIST = 200  # words, from which a predictor can learn more than a pattern says
_FEW_VALUES = 6
_SHORT_WORD = 5  # characters
_ECHOING = 0.8  # of the texts


def has_line_breaks(texts: Sequence[str]) -> bool:
    return sum("\n" in text for text in texts) > _SOME * len(texts)


def are_sentences(texts: Sequence[str]) -> bool:
    """Most have no number, and have several words that do not start with a capital."""
    if 2 * sum(any(map(str.isdigit, text)) for text in texts) > len(texts):
        return _are_mostly_words(texts) and median(len(text.split()) for text in texts) >= _LOG_LINE
    if is_unspaced_script(Counter(texts)) and mean(map(len, texts)) > _CLAUSE:
        return True
    words = median(len(text.split()) for text in texts)
    small = median(len(_small_words(text)) for text in texts)
    return words > _LONG_NAME or (words >= _SENTENCE and small >= _SENTENCE - 1)


def _small_words(text: str) -> list[str]:
    """Those after the first that start with no capital."""
    return [word for word in _PLAIN_WORD.findall(text) if not word[0].isupper()]


def _are_mostly_words(texts: Sequence[str]) -> bool:
    """Of many kinds, unlike the literals of a format."""
    words = [word for text in texts for word in _small_words(text)]
    return 2 * len(words) > sum(len(text.split()) for text in texts) and 2 * len(set(words)) > min(len(texts), 100)


def are_nested(texts: Sequence[str]) -> bool:
    """Whether their brackets vary too much for a pattern. Those that do not pair up are just marks."""
    unpaired = [text for text in texts if sum(map(text.count, _OPENING[:-1])) != sum(map(text.count, _CLOSING[:-1]))]
    if len(unpaired) > 2 * _SOME * len(texts):
        return False
    counts = {sum(map(text.count, _OPENING)) for text in texts}
    return len(counts) > _FEW_BRACKET_COUNTS or (len(counts) > 1 and _are_enclosed(texts))


def _are_enclosed(texts: Sequence[str]) -> bool:
    """As documents are, and log lines are not."""
    return 2 * sum(text[0] in _OPENING and text[-1] in _CLOSING for text in texts if text) >= len(texts)


def are_log_lines(texts: Sequence[str]) -> bool:
    lengths = [len(text.split()) for text in texts]
    is_one_format = len(set(lengths)) <= 2 and mean(map(len, texts)) <= _SHORT_VALUE
    has_a_message = median(len(_small_words(text)) for text in texts) >= _SENTENCE - 1
    return median(lengths) >= _LOG_LINE and (has_a_message or not is_one_format) and not _are_enclosed(texts)


def have_few_letters(texts: Sequence[str]) -> bool:
    return len(set("".join(texts))) <= _FORMAL_ALPHABET


def may_hide_more(texts: Sequence[str]) -> bool:
    """Whether another kind of law, or a stronger predictor, may well find what a pattern cannot say."""
    texts = [text for text in texts if text]
    if sum(map(_echoes, texts)) >= _ECHOING * len(texts):
        return True
    if len(set(texts)) <= _FEW_VALUES and max(map(len, texts)) <= _SHORT_WORD:  # such as yes and no
        return False
    return have_few_letters(texts) or (_are_words(texts) and (len(set(texts)) >= _WORD_LIST or _forbid_pairs(texts)))


def _are_words(texts: Sequence[str]) -> bool:
    """Free text, as names are: of many lengths, mostly without digits, and with no mark that nearly all have."""
    shared_marks = [mark for mark in marks_in(texts).strip(" ") if _share_with(mark, texts) > 1 - _SOME]
    with_digits = sum(any(map(str.isdigit, text)) for text in texts)
    return len(set(map(len, texts))) > 1 and not shared_marks and 2 * with_digits < len(texts)


def _share_with(mark: str, texts: Sequence[str]) -> float:
    return mean(mark in text for text in texts)


def _forbid_pairs(texts: Sequence[str]) -> bool:
    letters = list("\n".join(sorted(set(texts))))
    pairs = len(set(pairwise(letters)))
    random.Random(0).shuffle(letters)
    return pairs <= _FORBIDDING * len(set(pairwise(letters)))


def _echoes(text: str) -> bool:
    """Whether its letters and digits come in pairs, as in a copy or a palindrome."""
    counts = Counter(filter(str.isalnum, text))
    unpaired = sum(count % 2 for count in counts.values())
    return unpaired <= 1 and unpaired < counts.total()
