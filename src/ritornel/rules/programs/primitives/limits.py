"""What a value is, and how a primitive says that it does not apply."""

from typing import Any

Value = Any  # a number, a truth, a text, a tuple of values, or None for a blank

#: A primitive that does not apply raises one of these or gives None. Either way its result is blank.
FAULTS = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)

LONGEST = 100_000  # items or characters in a value that a primitive makes longer
MOST_TIMES = 1000  # of a repetition, and items in a range
LARGEST = 10**4000  # of a product or a power. Python writes no number of over 4,300 digits


def within(size: int, most: int = LONGEST) -> int:
    if size > most:
        raise OverflowError
    return size
