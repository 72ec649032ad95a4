"""Rewriting rules as a program, so that they are stored, applied and built on like any other."""

import math
from collections.abc import Sequence

from ritornel.rules.programs.language import Column, Program, call, constant, spelling_cost
from ritornel.rules.programs.rewriting.evidence import Pair
from ritornel.rules.programs.rewriting.grammar import Grammar, Rule, grammar_of, phrase_of
from ritornel.rules.programs.rewriting.learning import learn
from ritornel.rules.programs.rewriting.rivals import probes, with_rivals
from ritornel.rules.programs.rewriting.search import cost_of
from ritornel.rules.programs.rewriting.words import describe_rule, how_to_read, uses

_WORD_KINDS = "t", "[t"
_MOST_RIVALS = 8
_STRAY_SPACES = 0.2  # rules put one space between words; if more of the targets than this do not, that is no slip


def rewriting_programs(
    inputs: Sequence[Column],
    targets: Column,
    kinds: Sequence[str],
    earlier: Sequence[Program] = (),
    deadline: float = math.inf,
) -> list[Program]:
    """A program that rewrites one of the inputs into the target, and then its rivals; or none.

    Args:
        inputs: A column for each input.
        targets: The column to be made.
        kinds: That of each input, and then that of the targets.
        earlier: A program learned before, and its rivals. If it rewrites, its rules are kept where they can be.
        deadline: The time, by `clock.now`, at which to stop.
    """
    target_kind = kinds[-1]
    if target_kind not in _WORD_KINDS:
        return []
    meanings = [phrase_of(target) for target in targets]
    if target_kind == "t":
        oddly_spaced = sum(" ".join(words) != target for words, target in zip(meanings, targets, strict=True))
        if oddly_spaced > _STRAY_SPACES * len(targets):
            return []
    known = [grammar for grammar in map(grammar_in, earlier) if grammar]
    for number, column in enumerate(inputs):
        if kinds[number] not in _WORD_KINDS:
            continue
        pairs = [Pair(phrase_of(cell), meaning) for cell, meaning in zip(column, meanings, strict=True)]
        if known and (learned := learn(pairs, known[0], deadline=deadline)):
            fitted = learned.fitted + _settled(known)
            cost = 0.0  # whoever builds on rules wants them kept, although one new word has shorter programs
        elif learned := learn(pairs, None, deadline=deadline):
            fitted = learned.fitted
            cost = program_cost(learned.grammars[0].rules)
        else:
            continue
        grammars = with_rivals(learned.grammars, fitted, _MOST_RIVALS)
        return [program_of(grammar, number, target_kind, cost) for grammar in grammars]
    return []


def _settled(grammars: list[Grammar]) -> list[Pair]:
    """Pairs that stand in for the examples from which these were learned: those that none of them disputes."""
    pairs = []
    for phrase in probes(grammars[0]):
        meaning = grammars[0].meaning(phrase)
        if meaning is not None and all(rival.meaning(phrase) in (None, meaning) for rival in grammars):
            pairs.append(Pair(phrase, meaning))
    return pairs


def program_cost(rules: Sequence[Rule]) -> float:
    """As other programs are costed, which spell out the words that they give."""
    given = {item for rule in rules for item in rule.template if isinstance(item, str)}
    return cost_of(rules) + sum(spelling_cost(word) for word in sorted(given))


def program_of(grammar: Grammar, column: int, target_kind: str, cost: float) -> Program:
    rules = Program("constant", (), tuple(map(tuple, grammar.rules)))
    words = call("rewrite", cost, Program("input", (), column), rules)
    return Program("join", (words, constant(" ")), cost=cost) if target_kind == "t" else words


def _rewriting_step(program: Program) -> Program | None:
    step = program.arguments[0] if program.operation == "join" else program
    if step.operation == "rewrite" and [part.operation for part in step.arguments] == ["input", "constant"]:
        return step
    return None


def grammar_in(program: Program) -> Grammar | None:
    """The rules of a program that does nothing but rewrite an input."""
    step = _rewriting_step(program)
    return grammar_of(step.arguments[1].parameter) if step else None


def rule_uses(program: Program, inputs: Sequence[Column]) -> list[int]:
    """How often each rule applies in these rows; empty unless the program rewrites."""
    step = _rewriting_step(program)
    if step is None:
        return []
    column, rules = (part.parameter for part in step.arguments)
    grammar = grammar_of(rules)
    counts = uses(grammar, map(phrase_of, inputs[column]))
    return [counts[rule] for rule in grammar.rules]


def unknown_words(program: Program, inputs: Sequence[Column], answers: Column) -> dict[int, str]:
    """For each row that has no answer for want of a word's rule, that word."""
    step = _rewriting_step(program)
    if step is None:
        return {}
    column, rules = (part.parameter for part in step.arguments)
    known = {rule.word for rule in grammar_of(rules).rules}
    unanswered = (row for row, answer in enumerate(answers) if answer is None)
    return {row: word for row in unanswered for word in reversed(phrase_of(inputs[column][row])) if word not in known}


def rule_sentences(program: Program) -> list[str]:
    """Each rule in words, in order; empty unless the program rewrites."""
    grammar = grammar_in(program)
    return [describe_rule(rule) for rule in grammar.rules] if grammar else []


def remarks(programs: Sequence[Program]) -> list[str]:
    """On a program and its rivals: how to read the rules, and a phrase that each rival would rewrite otherwise."""
    best, *others = map(grammar_in, programs)
    if best is None:
        return []
    phrases = sorted(probes(best), key=len)
    open_phrases: list[str] = []
    for rival in filter(None, others):
        disputed = [phrase for phrase in phrases if rival.meaning(phrase) not in (None, best.meaning(phrase))]
        open_phrases += [" ".join(phrase) for phrase in disputed[:1]]
    sentences = [how_to_read(best)]
    if open_phrases:
        listed = ", ".join(f"`{phrase}`" for phrase in dict.fromkeys(open_phrases))
        sentences.append(f"The examples do not settle the meaning of {listed}; such inputs are marked unsure.")
    return sentences
