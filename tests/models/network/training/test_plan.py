from dataclasses import replace

import numpy as np
import pytest
from helpers import corpus_of, random_lines

from ritornel.models.network.novelty import Hiding
from ritornel.models.network.training.classes import find_classes
from ritornel.models.network.training.plan import Plan, slices


def test_hiding_keeps_the_pattern_of_identities():
    corpus = corpus_of(random_lines(count=60))
    spans, known = slices(corpus, 4), len(corpus.vocabulary)
    batch = Hiding(np.zeros(known + 1), 0.5).batch(corpus, spans, np.random.default_rng(0))
    hidden = (batch.targets >= known).any(1)
    assert 10 < hidden.sum() < 45
    for index, (row, mask) in enumerate(zip(batch.targets, batch.mask, strict=True)):
        assert np.array_equal(row[mask] == row[mask, None], corpus[index] == corpus[index][:, None])
        assert row[mask][-1] == 0
    # The rows that were open to hiding weigh as one between them, until a novel symbol comes, if one does.
    chosen = batch.weights[:, 0] < 1
    assert chosen[hidden].all() and batch.weights[chosen, 0].sum() == pytest.approx(1, abs=0.2)
    assert (batch.weights[batch.mask & (~chosen[:, None] | (batch.novel_count > 0))] == 1).all()


def test_slices_cover_a_long_stream_exactly():
    corpus = corpus_of([["a"] * 5000, ["b"] * 3])
    spans = slices(corpus, 8)
    assert len(spans) == 9
    assert np.array_equal(np.concatenate([np.arange(*span) for span in spans]), np.arange(len(corpus.ids)))


def test_symbols_that_keep_the_same_company_share_a_class():
    rng, kinds = np.random.default_rng(0), [[f"{kind}{i}" for i in range(9)] for kind in "xyz"]
    corpus = corpus_of([[str(rng.choice(kind)) for kind in kinds] for _ in range(300)])
    classes = find_classes(corpus, 3, sweeps=5)
    assert [len(set(classes[corpus.vocabulary.look_up(kind)])) for kind in kinds] == [1, 1, 1]
    assert len(set(classes)) == 5


@pytest.mark.parametrize("labels", [(), ("x", "y")])
def test_every_group_is_a_fair_sample(labels):
    rng = np.random.default_rng(0)
    corpus = corpus_of([[]] * 30 + [["b"]] * 30 + random_lines(count=140, longest=30))
    plan = Plan(replace(corpus, labels=rng.choice(["x", "y"], 200, p=[0.8, 0.2]).tolist()), 20, labels)
    groups = plan.groups(10, rng)
    assert sorted(np.concatenate(groups)) == list(range(200))
    for group in groups:
        lengths = plan.lengths[group]
        assert (len(group), np.count_nonzero(lengths == 1)) == (20, 3)
        assert lengths.sum() == pytest.approx(len(corpus.ids) / 10, rel=0.1)
        assert (np.diff(lengths) <= 0).all()
    assert {*map(frozenset, groups)}.isdisjoint(map(frozenset, plan.groups(10, rng)))
