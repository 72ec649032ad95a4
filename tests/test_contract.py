"""The five promises that every model makes, over every registered kind, core, relation and memory."""

import functools
import math

import numpy as np
import pandas as pd
import pytest
from helpers import predictor_of, random_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

import ritornel
from ritornel.core.batches import make_batch, renumber
from ritornel.core.events import Events, Outcomes
from ritornel.core.family import choices, families
from ritornel.core.prediction import DensePrediction
from ritornel.core.predictor import Predictor
from ritornel.data.vocabulary import Vocabulary
from ritornel.families.network import CORES
from ritornel.scoring import engine

KNOWN, NOVEL = ["60", "62", "64", "65", "67", "69"], ["50", "71", "72", "90"]
DATA = random_lines(KNOWN, count=30, longest=7)
TINY = {"epochs": 2, "hidden": 7}
OPTIONS = {
    "auto": TINY,
    **{core: {"model": core, "layers": 2, **TINY} for core in CORES if core != "auto"},
    **{name: {"model": "gru", "relations": name, **TINY} for name in choices()["relations"][1:]},
    **{name: {"memory": name, "hidden": 7, "steps": 4, "restarts": 1} for name in choices()["memory"][1:]},
    "classes": {"model": "scrn", "classes": 2, **TINY},
    "classes, repeat, forgetful": {"classes": 2, "reach": 5, "remembered": 2, **TINY},
    "classes, closed, no end": {"classes": 2, "closed": True, "no_end": True, "alphabet": [*KNOWN, "<unk>"], **TINY},
    "memory, repeat": {"memory": "symbol-stack", "relations": "repeat", "steps": 4, "restarts": 1, **TINY},
    "no end": {"no_end": True, **TINY},
    "direct": {"classes": 2, "direct": 0.001, **TINY},
    "ngram": {"model": "ngram"},
    "ngram, forgetful, no end": {"model": "ngram", "remembered": 2, "no_end": True},
    "ppm": {"model": "ppm"},
    "ppm, intervals": {"model": "ppm", "tokens": "pitch", "viewpoints": "pitch,interval"},
    "melody": {"tokens": "pitch", "epochs": 1},
}
MIXTURES = {"mixture": {"cache": ["ngram", "neural"]}, "geometric mixture": {"geometric": True}}
NAMES = [*OPTIONS, *MIXTURES]

sequences = st.lists(st.sampled_from(KNOWN + NOVEL), max_size=12)
few = settings(max_examples=6)


def fresh(name):
    if name in MIXTURES:
        return ritornel.mix([trained("auto"), trained("ngram")], tune=DATA[:10], **MIXTURES[name])
    return ritornel.train(DATA, seed=3, threads=1, **OPTIONS[name])


trained = functools.cache(fresh)


def batch_of(vocabulary, lines):
    rows = []
    for line in lines:
        outside = (
            vocabulary.stand_in(s) if vocabulary.closed else 1000 + int(s) for s in line if s not in vocabulary.ids
        )
        ids = [vocabulary.ids[symbol] if symbol in vocabulary.ids else next(outside) for symbol in line]
        rows.append(renumber(np.array([*ids, 0 if vocabulary.end else 1]), vocabulary))
    return make_batch(rows, vocabulary)


def predict(predictor, lines):
    batch = batch_of(predictor.vocabulary, lines)
    return batch, predictor(Events.of(batch), predictor.initial_state(len(lines)))[0]


def check_distribution(predictor, lines):
    batch, prediction = predict(predictor, lines)
    mask, whole = batch.mask, prediction.distribution()
    np.testing.assert_allclose(np.exp(whole).sum(-1)[mask], 1, atol=1e-4)
    ids = prediction.outcomes.ids()
    assert np.array_equal(np.isfinite(whole)[mask], prediction.outcomes.possible(ids)[mask])
    for column in {0, 1, ids.shape[-1] - 2, ids.shape[-1] - 1}:
        alone = prediction.log_prob(ids[..., column : column + 1])[..., 0]
        np.testing.assert_allclose(alone[mask], whole[..., column][mask], atol=1e-4)


def check_only_the_past_matters(predictor, line, cut):
    whole, short = (
        predict(predictor, [part])[1].distribution()[0, : len(line[:cut]) + 1] for part in (line, line[:cut])
    )
    np.testing.assert_allclose(whole[:, : short.shape[1]], short, atol=1e-4)


def surprisals(model, lines):
    return model.score(lines, threads=1).surprisal.to_numpy()


def test_every_registered_kind_and_core_is_covered():
    assert {predictor_of(trained(name)).kind for name in NAMES} | {"classifier"} == {
        kind for family in families() for kind in family.kinds
    }
    assert {options.get("model", "auto") for options in OPTIONS.values()} == set(choices()["model"])


@pytest.mark.parametrize("name", NAMES)
class TestPromises:
    @few
    @given(line=sequences, cut=st.integers(0, 8))
    def test_probabilities_sum_to_one_and_depend_only_on_the_past(self, name, line, cut):
        line = [*line, *NOVEL, *line[:3], NOVEL[0]]
        check_distribution(predictor_of(trained(name)), [line, line[:cut]])
        check_only_the_past_matters(predictor_of(trained(name)), line, cut)

    @few
    @given(lines=st.lists(sequences, min_size=1, max_size=3), window=st.integers(2, 5))
    def test_batches_and_chunks_change_no_score(self, name, lines, window):
        model, lines = trained(name), [*lines, NOVEL + KNOWN[:2] + NOVEL]
        together = surprisals(model, lines)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(engine, "_WINDOW", window)
            patch.setattr(engine, "_POSITIONS", 2 * window)
            patch.setattr(engine, "_BLOCK", 1)
            np.testing.assert_allclose(surprisals(model, lines), together, atol=1e-4)

    def test_a_stream_gives_the_same_scores(self, name):
        model, line = trained(name), ["60", "50", "62", "71", "50", "72", "60", "50"]
        stream, live = model.stream(), []
        for symbol in line:
            stream.copy().feed("90")
            live.append(stream.feed(symbol))
        live += [stream.end()] * model.info()["end"]
        np.testing.assert_allclose(live, surprisals(model, [line]), atol=1e-4)

    @few
    @given(lines=st.lists(sequences, max_size=3))
    def test_every_line_gets_finite_scores(self, name, lines):
        model, lines = trained(name), [[], *lines, NOVEL]
        table = model.score(lines, detail=True, threads=1)
        assert len(table) == sum(len(line) + model.info()["end"] for line in lines)
        assert np.isfinite(table[["surprisal", "entropy"]].to_numpy()).all()
        assert (table.surprisal[table.position == 1] > 0).all()
        assert model.score(lines, by="sequence", threads=1).sequence.tolist() == list(range(1, len(lines) + 1))

    @few
    @given(line=sequences, names=st.lists(st.text("xyz<>/s", min_size=1), min_size=4, max_size=4, unique=True))
    def test_renaming_novel_symbols_changes_no_score(self, name, line, names):
        if OPTIONS.get(name, {}).get("tokens") == "pitch":
            pytest.skip("pitches are numbers, and exempt")
        line = [*line, *NOVEL]
        renamed = [dict(zip(NOVEL, names, strict=True)).get(symbol, symbol) for symbol in line]
        np.testing.assert_array_equal(surprisals(trained(name), [renamed]), surprisals(trained(name), [line]))

    def test_training_again_or_loading_gives_the_same_model(self, name, tmp_path):
        lines = [KNOWN + NOVEL + KNOWN, []]
        trained(name).save(tmp_path / "first")
        fresh(name).save(tmp_path / "second")
        assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
        np.testing.assert_array_equal(
            surprisals(ritornel.load(tmp_path / "first"), lines), surprisals(trained(name), lines)
        )


@pytest.mark.parametrize("relations", [None, "none", "rbp1p", "rbp2"])
def test_a_classifier_keeps_the_promises_over_its_labels(relations, tmp_path):
    def classifier():
        table = pd.DataFrame({"text": [" ".join(line) for line in DATA], "kind": list("xyz") * 10})
        return ritornel.train(table, text="text", label="kind", relations=relations, epochs=2, threads=1)

    def probabilities(model, lines):
        return model.classify(lines, distribution=True).filter(like="p(").to_numpy()

    model, lines = classifier(), [[], ["u", "60", "u", "v"], KNOWN * 4, ["w", "60", "w", "u"]]
    found = probabilities(model, lines)
    assert found.shape == (4, 3)
    np.testing.assert_allclose(found.sum(1), 1, atol=1e-5)
    np.testing.assert_allclose(found[1], found[3], atol=1e-6)
    np.testing.assert_allclose([probabilities(model, [line])[0] for line in lines], found, atol=1e-5)
    classifier().save(tmp_path / "again")
    np.testing.assert_array_equal(probabilities(ritornel.load(tmp_path / "again"), lines), found)


class Broken(Predictor):
    """Uniform over the rows, with a chosen fault."""

    def __init__(self, fault):
        super().__init__(Vocabulary(KNOWN))
        self.fault = fault

    def initial_state(self, batch):
        return ()

    def __call__(self, events, state):
        outcomes, logits = Outcomes(self.vocabulary, events.novel_count), np.zeros((*events.ids.shape, len(KNOWN) + 2))
        if self.fault == "peeks":
            logits[..., 1] = np.roll(events.ids, -1, 1)
        whole = outcomes.spread(log_softmax(logits, -1))
        if self.fault == "undivided":
            whole[np.isfinite(whole)] = -math.log(len(KNOWN) + 2)
        return DensePrediction(outcomes, whole), state


def test_the_checks_catch_broken_models():
    line = ["60", "50", "71", "62"]
    check_distribution(Broken(None), [line])
    check_only_the_past_matters(Broken(None), line, 2)
    with pytest.raises(AssertionError):
        check_distribution(Broken("undivided"), [line])
    with pytest.raises(AssertionError):
        check_only_the_past_matters(Broken("peeks"), line, 2)
