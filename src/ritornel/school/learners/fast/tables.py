"""Hypotheses with an answer for each value of a key: a secret map if the key is a variable, yes or no if a truth."""

import math
from dataclasses import replace
from itertools import islice

from ritornel.rules.programs.concatenation import concat
from ritornel.rules.programs.language import Column, Program, constant
from ritornel.school.learners.fast.evidence import MISTAKES_A_STEP, SLACK, TRIES, WINDOW, Evidence, Hypothesis
from ritornel.school.learners.fast.rules import looked_up
from ritornel.school.learners.fast.scenes import values, variable

_MOST_TABLES = 3  # that are put forward
_MOST_SLOTS = 8  # that are tried as keys
_RECENT_ANSWERS = 16  # among which one must recur, before keys are computed
_EARLIER_ROWS = 4  # from before the subject seemed to change, in case it did not
# How many programs are looked at as keys.
_MOST_TRIES = 4 * TRIES
_SIDE_TRIES = TRIES // 2  # under a template or reading that is not the likeliest
_WEARY_TRIES = TRIES // 6
_ENTRIES_AN_ANSWER = 2  # that a computed key may have, for each different answer and for each that it foretells
_SAME_QUESTION = 8.0  # bits for a table, when the very question has come before


def tables(evidence: Evidence) -> list[Hypothesis]:
    """The best few."""
    search = evidence.search
    found = []
    for key in _rote_keys(len(search.template.kinds)):
        column = values(key, search.template, [search.question, *evidence.examples])
        found.append(_table(evidence, key, column, most_entries=math.inf))
    answers = list(dict.fromkeys(islice(evidence.recent.values(), _RECENT_ANSWERS)))
    # Any other key can only pay its way where answers come again.
    if search.template.kinds and len(answers) < min(_RECENT_ANSWERS, len(evidence.recent)):
        for column, key in _computed_keys(evidence, answers):
            found.append(_table(evidence, key, column, most_entries=_ENTRIES_AN_ANSWER * (len(answers) + 1)))
    return sorted(filter(None, found), key=lambda hypothesis: -hypothesis.gain)[:_MOST_TABLES]


def _rote_keys(count: int) -> list[Program]:
    """All of so many variables together, and each alone."""
    slots = [variable(slot) for slot in range(count)]
    if count == 1:
        return slots
    parts = slots[:1] or [constant("")]
    for slot in slots[1:]:
        parts += [constant("\t"), slot]
    return [replace(concat(parts), cost=1 + count), *slots[:_MOST_SLOTS]]


def _computed_keys(evidence: Evidence, answers: list[str]) -> list[tuple[Column, Program]]:
    """Short programs, each after its values. A truth can only choose between two answers."""
    search = evidence.search
    if evidence.likeliest:
        tries = min(_MOST_TRIES, TRIES * (1 + len(evidence.recent) // MISTAKES_A_STEP))
    else:
        tries = _WEARY_TRIES if evidence.weary else _SIDE_TRIES
    rows = min(WINDOW, evidence.subject_length + _EARLIER_ROWS)
    bank = search.bank(rows, tries)
    kinds = ["n", "t", "[n"] if len(answers) > 2 else ["n", "t", "[n", "b"]
    keys: list[tuple[Column, Program]] = []
    for kind in kinds:
        keys += bank.cheapest(kind, tries * bank.weight / 2)  # half, as judging a key takes as long as making it

    if len(answers) == 2 and evidence.thorough_tries:
        truths = {example: answer == answers[0] for example, answer in evidence.recent.items() if answer in answers}
        test = search.thorough("b", truths, rows, evidence.thorough_tries, bound=SLACK + len(truths))
        if test:
            keys.append((values(test, search.template, [search.question, *evidence.window]), test))
    return keys


def _table(evidence: Evidence, key: Program, column: Column, most_entries: float) -> Hypothesis | None:
    """The table on `key`, unless it has no answer to the question. Its run ends if it grows without helping.

    `column` has the key's value for the question, and then for the examples.
    """
    wanted, *entries = column
    if wanted is None:
        return None
    table: dict[object, str] = {}
    failed: set[tuple[object, str]] = set()  # entries, with a reply that has been wrong for them
    unconfirmed: dict[object, str] = {}  # the table of the present subject, until an older example agrees with it
    saved: list[float] = []
    asked_before = False
    run = 0
    for example, entry in zip(evidence.examples, entries, strict=False):
        if run == evidence.subject_length:
            unconfirmed = dict(table)
        if entry is None or len(table) > most_entries + _ENTRIES_AN_ANSWER * len(saved):
            break
        answer = evidence.answers.get(example)
        if answer is None:
            loose_answer = evidence.reading.loose.get(example)
            if loose_answer is not None and (entry, loose_answer) not in failed:
                table.setdefault(entry, loose_answer)
        elif table.get(entry, answer) != answer or (example.right and (entry, answer) in failed):
            break
        elif entry in table:
            saved.append(evidence.bits_saved(answer, len(answer), run))
            if entry in unconfirmed:
                unconfirmed = {}
        elif (entry, answer) not in failed:
            table[entry] = answer
        if not example.right:
            failed.add((entry, example.said))
        if example.heard == evidence.search.question.heard:
            asked_before = True
        run += 1

    if wanted not in table:
        return None
    if wanted in unconfirmed:  # the older entries belong to another subject
        table = unconfirmed
    bonus = _SAME_QUESTION if asked_before else 0.0
    if most_entries < math.inf:  # among so many computed keys, one will seem to foretell an answer or two
        bonus -= len(table) + key.cost
    return evidence.judge(looked_up(key, table), saved, run, len(entries), bonus)
