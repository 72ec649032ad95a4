"""Hypotheses that compute the answer from the question."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from ritornel.rules.programs.language import Program, spelling_cost
from ritornel.school.learners.fast.evidence import ROWS, SLACK, TRIES, WINDOW, Evidence, Hypothesis
from ritornel.school.learners.fast.phrases import by_rewriting
from ritornel.school.learners.fast.scenes import values

_MOST_CASES = 4  # examples that a quick search must fit at once
_MORE_ROWS = 3  # times as many are read after a run of right answers, which a mended rule must keep
_FEW_EXAMPLES = 3  # more that have only two answers between them are for a table
_PLAIN_TRIES = 3 * TRIES  # a search without loops can afford more
# A program may cost this share of what spelling out its answers would; cases fit by chance more easily.
_THOROUGH_SHARE, _PLAIN_SHARE = 0.55, 0.4

_FIXED_TEXT_DISCOUNT = 0.85  # fixed words are cheap, since they earn nothing
_FREE_FACTOR = 2  # branches, tables and rewriting rules are dear, since they can fit anything
_DEAREST = 14  # a concatenation that costs more, beside its fixed text, is likely to fit by chance
_EXCESS_FACTOR = 2  # so the excess is charged this many times again


def routines(evidence: Evidence) -> Iterator[Hypothesis]:
    """From the quickest search to the slowest."""
    if rewriting := by_rewriting(evidence):
        hypothesis, _ = _tried(rewriting, evidence)
        yield hypothesis
        if hypothesis.complete:
            return
    is_settled = yield from _concatenations(evidence)
    if is_settled:
        return
    for search in _with_loops, _by_cases:
        program = search(evidence)
        if program:
            hypothesis, _ = _tried(program, evidence)
            yield hypothesis


def _concatenations(evidence: Evidence) -> Generator[Hypothesis, None, bool]:
    """Start from the newest answer, and add each example that the program so far gets wrong.

    Returns whether the last hypothesis leaves nothing to look for.
    """
    window, answers = evidence.window, evidence.answers
    cases = [example for example in window[:ROWS] if example in answers][:1]
    while 0 < len(cases) <= _MOST_CASES and not evidence.weary:
        program = evidence.search.concatenation({case: answers[case] for case in cases})
        if program is None:
            break
        hypothesis, run = _tried(program, evidence)
        if run:
            yield hypothesis
        if run >= min(len(window), ROWS) or window[run] not in answers:
            return hypothesis.complete
        cases.append(window[run])
    return False


def _with_loops(evidence: Evidence) -> Program | None:
    rewarded = sum(example.right for example in evidence.recent)
    rows = min(evidence.subject_length, ROWS * _MORE_ROWS if rewarded > ROWS else ROWS)
    known = {example: evidence.recent[example] for example in evidence.window[:rows] if example in evidence.recent}
    answers = set(known.values())
    fewest_answers = 3 if len(known) > _FEW_EXAMPLES else 2
    if not evidence.thorough_tries or len(answers) < fewest_answers:
        return None
    bound = SLACK + _THOROUGH_SHARE * sum(map(spelling_cost, answers))
    return evidence.search.thorough("t", known, rows, evidence.thorough_tries, bound)


def _by_cases(evidence: Evidence) -> Program | None:
    """Cases and tables need many examples. Without loops, a search can afford to read them all."""
    answers = set(evidence.recent.values())
    if not evidence.likeliest or evidence.mistakes <= ROWS or len(answers) <= ROWS:
        return None
    bound = SLACK + _PLAIN_SHARE * sum(map(spelling_cost, answers))
    rows = min(evidence.subject_length, WINDOW)
    return evidence.search.thorough("t", evidence.recent, rows, _PLAIN_TRIES, bound, plain=True)


def _tried(program: Program, evidence: Evidence) -> tuple[Hypothesis, int]:
    """The program as a hypothesis, and the length of its run."""
    fixed = [part for part in program.parts() if part.operation == "constant" and isinstance(part.parameter, str)]
    unused = {part.parameter for part in fixed}
    fixed_length = sum(map(len, unused))
    outputs = values(program, evidence.search.template, evidence.window)
    saved = []
    run = 0
    for age, (example, output) in enumerate(zip(evidence.window, outputs, strict=True)):
        answer = evidence.answers.get(example)
        is_contradicted = output == example.said if answer is None else output != answer
        if is_contradicted:
            break
        run += 1
        if output in unused:  # a fixed answer has not foretold the example that it was copied from
            unused.remove(output)
        elif answer is not None or (output and output in example.comment):
            characters = len(output) - fixed_length or len(output)
            saved.append(evidence.bits_saved(output, characters, age))

    cost = program.cost - sum(_FIXED_TEXT_DISCOUNT * part.cost for part in fixed)
    is_free = any(part.operation in ("if", "either", "table", "rewrite") for part in program.parts())
    if is_free:
        cost *= _FREE_FACTOR
    else:
        cost += _EXCESS_FACTOR * max(0, cost - _DEAREST)
    hypothesis = evidence.judge(replace(program, cost=cost), saved, run, len(evidence.window))
    if is_free and run < ROWS:
        hypothesis = replace(hypothesis, complete=False)
    return hypothesis, run
