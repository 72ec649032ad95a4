"""The finder of function laws. With labels, the valid lines show the function, and the others how tight its law is."""

from ritornel.core.law import KINDS
from ritornel.fitting.job import Job
from ritornel.rules.finding import Finding
from ritornel.rules.function.layout import layouts
from ritornel.rules.spelled_lines import by_validity

_SEARCHED_LINES = 200
_LONGEST_SEARCHED = 300  # line


def find(job: Job, start: Finding | None) -> Finding | None:
    for label, valid, invalid in by_validity(job, start):
        searched = valid.first(_SEARCHED_LINES, _LONGEST_SEARCHED)
        possible = list(layouts(searched))
        if not possible:
            continue

        # Most data has no marker, and is spared the import of the program search.
        from ritornel.rules.function.fitting import law_of
        from ritornel.rules.function.law import FunctionLaw
        from ritornel.rules.function.search import best_function

        if start is not None and isinstance(start.law, FunctionLaw) and all(map(start.law.takes, valid.distinct())):
            return start
        function = best_function(searched, possible, job.deadline)
        if function is not None and not (job.structure.model == "machine" and function.only_moves_a_list):
            law = law_of(function, valid.distinct(), invalid.distinct(), len(job.vocabulary))
            return Finding(law, label, companions=(law.kind, "pattern") if law.has_free_operands else tuple(KINDS))
    return None
