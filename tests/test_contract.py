"""What every model promises, over every registered kind, core, relation and memory, and over their combinations."""

import collections
import contextlib
import functools
import itertools
import json
import math
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import corpus_of, predictor_of, random_lines, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

import ritornel
from ritornel.core.batches import make_batch, renumber
from ritornel.core.events import Events, Outcomes
from ritornel.core.family import Structure, choices, families
from ritornel.core.prediction import DensePrediction
from ritornel.core.predictor import Predictor
from ritornel.data.reading import Record
from ritornel.data.vocabulary import Vocabulary
from ritornel.fitting.job import Job
from ritornel.models.automaton import stochastic
from ritornel.models.network import CORES
from ritornel.rules.restricting import restricted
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
    "machine": {"model": "machine", "rounds": 1},
    "machine, forgetful, no end": {"model": "machine", "rounds": 1, "remembered": 2, "no_end": True},
    "machine, closed": {"model": "machine", "rounds": 1, "closed": True, "alphabet": [*KNOWN, "<unk>"]},
    "function": {},
    "function, forgetful, no end": {"remembered": 2, "no_end": True},
}
MIXTURES = {"mixture": {"cache": ["ngram", "neural"]}, "geometric mixture": {"geometric": True}}
NAMES = [*OPTIONS, *MIXTURES, "restricted network", "automaton", "halves"]
MIRRORED = [[*line, KNOWN[0], *line[::-1]] for line in random_lines(KNOWN[1:], count=30, longest=7)]

sequences = st.lists(st.sampled_from(KNOWN + NOVEL), max_size=12)
few = settings(max_examples=6)


def fresh(name):
    if name in MIXTURES:
        return ritornel.mix([trained("auto"), trained("ngram")], tune=DATA[:10], **MIXTURES[name])
    if name == "restricted network":
        network = predictor_of(ritornel.train(MIRRORED, threads=1, **TINY))
        return ritornel.Model(restricted(predictor_of(trained("machine")).rule, network, corpus_of(MIRRORED)))
    if name == "automaton":
        corpus = corpus_of(DATA)
        return ritornel.Model(stochastic.fitted(Job(Structure(), {}, corpus), corpus, effort=0))
    if name == "halves":
        return ritornel.train([line + line[::-1] for line in random_lines(KNOWN, count=60, longest=9)], threads=1)
    has_a_rule = name.startswith(("machine", "function"))
    return ritornel.train(MIRRORED if has_a_rule else DATA, seed=3, threads=1, **OPTIONS[name])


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


def surprisals(model, lines, spell=None):
    return model.score(lines, spell=spell, threads=1).surprisal.to_numpy()


def test_every_registered_kind_and_core_is_covered():
    assert {predictor_of(trained(name)).kind for name in NAMES} | {
        "classifier",
        "program",
        "ruled",
        "rule-classifier",
        "pattern",
        "grammar",
    } == {kind for family in families() for kind in family.kinds}
    assert {options.get("model", "auto") for options in OPTIONS.values()} | {"program"} == set(choices()["model"])


@pytest.mark.parametrize("name", NAMES)
class TestPromises:
    def test_it_explains_itself_and_is_unchanged(self, name):
        before, found = surprisals(trained(name), DATA[:3]), trained(name).explain(DATA[:3])
        assert json.loads(json.dumps(found, allow_nan=False))["kind"] == trained(name).info()["kind"]
        assert found["rules"] or found["states"] or any(part["bits"] for part in found["parts"])
        np.testing.assert_array_equal(surprisals(trained(name), DATA[:3]), before)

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

    def test_hypotheses_give_the_same_scores(self, name):
        model, rng = trained(name), random.Random(0)
        beam, lines, earlier = model.hypotheses(), [[]], (model.hypotheses(), [[]])
        for _ in range(6):  # each time among older and shorter ones
            both, known = ritornel.Hypotheses.join([beam, earlier[0]]), lines + earlier[1]
            rows, words = [0, *rng.choices(range(len(both)), k=3)], rng.choices([*KNOWN[:2], *NOVEL[:3]], k=4)
            earlier, beam = (beam, lines), both[rows].advance(words)
            lines = [[*known[row], word] for row, word in zip(rows, words, strict=True)]
            table = model.score([[*line, word] for line in lines for word in KNOWN + NOVEL], unfinished=True)
            expected = -math.log(2) * table.groupby("sequence").surprisal.last().to_numpy().reshape(4, -1)
            np.testing.assert_allclose(beam.log_probabilities(KNOWN + NOVEL), expected, atol=1e-4)
        whole = beam.log_probabilities()
        np.testing.assert_allclose(np.exp(whole).sum(1), 1, atol=1e-4)
        np.testing.assert_allclose(whole[:, [1 + model.vocabulary.index(s) for s in KNOWN]], expected[:, :6], atol=1e-4)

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
    def test_renaming_novel_symbols_changes_nothing_but_their_spelling(self, name, line, names):
        if OPTIONS.get(name, {}).get("tokens") == "pitch":
            pytest.skip("pitches are numbers, and exempt")
        line = [*line, *NOVEL]
        renamed = [dict(zip(NOVEL, names, strict=True)).get(symbol, symbol) for symbol in line]
        np.testing.assert_array_equal(*(surprisals(trained(name), [own], spell=False) for own in (renamed, line)))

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


# Calibration

# On so few lines, the default novelty would keep a twentieth of the probability for symbols that never come.
SHORT = {"epochs": 25, "batch": 128, "hidden": 16, "refit": False, "novelty": 0}
CALIBRATED = {
    "auto": {"epochs": 12},
    "elman": {"model": "elman", **SHORT},
    "scrn, classes, fused": {"model": "scrn", "relations": "repeat", "classes": 3, "backend": "fused", **SHORT},
    "rbp3": {"model": "gru", "relations": "rbp3", **SHORT, "epochs": 12, "rate": 0.03},
    "stack": {"memory": "stack", "hidden": 8, "memories": 2, "steps": 200, "restarts": 1},
    "memory, repeat": {"memory": "symbol-stack", "relations": "repeat", "steps": 20, "restarts": 1, **SHORT},
    "machine": {"model": "machine", "rounds": 2},
    "ngram": {"model": "ngram"},
    "ppm": {"model": "ppm", "interpolate": False},  # IDyOM's interpolation gives lower orders more than is theirs
}


def with_share(line, symbols="abcdefgh"):
    """400 lines, of which 30% are `line`."""
    rng = random.Random(0)
    return rng.sample([line] * 120 + [rng.choices(symbols, k=rng.randint(3, 20)) for _ in range(280)], 400)


def probability(model, line):
    return 2 ** -surprisals(model, [line]).sum()


@pytest.mark.parametrize("line", [["stop"], []], ids=["stop", "empty"])
@pytest.mark.parametrize("name", CALIBRATED)
def test_a_short_line_gets_its_share_of_the_probability(name, line):
    seeds = range(3 if "fused" in name else 1)  # that network's seeds differ by as much as the tolerance
    models = [ritornel.train(with_share(line), threads=1, seed=seed, **CALIBRATED[name]) for seed in seeds]
    assert np.mean([probability(model, line) for model in models]) == pytest.approx(0.3, abs=0.04)


def test_a_mixture_and_a_melody_model_are_calibrated_too():
    lines = with_share(["72"], KNOWN)
    members = [ritornel.train(lines[:300], model="ngram", order=order) for order in (1, 2)]
    assert probability(ritornel.mix(members, tune=lines[300:]), ["72"]) == pytest.approx(0.3, abs=0.04)
    melody = ritornel.train(lines, tokens="pitch", transposed=0, threads=1)  # other keys are not this data's
    assert probability(melody, ["72"]) == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("options", [{}, {"model": "elman"}], ids=["auto", "elman"])
def test_a_label_gets_its_share_of_the_probability(options):
    lines = with_share(["stop"])
    table = pd.DataFrame({"text": map(" ".join, sorted(lines, key=len)), "kind": list("xyyxyyyxyy") * 40})
    # The dozen such rows that would be held out have a share of their own, and would choose the stopping point by it.
    model = ritornel.train(table, valid=table, text="text", label="kind", epochs=12, hidden=8, threads=1, **options)
    assert model.classify([["stop"]], distribution=True)["p(x)"].item() == pytest.approx(0.3, abs=0.04)


# Options combine

FILES = {
    "lines.txt": {},
    "events.csv": {"sequence": "case", "symbol": "event"},
    "tunes.abc": {},
    "pitches.csv": {"text": "text", "tokens": "pitch"},
}
CHOICES = {
    "file": FILES,
    "model": ["auto", "elman", "ffnn", "ngram", "ppm"],
    "relations": [None, "none", "repeat", "rbp2", "rbp3"],
    "memory": [None, "stack", "symbol-queue"],
    **dict.fromkeys(["label", "init", "seeds", "adapt", "continuous"], (False, True)),
}
Choice = collections.namedtuple("Choice", CHOICES)
IDLE = "--continuous can have no effect on this data"  # a warning, since other files of a call may be text


def reasons(choice):
    """Why a choice has no meaning, in the words of the refusal."""
    counts = choice.model in ("ngram", "ppm")
    found = {
        "is no network": counts and (choice.relations not in (None, "none") or choice.memory or choice.label),
        "n-gram cannot start from another model": choice.init and choice.model == "ngram",
        "--adapt trains a network": choice.adapt and counts,
        "do not suit a classifier": choice.adapt and choice.label,
        "rbp3 changes the prediction of the next symbol": choice.label and choice.relations == "rbp3",
        "needs a table": choice.label and not choice.file.endswith(".csv"),
        "--continuous does not go with --label": choice.continuous and choice.label,
        IDLE: choice.continuous and not choice.label and choice.file != "lines.txt",
    }
    return [reason for reason, holds in found.items() if holds]


def covering(items, traits):
    """Few of the items, which between them have every trait that any has."""
    own, chosen = {item: set(traits(item)) for item in items}, []
    left = set().union(*own.values())
    while left:
        chosen.append(max(own, key=lambda item: len(own[item] & left)))
        left -= own[chosen[-1]]
    return chosen


def spelled(choice):
    return "-".join(name if value is True else value for name, value in choice._asdict().items() if value)


EVERY_CHOICE = list(itertools.starmap(Choice, itertools.product(*CHOICES.values())))
MEANINGFUL = covering((c for c in EVERY_CHOICE if not reasons(c)), lambda c: itertools.combinations(enumerate(c), 2))
MEANINGLESS = covering(
    (c for c in EVERY_CHOICE if len(reasons(c)) == 1),
    lambda c: itertools.product(reasons(c), list(enumerate(c))[:2]),  # each reason, with each file and model
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, letters = tmp_path_factory.mktemp("data"), dict(zip(KNOWN, "CDEFGA", strict=True))
    write_lines(folder / "lines.txt", DATA)
    table = pd.DataFrame({"event": DATA, "text": map(" ".join, DATA), "kind": list("xyz") * 10}).rename_axis("case")
    table.explode("event").drop(columns="text").to_csv(folder / "events.csv")
    table.drop(columns="event").to_csv(folder / "pitches.csv")
    tunes = (f"X:{number}\nL:1/4\nK:C\n{' '.join(map(letters.get, line))}|]\n\n" for number, line in enumerate(DATA, 1))
    (folder / "tunes.abc").write_text("".join(tunes))
    return folder


def trained_with(choice, folder):
    path, options = folder / choice.file, FILES[choice.file] | {"threads": 1, "continuous": choice.continuous}
    options |= {"model": choice.model, "relations": choice.relations, "memory": choice.memory}
    options |= {"label": "kind"} if choice.label else {}
    options |= {"epochs": 1} if choice.model not in ("ngram", "ppm") else {}
    fresh = {"steps": 2, "restarts": 1} if choice.memory else {}
    further = {"init": ritornel.train(path, seed=9, **options | fresh)} if choice.init else fresh
    return ritornel.train(path, seeds="1-2" if choice.seeds else None, **options | further)


@pytest.mark.parametrize("choice", MEANINGFUL, ids=spelled)
def test_options_work_together_and_none_is_ignored(choice, folder, tmp_path):
    trained_with(choice, folder).save(tmp_path / "m")
    model, path = ritornel.load(tmp_path / "m"), folder / choice.file
    facts, asked = model.info(), {"relations": choice.relations, "memory": choice.memory}
    asked |= {"model": choice.model != "auto" and choice.model, "seeds": choice.seeds and [1, 2]}
    assert all(facts[name] == value for name, value in asked.items() if value)

    def figures(model, **options):
        return model.classify(path).probability if choice.label else model.score(path, **options).surprisal

    found = figures(model, adapt=choice.adapt)
    assert np.isfinite(found).all()
    assert not choice.adapt or not np.allclose(found, figures(model))
    carries_on = choice.continuous and choice.model != "ngram"  # an n-gram's context begins anew with each line
    assert not carries_on or not np.allclose(figures(model), figures(model, continuous=False))
    assert not choice.init or not np.allclose(
        figures(model), figures(trained_with(choice._replace(init=False), folder))
    )


@pytest.mark.parametrize("choice", MEANINGLESS, ids=spelled)
def test_options_without_a_joint_meaning_are_refused_for_that_reason(choice, folder, caplog):
    (reason,) = reasons(choice)
    with contextlib.nullcontext() if reason == IDLE else pytest.raises(ritornel.InputError, match=reason):
        trained_with(choice, folder).evaluate(folder / choice.file, adapt=choice.adapt)
    assert reason != IDLE or IDLE in caplog.text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"memory": "symbol-stack", "steps": 2, "restarts": 1}),
        ({"memory": "stack", "steps": 2, "restarts": 1}, {"model": "gru", "relations": "repeat"}),
        ({"classes": 2}, {"label": "kind"}),
        ({"memory": "stack", "steps": 2, "restarts": 1}, {"label": "kind"}),
    ],
    ids=["a memory", "a core", "labels", "labels on a memory"],
)
def test_init_may_gain_a_part(before, after, folder):
    path = folder / "events.csv"
    start = ritornel.train(path, epochs=1, threads=1, **FILES["events.csv"], **before)
    model = ritornel.train(path, init=start, epochs=1, rate=1e-9, threads=1, **after)
    old, new = predictor_of(start).arrays(), predictor_of(model).arrays()
    kept = [name for name in old if name.startswith(("cores.", "memory."))]
    assert kept and new.keys() - old.keys()
    for name in kept:
        np.testing.assert_allclose(new[name], old[name], atol=1e-5)
    assert np.isfinite(model.evaluate(path)["accuracy"])


def blocks(rng, names, depth=0):
    name, body = rng.choice(names), []
    while depth < 5 and rng.random() < 0.55 - 0.03 * depth:
        body += blocks(rng, names, depth + 1)
    return ["begin", name, *body, "end", name]


def test_a_memory_and_the_repeat_head_together_beat_either_alone():
    """The stack knows which name closes a block, and the repeat head that a program keeps to four names."""
    rng, names = random.Random(0), [f"n{number}" for number in range(30)]
    programs = (blocks(rng, rng.sample(names, 4)) for _ in itertools.count())
    programs = list(itertools.islice((program for program in programs if len(program) <= 48), 500))
    stack = {"memory": "symbol-stack", "steps": 300, "restarts": 2}
    repeat = {"relations": "repeat", "hidden": 32, "epochs": 10, "refit": False}
    both, *alone = (ritornel.train(programs[:400], threads=1, **parts) for parts in (stack | repeat, stack, repeat))
    bits = [model.evaluate(programs[400:])["bits_per_symbol"] for model in (both, *alone)]
    assert bits[0] < min(bits[1:]) - 0.1
    deep = [symbol for number in range(300) for symbol in ("begin", f"novel{number}")]
    deep += [symbol for name in deep[::-2] for symbol in ("end", name)]
    assert both.score([deep], detail=True)["rank"][601::2].tolist() == [1] * 300


# Attributes

RHYTHMIC = {
    "melody": {},
    "network": {"model": "gru", "hidden": 16, "epochs": 30, "refit": False},
    "memory, rbp2": {"model": "elman", "relations": "rbp2", "memory": "stack", "steps": 2, "restarts": 1}
    | {"hidden": 16, "epochs": 30, "refit": False},
}


def swinging(count, seed):
    """Tunes of unlike lengths, in which 67 follows a long note and 60 a short one."""
    rng, records = np.random.default_rng(seed), []
    for number in range(count):
        durations = rng.choice([0.5, 2.0], rng.integers(5, 30))
        pitches, onsets = np.append(60, np.where(durations[:-1] > 1, 67, 60)), np.cumsum(durations) - durations
        features = {"pitch": pitches, "duration": durations, "onset": onsets}
        records.append(Record(list(map(str, pitches)), "made", number, 1, features=features))
    return records


@functools.cache
def rhythmic(name):
    if name == "mixture":
        deaf = ritornel.train(swinging(40, 0), model="ngram")
        return ritornel.mix([deaf, rhythmic("melody"), rhythmic("network")], tune=swinging(10, 2), cache="unigram")
    return ritornel.train(swinging(40, 0), rhythm=True, threads=1, **RHYTHMIC[name])


@pytest.mark.parametrize("name", [*RHYTHMIC, "mixture"])
class TestAttributes:
    def test_they_go_through_batches_and_chunks(self, name, monkeypatch):
        model, tunes = rhythmic(name), swinging(4, 1)
        together = surprisals(model, tunes)
        assert together.mean() < 0.3  # without them, a bit a note
        monkeypatch.setattr(engine, "_WINDOW", 3)
        monkeypatch.setattr(engine, "_POSITIONS", 6)
        np.testing.assert_allclose(np.concatenate([surprisals(model, [tune]) for tune in tunes]), together, atol=1e-4)

    def test_a_note_is_predicted_without_its_own(self, name):
        (tune,), (other,) = swinging(1, 1), swinging(1, 1)
        other.features["duration"][2] = 1 / other.features["duration"][2]
        before, after = (surprisals(rhythmic(name), [each]) for each in (tune, other))
        np.testing.assert_allclose(after[:3], before[:3], atol=1e-6)
        assert after[3] > before[3] + 1

    def test_they_go_through_streams(self, name):
        (tune,), stream = swinging(1, 1), rhythmic(name).stream()
        notes = zip(tune.symbols, tune.features["duration"], strict=True)
        live = [stream.feed(symbol, duration=duration) for symbol, duration in notes]
        np.testing.assert_allclose(live, surprisals(rhythmic(name), [tune]), atol=1e-4)

    def test_a_stream_that_is_not_given_them_says_so_once(self, name, caplog):
        stream = rhythmic(name).stream()
        caplog.clear()
        stream.feed("60"), stream.feed("62")
        assert caplog.text.count("reads rhythm: give feed()") == 1

    def test_they_go_through_adaptation(self, name):
        tunes = swinging(6, 1)
        static, adapted = (rhythmic(name).score(tunes, adapt=adapt).surprisal for adapt in (False, True))
        np.testing.assert_allclose(adapted[:5], static[:5], atol=1e-4)
        assert adapted.mean() < 0.3 and not np.allclose(adapted, static)

    def test_they_go_through_generation(self, name):
        (tune,) = swinging(1, 1)
        rhythm, length = {"duration": tune.features["duration"].tolist()}, len(tune.symbols) - 3
        drawn = rhythmic(name).generate(tune.symbols[:3], length=length, temperature=0, attributes=rhythm)
        assert drawn == [tune.symbols]


# Without PyTorch

USES = """
import json, sys
import ritornel
from ritornel.cli.main import run

found = {}
for path in sys.argv[1:]:
    model, line = ritornel.load(path), ["60", "62", "71", "60"]
    stream = model.stream()
    found[path] = model.score([line], detail=True).surprisal.tolist()
    assert max(abs(stream.feed(symbol) - bits) for symbol, bits in zip(line, found[path])) < 1e-4
    assert len(model.predict(line, top=3)) == 3 and model.generate(line, length=2, seed=0)[0][:4] == line
    assert model.evaluate([line])["symbols"] == len(found[path])
    assert run(["score", path, "line.txt", "-o", "scores.csv"]) == 0
print(json.dumps(found))
"""


def test_the_usual_models_need_no_pytorch(tmp_path):
    models = {
        name: trained(name) for name in ("auto", "melody", "ngram", "ppm", "memory, repeat", "machine", *MIXTURES)
    }
    models["tunes"] = ritornel.mix([trained("melody"), trained("ppm, intervals")])
    for name, model in models.items():
        model.save(tmp_path / name)
    write_lines(tmp_path / "line.txt", [KNOWN])
    (tmp_path / "torch.py").write_text("raise SystemExit('PyTorch was imported')")  # no `except` would hide this
    done = subprocess.run([sys.executable, "-c", USES, *models], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name, model in models.items():
        expected = surprisals(model, [["60", "62", "71", "60"]])
        np.testing.assert_allclose(json.loads(done.stdout)[name], expected, atol=1e-5)
