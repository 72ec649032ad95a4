"""Whether lines that have spaces are read as characters after all, as dates, log lines and code must be.

They are if a sample has a good rule over its characters, and none over its words or a far weaker one. A count of the
words settles most data at once, since the symbols of a trace or of a formal language are few and recur.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from ritornel.core.brackets import CLOSERS
from ritornel.core.corpus import Tally
from ritornel.core.family import Structure
from ritornel.core.law import KINDS, law_class
from ritornel.core.rule import Rule
from ritornel.data.reading import Reading, Record
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.chooser import find_rule

Lines = Sequence[list[str]]  # each is cut at its spaces

_AS_CHARACTERS = {"tokens": "chars", "trim": True}
_SAMPLE = 60_000  # characters
_FEWEST_LINES = 5
_OPEN_SHARE = 0.3  # where so many of the lines have a word that comes only once, words are no alphabet
_REPEATED_SHARE = 0.4  # of the words that one line has to itself. In `A B A` it is a half
_LONE_SHARE = 0.05  # of the words, which come only once
_MANY_NUMBERS = 20  # distinct words with digits, which are more likely quantities than symbols
_ONE_SHAPE = 0.9  # the share of the lines that must then have the same number of words
_CODE_SHARE = 0.2  # of the lines, which must have a clinging bracket
_FEWEST_KEYWORDS = 3
_BRACKET = re.compile(r"[][(){}<>]")
_ENCLOSED_WORD = re.compile(r"[\[({<]/?\w*[])}>]|[<>=-]+")
_SHORT_VALUE = 3  # words. Lines with fewer on average are names, such as those of towns, and not sequences
_MOST_FAILED = 0.25  # of the held-out lines, under a good rule
_FAR_LONGER = 2  # times the bits: such a rule of words lists what the rule of characters sums up


def needs_characters(sample: Sequence[Record], reading: Reading, deadline: float) -> bool:
    """For the first records of the training data, which `reading` would cut into words."""
    if reading.continuous or any(record.text is None or record.features or not record.ends for record in sample):
        return False
    lines = [str(record.text).split() for record in sample]
    if len(lines) < _FEWEST_LINES:
        return False
    is_code = _is_code(lines) or _has_blocks(lines)
    has_values = (_has_open_words(lines) or _has_numeric_fields(lines)) and not _repeats_names(lines)
    if not (is_code or has_values):
        return False
    step = 1 + sum(len(str(record.text)) for record in sample) // _SAMPLE
    sample, lines = sample[::step], lines[::step]

    as_characters = reading.updated(_AS_CHARACTERS)
    kinds_of_text = [kind for kind in KINDS if law_class(kind).reads_text]
    of_characters = _rule(sample, as_characters, kinds_of_text, deadline)
    is_shaky = _failed(of_characters) > _MOST_FAILED and not any(law.suffices for law in of_characters.laws)
    if not of_characters.laws or is_shaky:
        return False
    are_names = sum(map(len, lines)) < _SHORT_VALUE * len(lines) and _has_open_words(lines)
    if not are_names and _only_spells_words(of_characters, lines, as_characters):
        return False
    if (is_code and of_characters.has_memory) or not _words_may_have_a_rule(lines):
        return True
    of_words = _rule(sample, reading, list(KINDS), deadline)
    return _is_far_weaker(of_words, of_characters)


def _has_open_words(lines: Lines) -> bool:
    counts = Counter(chain.from_iterable(lines))
    return sum(any(counts[word] == 1 for word in line) for line in lines) >= _OPEN_SHARE * len(lines)


def _has_numeric_fields(lines: Lines) -> bool:
    """As in `12 Mar 2021`, whose words all recur in a long column."""
    numbers = [word for word in set(chain.from_iterable(lines)) if any(map(str.isdigit, word))]
    commonest_length = max(Counter(map(len, lines)).values())
    return len(numbers) >= _MANY_NUMBERS and commonest_length >= _ONE_SHAPE * len(lines)


def _is_code(lines: Lines) -> bool:
    """Whether brackets cling to other characters, as in `f(x)`. But `<unk>` and `->` are symbols."""
    counts = Counter(chain.from_iterable(lines))
    clinging = {word for word in counts if len(word) > 1 and _BRACKET.search(word)}
    clinging = {word for word in clinging if not _ENCLOSED_WORD.fullmatch(word)}
    if all(counts[word] > 1 for word in clinging):  # they are an alphabet, such as (0 and )0
        return False
    return sum(not clinging.isdisjoint(line) for line in lines) >= _CODE_SHARE * len(lines)


def _has_blocks(lines: Lines) -> bool:
    """Whether brackets stand alone among keywords, as in `twice [ left ]`. Among letters they are an alphabet."""
    keywords = {word for word in chain.from_iterable(lines) if len(word) > 1 and word.isalpha()}
    with_blocks = sum(any(opener in line and closer in line for opener, closer in CLOSERS.items()) for line in lines)
    return len(keywords) >= _FEWEST_KEYWORDS and with_blocks >= _CODE_SHARE * len(lines)


def _repeats_names(lines: Lines) -> bool:
    """Whether many of the words that only one line has come again in it, as in `open f7 close f7`."""
    counts = Counter(chain.from_iterable(lines))
    holders = Counter(chain.from_iterable(map(set, lines)))
    local = [word for word, count in holders.items() if count == 1]
    return sum(counts[word] > 1 for word in local) > _REPEATED_SHARE * len(local)


def _words_may_have_a_rule(lines: Lines) -> bool:
    """The search takes a while, and is no use where the words are numbers or are often new."""
    counts = Counter(chain.from_iterable(lines))
    lone = sum(count == 1 for count in counts.values())
    return lone < _LONE_SHARE * counts.total() and not _has_numeric_fields(lines)


def _rule(sample: Sequence[Record], reading: Reading, kinds: list[str], deadline: float) -> Rule:
    records = [replace(record, symbols=reading.split(str(record.text))) for record in sample]
    return rule_of_sample(records, reading, kinds, deadline)


def rule_of_sample(records: Sequence[Record], reading: Reading, kinds: list[str], deadline: float) -> Rule:
    tally = Tally(records, reading, end=True)
    labels = {record.label for record in records}
    labelled = reading.label is not None
    if not tally.distinct or (labelled and (len(labels) != 2 or None in labels)):
        return Rule([])
    corpus = tally.corpus(tally.vocabulary())
    return find_rule(Job(Structure(labelled=labelled), {}, corpus, reading=reading, deadline=deadline), kinds=kinds)


def _failed(rule: Rule) -> float:
    return rule.held_out.wrong / max(rule.held_out.sequences, 1)


def _only_spells_words(rule: Rule, lines: Lines, reading: Reading) -> bool:
    """Whether it would take the same words in any order."""
    words = list(chain.from_iterable(lines))
    np.random.default_rng(0).shuffle(words)
    dealt = iter(words)
    broken = 0
    for line in lines:
        characters = reading.fold(reading.split(" ".join(islice(dealt, len(line)))))
        broken += any(broke for _, broke in rule.follow(rule.start(), [*characters, END]))
    return 2 * broken < len(lines)


def _is_far_weaker(of_words: Rule, of_characters: Rule) -> bool:
    if not of_words.laws or _failed(of_words) > _failed(of_characters) + _MOST_FAILED / 2:
        return True
    if of_words.has_memory and not of_characters.has_memory:
        return False
    return sum(law.bits for law in of_words.laws) > _FAR_LONGER * sum(law.bits for law in of_characters.laws)
