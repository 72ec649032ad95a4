"""Regular languages come back as their minimal automata: with labels or without, and with some lines damaged."""

import itertools
import random
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import corpus_of

import ritornel
from ritornel.core.family import Structure
from ritornel.data.vocabulary import END, Vocabulary
from ritornel.fitting.job import Job
from ritornel.rules.automaton import labelled, unlabelled
from ritornel.rules.automaton.damage import damaged
from ritornel.rules.automaton.expression import short_expression
from ritornel.rules.automaton.find import find
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.automaton.minimal import minimised
from ritornel.rules.automaton.tables import SINK, START, Acceptor, Lines
from ritornel.rules.chooser import find_rule


def automaton(*states):
    """Each state is written as `a1 b2 $`: its arcs, and `$` if it is final."""
    return [{END if arc == "$" else arc[0]: int(arc[1:] or 0) for arc in state.split()} for state in states]


def reber(first, after):
    steps = ["B1", "T2 P3", "S2 X4", "T3 V5", "X3 S6", "P4 V6"]
    return [*(re.sub(r"\d", lambda digit: str(first + int(digit[0])), own) for own in steps), f"E{after}"]


LANGUAGES = {
    "Tomita 1": automaton("10 $"),
    "Tomita 2": automaton("11 $", "00"),
    "Tomita 3": automaton("00 11 $", "02 10 $", "03", "02 11 $"),
    "Tomita 4": automaton("01 10 $", "02 10 $", "10 $"),
    "Tomita 5": automaton("01 12 $", "00 13", "03 10", "02 11"),
    "Tomita 6": automaton("01 12 $", "02 10", "00 11"),
    "Tomita 7": automaton("00 11 $", "02 11 $", "02 13 $", "13 $"),
    "Reber": automaton(*reber(0, 7), "$"),
    "embedded Reber": automaton("B1", "T2 P9", *reber(2, 16), *reber(9, 17), "T18", "P18", "E19", "$"),
}


def accepts(arcs, line):
    state = 0
    for symbol in line:
        if symbol not in arcs[state]:
            return False
        state = arcs[state][symbol]
    return END in arcs[state]


def walk(arcs, rng):
    """Of at least a random length, where the language allows."""
    wanted = rng.randint(0, 20)
    state, line = 0, []
    while (options := [s for s in arcs[state] if s != END]) and (END not in arcs[state] or len(line) < wanted):
        line.append(rng.choice(options))
        state = arcs[state][line[-1]]
    return line


def near_miss(arcs, rng):
    alphabet = "01" if "1" in arcs[0] else "BTPSXVE"
    while True:
        line = walk(arcs, rng)
        place = rng.randint(0, len(line))
        line[place : place + rng.randint(0, 1)] = rng.choices(alphabet, k=rng.randint(0, 1))
        if not accepts(arcs, line):
            return line


def job_of(lines, labels=None):
    return Job(Structure(labelled=bool(labels)), {}, replace(corpus_of(lines), labels=labels))


def canonical(arcs):
    return minimised([dict(sorted(own.items(), key=str)) for own in arcs])


def found(lines, labels=None):
    finding = find(job_of(lines, labels), None)
    return finding and canonical(finding.law.arcs)


@pytest.fixture
def no_kernels(monkeypatch):
    """A small job must not wait for a compiler."""
    monkeypatch.delattr(labelled, "merged")
    monkeypatch.delattr(unlabelled, "merged")


@pytest.mark.usefixtures("no_kernels")
@pytest.mark.parametrize("damaged", [0, 20])
@pytest.mark.parametrize("name", LANGUAGES)
def test_valid_lines_are_enough(name, damaged):
    rng, arcs = random.Random(0), LANGUAGES[name]
    lines = [walk(arcs, rng) for _ in range(200 - damaged)] + [near_miss(arcs, rng) for _ in range(damaged)]
    assert found(lines) == canonical(arcs)


@pytest.mark.usefixtures("no_kernels")
@pytest.mark.parametrize("name", LANGUAGES)
def test_labels_are_enough(name):
    rng, arcs = random.Random(0), LANGUAGES[name]
    lines = [walk(arcs, rng) for _ in range(100)] + [near_miss(arcs, rng) for _ in range(100)]
    assert found(lines, ["yes"] * 100 + ["no"] * 100) == canonical(arcs)


def test_a_tenth_of_the_labels_may_be_wrong():
    rng, arcs = random.Random(0), LANGUAGES["Tomita 5"]
    lines = [walk(arcs, rng) for _ in range(100)] + [near_miss(arcs, rng) for _ in range(100)]
    labels = ["yes" if (index < 100) != (index % 10 == 0) else "no" for index in range(200)]
    assert found(lines, labels) == canonical(arcs)


def test_a_state_that_is_never_left_may_be_the_valid_one():
    rng = random.Random(0)
    lines = [rng.choices("01", k=rng.randint(0, 25)) for _ in range(3000)]
    arcs = found(lines, ["yes" if "0110" in "".join(line) else "no" for line in lines])
    assert arcs == canonical(automaton("01 10", "01 12", "01 13", "04 10", "04 14 $"))
    absorbing = Acceptor(np.array([[SINK, SINK], [START, SINK]]), np.array([True, False]))
    assert not unlabelled.is_too_loose(absorbing, corpus_of([line for line in lines[:99] if "1" in line]))


def test_two_independent_demands_in_a_large_alphabet():
    rng = random.Random(0)
    alphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
    weights = [8, 8, 5] + [1] * 33

    def is_valid(line):
        return "ab" in "".join(line) and line.count("c") % 2 == 0

    lines = [rng.choices(alphabet, weights, k=rng.randint(10, 30)) for _ in range(600)]
    job = job_of(lines, ["yes" if is_valid(line) else "no" for line in lines])
    (law,) = find_rule(job, kinds=["automaton"]).laws
    longer = [rng.choices(alphabet, weights, k=60) for _ in range(300)]
    assert len(law.arcs) == 6
    assert [accepts(law.arcs, line) for line in longer] == list(map(is_valid, longer))


def test_a_fixed_series_of_steps_neither_repeats_nor_stops_early():
    steps = ["weigh", "pack", "send"]
    model = ritornel.train([steps] * 200, threads=1)
    assert model.check([steps, [], steps * 2, steps[:2]]).valid.tolist() == [True, False, False, False]
    assert "As a regular expression: weigh pack send" in model.explain()["summary"]


def test_lines_of_one_length_keep_it():
    rng = random.Random(0)
    arcs = found([list(f"1999-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}") for _ in range(150)])
    assert [accepts(arcs, line) for line in ("1999-03-17", "1999", "1999-01-01-01")] == [True, False, False]


def test_a_rare_step_that_recurs_is_no_damage():
    rng, arcs = random.Random(0), LANGUAGES["Reber"]
    rare = [list("BTXSXE"), list("BTSXSXE"), list("BTSSXSXE")]
    learned = found([walk(arcs, rng) for _ in range(300)] + rare)
    assert all(accepts(learned, line) for line in rare)


def test_words_with_labels_get_no_automaton_and_no_long_search(monkeypatch):
    monkeypatch.delattr(labelled.FactorSearch, "corrected")
    rng = random.Random(0)
    syllables = [
        "".join([*rng.sample("bcdfghjklmnprstvwz", rng.randint(1, 2)), rng.choice("aeiouy")]) for _ in range(400)
    ]
    lines = [list("".join(rng.choices(syllables, k=rng.randint(1, 3)))) for _ in range(400)]
    assert found(lines, ["x" if rng.random() < 0.3 + 0.4 * (line[-1] in "ea") else "y" for line in lines]) is None


def test_many_tables_run_as_each_would_alone():
    rng = np.random.default_rng(0)
    corpus = corpus_of([list(rng.choice(list("abc"), rng.integers(6))) for _ in range(30)])
    tables = rng.integers(5, size=(4, 5, 3))
    lines = Lines(corpus)
    for index, last_states in zip(lines.order, lines.run(tables, np.arange(3)), strict=True):
        states = np.full(4, START)
        for symbol in corpus[index][:-1]:
            states = tables[np.arange(4), states, symbol - 1]
        assert last_states.tolist() == states.tolist()


@pytest.mark.parametrize("seed", range(30))
def test_the_expression_matches_just_what_the_automaton_accepts(seed):
    rng = random.Random(seed)
    states = rng.randint(1, 3)
    arcs = [{symbol: rng.randrange(states) for symbol in rng.sample("a.]", 2)} for _ in range(states)]
    arcs[0][END] = arcs[rng.randrange(states)][END] = 0
    expression = short_expression(minimised(arcs))
    for line in ("".join(own) for size in range(6) for own in itertools.product("a.]", repeat=size)):
        assert expression is None or bool(re.fullmatch(expression, line)) == accepts(arcs, line)


def test_only_a_short_expression_is_shown():
    assert short_expression(LANGUAGES["Tomita 2"]) == "(10)*"
    assert short_expression(automaton("a1", "a1 b2", "$")) == "a+b"
    tangled = [{"a": (2 * state) % 11, "b": (2 * state + 1) % 11, END: 0} for state in range(11)]
    del tangled[3][END]
    assert not any("expression" in line for line in AutomatonLaw(Vocabulary(list("ab")), tangled).explain().summary)


def test_an_uncommon_start_is_no_damage():
    rng = random.Random(0)
    symbols = "abcdefgh"
    lines = [rng.choices(symbols, [5, *[9] * 7]) + rng.choices(symbols, k=rng.randint(3, 12)) for _ in range(5000)]
    corpus = corpus_of(lines)
    arcs = [dict.fromkeys(symbols[1:], 1), dict.fromkeys([*symbols, END], 1)]
    is_rejected, is_damaged = damaged(corpus, Acceptor.of(arcs, corpus.vocabulary.symbols[1:]))
    assert is_rejected.sum() > 200 and not is_damaged.any()
