"""examples/ctc_decoding.py, which plugs a model into pyctcdecode."""

import importlib.util
import math
import random
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import write_lines
from rapidfuzz.distance import Levenshtein

import ritornel

pytestmark = [
    pytest.mark.skipif(not importlib.util.find_spec("pyctcdecode"), reason="`make test` installs pyctcdecode"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning:pyctcdecode"),
]
EXAMPLE = str(Path(__file__).parents[1] / "examples" / "ctc_decoding.py")
SLOTS = "the a every", "farmer teacher singer baker", "watches follows greets", "some many", "horses children sailors"


def sentences(count, seed):
    rng = random.Random(seed)
    return [[rng.choice(slot.split()) for slot in SLOTS] for _ in range(count)]


@pytest.fixture(scope="module")
def example():
    return SimpleNamespace(**runpy.run_path(EXAMPLE))


@pytest.fixture(scope="module")
def model():
    """With words that are seen once, as real text has, it expects unknown ones."""
    rng = random.Random(0)
    rare = [[*line[:4], "".join(rng.choices("aeilnorst", k=6))] for line in sentences(60, 1)]
    return ritornel.train(sentences(60, 0) + rare, model="ngram", order=3)


def clearly(example, text):
    return 20 * np.eye(len(example.LABELS))[[label for c in text for label in (example.LABELS.index(c), 0)]]


def test_it_mends_most_errors(example, model):
    rng, lines = np.random.default_rng(0), sentences(20, 2)
    heard = [example.simulated_logits(" ".join(line), rng) for line in lines]

    def errors(language_model):
        found = (example.decoder(language_model).decode(logits, 16).split() for logits in heard)
        return sum(map(Levenshtein.distance, lines, found))

    assert errors(example.RitornelLanguageModel(model)) <= errors(None) / 5


def test_it_is_spelling_that_keeps_gibberish_from_winning(example, model):
    said, heard = "a baker greets some horses", "a baker greets some hqrses"
    logits = 0.47 * clearly(example, said) + 0.53 * clearly(example, heard)
    language_model = example.RitornelLanguageModel(model, prefix=0)
    assert example.decoder(language_model).decode(logits) == said
    language_model._start = model.stream(spell=False)
    assert example.decoder(language_model).decode(logits) == heard


def test_a_clearly_spoken_unknown_word_comes_through_with_the_models_score(example, model):
    text, decoder = "the farmer greets many tailors", example.decoder(example.RitornelLanguageModel(model, 1, 0))
    found, _, _, acoustic, total = decoder.decode_beams(clearly(example, text))[0]
    assert found == text
    assert total - acoustic == pytest.approx(-math.log(2) * model.score([text.split()], spell=True).surprisal.sum())


@pytest.mark.parametrize(("theirs", "ours"), [("alpha", "alpha"), ("beta", "beta"), ("unk_score_offset", "unknown")])
def test_the_decoder_can_reset_the_weights(example, model, theirs, ours):
    logits = clearly(example, "the farmer greets many tailors")
    tuned = example.decoder(example.RitornelLanguageModel(model))
    before = tuned.decode_beams(logits)[0][-1]
    tuned.reset_params(**{theirs: 0.25})
    built = example.decoder(example.RitornelLanguageModel(model, **{ours: 0.25}))
    assert before != tuned.decode_beams(logits)[0][-1] == built.decode_beams(logits)[0][-1]


def test_it_runs_as_a_program(model, tmp_path, monkeypatch, capsys):
    model.save(tmp_path / "model")
    monkeypatch.setattr(sys, "argv", [EXAMPLE, str(tmp_path / "model"), write_lines(tmp_path / "a", sentences(1, 3))])
    runpy.run_path(EXAMPLE, run_name="__main__")
    said, _, helped = (line.partition(":")[2].strip() for line in capsys.readouterr().out.strip().splitlines())
    assert said == helped
