"""The plainest predictor under a law of traces: what followed each activity."""

from collections.abc import Sequence

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import Law
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.chance import positions
from ritornel.rules.evidence import some_lines

_SAMPLE = 10_000  # symbols, on which it is seen how often a law lets a case end


def bigrams(corpus: Corpus, activities: Sequence[str], law: Law) -> Automaton:
    """Its states are the start, each of the `activities`, and any other symbol."""
    vocabulary = corpus.vocabulary
    size = len(vocabulary)
    states = len(activities) + 2
    state_after = np.full(size + 1, states - 1)
    state_after[END] = 0
    state_after[vocabulary.look_up(activities)] = np.arange(1, states - 1)

    steps = _sources(corpus, state_after) * (size + 1) + corpus.ids.clip(max=size)
    steps, counts = np.unique(steps, return_counts=True)
    sources, rows = np.divmod(steps, size + 1)
    arcs = np.stack([rows, sources, state_after[rows]], axis=1).astype(np.int32)
    weights = np.where(rows == END, _weights_of_the_end(corpus, law, state_after, states)[sources], 1)
    start = np.eye(1, states, dtype=np.float32)[0]
    return Automaton(vocabulary, arcs, (weights * counts).astype(np.float32), start, law.bits)


def _sources(corpus: Corpus, state_after: np.ndarray) -> np.ndarray:
    """The state before each symbol."""
    targets = state_after[corpus.ids.clip(max=len(state_after) - 1)]
    return np.where(positions(corpus.ids, corpus.offsets) == 0, 0, np.roll(targets, 1))


def _weights_of_the_end(corpus: Corpus, law: Law, state_after: np.ndarray, states: int) -> np.ndarray:
    """For each state. The end is so much likelier where the law allows it, and only there will it be predicted."""
    sample = some_lines(corpus, _SAMPLE)
    rule = Rule([law])
    may_end = []
    for index in range(len(sample)):
        trail = [places for places, _ in rule.follow(rule.start(), rule.sequence(sample, index))]
        before = [rule.start(), *trail][: len(trail)]
        may_end += [places is None or rule.step(places, END) is not None for places in before]
    goes_on = sample.ids != END
    sources = _sources(sample, state_after)
    went_on = np.bincount(sources, goes_on, states)
    went_on_by_choice = np.bincount(sources, goes_on & np.array(may_end, bool), states)
    return (went_on + 1) / (went_on_by_choice + 1)
