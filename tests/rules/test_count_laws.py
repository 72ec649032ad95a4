"""Planted laws of counts come back, among events that are otherwise in any order."""

import copy
import itertools
import json
import random

import numpy as np
import pytest
from helpers import corpus_of
from tracing import damaged, found, keeps, reason

import ritornel
from ritornel.core.law import Law, spelled
from ritornel.core.rule import Rule
from ritornel.rules.count.law import CountLaw
from ritornel.rules.count.sentences import Equality, Lead, Times
from ritornel.rules.count.tables import relations
from ritornel.rules.restricting import restricted

ACTIVITIES = ["asked", "sent", "lost", "copied", "noted"]


def shuffled(rng, counts):
    line = [activity for activity, count in zip(ACTIVITIES, counts, strict=True) for _ in range(count)]
    return rng.sample(line, len(line))


def deliveries(seed, count=400):
    """Each `asked` is `sent` or `lost`, and there are no copies or three."""
    rng = random.Random(seed)
    lines = []
    for _ in range(count):
        sent, lost = rng.randint(1, 5), rng.randint(0, 5)
        lines.append(shuffled(rng, [sent + lost, sent, lost, rng.choice([0, 3]), int(rng.expovariate(0.4))]))
    return lines


@pytest.mark.parametrize("share", [0, 0.01, 0.1])
@pytest.mark.parametrize("seed", range(3))
def test_a_sum_and_none_or_three_come_back(seed, share):
    law = found("count", damaged(deliveries(seed), share, seed))
    rng = random.Random(0)
    for counts in itertools.product([2, 3, 5, 42], [1, 2, 40], range(3), range(5), [0, 30]):
        asked, sent, lost, copied, _ = counts
        assert keeps(law, shuffled(rng, counts)) == (asked == sent + lost and copied in (0, 3)), counts


def test_each_break_has_its_reason():
    law = found("count", deliveries(0))
    assert reason(law, "asked asked sent") == (
        "There are as many “asked” as “sent” and “lost” together (2, 1 and 0 so far),"
        " but the sequence ends after 3 symbols."
    )
    assert reason(law, "copied copied copied copied") == (
        "“copied” occurs not at all or 3 times (3 so far), but symbol 4 is “copied”."
    )
    assert reason(law, "asked paid").startswith("Only the usual activities may occur")


def test_never_more_closed_than_opened():
    rng = random.Random(0)
    lines = []
    for _ in range(200):
        line = []
        for activity in rng.choices(["open", "close", "work"], k=rng.randint(1, 25)):
            if activity != "close" or line.count("open") > line.count("close"):
                line.append(activity)
        lines.append(line or ["work"])
    law = found("count", lines)
    assert [rule.words for rule in law.explain().rules] == ["At no point are there more “close” than “open”."]
    assert keeps(law, ["open"] * 50 + ["close"] * 50)
    assert not keeps(law, ["open", "close", "close", "open"])


@pytest.mark.parametrize(
    "sentence",
    [Times("a", [0, 2], True), Times("a", [0, 2], False), Equality({"a": 2, "b": -1}, 1), Lead("a", "b")],
)
@pytest.mark.parametrize("ignores_others", [False, True])
def test_many_lines_are_judged_as_one_is(sentence, ignores_others):
    lines = [list(line) for length in range(6) for line in itertools.product("abc", repeat=length)]
    law = CountLaw(["a", "b"], [sentence], 0, ignores_others)
    assert law.broken_lines(corpus_of(lines)).tolist() == [not keeps(law, line) for line in lines]
    for line in lines:
        halfway = law.after_all(law.start(), line[:2])
        assert (halfway and law.after_all(halfway, line[2:])) == Law.after_all(law, law.start(), line)


def test_a_count_between_two_that_occurred_is_allowed():
    rng = random.Random(0)
    lines = [[*line, *["signed"] * rng.choice([0, 1, 4, 4, 4])] for line in deliveries(0)]
    assert keeps(found("count", lines), "asked sent signed signed")


def test_a_rare_path_is_no_damage():
    rng = random.Random(0)
    usual = [rng.sample(["get", "get", "put", "put", "done"], 5) for _ in range(1000)]
    rare = ["get", "get", "retry", "wait", "get", "put", "put", "done"]
    law = found("count", usual + [rare] * 4)
    assert keeps(law, rare)
    assert not keeps(law, ["get", "get", "get", "put", "put", "done"])


def test_a_stray_activity_stays_out_unless_there_are_many():
    lines = deliveries(0, count=3000)
    strays = [[*lines[number], f"stray{number}"] for number in range(20)]
    assert not keeps(found("count", lines + strays[:2]), strays[0])
    assert keeps(found("count", lines + strays), strays[0])


@pytest.mark.parametrize("seed", range(5))
def test_relations_have_the_planted_factors(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(0, 9, (40, 6))
    factors = rng.integers(1, 4, 2)
    table[:, 4] = table[:, [0, 2]] @ factors
    assert [own.tolist() for own in relations(table)] == [[-factors[0], 0, -factors[1], 0, 1, 0]]


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        (Times("a", [1], True), "“a” occurs exactly once"),
        (Times("a", [0, 1, 2], True), "“a” occurs at most twice"),
        (Times("a", [0, 3], False), "“a” occurs not at all or at least 3 times"),
        (Equality({"a": 1, "b": 1}, 1), "“a” and “b” together occur exactly once"),
        (Equality({"a": 1, "b": -1}, 1), "The count of “a” is 1 more than that of “b”"),
        (Equality({"a": 1, "b": -3}, 0), "There are 3 times as many “a” as “b”"),
        (Equality({"a": 2, "b": -3}, 1), "The counts keep to 2 × “a” = 3 × “b” + 1"),
    ],
)
def test_words(sentence, words):
    assert str(sentence) == words


def test_it_expects_what_it_takes_and_is_stored_whole():
    lines = deliveries(0)
    corpus = corpus_of(lines)
    law = found("count", lines).tallied(corpus)
    config = json.loads(json.dumps(law.config()))
    restored = CountLaw.restore(corpus.vocabulary, config)
    assert restored.explain() == law.explain()
    place = restored.start()
    for symbol in spelled(corpus.ids[:200], corpus.vocabulary):
        for other in [*ACTIVITIES, 0, "novel"]:
            assert (other in restored.expected(place)) == (law.step(place, other) is not None)
        place = restored.step(place, symbol)

    broken = copy.deepcopy(config)
    broken["sentences"][0]["form"] = "other"
    for own in broken, config | {"activities": ["asked"]}:
        with pytest.raises(ValueError, match="count law"):
            CountLaw.restore(corpus.vocabulary, own)


def test_samples_end_where_many_counts_must_balance():
    rng = random.Random(0)
    pairs = [(f"take{number}", f"give{number}") for number in range(5)]
    lines = [[own for pair in pairs for own in pair * rng.randint(1, 3)] for _ in range(80)]
    lines = [rng.sample(line, len(line)) for line in lines]
    law, corpus = found("count", lines), corpus_of(lines)
    model = ritornel.Model(restricted(Rule([law]), law.counts(corpus), corpus))
    samples = model.generate(count=10, length=30, seed=0)
    assert model.check(samples).valid.all()
    assert len(set(map(tuple, samples))) == 10 and min(map(len, samples)) >= 10
