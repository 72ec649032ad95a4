"""Plain demands: that a line has a word, in one piece or with gaps, or that the count of a symbol has some remainder.

Hill climbing reaches these too, but it takes many steps to each, and pays for every arc. Here they are counted all at
once, and cost only their few symbols. So a demand shows even if it decides just a dozen lines.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.rules.automaton.moves import LONGEST_WORD, MODULI, detector
from ritornel.rules.automaton.tables import SINK, START, Acceptor, Lines, symbol_counts

_SORT_BITS = 4  # to say of which sort a demand is, how long its word is, and what it decides
_PAIRED = 200  # properties, among which the best demand is sought
_MOST_TIMES = 6  # that a word in one piece may be demanded
_BEAM = 64  # words with gaps that are extended


class Demand(NamedTuple):
    """The lines that all its acceptors take have the label `decides`, whatever else they have."""

    acceptors: Sequence[Acceptor]
    decides: bool
    bits: float


class ListStyle(NamedTuple):
    """How a list of demands is built. Each demand is the best for the lines that the earlier ones leave."""

    decides: tuple[bool, ...] = (False, True)  # the labels that one may decide
    wrong_bits: float = 20  # for each line that it decides wrongly
    most: int = 6  # demands


class _Family(NamedTuple):
    """Some properties of lines."""

    counts: np.ndarray  # [properties, 2]: the invalid and the valid lines that have each
    bits: float  # to say which
    acceptor: Callable[[int], Acceptor]  # of the lines that have one


def best_demand(lines: Corpus, is_valid: np.ndarray, tiers: Sequence[np.ndarray], style: ListStyle) -> Demand | None:
    """Of one property or two, each had or lacked: that which saves most bits of the labels, if any saves some.

    A tier marks the symbols that a word in one piece does not skip.
    """
    totals = np.bincount(is_valid, minlength=2)
    if not totals.all():
        return None
    families = [*_remainders(lines, is_valid), *_words_with_gaps(lines, is_valid)]
    for tier in tiers:
        families += _words_on_a_tier(lines, is_valid, tier)
    acceptors, bits = _most_telling(families, totals)
    laid_out = Lines(lines)
    has = np.column_stack([acceptor.accepts(laid_out) for acceptor in acceptors])

    conditions = np.hstack([has, ~has]).astype(np.float32)
    bits = np.tile(bits, 2)
    pair_bits = bits[:, None] + bits - np.diag(bits)  # a condition that is paired with itself stands alone
    decided = np.stack([own.T @ own for own in (conditions[~is_valid], conditions[is_valid])], axis=2)
    savings = decided * np.log2(totals.sum() / totals) - style.wrong_bits * decided[:, :, ::-1]
    savings = np.where(np.isin([False, True], style.decides), savings - pair_bits[:, :, None], 0)
    first, second, label = np.unravel_index(savings.argmax(), savings.shape)
    if savings[first, second, label] <= 0:
        return None
    acceptors += [acceptor.complement() for acceptor in acceptors]
    return Demand([acceptors[index] for index in sorted({first, second})], bool(label), pair_bits[first, second])


def _most_telling(families: Sequence[_Family], totals: np.ndarray) -> tuple[list[Acceptor], np.ndarray]:
    """The properties that tell most of the labels beyond their own bits, and those bits."""
    sizes = [len(family.counts) for family in families]
    owners = np.repeat(np.arange(len(families)), sizes)
    indices = np.concatenate([np.arange(size) for size in sizes])
    bits = _SORT_BITS + np.array([family.bits for family in families])[owners]
    counts = np.vstack([family.counts for family in families])
    best = np.argsort(_label_bits(counts, totals) + bits, kind="stable")[:_PAIRED]
    return [families[owners[own]].acceptor(indices[own]) for own in best], bits[best]


def _label_bits(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """For each property: those of the labels, given which lines have it."""
    sides = np.stack([counts, totals - counts])
    shares = sides.clip(min=1) / sides.sum(2, keepdims=True).clip(min=1)
    return -(sides * np.log2(shares)).sum((0, 2))


def _by_label(has: np.ndarray, is_valid: np.ndarray) -> np.ndarray:
    """The counts of a family, from [lines, properties]."""
    return np.stack([has[~is_valid].sum(0), has[is_valid].sum(0)], axis=1)


def _remainders(lines: Corpus, is_valid: np.ndarray) -> Iterator[_Family]:
    width = len(lines.vocabulary) - 1
    counts = symbol_counts(lines)

    def acceptor(modulus: int, remainder: int, column: int) -> Acceptor:
        values = np.arange(modulus)
        table = START + (values[:, None] + (np.arange(width) == column)) % modulus
        return Acceptor(np.vstack([np.full(width, SINK), table]), np.append(False, values == remainder))

    for modulus in MODULI:
        remainders = counts % modulus
        for remainder in range(modulus):
            bits = math.log2(width * len(MODULI) * modulus)
            yield _Family(_by_label(remainders == remainder, is_valid), bits, partial(acceptor, modulus, remainder))


def _having(words: np.ndarray, tier: np.ndarray, with_gaps: bool, times: int, index: int) -> Acceptor:
    table = detector(tuple(words[index].tolist()), len(tier), with_gaps, times)
    states = np.arange(len(table))
    return Acceptor(np.where(tier, table, states[:, None]), states == states[-1])


def _words_on_a_tier(lines: Corpus, is_valid: np.ndarray, tier: np.ndarray) -> Iterator[_Family]:
    is_kept = np.append(True, tier)[lines.ids]
    ids = lines.ids[is_kept].astype(np.int64)
    owners = np.repeat(np.arange(len(lines)), lines.lengths)[is_kept]
    size = int(tier.sum())
    tier_bits = math.log2(len(tier) * math.comb(len(tier), size)) if size < len(tier) else 0
    starts = np.arange(len(ids))
    codes = np.zeros(len(ids), np.int64)  # of the word at each start, in the base of the vocabulary
    for length in range(1, LONGEST_WORD + 1):
        goes_on = ids[starts + length - 1] != END
        starts = starts[goes_on]
        codes = codes[goes_on] * len(tier) + ids[starts + length - 1] - 1
        pairs, occurrences = np.unique(codes * len(lines) + owners[starts], return_counts=True)
        for times in range(1, min(_MOST_TIMES, occurrences.max(initial=0)) + 1):
            held, holders = np.divmod(pairs[occurrences >= times], len(lines))
            distinct, numbers = np.unique(held, return_inverse=True)
            counts = np.bincount(2 * numbers + is_valid[holders], minlength=2 * len(distinct)).reshape(-1, 2)
            words = distinct[:, None] // len(tier) ** np.arange(length)[::-1] % len(tier)
            bits = tier_bits + length * math.log2(size) + 2 * math.log2(times)
            yield _Family(counts, bits, partial(_having, words, tier, False, times))


def _words_with_gaps(lines: Corpus, is_valid: np.ndarray) -> Iterator[_Family]:
    """A beam search, which extends the words that go best with either label."""
    width = len(lines.vocabulary) - 1
    places = np.arange(len(lines.ids), dtype=np.int32)
    is_at = lines.ids[:, None] == 1 + np.arange(width)
    next_places = np.minimum.accumulate(np.where(is_at, places[:, None], places[-1])[::-1])[::-1]
    ends = (lines.offsets[1:, None] - 1).astype(np.int32)
    totals = np.bincount(is_valid)

    beam = np.zeros((1, 0), int)
    read = lines.offsets[:-1, None]  # [lines, beam]: where each word has been found, or else the line's end
    for length in range(1, LONGEST_WORD + 1):
        found = next_places[read].reshape(len(lines), -1)
        words = np.column_stack([beam.repeat(width, axis=0), np.tile(np.arange(width), len(beam))])
        counts = _by_label(found < ends, is_valid)
        yield _Family(counts, length * math.log2(width), partial(_having, words, np.ones(width, bool), True, 1))
        best = np.argsort(_label_bits(counts, totals), kind="stable")[:_BEAM]
        beam = words[best]
        read = np.minimum(found[:, best] + 1, ends)
