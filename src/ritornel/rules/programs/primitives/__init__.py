"""The primitives of the language: what each computes, how it is worded, and how enumeration may use it.

Stored programs name primitives, so none may be removed or change its meaning.
"""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from ritornel.rules.mealy.machine import transduce
from ritornel.rules.programs.primitives import arithmetic, dates, decimals, sequences, texts, times
from ritornel.rules.programs.primitives.limits import Value
from ritornel.rules.programs.rewriting.grammar import rewrite


class Use(NamedTuple):
    """One way in which enumeration may apply a primitive.

    A kind is `n` (number), `t` (text), `b` (truth), or `[` and the kind of a list's items. A capital stands for each
    of its `KIND_VARIABLES` in turn, `E` for the items of that kind, and a numeral for that very argument.
    """

    takes: str
    gives: str
    cost: int


KIND_VARIABLES = {
    "S": ("t", "[n", "[t"),  # a sequence
    "L": ("[n", "[t"),  # a list
    "I": ("t", "[n", "[t", "[[n", "[[t"),  # whatever has items
}


class Primitive:
    """`words` has a numbered gap for each argument. One with no `uses` is never enumerated."""

    def __init__(self, function: Callable[..., Value], words: str, *uses: Use) -> None:
        self.function = function
        self.words = words
        self.uses = uses

    @property
    def arity(self) -> int:
        return self.words.count("{")


_AT_A_MARK = Use("S E 1", "S", 2), Use("t t -1", "t", 2), Use("t t 2", "t", 4)

PRIMITIVES = {
    # Parts of a sequence
    "item": Primitive(
        sequences.item,
        "item {1} of {0}",
        Use("I 1", "E", 1),
        Use("I -1", "E", 1),
        Use("I 2", "E", 2),
        Use("I n", "E", 1),
    ),
    "take": Primitive(sequences.take, "the first {1} of {0}", Use("S n", "S", 1)),
    "drop": Primitive(sequences.drop, "{0} without its first {1}", Use("S n", "S", 1)),
    "before": Primitive(sequences.before, "{0} before occurrence {2} of {1}", *_AT_A_MARK),
    "after": Primitive(sequences.after, "{0} after occurrence {2} of {1}", *_AT_A_MARK),
    "trim": Primitive(sequences.trim, "{0} with no {1} at either end", Use("S E", "S", 2)),
    "without": Primitive(sequences.without, "{0} without any {1}", Use("S E", "S", 2)),
    "shared": Primitive(sequences.shared, "those of {0} that are in {1}", Use("S S", "S", 3)),
    "others": Primitive(sequences.others, "those of {0} that are not in {1}", Use("S S", "S", 3)),
    "distinct": Primitive(sequences.distinct, "{0} without repeats", Use("S", "S", 2)),
    # Order and building
    "reverse": Primitive(sequences.reverse, "{0} backwards", Use("S", "S", 2)),
    "sort": Primitive(sequences.sort, "{0} sorted", Use("L", "L", 2), Use("t", "t", 3)),
    "rotate": Primitive(sequences.rotate, "{0} rotated left by {1}", Use("S n", "S", 3)),
    "replace": Primitive(sequences.replace, "{0} with every {1} replaced by {2}", Use("S E E", "S", 3)),
    "repeat": Primitive(sequences.repeat, "{0} repeated {1} times", Use("S n", "S", 2)),
    "concat": Primitive(operator.add, "{0} & {1}", Use("S S", "S", 3)),
    "list": Primitive(sequences.list_of, "[{0}]", Use("n", "[n", 1), Use("t", "[t", 2)),
    "range": Primitive(arithmetic.numbers_between, "{0} to {1}", Use("n n", "[n", 3)),
    # Grouping
    "split": Primitive(
        sequences.split, "{0} split at {1}", Use("t t", "[t", 1), Use("[n n", "[[n", 2), Use("[t t", "[[t", 4)
    ),
    "runs": Primitive(sequences.runs, "the runs of {0}", Use("S", "[S", 2)),
    "groups": Primitive(sequences.groups, "the groups of equal items in {0}", Use("S", "[S", 2)),
    "chunks": Primitive(
        sequences.chunks, "{0} cut into lengths of {1}", Use("S 1", "[S", 3), Use("S 2", "[S", 3), Use("S n", "[S", 4)
    ),
    "flatten": Primitive(sequences.flatten, "{0} run together", Use("[L", "L", 1)),
    "join": Primitive(
        sequences.join, "{0} joined by {1}", Use("[t t", "t", 2), Use("t t", "t", 3), Use("[[n n", "[n", 4)
    ),
    "longest": Primitive(sequences.longest, "the longest of {0}", Use("[S", "S", 1)),
    "shortest": Primitive(sequences.shortest, "the shortest of {0}", Use("[S", "S", 1)),
    # Text
    "words": Primitive(texts.words, "the words of {0}", Use("t", "[t", 1)),
    "digits": Primitive(texts.digits, "the runs of digits in {0}", Use("t", "[t", 2)),
    "upper": Primitive(str.upper, "{0} in capitals", Use("t", "t", 2)),
    "lower": Primitive(str.lower, "{0} in small letters", Use("t", "t", 2)),
    "capitalise": Primitive(str.capitalize, "{0} with a capital first", Use("t", "t", 2)),
    "number": Primitive(texts.as_number, "{0} as a number", Use("t", "n", 1)),
    "text": Primitive(texts.as_text, "{0} as text", Use("n", "t", 2)),
    # Counting and folding
    "length": Primitive(len, "the length of {0}", Use("I", "n", 1)),
    "count": Primitive(sequences.count, "how often {0} has {1}", Use("S E", "n", 2)),
    "position": Primitive(sequences.position, "the place of {1} in {0}", Use("S E", "n", 2)),
    "sum": Primitive(sum, "the sum of {0}", Use("[n", "n", 2)),
    "product": Primitive(arithmetic.product, "the product of {0}", Use("[n", "n", 3)),
    "max": Primitive(max, "the greatest of {0}", Use("[n", "n", 2)),
    "min": Primitive(min, "the least of {0}", Use("[n", "n", 2)),
    "add": Primitive(operator.add, "{0} + {1}", Use("n n", "n", 2)),
    "subtract": Primitive(operator.sub, "{0} - {1}", Use("n n", "n", 2)),
    "multiply": Primitive(arithmetic.multiply, "{0} * {1}", Use("n n", "n", 3)),
    "divide": Primitive(
        operator.floordiv, "{0} / {1}, rounded down", Use("n 2", "n", 4), Use("n 10", "n", 4), Use("n n", "n", 3)
    ),
    "remainder": Primitive(
        arithmetic.remainder, "the remainder of {0} / {1}", Use("n 2", "n", 2), Use("n 10", "n", 4), Use("n n", "n", 3)
    ),
    # Truths
    "equal": Primitive(operator.eq, "{0} is {1}", Use("n n", "b", 1), Use("t t", "b", 1), Use("L L", "b", 2)),
    "greater": Primitive(operator.gt, "{0} > {1}", Use("n n", "b", 1)),
    "contains": Primitive(operator.contains, "{0} has {1}", Use("S E", "b", 1)),
    # `leaves` offers these on the inputs.
    "whole_words": Primitive(texts.whole_words, "the whole words of {0}"),
    "letters": Primitive(texts.letters, "the runs of letters in {0}"),
    "capitals": Primitive(texts.capitals, "the capitals in {0}"),
    "strip_accents": Primitive(texts.strip_accents, "{0} without accents"),
    "squeeze": Primitive(texts.squeeze, "{0} with single spaces"),
    "proper": Primitive(texts.proper, "{0} with a capital to each word"),
    # `proposals` builds these.
    "translate": Primitive(texts.translate, "{0} translated by {1}"),
    "pad": Primitive(texts.pad, "{0} after spaces that fill a width of {1}"),
    "shaped": Primitive(texts.shaped, "the parts of {0} that look like {1}"),
    "laid_out": Primitive(texts.laid_out, "the parts of {0} that look like {1}, of any length"),
    "beside": Primitive(texts.beside, "{0} {1} run {2} of {3}"),
    "unescape": Primitive(texts.unescape, "{0} with HTML's entities as characters"),
    "part_words": Primitive(texts.part_words, "{0} with its words parted at capitals"),
    "ordinal": Primitive(texts.ordinal, "{0} as an ordinal"),
    "read_date": Primitive(dates.read_date, "the date in {0}, in the order {1}"),
    "read_month": Primitive(dates.read_month, "the month in {0}"),
    "read_weekday": Primitive(dates.read_weekday, "the weekday in {0}"),
    "read_period": Primitive(dates.read_period, "the month and year in {0}, in the order {1}"),
    "write_date": Primitive(dates.write_date, "{0} written as {1}"),
    "add_days": Primitive(dates.add_days, "{0} + {1} days"),
    "add_months": Primitive(dates.add_months, "{0} + {1} months"),
    "first_day": Primitive(dates.first_day, "the first day of the {1} of {0}"),
    "last_day": Primitive(dates.last_day, "the last day of the {1} of {0}"),
    "days_between": Primitive(dates.days_between, "the days from {0} to {1}"),
    "months_between": Primitive(dates.months_between, "the whole months from {0} to {1}"),
    "workdays_between": Primitive(dates.workdays_between, "the working days from {0} to {1}"),
    "read_time": Primitive(times.read_time, "the time in {0}"),
    "read_bare_time": Primitive(times.read_bare_time, "the digits of {0} as a time"),
    "read_duration": Primitive(times.read_duration, "the duration in {0}, {1} first"),
    "read_offset": Primitive(times.read_offset, "the minutes by which {0} is ahead of UTC"),
    "write_time": Primitive(times.write_time, "{0} written as {1}"),
    "add_minutes": Primitive(times.add_minutes, "{0} + {1} minutes"),
    "round_time": Primitive(times.round_time, "{0} rounded {1} to {2} minutes"),
    "round_seconds": Primitive(times.round_seconds, "{0} rounded {1} to {2} seconds"),
    "time_between": Primitive(times.time_between, "the time from {0} to {1}"),
    "numeral_in": Primitive(decimals.numeral_in, "the numeral in {0}, with {1} as its point"),
    "read_number": Primitive(decimals.read_number, "the number in {0}, with {1} as its point"),
    "as_decimal": Primitive(decimals.as_decimal, "{0}"),
    "as_whole": Primitive(decimals.as_whole, "{0} as a whole number"),
    "at_least": Primitive(decimals.at_least, "{0} is at least {1}"),
    "plus": Primitive(decimals.plus, "{0} + {1}"),
    "minus": Primitive(decimals.minus, "{0} - {1}"),
    "times": Primitive(decimals.times, "{0} * {1}"),
    "over": Primitive(decimals.over, "{0} / {1}"),
    "magnitude": Primitive(decimals.magnitude, "{0} without its sign"),
    "round_number": Primitive(decimals.round_number, "{0} rounded {1} to a multiple of {2}"),
    "round_digits": Primitive(decimals.round_digits, "{0} rounded to {1} significant digits"),
    "mantissa": Primitive(decimals.mantissa, "the mantissa of {0}"),
    "exponent": Primitive(decimals.exponent, "the exponent of {0}"),
    "scale": Primitive(decimals.scale, "the powers of {1} that {0} reaches"),
    "write_number": Primitive(decimals.write_number, "{0} written as {1}"),
    "punctuate": Primitive(decimals.punctuate, "{0} punctuated like {1}"),
    "with_currency": Primitive(decimals.with_currency, "{0} with {1} before its digits"),
    "with_sign": Primitive(decimals.with_sign, "{0}, with a plus unless negative"),
    "bracket_negative": Primitive(decimals.bracket_negative, "{0}, in brackets if negative"),
    # Deduction builds these.
    "ending_in": Primitive(texts.ending_in, "{0} with {1} at its end, if it has none"),
    "strip_spaces": Primitive(texts.strip_spaces, "{0}, trimmed"),
    "and": Primitive(arithmetic.both, "{0} and {1}"),
    "not": Primitive(operator.not_, "not {0}"),
    "if": Primitive(arithmetic.choose, "if {0} then {1}, otherwise {2}"),
    "either": Primitive(arithmetic.either, "{0}, or else {1}"),
    "lookup": Primitive(arithmetic.lookup, "{0} looked up in {1}"),
    # The search of `rewriting` builds this.
    "rewrite": Primitive(rewrite, "{0} rewritten by {1}"),
    "transduce": Primitive(transduce, "the outputs for {0} of the Mealy machine {1}"),
    # The finder of function laws offers these as skills.
    "power": Primitive(arithmetic.power, "{0} to the power of {1}"),
    "root": Primitive(math.isqrt, "the square root of {0}, rounded down"),
    "bit_length": Primitive(int.bit_length, "the number of binary digits in {0}"),
    "gcd": Primitive(math.gcd, "the greatest common divisor of {0} and {1}"),
    "lcm": Primitive(math.lcm, "the least common multiple of {0} and {1}"),
    "distance": Primitive(arithmetic.distance, "the difference between {0} and {1}"),
    "larger": Primitive(max, "the greater of {0} and {1}"),
    "smaller": Primitive(min, "the lesser of {0} and {1}"),
    "bits_and": Primitive(operator.and_, "{0} AND {1}, bit by bit"),
    "bits_or": Primitive(operator.or_, "{0} OR {1}, bit by bit"),
    "bits_xor": Primitive(operator.xor, "{0} XOR {1}, bit by bit"),
    "every": Primitive(sequences.every, "one in every {1} of {0}, from item {2} on"),
    "weave": Primitive(sequences.weave, "{0} and {1}, an item of each in turn"),
    # Only stored programs have this.
    "made_of": Primitive(texts.made_of, "{0} is made of {1}"),
}

#: Those that read a text as a date, a time or a number.
READERS = frozenset(name for name in PRIMITIVES if name.startswith("read_"))

#: Each makes one list of a sequence and of what the loop's body gave for each item.
LOOPS = {
    "each": Primitive(sequences.each, "for each {2} of {0}: {1}"),
    "keep": Primitive(sequences.keep, "each {2} of {0} for which {1}"),
    "sort_by": Primitive(sequences.sort_by, "{0} with each {2} in the order of {1}"),
}
