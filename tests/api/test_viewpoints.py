"""Melodies as students of listeners use them: viewpoints, factors, keys and probe tones."""

import random
import struct

import numpy as np
import pytest

import ritornel
from ritornel.core.attributes import note_classes
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError

MODELS = [{}, {"model": "ppm"}]


def kern(folder, count, seed=0, tonics="cdefg"):
    """A long note leads up a tone and a short one down. A phrase's end leads to the tonic that the file names."""
    rng, names = random.Random(seed), ["c", "c#", "d", "d#", "e", "f", "f#", "g", "g#", "a", "a#", "b"]
    folder.mkdir()
    for number in range(count):
        tonic = rng.choice(tonics)
        lines, pitch = ["**kern", "*M4/4", f"*{tonic.upper()}:"], rng.randrange(66, 78)
        for _ in range(20):
            long, ends, name = rng.random() < 0.5, rng.random() < 0.25, names[pitch % 12]
            letters = name[0] * (pitch // 12 - 4) if pitch >= 60 else name[0].upper() * (5 - pitch // 12)
            lines.append(f"{2 if long else 8}{letters}{name[1:]}{'}' * ends}")
            pitch = 60 + names.index(tonic) if ends else pitch + (2 if long else -2)
        (folder / f"{number}.krn").write_text("\n".join([*lines, "*-\n"]))
    return folder


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return kern(tmp_path_factory.mktemp("kern") / "corpus", 60)


@pytest.fixture(scope="module")
def stimuli(corpus):
    return kern(corpus.parent / "stimuli", 6, seed=1)


@pytest.mark.parametrize("options", MODELS)
def test_linked_viewpoints_learn_what_pitch_alone_cannot_and_see_only_earlier_notes(corpus, stimuli, options, tmp_path):
    ritornel.train(corpus, attributes="cpint+dur+phrase,cpintfref+phrase", **options).save(tmp_path / "model")
    model, plain = ritornel.load(tmp_path / "model"), ritornel.train(corpus, **options)
    scores = model.score(stimuli, distribution=True)
    assert scores.surprisal.mean() < plain.score(stimuli).surprisal.mean() - 1
    lines = (stimuli / "0.krn").read_text().split("\n")
    (tmp_path / "other.krn").write_text("\n".join([*lines[:12], "*e:", "1bb}", "4c", "*-"]))
    other = model.score(tmp_path / "other.krn", distribution=True).filter(like="p(")
    np.testing.assert_allclose(other[:10], scores.filter(like="p(")[:10], atol=1e-5)
    (record,), stream = Sources(stimuli / "0.krn").read(Reading(attributes="degree")), model.stream()
    fed = [stream.feed(s, **{n: v[at] for n, v in record.features.items()}) for at, s in enumerate(record.symbols)]
    np.testing.assert_allclose(fed, scores.surprisal[:20], atol=1e-3)
    tuned = ritornel.train(stimuli, init=model, **options)
    assert tuned.score(stimuli).surprisal.mean() < plain.score(stimuli).surprisal.mean() - 1


@pytest.mark.parametrize("options", MODELS)
def test_every_viewpoint_gives_a_distribution(stimuli, options):
    names = "cpitch,cpitch-class,contour,cpintfip,step,scale_degree,dur,dur-ratio,bioi,ioi-ratio,posinbar,bar,phrase"
    scores = ritornel.train(stimuli, attributes=names, **options).score(stimuli, distribution=True)
    np.testing.assert_allclose(scores.filter(like="p(").sum(axis=1), 1, atol=1e-4)
    with pytest.raises(InputError, match="unknown viewpoint 'intervall'"):
        ritornel.train(stimuli, attributes="intervall", **options)
    with pytest.raises(InputError, match="needs durations"):
        ritornel.train([[60, 62]], tokens="pitch", attributes="ioi", **options)


def test_ppm_selects_the_viewpoints_that_help(corpus):
    model = ritornel.train(corpus, model="ppm", attributes="pitch,contour,interval+duration+phrase,bar", select=True)
    chosen = model.info()["settings"]["viewpoints"]
    assert "interval+duration+phrase" in chosen and len(chosen) < 3


def test_a_decaying_memory_halves_its_counts():
    options = {"model": "ppm", "models": "short", "closed": True, "no_end": True, "short_order": 1, "half_life": 1}
    model = ritornel.train([list("ab")], **options)
    # After a b a: order 0 has 1.25 for a and 0.5 for b, and order 1 has 0.5 for b.
    assert model.predict(list("aba"), candidates="b").probability[0] == pytest.approx((0.5 + 1 / 2.75) / 1.5)


def midi(signature):
    track = b"\0\xff\x59\x02" + signature + b"\0\x90\x3c\x40\x60\x80\x3c\0\0\xff\x2f\0"
    return b"MThd" + struct.pack(">IHHH", 6, 0, 1, 96) + b"MTrk" + struct.pack(">I", len(track)) + track


XML = """<score-partwise><part id="a"><measure><attributes><key><fifths>-1</fifths>{}</key></attributes>
<note><pitch><step>C</step><octave>4</octave></pitch><duration>1</duration></note></measure></part></score-partwise>"""
D_MINOR = 1 + 2 + 12


@pytest.mark.parametrize(
    ("suffix", "content", "key"),
    [
        ("krn", b"**kern\n*B-:\n4c\n*-\n", 1 + 10),
        ("abc", b"X:1\nK:Ddor\nC\n", D_MINOR),
        ("mid", midi(b"\xff\x01"), D_MINOR),
        ("mid", midi(b"\0\0"), 0),
        ("musicxml", XML.format("<mode>minor</mode>").encode(), D_MINOR),
        ("musicxml", XML.format("").encode(), 0),
    ],
)
def test_the_key_comes_from_the_file(tmp_path, suffix, content, key):
    (tmp_path / f"a.{suffix}").write_bytes(content)
    assert next(Sources(tmp_path / f"a.{suffix}").read(Reading(attributes="degree"))).features["key"] == key


def test_a_key_that_is_not_named_is_estimated_from_the_notes_so_far():
    for pitches, degree in ([62, 67, 69, 71, 72, 66, 67, 71], 4), ([69, 71, 72, 76, 68, 69, 72], 12 + 3):
        assert note_classes(np.array(pitches), {}, ["degree"])["degree"][-1] == degree


def test_a_transposed_model_scores_a_tune_alike_in_every_key(corpus):
    model, tune = ritornel.train(corpus, transposed=1, attributes="degree"), np.array([60, 62, 64, 65, 67, 65, 64, 59])
    low, high = (model.score([tune + shift]).surprisal[1:] for shift in (-5, 6))
    np.testing.assert_allclose(low, high, atol=0.01)


def test_pitch_and_length_are_factors_whether_or_not_training_had_the_pair(corpus, tmp_path):
    model = ritornel.train(corpus, predict="pitch+duration")
    tunes = (f"X:1\nL:1/4\nK:C\nC2 D2 E2 {last}\n" for last in ("^F2", "^f''2", "^F3", "^f''3"))
    (tmp_path / "a.abc").write_text("\n".join(tunes))
    scores = model.score(tmp_path / "a.abc", detail=True)
    for figure in "surprisal", "entropy":
        np.testing.assert_allclose(scores[f"pitch_{figure}"] + scores[f"duration_{figure}"], scores[figure], atol=1e-3)
    step, leap, odd_step, odd_leap = scores[scores.position == 4].itertuples()
    assert leap.pitch_surprisal == pytest.approx(odd_leap.pitch_surprisal) and leap.surprisal > step.surprisal + 8
    assert odd_step.duration_surprisal > step.duration_surprisal + 5 and odd_step.novel
    theirs = model.score(tmp_path / "a.abc", idyom=True)
    np.testing.assert_allclose(theirs[["cpitch.ic", "dur.ic"]], scores[["pitch_surprisal", "duration_surprisal"]], 1e-3)
    assert model.predict(["60:2", "62:2", "64:2"], candidates="F#4").surprisal[0] == pytest.approx(
        step.pitch_surprisal, abs=1e-3
    )


def test_probe_tones_and_the_means_of_each_stimulus(corpus, stimuli):
    model = ritornel.train(corpus, model="ppm")
    every = model.predict(data=stimuli, top=128).set_index(["sequence", "symbol"]).probability
    probes = model.predict(data=stimuli, candidates="C4, F#4,70", renormalise=True)
    raw = every[[("0", pitch) for pitch in ("60", "66", "70")]]
    assert len(probes) == 18 and probes.probability[:3].tolist() == pytest.approx((raw / raw.sum()).tolist(), rel=1e-4)
    notes, means = model.score(stimuli, detail=True)[:20], model.score(stimuli, detail=True, by="sequence").iloc[0]
    expected = [notes.entropy.mean(), *np.average(notes[["entropy", "surprisal"]], 0, notes.duration)]
    assert means[["mean_entropy", "weighted_entropy", "weighted_surprisal"]].tolist() == pytest.approx(expected)
