"""What laws know reaches the network, the same in training as in every way of scoring."""

import math
import random

import numpy as np
import pytest
from helpers import corpus_of
from tracing import found

import ritornel
from ritornel.core.batches import gather
from ritornel.core.events import Events
from ritornel.core.facts import FACTS, with_facts
from ritornel.core.family import Structure
from ritornel.core.rule import Rule
from ritornel.fitting.job import Job
from ritornel.fitting.part import Part
from ritornel.rules.monitor import Monitor
from ritornel.rules.predictor import UNRESTRICTED, RuledPredictor
from ritornel.rules.restricting import network_under
from ritornel.scoring import engine


def deliveries(seed, count=200):
    rng = random.Random(seed)
    lines = []
    for _ in range(count):
        middle = ["ask", "send"] * rng.randint(1, 4) + ["bill", "note"]
        lines.append(["order", *rng.sample(middle, len(middle)), "ship"])
    return lines


LINES = deliveries(0)
ODD = [["order", "ship", "ask"], ["order", "novel", "bill"], [], *deliveries(1, 3)]


@pytest.fixture(scope="module")
def rule():
    return Rule([found("order", LINES), found("count", LINES)])


@pytest.fixture(scope="module")
def ruled(rule):
    network = Part(Structure(), {"hidden": 8, "epochs": 20})
    return network_under(rule, network, Job(Structure(), {}, corpus_of(LINES)))


def test_an_order_law_knows_what_is_owed(rule):
    law = rule.laws[0]
    assert {"owed: ship", "may come: bill"} <= law.facts(law.after_all(law.start(), ["order"]))
    assert "may come: bill" not in law.facts(law.after_all(law.start(), ["order", "bill"]))
    assert not any("owed" in fact for fact in law.facts(law.after_all(law.start(), LINES[0])))


def test_a_count_law_knows_its_balances(rule):
    law = rule.laws[1]
    level, ahead, level_again = (law.facts(law.after_all(law.start(), line)) for line in ([], ["ask"], ["ask", "send"]))
    assert level == level_again != ahead


def test_training_and_scoring_have_the_same_facts(rule):
    corpus = with_facts(corpus_of(ODD), rule)
    batch = gather(corpus, np.column_stack([corpus.offsets[:-1], corpus.offsets[1:]]))
    monitor = Monitor(rule, corpus.vocabulary)
    events = Events(batch.inputs, batch.mask, batch.novel_count)
    told = monitor.with_facts(events, monitor.follow(events, monitor.initial_state(len(ODD)))[0])
    for name in FACTS:
        np.testing.assert_array_equal(told.attributes[name][batch.mask], batch.features[name][batch.mask])
    assert sum(told.attributes.values())[0, :4].astype(bool).tolist() == [False, True, False, False]


def test_the_network_uses_them(ruled):
    new = corpus_of(LINES)
    told = RuledPredictor(ruled.rule, ruled.predictor, UNRESTRICTED)
    assert told.bits(new) < 0.97 * ruled.predictor.bits(new)
    assert not ruled.attributes


def test_every_way_of_scoring_agrees(ruled, tmp_path, monkeypatch):
    model = ritornel.Model(ruled)
    table = model.score(ODD, spell=False)
    stream = model.stream(spell=False)
    live = [bits for line in ODD for bits in (*map(stream.feed, line), stream.end())]
    np.testing.assert_allclose(live, table.surprisal, atol=1e-4)

    after_order = model.hypotheses().advance(["order"]).log_probabilities(["ship"])
    np.testing.assert_allclose(after_order.item(), -math.log(2) * table.surprisal[1], atol=1e-4)

    model.save(tmp_path / "model")
    monkeypatch.setattr(engine, "_WINDOW", 3)
    stored = ritornel.load(tmp_path / "model")
    np.testing.assert_allclose(stored.score(ODD, spell=False).surprisal, table.surprisal, atol=1e-4)
    assert stored.check(stored.generate(count=20, seed=0)).valid.all()


def test_it_goes_on_learning_with_or_without_its_rule(ruled):
    newer = [[*line, "thank"] for line in deliveries(3, 40)]
    alone = ritornel.train(newer, init=ritornel.Model(ruled), epochs=2, threads=1)
    assert math.isfinite(alone.evaluate(newer)["bits_per_symbol"])

    job = Job(Structure(), {}, corpus_of(LINES).select(range(40)))
    again = network_under(ruled.rule, Part(Structure(), {"epochs": 2}, ruled.predictor), job)
    corpus = corpus_of(LINES)
    assert again.bits(corpus) < 1.1 * ruled.bits(corpus)
