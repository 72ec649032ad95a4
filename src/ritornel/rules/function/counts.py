"""The predictor that goes with a function law: counts of what followed each context of a question."""

from collections import Counter

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import spelled
from ritornel.data.vocabulary import END
from ritornel.models.automaton.predictor import Automaton
from ritornel.rules.automaton.tables import whole_lines
from ritornel.rules.function.shape import Context, Shape


def counts_by_context(shape: Shape, corpus: Corpus, description_bits: float) -> Automaton:
    """The whole answer has one state, since the law leaves no choice there but how far to pad."""
    answering = Context(len(shape.marks))
    states = {Context(): 0, answering: 1}
    uses = Counter[tuple[int, int, int]]()
    lines = whole_lines(corpus.with_ends())
    for index in range(len(lines)):
        rows = lines[index].clip(max=len(corpus.vocabulary)).tolist()
        context = Context()
        for row, symbol in zip(rows, spelled(lines[index], corpus.vocabulary), strict=True):
            after = answering if context == answering else shape.step(context, symbol)
            if after is None or (symbol == END and not corpus.vocabulary.end):
                break
            uses[row, states[context], states.setdefault(after, len(states))] += 1
            context = after
    arcs = np.array(list(uses), np.int32).reshape(-1, 3)
    start = np.eye(1, len(states), dtype=np.float32)[0]
    return Automaton(corpus.vocabulary, arcs, np.array(list(uses.values()), np.float32), start, description_bits)
