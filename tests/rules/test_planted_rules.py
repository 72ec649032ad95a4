"""Random rules of each kind are planted, sampled, and must come back exactly. Random data must give none."""

import itertools
import random

import pandas as pd
import pytest
from helpers import NEW_SYLLABLES, SYLLABLES, corpus_of

import ritornel
from ritornel.core.family import Structure
from ritornel.fitting.job import Job
from ritornel.rules.chooser import find_rule


def every_string(alphabet, longest):
    return [list(word) for size in range(longest + 1) for word in itertools.product(alphabet, repeat=size)]


def valid(model, lines):
    return model.check(list(lines)).valid.tolist()


def planted_automaton(rng, states, alphabet):
    """Each state has one or two arcs, of which the first leads on round a ring. Only the first state is final."""
    arcs = []
    for state in range(states):
        first, second = rng.sample(alphabet, 2)
        arcs.append({first: (state + 1) % states} | ({second: rng.randrange(states)} if rng.random() < 0.7 else {}))

    def accepts(line):
        state = 0
        for symbol in line:
            if symbol not in arcs[state]:
                return False
            state = arcs[state][symbol]
        return state == 0

    def sample():
        state, line = 0, []
        while state or rng.random() > 0.4:
            line.append(rng.choice(list(arcs[state])))
            state = arcs[state][line[-1]]
        return line

    return accepts, sample


@pytest.mark.parametrize("seed", range(6))
def test_a_planted_automaton_comes_back_from_valid_strings(seed):
    rng = random.Random(seed)
    states = rng.randint(3, 5)
    accepts, sample = planted_automaton(rng, states, "abc")
    model = ritornel.train([sample() for _ in range(300)], model="machine", rounds=2, threads=1)
    lines = every_string("abc", 7)
    assert valid(model, lines) == list(map(accepts, lines))
    found = model.explain()
    assert found["states"] <= states and not found["memories"]


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_automaton_comes_back_from_labels(seed):
    rng = random.Random(seed)
    accepts, sample = planted_automaton(rng, 4, "abc")
    lines = [sample() for _ in range(300)] + [rng.choices("abc", k=rng.randint(0, 8)) for _ in range(300)]
    table = pd.DataFrame({"text": lines, "label": ["accept" if accepts(line) else "reject" for line in lines]})
    model = ritornel.train(table, text="text", label="label", threads=1)
    lines = every_string("abc", 7)
    assert valid(model, lines) == list(map(accepts, lines))


def planted_memory(rng):
    """Names are put into a stack or a queue after one keyword, and taken out after another."""
    put, take = rng.sample(["begin", "end", "put", "get", "lock", "free"], 2)
    taken = rng.choice([0, -1])

    def sample(count, names):
        line, waiting = [], []
        while count or waiting:
            if count and (not waiting or rng.random() < 0.6):
                waiting.append(rng.choice(names))
                line += [put, waiting[-1]]
                count -= 1
            else:
                line += [take, waiting.pop(taken)]
        return line

    return sample


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_memory_comes_back_for_longer_lines_and_new_names(seed):
    rng = random.Random(seed)
    sample = planted_memory(rng)
    model = ritornel.train([sample(rng.randint(1, 7), SYLLABLES) for _ in range(30)], threads=1)
    lines = [sample(200, NEW_SYLLABLES) for _ in range(10)]
    assert all(valid(model, lines))
    assert not any(valid(model, [line[:-2] for line in lines] + [[*line[:-1], "other"] for line in lines]))


@pytest.mark.parametrize("seed", range(3))
def test_planted_counts_come_back(seed):
    rng = random.Random(seed)
    first, second = rng.choice([(1, 1), (1, 2), (2, 1)])
    model = ritornel.train([["a"] * first * n + ["b"] * second * n for n in rng.choices(range(1, 9), k=30)], threads=1)
    sizes = list(itertools.product(range(1, 41), repeat=2))
    assert valid(model, [["a"] * a + ["b"] * b for a, b in sizes]) == [a * second == b * first for a, b in sizes]


def brackets(rng, pairs, opening):
    line, waiting = [], []
    while True:
        if rng.random() < opening:
            left, right = rng.choice(pairs)
            line.append(left)
            waiting.append(right)
        elif waiting:
            line.append(waiting.pop())
        else:
            return line


@pytest.mark.parametrize("pairs", [["()"], ["()", "[]"]])
@pytest.mark.parametrize("seed", range(3))
def test_a_hundred_short_bracket_strings_are_enough(pairs, seed):
    rng = random.Random(seed)
    lines = [brackets(rng, pairs, 0.3) for _ in range(100)]
    assert lines.count([]) > 50

    def balanced(line):
        text = "".join(line)
        for _ in line:
            text = text.replace("()", "").replace("[]", "")
        return not text

    model = ritornel.train(lines, threads=1)
    tests = every_string("".join(pairs), 6) + [brackets(rng, pairs, 0.49) for _ in range(50)]
    assert valid(model, tests) == list(map(balanced, tests))


def test_rare_brackets_must_match_too():
    rng = random.Random(0)
    lines = [brackets(rng, ["()"] * 40 + ["[]"] * 6 + ["{}"], 0.4) for _ in range(200)]
    model = ritornel.train(lines, model="machine", rounds=2, threads=1)
    assert valid(model, map(list, ["{}", "()()()", "{[{}]}", "[}", "[x", "(("])) == [True] * 3 + [False] * 3


def test_no_automaton_adds_the_habits_of_the_data_to_brackets():
    rng = random.Random(0)

    def nested(depth):
        left, right = rng.choices(["()", "[]", "{}"], [12, 3, 1])[0]
        inside = [symbol for _ in range(rng.randint(0, 2) if depth < 3 else 0) for symbol in nested(depth + 1)]
        return [left, *inside, right]

    model = ritornel.train([nested(0) for _ in range(150)], model="machine", rounds=2, threads=1)
    assert valid(model, map(list, ["[{}]", "{{[]}}", "[}"])) == [True, True, False]


def test_a_single_symbol_is_a_rule():
    model = ritornel.train([["1"] * (n % 12) for n in range(60)], threads=1)
    assert valid(model, [["1"] * 500, [], ["1", "0"]]) == [True, True, False]
    assert model.info()["parameters"] < 20


@pytest.mark.parametrize("seed", range(6))
def test_random_data_has_no_law(seed):
    rng = random.Random(seed)
    alphabet = SYLLABLES[: rng.choice([2, 4, 12])]
    weights = [rng.uniform(0.2, 1) for _ in alphabet]
    lines = [rng.choices(alphabet, weights, k=rng.randint(1, 12)) for _ in range(rng.choice([20, 100, 400]))]
    assert not find_rule(Job(Structure(), {}, corpus_of(lines), seed=seed)).laws


@pytest.mark.parametrize("seed", range(2))
def test_random_labels_have_no_law(seed):
    rng = random.Random(seed)
    corpus = corpus_of([rng.choices("ab", k=rng.randint(1, 10)) for _ in range(60)])
    labelled = type(corpus)(corpus.vocabulary, corpus.ids, corpus.offsets, labels=rng.choices("xy", k=60))
    assert not find_rule(Job(Structure(labelled=True), {}, labelled, seed=seed)).laws
