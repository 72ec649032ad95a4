"""A label for each band of a number, such as a grade for a score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Decimal
from itertools import groupby, pairwise

from ritornel.rules.programs.language import Column, Found, constant
from ritornel.rules.programs.proposals.pieces import step

_BANDS = 2  # their cost, beside that of the number and the labels
_THRESHOLD = 1  # and that of each threshold
_FEWEST_SPARE = 2  # examples beyond one for each band, without which any labels would fit
_MOST_DIGITS = 20  # of a round number
_JUST_ABOVE = Decimal("0.000001")
_ROUND_STEPS = "1", "0.5"  # times a power of ten


def bands(number: Found, targets: Column, bare: bool) -> Iterator[Found]:
    """Each threshold is the roundest number that the examples allow. Its twins have the least and the greatest.

    A `bare` number is the only one in its row, so that it is less likely to sort the labels by chance.
    """
    if None in number[0]:
        return
    examples = sorted(set(zip(number[0], targets, strict=True)))
    runs = [(label, [value for value, _ in run]) for label, run in groupby(examples, key=lambda pair: pair[1])]
    labels = [label for label, _ in runs]
    if not 1 < len(labels) == len(set(labels)) <= len(examples) - (1 if bare else _FEWEST_SPARE):
        return
    gaps = [(lower[-1], upper[0]) for (_, lower), (_, upper) in pairwise(runs)]
    if any(high - low < _JUST_ABOVE for low, high in gaps):
        return
    least = [low + _JUST_ABOVE for low, _ in gaps]
    likeliest = [_roundest(low, high) for low, high in gaps]
    if not any(runs[0][1]):  # the first label is for nothing at all
        likeliest[0] = least[0]
    column, program = _labelled(number, labels, likeliest)
    _, lowest = _labelled(number, labels, least)
    _, highest = _labelled(number, labels, [high for _, high in gaps])
    yield column, replace(program, twins=(lowest, highest))


def _roundest(low: Decimal, high: Decimal) -> Decimal:
    """The roundest number that is above `low` and at most `high`."""
    power = max(abs(low), abs(high)).adjusted() + 1
    for _ in range(_MOST_DIGITS):
        for size in (Decimal(digits).scaleb(power) for digits in _ROUND_STEPS):
            multiple = (high / size).to_integral_value(ROUND_FLOOR) * size
            if multiple > low:
                return multiple
        power -= 1
    return high


def _labelled(number: Found, labels: Sequence[str], thresholds: Sequence[Decimal]) -> Found:
    column, program = number
    found: Found = (labels[0],) * len(column), constant(labels[0])
    for label, threshold in zip(labels[1:], thresholds, strict=True):
        test = step("at_least", -program.cost, number, format(threshold.normalize(), "f"))
        found = step("if", _THRESHOLD, test, constant(label), found)
    return found[0], replace(found[1], cost=found[1].cost + program.cost + _BANDS)
