import numpy as np
import pytest

import ritornel
from ritornel.data.reading import Record
from ritornel.errors import InputError
from ritornel.models.melody import fit as recipe

SCALE = np.array([55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72])


def tunes(count, seed):
    """A random figure of six notes, and the same a tone and two tones higher."""
    rng = np.random.default_rng(seed)
    return [(rng.choice(SCALE, 6) + np.array([[0], [2], [4]])).ravel().tolist() for _ in range(count)]


def timed(count, seed, symbol="{pitch}"):
    """The pitch rises after a long note and falls after a short one."""
    rng, records = np.random.default_rng(seed), []
    for number in range(count):
        durations = rng.choice([0.5, 2.0], 16)
        pitches = 60 + np.append(0, np.cumsum(np.where(durations[:-1] > 1, 1, -1)))
        symbols = [symbol.format(pitch=p, duration=d) for p, d in zip(pitches, durations, strict=True)]
        features = {"pitch": pitches, "duration": durations, "onset": np.cumsum(durations) - durations}
        records.append(Record(symbols, "made", number, 1, features=features))
    return records


def bits(model, data, after=0):
    scores = model.score(data)
    return scores.surprisal[scores.position > after].mean()


@pytest.fixture(scope="module")
def model():
    return ritornel.train(tunes(60, 0), tokens="pitch")


def test_transposed_figures_are_recognised_only_with_intervals(model):
    names_only = ritornel.train(tunes(60, 0), tokens="pitch", intervals=False)
    assert model.info()["kind"] == "melody"
    assert bits(model, tunes(10, 1), after=8) < 0.7 and bits(names_only, tunes(10, 1), after=8) > 2


def test_without_the_repeat_head_they_are_not():
    assert bits(ritornel.train(tunes(60, 0), tokens="pitch", relations="none"), tunes(10, 1), after=8) > 2


def test_a_pitch_beyond_the_training_range_costs_more_the_further_it_is(model):
    scores = model.score([[69, 71, 72, 74, 76, pitch] for pitch in (74, 77, 96, 127)]).query("position == 6")
    assert scores.novel.tolist() == [0, 1, 1, 1]
    assert scores.surprisal.iloc[1] < scores.surprisal.iloc[2] < scores.surprisal.iloc[3] < 25


@pytest.mark.parametrize(("predict", "symbol"), [("duration", "{duration}"), ("pitch+duration", "{pitch}:{duration}")])
def test_lengths_are_predicted_and_new_ones_get_a_score(predict, symbol, tmp_path):
    ritornel.train(timed(40, 0, symbol), predict=predict).save(tmp_path / "m")
    model, test = ritornel.load(tmp_path / "m"), timed(5, 1, symbol)
    assert 0.9 < bits(model, test, after=1) < 1.5  # the length is a coin toss, and decides the next pitch
    test[0].symbols[3] = symbol.format(pitch=60, duration=7)
    scores = model.score(test, distribution=True)
    np.testing.assert_allclose(scores.filter(like="p(").sum(axis=1), 1, atol=1e-5)
    assert scores.novel[3] == 1 and np.isfinite(scores.surprisal).all()


def test_rhythm_is_an_optional_input():
    without, given = (ritornel.train(timed(40, 0), rhythm=rhythm) for rhythm in (False, True))
    assert bits(given, timed(5, 1), after=1) < 0.3 and bits(without, timed(5, 1), after=1) > 0.9
    assert len(given.generate(length=5, seed=0)[0]) == 5
    with pytest.raises(InputError, match="needs durations"):
        ritornel.train(tunes(3, 0), tokens="pitch", rhythm=True)


def test_a_note_has_no_say_in_its_own_distribution(model):
    tune = tunes(1, 2)[0]
    whole = model.score([tune], distribution=True).filter(like="p(").to_numpy()
    for place in (0, 1, 2, 9):
        other = model.score([[*tune[:place], 90]], distribution=True).filter(like="p(").to_numpy()
        np.testing.assert_allclose(other, whole[: place + 1], atol=1e-6)


def test_a_stream_scores_as_the_whole_does(model):
    tune, stream = tunes(1, 2)[0], model.stream()
    np.testing.assert_allclose([stream.feed(str(pitch)) for pitch in tune], model.score([tune]).surprisal, atol=1e-4)


def test_pretraining_helps_a_small_corpus_and_fixes_the_design(model):
    few = tunes(2, 3)
    assert (
        bits(ritornel.train(few, init=model), tunes(10, 1))
        < bits(ritornel.train(few, tokens="pitch"), tunes(10, 1)) - 0.3
    )
    with pytest.raises(InputError, match="hidden must stay"):
        ritornel.train(few, init=model, hidden=7)


def test_a_corpus_too_large_for_one_block_is_learnt_too(monkeypatch):
    monkeypatch.setattr(recipe, "_BLOCK", 300)
    model = ritornel.train(tunes(60, 0), tokens="pitch", valid=tunes(10, 1))
    assert bits(model, tunes(10, 1), after=8) < 1
    assert model.info()["valid_bits"] == pytest.approx(bits(model, tunes(10, 1)), abs=1e-4)


def test_a_stored_note_outside_the_vocabulary_is_refused(model):
    predictor = model._members[0].predictor
    arrays = predictor.arrays() | {"text": np.array([500, -2], np.int32)}
    with pytest.raises(ValueError, match="do not fit"):
        type(predictor).restore(predictor.vocabulary, predictor.config(), arrays)


@pytest.mark.parametrize("shift", [-24, -5, 1, 6, 13])
def test_from_its_second_note_on_a_tune_scores_the_same_in_any_key(model, shift):
    home, away = (model.score([np.add(tune, by).tolist() for tune in tunes(4, 5)]) for by in (0, shift))
    later = home.position > 1
    np.testing.assert_allclose(away.surprisal[later], home.surprisal[later], atol=0.02)


def test_a_first_note_is_judged_by_its_register_and_not_by_the_scale(model):
    first = model.score([[pitch] for pitch in (64, 65, 66, 67, 88)]).surprisal
    assert np.ptp(first[:4]) < 0.2 and first[4] > first[0] + 3


def test_the_key_is_inferred_from_the_notes_so_far():
    rng = np.random.default_rng(0)
    odd_scale = np.array([0, 1, 4, 6, 7, 11])

    def in_keys(count):
        return [(rng.integers(55, 67) + rng.choice(odd_scale, 30)).tolist() for _ in range(count)]

    model = ritornel.train(in_keys(40), tokens="pitch", relations="none")
    assert bits(model, in_keys(10), after=8) < np.log2(len(odd_scale)) + 0.25


def test_the_lengths_of_a_tune_score_the_same_in_any_key():
    model = ritornel.train(timed(30, 0, "{pitch}:{duration}"), predict="pitch+duration")
    notes = [(60, 2.0), (61, 0.5), (60, 0.5), (59, 2.0), (60, 2.0)]
    home, away = (model.score([Record([f"{p + by}:{d}" for p, d in notes], "made", 1, 1)]) for by in (0, 5))
    np.testing.assert_allclose(away.surprisal[1:], home.surprisal[1:], atol=0.02)


@pytest.mark.parametrize("options", [{"transposed": 0}, {"keyless": False}, {"attributes": "pitch-class"}])
def test_absolute_pitch_can_be_asked_for(options):
    assert not ritornel.train(tunes(3, 0), tokens="pitch", epochs=1, **options).info()["settings"]["keyless"]


def test_init_keeps_the_old_style(model):
    scales = [list(range(start, start + 12)) for start in range(50, 70)]
    tuned = ritornel.train(scales, init=model)
    assert bits(tuned, [list(range(60, 72))], after=3) < 0.3
    assert bits(tuned, tunes(10, 1), after=8) < bits(model, tunes(10, 1), after=8) + 0.15


def abc_file(path, bar, count=20, key="C"):
    path.write_text("".join(f"X:{number}\nL:1/4\nK:{key}\n{bar * 6}\n\n" for number in range(1, count + 1)))
    return path


def test_a_file_in_another_key_scores_the_same(tmp_path):
    model = ritornel.train(abc_file(tmp_path / "c.abc", "CEGF|EDCB,|"), hidden=16)
    home, away = model.score(tmp_path / "c.abc"), model.score(abc_file(tmp_path / "e.abc", "EGBA|GFED|", key="E"))
    np.testing.assert_allclose(away.surprisal[home.position > 1], home.surprisal[home.position > 1], atol=0.02)


def test_init_learns_new_lengths_and_keeps_the_old(tmp_path):
    old, new = abc_file(tmp_path / "old.abc", "CD2E2"), abc_file(tmp_path / "new.abc", "C/2D3/2E3")
    tuned = ritornel.train(new, init=ritornel.train(old, predict="duration", hidden=16))
    assert sorted(tuned.vocabulary) == ["0.5", "1", "1.5", "2", "3"]
    assert bits(tuned, old, after=2) < 0.2 and bits(tuned, new, after=2) < 0.2


@pytest.mark.parametrize("options", [{"predict": "pitch+duration", "hidden": 16}, {"model": "ppm"}])
def test_the_notes_of_init_join_the_vocabulary(tmp_path, options):
    old, new = abc_file(tmp_path / "old.abc", "CD2E2"), abc_file(tmp_path / "new.abc", "g/2f3/2_e3")
    tuned = ritornel.train(new, init=ritornel.train(old, **options), **options)
    assert not tuned.score([old, new]).novel.any()
    assert bits(tuned, old, after=2) < 0.5 and bits(tuned, new, after=2) < 0.5


def test_a_checkpoint_of_an_earlier_release_ends_with_its_defaults(tmp_path, monkeypatch):
    monkeypatch.setattr("ritornel.fitting.loop._CHECKPOINT_EVERY", 0)
    options = {"tokens": "pitch", "epochs": 1, "checkpoint": tmp_path}
    with monkeypatch.context() as patch:
        patch.setattr("ritornel.fitting.checkpoint.FORMAT_VERSION", 2)
        earlier = ritornel.train(tunes(5, 0), keyless=False, **options)
    assert bits(ritornel.train(tunes(5, 0), resume=True, **options), tunes(2, 1)) == bits(earlier, tunes(2, 1))
