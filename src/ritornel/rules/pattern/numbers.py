"""Ranges of whole numbers: whether a field shows one, and how it is written as a pattern."""

import string
from collections import Counter
from collections.abc import Collection, Sequence

from ritornel.rules.export.expressions import Characters, Expression, Text, choice, repeat, series
from ritornel.rules.export.positions import PositionAutomaton
from ritornel.rules.export.regex import DIGIT
from ritornel.rules.pattern.rarity import few_of

_NOT_ZERO = Characters.of("123456789")
_WIDEST = 3  # digits. A longer number's range is an accident of when or where the data was taken
_FEWEST = 30  # numbers that can show a range
# Ranges tend to end before a power of two or a multiple of ten, and the highest number seen may fall a little short.
_ROUND_ENDS = (31, 39, 49, 59, 63, 69, 79, 89, 127, 199, 255, 299, 399, 499, 511)
_SHORTFALL = 0.18
_BYTE = 255
_DENSE = 3.5  # occurrences of each number on average, at which one that never came is unlikely to come
_SHARP = 0.1  # the highest fifth of a range must hold this share of the numbers, or they only tail off


def range_of(texts: Sequence[str], without_odd: bool) -> Expression | None:
    """For texts of digits, if they keep to a range with a sharp end. It may leave out a few that lie beyond."""
    usual = sorted(texts, key=lambda text: (len(text.lstrip("0")), text.lstrip("0")))
    if without_odd:
        usual = usual[: len(usual) - few_of(len(usual))]
    if len(texts) < _FEWEST or max(map(len, usual)) > _WIDEST or len(set(texts)) == len(texts):
        return None
    is_padded = any(len(text) > 1 and text[0] == "0" for text in usual)
    widths = set(map(len, usual))
    if is_padded and len(widths) > 1:
        return None
    counts = Counter(int(text) for text in texts if len(text) <= _WIDEST)
    highest = _sharp_end(counts, int(usual[-1]))
    if highest is None or highest + 1 == 10 ** max(widths):
        return None
    is_dense = counts.total() >= _DENSE * highest
    lowest = 1 if is_dense and min(counts) == 1 and highest != _BYTE else 0
    if not is_padded and (len(widths) == 1 or not (lowest == 1 or highest == _BYTE)):
        return None  # such as the parts of a version, which grow
    return numbers(lowest, highest, max(widths) if is_padded else None)


def _sharp_end(counts: Counter[int], highest: int) -> int | None:
    """`highest` is the highest number but for a few, which count if they are no rarer than chance makes them."""
    average = counts.total() / (highest + 1)
    for number in sorted(counts):
        if highest < number <= highest * (1 + _SHORTFALL) and (
            average < 2 * _DENSE or counts[number] >= average / _DENSE
        ):
            highest = number
    top_fifth = sum(count for number, count in counts.items() if 0.8 * highest <= number <= highest)
    if top_fifth < _SHARP * counts.total() or 2 * len(counts) < min(highest, counts.total() / 2):
        return None
    for end in _ROUND_ENDS:
        if highest <= end <= highest * (1 + _SHORTFALL):
            return end
    is_full = all(counts[number] for number in range(1, highest))
    return highest if is_full and average >= _DENSE and highest >= 10 else None


def range_at(automaton: PositionAutomaton, positions: Collection[int]) -> tuple[int, int] | None:
    """The lowest and the highest number of the field of a pattern that has these positions, if it is a range."""
    digits = {at for at, characters in enumerate(automaton.classes) if characters and not characters - DIGIT}
    firsts = {at for before, own in enumerate(automaton.follow) if before not in digits for at in own & digits}
    for entry in {frozenset(own & firsts) for before, own in enumerate(automaton.follow) if before not in digits}:
        reached = set()
        found: set[int] = set()
        waiting = [(at, "") for at in entry]
        for at, text in waiting:  # which grows
            if len(text) == _WIDEST:
                break
            reached.add(at)
            longer = [text + digit for digit in string.digits if digit in automaton.classes[at]]
            if at in automaton.final or automaton.follow[at] - digits:
                found.update(map(int, longer))
            waiting += [(following, own) for following in automaton.follow[at] & digits for own in longer]
        else:
            if not reached.isdisjoint(positions) and len(found) == max(found) - min(found) + 1:
                return (min(found), max(found)) if str(max(found)).strip("9") else None
    return None


def numbers(lowest: int, highest: int, width: int | None) -> Expression:
    """Both ends are included. With a `width`, zeros pad a number to it."""
    if width is not None:
        return choice(*_between(f"{lowest:0{width}}", f"{highest:0{width}}"))
    options = []
    for length in range(len(str(lowest)), len(str(highest)) + 1):
        shortest = 10 ** (length - 1) if length > 1 else 0
        options += _between(str(max(lowest, shortest)), str(min(highest, 10**length - 1)))
    if options[:2] == [DIGIT, series(_NOT_ZERO, DIGIT)]:
        options[:2] = [series(repeat(_NOT_ZERO, 0, 1), DIGIT)]
    return choice(*reversed(options))  # the longest first, for programs that take the first that matches


def _between(low: str, high: str) -> list[Expression]:
    """Alternatives, in rising order. The ends have the same number of digits."""
    if set(low) <= {"0"} and set(high) <= {"9"}:
        return [repeat(DIGIT, len(low), len(low))]
    if low[0] == high[0]:
        return [series(Text(low[0]), rest) for rest in _between(low[1:], high[1:])]
    zeros = "0" * (len(low) - 1)
    nines = "9" * (len(low) - 1)
    first, last = ord(low[0]), ord(high[0])
    before = []
    after = []
    if low[1:] != zeros:
        before = _between(low, low[0] + nines)
        first += 1
    if high[1:] != nines:
        after = _between(high[0] + zeros, high)
        last -= 1
    whole = [series(Characters(((first, last),)), *_between(zeros, nines))] if first <= last else []
    return before + whole + after
