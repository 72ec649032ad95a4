"""From pairs to rules: which pairs the search reads, what is a slip, and whether the rules are worth having."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.rewriting.evidence import Pair
from ritornel.rules.programs.rewriting.grammar import Grammar
from ritornel.rules.programs.rewriting.search import HASTY, RULE_COST, WORD_COST, shortest_grammars

_MOST_VOCABULARY = 300  # different words in the phrases; more are a natural language, or names
_MOST_OPERATORS = 16  # rules with variables; the work of finding their rivals grows with the fourth power
_LONGEST_READ = 40  # words in a phrase that the search reads; longer ones only check its result
_SAMPLE = 120  # pairs that the search reads at first, beside the shortest for each word
_MOST_ROUNDS = 4  # in each of which it also reads
_ADDED = 20  # so many of the pairs that it got wrong
_WORTHWHILE = 0.9  # rules may cost this share of what writing out the meanings would; any more may be a coincidence

_FEWEST_TO_DOUBT = 12  # pairs, of which one may be a slip; and one more for every
_PAIRS_A_SLIP = 100
_SLICES = 16  # that are left out in turn, to get past a slip

WORK = 12e6  # that a search may do: a second or two
_PAIRS_FOR_ALL_WORK = 60  # fewer get their share of it, as they cannot bear out rules that take long to find
_HASTY_SHARE = 1 / 6  # of that for a hasty search, after a careful one has run out
_SLICE_SHARE = 1 / 12  # for each slice, since rules that exist are mostly found at once


class Learned(NamedTuple):
    """`grammars` has the best and then others as short. `fitted` are the pairs that are not slips."""

    grammars: list[Grammar]
    fitted: list[Pair]


def learn(
    pairs: Sequence[Pair], known: Grammar | None = None, work: float = WORK, deadline: float = math.inf
) -> Learned | None:
    """Rules for the pairs, which add to the `known` ones if there are any; None if the pairs are no such language."""
    pairs = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair.phrase))
    vocabulary = {word for pair in pairs for word in pair.phrase}
    if len(vocabulary) > _MOST_VOCABULARY or "" in vocabulary:
        return None
    new_words = vocabulary.difference(rule.word for rule in known.rules) if known else vocabulary
    if len(new_words) > len(pairs):  # each pair could have a word that is bent to fit it
        return None
    if not known and all(len(pair.phrase) <= 1 for pair in pairs):  # that is a table
        return None
    readable = [pair for pair in pairs if 0 < len(pair.phrase) <= _LONGEST_READ]
    if not readable:
        return None
    allowed_slips = (len(pairs) >= _FEWEST_TO_DOUBT) + len(pairs) // _PAIRS_A_SLIP

    work *= min(1, len(pairs) / _PAIRS_FOR_ALL_WORK)

    def search(sample: list[Pair], share: float) -> list[Grammar]:
        written_out = sum(RULE_COST + WORD_COST * len(pair.meaning) for pair in sample)
        # Known rules have shown their worth, so a new word may be learned by rote.
        most_cost = written_out if known else _WORTHWHILE * written_out
        meter = Meter(share * work, deadline)
        grammars = shortest_grammars(sample, known, most_cost, meter)
        if not grammars and meter.spent > meter.most:
            grammars = shortest_grammars(sample, known, most_cost, Meter(_HASTY_SHARE * share * work, deadline), HASTY)
        return grammars

    for sample, share in _attempts(_sample(readable), allowed_slips > 0):
        learned = None
        for _ in range(_MOST_ROUNDS):
            grammars = search(sample, share)
            if not grammars:
                break
            if sum(any(rule.sides) for rule in grammars[0].rules) > _MOST_OPERATORS:
                return None
            missed = dict.fromkeys(pair for pair in pairs if grammars[0].meaning(pair.phrase) != pair.meaning)
            if len(missed) <= allowed_slips:
                learned = Learned(grammars, [pair for pair in pairs if pair not in missed])
            added = [pair for pair in readable if pair in missed][:_ADDED]
            if not added:
                break
            sample = sample + added
        if learned:
            return learned
    return None


def _sample(pairs: list[Pair]) -> list[Pair]:
    """Of pairs that are sorted by length: the shortest with each word, and others of all lengths."""
    shortest: dict[str, Pair] = {}
    for pair in pairs:
        for word in pair.phrase:
            shortest.setdefault(word, pair)
    spread = pairs[:: max(1, math.ceil(len(pairs) / _SAMPLE))]
    return list(dict.fromkeys([*shortest.values(), *spread]))


def _attempts(sample: list[Pair], may_slip: bool) -> Iterator[tuple[list[Pair], float]]:
    """The pairs to read, and the share of the work to spend on them."""
    yield sample, 1.0
    if may_slip:
        for left_out in range(min(_SLICES, len(sample))):
            yield [pair for place, pair in enumerate(sample) if place % _SLICES != left_out], _SLICE_SHARE
