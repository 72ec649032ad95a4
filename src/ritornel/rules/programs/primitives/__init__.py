"""The primitives of the language: what each computes, how it is worded, and how enumeration may use it.

Stored programs name primitives, so none may be removed or change its meaning.
"""

import operator
from collections.abc import Callable
from typing import NamedTuple

from ritornel.rules.programs.primitives import arithmetic, sequences, texts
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
    # Deduction builds these.
    "and": Primitive(arithmetic.both, "{0} and {1}"),
    "not": Primitive(operator.not_, "not {0}"),
    "if": Primitive(arithmetic.choose, "if {0} then {1}, otherwise {2}"),
    "lookup": Primitive(arithmetic.lookup, "{0} looked up in {1}"),
    # The search of `rewriting` builds this.
    "rewrite": Primitive(rewrite, "{0} rewritten by {1}"),
    # Only stored programs have these.
    "weave": Primitive(sequences.weave, "{0} and {1}, an item of each in turn"),
    "made_of": Primitive(texts.made_of, "{0} is made of {1}"),
}

#: Each makes one list of a sequence and of what the loop's body gave for each item.
LOOPS = {
    "each": Primitive(sequences.each, "for each {2} of {0}: {1}"),
    "keep": Primitive(sequences.keep, "each {2} of {0} for which {1}"),
    "sort_by": Primitive(sequences.sort_by, "{0} with each {2} in the order of {1}"),
}
