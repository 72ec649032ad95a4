"""What the parts of a program cost, in units of about two bits. The search prefers the cheapest program that fits.

These were set by hand. The primitives' own costs are in their table.
"""

INPUT = 1
CONSTANT = 1  # beside its spelling
LETTER = 1.0  # or a digit, in a constant
MARK = 0.4  # any other character
LIST_ITEM = 0.5  # beside the item's own spelling
NUMBER_PER_BIT = 0.6

CONCAT = 1  # for each joint
WRAPPER = 1  # a step that the target's form all but dictates: a list of one item, a number as text
LOOP = 2
LOOKUP = 2  # beside its key and table
SKILL = 2

BRANCH = 3  # beside its test
LONE_BRANCH = 3  # more, if either side rests on a single example
FALLBACK = 2  # another program, for the rows to which the first does not apply
LONE_FALLBACK = 2  # more, if either rests on a single example
TEST = 1  # an equality, a membership, or the joining of two tests
NEGATION = 0.5

EXCEPTION = 14  # setting an example aside as a slip
TYPO = 5  # the same, for a text that nearly is what the program gives
TYPO_PER_CHARACTER = 1.5  # that is missing, added or different

#: These often fit a few texts by chance, and are seldom what someone wants who fills in a column of texts.
UNLIKELY_FOR_TEXTS = frozenset(
    ["shared", "others", "distinct", "sort", "rotate", "groups", "longest", "shortest", "position", "count"]
)
UNLIKELY = 2  # what they cost more there

#: The whole numbers that every search may use.
SMALL_NUMBERS = {1: 1, 0: 2, 2: 2, -1: 2, 3: 3, -2: 3, 4: 3} | dict.fromkeys([-3, -4, 5, 6, 7, 8, 9, 10], 4)
COMMON_MARK = 1  # a mark that the examples have
RECURRING_WORD = 3  # a word or number that recurs in them, and the empty text
