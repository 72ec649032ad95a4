"""Plain `train` keeps a function law where there is one, and leaves other data to the other kinds."""

import random

import pandas as pd
import pytest
from helpers import NEW_SYLLABLES, SYLLABLES, predictor_of, random_lines
from rules.function.planted_functions import BINARY_SUM, LANGUAGES, is_a_binary_sum, lines_of

import ritornel

MIRRORED = [[*half, "|", *half[::-1]] for half in random_lines(SYLLABLES, count=100)]


def kinds(model):
    return [law.kind for law in predictor_of(model).rule.laws]


@pytest.mark.parametrize("name", ["decimal sum", "sum with spaces"])
def test_a_file_of_sums_is_checked_by_adding(name, tmp_path):
    make = LANGUAGES[name]
    (tmp_path / "sums.txt").write_text("".join("".join(line) + "\n" for line in lines_of(make, damaged=10)))
    model = ritornel.train(tmp_path / "sums.txt")
    assert kinds(model) == ["function"]
    assert model.explain()["rules"][0]["words"] == "The answer is x + y."

    longer = ["".join(line) for line in lines_of(make, count=5, size=30, seed=1)]
    (tmp_path / "new.txt").write_text("".join(f"{line}\n{line}0\n" for line in longer))
    assert model.check(tmp_path / "new.txt").valid.tolist() == [True, False] * 5
    assert model.check(model.generate(count=20, seed=0)).valid.all()


def test_labelled_sums_are_classified_by_adding():
    def table(lines):
        return pd.DataFrame({"text": lines, "label": list(map(is_a_binary_sum, lines))})

    model = ritornel.train(table(lines_of(BINARY_SUM, damaged=120)), text="text", label="label")
    assert kinds(model) == ["function"]
    assert model.evaluate(table(lines_of(BINARY_SUM, count=40, size=200, damaged=20, seed=1)))["accuracy"] == 1


def test_a_reversal_is_a_function_unless_a_machine_is_asked_for():
    half = NEW_SYLLABLES * 5
    lines = [[*half, "|", *half[::-1]], [*half, "|", *half]]
    for options, kind in ({}, "function"), ({"model": "machine", "rounds": 1}, "machine"):
        model = ritornel.train(MIRRORED, threads=1, **options)
        assert kinds(model) == [kind]
        assert model.check(lines).valid.tolist() == [True, False]


def test_a_mark_between_unrelated_numbers_is_left_to_a_pattern():
    rng = random.Random(0)
    lines = [list(f"{rng.randrange(1000):03}-{rng.randrange(10_000):04}") for _ in range(200)]
    assert kinds(ritornel.train(lines, tokens="chars")) == ["pattern"]
