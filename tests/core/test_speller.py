import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import predictor_of, random_lines, random_network, write_lines

import ritornel
from ritornel.cli.main import run
from ritornel.core import speller
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.network.design import Design

WORDS = ["a", "b", "ab", "ba", "abb"]
STRINGS = ["".join(letters) for size in range(13) for letters in itertools.product("ab", repeat=size)]
LINES = [["ab", "baa", "a", "baa", "<unk>", "bbb", "baa"], [], ["b", "<unk>", "ba"]]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    plain, marked = random_lines(WORDS), random_lines([*WORDS, "<unk>"])
    found = {
        "ngram": ritornel.train(plain, model="ngram", order=2),
        "with <unk>": ritornel.train(marked, model="ngram", order=2),
        "closed": ritornel.train(marked, model="ngram", order=2, closed=True),
    }
    for name in "ngram", "closed":
        folder = tmp_path_factory.mktemp("arpa")
        found[name].save(folder / "lm.model")
        assert run(["convert", str(folder / "lm.model"), str(folder / "lm.arpa")]) == 0
        found[f"{name}.arpa"] = ritornel.load(folder / "lm.arpa")
    design = Design(core="lstm", relations="repeat", hidden=5, row_classes=[0, 2, 3, 2, 3, 2, 3, 1])
    found["network"] = ritornel.Model(random_network(predictor_of(found["with <unk>"]).vocabulary, design))
    found["mixture"] = ritornel.mix([found["network"], found["closed.arpa"]])
    found["cache"] = ritornel.mix([found["network"]], marked, cache="unigram")
    return found


KINDS = ["ngram", "with <unk>", "closed", "ngram.arpa", "closed.arpa", "network", "mixture", "cache"]


@pytest.mark.parametrize("kind", KINDS)
def test_all_strings_together_have_probability_one(models, kind, monkeypatch):
    monkeypatch.setattr(speller, "_CHARACTERS", 3)  # a, b and the edge, so that the strings can be listed
    predictor = predictor_of(models[kind])
    monkeypatch.setitem(vars(predictor), "speller", speller.Speller(predictor.vocabulary, predictor.foreign))
    beam = models[kind].hypotheses(2, spell=True).advance(["a", "baa"]).advance(["b", "bbb"])
    np.testing.assert_allclose(np.exp(beam.log_probabilities([None, *STRINGS])).sum(1), 1, atol=2e-3)
    whole = beam.log_probabilities()
    np.testing.assert_allclose(whole[:, :-1], beam.log_probabilities([None, *models[kind].vocabulary]), atol=1e-4)
    np.testing.assert_allclose(np.exp(whole).sum(1), 1, atol=2e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_to_score_charges_the_same_and_only_unknown_words(models, kind, tmp_path):
    model = models[kind]
    plain, table = model.score(LINES, detail=True), model.score(LINES, detail=True, spell=True)
    known = table.symbol.isin([*WORDS, "</s>"])
    np.testing.assert_allclose(table.surprisal[known], plain.surprisal[known], atol=1e-5)
    assert table.drop(columns="surprisal").equals(plain.drop(columns="surprisal"))
    stream, beam, fed, stepped = model.stream(spell=True), model.hypotheses(spell=True), [], []
    for symbol in (symbol for line in LINES for symbol in (*line, None)):
        fed.append(stream.feed(symbol) if symbol else stream.end())
        stepped.append(beam.log_probabilities([symbol]).item() / -math.log(2))
        beam = beam.advance([symbol])
    np.testing.assert_allclose([fed, stepped], [table.surprisal] * 2, atol=1e-4)
    assert model.evaluate(LINES, spell=True)["bits_per_symbol"] == pytest.approx(table.surprisal.mean())
    path = write_lines(tmp_path / "lines.txt", LINES)
    assert model.score(path, by="sequence", spell=True).surprisal.sum() == pytest.approx(table.surprisal.sum())
    followed = next(model.follow(path, spell=True))
    np.testing.assert_allclose(followed.surprisal, table.surprisal[: len(followed)], atol=1e-4)


def test_a_likely_word_costs_less_than_gibberish_and_any_text_has_a_price():
    stems = ["walk", "talk", "jump", "look", "play"]
    words = [stem + ending for stem in stems for ending in ("", "s", "ed", "ing")]
    own = speller.Speller(Vocabulary(words[:-1]), foreign=False)
    assert -math.inf < own.log_share("語\0 😀" * 500) < own.log_share("gnlpyia") < own.log_share("playing") < 0
    assert own.log_share("playing") == speller.Speller(Vocabulary(words[-2::-1]), foreign=False).log_share("playing")


def test_the_command_line_spells_with_a_model_of_the_first_release(tmp_path, capsys):
    stored, text = Path(__file__).parents[1] / "compatibility" / "mixture.ritornel", tmp_path / "text.txt"
    bits = ritornel.load(stored).score(write_lines(text, [["60", "600"]]), spell=True).surprisal
    assert bits[1] > ritornel.load(stored).score(text).surprisal[1] + 1
    assert run(["score", str(stored), str(text), "--spell", "--log10"]) == 0
    assert float(capsys.readouterr().out) == pytest.approx(-bits.sum() * math.log10(2), abs=1e-5)
    assert run(["evaluate", str(stored), str(text), "--spell", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["bits_per_symbol"] == pytest.approx(bits.mean())


def test_an_adapting_model_learns_the_same_with_it(models):
    plain, table = (models["network"].score(LINES * 9, adapt=True, spell=spell) for spell in (False, True))
    known = table.symbol.isin([*WORDS, "</s>"])
    np.testing.assert_allclose(table.surprisal[known], plain.surprisal[known], atol=1e-4)


def test_it_is_refused_where_it_could_do_nothing():
    with pytest.raises(ritornel.InputError, match="no room"):
        ritornel.train([WORDS], model="ngram", closed=True).score([WORDS], spell=True)
    with pytest.raises(ritornel.InputError, match="do not suit a classifier"):
        ritornel.load(Path(__file__).parents[1] / "compatibility" / "classifier.ritornel").evaluate([WORDS], spell=True)
