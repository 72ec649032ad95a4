"""Hypotheses that rewrite a phrase of commands by ordered rules, such as `x twice → x x`."""

import re
from collections.abc import Iterable

from ritornel.rules.programs.concatenation import concat
from ritornel.rules.programs.language import Program, constant
from ritornel.rules.programs.rewriting.evidence import Pair
from ritornel.rules.programs.rewriting.grammar import Grammar, phrase_of
from ritornel.rules.programs.rewriting.learning import WORK, learn
from ritornel.rules.programs.rewriting.programs import grammar_in, program_cost, program_of
from ritornel.school.learners.fast.evidence import Evidence

_WORK = WORK / 10  # the search is made again after each mistake
_CLOSING_MARKS = re.compile(r"\W*$")


def by_rewriting(evidence: Evidence) -> Program | None:
    """For a question whose one variable is a phrase. Rules that the learner has as a skill are kept if they can be."""
    search = evidence.search
    if len(search.template.kinds) != 1 or not search.template.has_phrases:
        return None
    (asked,) = search.template.fillers(search.question.heard)
    known = _known_grammar(evidence, phrase_of(asked))
    # A new word or construction may have been the surprise, so the examples before it are tried too.
    every = [example for example in evidence.window if example in evidence.answers]
    for examples in dict.fromkeys([tuple(every), tuple(evidence.recent)]):
        closing = _shared_closing(evidence.answers[example] for example in examples)
        pairs = []
        for example in examples:
            (phrase,) = search.template.fillers(example.heard)
            pairs.append(Pair(phrase_of(phrase), phrase_of(evidence.answers[example].removesuffix(closing))))
        for start in dict.fromkeys([known, None]):
            if learned := learn(pairs, start, _WORK):
                return _program(learned.grammars[0], start, closing)
    return None


def _known_grammar(evidence: Evidence, phrase: tuple[str, ...]) -> Grammar | None:
    """The latest among the skills that has a rule for a word of the phrase."""
    for skill in reversed(evidence.search.skills):
        grammar = grammar_in(skill.program.parameter) if skill.program.operation == "skill" else None
        if grammar and any(rule.word in phrase for rule in grammar.rules):
            return grammar
    return None


def _shared_closing(answers: Iterable[str]) -> str:
    """The marks in which all the answers end, such as a full stop."""
    closings = {_CLOSING_MARKS.findall(answer)[0] for answer in answers}
    return closings.pop() if len(closings) == 1 else ""


def _program(grammar: Grammar, known: Grammar | None, closing: str) -> Program:
    """It costs what it adds to the known rules."""
    added = [rule for rule in grammar.rules if known is None or rule not in known.rules]
    program = program_of(grammar, column=0, target_kind="t", cost=program_cost(added))
    return concat([program, constant(closing)]) if closing else program
