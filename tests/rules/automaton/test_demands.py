"""Plain demands, and the other parts of the search that have a short reference."""

import itertools
import random
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import corpus_of

from ritornel.core.family import Structure
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.automaton import labelled, unlabelled
from ritornel.rules.automaton.find import find
from ritornel.rules.automaton.loosening import loosened
from ritornel.rules.automaton.moves import detector
from ritornel.rules.automaton.support_objective import SupportObjective
from ritornel.rules.automaton.tables import START, Acceptor


def last_state(table, columns):
    state = START
    for column in columns:
        state = table[state, column]
    return state


def law_from(texts, is_valid):
    corpus = replace(corpus_of(list(map(list, texts))), labels=["yes" if own else "no" for own in is_valid])
    return find(Job(Structure(labelled=True), {}, corpus), None).law


def takes(law, text):
    return law.after_all(0, [*text, END]) is not None


@pytest.mark.parametrize("times", [1, 2, 3])
@pytest.mark.parametrize("word", ["0", "00", "01", "010", "0010"])
def test_a_detector_counts_overlapping_words(word, times):
    table = detector(tuple(map(int, word)), 2, with_gaps=False, times=times)
    for line in itertools.product([0, 1], repeat=9):
        occurrences = len(re.findall(f"(?={word})", "".join(map(str, line))))
        assert (last_state(table, line) == len(table) - 1) == (occurrences >= times)


@pytest.mark.parametrize("seed", range(5))
def test_a_reduced_acceptor_has_the_same_language_and_no_twins(seed):
    rng = np.random.default_rng(seed)
    half = rng.integers(1, 5, (4, 2))
    table = np.vstack([[0, 0], half + 4, half])
    acceptor = Acceptor(table, np.array([False, *[True, False, False, True] * 2]))
    reduced = acceptor.reduced()
    assert len(reduced.table) <= 5
    for line in itertools.product([0, 1], repeat=6):
        assert reduced.is_final[last_state(reduced.table, line)] == acceptor.is_final[last_state(table, line)]


@pytest.mark.parametrize(
    ("alphabet", "is_valid"),
    [
        ("abcd", lambda text: not (re.search("aba|bab", text.replace("d", "")) and re.search("cd*cd*c", text))),
        ("abcdefghijkl", lambda text: bool(re.search("a.*b.*a.*b", text)) or not re.search("c.*d|e.*e", text)),
    ],
    ids=["words on a tier", "words with gaps"],
)
def test_several_demands_come_back_exactly(alphabet, is_valid):
    rng = random.Random(0)
    texts = ["".join(rng.choices(alphabet, k=rng.randint(8, 28))) for _ in range(900)]
    law = law_from(texts, map(is_valid, texts))
    longer = ["".join(rng.choices(alphabet, k=rng.randint(1, 60))) for _ in range(1000)]
    assert [takes(law, text) for text in longer] == list(map(is_valid, longer))


@pytest.mark.parametrize("flipped", [0, 0.05])
def test_plenty_of_labels_need_no_long_search_and_no_compiler(flipped, monkeypatch):
    for owner, name in (labelled, "merged"), (unlabelled, "merged"), (labelled.FactorSearch, "corrected"):
        monkeypatch.delattr(owner, name)
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab", k=rng.randint(0, 20))) for _ in range(4000)]
    law = law_from(texts, [(text.count("a") % 3 == 0) != (rng.random() < flipped) for text in texts])
    assert len(law.arcs) == 3 and [takes(law, "ab" * n) for n in range(4)] == [True, False, False, True]


def test_plenty_of_careless_invalid_lines_do_not_leave_the_language_loose():
    rng = random.Random(0)
    valid = ["<" + "".join(rng.choices(["ab", "cd", "cb"], k=rng.randint(0, 6))) for _ in range(1200)]
    invalid = ["".join(rng.choices("abcd", k=rng.randint(1, 9))) for _ in range(1200)]
    law = law_from(valid + invalid, [True] * 1200 + [False] * 1200)
    assert [takes(law, text) for text in ("<abcd", "<ad", "<abc")] == [True, False, False]


def test_states_stay_apart_only_if_they_would_surely_have_shown_the_same():
    lines = [["a"] * 2 * (n % 5) + ["b"] for n in range(40)]
    evens = Acceptor(np.array([[0, 0], [2, 3], [1, 0], [0, 0]]), np.array([False, False, False, True]))
    assert loosened(evens, SupportObjective(corpus_of(lines), strict=True)).table.tolist() == evens.table.tolist()
    assert len(loosened(evens, SupportObjective(corpus_of(lines[2:4]), strict=True)).table) < len(evens.table)
