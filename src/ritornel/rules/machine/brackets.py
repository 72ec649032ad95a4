"""The machine of brackets that nest, found by counting.

Annealing shortens a description, so where some brackets are far commoner than others it learns their habits, and may
let a rare one be closed by anything. This machine says only what is certain.
"""

import numpy as np

from ritornel.core.brackets import bracket_pairs
from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END
from ritornel.rules.machine.annealing import (
    ANY,
    MOST_STATES,
    NAME,
    POP,
    PUSH,
    VIEWS,
    bits_of,
    machine_of,
)
from ritornel.rules.machine.annealing.layout import NO_ACTION, SEES_NOTHING, SEES_TOP
from ritornel.rules.machine.law import MachineLaw
from ritornel.rules.machine.observations import Observations
from ritornel.rules.machine.screening import ranked
from ritornel.rules.machine.transitions import CONTEXTS, MOST_CLASSES, OUTCOMES, Transitions

Pair = tuple[int, int]  # the ids of an opening and a closing symbol


def bracket_machine(corpus: Corpus) -> MachineLaw | None:
    """Every sequence keeps it. None if no bracket ever stands inside its like, since states would then do."""
    candidates = ranked(corpus)[: MOST_CLASSES - NAME - 1].tolist()
    nested = bracket_pairs(corpus.ids, corpus.offsets, candidates)
    if not nested:
        return None
    rest = [symbol for symbol in candidates if not any(symbol in pair for pair in nested)]
    pairs: list[Pair] = []
    for pair in nested + bracket_pairs(corpus.ids, corpus.offsets, rest, least_depth=1):
        law = _law(corpus, [*pairs, pair])
        if not Observations(law.transitions, corpus).rejected(law.allowed).any():  # or it crosses another pair
            pairs.append(pair)
    return _law(corpus, pairs) if pairs else None


def _law(corpus: Corpus, pairs: list[Pair]) -> MachineLaw:
    classes = np.full(len(corpus.vocabulary) + 1, NAME, np.int64)
    classes[END] = END
    classes[np.ravel(pairs)] = NAME + 1 + np.arange(2 * len(pairs))
    openings, closings = classes[np.array(pairs)].T.tolist()

    pushing = ANY, sum(1 << own for own in openings), ANY, ANY, ANY, PUSH, NO_ACTION
    popping = ANY, sum(1 << own for own in closings), ANY, ANY, ANY, POP, NO_ACTION
    machine = machine_of([pushing, popping])
    view = VIEWS.tolist().index([SEES_TOP, SEES_NOTHING, 0])
    transitions = Transitions(classes, machine[1:3], np.zeros(2, np.int64), np.full(MOST_STATES, view, np.int64))

    has_others = (transitions.classes_of(corpus.ids) == NAME).any()
    anywhere = [*openings, NAME] if has_others else openings
    closing_of_top = {0: END} | {opening + 1: closing for opening, closing in zip(openings, closings, strict=True)}
    allowed = [
        np.ravel_multi_index((0, top, 0), CONTEXTS) * OUTCOMES + outcome
        for top, closing in closing_of_top.items()
        for outcome in [*anywhere, closing]
    ]
    return MachineLaw(corpus.vocabulary, transitions, np.sort(allowed), bits_of(machine))
