"""The settings of the search for a machine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """The numbers that steer the search. Temperatures are in bits."""

    restarts: int = 8  # in a round; the result does not depend on how many threads share them
    progress: float = 0.015  # a share of the cost; smaller gains come from modelling damage and statistics

    # Samples. Their sizes are for each label.
    longest: int = 5_000  # symbols that are read of one sequence
    fewest_strings: int = 4  # distinct ones in a sample, however long they are
    judge_strings: int = 400  # in the sample that judges the result of each restart
    judge_symbols: int = 6_000
    restart_strings: int = 60  # in the sample that a restart anneals on
    restart_symbols: int = 300  # at least; up to 2 ** `most_doublings` times as many in later rounds
    most_doublings: float = 2.5
    shortness: float = 2  # a restart draws a string in proportion to its length to the minus this, ...
    short_enough: int = 12  # ... or this length if it is shorter. Rules show sooner in short strings
    labelled_polish_strings: int = 4_000  # rare mistakes in the labels show only in many strings
    labelled_polish_symbols: int = 36_000

    # The price of a rule's bit, in bits of the data.
    strings_a_bit: int = 50  # it grows with the strings, so that a machine states a rule and not its statistics
    few_symbols: int = 120  # fewer are examples that were chosen to show a rule, which therefore costs less
    least_price: float = 0.4

    # Cooling.
    steps: int = 4_000  # of a restart in the first round
    growth: float = 1.5  # of the steps, from round to round
    most_growth: float = 8
    heat: float = 0.12  # the first temperature, over the root of the sample's size: that is how costs fluctuate
    coldest: float = 0.7
    judge_temperatures: tuple[float, float] = (2, 0.1)  # times the price
    judge_steps_divisor: int = 8  # the judge's sample is larger, so it gets fewer steps
    polish_temperatures: tuple[float, float] = (0.7, 0.01)  # times the price
    polish_steps: int = 1_500
    labelled_polish_steps: int = 800
    labelled_fit: float = 0.002  # the weight of the valid strings' bits in that polish: only enough to break ties

    # A search without labels is given up if its machine has more than so many rules, after so many symbols were read.
    many_rules: int = 7
    work_for_many_rules: int = 120_000_000  # about two seconds

    # The test for a machine that is too loose.
    loose_test_strings: int = 2_000  # with fewer, it is not made
    hopelessly_loose: float = 0.3  # a share of the accepted strings, at which a longer search would not help


TUNING = Tuning()
