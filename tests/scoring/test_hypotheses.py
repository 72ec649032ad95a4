"""tests/test_contract.py compares the scores of every kind of model with `score`."""

import functools
import math

import numpy as np
import pytest
from helpers import predictor_of, random_lines, random_network

import ritornel
from ritornel import Hypotheses, InputError
from ritornel.data.reading import Reading
from ritornel.models.network.design import Design

LINES = random_lines("abcd")


@functools.cache
def ngram(**options):
    return ritornel.train(LINES, model="ngram", order=3, **options)


@functools.cache
def cached_mixture():
    design = Design(core="lstm", relations="repeat", hidden=5, reach=6, row_classes=[0, 2, 3, 2, 3, 1])
    network = ritornel.Model(random_network(predictor_of(ngram()).vocabulary, design))
    return ritornel.mix([network, ngram()], [line * 4 for line in LINES[:9]], cache=["ngram", "neural"])


def through(beam, symbols):
    for symbol in symbols:
        beam = beam.advance([symbol])
    return beam


def test_caches_of_any_lengths_are_stepped_in_one_call():
    model, lines = cached_mixture(), [[], ["a"], list("abxab"), list("abcx") * 20]
    predictor = predictor_of(model)
    predictor.caches = [cache.model_copy(update={"half_life": 4}) for cache in predictor.caches]  # the last outruns it
    predictor.weights = [1.0] * len(predictor.weights)
    beam = Hypotheses.join([through(model.hypotheses(), line) for line in lines])
    assert len(beam._before) == 1
    for symbol in "abxab":
        lines = [[*line, symbol] for line in lines]
        expected = model.score(lines, unfinished=True).groupby("sequence").surprisal.last() * -math.log(2)
        np.testing.assert_allclose(beam.log_probabilities([symbol])[:, 0], expected, atol=1e-4)
        beam = beam.advance([symbol] * 4)


def test_many_candidates_score_as_few_do():
    beam = cached_mixture().hypotheses(2).advance(["x", "a"]).advance(["a", "y"])
    few = ["a", "x", None, "y", "d"]
    np.testing.assert_allclose(beam.log_probabilities(few * 40), np.tile(beam.log_probabilities(few), 40), atol=1e-5)


def test_each_hypothesis_has_its_own_novel_symbols_and_candidates():
    start = ngram().hypotheses(2, spell=False).advance(["x", "x"])
    beam = start.advance(["y", "z"])
    found = beam.log_probabilities([["y", "z"], ["z", "y"]])
    assert found[0].tolist() == found[1].tolist() and found[0, 0] < found[0, 1]
    assert np.ptp(start.log_probabilities(["y", "z", "w"])) == 0


@pytest.mark.parametrize("rows", [[2, 0, 2], np.array([True, False, True]), slice(1, None), -1, []], ids=str)
def test_rows_are_chosen_as_in_numpy(rows):
    beam = ngram().hypotheses(3).advance(list("abc"))
    for candidates in None, ["a", None], []:
        expected = beam.log_probabilities(candidates)[np.arange(3)[rows].reshape(-1)]
        for chosen in beam[rows], Hypotheses.join([beam[:0].advance([]), beam[rows]]):
            np.testing.assert_array_equal(chosen.log_probabilities(candidates), expected, strict=True)
    assert [len(one) for one in beam] == [1, 1, 1]


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("no_end", [False, True])
def test_the_end_does_what_it_does_in_a_stream(continuous, no_end):
    vocabulary = predictor_of(ngram(no_end=no_end)).vocabulary
    network = random_network(vocabulary, Design(core="gru", relations="repeat", hidden=5))
    model = ritornel.Model(network, Reading(continuous=continuous))
    beam, streams = model.hypotheses(2), [model.stream(), model.stream()]
    for symbols in ["x", "a"], [None, "x"], ["x", None], [None, None], ["x", "b"]:
        bits = [own.end() if symbol is None else own.feed(symbol) for own, symbol in zip(streams, symbols, strict=True)]
        found = beam.log_probabilities([[symbol] for symbol in symbols])[:, 0]
        np.testing.assert_allclose(found / -math.log(2), bits, atol=1e-4)
        beam = beam.advance(symbols)


def test_symbols_are_read_as_in_training():
    beam = ritornel.train([["é", "7"]] * 3, model="ngram", lowercase=True).hypotheses()
    assert beam.log_probabilities(["E\u0301", 7]).tolist() == beam.log_probabilities(np.array(["é", "7"])).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda beam: beam.advance(["a"]), "one symbol for each of the 2"),
        (lambda beam: beam.advance("ab"), "one symbol for each"),
        (lambda beam: beam.advance([["a"], ["b"]]), "one symbol for each"),
        (lambda beam: beam.log_probabilities("ab"), "a list of symbols"),
        (lambda beam: beam.log_probabilities([["a"]] * 3), "for each of the 2"),
        (lambda beam: beam.log_probabilities([["a"], ["a", "b"]]), "equally long"),
        (lambda beam: Hypotheses.join([]), "one or more"),
        (lambda beam: Hypotheses.join([beam, cached_mixture().hypotheses()]), "one model"),
        (lambda beam: Hypotheses.join([beam, ngram().hypotheses(spell=True)]), "spell"),
        (lambda beam: ngram().hypotheses(-1), "negative"),
        (lambda beam: ngram(closed=True).hypotheses().advance(["x"]), "outside the closed vocabulary"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(ngram().hypotheses(2))
