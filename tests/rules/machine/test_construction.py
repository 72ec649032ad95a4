"""Machines that counting builds, and the test that spares annealing."""

import random

import pytest
from helpers import SYLLABLES, corpus_of

from ritornel.core.family import Structure
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.evidence import mistakes
from ritornel.rules.machine import find
from ritornel.rules.machine.leftover import leaves_nothing


def nested(rng, count, names, taken=-1, before_end=()):
    line, waiting = [], []
    while count or waiting:
        if count and (not waiting or rng.random() < 0.55):
            waiting.append(rng.choice(names))
            line += ["begin", waiting[-1]]
            count -= 1
        else:
            line += [*before_end, "end", waiting.pop(taken)]
    return line


@pytest.fixture
def counted_rule(monkeypatch):
    """The rule that is found without annealing, or None."""
    monkeypatch.setattr(find, "_annealed", lambda job, start: None)

    def rule(lines):
        finding = find.find(Job(Structure("machine"), {}, corpus_of(lines)), None)
        return finding and Rule([finding.law])

    return rule


def keeps(rule, line):
    return not any(broke for _, broke in rule.follow(rule.start(), [*line, END]))


@pytest.mark.parametrize("taken", [0, -1])
@pytest.mark.parametrize("seed", range(3))
def test_a_stack_or_a_queue_of_names_is_built_from_a_few_lines(counted_rule, taken, seed):
    rng = random.Random(seed)
    rule = counted_rule([nested(rng, rng.randint(1, 7), SYLLABLES, taken) for _ in range(20)])
    line = nested(rng, 100, [f"new{number}" for number in range(50)], taken)
    assert keeps(rule, line) and not keeps(rule, line[:-2])
    assert not any(keeps(rule, [*line[:-1], name]) for name in SYLLABLES)


def test_two_memories_are_built_although_some_lines_are_damaged(counted_rule):
    rng = random.Random(0)
    lines = [["a"] * n + ["b"] * n + ["c"] * n for n in rng.choices(range(1, 9), k=100)]
    for line in lines[::10]:
        del line[rng.randrange(len(line))]
    rule = counted_rule(lines)
    assert mistakes(rule, corpus_of(lines)).nonzero()[0].tolist() == list(range(0, 100, 10))
    assert keeps(rule, "a" * 50 + "b" * 50 + "c" * 50) and not keeps(rule, "a" * 50 + "b" * 50 + "c" * 49)


def test_a_rare_keyword_is_not_taken_for_damage(counted_rule):
    rng = random.Random(0)
    lines = [nested(rng, rng.randint(1, 7), SYLLABLES) for _ in range(100)]
    lines += [nested(rng, 1, SYLLABLES, before_end=["finally"]) for _ in range(8)]
    assert counted_rule(lines) is None


def runs_law(corpus):
    """Some a, and then some b."""
    return AutomatonLaw(corpus.vocabulary, [{"a": 1}, {"a": 1, "b": 2}, {"b": 2, END: 0}])


@pytest.mark.parametrize(
    ("second", "is_free"),
    [
        (lambda rng, first: 1 + int(rng.expovariate(0.3)), True),
        (lambda rng, first: 2 * first, False),
        (lambda rng, first: first + rng.randint(0, 3), False),
    ],
)
def test_a_law_leaves_something_where_two_runs_are_tied(second, is_free):
    rng = random.Random(0)
    firsts = [1 + int(rng.expovariate(0.3)) for _ in range(100)]
    corpus = corpus_of([["a"] * first + ["b"] * second(rng, first) for first in firsts])
    assert leaves_nothing(runs_law(corpus), corpus) == is_free
