"""The settings of the search. They were tuned by hand on the benchmarks' development tasks and the school's lessons."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchSettings:
    """Effort is counted in steps, of which one is about one primitive on one row. A share is a part of an effort."""

    # Rounds

    #: The effort of the first round, which is enough for most spreadsheet columns.
    first_effort: int = 8000
    #: Each round has so many times the effort of the last.
    effort_growth: int = 3
    #: Rounds that go on after the last gain, in case a cheaper program lies just beyond.
    patience: int = 2
    #: The share of the effort after which a search for lists gives up, if no program has fitted by then.
    hopeless_share: float = 0.63
    #: A search without loops or conditions is so much quicker that it gets so many times the effort.
    plain_effort: int = 3

    # Examples

    #: Examples that the search starts with. It adds those that its programs get wrong.
    sample: int = 12
    #: The most that it reads, since every candidate runs on all of them.
    largest_sample: int = 60
    #: Examples that it adds in one round.
    added_examples: int = 3
    #: Among so many examples one may be a slip.
    fewest_to_doubt: int = 4
    #: And one more among every so many.
    examples_per_slip: int = 10
    #: To find a slip, each of so many parts of the sample is left out in turn.
    slip_folds: int = 3
    #: That multiplies a round's work, so it is only done below this effort.
    slip_effort: int = 240_000
    #: A program is accepted if it costs less than `slack` plus this share of spelling out the targets.
    evidence_share: float = 0.5
    slack: int = 10

    # Enumeration

    #: No program of this cost is enumerated; only deduction reaches it.
    dearest: int = 24
    #: Programs that are tried for each that a search looks at, since most repeat a known column.
    values_tried: int = 4
    #: The same for truths, which are used in fewer ways.
    truths_tried: int = 2
    #: Programs that are tried between two looks at the meter.
    stride: int = 32
    #: Programs that a search looks at, however little effort it has.
    fewest_seen: int = 30
    #: Programs with the same column that are remembered, as rivals.
    most_twins: int = 4
    #: A proposal is a rival to another that costs at most so much less.
    twin_margin: float = 1.6
    #: The same for programs that were found in different ways, whose costs are less comparable.
    wide_twin_margin: float = 3
    #: Marks and words of the examples that may become constants. Those after the first `cheap_constants` cost more.
    most_constants: int = 14
    cheap_constants: int = 4
    #: The share of rows that must have a word, or a number, for it to become a constant.
    recurring_word: float = 0.3
    recurring_number: float = 0.7
    #: Replacements of one word by another that are offered ready-made.
    most_edits: int = 4
    #: Programs of each kind and cost that a loop's body may borrow from outside.
    most_lent: int = 100
    #: It borrows sequences only below this cost.
    dearest_lent: int = 6
    #: From so many skills on, they make a prior: a primitive that one in `favoured_one_in` uses is cheaper.
    many_skills: int = 20
    favoured_one_in: int = 10

    # Deduction

    #: A part is not searched for if its effort would try fewer programs.
    fewest_tries: int = 60
    #: The share for the middle of the targets, between fixed ends or between computed ones.
    fixed_ends_share: float = 0.9
    computed_ends_share: float = 0.5
    #: The shares for the items between the commonest separator, and between the next.
    separator_shares: tuple[float, ...] = (0.9, 0.3)
    #: A table has entries for at most this share of the examples, or it would merely list them.
    table_size: float = 0.7
    #: Among fewer examples some key always seems to decide the target, so a table costs more.
    fewest_for_table: int = 5
    #: The share for the keys.
    table_share: float = 0.5
    #: The commonest targets, which a branch may give as constants.
    constant_terms: int = 4
    #: Numbers that may say how often something repeats, in a full search and for a concatenation alone.
    repeat_counts: int = 60
    quick_repeat_counts: int = 12

    # Loops

    deepest_loop: int = 2
    #: Sequences that each kind of loop is tried on, and the share for choosing them.
    loop_sources: int = 3
    source_share: float = 1 / 20
    #: Items that a loop may have over all the examples, and the effort that each needs.
    most_items: int = 2000
    effort_per_item: int = 100
    #: The share for a map's body on the likeliest sequence, and what it is divided by for each next one.
    map_share: float = 0.6
    map_decay: int = 4
    #: The same for a filter or a sort.
    selection_share: float = 0.4
    selection_decay: int = 3

    # Concatenation

    #: Items in one piece of a list.
    longest_piece: int = 60
    #: Pieces that are tried for one stretch of the longest target.
    most_alike: int = 150
    #: The effort of one shortest path, beside an allowance for each character of the longest target.
    path_effort: int = 30_000
    path_effort_per_character: int = 60
    #: A constant costs so many times more while it has been seen only once.
    lone_constant: float = 1.5
    #: And so many times more if there is no other example at all, so that the program uses its input.
    only_constant: float = 3.5

    # Conditions

    most_branches: int = 4
    #: Values of a text that may each get a search of their own, and the share for each.
    most_cases: int = 6
    case_share: float = 0.5
    #: Such a text is among the first so many of the bank, and costs at most so much.
    category_keys: int = 40
    dearest_category: int = 4
    #: Keys of each kind that are tried for a test of membership in a list.
    membership_keys: int = 20
    #: Tests that take in wrong rows, for which a second test is sought.
    loose_tests: int = 4


SETTINGS = SearchSettings()
