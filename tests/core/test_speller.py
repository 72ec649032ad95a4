import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import predictor_of, random_lines, random_network, write_lines

import ritornel
from ritornel.cli.main import run
from ritornel.core import characters, speller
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
    monkeypatch.setattr(characters, "_CHARACTERS", 3)  # a, b and the edge, so that the strings can be listed
    predictor = predictor_of(models[kind])
    monkeypatch.setitem(vars(predictor), "speller", speller.Speller(predictor.vocabulary, predictor.foreign))
    beam = models[kind].hypotheses(2, spell=True).advance(["a", "baa"]).advance(["b", "bbb"])
    np.testing.assert_allclose(np.exp(beam.log_probabilities([None, *STRINGS])).sum(1), 1, atol=2e-3)
    whole = beam.log_probabilities()
    np.testing.assert_allclose(whole[:, :-1], beam.log_probabilities([None, *models[kind].vocabulary]), atol=1e-4)
    np.testing.assert_allclose(np.exp(whole).sum(1), 1, atol=2e-3)


@pytest.mark.parametrize("spell", [None, True])
@pytest.mark.parametrize("kind", KINDS)
def test_every_way_to_score_charges_the_same_and_only_unknown_words(models, kind, spell, tmp_path):
    model = models[kind]
    plain, table = model.score(LINES, detail=True, spell=False), model.score(LINES, detail=True, spell=spell)
    known = table.symbol.isin([*WORDS, "</s>"] if spell else [*WORDS, "</s>", "<unk>"])
    np.testing.assert_allclose(table.surprisal[known], plain.surprisal[known], atol=1e-5)
    assert table.surprisal[1] > plain.surprisal[1] + 1
    assert table.drop(columns=["surprisal", "rank"]).equals(plain.drop(columns=["surprisal", "rank"]))
    assert model.predict(["ab"], candidates=["baa"], spell=spell).surprisal[0] == pytest.approx(
        table.surprisal[1], 1e-4
    )
    stream, beam, fed, stepped = model.stream(spell=spell), model.hypotheses(spell=spell), [], []
    for symbol in (symbol for line in LINES for symbol in (*line, None)):
        fed.append(stream.feed(symbol) if symbol else stream.end())
        stepped.append(beam.log_probabilities([symbol]).item() / -math.log(2))
        beam = beam.advance([symbol])
    np.testing.assert_allclose([fed, stepped], [table.surprisal] * 2, atol=1e-4)
    assert model.evaluate(LINES, spell=spell)["bits_per_symbol"] == pytest.approx(table.surprisal.mean())
    path = write_lines(tmp_path / "lines.txt", LINES)
    assert model.score(path, by="sequence", spell=spell).surprisal.sum() == pytest.approx(table.surprisal.sum())
    followed = next(model.follow(path, spell=spell))
    np.testing.assert_allclose(followed.surprisal, table.surprisal[: len(followed)], atol=1e-4)


def test_a_likely_word_costs_less_than_gibberish_and_any_text_has_a_price():
    stems = ["walk", "talk", "jump", "look", "play"]
    words = [stem + ending for stem in stems for ending in ("", "s", "ed", "ing")]
    own = speller.Speller(Vocabulary(words[:-1]), foreign=False)
    foreign, jumbled, likely = own.log_shares(["語\0 😀" * 500, "gnlpyia", "playing"])
    assert -math.inf < foreign < jumbled < likely < 0
    assert likely == pytest.approx(speller.Speller(Vocabulary(words[-2::-1]), foreign=False).log_shares(["playing"])[0])


def test_characters_are_counted_only_for_an_unknown_word(monkeypatch):
    monkeypatch.setattr(speller, "CharacterModel", lambda _: pytest.fail("it was counted"))
    model = ritornel.train([[*WORDS, "<unk>"]], model="ngram")
    assert model.score([["a", "<unk>"]]).surprisal[0] == pytest.approx(model.stream().feed("a"))


@pytest.mark.parametrize("options", [{}, {"closed": True, "min_count": 2}])
def test_to_expect_some_unknown_word_is_no_right_answer(options):
    model = ritornel.train([["dear", f"name{n}"] for n in range(50)], model="ngram", **{"min_count": 2} | options)
    assert model.predict(["dear"], top=1).symbol[0] in ("<new>", "<unk>")
    assert model.evaluate([["dear", "nobody"]])["accuracy"] == pytest.approx(2 / 3)
    assert model.score([["dear", "nobody"]], detail=True)["rank"][1] > 1


def test_a_repeated_novel_word_is_paid_for_once_and_an_arpa_copy_agrees(models):
    line = ["a", "qwertz", "b", "yuiop", "qwertz"]
    own, copied = (models[kind].score([line]).surprisal for kind in ("ngram", "ngram.arpa"))
    assert own[1] > own[4] + 50
    np.testing.assert_allclose(copied, own, atol=1e-3)


def test_an_arpa_copy_keeps_novel_words_apart_from_the_word_unk(models, tmp_path):
    models["with <unk>"].save(tmp_path / "lm.model")
    assert run(["convert", str(tmp_path / "lm.model"), str(tmp_path / "lm.arpa")]) == 0
    copied = ritornel.load(tmp_path / "lm.arpa").score(LINES).surprisal
    np.testing.assert_allclose(copied, models["with <unk>"].score(LINES).surprisal, atol=1e-3)


def test_log10_of_an_arpa_file_is_as_kenlm_gives_it(models, tmp_path, capsys):
    models["ngram.arpa"].save(tmp_path / "lm.model")
    text = write_lines(tmp_path / "text.txt", [["a", "qwertz"]])
    for flags, spell in ([], False), (["--spell"], True):
        assert run(["score", str(tmp_path / "lm.model"), text, "--log10", *flags]) == 0
        bits = models["ngram.arpa"].score(text, spell=spell).surprisal.sum()
        assert float(capsys.readouterr().out) == pytest.approx(-bits * math.log10(2), abs=1e-4)


def test_the_command_line_spells_with_a_model_of_the_first_release(tmp_path, capsys):
    stored, text = Path(__file__).parents[1] / "compatibility" / "mixture.ritornel", tmp_path / "text.txt"
    bits = ritornel.load(stored).score(write_lines(text, [["60", "600"]]), spell=True).surprisal
    assert bits[1] > ritornel.load(stored).score(text, spell=False).surprisal[1] + 1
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
