"""Planted functions come back from short lines, and hold for far longer ones."""

import copy
import json
import random
from dataclasses import replace

import pytest
from helpers import corpus_of
from rules.function.planted_functions import BINARY_SUM, LANGUAGES, arithmetic, is_a_binary_sum, lines_of, of_a_list

from ritornel.core.family import Structure
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.function.expressions import value_of
from ritornel.rules.function.find import find
from ritornel.rules.function.law import FunctionLaw
from ritornel.rules.function.numerals import MOST_DIGITS

ONLY_WHEN_CLEAN = ("even digits",)


def law_of(lines, labels=None):
    finding = find(Job(Structure(labelled=bool(labels)), {}, replace(corpus_of(lines), labels=labels)), None)
    return finding and finding.law


def verdicts(law, *texts):
    return [law.takes(tuple(text)) for text in texts]


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_planted_function_holds_for_longer_lines(name):
    make = LANGUAGES[name]
    law = law_of(lines_of(make, damaged=0 if name in ONLY_WHEN_CLEAN else 16))
    longer = lines_of(make, count=20, size=40, seed=1)
    assert all(verdicts(law, *longer))
    others = [[*line[:-1], "7" if line[-1] == "1" else "1"] for line in longer]
    assert not any(verdicts(law, *others))


def test_the_valid_label_need_not_say_so():
    lines = lines_of(BINARY_SUM, damaged=100)
    job = Job(
        Structure(labelled=True), {}, replace(corpus_of(lines), labels=["ab"[is_a_binary_sum(own)] for own in lines])
    )
    assert find(job, None).valid_label == "b"


def test_padding_is_as_tight_as_the_data():
    texts = "00000001+00000011=00000100", "1+11=100", "00000001+00000011=000000100"
    assert verdicts(law_of(lines_of(LANGUAGES["bytes"])), *texts) == [True, False, False]
    texts = "0011^0001=0010", "0011^0001=10", "0011^0001=00010"
    assert verdicts(law_of(lines_of(LANGUAGES["exclusive or"])), *texts) == [True, False, False]


def test_damage_does_not_turn_two_operands_into_any_number():
    law = law_of(lines_of(LANGUAGES["decimal sum"], damaged=20))
    assert verdicts(law, "1+2=3", "1+2+3=6", "3=3") == [True, False, False]


def test_a_damaged_question_that_gets_its_answer_by_luck_does_not_loosen_the_law():
    lines = lines_of(LANGUAGES["expression modulo 7"]) + [list(f"1{n % 7}+{n // 7}=3") for n in range(14)]
    assert verdicts(law_of(lines), "6*6+5=6", "11+1=2") == [True, False]


def test_new_names_may_be_moved_but_a_mark_is_no_name():
    law = law_of(lines_of(LANGUAGES["each twice"]))
    assert verdicts(law, ["x-y", "#", "x-y", "x-y"], "##", "#") == [True, False, False]


def test_labels_may_close_the_alphabet():
    valid = lines_of(LANGUAGES["copy"])
    invalid = [["z", *line[:-1], line[-1]] for line in valid[:50]] + [list("z#z"), list("az#az")]
    assert verdicts(law_of(valid + invalid, ["1"] * 200 + ["0"] * 52), "ab#ab", "zb#zb") == [True, False]


def test_it_leaves_to_other_kinds_what_the_questions_still_hide():
    assert law_of(lines_of(LANGUAGES["copy"])).suffices
    runs = [["a"] * n + ["b"] * n + ["#"] + ["c"] * n for n in range(1, 15)] * 5
    law = law_of(runs)
    assert not law.suffices and not law.has_free_operands
    habitual = [
        [own for item in line for own in [item] * (1 if item == "#" else 2)] for line in lines_of(LANGUAGES["copy"])
    ]
    law = law_of(habitual)
    assert not law.suffices and law.has_free_operands


@pytest.mark.parametrize("name", ["ternary product, lowest first", "numbers as words", "reversal", "sorted numbers"])
def test_it_expects_just_what_it_takes_and_is_the_same_when_stored(name):
    lines = lines_of(LANGUAGES[name], damaged=10)
    vocabulary = corpus_of(lines).vocabulary
    law = law_of(lines)
    restored = FunctionLaw.restore(vocabulary, json.loads(json.dumps(law.config())))
    assert restored.explain() == law.explain()
    symbols = [*vocabulary.symbols[1:20], *law.shape.marks, END, "novel", "31415"]
    for line in lines[:20]:
        place = law.start()
        for symbol in line:
            taken = [law.step(place, own) is not None for own in symbols]
            assert [own in restored.expected(place) for own in symbols] == taken
            place = law.step(place, symbol)
            if place is None:
                break


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["marks"], ["+"]),
        (["operands", 0, "numerals", "base"], 1),
        (["steps", 0, 0], 7),
        (["program"], ["input", 2]),
        (["answer", "kind"], "b"),
        (["answer", "numerals", "width"], 10**9),
    ],
)
def test_a_damaged_description_is_refused(path, value):
    lines = lines_of(BINARY_SUM, count=40)
    config = part = copy.deepcopy(law_of(lines).config())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    with pytest.raises(ValueError):
        FunctionLaw.restore(corpus_of(lines).vocabulary, config)


def test_a_number_past_the_limit_is_refused_with_the_reason():
    law = law_of(lines_of(LANGUAGES["square"]))
    place = law.after_all(law.start(), [*"1" * (MOST_DIGITS + 1), ">"])
    assert "x has over 2,000 digits" in law.demand(place, "1")


@pytest.mark.parametrize("seed", range(3))
def test_random_answers_have_no_law(seed):
    rng = random.Random(seed)
    assert law_of(lines_of(arithmetic(lambda x, y: rng.randrange(1000), "+="), seed=seed)) is None
    assert law_of(lines_of(of_a_list(lambda items: rng.choices("abc", k=3), "abc"), seed=seed)) is None


@pytest.mark.parametrize(("order", "value"), [("usual", -4), ("left", 32), ("right", 5)])
def test_operators_are_applied_in_their_order(order, value):
    assert value_of([9, "-", 2, "*", "(", 4, "+", 1, ")", "-", 3], order) == value


def test_a_minus_may_negate():
    assert value_of(["-", 2, "*", "-", "(", "-", 3, "+", 1, ")", "-", 1], "usual") == -5


@pytest.mark.parametrize("tokens", [[], [1, "+"], [1, 2], ["(", 1], [1, ")", "+", "(", 2], [1, "/", 0], [1, "?", 2]])
def test_a_malformed_expression_has_no_value(tokens):
    with pytest.raises(ValueError):
        value_of(tokens, "usual")


def test_many_numbers_are_sorted_as_numbers_and_not_as_names():
    law = law_of(lines_of(of_a_list(lambda items: sorted(items, key=int), list(map(str, range(50))))))
    assert verdicts(law, ["-3", "700", "-4", "#", "-4", "-3", "700"], "x#x") == [True, False]


def test_marks_that_stand_together_are_quoted_together():
    law = law_of(lines_of(LANGUAGES["sum with spaces"]))
    assert law.explain().summary[1] == "A sequence is x, “ + ”, y, “ =” and the answer."
    assert "which is “42”. Here" in law.demand(law.after_all(law.start(), "12 + 30 = 4"), "3")
