"""Many lines are run on a table, and must fare as they do a step at a time."""

import numpy as np
import pytest

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.rules.automaton.law import AutomatonLaw


@pytest.mark.parametrize("seed", range(3))
def test_breaks_and_uses_are_those_of_single_steps(seed):
    rng = np.random.default_rng(seed)
    vocabulary = Vocabulary(["a", "b", "c"])
    arcs = [{symbol: int(rng.integers(4)) for symbol in "abc" if rng.random() < 0.85} for _ in range(4)]
    arcs[1][END] = arcs[3][END] = 0
    law = AutomatonLaw(vocabulary, arcs)
    lines = [[*rng.integers(1, 4, rng.integers(6)), END] for _ in range(300)]
    corpus = Corpus(vocabulary, np.concatenate(lines).astype(np.int32), np.cumsum([0, *map(len, lines)]))

    spelled = [[vocabulary.symbols[index] for index in line[:-1]] + [END] for line in lines]
    assert law.broken_lines(corpus).tolist() == [law.after_all(0, line) is None for line in spelled]
    stream = Corpus(vocabulary, corpus.ids, corpus.offsets[[0, -1]])
    assert law.tallied(corpus).uses == law.tallied(stream).uses
