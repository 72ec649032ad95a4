"""Automata are learned back from the strings of known ones."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import corpus_of, random_lines

from ritornel.core.corpus import Corpus
from ritornel.core.events import Events
from ritornel.core.family import Structure
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.job import TIME_LIMIT, Job
from ritornel.fitting.part import Part
from ritornel.models.automaton import stochastic
from ritornel.models.automaton.merging import merged
from ritornel.models.automaton.predictor import Automaton
from ritornel.models.automaton.stochastic import comes_near, fitted

VOCABULARY = Vocabulary(list("abcd"), False, True)


def corpus(strings, labels=None):
    rows = [[*own, 0] for own in strings]
    return Corpus(VOCABULARY, np.concatenate(rows, dtype=np.int32), np.cumsum([0, *map(len, rows)]), labels=labels)


def labelled(targets, count, longest, seed):
    """A string's label is its last state's remainder by three."""
    rng, labels = np.random.default_rng(seed), []
    strings = [rng.integers(1, 1 + targets.shape[1], rng.integers(longest)) for _ in range(count)]
    for own in strings:
        state = 0
        for symbol in own:
            state = targets[state, symbol - 1]
        labels.append("xyz"[state % 3])
    return corpus(strings, labels)


def accuracy(automaton, test):
    return np.mean(automaton.label_log_probs(test).argmax(1) == test.label_numbers(automaton.labels))


def hidden_strings(count, seed):
    """From one of two coins, which is changed now and then, and their true bits for each symbol."""
    rng, strings, nats = np.random.default_rng(seed), [], 0
    coins, changes = np.array([[0.05, 0.55, 0.1, 0.2, 0.1], [0.05, 0.1, 0.45, 0.1, 0.3]]), 0.06 + 0.88 * np.eye(2)
    for _ in range(count):
        coin, belief, own = 0, np.array([1, 0]), []
        while not own or own[-1]:
            own.append(rng.choice(5, p=coins[coin]))
            coin, belief = coin ^ (rng.random() < 0.06), belief * coins[:, own[-1]] @ changes
        strings.append(own[:-1])
        nats -= np.log(belief.sum())
    return (found := corpus(strings)), nats / len(found.ids) / np.log(2)


def test_a_hundred_states_are_found_from_labels():
    targets = np.random.default_rng(0).integers(120, size=(120, 2))
    automaton = merged(labelled(targets, 12_000, 18, 1))
    assert 80 <= automaton.states <= 120 and accuracy(automaton, labelled(targets, 300, 300, 2)) > 0.99


def test_wrong_labels_are_listed_and_change_no_rule():
    targets = (np.arange(6)[:, None] + [1, 2, 5]) % 7 % 6
    training, wrong = labelled(targets, 3000, 14, 1), range(0, 3000, 20)
    labels = ["xy"[label == "x"] if index in wrong else label for index, label in enumerate(training.labels)]
    automaton = merged(replace(training, labels=labels))
    assert accuracy(automaton, labelled(targets, 200, 300, 2)) == 1
    assert [note.split(":")[0] for note in automaton.uncovered] == [f"sequence {index + 1}" for index in wrong]


def test_random_labels_and_large_vocabularies_give_nothing():
    lines = corpus_of(random_lines(count=400))
    assert merged(replace(lines, labels=list(np.random.default_rng(0).choice(["x", "y"], 400)))) is None
    assert merged(corpus_of(random_lines([str(n) for n in range(500)], 400))) is None


def test_a_deterministic_source_is_shown_as_one_and_followed():
    training = corpus([1, *[2, 3] * (n - 1), 4] for n in np.random.default_rng(0).geometric(0.4, 300))
    automaton = fitted(Job(Structure(), {}, training), training, 0)
    explanation = automaton.explain()
    assert explanation.summary == ["A deterministic automaton with 4 states."]
    trace = automaton.trace(Events(ids := np.array([[0, 1, 2, 4]]), ids >= 0, 0 * ids), ["<s>", *"abd"])
    assert trace.broken.tolist() == [False, False, True, False]
    assert explanation.rules[trace.rules[1]].words == "In state 0, “a” leads to state 1."
    assert explanation.rules[trace.rules[1]].fired == 300


def test_hidden_states_come_near_the_true_bits(monkeypatch):
    monkeypatch.setattr(stochastic, "merged", lambda _: None)
    (training, _), (test, bits) = hidden_strings(1000, 0), hidden_strings(300, 1)
    job = Job(Structure(), {}, training)
    automaton = fitted(job, training, 0)
    assert automaton.bits(test) < bits + 0.03 and "probabilistic" in automaton.explain().summary[0]
    assert comes_near(job, test, bits)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(stochastic, "merged", lambda _: None)
    training = hidden_strings(20, 0)[0]
    one, two = (fitted(Job(Structure(), {}, training, threads=threads), training) for threads in (1, 2))
    assert np.array_equal(one.counts, two.counts) and np.count_nonzero(one.start) > 1


def test_text_that_repeats_itself_is_not_promising():
    text = corpus_of([phrase * 4 for phrase in random_lines("abcdefghijklmnop", 600, 12)])
    job = Job(Structure(), {}, text)
    training, held = job.split(0.1)
    ppm = Part(Structure("ppm")).fit(replace(job, training=training))
    assert not comes_near(replace(job, training=training), held, ppm.bits(held))


def test_a_time_limit_still_gives_a_model():
    training = hidden_strings(300, 0)[0]
    assert fitted(job := Job(Structure(), {}, training, deadline=0), training).bits(training) < 2.4
    assert job.report["stopped"] == TIME_LIMIT


@pytest.mark.parametrize(("name", "change"), [("arcs", 99), ("arcs", -99), ("counts", np.nan), ("start", -1)])
def test_damaged_arrays_are_refused(name, change):
    automaton = merged(corpus([[1, 2], [1, 3]] * 50))
    arrays = automaton.arrays()
    with pytest.raises(ValueError, match="out of range"):
        Automaton.restore(VOCABULARY, automaton.config(), arrays | {name: arrays[name] + change})


def test_a_deterministic_source_is_promising_even_if_the_sketch_is_too_small(monkeypatch):
    monkeypatch.setattr(stochastic, "_SKETCH", stochastic._SKETCH._replace(states=2))
    training, validation = (corpus([[1, 2, 3, 4] * (1 + n % 5) for n in range(count)]) for count in (300, 50))
    assert comes_near(Job(Structure(), {}, training), validation, bits=0.6)
