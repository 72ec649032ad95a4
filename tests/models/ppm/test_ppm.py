import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.errors import InputError
from ritornel.models.ppm import predictor as ppm
from ritornel.papers.melody import PEARCE, SETS, held_out_bits, read_set

ALPHABET = "abcd"


def reference(known, prefix, learn, order, escape, interpolate, update_exclusion):
    """PPM from its definition, with a table of every context. `$` closes a sequence."""
    full, reduced = Counter(), Counter()
    for text in [*(f"{sequence}$" for sequence in known), prefix * learn]:
        for stop in range(1, len(text) + 1):
            grams = [text[start:stop] for start in range(stop)]
            repeated = next((index for index, gram in enumerate(grams) if full[gram]), stop)
            reduced.update(grams[: repeated + 1])
            full.update(grams)

    def followers(context):
        return sum(full[context + symbol] > 0 for symbol in ALPHABET + "$")

    contexts = [prefix[start:] for start in range(len(prefix)) if followers(prefix[start:])] + [""]
    longest = contexts[0]
    if order == "unbounded":
        while len(contexts) > 2 and followers(contexts[0]) == followers(contexts[1]) == 1:
            del contexts[0]
    else:
        contexts = contexts[-order - 1 :]
    masses, left, excluded = dict.fromkeys(ALPHABET, 0.0), 1.0, {}
    for context in contexts:
        table = reduced if update_exclusion and (context == longest or context != contexts[0]) else full
        counts = {symbol: table[context + symbol] for symbol in ALPHABET if full[context + symbol]}
        escapes = {"a": 1, "d": len(counts) / 2, "x": 1 + list(counts.values()).count(1)}.get(escape, len(counts))
        counts = {symbol: count - {"b": 1, "d": 0.5}.get(escape, 0) for symbol, count in counts.items()}
        if total := sum(count for symbol, count in counts.items() if symbol not in excluded):
            for symbol, count in counts.items():
                masses[symbol] += left * count / (total + escapes) * (interpolate or symbol not in excluded)
            left *= escapes / (total + escapes)
        excluded = counts
    share = left / (len(ALPHABET) + 1 - len(excluded))
    result = np.array([mass + share * (interpolate or not mass) for mass in masses.values()])
    return result / result.sum()


def distributions(model, sequence):
    return model.score([list(sequence)], distribution=True).filter(like="p(").to_numpy()


def letters(known, **settings):
    return ritornel.train(map(list, known), model="ppm", alphabet=list(ALPHABET), closed=True, no_end=True, **settings)


@pytest.mark.parametrize("models", ["long", "updated", "short"])
@pytest.mark.parametrize("escape", "abcdx")
def test_every_variant_follows_the_definition(models, escape):
    rng = np.random.default_rng(ord(escape))
    a, b, c = ("".join(rng.choice(list("aabbc"), size)) for size in (14, 9, 7))
    known, text = [a, b, a[:6] + c, b], a[:8] + "d" + c + c + b
    for order, interpolate, exclusion in itertools.product([0, 2, "unbounded"], [False, True], [False, True]):
        method = {"order": order, "escape": escape, "interpolate": interpolate, "update_exclusion": exclusion}
        counted = [] if models == "short" else known
        expected = [reference(counted, text[:stop], models != "long", **method) for stop in range(len(text))]
        np.testing.assert_allclose(distributions(letters(known, models=models, **method), text), expected, atol=1e-6)


@pytest.mark.parametrize("models", ["long", "updated", "short"])
@pytest.mark.parametrize(("order", "exclusion"), [(40, False), ("unbounded", False), ("unbounded", True)])
def test_long_repeats_follow_the_definition(models, order, exclusion):
    known, text = ["b" + "a" * 50 + "c", "ab" * 25], "a" * 45 + "d" + "a" * 55 + "ba" * 22 + "c" + "a" * 48
    method = {"order": order, "escape": "c", "interpolate": True, "update_exclusion": exclusion}
    counted, stops = [] if models == "short" else known, range(35, len(text), 9)
    expected = [reference(counted, text[:stop], models != "long", **method) for stop in stops]
    np.testing.assert_allclose(distributions(letters(known, models=models, **method), text)[stops], expected, atol=1e-6)


def test_the_two_models_merge_by_their_entropies():
    known, text = ["abcabd", "ccab"], "abdabdab"
    parts = np.stack([distributions(letters(known, models=models), text) for models in ("long", "short")])
    weights = (-parts * np.log(parts)).sum(-1, keepdims=True) ** -3.0
    merged = (parts ** (weights / weights.sum(0))).prod(0)
    expected = merged / merged.sum(1, keepdims=True)
    np.testing.assert_allclose(distributions(letters(known, models="both", bias=3), text), expected, atol=1e-5)


def test_a_long_sequence_scores_alike_however_its_state_is_kept(monkeypatch):
    model = ritornel.train([list("abcab")], model="ppm", models="both-updated", remembered=3)
    text = [np.random.default_rng(0).choice(list("aabcuvwxyz"), 700).tolist()]
    replayed = model.score(text, distribution=True)
    np.testing.assert_allclose(replayed.filter(like="p(").sum(axis=1), 1, atol=1e-5)
    monkeypatch.setattr(ppm, "_REPLAYED", 1)
    np.testing.assert_allclose(model.score(text).surprisal, replayed.surprisal)


@pytest.mark.parametrize("replayed", [1, 5, 1000])
def test_branches_of_a_stream_leave_each_other_alone(monkeypatch, replayed):
    monkeypatch.setattr(ppm, "_REPLAYED", replayed)
    model = ritornel.train([list("abcab")], model="ppm", models="both-updated", remembered=2)
    rng, branches = np.random.default_rng(0), [(model.stream(), [], [])]
    for _ in range(150):
        stream, text, bits = branches[rng.integers(len(branches))]
        if rng.random() < 0.05:
            branches.append((stream.copy(), text.copy(), bits.copy()))
        text.append(rng.choice(list("aabcwxyz")))
        bits.append(stream.feed(text[-1]))
    assert len(branches) > 3
    for _, text, bits in branches:
        np.testing.assert_allclose(bits, model.score([text], unfinished=True).surprisal, atol=1e-5)


def test_a_long_sequence_is_not_copied_for_each_window(monkeypatch):
    model, copied, with_room = letters(["abcab"], models="short"), [], ppm.with_room

    def watched(cells, symbols, copy):
        roomy = with_room(cells, symbols, copy)
        copied.append(0 if roomy is cells else cells[0])
        return roomy

    monkeypatch.setattr(ppm, "with_room", watched)
    model.score([np.random.default_rng(0).choice(list(ALPHABET), 20_000).tolist()])
    assert len(copied) > 50 and sum(copied) < 3 * max(copied)


def test_it_knows_how_sequences_begin_and_end():
    scores = ritornel.train([list("abbb")] * 30, model="ppm").score([list("abbb"), list("b")]).surprisal
    assert scores[:5].max() < 0.5 and scores[5] > 3


def test_intervals_carry_a_tune_into_another_key():
    tune = np.array([60, 62, 65, 64, 69, 67, 60, 59, 62, 55])
    plain, relative = (
        ritornel.train([tune] * 5, tokens="pitch", model="ppm", viewpoints=viewpoints).score([tune + 1]).surprisal
        for viewpoints in ("pitch", "interval")
    )
    assert relative[2:].mean() < 1 and plain[2:].mean() > 4


def test_starting_from_a_model_equals_counting_both():
    first, second = ["abcd", "abab"], ["ddca"]
    continued = ritornel.train(map(list, second), model="ppm", init=letters(first, order=1))
    np.testing.assert_allclose(
        distributions(continued, "abdd"), distributions(letters(first + second, order=1), "abdd")
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"models": "long", "short_order": 2}, "does nothing"), ({"viewpoints": "interval"}, "need melodies")],
)
def test_settings_that_cannot_apply_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        letters(["ab"], **settings)


@pytest.mark.parametrize(
    ("name", "order", "exclusion"), [("5", 5, False), ("5U", 5, True), ("star", "unbounded", False)]
)
def test_short_term_probabilities_are_idyoms(shared_data, name, order, exclusion):
    theirs = pd.read_csv(shared_data / f"idyom/STMA{name}.csv")
    melodies = [notes.tolist() for _, notes in theirs.groupby("melody.name")["cpitch"]]
    method = {"order": order, "escape": "a", "interpolate": False, "update_exclusion": exclusion}
    model = ritornel.train(
        melodies, tokens="pitch", closed=True, model="ppm", models="short", idyom_sums=True, **method
    )
    assert (abs(model.score(melodies, idyom=True).probability - theirs.probability) < 1e-5).mean() > 0.99


def test_the_combined_run_is_idyoms(shared_data):
    folder = shared_data / "idyom/both"
    if not (folder / "pretrain/shanx001.mid").stat().st_size:
        pytest.skip("the run's MIDI files are empty; py2lispIDyOM has them under tests/dataset")
    theirs = pd.read_csv(folder / "output.dat", sep=r"\s+")
    alphabet = [name[7:] for name in theirs if name.startswith("cpitch.") and name[7:].isdigit()]
    start = ritornel.train(
        folder / "pretrain", model="ppm", models="both", long_order=8, alphabet=alphabet, closed=True
    )
    files = sorted((folder / "test").iterdir())
    ours = pd.concat(ritornel.train(set(files) - {file}, model="ppm", init=start).score(file) for file in files)
    assert abs(ours.surprisal.to_numpy() - theirs["cpitch.information.content"]).mean() < 0.001


def test_a_benchmark_set_is_near_the_published_figure(shared_data):
    sets = {"schweiz": read_set(shared_data / "melodies/benchmark/schweiz.tsv")}
    folds = {fold for fold, _ in sets["schweiz"]}
    bits, notes = np.vstack([held_out_bits("schweiz", f, {"model": "ppm", "models": "updated"}, sets) for f in folds]).T
    assert math.isclose((bits / notes).mean(), PEARCE["ppm-updated"][SETS.index("schweiz")], abs_tol=0.02)
