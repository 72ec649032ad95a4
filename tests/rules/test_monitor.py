"""A law reads novel symbols as they are spelled, however a model is asked."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import ritornel
from ritornel.api.parts import members
from ritornel.core.file import Member
from ritornel.core.law import Expected
from ritornel.core.rule import Rule
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import END
from ritornel.rules.automaton.law import AutomatonLaw
from ritornel.rules.predictor import RuledPredictor


@dataclass(frozen=True)
class Letters(Expected):
    def __contains__(self, symbol):
        return not isinstance(symbol, str) or symbol.isalpha()

    def mask(self, columns):
        return np.array([*(symbol in self for symbol in columns), True])


class OnlyLetters(AutomatonLaw):
    def step(self, place, symbol):
        return place if symbol in self.expected(place) else None

    def expected(self, place):
        return Letters(frozenset([END]))


@pytest.fixture(scope="module")
def model():
    free = members(ritornel.train([list("ab1"), list("ba"), list("abz")], model="ngram"))[0].predictor
    rule = Rule([OnlyLetters(free.vocabulary, [{END: 0}])])
    return ritornel.Model([Member(RuledPredictor(rule, free, leak=0.01), 0, {})], Reading())


def test_score_and_check_agree_on_novel_symbols(model):
    lines = [list("aéb"), list("aé7b"), list("77"), list("éé")]
    assert model.check(lines)["broke_at"].fillna(0).tolist() == [0, 3, 1, 0]
    assert model.score(lines, by="sequence")["broke_at"].fillna(0).tolist() == [0, 3, 1, 0]


def test_a_stream_and_its_branches_agree_with_score(model):
    stream = model.stream()
    bits = stream.feed("a") + stream.feed("é")
    branches = {rest: stream.copy() for rest in ("ü1é", "71é")}
    for rest, branch in branches.items():
        total = bits + sum(map(branch.feed, rest)) + branch.end()
        assert math.isclose(total, model.score([list("aé" + rest)], by="symbol")["surprisal"].sum(), rel_tol=1e-5)


def test_a_class_of_symbols_allows_new_ones(model):
    stream = model.stream()
    stream.feed("é")
    chances = stream.predict(top=10).set_index("symbol")["probability"]
    assert min(chances["<new>"], chances["é"]) > 10 * chances["1"]
