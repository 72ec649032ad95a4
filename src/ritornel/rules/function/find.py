"""The finder of function laws. With labels, the valid lines show the function, and the others how tight its law is."""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.law import KINDS, spelled
from ritornel.fitting.job import Job
from ritornel.rules.automaton.tables import whole_lines
from ritornel.rules.finding import Finding, conventionally_valid
from ritornel.rules.function.layout import Line, layouts

_SEARCHED_LINES = 200
_LONGEST_SEARCHED = 300  # line
_MOST_FITTED = 50_000  # lines


def find(job: Job, start: Finding | None) -> Finding | None:
    corpus = whole_lines(job.training.with_ends())
    order = np.random.default_rng(job.seed).permutation(len(corpus))[:_MOST_FITTED]
    labels = corpus.labels
    for label in _labels(job, start):
        is_valid = np.array([labels is None or labels[index] == label for index in order.tolist()], bool)
        valid = order[is_valid]
        searched = _lines(corpus, valid[corpus.lengths[valid] <= _LONGEST_SEARCHED][:_SEARCHED_LINES])
        possible = list(layouts(searched))
        if not possible:
            continue

        # Most data has no marker, and is spared the import of the program search.
        from ritornel.rules.function.fitting import law_of
        from ritornel.rules.function.law import FunctionLaw
        from ritornel.rules.function.search import best_function

        lines = _distinct(_lines(corpus, valid))
        if start is not None and isinstance(start.law, FunctionLaw) and all(map(start.law.takes, lines)):
            return start
        function = best_function(searched, possible, job.deadline)
        if function is not None and not (job.structure.model == "machine" and function.only_moves_a_list):
            invalid = _distinct(_lines(corpus, order[~is_valid]))
            law = law_of(function, lines, invalid, len(corpus.vocabulary))
            return Finding(law, label, companions=(law.kind, "pattern") if law.has_free_operands else tuple(KINDS))
    return None


def _labels(job: Job, start: Finding | None) -> list[str | None]:
    """Those that may be the valid one, the likelier first."""
    if start is not None or not job.structure.labelled:
        return [start.valid_label if start else None]
    conventional = conventionally_valid(job.labels(), job.reading.label)
    return [*sorted(job.labels(), key=lambda label: label != conventional)]


def _lines(corpus: Corpus, indices: np.ndarray) -> list[Line]:
    return [tuple(spelled(corpus[index][:-1], corpus.vocabulary)) for index in indices.tolist()]


def _distinct(lines: list[Line]) -> list[Line]:
    return list(dict.fromkeys(lines))
