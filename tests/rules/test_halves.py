"""Palindromes and repeats without a marker come back from short lines, and hold for far longer ones."""

import random

import pandas as pd
import pytest
from helpers import corpus_of, predictor_of
from rules.function.planted_functions import lines_of

import ritornel
from ritornel.core.family import Structure
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.halves.find import find
from ritornel.rules.halves.law import HalvesLaw

BASE_PAIRS = {"A": "U", "C": "G", "G": "CU", "U": "AG"}


def halves(alphabet, second, middles=(0,)):
    def line(rng, size):
        first = rng.choices(alphabet, k=rng.randint(size // 6, 2 * size))
        return [*first, *rng.choices(alphabet, k=rng.choice(middles)), *second(first, rng)]

    return line


LANGUAGES = {
    "even palindromes": halves("ab", lambda first, _: first[::-1]),
    "palindromes": halves("abcdefgh", lambda first, _: first[::-1], middles=(0, 1)),
    "squares": halves("012", lambda first, _: first),
    "hairpins": halves("ACGU", lambda first, rng: [rng.choice(BASE_PAIRS[base]) for base in reversed(first)]),
}


def law_of(lines):
    finding = find(Job(Structure(), {}, corpus_of(lines)), None)
    return finding and finding.law


def takes(law, line):
    return law.after_all(law.start(), [*line, END]) is not None


@pytest.mark.parametrize("damaged", [0, 20])
@pytest.mark.parametrize("name", LANGUAGES)
def test_planted_halves_hold_for_longer_lines(name, damaged):
    law = law_of(lines_of(LANGUAGES[name], damaged=damaged))
    longer = lines_of(LANGUAGES[name], count=20, size=100, seed=1)
    assert all(takes(law, line) for line in longer)
    assert not any(takes(law, line[1:]) or takes(law, [*line[:-1], "?"]) for line in longer)
    assert takes(law, longer[0][:1]) == (name == "palindromes")


def named_blocks(rng, size):
    return [word for _ in range(rng.randint(1, size)) for word in (rng.choice("<>"), rng.choice("abcdefghijkl"))]


@pytest.mark.parametrize(
    "make",
    [
        lambda rng, size: rng.choices("ab", k=rng.randint(1, 4 * size)),
        lambda rng, size: list("ab" * rng.randint(1, 4 * size)),
        lambda rng, size: sorted("abc" * rng.randint(1, 4 * size)),
        halves("ab", lambda first, _: ["#", *first[::-1]]),
        halves("abc", lambda first, _: [own.upper() for own in reversed(first)]),
        named_blocks,
    ],
    ids=["random", "alternating", "counted", "marked", "nested", "few uses of each pair"],
)
def test_other_lines_are_left_to_other_kinds(make):
    assert law_of(lines_of(make, count=40)) is None


def test_places_that_part_do_not_disturb_each_other():
    law = HalvesLaw(mirrored=True, pairs=None, parities=(0,), may_be_empty=False)
    place = law.after_all(law.start(), "abb")
    wrong, right = law.step(place, "c"), law.step(place, "a")
    assert [END in law.expected(own) for own in (place, wrong, right)] == [False, False, True]
    assert [law.debt(own) for own in (place, wrong, right)] == [1, 4, 0]


def test_train_explains_checks_and_generates_palindromes(tmp_path):
    (tmp_path / "words.txt").write_text("".join("".join(line) + "\n" for line in lines_of(LANGUAGES["palindromes"])))
    ritornel.train(tmp_path / "words.txt").save(tmp_path / "model")
    model = ritornel.load(tmp_path / "model")
    assert "The second half mirrors the first." in str(model.explain())
    checked = model.check([list("abcdedcba"), list("abcdba")])
    assert checked.valid.tolist() == [True, False]
    assert "Symbol 4 (“d”) does not match symbol 3 (“c”)" in checked.reason[1]
    assert model.check(model.generate(count=20, seed=0)).valid.all()


def test_labelled_squares_are_classified_by_their_halves():
    def table(size, seed):
        lines = lines_of(LANGUAGES["squares"], size=size, damaged=120, seed=seed)
        random.Random(0).shuffle(lines)
        return pd.DataFrame({"text": lines, "label": [line[: len(line) // 2] * 2 == line for line in lines]})

    model = ritornel.train(table(6, 0), text="text", label="label")
    assert [law.kind for law in predictor_of(model).rule.laws] == ["halves"]
    assert model.evaluate(table(100, 1))["accuracy"] == 1
