"""Machines that were really learned, as `explain` and `report` show them."""

import html
import itertools
import re

import pandas as pd
import pytest
from aalpy.utils import load_automaton_from_file
from helpers import random_lines, write_lines

import ritornel
from ritornel.cli.main import run

BRACKETS = [["<a>"] * n + ["</a>"] * n for n in range(1, 9)] * 3


@pytest.fixture(scope="module")
def machine():
    return ritornel.train(BRACKETS, model="machine", threads=1)


@pytest.fixture(scope="module")
def remainders():
    lines = random_lines("ab", count=300)
    table = pd.DataFrame({"text": map(" ".join, lines), "left": [f"r{line.count('a') % 3}" for line in lines]})
    return ritornel.train(table, text="text", label="left", model="machine", threads=1)


def walks(model, lines, folder):
    """For each sequence that is followed, its steps: the symbol, whether it is ringed, and what is said of it."""
    model.save(folder / "m")
    assert run(["report", str(folder / "m"), write_lines(folder / "a.txt", lines), "-o", str(folder / "a.html")]) == 0
    page = (folder / "a.html").read_text("utf-8")
    assert "<a>" not in page
    drawn = set(re.findall(r'class="node (s\d+)"', page))
    assert drawn and set(re.findall(r'<input [^>]*class="(s\d+) ', page)) <= drawn
    steps = re.findall(r'<label for="w(\d+)-\d+"( class="broke")?>(.*?)</label><div class="step">(.*?)</div>', page)
    return [
        [
            (html.unescape(symbol), bool(broke), html.unescape(re.sub("<.*?>", "", said)))
            for _, broke, symbol, said in own
        ]
        for _, own in itertools.groupby(steps, lambda step: step[0])
    ]


def test_the_words_have_the_users_symbols_and_the_true_counts(machine):
    found = machine.explain()
    opened = sum(rule["fired"] for rule in found["rules"] if "“<a>”" in rule["words"])
    assert opened == sum(line.count("<a>") for line in BRACKETS)
    assert all(rule["words"] in " ".join(str(found).split()) for rule in found["rules"])


@pytest.mark.parametrize("mixed", [False, True])
def test_a_long_string_is_followed_where_it_breaks(machine, tmp_path, mixed):
    if mixed:  # as a later member, and with other ids
        other = ritornel.train([line[::-1] for line in BRACKETS], model="ngram")
        machine = ritornel.mix([other, machine], tune=BRACKETS)
    right, _, wrong = walks(machine, [*BRACKETS[1:5], ["<a>"] * 100 + ["</a>"] * 101], tmp_path)
    assert [step[:2] for step in right] == [(symbol, False) for symbol in ["<s>", *BRACKETS[1], "</s>"]]
    assert [said.count("<a>") for *_, said in right].index(max(said.count("<a>") for *_, said in right)) == 2
    ((symbol, _, said),) = (step for step in wrong if step[1])
    assert symbol == "</a>" and said.startswith("Position 201 breaks the rule")
    assert said.endswith("before (empty)")


def test_the_page_has_the_rule_and_says_why_a_sequence_breaks_it(machine, tmp_path):
    walks(machine, [*BRACKETS[:2], ["<a>"]], tmp_path)
    page = html.unescape((tmp_path / "a.html").read_text("utf-8"))
    assert "The rule is exact" in page and page.split("</h1>")[1].split("<")[1].endswith(
        "1 of 3 sequences breaks the rule."
    )
    assert "but the sequence ends after 1 symbol." in page
    assert "<a> <mark></s></mark>" in page


def test_a_classifier_ends_in_its_label_and_breaks_no_rule(remainders, tmp_path):
    for left, walk in enumerate(walks(remainders, [list("ab"), list("aab")], tmp_path), 1):
        assert not any(broke for _, broke, _ in walk)
        assert f"r{left}" in walk[-1][2]


def test_aalpy_gives_the_labels_that_were_learned(remainders, tmp_path):
    remainders.explain(output=tmp_path / "a.dot")
    moore, string = load_automaton_from_file(tmp_path / "a.dot", "moore"), "abaabbaaab" * 10
    expected = [f"r{string[:stop].count('a') % 3}" for stop in range(1, 101)]
    assert moore.execute_sequence(moore.initial_state, string) == expected
