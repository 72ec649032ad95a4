"""The quick looks that decide whether a costlier model could gain anything."""

import random
from dataclasses import replace

import pytest
from helpers import corpus_of

from ritornel.core.family import Structure
from ritornel.core.rule import Rule
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.fitting.trial import Trial
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.headroom import leaves_headroom
from ritornel.rules.label_noise import only_labels_are_wrong


@pytest.mark.parametrize(
    ("is_flipped", "is_noise"),
    [
        (lambda rng, text: False, True),
        (lambda rng, text: rng.random() < 0.05, True),
        (lambda rng, text: text.count("a") % 2 == 0 and rng.random() < 0.1, False),
        (lambda rng, text: len(text) > 18 and rng.random() < 0.4, False),
        (lambda rng, text: text.endswith("cc") and rng.random() < 0.5, False),
    ],
)
def test_wrong_labels_are_told_from_a_rule_that_is_only_nearly_right(is_flipped, is_noise):
    rng = random.Random(0)
    texts = ["".join(rng.choices("abc", k=rng.randint(1, 20))) for _ in range(2000)]
    labels = ["even" if (text.count("a") % 2 == 0) != is_flipped(rng, text) else "odd" for text in texts]
    corpus = replace(corpus_of(list(map(list, texts))), labels=labels)
    parity = AutomatonLaw(corpus.vocabulary, [{"a": 1, "b": 0, "c": 0, END: 0}, {"a": 0, "b": 1, "c": 1}])
    assert only_labels_are_wrong(Rule([parity], "even"), corpus) == is_noise


@pytest.mark.parametrize(
    ("following", "has_headroom"),
    [
        (lambda rng, line: rng.choice("abcdef"), False),
        (lambda rng, line: line[-2] if len(line) > 1 and rng.random() < 0.6 else rng.choice("abcdef"), True),
        (lambda rng, line: rng.choice(line) if line and rng.random() < 0.7 else rng.choice("abcdef"), True),
    ],
)
def test_counts_leave_headroom_only_where_the_past_tells_more(following, has_headroom):
    rng = random.Random(0)
    lines = [[] for _ in range(300)]
    for line in lines:
        while rng.random() < 0.93:
            line.append(following(rng, line))
    corpus = corpus_of(lines)
    trial = Trial.of(Job(Structure(), {}, corpus), with_longest=False)
    counts = AutomatonLaw(corpus.vocabulary, [dict.fromkeys([*"abcdef", END], 0)]).counts(trial.job.training)
    assert leaves_headroom(counts, trial, margin=0.01) == has_headroom
